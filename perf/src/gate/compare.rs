//! The verdict on two sets of counts.

use std::{fmt, iter};

use super::measure::Row;
use crate::table::Table;

const TOLERATED_PERCENT: u64 = 2;

/// It displays as a table for each stage.
pub struct Comparison<'a> {
    before: &'a [Row],
    after: &'a [Row],
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a [Row], after: &'a [Row]) -> Self {
        Self { before, after }
    }

    /// A line for each regression, and for each row that only one side has.
    pub fn failures(&self) -> Vec<String> {
        let worse = self.after.iter().flat_map(|row| self.faults(row).into_iter().map(move |fault| (row, fault)));
        let lost = self.before.iter().filter(|row| !self.after.iter().any(|after| after.is_like(row)));
        let failures = worse.chain(lost.map(|row| (row, "not measured now")));
        failures.map(|(row, fault)| format!("{} on {}: {fault}", row.stage, row.input)).collect()
    }

    fn counterpart(&self, after: &Row) -> Option<&Row> {
        self.before.iter().find(|before| before.is_like(after))
    }

    fn faults(&self, after: &Row) -> Vec<&'static str> {
        let Some(before) = self.counterpart(after) else { return vec!["not in the baseline"] };
        let is_slower = u128::from(after.instructions) * 100
            > u128::from(before.instructions) * u128::from(100 + TOLERATED_PERCENT);
        let allocates_more =
            after.cold_allocations > before.cold_allocations || after.warm_allocations > before.warm_allocations;
        [is_slower.then_some("more instructions"), allocates_more.then_some("new allocations")]
            .into_iter()
            .flatten()
            .collect()
    }

    fn cells(&self, after: &Row) -> [String; 5] {
        let Some(before) = self.counterpart(after) else {
            let [instructions, cold, warm] = counts(after);
            return [instructions, "new".into(), cold, warm, "FAIL".into()];
        };
        let change = (after.instructions as f64 - before.instructions as f64) / before.instructions.max(1) as f64;
        let count = |before: Option<u64>, after: Option<u64>| match (before, after) {
            (Some(before), Some(after)) if before != after => format!("{before} → {after}"),
            (_, after) => after.map(|after| after.to_string()).unwrap_or_default(),
        };
        [
            after.instructions.to_string(),
            format!("{:+.2}%", change * 100.0),
            count(Some(before.cold_allocations), Some(after.cold_allocations)),
            count(before.warm_allocations, after.warm_allocations),
            if self.faults(after).is_empty() { "ok" } else { "FAIL" }.to_owned(),
        ]
    }
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let headings = ["instructions", "change", "cold allocations", "warm allocations", "verdict"];
        write_tables(f, self.after, headings, |row| self.cells(row))
    }
}

/// Counts that were compared with nothing. It displays as a table for each stage.
pub struct Counts<'a>(pub &'a [Row]);

impl fmt::Display for Counts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_tables(f, self.0, ["instructions", "cold allocations", "warm allocations"], counts)
    }
}

fn counts(row: &Row) -> [String; 3] {
    let warm = row.warm_allocations.map(|count| count.to_string());
    [row.instructions.to_string(), row.cold_allocations.to_string(), warm.unwrap_or_default()]
}

fn write_tables<const N: usize>(
    f: &mut fmt::Formatter,
    rows: &[Row],
    headings: [&str; N],
    cells: impl Fn(&Row) -> [String; N],
) -> fmt::Result {
    for rows in rows.chunk_by(|one, other| one.stage == other.stage) {
        let mut table = Table::new(iter::once(&*rows[0].stage).chain(headings));
        for row in rows {
            table.row(&row.input, cells(row));
        }
        writeln!(f, "{table}")?;
    }
    Ok(())
}
