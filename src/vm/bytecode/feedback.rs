//! What the interpreter has seen at an instruction.

use std::cell::Cell;

use super::operand::{Field, Fields, Reg};
use crate::runtime::Types;

/// The most shapes that a site tells apart.
const MAX_SHAPES: usize = 8;

/// The feedback of an [`Observe`](super::Instr::Observe), which is about the instruction after it.
#[derive(Clone, Default)]
pub(crate) struct Site {
    pub count: Cell<u32>,
    /// Its operands, the result of the instruction before it, and at the start of a function or a loop all that is live.
    pub watched: Box<[(Reg, Cell<Types>)]>,
    /// The operand whose shape the instruction depends on.
    pub receiver: Option<Reg>,
    pub shapes: Shapes,
    /// The shapes of what calls went on to: a delegate, or a function in a field.
    pub part_shapes: Shapes,
    /// Whether the hot loop has ever left the instruction to the slow path.
    pub was_declined: Cell<bool>,
    /// Whether it has ever failed, or run the program's code in the middle of its work.
    pub was_diverted: Cell<bool>,
}

impl Site {
    /// What a register has held here. If it is not watched, that may be anything.
    pub fn types_of(&self, register: Reg) -> Types {
        self.watched.iter().find(|(watched, _)| *watched == register).map_or(Types::ANY, |(_, types)| types.get())
    }
}

impl Fields for Box<Site> {
    fn visit<'a>(&'a self, visit: &mut impl FnMut(Field<'a>)) {
        self.watched.iter().map(|(reg, _)| reg).chain(&self.receiver).for_each(|reg| reg.visit(visit));
    }
}

/// The first shapes that were seen, each with how often.
#[derive(Clone, Default)]
pub(crate) struct Shapes {
    seen: [Cell<(u32, u32)>; MAX_SHAPES],
    pub has_more: Cell<bool>,
}

impl Shapes {
    #[inline]
    pub fn note(&self, shape: u32) {
        for entry in &self.seen {
            let (known, count) = entry.get();
            if known == shape || count == 0 {
                return entry.set((shape, count.saturating_add(1)));
            }
        }
        self.has_more.set(true);
    }

    /// The shapes and their shares of the visits, the most frequent first.
    pub fn shares(&self) -> Vec<(u32, f32)> {
        let mut seen: Vec<_> = self.seen.iter().map(Cell::get).filter(|&(_, count)| count > 0).collect();
        seen.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let total: f32 = seen.iter().map(|&(_, count)| count as f32).sum();
        seen.into_iter().map(|(shape, count)| (shape, count as f32 / total)).collect()
    }
}
