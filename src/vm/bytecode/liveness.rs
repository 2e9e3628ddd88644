//! Which registers of a function hold a value that may still be read.
//!
//! The interpreter leaves dead values where they are, which costs nothing. This table finds them when it matters:
//! before the heap grows, and before anything can see whether they have been freed.

use std::cell::{Cell, OnceCell};

/// The first and last point of a stretch in which a register is live. An instruction reads at an even point and
/// writes at the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LiveRange(pub u32, pub u32);

/// The ranges of each register. Few functions are ever asked, so they are sorted only then.
#[derive(Default)]
pub(crate) struct LiveRegisters {
    unsorted: Cell<Vec<(u32, LiveRange)>>,
    sorted: OnceCell<Vec<(u32, LiveRange)>>,
}

impl LiveRegisters {
    pub fn new(spans: Vec<(u32, LiveRange)>) -> Self {
        Self { unsorted: spans.into(), sorted: OnceCell::new() }
    }

    /// Whether a register's value is needed after the instruction at a point has taken its operands.
    pub fn outlasts(&self, register: usize, point: u32) -> bool {
        let spans = self.sorted.get_or_init(|| {
            let mut spans = self.unsorted.take();
            spans.sort_unstable();
            spans
        });
        let after = spans.partition_point(|&(own, span)| (own as usize, span.0) <= (register, point));
        spans[..after].last().is_some_and(|&(own, span)| own as usize == register && span.1 > point)
    }
}
