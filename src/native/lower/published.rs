//! What code has told a CPU profile of where it is.

use crate::runtime::Position;

/// Saying where it is costs the code two instructions. It does so for a line of this many, and for a lesser one once
/// the longest silence has gone by.
pub(super) const LEAST_COST: u32 = 16;
pub(super) const LONGEST_SILENCE: u32 = 64;

/// How things stand at some point of the code.
#[derive(Clone, Copy)]
pub(super) struct Published {
    /// `None` if that depends on the way here, or a callee may have said something since.
    pub position: Option<Position>,
    pub cost_since: u32,
    /// Whether the code has said anything on every way here, and on any.
    pub always: bool,
    pub ever: bool,
    /// Whether it may last have named a line that seldom runs.
    pub is_rare: bool,
}

impl Published {
    /// A function that returns almost at once counts with the line that calls it.
    pub const AT_ENTRY: Self =
        Self { position: None, cost_since: LONGEST_SILENCE - LEAST_COST, always: false, ever: false, is_rare: false };
    pub const AFTER_CALL: Self = Self { always: true, ever: true, ..Self::AT_ENTRY };

    pub fn at(position: Position, is_rare: bool) -> Self {
        Self { position: Some(position), cost_since: 0, always: true, ever: true, is_rare }
    }

    pub fn meet(self, other: Self) -> Self {
        Self {
            position: self.position.filter(|_| self.position == other.position),
            cost_since: self.cost_since.max(other.cost_since),
            always: self.always && other.always,
            ever: self.ever || other.ever,
            is_rare: self.is_rare || other.is_rare,
        }
    }
}
