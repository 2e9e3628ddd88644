//! The interpreter, and the tier that it may have. Each calls the other.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::thread::Thread;
use crate::link::FunctionId;
use crate::runtime::{Context, HeapVec, Host, Outcome, Runtime, Val};
use crate::vm::bytecode::Header;

/// It must be dropped before its runtime.
pub(crate) struct Interpreter {
    /// The hot loop holds this. Whatever else may allocate or run code does not, so that the heap can ask for it.
    pub(super) thread: Rc<RefCell<Thread>>,
    /// Reused for the operands of slow instructions.
    pub(super) operands: Cell<Option<HeapVec<Val>>>,
    pub(super) tier: Option<Rc<dyn Tier>>,
}

/// What runs hot code in the interpreter's place.
pub(crate) trait Tier {
    /// How often a `Tick` of a function that has just been generated lets control pass.
    fn patience(&self) -> u32;

    /// Deals with the running instruction, a `Tick` that has run out, and leaves the thread where it is to go on.
    fn tick(&self, running: &Running, function: FunctionId, header: Header) -> Outcome<()>;

    fn note_miss(&self, running: &Running, function: FunctionId, header: Header);

    /// The instructions that the calls of a run are at, the outermost first. Runs are numbered from the oldest.
    fn calls(&self, run: usize) -> Vec<usize>;

    /// A static box is no longer ready, which compiled code may have assumed.
    fn discard_code(&self);
}

/// The interpreter at work for a host.
#[derive(Clone, Copy)]
pub(crate) struct Running<'a> {
    pub(super) interpreter: &'a Interpreter,
    pub runtime: &'a Runtime,
    pub host: &'a dyn Host,
}

impl Running<'_> {
    pub fn context(&self) -> Context<'_> {
        Context { runtime: self.runtime, engine: self, host: self.host }
    }

    /// `action` must not run the program's code.
    #[inline(always)]
    pub(super) fn with_thread<T>(&self, action: impl FnOnce(&mut Thread) -> T) -> T {
        self.runtime.heap.uncharged(
            #[inline(always)]
            || action(&mut self.interpreter.thread.borrow_mut()),
        )
    }

    pub(super) fn tier(&self) -> Option<&dyn Tier> {
        self.interpreter.tier.as_deref()
    }

    /// The instructions that the calls of one of the tier's runs are at.
    pub(super) fn calls_of_run(&self, run: usize) -> Vec<usize> {
        self.tier().map(|tier| tier.calls(run)).unwrap_or_default()
    }
}
