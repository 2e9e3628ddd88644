//! What an operation can reach: the runtime, the engine that runs the program's code, and the host.

use std::io;
use std::ops::Deref;

use super::failure::{Failure, Outcome};
use super::heap::Val;
use super::state::Runtime;
use crate::base::FileId;
use crate::link::{BoxId, FunctionId};

/// Runs the program's functions.
pub(crate) trait Engine {
    /// Runs a function to its end. `args` starts with `me`.
    fn call(&self, function: FunctionId, args: &[Val]) -> Outcome<Val>;

    /// Goes before work that an [attempt](Runtime::attempt) may not do, such as running the host's code, and fails in one.
    fn refuse_attempt(&self) -> Outcome<()>;

    /// The file of the function that is running.
    fn current_file(&self) -> Outcome<FileId>;

    /// A static box is no longer ready for use, so calls of its methods have to look at it again.
    fn recheck_static_box(&self, id: BoxId);
}

/// The engine of an [attempt](Runtime::attempt).
struct Declining;

impl Engine for Declining {
    fn call(&self, _: FunctionId, _: &[Val]) -> Outcome<Val> {
        Err(Failure::script(String::new()))
    }

    fn refuse_attempt(&self) -> Outcome<()> {
        Err(Failure::script(String::new()))
    }

    fn current_file(&self) -> Outcome<FileId> {
        Err(Failure::script(String::new()))
    }

    /// Only the program's code can lead here.
    fn recheck_static_box(&self, _: BoxId) {}
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    Output,
    Errors,
}

/// The world outside the VM.
pub(crate) trait Host {
    /// Writes one line, of these parts.
    fn write_line(&self, stream: Stream, parts: [&str; 2]) -> io::Result<()>;

    fn flush(&self) -> io::Result<()>;

    fn arguments(&self) -> &[String];

    /// The number of the function that the host has bound to a name.
    fn binding(&self, name: &str) -> Option<u32>;

    fn call(&self, cx: Context, binding: u32, args: &[Val]) -> Outcome<Val>;
}

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub runtime: &'a Runtime,
    pub engine: &'a dyn Engine,
    pub host: &'a dyn Host,
}

impl Deref for Context<'_> {
    type Target = Runtime;

    #[inline(always)]
    fn deref(&self) -> &Runtime {
        self.runtime
    }
}

impl Runtime {
    /// Tries an operation that changes nothing if it fails, without the program's code. After `None` it has cost no
    /// steps, and is to be done again in full.
    #[inline(always)]
    pub fn attempt<T>(&self, host: &dyn Host, operation: impl FnOnce(Context) -> Outcome<T>) -> Option<T> {
        let steps = self.meter.steps_left.get();
        let result = operation(Context { runtime: self, engine: &Declining, host }).ok();
        if result.is_none() {
            self.meter.steps_left.set(steps);
        }
        result
    }

    #[cold]
    pub fn expected(&self, what: &str, found: &Val) -> Box<Failure> {
        Failure::script(format!("expected {what}, found {}", self.describe(found))).maybe_help(self.pitfall(found))
    }

    pub(super) fn pitfall(&self, found: &Val) -> Option<String> {
        self.program().pitfall(found.as_object()?.class())
    }
}
