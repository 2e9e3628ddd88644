//! Which blocks every way to another block passes.

use super::{Fault, VerifyError};
use crate::joinir::BlockId;

/// The dominator tree, numbered in preorder so that a query takes constant time.
pub(crate) struct Dominators {
    preorder: Vec<usize>,
    subtree_size: Vec<usize>,
}

impl Dominators {
    /// As each block has an earlier predecessor, its dominators all come before it.
    pub fn new(predecessors: &[Vec<usize>]) -> Result<Self, VerifyError> {
        let count = predecessors.len();
        if let Some(block) = (1..count).find(|&block| predecessors[block].first().is_none_or(|&first| first >= block)) {
            return Err(VerifyError { block: BlockId(block as u32), fault: Fault::Unreachable });
        }
        let parent = immediate_dominators(predecessors);
        let mut subtree_size = vec![1; count];
        (1..count).rev().for_each(|block| subtree_size[parent[block]] += subtree_size[block]);
        let (mut preorder, mut next_child) = (vec![0; count], vec![1; count]);
        for block in 1..count {
            preorder[block] = next_child[parent[block]];
            next_child[parent[block]] += subtree_size[block];
            next_child[block] = preorder[block] + 1;
        }
        Ok(Self { preorder, subtree_size })
    }

    pub fn dominates(&self, upper: BlockId, lower: BlockId) -> bool {
        let first = self.preorder[upper.index()];
        (first..first + self.subtree_size[upper.index()]).contains(&self.preorder[lower.index()])
    }
}

/// The algorithm of Lengauer and Tarjan, which stays near linear on any graph that a MIR JSON file may hold.
/// A node is a block's number in a depth-first search.
fn immediate_dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    let count = predecessors.len();
    let mut successors = vec![Vec::new(); count];
    for (block, sources) in predecessors.iter().enumerate() {
        sources.iter().for_each(|&source| successors[source].push(block));
    }
    let (mut blocks, mut nodes, mut parent, mut waiting) = (Vec::new(), vec![0; count], Vec::new(), vec![(0, 0)]);
    while let Some((block, source)) = waiting.pop() {
        if nodes[block] == 0 {
            nodes[block] = blocks.len();
            waiting.extend(successors[block].iter().map(|&next| (next, blocks.len())));
            blocks.push(block);
            parent.push(source);
        }
    }

    let mut semi: Vec<usize> = (0..count).collect();
    let mut forest = Forest { ancestor: parent, least: semi.clone(), path: Vec::new() };
    let (mut dominator, mut buckets) = (vec![0; count], vec![Vec::new(); count]);
    for node in (0..count).rev() {
        for below in std::mem::take(&mut buckets[node]) {
            let least = forest.least_above(below, node, &semi);
            dominator[below] = if semi[least] < node { least } else { node };
        }
        for &source in &predecessors[blocks[node]] {
            semi[node] = semi[node].min(semi[forest.least_above(nodes[source], node, &semi)]);
        }
        buckets[semi[node]].push(node);
    }
    for node in 1..count {
        if dominator[node] != semi[node] {
            dominator[node] = dominator[dominator[node]];
        }
    }
    nodes.iter().map(|&node| blocks[dominator[node]]).collect()
}

/// The search tree, with its paths compressed.
struct Forest {
    ancestor: Vec<usize>,
    /// The node with the least semidominator from each node up to, but without, its `ancestor`.
    least: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// Of `node` and its ancestors that come after `limit`, the one with the least semidominator.
    fn least_above(&mut self, node: usize, limit: usize, semi: &[usize]) -> usize {
        let mut top = node;
        while self.ancestor[top] > limit {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestor[below];
            if semi[self.least[above]] < semi[self.least[below]] {
                self.least[below] = self.least[above];
            }
            self.ancestor[below] = self.ancestor[above];
        }
        self.least[node]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `block` can be reached without passing `avoided`.
    fn is_reached(predecessors: &[Vec<usize>], block: usize, avoided: usize) -> bool {
        let (mut waiting, mut seen) = (vec![block], vec![false; predecessors.len()]);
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
