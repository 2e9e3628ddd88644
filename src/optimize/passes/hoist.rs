//! Moves what a loop computes, loads and checks anew on every trip to before the loop.

use super::bounds;
use super::loops::Loop;
use crate::optimize::ir::{Cfg, Graph, Inst};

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

/// Says whether there is a loop.
pub(super) fn run(graph: &mut Graph, hoisting: Hoisting) -> bool {
    let cfg = Cfg::of(graph);
    let mut has_loop = false;
    // Inner loops come first, so that what leaves one can go on to leave the next.
    for &header in cfg.order.iter().rev() {
        let Some(mut the_loop) = Loop::at(graph, &cfg, header) else { continue };
        hoist(graph, &mut the_loop, hoisting);
        if hoisting != Hoisting::None {
            bounds::run(graph, &mut the_loop);
        }
        has_loop = true;
    }
    has_loop
}

fn hoist(graph: &mut Graph, the_loop: &mut Loop, hoisting: Hoisting) {
    let written = graph.writes_of(&the_loop.body);
    for block in the_loop.body.clone() {
        if graph[block].is_cold && !graph[the_loop.header].is_cold {
            continue;
        }
        let moves_guards = hoisting == Hoisting::All || (hoisting == Hoisting::Sure && the_loop.always_passes(block));
        for value in graph[block].insts.clone() {
            let Inst { op, ref args, .. } = graph[value];
            let varies = args.iter().any(|arg| the_loop.varying.contains(arg))
                || op.reads(graph.states_change).intersects(written);
            if !op.is_shareable() || varies || (op.has_exit() && !moves_guards) {
                continue;
            }
            if op.has_exit() {
                graph[value].exit = Some(the_loop.exit_before(graph));
            }
            the_loop.varying.remove(&value);
            graph[the_loop.before].insts.push(value);
        }
        graph[block].insts.retain(|value| the_loop.varying.contains(value));
    }
}
