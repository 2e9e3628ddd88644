//! Counts what each thread takes from the system. A test binary that includes this module gets it as its allocator.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// The bytes that this thread holds.
pub fn held() -> isize {
    USAGE.get().0
}

/// What `action` gives, and the most that this thread held during it, beyond what it held before.
pub fn peak_of<T>(action: impl FnOnce() -> T) -> (T, usize) {
    let before = held();
    USAGE.set((before, before));
    let result = action();
    (result, USAGE.get().1.abs_diff(before))
}

thread_local! {
    /// The bytes that this thread holds, and the most that it has held.
    static USAGE: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(change: isize) {
    let (held, peak) = USAGE.get();
    USAGE.set((held + change, peak.max(held + change)));
}

#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's duties are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's duties are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}
