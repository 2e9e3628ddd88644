//! Runtime errors as the host receives them.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::base::{Location, Pos, Report, ReportKind};
use crate::link::{FunctionId, ProgramData};
use crate::runtime::{Failure, RuntimeErrorKind, Trace};

/// Any error of a host function. The program receives its text, unless it is one of the program's own passed on.
pub type HostError = Box<dyn std::error::Error>;

/// A call that was under way when an error was raised.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StackFrame {
    /// The function, such as `Main.main`.
    pub function: String,
    /// How far it had come, unless the program has no source.
    pub location: Option<Location>,
}

/// An error that ended a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RuntimeError {
    /// What kind of error it is.
    pub kind: RuntimeErrorKind,
    /// What went wrong.
    pub message: String,
    /// Where it went wrong, if that is in a source file.
    pub location: Option<Box<Location>>,
    /// The innermost calls, from the inside out.
    pub stack: Vec<StackFrame>,
    /// The number of calls beyond those in `stack`.
    pub omitted_frames: usize,
    /// The last of those, from the inside out: the calls that began it all.
    pub outermost: Box<[StackFrame]>,
    /// How to mend it.
    pub help: Option<String>,
    #[serde(skip)]
    origin: Origin,
}

/// Tells one VM from another, for as long as a clone lives.
#[derive(Clone, Default)]
pub(super) struct VmIdentity(Arc<()>);

/// The failure that an error was made of, which means something only to its own VM.
#[derive(Clone)]
struct Origin(Option<Box<(VmIdentity, Failure)>>);

/// Errors are equal by what the host can see of them.
impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Origin {}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl RuntimeError {
    pub(super) fn new(failure: Failure, program: &ProgramData) -> Self {
        let Failure { kind, message, help, trace, .. } = failure;
        let Trace { innermost, outermost, depth } = trace.unwrap_or_default();
        let describe = |&(id, pos): &(FunctionId, Pos)| {
            let function = program.function(id);
            StackFrame { function: function.name().to_string(), location: function.locate(pos) }
        };
        let stack: Vec<_> = innermost.iter().map(describe).collect();
        let location = stack.first().and_then(|frame| frame.location.clone()).map(Box::new);
        let outermost = outermost.iter().map(describe).collect();
        Self {
            kind,
            message,
            location,
            omitted_frames: depth - stack.len(),
            stack,
            outermost,
            help,
            origin: Origin(None),
        }
    }

    /// An error that a host function may pass on, back into the program.
    pub(super) fn resumable(failure: Failure, program: &ProgramData, vm: &VmIdentity) -> Self {
        let origin = Origin(Some(Box::new((vm.clone(), failure.clone()))));
        Self { origin, ..Self::new(failure, program) }
    }

    /// The failure again, if it is of this VM and the host has not reworded it.
    pub(super) fn resume(&self, vm: &VmIdentity) -> Option<Box<Failure>> {
        let (home, failure) = self.origin.0.as_deref()?;
        if !Arc::ptr_eq(&home.0, &vm.0) || failure.message != self.message {
            return None;
        }
        Some(Box::new(failure.clone()))
    }

    /// The error as a terminal shows it, with its source line and call stack. `styled` adds ANSI colours.
    pub fn render(&self, styled: bool) -> String {
        let describe = |calls: &[StackFrame]| {
            let place = calls[0].location.as_ref().map(|location| format!(" at {location}")).unwrap_or_default();
            let repeats = if calls.len() > 1 { format!(" ({} times)", calls.len()) } else { String::new() };
            format!("in {}{place}{repeats}", calls[0].function)
        };
        let mut notes: Vec<_> = self.stack.chunk_by(PartialEq::eq).map(describe).collect();
        let between = self.omitted_frames - self.outermost.len();
        notes.extend((between > 0).then(|| format!("in {between} more calls")));
        notes.extend(self.outermost.chunk_by(PartialEq::eq).map(describe));
        let report = Report {
            kind: ReportKind::Error,
            code: None,
            message: &self.message,
            location: self.location.as_deref(),
            related: &[],
            notes: &notes,
            help: self.help.as_deref(),
        };
        report.render(styled)
    }
}

impl fmt::Display for RuntimeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for RuntimeError {}
