//! Compile errors as data.

use std::fmt;
use std::ops::Deref;

use serde::Serialize;

use super::{Code, Label, Location, Pos, Report, ReportKind};

/// An error as a stage reports it: positions in the file at hand. The driver makes it a [`Diagnostic`].
#[derive(Debug)]
pub(crate) struct Problem {
    pub code: Code,
    pub pos: Pos,
    pub message: String,
    pub related: Vec<(Pos, String)>,
    pub help: Option<String>,
}

impl Problem {
    #[cold]
    pub fn new(code: Code, pos: Pos, message: impl Into<String>) -> Self {
        Self { code, pos, message: message.into(), related: Vec::new(), help: None }
    }

    pub fn related(mut self, pos: Pos, message: impl Into<String>) -> Self {
        self.related.push((pos, message.into()));
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help.into()))
    }

    pub fn maybe_help(self, help: Option<String>) -> Self {
        Self { help, ..self }
    }
}

/// The message for a call with the wrong number of arguments.
pub(crate) fn wrong_arity(callee: impl fmt::Display, wanted: impl fmt::Display, given: usize) -> String {
    let wanted = wanted.to_string();
    let plural = if wanted == "1" { "" } else { "s" };
    format!("`{callee}` takes {wanted} argument{plural}, but got {given}")
}

/// One compile error or warning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The kind of error.
    pub code: Code,
    /// What is wrong.
    pub message: String,
    /// Where it is wrong, unless the error is about a file as a whole.
    pub location: Option<Location>,
    /// Other places that bear on it.
    pub related: Vec<Label>,
    /// How to mend it.
    pub help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(code: Code, message: impl Into<String>, location: Option<Location>) -> Self {
        Self { code, message: message.into(), location, related: Vec::new(), help: None }
    }

    pub(crate) fn of_problem(problem: Problem, mut locate: impl FnMut(Pos) -> Location) -> Self {
        let Problem { code, pos, message, related, help } = problem;
        let related = related.into_iter().map(|(pos, message)| Label { location: locate(pos), message }).collect();
        Self { code, message, location: Some(locate(pos)), related, help }
    }

    /// The error as a terminal shows it, with its source line. `styled` adds ANSI colours.
    pub fn render(&self, styled: bool) -> String {
        let report = Report {
            kind: if self.code.is_warning() { ReportKind::Warning } else { ReportKind::Error },
            code: Some(self.code.as_str()),
            message: &self.message,
            location: self.location.as_ref(),
            related: &self.related,
            notes: &[],
            help: self.help.as_deref(),
        };
        report.render(styled)
    }
}

/// The errors of a failed compilation, in the order of files and positions. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostics(pub(crate) Vec<Diagnostic>);

impl Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|diagnostic| writeln!(f, "{}", diagnostic.render(false)))
    }
}

impl std::error::Error for Diagnostics {}
