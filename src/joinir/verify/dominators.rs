//! Which blocks every way to another block passes.

use super::error::{Fault, VerifyError};
use crate::joinir::BlockId;

/// The dominator tree, numbered in preorder so that a query takes constant time.
pub(crate) struct Dominators(Vec<Subtree>);

#[derive(Clone, Copy)]
struct Subtree {
    /// The number of its root.
    first: u32,
    size: u32,
}

impl Dominators {
    /// From the predecessors of each block.
    pub fn new(predecessors: &[Vec<usize>]) -> Result<Self, VerifyError> {
        let mut edges = Edges::among(predecessors.len());
        for (block, sources) in predecessors.iter().enumerate() {
            sources.iter().for_each(|&source| edges.add(source, block));
        }
        Self::of(&edges)
    }

    /// As each block has an earlier predecessor, its dominators all come before it.
    pub(super) fn of(edges: &Edges) -> Result<Self, VerifyError> {
        let count = edges.predecessors.heads.len();
        if let Some(block) = (1..count).find(|&block| edges.predecessors.get(block).all(|source| source >= block)) {
            return Err(VerifyError { block: BlockId(block as u32), fault: Fault::Unreachable });
        }
        let parent = immediate_dominators(edges);
        let mut subtrees = vec![Subtree { first: 0, size: 1 }; count];
        for block in (1..count).rev() {
            // For now `first` counts from that of the parent.
            subtrees[block].first = subtrees[parent[block]].size;
            subtrees[parent[block]].size += subtrees[block].size;
        }
        for block in 1..count {
            subtrees[block].first += subtrees[parent[block]].first;
        }
        Ok(Self(subtrees))
    }

    pub fn dominates(&self, upper: BlockId, lower: BlockId) -> bool {
        let Subtree { first, size } = self.0[upper.index()];
        (first..first + size).contains(&self.0[lower.index()].first)
    }
}

/// The edges between a function's blocks.
pub(super) struct Edges {
    predecessors: Lists,
    successors: Lists,
}

impl Edges {
    pub fn among(blocks: usize) -> Self {
        Self { predecessors: Lists::new(blocks), successors: Lists::new(blocks) }
    }

    pub fn add(&mut self, source: usize, target: usize) {
        self.predecessors.push(target, source);
        self.successors.push(source, target);
    }
}

/// Linked lists of numbers in one pool, so that no list needs an allocation of its own.
struct Lists {
    heads: Vec<u32>,
    /// Each number, and the place of the next. A place past the end ends the list.
    links: Vec<(u32, u32)>,
}

impl Lists {
    fn new(count: usize) -> Self {
        Self { heads: vec![u32::MAX; count], links: Vec::with_capacity(2 * count) }
    }

    fn push(&mut self, list: usize, number: usize) {
        let next = std::mem::replace(&mut self.heads[list], self.links.len() as u32);
        self.links.push((number as u32, next));
    }

    fn get(&self, list: usize) -> impl Iterator<Item = usize> {
        let mut place = self.heads[list];
        std::iter::from_fn(move || {
            let &(number, next) = self.links.get(place as usize)?;
            place = next;
            Some(number as usize)
        })
    }
}

/// A block, at its number in a depth-first search. The other fields are such numbers.
struct Node {
    block: usize,
    semidominator: usize,
    dominator: usize,
    /// Its parent in the search, until paths are compressed.
    ancestor: usize,
    /// The node with the least semidominator from this one up to, but without, `ancestor`.
    least: usize,
}

/// The algorithm of Lengauer and Tarjan, which stays near linear on any graph that a MIR JSON file may hold.
fn immediate_dominators(Edges { predecessors, successors }: &Edges) -> Vec<usize> {
    let count = predecessors.heads.len();
    let mut nodes = Vec::with_capacity(count);
    let mut numbers = vec![0; count];
    let mut waiting = Vec::with_capacity(count);
    waiting.push((0, 0));
    while let Some((block, ancestor)) = waiting.pop() {
        if numbers[block] == 0 {
            let number = nodes.len();
            numbers[block] = number;
            waiting.extend(successors.get(block).map(|next| (next, number)));
            nodes.push(Node { block, semidominator: number, dominator: 0, ancestor, least: number });
        }
    }

    let mut buckets = Lists::new(count);
    let mut path = Vec::new();
    for node in (0..count).rev() {
        for below in buckets.get(node) {
            let least = least_above(&mut nodes, below, node, &mut path);
            nodes[below].dominator = if nodes[least].semidominator < node { least } else { node };
        }
        for source in predecessors.get(nodes[node].block) {
            let least = least_above(&mut nodes, numbers[source], node, &mut path);
            nodes[node].semidominator = nodes[node].semidominator.min(nodes[least].semidominator);
        }
        buckets.push(nodes[node].semidominator, node);
    }
    for node in 1..count {
        if nodes[node].dominator != nodes[node].semidominator {
            nodes[node].dominator = nodes[nodes[node].dominator].dominator;
        }
    }
    numbers.into_iter().map(|node| nodes[nodes[node].dominator].block).collect()
}

/// Of `node` and its ancestors that come after `limit`, the one with the least semidominator.
#[inline]
fn least_above(nodes: &mut [Node], node: usize, limit: usize, path: &mut Vec<usize>) -> usize {
    let mut top = node;
    while nodes[top].ancestor > limit {
        path.push(top);
        top = nodes[top].ancestor;
    }
    while let Some(below) = path.pop() {
        let Node { least, ancestor, .. } = nodes[nodes[below].ancestor];
        if nodes[least].semidominator < nodes[nodes[below].least].semidominator {
            nodes[below].least = least;
        }
        nodes[below].ancestor = ancestor;
    }
    nodes[node].least
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `block` can be reached without passing `avoided`.
    fn is_reached(predecessors: &[Vec<usize>], block: usize, avoided: usize) -> bool {
        let mut waiting = vec![block];
        let mut seen = vec![false; predecessors.len()];
        while let Some(block) = waiting.pop() {
            if block != avoided && !std::mem::replace(&mut seen[block], true) {
                waiting.extend(&predecessors[block]);
            }
        }
        seen[0]
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut state = 1_u64;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % limit
        };
        for count in (2..20).cycle().take(1000) {
            let mut predecessors = vec![Vec::new(); count];
            for (block, sources) in predecessors.iter_mut().enumerate().skip(1) {
                sources.push(block - 1 - below(block.min(3)));
                sources.extend((0..below(2)).map(|_| below(count)));
            }
            let dominators = Dominators::new(&predecessors).unwrap();
            for (upper, lower) in (0..count * count).map(|pair| (pair / count, pair % count)) {
                let found = dominators.dominates(BlockId(upper as u32), BlockId(lower as u32));
                assert_eq!(found, !is_reached(&predecessors, lower, upper), "{upper}, {lower} in {predecessors:?}");
            }
        }
    }
}
