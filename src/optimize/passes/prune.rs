//! Removes the instructions and the parameters that nothing needs.

use crate::base::index_of;
use crate::optimize::ir::{Cfg, End, Graph, Op};

pub(super) fn run(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    drop_checks_for_calls(graph, &cfg);
    let mut waiting = Vec::new();
    let mut sources = vec![Vec::new(); graph.insts.len()];
    for &block in &cfg.order {
        waiting.extend(graph[block].insts.iter().filter(|&&value| graph.is_essential(value)));
        match &graph[block].end {
            End::Jump(target, args) => {
                graph[*target].params.iter().zip(args).for_each(|(&param, &arg)| sources[index_of(param)].push(arg));
            }
            end => waiting.extend(end.args()),
        }
    }
    let mut is_needed = vec![false; graph.insts.len()];
    while let Some(value) = waiting.pop() {
        if !std::mem::replace(&mut is_needed[index_of(value)], true) {
            waiting.extend(
                graph[value].args.iter().chain(&sources[index_of(value)]).copied().chain(graph[value].snapshot()),
            );
        }
    }
    for &block in &cfg.order {
        graph[block].insts.retain(|&value| is_needed[index_of(value)]);
    }
    graph.retain_params(&cfg.order, |_, param| is_needed[index_of(param)]);
}

/// A unit that makes no call cannot recurse, so it starts without a look at the stack or at the interrupt flag.
fn drop_checks_for_calls(graph: &mut Graph, cfg: &Cfg) {
    if !graph.makes_calls(&cfg.order) {
        let entry = graph.entry();
        let mut insts = std::mem::take(&mut graph[entry].insts);
        insts.retain(|&value| !matches!(graph[value].op, Op::CheckStack | Op::Poll));
        graph[entry].insts = insts;
    }
}
