//! Which values are still needed where.

use fixedbitset::FixedBitSet;

use crate::base::index_of;
use crate::optimize::ir::{BlockId, Cfg, Graph, Value};

/// The liveness of the values that `subject` maps uses to. It leaves out the uses for which that gives none.
pub(super) struct Liveness<'a, F> {
    cfg: &'a Cfg,
    subject: F,
    /// At the start of each block, without its parameters, by rank.
    at_starts: Vec<FixedBitSet>,
}

impl<'a, F: Fn(Value) -> Option<Value>> Liveness<'a, F> {
    pub fn new(graph: &Graph, cfg: &'a Cfg, subject: F) -> Self {
        let at_starts = vec![FixedBitSet::with_capacity(graph.insts.len()); cfg.order.len()];
        let mut liveness = Self { cfg, subject, at_starts };
        let mut is_settled = false;
        while !is_settled {
            is_settled = true;
            for &block in cfg.order.iter().rev() {
                let mut live = liveness.before_end(graph, block);
                graph[block].insts.iter().rev().for_each(|&value| liveness.step_back(graph, value, &mut live));
                graph[block].params.iter().for_each(|&param| live.remove(index_of(param)));
                is_settled &= live == liveness.at_starts[cfg.rank(block)] || !cfg.is_loop_header(block);
                liveness.at_starts[cfg.rank(block)] = live;
            }
        }
        liveness
    }

    pub fn at_start(&self, block: BlockId) -> &FixedBitSet {
        &self.at_starts[self.cfg.rank(block)]
    }

    /// What the successors of a block need.
    pub fn after_end(&self, graph: &Graph, block: BlockId) -> FixedBitSet {
        let mut live = FixedBitSet::with_capacity(self.at_starts[0].len());
        graph[block].end.successors().iter().for_each(|&next| live.union_with(self.at_start(next)));
        live
    }

    pub fn before_end(&self, graph: &Graph, block: BlockId) -> FixedBitSet {
        let mut live = self.after_end(graph, block);
        graph[block].end.args().iter().for_each(|&arg| self.add(arg, &mut live));
        live
    }

    /// Turns what is live after an instruction into what is live before it.
    pub fn step_back(&self, graph: &Graph, value: Value, live: &mut FixedBitSet) {
        if !graph[value].op.is_state() {
            live.remove(index_of(value));
            self.add_saved(graph, value, live);
            graph[value].args.iter().for_each(|&arg| self.add(arg, live));
        }
    }

    /// Adds what an instruction's exit needs.
    pub fn add_saved(&self, graph: &Graph, value: Value, live: &mut FixedBitSet) {
        if let Some(snapshot) = graph[value].snapshot() {
            graph.for_each_saved(snapshot, &mut |saved| self.add(saved, live));
        }
    }

    fn add(&self, used: Value, live: &mut FixedBitSet) {
        live.extend((self.subject)(used).map(index_of));
    }
}
