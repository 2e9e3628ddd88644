//! Shares the computations and the guards that a dominating instruction has already made.

use rustc_hash::FxHashMap;

use crate::optimize::ir::{BlockId, Cfg, Graph, Op, Value};

type Computation = (Op, [Option<Value>; 3]);

pub(super) struct Numbering<'a> {
    cfg: &'a Cfg,
    computed: FxHashMap<Computation, Vec<(BlockId, Value)>>,
    /// For a value, those that are the same with a narrower type.
    narrowed: FxHashMap<Value, Vec<(BlockId, Value)>>,
}

impl<'a> Numbering<'a> {
    pub fn new(cfg: &'a Cfg) -> Self {
        Self { cfg, computed: FxHashMap::default(), narrowed: FxHashMap::default() }
    }

    /// A value as the guards before this point of a block have left it.
    pub fn narrowest(&self, mut value: Value, block: BlockId) -> Value {
        while let Some(narrower) = self.narrowed.get(&value).and_then(|known| dominating(self.cfg, known, block)) {
            value = narrower;
        }
        value
    }

    fn note_narrowing(&mut self, graph: &Graph, value: Value, block: BlockId) {
        if let (Op::Check(_) | Op::Assume(_), &[wider]) = (graph[value].op, &graph[value].args[..])
            && graph.words(wider).is_none()
        {
            self.narrowed.entry(wider).or_default().push((block, value));
        }
    }

    /// An earlier instruction with the same result. If there is none, later ones may share this.
    pub fn share(&mut self, graph: &Graph, value: Value, block: BlockId) -> Option<Value> {
        let op = graph[value].op;
        let args = &graph[value].args;
        self.note_narrowing(graph, value, block);
        if !op.is_shareable() || !op.reads(graph.states_change).is_empty() {
            return None;
        }
        let known = self.computed.entry((op, std::array::from_fn(|index| args.get(index).copied()))).or_default();
        let same = dominating(self.cfg, known, block);
        if same.is_none() {
            known.push((block, value));
        }
        same
    }
}

/// Lets each `Retain` and `Release` use what guards have found out about its value, which may be that it has no count.
pub(super) fn narrow_counts(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    let mut numbering = Numbering::new(&cfg);
    for &block in &cfg.order {
        let mut insts = std::mem::take(&mut graph[block].insts);
        insts.retain(|&value| match graph[value].op {
            Op::Retain | Op::Release => {
                graph[value].args[0] = numbering.narrowest(graph[value].args[0], block);
                graph[graph[value].args[0]].ty.may_be_counted()
            }
            _ => {
                numbering.note_narrowing(graph, value, block);
                true
            }
        });
        graph[block].insts = insts;
    }
}

fn dominating(cfg: &Cfg, known: &[(BlockId, Value)], block: BlockId) -> Option<Value> {
    known.iter().rev().find(|&&(home, _)| cfg.dominates(home, block)).map(|&(_, value)| value)
}
