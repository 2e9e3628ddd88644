//! The passes, and their order.

mod bounds;
mod branches;
mod fold;
mod hoist;
mod infer;
mod liveness;
mod loops;
mod memory;
mod numbering;
mod ownership;
mod prune;
mod scalars;
mod select;
mod simplify;

pub(crate) use hoist::Hoisting;

use super::ir::Graph;
use super::verify::verify;

/// Each round of cleaning up can expose work for the next. Few graphs need this many.
const MAX_ROUNDS: usize = 5;

pub(crate) fn optimize(graph: &mut Graph, hoisting: Hoisting) {
    debug_assert_eq!(verify(graph), Ok(()));
    clean_up(graph);
    if hoist::run(graph, hoisting) | select::run(graph) {
        clean_up(graph);
    }
    ownership::run(graph);
    numbering::narrow_counts(graph);
    debug_assert_eq!(verify(graph), Ok(()));
}

fn clean_up(graph: &mut Graph) {
    for _ in 0..MAX_ROUNDS {
        infer::run(graph);
        simplify::run(graph);
        prune::run(graph);
        let has_changed = scalars::run(graph) | branches::run(graph);
        debug_assert_eq!(verify(graph), Ok(()));
        if !has_changed {
            return;
        }
    }
    prune::run(graph);
}
