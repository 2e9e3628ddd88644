//! Which registers of a function hold a value that may still be read.
//!
//! The interpreter leaves dead values where they are, which costs nothing. This table finds them when it matters:
//! before the heap grows, and before anything can see whether they have been freed.

/// The first and last point of a stretch in which a register is live. An instruction reads at an even point and
/// writes at the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::vm) struct Span(pub u32, pub u32);

/// The spans of each register, by register and then in order.
#[derive(Default)]
pub(in crate::vm) struct LiveRegisters(Box<[(u32, Span)]>);

impl LiveRegisters {
    pub fn new(mut spans: Vec<(u32, Span)>) -> Self {
        spans.sort_unstable();
        Self(spans.into())
    }

    /// Whether a register's value is needed after the instruction at a point has taken its operands.
    pub fn outlasts(&self, register: usize, point: u32) -> bool {
        let after = self.0.partition_point(|&(own, span)| (own as usize, span.0) <= (register, point));
        self.0[..after].last().is_some_and(|&(own, span)| own as usize == register && span.1 > point)
    }
}
