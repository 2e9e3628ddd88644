//! Checks the indexes of a counting loop once, before it: the first must not be negative, nor the last too large.

use super::fold::base_and_offset;
use super::loops::Loop;
use crate::base::{BinaryOp, CompareOp};
use crate::optimize::ir::{BlockId, End, Graph, Inst, Made, Op, Value};
use crate::runtime::{Types, Val};

/// With steps and offsets below this, nothing that stays within an array can overflow.
const MAX_OFFSET: i64 = 1 << 30;

/// A parameter that only goes up, and is tested against a limit at the start of each trip.
struct Counter {
    param: Value,
    start: Value,
    /// `<` or `<=`.
    test: CompareOp,
    limit: Value,
    /// Where a trip goes if the test holds.
    trip: BlockId,
}

pub(super) fn run(graph: &mut Graph, the_loop: &mut Loop) {
    let Some(counter) = find_counter(graph, the_loop) else { return };
    let mut is_bounded = false;
    for block in the_loop.body.clone() {
        if !the_loop.always_passes(block) || !the_loop.cfg.dominates(counter.trip, block) {
            continue;
        }
        for guard in graph[block].insts.clone() {
            let Some((offset, length)) = index_check(graph, the_loop, guard, counter.param) else { continue };
            let (lowest, offset) = (graph.plain(-offset), graph.plain(offset));
            let end = graph.append(the_loop.before, Inst::new(Op::Int(BinaryOp::Sub), &[length, offset], Types::INT));
            let fits = if counter.test == CompareOp::Lt { CompareOp::Le } else { CompareOp::Lt };
            require_before(graph, the_loop, CompareOp::Ge, [counter.start, lowest]);
            require_before(graph, the_loop, fits, [counter.limit, end]);
            graph.replace(guard, graph[guard].args[0]);
            is_bounded = true;
        }
    }
    // Such a loop now ends as surely as a built-in that walks the array, and need not look at the interrupt flag.
    let has_inner_loop = the_loop.body[1..].iter().any(|&block| the_loop.cfg.is_loop_header(block));
    let may_take_long = |op: Op| op.is_call() || matches!(op, Op::Helper(_) | Op::Equal | Op::New(Made::Map));
    if is_bounded && !has_inner_loop && !graph.ops_of(&the_loop.body).any(may_take_long) {
        let poll = the_loop.poll(graph);
        graph[the_loop.header].insts.retain(|&value| value != poll);
    }
    graph.commit(&the_loop.cfg.order);
}

fn find_counter(graph: &Graph, the_loop: &Loop) -> Option<Counter> {
    let End::Branch(condition, [trip, _]) = graph[the_loop.header].end else { return None };
    let (Op::CompareInts(test @ (CompareOp::Lt | CompareOp::Le)), &[param, limit]) =
        (graph[condition].op, &graph[condition].args[..])
    else {
        return None;
    };
    let index = graph[the_loop.header].params.iter().position(|&other| other == param)?;
    let goes_up = |latch: BlockId| {
        let (base, step) = base_and_offset(graph, graph[latch].end.args()[index]);
        base == Some(param) && (1..MAX_OFFSET).contains(&step)
    };
    let is_counter = !the_loop.varying.contains(&limit)
        && the_loop.always_passes(trip)
        && the_loop.cfg.latches(the_loop.header).all(goes_up);
    is_counter.then(|| Counter { param, start: graph[the_loop.before].end.args()[index], test, limit, trip })
}

/// The offset and the length, if an instruction checks that the counter plus an offset is below a fixed length.
fn index_check(graph: &Graph, the_loop: &Loop, guard: Value, counter: Value) -> Option<(i64, Value)> {
    let (Op::Require, &[checked, condition]) = (graph[guard].op, &graph[guard].args[..]) else { return None };
    let (Op::Below, &[index, length]) = (graph[condition].op, &graph[condition].args[..]) else { return None };
    let (base, offset) = base_and_offset(graph, index);
    let is_fixed_length = graph[length].op == Op::Length && !the_loop.varying.contains(&length);
    let is_near = base == Some(counter) && (-MAX_OFFSET..MAX_OFFSET).contains(&offset);
    (checked == index && is_near && is_fixed_length).then_some((offset, length))
}

fn require_before(graph: &mut Graph, the_loop: &mut Loop, op: CompareOp, operands: [Value; 2]) {
    let exit = the_loop.exit_before(graph);
    let null = graph.plain(Val::NULL);
    let holds = graph.append(the_loop.before, Inst::new(Op::CompareInts(op), &operands, Types::BOOL));
    graph.append(the_loop.before, Inst { exit: Some(exit), ..Inst::new(Op::Require, &[null, holds], Types::NULL) });
}
