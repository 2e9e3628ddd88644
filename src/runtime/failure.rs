//! Runtime errors on their way out through the frames.

use std::io;

use serde::Serialize;

use crate::base::Pos;
use crate::link::FunctionId;

/// The longest string that a program may build.
pub(super) const MAX_STRING_BYTES: usize = 1 << 30;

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
    /// The program needed more memory than it may have, or than the system would give. No handler runs.
    MemoryLimit,
    /// The host stopped the program with an [`Interrupter`](crate::Interrupter). No handler runs.
    Interrupted,
    /// The program called `exit` with this code during [`Vm::call`](crate::Vm::call). No handler runs.
    Exit(u8),
    /// The output could not be written. No handler runs.
    Output(#[serde(skip)] io::ErrorKind),
}

/// The result of anything that can raise a runtime error.
pub(crate) type Outcome<T> = Result<T, Box<Failure>>;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub kind: RuntimeErrorKind,
    pub message: String,
    pub help: Option<String>,
    /// Where it was first raised. The interpreter fills this in.
    pub trace: Option<Trace>,
    /// `cleanup` sees a fatal failure, but `catch` does not.
    pub is_fatal: bool,
}

/// The calls under way, from the inside out. Of a deep stack, it has the two ends.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub innermost: Vec<(FunctionId, Pos)>,
    pub outermost: Vec<(FunctionId, Pos)>,
    pub depth: usize,
}

impl Trace {
    pub const CALLS_AT_EACH_END: usize = 24;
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

    #[cold]
    pub fn too_deep(depth: usize) -> Box<Self> {
        Self::new(RuntimeErrorKind::DepthLimit, format!("calls are nested too deeply (more than {depth})"))
    }

    pub fn help(self: Box<Self>, help: &str) -> Box<Self> {
        self.maybe_help(Some(help.to_owned()))
    }

    pub fn maybe_help(mut self: Box<Self>, help: Option<String>) -> Box<Self> {
        self.help = help;
        self
    }

    /// Whether the program's handlers get to see it.
    pub fn runs_handlers(&self) -> bool {
        matches!(self.kind, RuntimeErrorKind::Script | RuntimeErrorKind::Denied | RuntimeErrorKind::DepthLimit)
    }

    /// The bytes that it owns.
    pub(super) fn footprint(&self) -> usize {
        let calls = self.trace.as_ref().map_or(0, |trace| trace.innermost.capacity() + trace.outermost.capacity());
        self.message.capacity()
            + self.help.as_ref().map_or(0, String::capacity)
            + calls * size_of::<(FunctionId, Pos)>()
    }
}

/// A resource that has run out. Unlike a [`Failure`] it costs nothing to make, which suits fast paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// With the limit.
    Steps(u64),
    /// With the limit, unless it is the system that refused.
    Memory(Option<usize>),
    LongString,
    Interrupted,
}

impl From<Stop> for Box<Failure> {
    #[cold]
    fn from(stop: Stop) -> Self {
        use RuntimeErrorKind::{Interrupted, MemoryLimit, StepLimit};
        match stop {
            Stop::Steps(limit) => Failure::new(StepLimit, format!("the program exceeded its limit of {limit} steps")),
            Stop::Memory(Some(limit)) => {
                Failure::new(MemoryLimit, format!("the program exceeded its limit of {limit} bytes of memory"))
            }
            Stop::Memory(None) => Failure::new(MemoryLimit, "out of memory"),
            Stop::LongString => Failure::script(format!("a string may not be longer than {MAX_STRING_BYTES} bytes")),
            Stop::Interrupted => Failure::new(Interrupted, "the program was interrupted"),
        }
    }
}

impl From<io::Error> for Box<Failure> {
    fn from(error: io::Error) -> Self {
        Failure::new(RuntimeErrorKind::Output(error.kind()), format!("cannot write the output: {error}"))
    }
}

/// Leaves the function with a script error.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::runtime::Failure::script(format!($($message)*)))
    };
}
pub(crate) use fail;
