//! Puts the blocks in a row, with as few jumps between them as it can.

use super::{Draft, Line};
use crate::base::Pos;
use crate::vm::bytecode::{Instr, Label};

/// How many instructions may be copied to save a jump. It lets a loop test its condition at its end.
const MAX_COPIED: usize = 6;

pub(super) fn simplify(draft: &mut Draft) {
    skip_empty_blocks(draft);
    draft.drop_unreachable();
    super::switch::add_switches(draft);
}

/// Gives the instructions, and the position and the point of each. Unless `is_tight`, each block keeps its final jump.
pub(super) fn lay_out(draft: &mut Draft, is_tight: bool) -> (Vec<Instr>, Vec<(Pos, u32)>) {
    let order: Vec<_> = (0..draft.blocks.len()).filter(|&block| !draft.blocks[block].lines.is_empty()).collect();
    let mut starts = vec![0; draft.blocks.len()];
    let mut lines = Vec::with_capacity(draft.blocks.iter().map(|block| block.lines.len()).sum());
    for (nth, &block) in order.iter().enumerate() {
        starts[block] = lines.len();
        let own = &mut draft.blocks[block].lines;
        if own.len() > MAX_COPIED || !is_tight {
            lines.append(own)
        } else {
            lines.extend_from_slice(own)
        }
        if is_tight {
            finish_block(draft, &mut lines, starts[block], block, order.get(nth + 1).copied());
            fuse_repeat(&mut lines, starts[block], block);
        }
    }
    let resolve = |(pc, mut line): (usize, Line)| {
        line.instr.map_labels(|label| Label::between(pc, starts[label.block()]));
        (line.instr, (line.pos, line.point))
    };
    lines.into_iter().enumerate().map(resolve).unzip()
}

/// Sends each jump to a block that only jumps on to where that one leads.
fn skip_empty_blocks(draft: &mut Draft) {
    let mut targets: Vec<_> = (0..draft.blocks.len()).map(Label::to_block).collect();
    for (index, block) in draft.blocks.iter().enumerate().rev() {
        if let Some(next) = block.next().filter(|_| block.lines.len() == 1) {
            targets[index] = targets[next.block()];
        }
    }
    for block in &mut draft.blocks {
        block.lines.iter_mut().rev().take(2).for_each(|line| line.instr.map_labels(|label| targets[label.block()]));
    }
}

/// Improves on the jump that ends `block`, whose lines begin at `start` and come before those of `following`.
fn finish_block(draft: &Draft, lines: &mut Vec<Line>, start: usize, block: usize, following: Option<usize>) {
    let mut allowance = MAX_COPIED;
    while let [before @ .., Line { instr: Instr::Jump { to }, .. }] = &mut lines[start..] {
        let mut is_conditional = false;
        if let Some(Line { instr, .. }) = before.last_mut() {
            instr.for_each_label(|_| is_conditional = true);
            // The conditional jump should be the one that repeats a loop, and the other one should fall through.
            if let Some((when, taken)) = instr.condition()
                && (Some(taken.block()) == following || (to.block() <= block && taken.block() > block))
            {
                *when = !*when;
                std::mem::swap(taken, to);
            }
        }
        let (target, copied) = (to.block(), &draft.blocks[to.block()].lines);
        if Some(target) == following {
            lines.pop();
            return;
        }
        if is_conditional || copied.is_empty() || copied.len() > allowance {
            return;
        }
        allowance -= copied.len();
        lines.pop();
        lines.extend_from_slice(copied);
    }
}

/// Puts a shortcut before the step and the test that repeat a counting loop at the end of `block`.
fn fuse_repeat(lines: &mut Vec<Line>, start: usize, block: usize) {
    let end = lines.len() - usize::from(matches!(lines[start..], [.., Line { instr: Instr::Jump { .. }, .. }]));
    let [.., add, test] = &lines[start..end] else { return };
    let Instr::AddK { dst, left: counter, ref right } = add.instr else { return };
    let Some(step) = right.as_int().and_then(|step| u32::try_from(step).ok()) else { return };
    let inclusive = matches!(test.instr, Instr::IfLe { .. } | Instr::IfLeK { .. });
    let (left, to, instr) = match test.instr {
        Instr::IfLt { when: true, left, right: limit, to } | Instr::IfLe { when: true, left, right: limit, to }
            if limit != counter =>
        {
            (left, to, Instr::Repeat { inclusive, counter, step, limit, to })
        }
        Instr::IfLtK { when: true, left, ref right, to } | Instr::IfLeK { when: true, left, ref right, to } => {
            (left, to, Instr::RepeatK { inclusive, counter, step, limit: right.clone(), to })
        }
        _ => return,
    };
    if dst.0 == counter && left == counter && to.block() <= block {
        lines.insert(end - 2, Line { instr, pos: add.pos, point: add.point });
    }
}
