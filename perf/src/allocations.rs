//! Attributes heap allocations to the stages of the compiler.

use std::iter::Sum;
use std::ops::{Index, Sub};

use hakoc::{Observer, Stage};

/// A number of allocations. A block that grows counts again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allocated {
    /// How many blocks.
    pub blocks: u64,
    /// Their sizes, added up.
    pub bytes: u64,
}

impl Allocated {
    /// All that the running [`dhat::Profiler`] has seen.
    pub fn seen_by_dhat() -> Self {
        let stats = dhat::HeapStats::get();
        Self { blocks: stats.total_blocks, bytes: stats.total_bytes }
    }
}

impl Sub for Allocated {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self { blocks: self.blocks - earlier.blocks, bytes: self.bytes - earlier.bytes }
    }
}

impl Sum for Allocated {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts
            .fold(Self::default(), |sum, part| Self { blocks: sum.blocks + part.blocks, bytes: sum.bytes + part.bytes })
    }
}

/// An [`Observer`] that counts the allocations of each stage, and makes none itself.
#[derive(Clone, Debug)]
pub struct StageAllocations {
    meter: fn() -> Allocated,
    last: Allocated,
    stages: [Allocated; Stage::ALL.len()],
}

impl StageAllocations {
    /// Watches `compile`, and gives its result too. `meter` reads the global allocator's running totals.
    pub fn during<T>(meter: fn() -> Allocated, compile: impl FnOnce(&mut dyn Observer) -> T) -> (Self, T) {
        let mut counts = Self { meter, last: meter(), stages: Default::default() };
        let result = compile(&mut counts);
        // What follows the last boundary must not go uncounted.
        counts.stage_finished(Stage::Link, 0);
        (counts, result)
    }

    /// The allocations of all stages.
    pub fn total(&self) -> Allocated {
        self.stages.into_iter().sum()
    }
}

impl Observer for StageAllocations {
    fn stage_finished(&mut self, stage: Stage, _nodes: usize) {
        let now = (self.meter)();
        let since = now - std::mem::replace(&mut self.last, now);
        self.stages[stage as usize] = [self[stage], since].into_iter().sum();
    }

    fn inspects_functions(&self) -> bool {
        false
    }
}

impl Index<Stage> for StageAllocations {
    type Output = Allocated;

    fn index(&self, stage: Stage) -> &Allocated {
        &self.stages[stage as usize]
    }
}
