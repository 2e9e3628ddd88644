//! Works out the types of block parameters. It starts from nothing and widens, so a loop keeps the type that enters it.

use crate::optimize::ir::{Cfg, End, Graph, Op, Type, Value};

pub(super) fn run(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    for &block in &cfg.order {
        for param in graph[block].params.clone() {
            graph[param].ty = Type::NONE;
        }
    }
    let mut is_settled = false;
    while !is_settled {
        is_settled = true;
        for &block in &cfg.order {
            for index in 0..graph[block].insts.len() {
                retype(graph, graph[block].insts[index]);
            }
            let End::Jump(target, args) = graph[block].end.clone() else { continue };
            for (index, arg) in args.into_iter().enumerate() {
                let param = graph[target].params[index];
                let ty = graph[param].ty.join(graph[arg].ty);
                is_settled &= ty == graph[param].ty || !cfg.is_back_edge(block, target);
                graph[param].ty = ty;
            }
        }
    }
}

/// Updates the type of an instruction whose type follows from its operands'.
pub(super) fn retype(graph: &mut Graph, value: Value) {
    let operand = |index: usize| graph[graph[value].args[index]].ty;
    graph[value].ty = match graph[value].op {
        Op::Check(ty) | Op::Assume(ty) => operand(0).meet(ty),
        Op::Require | Op::Pin => operand(0),
        _ => return,
    };
}
