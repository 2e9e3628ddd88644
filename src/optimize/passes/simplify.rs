//! One walk that folds each instruction, or finds its value among those already computed or loaded.
//!
//! The three go together because each feeds the others: a repeated load makes the check on it a repeated one too.

use super::fold::{Folded, fold};
use super::infer::retype;
use super::memory::Memory;
use super::numbering::Numbering;
use crate::optimize::ir::{Cfg, End, Graph, Inst, Op, Type};

pub(super) fn run(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    let mut numbering = Numbering::new(&cfg);
    let mut memory = Memory::new(&cfg);
    let mut failing = Vec::new();
    for &block in &cfg.order {
        memory.enter(graph, block);
        for index in 0..graph[block].insts.len() {
            let value = graph[block].insts[index];
            for nth in 0..graph[value].args.len() {
                graph[value].args[nth] = numbering.narrowest(graph.resolve(graph[value].args[nth]), block);
            }
            retype(graph, value);
            let same = match fold(graph, value) {
                Folded::Same(same) => Some(same),
                Folded::Kept => numbering.share(graph, value, block).or_else(|| memory.share(graph, value)),
                Folded::Fails => {
                    failing.push((block, value));
                    None
                }
            };
            if let Some(same) = same {
                graph.replace(value, same);
            }
        }
        let mut end = std::mem::take(&mut graph[block].end);
        end.args_mut().iter_mut().for_each(|arg| *arg = numbering.narrowest(graph.resolve(*arg), block));
        graph[block].end = end;
        memory.leave(block);
    }
    graph.commit(&cfg.order);

    for (block, guard) in failing {
        if let Some(index) = graph[block].insts.iter().position(|&value| value == guard) {
            graph[guard] = Inst { exit: graph[guard].exit.take(), ..Inst::new(Op::Leave, &[], Type::NONE) };
            graph[block].insts.truncate(index + 1);
            graph[block].end = End::Unreachable;
        }
    }
}
