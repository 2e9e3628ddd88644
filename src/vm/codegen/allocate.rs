//! Register allocation: joins the two ends of each move where they never overlap, then scans linearly.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::liveness::{self, Liveness};
use super::{Draft, Line};
use crate::runtime::Val;
use crate::vm::bytecode::{Dst, Instr, LiveRange, LiveRegisters, Reg, Top};

/// Replaces the virtual registers, and gives the size of the frame, where its registers are live, and the pinned ones.
pub(super) fn allocate(draft: &mut Draft) -> (Top, LiveRegisters, Vec<Reg>) {
    let mut groups = Groups { leaders: (0..draft.registers).collect(), live: Liveness::new(draft) };
    groups.coalesce(draft);
    let (places, size) = groups.place(draft.params);
    let top = Top(Reg::new(size));

    // A frame starts with whatever earlier calls left in it.
    let prologue = &mut draft.blocks[0].lines;
    let pos = prologue[0].pos;
    let clear = |&reg| Line { instr: Instr::Load { dst: Dst(reg), value: Val::NULL }, pos, point: 0 };
    prologue.splice(..0, groups.live.undefined.iter().map(clear));

    for block in &mut draft.blocks {
        block.lines.retain_mut(|line| {
            line.instr.map_registers(top, |reg| places[reg.index()]);
            !matches!(line.instr, Instr::Move { dst, src } if dst.0 == src)
        });
    }
    let pinned = places[draft.pinned.clone()].to_vec();
    let Liveness { spans, of, .. } = &groups.live;
    let placed = of
        .iter()
        .zip(places)
        .flat_map(|(own, place)| spans[own.clone()].iter().map(move |&span| (place.index() as u32, span)));
    (top, LiveRegisters::new(placed.collect()), pinned)
}

/// Sets of virtual registers that share a real one. The lowest leads, and has the spans of all.
struct Groups {
    leaders: Vec<usize>,
    live: Liveness,
}

impl Groups {
    fn leader(&mut self, mut reg: usize) -> usize {
        while self.leaders[reg] != reg {
            self.leaders[reg] = self.leaders[self.leaders[reg]];
            reg = self.leaders[reg];
        }
        reg
    }

    /// Takes the moves of inner loops first.
    fn coalesce(&mut self, draft: &Draft) {
        let mut moves = Vec::new();
        for block in draft.blocks.iter().rev() {
            moves.extend(block.lines.iter().filter_map(|line| match line.instr {
                Instr::Move { dst, src } => Some((Reverse(block.loop_depth), dst.0.index(), src.index())),
                _ => None,
            }));
        }
        moves.sort_by_key(|&(depth, ..)| depth);
        let (mut budget, mut merged) = (liveness::budget(draft), Vec::<LiveRange>::new());
        for (_, dst, src) in moves {
            let (dst, src) = (self.leader(dst), self.leader(src));
            let (first, second) = (self.live.of[dst].clone(), self.live.of[src].clone());
            let Some(left) = budget.checked_sub(first.len() + second.len()).filter(|_| dst != src) else { continue };
            budget = left;
            merged.clear();
            merged.extend(self.live.spans[first].iter().chain(&self.live.spans[second]));
            merged.sort();
            if merged.is_sorted_by(|a, b| a.1 < b.0) {
                let start = self.live.spans.len();
                let joined =
                    merged.chunk_by(|a, b| a.1 + 1 == b.0).map(|run| LiveRange(run[0].0, run[run.len() - 1].1));
                self.live.spans.extend(joined);
                self.live.of[dst.min(src)] = start..self.live.spans.len();
                self.live.of[dst.max(src)] = 0..0;
                self.leaders[dst.max(src)] = dst.min(src);
            }
        }
    }

    /// The real register of each virtual one, and the number of real ones.
    fn place(&mut self, params: usize) -> (Vec<Reg>, usize) {
        let hull = |reg: usize| {
            let spans = &self.live.spans[self.live.of[reg].clone()];
            Some((LiveRange(spans.first()?.0, spans.last()?.1), reg))
        };
        let mut places: Vec<_> = (0..self.leaders.len()).map(Reg::new).collect();
        let mut busy: BinaryHeap<_> = (0..params).filter_map(hull).map(|(span, reg)| Reverse((span.1, reg))).collect();
        let mut waiting: Vec<_> = (params..places.len()).filter_map(hull).collect();
        waiting.sort_unstable();
        let (mut free, mut size) = (Vec::new(), params);
        for (span, reg) in waiting {
            while let Some(&Reverse((end, place))) = busy.peek()
                && end < span.0
            {
                busy.pop();
                free.push(place);
            }
            let place = free.pop().unwrap_or(size);
            size = size.max(place + 1);
            places[reg] = Reg::new(place);
            busy.push(Reverse((span.1, place)));
        }
        // A leader is lower than its followers, so its place is final before theirs.
        (0..places.len()).for_each(|reg| places[reg] = places[self.leaders[reg]]);
        (places, size)
    }
}
