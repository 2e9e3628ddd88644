//! Straightens the flow of control.

use crate::base::index_of;
use crate::optimize::ir::{BlockId, Cfg, End, Graph, Op, Type, Value};

/// Says whether it has changed anything.
pub(super) fn run(graph: &mut Graph) -> bool {
    let mut has_changed = false;
    for step in [decide, thread, decide, drop_single_valued_params, merge] {
        let cfg = Cfg::of(graph);
        has_changed |= step(graph, &cfg);
        graph.commit(&cfg.order);
    }
    has_changed
}

/// Takes the choices on constants, and turns branches on a negation around.
fn decide(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut has_changed = false;
    for &block in &cfg.order {
        graph[block].end = match graph[block].end {
            End::Branch(condition, [yes, no]) if let Some(holds) = graph.as_bool(condition) => {
                End::Jump(if holds { yes } else { no }, Vec::new())
            }
            End::Branch(condition, [yes, no]) if graph[condition].op == Op::Not => {
                End::Branch(graph[condition].args[0], [no, yes])
            }
            End::Switch(index, ref table, ref targets) if let Some(index) = graph.as_int(index) => {
                End::Jump(targets[table.get(index as usize).copied().unwrap_or(targets.len() - 1)], Vec::new())
            }
            _ => continue,
        };
        has_changed = true;
    }
    has_changed
}

/// Moves a branch on a merged condition, as an inlined `a && b` leaves, into the blocks that compute it.
fn thread(graph: &mut Graph, cfg: &Cfg) -> bool {
    let uses = graph.use_counts(&cfg.order);
    let mut has_changed = false;
    for &block in &cfg.order {
        let End::Branch(condition, targets) = graph[block].end else { continue };
        let only_branches = graph[block].params == [condition] && graph[block].insts.is_empty();
        if !only_branches || uses[index_of(condition)] != 1 {
            continue;
        }
        for &from in cfg.predecessors(block) {
            let ways = targets.map(|target| {
                let way = graph.add_block(graph[target].is_cold || graph[from].is_cold);
                graph[way].is_unlikely = graph[target].is_unlikely;
                graph[way].end = End::Jump(target, Vec::new());
                way
            });
            graph[from].end = End::Branch(graph[from].end.args()[0], ways);
        }
        has_changed = true;
    }
    has_changed
}

/// Replaces the parameters that can only have one value.
fn drop_single_valued_params(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut has_changed = false;
    for &block in &cfg.order {
        for (index, param) in graph[block].params.clone().into_iter().enumerate() {
            if let Some(value) = single_value(graph, cfg, block, index) {
                graph.replace(param, value);
                has_changed = true;
            }
        }
    }
    graph.retain_params(&cfg.order, |graph, param| graph[param].op == Op::Param);
    has_changed
}

fn single_value(graph: &Graph, cfg: &Cfg, block: BlockId, index: usize) -> Option<Value> {
    let param = graph[block].params[index];
    let args = cfg.predecessors(block).iter().map(|&from| graph.resolve(graph[from].end.args()[index]));
    let args: Vec<_> = args.filter(|&arg| graph.root(arg) != param).collect();
    let &first = args.first()?;
    let ty = args.iter().map(|&arg| graph[arg].ty).fold(Type::NONE, Type::join);
    // A value that guards have narrowed on some ways stands for them all, unless every way has narrowed it.
    let root = graph.root(first);
    if args.iter().all(|&arg| arg == first) {
        return Some(first);
    }
    (args.iter().all(|&arg| graph.root(arg) == root) && graph[root].ty == ty).then_some(root)
}

/// Joins each block to the one before it, if nothing else leads to it. That calls for no further round, so it says that
/// it has changed nothing.
fn merge(graph: &mut Graph, cfg: &Cfg) -> bool {
    for &block in &cfg.order {
        while let End::Jump(next, ref args) = graph[block].end
            && cfg.predecessors(next).len() == 1
        {
            let args = args.clone();
            let next = std::mem::take(&mut graph[next]);
            next.params.into_iter().zip(args).for_each(|(param, arg)| graph.replace(param, arg));
            graph[block].is_cold |= next.is_cold && graph[block].insts.is_empty();
            graph[block].insts.extend(next.insts);
            graph[block].end = next.end;
        }
    }
    false
}
