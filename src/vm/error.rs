//! Runtime errors: as the interpreter raises them, and as the host receives them.

use std::{fmt, io};

use serde::Serialize;

use crate::base::{Location, Pos, Report, ReportKind};
use crate::mir::{FunctionId, ProgramData};

/// Why a run ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RuntimeErrorKind {
    /// The program did something that has no meaning, or a host function failed. `catch` can receive it.
    Script,
    /// The program reached for files or the environment without a grant. `catch` can receive it.
    Denied,
    /// Calls nested deeper than the limit. `catch` can receive it.
    DepthLimit,
    /// The program used up its steps. No handler runs.
    StepLimit,
    /// The program needed more memory than it may have. No handler runs.
    MemoryLimit,
    /// The program called `exit` with this code during [`Vm::call`](super::Vm::call). No handler runs.
    Exit(u8),
    /// The output could not be written. No handler runs.
    Output(#[serde(skip)] io::ErrorKind),
}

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
    /// How to mend it.
    pub help: Option<String>,
}

impl RuntimeError {
    pub(super) fn new(failure: Failure, program: &ProgramData) -> Self {
        let Failure { kind, message, help, trace, .. } = failure;
        let trace = trace.unwrap_or_default();
        let describe = |&(id, pos): &(FunctionId, Pos)| {
            let function = program.function(id);
            StackFrame { function: function.name().to_string(), location: function.locate(pos) }
        };
        let stack: Vec<_> = trace.calls.iter().map(describe).collect();
        let location = stack.first().and_then(|frame| frame.location.clone()).map(Box::new);
        Self { kind, message, location, omitted_frames: trace.depth - stack.len(), stack, help }
    }

    /// The error as a terminal shows it, with its source line and call stack. `styled` adds ANSI colours.
    pub fn render(&self, styled: bool) -> String {
        let describe = |calls: &[StackFrame]| {
            let place = calls[0].location.as_ref().map(|location| format!(" at {location}")).unwrap_or_default();
            let repeats = if calls.len() > 1 { format!(" ({} times)", calls.len()) } else { String::new() };
            format!("in {}{place}{repeats}", calls[0].function)
        };
        let mut notes: Vec<_> = self.stack.chunk_by(PartialEq::eq).map(describe).collect();
        notes.extend((self.omitted_frames > 0).then(|| format!("and {} more calls", self.omitted_frames)));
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

/// The result of anything that can raise a runtime error.
pub(super) type Outcome<T> = Result<T, Box<Failure>>;

/// An error on its way out through the frames.
#[derive(Clone)]
pub(super) struct Failure {
    pub kind: RuntimeErrorKind,
    pub message: String,
    pub help: Option<String>,
    /// Where it was first raised. The interpreter fills this in.
    pub trace: Option<Trace>,
    /// `cleanup` sees a fatal failure, but `catch` does not.
    pub is_fatal: bool,
}

#[derive(Clone, Default)]
pub(super) struct Trace {
    /// At most [`Trace::MAX_CALLS`], from the inside out.
    pub calls: Vec<(FunctionId, Pos)>,
    pub depth: usize,
}

impl Trace {
    pub const MAX_CALLS: usize = 24;
}

impl Failure {
    #[cold]
    pub fn new(kind: RuntimeErrorKind, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { kind, message: message.into(), help: None, trace: None, is_fatal: false })
    }

    #[cold]
    pub fn script(message: impl Into<String>) -> Box<Self> {
        Self::new(RuntimeErrorKind::Script, message)
    }

    pub fn help(mut self: Box<Self>, help: Option<String>) -> Box<Self> {
        self.help = help;
        self
    }

    /// Whether the program's handlers get to see it.
    pub fn runs_handlers(&self) -> bool {
        matches!(self.kind, RuntimeErrorKind::Script | RuntimeErrorKind::Denied | RuntimeErrorKind::DepthLimit)
    }
}

impl From<io::Error> for Box<Failure> {
    fn from(error: io::Error) -> Self {
        Failure::new(RuntimeErrorKind::Output(error.kind()), format!("cannot write the output: {error}"))
    }
}

/// The message for a call with the wrong number of arguments.
pub(super) fn wrong_arity(callee: impl fmt::Display, wanted: impl fmt::Display, given: usize) -> String {
    let wanted = wanted.to_string();
    let plural = if wanted == "1" { "" } else { "s" };
    format!("`{callee}` takes {wanted} argument{plural}, but got {given}")
}

/// Leaves the function with a script error.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::vm::error::Failure::script(format!($($message)*)))
    };
}
pub(super) use fail;
