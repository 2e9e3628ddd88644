//! Runs bytecode: in the hot loop for as long as that can, and else one instruction at a time through the runtime.

mod cache;
mod calls;
mod fast;
mod measures;
mod registers;
mod running;
mod sampling;
mod slow;
mod stack;
mod thread;
mod tier;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub(crate) use self::cache::{Answer, Query};
pub(crate) use self::measures::Calls;
use self::measures::Measures;
pub(crate) use self::running::{Interpreter, Running, Tier};
use self::stack::Stack;
use self::thread::Thread;
pub(crate) use self::tier::FrameLayout;
use crate::runtime::{Context, Host, Outcome, Position, Runtime, StaleValues};
use crate::vm::bytecode::Code;

impl Interpreter {
    pub fn new(runtime: &Runtime, tier: Option<Rc<dyn Tier>>) -> Self {
        let thread = Rc::new(RefCell::new(Thread::new(runtime)));
        let stale: Rc<dyn StaleValues> = thread.clone();
        runtime.heap.set_stale_values(Rc::downgrade(&stale));
        Self { thread, operands: Cell::new(None), tier }
    }

    /// Drops the bytecode. The tier must be a new one.
    pub fn forget_code(&mut self, runtime: &Runtime, tier: Option<Rc<dyn Tier>>) {
        self.tier = tier;
        // The cache of members depends on the program alone.
        let mut thread = self.thread.borrow_mut();
        (thread.code, thread.stack) = (Code::new(runtime.program().functions.len()), Stack::new(&runtime.heap));
        thread.measures = Measures::new(runtime);
    }

    /// Does something for the host. However that ends, even in a panic, no frame is left afterwards.
    pub fn perform<T>(
        &self,
        runtime: &Runtime,
        host: &dyn Host,
        action: impl FnOnce(Context) -> Outcome<T>,
    ) -> Outcome<T> {
        struct Rewind<'a>(&'a RefCell<Thread>, &'a Runtime);

        impl Drop for Rewind<'_> {
            fn drop(&mut self) {
                self.0.borrow_mut().rewind();
                self.1.meter.signals.move_to(Position::IDLE);
            }
        }

        let _rewind = Rewind(&self.thread, runtime);
        runtime.meter.signals.move_to(Position::INTERPRETER);
        runtime.meter.signals.take_samples();
        runtime.meter.refill();
        runtime.heap.take_large_bytes();
        action(Running { interpreter: self, runtime, host }.context())
    }
}
