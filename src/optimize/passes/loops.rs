//! A loop, as the passes that move code out of it see it.

use rustc_hash::FxHashSet;

use crate::optimize::ir::{BlockId, Cause, Cfg, Exit, Graph, Op, Value};

pub(super) struct Loop<'a> {
    pub cfg: &'a Cfg,
    pub header: BlockId,
    pub body: Vec<BlockId>,
    /// The block that jumps in.
    pub before: BlockId,
    /// The values that are defined inside.
    pub varying: FxHashSet<Value>,
    snapshot: Option<Value>,
}

impl<'a> Loop<'a> {
    pub fn at(graph: &Graph, cfg: &'a Cfg, header: BlockId) -> Option<Self> {
        let mut ways_in = cfg.predecessors(header).iter().filter(|&&from| !cfg.is_back_edge(from, header));
        let (Some(&before), None, Some(_)) = (ways_in.next(), ways_in.next(), cfg.latches(header).next()) else {
            return None;
        };
        let body = cfg.loop_body(header);
        let varying =
            body.iter().flat_map(|&block| graph[block].params.iter().chain(&graph[block].insts)).copied().collect();
        Some(Self { cfg, header, body, before, varying, snapshot: None })
    }

    /// Whether every whole trip passes a block.
    pub fn always_passes(&self, block: BlockId) -> bool {
        self.cfg.latches(self.header).all(|latch| self.cfg.dominates(block, latch))
    }

    /// The `Poll` that starts each trip.
    pub fn poll(&self, graph: &Graph) -> Value {
        let poll = graph[self.header].insts.iter().find(|&&value| graph[value].op == Op::Poll);
        *poll.expect("a loop starts with a poll")
    }

    /// The exit for a guard that is about to be put before the loop: to the start of its first trip.
    pub fn exit_before(&mut self, graph: &mut Graph) -> Exit {
        if self.snapshot.is_none() {
            let mut snapshot = graph[graph[self.poll(graph)].snapshot().expect("a poll has a snapshot")].clone();
            for arg in &mut snapshot.args {
                if let Some(index) = graph[self.header].params.iter().position(|param| param == arg) {
                    *arg = graph[self.before].end.args()[index];
                }
            }
            self.snapshot = Some(graph.append(self.before, snapshot));
        }
        Exit::new(Cause::Hoisted, self.snapshot)
    }
}
