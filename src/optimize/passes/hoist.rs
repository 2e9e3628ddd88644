//! Moves what a loop computes, loads and checks anew on every trip to before the loop.

use rustc_hash::FxHashSet;

use crate::optimize::ir::{BlockId, Cause, Cfg, Exit, Graph, Inst, Op, Value};

/// Which guards may move. One that has moved can fail where the loop would not have reached it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Hoisting {
    #[default]
    All,
    /// Those that every whole trip passes.
    Sure,
    None,
}

impl Hoisting {
    pub fn more_careful(self) -> Self {
        if self == Self::All { Self::Sure } else { Self::None }
    }
}

/// Says whether it has changed anything.
pub(super) fn run(graph: &mut Graph, hoisting: Hoisting) -> bool {
    let (cfg, mut has_changed) = (Cfg::of(graph), false);
    // Inner loops come first, so that what leaves one can go on to leave the next.
    for &header in cfg.order.iter().rev() {
        let mut ways_in = cfg.predecessors(header).iter().filter(|&&from| !cfg.is_back_edge(from, header));
        if let (Some(&before), None, Some(_)) = (ways_in.next(), ways_in.next(), cfg.latches(header).next()) {
            has_changed |= hoist(graph, &cfg, header, before, hoisting);
        }
    }
    has_changed
}

fn hoist(graph: &mut Graph, cfg: &Cfg, header: BlockId, before: BlockId, hoisting: Hoisting) -> bool {
    let body = cfg.loop_body(header);
    let (written, length) = (graph.writes_of(&body), graph[before].insts.len());
    let mut varying: FxHashSet<_> =
        body.iter().flat_map(|&block| graph[block].params.iter().chain(&graph[block].insts)).copied().collect();
    let mut snapshot = None;
    for block in body {
        if graph[block].is_cold && !graph[header].is_cold {
            continue;
        }
        let moves_guards = match hoisting {
            Hoisting::All => true,
            Hoisting::Sure => cfg.latches(header).all(|latch| cfg.dominates(block, latch)),
            Hoisting::None => false,
        };
        for value in graph[block].insts.clone() {
            let Inst { op, ref args, .. } = graph[value];
            let is_invariant =
                !args.iter().any(|arg| varying.contains(arg)) && !op.reads(graph.states_change).intersects(written);
            if !op.is_repeatable() || !is_invariant || (op.has_exit() && !moves_guards) {
                continue;
            }
            if op.has_exit() {
                let snapshot = *snapshot.get_or_insert_with(|| snapshot_on_entry(graph, header, before));
                graph[value].exit = Some(Exit::new(Cause::Hoisted, Some(snapshot)));
            }
            varying.remove(&value);
            graph[before].insts.push(value);
        }
        graph[block].insts.retain(|value| varying.contains(value));
    }
    graph[before].insts.len() > length
}

/// A copy of the snapshot that starts each trip, with the values of the first.
fn snapshot_on_entry(graph: &mut Graph, header: BlockId, before: BlockId) -> Value {
    let poll = graph[header].insts.iter().find(|&&value| graph[value].op == Op::Poll);
    let mut snapshot = graph[poll.and_then(|&poll| graph[poll].snapshot()).expect("a loop starts with a poll")].clone();
    for arg in &mut snapshot.args {
        if let Some(index) = graph[header].params.iter().position(|param| param == arg) {
            *arg = graph[before].end.args()[index];
        }
    }
    graph.append(before, snapshot)
}
