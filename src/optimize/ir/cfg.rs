//! The order, the predecessors, the dominators and the loops of a graph's blocks.

use super::{BlockId, Graph};
use crate::base::index_of;

pub(crate) struct Cfg {
    /// The blocks that can be reached, each before those that it leads to by other than a loop's way back.
    pub order: Vec<BlockId>,
    nodes: Vec<Node>,
}

#[derive(Clone, Default)]
struct Node {
    rank: usize,
    predecessors: Vec<BlockId>,
    dominator: Option<BlockId>,
}

impl Cfg {
    pub fn of(graph: &Graph) -> Self {
        let mut cfg = Self { order: reverse_postorder(graph), nodes: vec![Node::default(); graph.blocks.len()] };
        for (rank, &block) in cfg.order.iter().enumerate() {
            cfg.nodes[index_of(block)].rank = rank;
            for &next in graph[block].end.successors() {
                cfg.nodes[index_of(next)].predecessors.push(block);
            }
        }
        // Every loop is entered at its header, so the ways back change no dominator, and one pass is enough.
        for &block in &cfg.order {
            let earlier = cfg.predecessors(block).iter().copied().filter(|&from| !cfg.is_back_edge(from, block));
            cfg.nodes[index_of(block)].dominator = earlier.reduce(|a, b| cfg.common_dominator(a, b));
        }
        cfg
    }

    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[index_of(block)].predecessors
    }

    pub fn rank(&self, block: BlockId) -> usize {
        self.nodes[index_of(block)].rank
    }

    pub fn is_back_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(from) >= self.rank(to)
    }

    pub fn dominates(&self, above: BlockId, mut block: BlockId) -> bool {
        while self.rank(block) > self.rank(above) {
            block = self.nodes[index_of(block)].dominator.unwrap_or(above);
        }
        block == above
    }

    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.nodes[index_of(*later)].dominator.expect("only the entry has no dominator");
        }
        a
    }

    /// The blocks that jump back to a block.
    pub fn latches(&self, header: BlockId) -> impl Iterator<Item = BlockId> {
        self.predecessors(header).iter().copied().filter(move |&from| self.is_back_edge(from, header))
    }

    pub fn is_loop_header(&self, block: BlockId) -> bool {
        self.latches(block).next().is_some()
    }

    /// The blocks of the loop that starts at a block, in order. There are none if no loop does.
    pub fn loop_body(&self, header: BlockId) -> Vec<BlockId> {
        let mut waiting: Vec<_> = self.latches(header).collect();
        if waiting.is_empty() {
            return waiting;
        }
        let mut is_inside = vec![false; self.order.len()];
        is_inside[self.rank(header)] = true;
        while let Some(block) = waiting.pop() {
            if !std::mem::replace(&mut is_inside[self.rank(block)], true) {
                waiting.extend(self.predecessors(block));
            }
        }
        self.order.iter().copied().filter(|&block| is_inside[self.rank(block)]).collect()
    }
}

fn reverse_postorder(graph: &Graph) -> Vec<BlockId> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; graph.blocks.len()];
    let mut path = vec![(graph.entry(), graph[graph.entry()].end.successors())];
    while let Some((block, rest)) = path.last_mut() {
        match rest.split_off_last() {
            Some(&next) if std::mem::replace(&mut is_seen[index_of(next)], true) => {}
            Some(&next) => path.push((next, graph[next].end.successors())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
