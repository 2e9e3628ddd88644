//! Runs bytecode: in the hot loop for as long as that can, and else one instruction at a time through the runtime.

mod cache;
mod calls;
mod fast;
mod registers;
mod slow;
mod stack;
mod thread;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use self::calls::Running;
use self::thread::Thread;
use crate::runtime::{Context, HeapVec, Host, Outcome, Runtime, StaleValues, Val};

/// It must be dropped before its runtime.
pub(crate) struct Interpreter {
    /// The hot loop holds this. Whatever else may allocate or run code does not, so that the heap can ask for it.
    thread: Rc<RefCell<Thread>>,
    /// Reused for the operands of slow instructions.
    operands: Cell<Option<HeapVec<Val>>>,
}

impl Interpreter {
    pub fn new(runtime: &Runtime) -> Self {
        let thread = Rc::new(RefCell::new(Thread::new(runtime)));
        let stale: Rc<dyn StaleValues> = thread.clone();
        runtime.heap.set_stale_values(Rc::downgrade(&stale));
        Self { thread, operands: Cell::new(None) }
    }

    /// Drops the bytecode, which depends on the limits and on the host's functions.
    pub fn forget_code(&self, runtime: &Runtime) {
        self.thread.replace(Thread::new(runtime));
    }

    /// Does something for the host. However that ends, even in a panic, no frame is left afterwards.
    pub fn perform<T>(
        &self,
        runtime: &Runtime,
        host: &dyn Host,
        action: impl FnOnce(Context) -> Outcome<T>,
    ) -> Outcome<T> {
        struct Rewind<'a>(&'a RefCell<Thread>);

        impl Drop for Rewind<'_> {
            fn drop(&mut self) {
                self.0.borrow_mut().rewind();
            }
        }

        let _rewind = Rewind(&self.thread);
        runtime.meter.refill();
        runtime.heap.take_large_bytes();
        action(Running { interpreter: self, runtime, host }.context())
    }
}
