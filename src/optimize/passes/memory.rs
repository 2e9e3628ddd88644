//! Shares loads with the earlier loads, stores and allocations that are sure to have the same value.

use super::scalars::{is_plain_key, read_part};
use crate::link::Builtin;
use crate::optimize::ir::{BlockId, Cfg, Graph, Helper, Op, Regions, Value};

/// The most facts that are kept at a time, which keeps the pass linear.
const MAX_FACTS: usize = 48;

#[derive(Clone, Copy, PartialEq)]
enum Fact {
    /// What an operation gives for an object and, for an element or a map, an index or a key.
    Holds { read: Read, regions: Regions, value: Value },
    /// An object still has the parts that it was made with, but for those in some regions.
    Fresh { object: Value, changed: Regions },
}

type Read = (Op, Value, Option<Value>);

pub(super) struct Memory<'a> {
    cfg: &'a Cfg,
    facts: Vec<Fact>,
    /// The facts at the end of each block so far, by rank.
    at_ends: Vec<Vec<Fact>>,
}

impl<'a> Memory<'a> {
    pub fn new(cfg: &'a Cfg) -> Self {
        Self { cfg, facts: Vec::new(), at_ends: Vec::new() }
    }

    /// Keeps the facts that hold on every way into a block.
    pub fn enter(&mut self, graph: &Graph, block: BlockId) {
        let mut earlier = self.cfg.predecessors(block).iter().filter_map(|&from| self.at_ends.get(self.cfg.rank(from)));
        self.facts = earlier.next().cloned().unwrap_or_default();
        for others in earlier {
            self.facts.retain(|fact| others.contains(fact));
        }
        self.forget(graph.writes_of(&self.cfg.loop_body(block)));
    }

    pub fn leave(&mut self, block: BlockId) {
        debug_assert_eq!(self.at_ends.len(), self.cfg.rank(block));
        self.at_ends.push(std::mem::take(&mut self.facts));
    }

    /// The value that an instruction would load. If that is not known, it learns from the instruction.
    pub fn share(&mut self, graph: &mut Graph, value: Value) -> Option<Value> {
        let (op, args) = (graph[value].op, graph[value].args.clone());
        let regions = op.reads(graph.states_change);
        let object = args.first().map(|&object| graph.root(object));
        let is_fresh = |fact: &Fact| match *fact {
            Fact::Fresh { object: made, changed } => Some(made) == object && !changed.intersects(regions),
            Fact::Holds { .. } => false,
        };
        if self.facts.iter().any(is_fresh)
            && let Some(part) = read_part(graph, value)
        {
            return Some(part);
        }
        self.forget(op.writes());
        let (read, value) = match op {
            Op::New(_) => {
                self.learn(Fact::Fresh { object: value, changed: Regions::empty() });
                return None;
            }
            Op::Store(field) => ((Op::Load(field), object?, None), args[1]),
            Op::SetElement => ((Op::Element, object?, Some(graph.root(args[2]))), args[3]),
            Op::Helper(Helper::Builtin(Builtin::MapGet)) if is_plain_key(graph, args[1]) => {
                ((op, object?, Some(args[1])), value)
            }
            _ if op.is_shareable() && !regions.is_empty() => {
                ((op, object?, args.get(2).map(|&index| graph.root(index))), value)
            }
            _ => return None,
        };
        let known = self.facts.iter().find_map(|fact| match *fact {
            Fact::Holds { read: own, value, .. } if own == read => Some(value),
            _ => None,
        });
        if known.is_none() {
            self.learn(Fact::Holds { read, regions: regions | op.writes(), value });
        }
        known
    }

    fn learn(&mut self, fact: Fact) {
        if self.facts.len() == MAX_FACTS {
            self.facts.remove(0);
        }
        self.facts.push(fact);
    }

    fn forget(&mut self, written: Regions) {
        self.facts.retain_mut(|fact| match fact {
            Fact::Holds { regions, .. } => !regions.intersects(written),
            Fact::Fresh { changed, .. } => {
                *changed |= written;
                !changed.is_all()
            }
        });
    }
}
