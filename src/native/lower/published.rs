//! What code has told a CPU profile of where it is.

use crate::runtime::Position;

/// Saying where it is costs the code two instructions. It does so for a line of this many, and for a lesser one once
/// the longest silence has gone by.
pub(super) const LEAST_COST: u32 = 16;
pub(super) const LONGEST_SILENCE: u32 = 64;

/// How things stand at some point of the code.
#[derive(Clone, Copy)]
pub(super) struct Published {
    /// `None` if that depends on the way here.
    pub position: Option<Position>,
    pub cost_since: u32,
    /// Whether the last word is still the caller's, which can then take the samples too.
    pub is_callers: bool,
}

impl Published {
    /// A function that returns almost at once counts with the line that calls it.
    pub const AT_ENTRY: Self = Self { position: None, cost_since: LONGEST_SILENCE - LEAST_COST, is_callers: true };
    /// Where a callee has had the last word.
    pub const OUTDATED: Self = Self { position: None, cost_since: LONGEST_SILENCE, is_callers: false };

    pub fn meet(self, other: Self) -> Self {
        Self {
            position: self.position.filter(|_| self.position == other.position),
            cost_since: self.cost_since.max(other.cost_since),
            is_callers: self.is_callers && other.is_callers,
        }
    }
}
