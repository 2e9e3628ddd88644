//! Room on the native stack, for code that recurses.

use super::failure::Outcome;
use super::heap::Heap;

/// The stack that must be left for one more level of the interpreter and the runtime.
pub(crate) const STACK_RED_ZONE: usize = 256 << 10;

impl Heap {
    /// Runs code that recurses on the native stack, on a new piece of stack if this one is nearly used up.
    /// The piece counts towards the memory limit.
    pub fn with_stack_room<T>(&self, action: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        const PIECE: usize = 1 << 20;
        if stacker::remaining_stack().is_some_and(|left| left >= STACK_RED_ZONE) {
            return action();
        }
        let _piece = self.reserve(PIECE)?;
        stacker::grow(PIECE, action)
    }
}
