//! Turns a branch that only chooses between plain values into `Select`, which cannot be mispredicted.

use crate::base::BinaryOp;
use crate::optimize::ir::{BlockId, Cfg, End, Graph, Inst, Op, Value};
use crate::runtime::Types;

/// The most values that one branch may choose, and the most instructions on each of its ways.
const MAX_WORK: usize = 2;

/// Says whether it has changed anything.
pub(super) fn run(graph: &mut Graph) -> bool {
    let mut has_changed = false;
    for block in Cfg::of(graph).order.into_iter().rev() {
        let End::Branch(condition, ways) = graph[block].end else { continue };
        let (Some((target, mut args)), Some((other, others))) = (cheap_way(graph, ways[0]), cheap_way(graph, ways[1]))
        else {
            continue;
        };
        if target != other {
            continue;
        }
        let chosen: Vec<_> = (0..args.len()).filter(|&index| args[index] != others[index]).collect();
        let is_plain = |&index: &usize| {
            let types = graph[args[index]].ty.set | graph[others[index]].ty.set;
            [Types::INT, Types::BOOL, Types::CHAR].contains(&types)
        };
        if chosen.len() > MAX_WORK || !chosen.iter().all(is_plain) {
            continue;
        }
        for way in ways {
            let insts = std::mem::take(&mut graph[way].insts);
            graph[block].insts.extend(insts);
        }
        for index in chosen {
            let select = Inst::new(Op::Select, &[condition, args[index], others[index]], graph[args[index]].ty);
            args[index] = graph.append(block, select);
        }
        (graph[block].end, has_changed) = (End::Jump(target, args), true);
    }
    has_changed
}

/// The jump of a block that is taken often enough, and costs next to nothing if it is run in vain.
fn cheap_way(graph: &Graph, block: BlockId) -> Option<(BlockId, Vec<Value>)> {
    let End::Jump(target, args) = &graph[block].end else { return None };
    let is_cheap =
        |&value: &Value| matches!(graph[value].op, Op::Int(op) if !matches!(op, BinaryOp::Div | BinaryOp::Rem));
    let insts = &graph[block].insts;
    (!graph[block].is_cold && insts.len() <= MAX_WORK && insts.iter().all(is_cheap)).then(|| (*target, args.clone()))
}
