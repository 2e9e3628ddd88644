//! All that the hot loop reads and writes, besides the heap.

use std::cell::RefCell;

use super::cache::MemberCache;
use super::measures::Measures;
use super::stack::Stack;
use crate::runtime::{Failure, Runtime, StaleValues};
use crate::vm::bytecode::Code;

pub(super) struct Thread {
    pub code: Code,
    pub stack: Stack,
    pub members: MemberCache,
    pub measures: Measures,
    /// The failure that the running handler is about to take.
    pub caught: Option<Box<Failure>>,
}

impl Thread {
    pub fn new(runtime: &Runtime) -> Self {
        let code = Code::new(runtime.program().functions.len());
        let stack = Stack::new(&runtime.heap);
        let measures = Measures::new(runtime);
        Self { code, measures, stack, members: MemberCache::default(), caught: None }
    }

    pub fn rewind(&mut self) {
        self.stack.rewind();
        self.caught = None;
    }
}

impl StaleValues for RefCell<Thread> {
    fn release(&self) {
        // The stack itself may be what is growing.
        if let Ok(thread) = self.try_borrow_mut().as_deref_mut()
            && !thread.stack.is_swept
        {
            thread.stack.sweep(&thread.code);
        }
    }
}
