//! Room on the native stack, for code that recurses.

use super::failure::Outcome;
use super::heap::Heap;

/// The stack that must be left for one more level of the interpreter and the runtime.
pub(crate) const STACK_RED_ZONE: usize = 256 << 10;

impl Heap {
    /// Runs code that recurses on the native stack, on a new piece of stack if this one is nearly used up.
    /// The piece counts towards the memory limit.
    #[inline(always)]
    pub fn with_stack_room<T>(&self, action: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        self.with_stack(STACK_RED_ZONE, action)
    }

    /// The same for code that needs so many bytes of stack.
    #[inline(always)]
    pub fn with_stack<T>(&self, bytes: usize, action: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        if stacker::remaining_stack().is_some_and(|left| left >= bytes) {
            return action();
        }
        self.on_new_stack(bytes + 3 * STACK_RED_ZONE, action)
    }

    #[cold]
    #[inline(never)]
    fn on_new_stack<T>(&self, bytes: usize, action: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        let _piece = self.reserve(bytes)?;
        stacker::grow(bytes, action)
    }
}
