//! MIR → bytecode, one function at a time.
//!
//! Instructions are selected over virtual registers, with moves for block arguments and slots. Liveness then lets
//! most moves' two ends share a register, and layout joins the blocks with as few jumps as it can.

mod allocate;
mod calls;
mod construct;
mod control;
mod instrument;
mod layout;
mod liveness;
mod measure;
mod select;
mod switch;
mod usage;

use std::ops::Range;

use super::bytecode::{Body, Instr, Label};
use crate::base::Pos;
use crate::joinir::GraphPools;
use crate::link::Function;
use crate::runtime::{Runtime, Stop};

/// Gives the number of the function that the host has bound to a name.
pub(super) type Bindings<'a> = &'a dyn Fn(&str) -> Option<u32>;

/// What the bytecode does for a tier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Instrumentation {
    None,
    /// It counts calls and loop trips, starting from this many.
    Ticks(u32),
    /// It also notes what each instruction works on.
    Feedback,
}

/// It fails if there is no memory for the function's constants.
pub(super) fn generate(
    runtime: &Runtime,
    bindings: Bindings,
    function: Function<'_>,
    instrumentation: Instrumentation,
) -> Result<Body, Stop> {
    let mut buffer = GraphPools::default();
    let function = function.with_lifetimes(runtime.host_sees_deaths.get(), &mut buffer);
    let mut draft = select::select(runtime, bindings, function)?;
    draft.drop_unreachable();
    let (top, live, pinned) = allocate::allocate(&mut draft);
    match instrumentation {
        Instrumentation::None => {}
        Instrumentation::Ticks(patience) => instrument::add_ticks(&mut draft, patience),
        Instrumentation::Feedback => {
            instrument::add_ticks(&mut draft, 0);
            instrument::drop_shortcuts(&mut draft);
        }
    }
    layout::simplify(&mut draft);
    let has_feedback = instrumentation == Instrumentation::Feedback;
    if has_feedback {
        instrument::add_observers(&mut draft, top, &live);
    }
    let (instrs, places) = layout::lay_out(&mut draft, !has_feedback);
    Ok(Body { instrs, places, live, top, params: draft.params as u32, pinned, has_feedback })
}

/// A function before its registers and its jumps are final. The first block is a prologue that nothing jumps to.
struct Draft {
    blocks: Vec<DraftBlock>,
    registers: usize,
    /// The first registers, in which the caller puts `me` and the arguments.
    params: usize,
    /// The registers that hold variables, whether these are read again or not. They stay in one run, in this order.
    pinned: Range<usize>,
}

/// It ends in a jump or a return. Of the others, only the instruction before that may have a label.
#[derive(Default)]
struct DraftBlock {
    lines: Vec<Line>,
    loop_depth: u32,
    is_header: bool,
}

#[derive(Clone)]
struct Line {
    instr: Instr,
    pos: Pos,
    /// Set by the liveness analysis.
    point: u32,
}

impl DraftBlock {
    fn for_each_successor(&self, mut visit: impl FnMut(usize)) {
        self.lines.iter().rev().take(2).for_each(|line| line.instr.for_each_label(|label| visit(label.block())));
    }

    /// The target of the final jump.
    fn next(&self) -> Option<Label> {
        if let Instr::Jump { to } = self.lines.last()?.instr { Some(to) } else { None }
    }
}

impl Draft {
    /// Empties the blocks that control cannot reach.
    fn drop_unreachable(&mut self) {
        let mut reached = vec![false; self.blocks.len()];
        let mut waiting = vec![0];
        while let Some(block) = waiting.pop() {
            if !std::mem::replace(&mut reached[block], true) {
                self.blocks[block].for_each_successor(|next| waiting.push(next));
            }
        }
        self.blocks.iter_mut().zip(reached).filter(|(_, reached)| !reached).for_each(|(block, _)| block.lines.clear());
    }
}
