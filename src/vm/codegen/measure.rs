//! Selects the instructions that measure a program, for a CPU profile or for the count of its work.

use super::select::Selector;
use crate::joinir::{Block, Op, Terminator};
use crate::runtime::Measure;
use crate::vm::bytecode::Instr;

/// A line with fewer instructions than this is sampled with the next, as a `Poll` would cost too much beside it.
const LEAST_SAMPLED: usize = 4;

impl Selector<'_> {
    pub fn measure_start(&mut self, block: &Block<'_, Terminator>) {
        if self.runtime.meter.measure.get() == Measure::Work {
            self.emit(Instr::Count { function: self.function.id, instructions: block.insts.len() as u32 + 1 });
        }
    }

    /// Follows a block's instruction. What a built-in takes belongs to its own line, and not to a later one.
    #[inline]
    pub fn measure_after(&mut self, block: &Block<'_, Terminator>, index: usize) {
        use Op::{CallExtern, CallMethod, CallName, CallParent, CallValue, Compare, GetIndex, New, SetIndex};
        let is_call = || {
            matches!(
                block.insts[index].op,
                CallMethod(_)
                    | CallName(_)
                    | CallExtern(_)
                    | CallValue
                    | CallParent(_)
                    | New(_)
                    | GetIndex
                    | SetIndex
                    | Compare(_)
            )
        };
        match self.runtime.meter.measure.get() {
            Measure::Work if is_call() => self.emit(Instr::Count { function: self.function.id, instructions: 0 }),
            Measure::Time if is_call() || self.ends_sampled_line(block, index) => self.emit(Instr::Poll {}),
            _ => {}
        }
    }

    /// Whether an instruction is the last before a return, or the last of a long enough line.
    fn ends_sampled_line(&self, block: &Block<'_, Terminator>, index: usize) -> bool {
        if index + 1 == block.insts.len() && matches!(block.tail, Terminator::Return(_)) {
            return true;
        }
        let line = |index: usize| Some(self.function.source()?.line_column(*block.positions.get(index)?).0);
        let first = (index + 1).checked_sub(LEAST_SAMPLED);
        first.is_some_and(|first| line(first) == line(index) && line(index + 1) != line(index))
    }
}
