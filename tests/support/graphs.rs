//! Random object graphs, built by `graphs.hako` and in a model that knows what is reachable.

use std::collections::{BTreeSet, VecDeque};

use hakoc::{Value, Vm};
use oorandom::Rand32;

pub const SOURCE: &str = include_str!("graphs.hako");

const ROOTS: u32 = 8;
/// Box, array, map, closure, variant and record.
const KINDS: u32 = 6;
/// The first kinds can be changed, which closes cycles.
const MUTABLE_KINDS: u32 = 3;

/// Some edits, and the graph after them.
pub struct Round {
    edits: Value,
    walk: Value,
    reachable: Vec<Value>,
}

impl Round {
    /// Makes the edits, and checks the graph before and after a collection. Gives the number of nodes that it freed.
    pub fn check(&self, vm: &mut Vm, seed: u64) -> usize {
        let alive = |vm: &mut Vm| match vm.call("Graph.alive", &[]) {
            Ok(Value::Array(ids)) => ids,
            other => panic!("seed {seed}: {other:?}"),
        };
        assert_eq!(vm.call("Graph.apply", std::slice::from_ref(&self.edits)), Ok(Value::Null), "seed {seed}");
        let before = alive(vm);
        assert!(self.reachable.iter().all(|id| before.contains(id)), "seed {seed}: a reachable node was freed");
        vm.collect();
        assert_eq!(alive(vm), self.reachable, "seed {seed}");
        assert_eq!(vm.call("Graph.walk", &[]).as_ref(), Ok(&self.walk), "seed {seed}");
        before.len() - self.reachable.len()
    }
}

/// Rounds of `edits` random edits each, and a last one that drops every root.
pub fn rounds(seed: u64, count: usize, edits: usize) -> Vec<Round> {
    let (mut model, mut random) = (Model::default(), Rand32::new(seed));
    let mut rounds = Vec::new();
    for _ in 0..count {
        let edits = (0..edits).map(|_| model.edit(&mut random)).collect();
        rounds.push(model.round(edits));
    }
    model.roots.fill(None);
    rounds.push(model.round((0..ROOTS).map(|root| edit("drop", &[root])).collect()));
    rounds
}

#[derive(Default)]
struct Model {
    roots: [Option<usize>; ROOTS as usize],
    nodes: Vec<Node>,
}

struct Node {
    kind: u32,
    children: [Option<usize>; 2],
}

impl Model {
    fn edit(&mut self, random: &mut Rand32) -> Value {
        let [choice, kind, side, root, a, b] =
            [10, KINDS, 2, ROOTS, ROOTS, ROOTS].map(|bound| random.rand_range(0..bound));
        let [target, first, second] = [root, a, b].map(|root| self.roots[root as usize]);
        match (choice, target, first) {
            (0..4, Some(node), _) if self.nodes[node].kind < MUTABLE_KINDS => {
                self.nodes[node].children[side as usize] = first;
                edit("link", &[root, side, a])
            }
            (4..6, _, Some(node)) => {
                self.roots[root as usize] = self.nodes[node].children[side as usize];
                edit("load", &[root, a, side])
            }
            (6, ..) => {
                self.roots[root as usize] = None;
                edit("drop", &[root])
            }
            _ => {
                self.roots[root as usize] = Some(self.nodes.len());
                self.nodes.push(Node { kind, children: [first, second] });
                edit("make", &[root, kind, a, b])
            }
        }
    }

    fn round(&self, edits: Vec<Value>) -> Round {
        let (mut queue, mut seen, mut walk) = (VecDeque::from(self.roots), BTreeSet::new(), Vec::new());
        while let Some(node) = queue.pop_front() {
            walk.push(node.map_or(-1, |id| id as i64));
            if let Some(id) = node
                && seen.insert(id)
            {
                queue.extend(self.nodes[id].children);
            }
        }
        let reachable = seen.into_iter().map(|id| Value::Int(id as i64)).collect();
        Round { edits: edits.into(), walk: walk.into(), reachable }
    }
}

fn edit(name: &str, operands: &[u32]) -> Value {
    Value::Array([name.into()].into_iter().chain(operands.iter().map(|&operand| operand.into())).collect())
}
