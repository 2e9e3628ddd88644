//! Numbers the lines of a unit, each within the calls that it is inlined in, for a CPU profile.

use super::{Builder, Positions};
use crate::runtime::Position;

impl Builder<'_> {
    /// That of the instruction at hand.
    pub(super) fn position(&mut self) -> Option<Position> {
        let first = self.facts.first_position?;
        let pc = self.frame.pc;
        let function = self.frame.function;
        let source = self.facts.runtime.program().function(function).source();
        let line = source.map_or(0, |source| source.line_column(self.facts.code.origin(pc).pos).0);
        let callers: Vec<_> = self.callers.iter().map(|(caller, _)| caller.pc).collect();
        let Positions { calls, numbers } = &mut self.positions;
        Some(*numbers.entry((callers, function, line)).or_insert_with_key(|(callers, ..)| {
            calls.push([&callers[..], &[pc]].concat());
            Position(first.0 + calls.len() as u32 - 1)
        }))
    }
}
