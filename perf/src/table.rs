//! Markdown tables that also line up in a terminal.

use std::fmt::{self, Display};
use std::iter;

/// Names on the left, and figures aligned to the right.
pub struct Table {
    /// The headings, then the rows.
    lines: Vec<Vec<String>>,
}

impl Table {
    pub fn new(headings: impl IntoIterator<Item = impl Display>) -> Self {
        Self { lines: vec![headings.into_iter().map(|heading| heading.to_string()).collect()] }
    }

    pub fn row(&mut self, name: impl Display, figures: impl IntoIterator<Item = impl Display>) {
        let figures = figures.into_iter().map(|figure| figure.to_string());
        self.lines.push(iter::once(name.to_string().replace('|', "\\|")).chain(figures).collect());
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| self.lines.iter().map(|line| line[column].chars().count()).fold(2, usize::max);
        let widths = Vec::from_iter((0..self.lines[0].len()).map(width));
        let mut rule = Vec::from_iter(widths.iter().map(|width| format!("{:->width$}", ":")));
        rule[0] = "-".repeat(widths[0]);
        for line in [&self.lines[0], &rule].into_iter().chain(&self.lines[1..]) {
            write!(f, "| {:<1$} |", line[0], widths[0])?;
            iter::zip(line, &widths).skip(1).try_for_each(|(cell, width)| write!(f, " {cell:>width$} |"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

#[test]
fn columns_line_up() {
    let mut table = Table::new(["stage", "n"]);
    table.row("a|b", [1234]);
    assert_eq!(table.to_string(), "| stage |    n |\n| ----- | ---: |\n| a\\|b  | 1234 |\n");
}
