//! Decides which values hold a count, and places `Retain` and `Release`.
//!
//! Arguments, results of calls, new objects and parameters hold one. A loaded value *borrows* from the object that it
//! is in, unless something may overwrite its place while it is needed; the object is then kept for as long. A count
//! moves to where its value is stored or passed for the last time, and is else released after the last use.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::liveness::Liveness;
use crate::base::{index_of, nth};
use crate::optimize::ir::{BlockId, Cfg, End, Graph, Inst, Made, Op, Regions, Type, Value};

#[derive(Clone, Copy, PartialEq)]
enum Holding {
    /// It has no count, or one that outlasts the code.
    Free,
    Owned,
    /// It lives while `keeper` does, if there is one, and nothing writes to these regions.
    Borrowed {
        keeper: Option<Value>,
        regions: Regions,
    },
}

pub(super) fn run(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    let holdings = decide(graph, &cfg);
    let keeper = |value: Value| match holdings[index_of(value)] {
        Holding::Free => None,
        Holding::Owned => Some(value),
        Holding::Borrowed { keeper, .. } => keeper,
    };
    let liveness = Liveness::new(graph, &cfg, keeper);
    for &block in &cfg.order {
        let placer = Placer { graph, holdings: &holdings, reversed: Vec::new() };
        placer.place(&cfg, &liveness, block);
    }
}

fn decide(graph: &Graph, cfg: &Cfg) -> Vec<Holding> {
    let (overwritten, is_last_use) = survey(graph, cfg);
    let mut holdings = vec![Holding::Free; graph.insts.len()];
    for &value in cfg.order.iter().flat_map(|&block| graph[block].params.iter().chain(&graph[block].insts)) {
        let Inst { op, ref args, ty, .. } = graph[value];
        if op.is_state() || !ty.may_be_counted() {
            continue;
        }
        holdings[index_of(value)] = if op.is_alias() || is_load(op) {
            let (keeper, mut regions) = match holdings[index_of(args[0])] {
                Holding::Free => (None, Regions::empty()),
                Holding::Owned => (Some(args[0]), Regions::empty()),
                Holding::Borrowed { keeper, regions } => (keeper, regions),
            };
            if is_load(op) {
                // Even a part that cannot change keeps no object alive through a call, which might take long.
                regions |= op.reads(false) | if keeper.is_some() { Regions::STATES } else { Regions::empty() };
            }
            let takes_over = op.is_alias() && keeper == Some(args[0]) && is_last_use[index_of(value)];
            if takes_over || regions.intersects(overwritten[index_of(value)]) {
                Holding::Owned
            } else {
                Holding::Borrowed { keeper, regions }
            }
        } else {
            Holding::Owned
        };
    }
    holdings
}

fn is_load(op: Op) -> bool {
    matches!(op, Op::Load(_) | Op::Element)
}

/// By value: the regions in which something may be freed while it is live, and whether its first operand ends with it.
fn survey(graph: &Graph, cfg: &Cfg) -> (Vec<Regions>, Vec<bool>) {
    let liveness = Liveness::new(graph, cfg, |value| graph[value].ty.may_be_counted().then_some(value));
    let mut overwritten = vec![Regions::empty(); graph.insts.len()];
    let mut is_last_use = vec![false; graph.insts.len()];
    for &block in &cfg.order {
        let mut live = liveness.before_end(graph, block);
        for &value in graph[block].insts.iter().rev() {
            let Inst { op, ref args, .. } = graph[value];
            is_last_use[index_of(value)] = args.first().is_some_and(|&first| !live.contains(index_of(first)));
            live.remove(index_of(value));
            match op {
                Op::Call(_) | Op::Perform(_) => liveness.add_saved(graph, value, &mut live),
                Op::Helper(_) => liveness.step_back(graph, value, &mut live),
                _ => {}
            }
            let is_store = matches!(op, Op::Store(_) | Op::SetElement);
            if !op.writes().is_empty() && (!is_store || graph[args[args.len() - 1]].ty.may_be_counted()) {
                live.ones().for_each(|other| overwritten[other] |= op.writes());
            }
            liveness.step_back(graph, value, &mut live);
        }
    }
    (overwritten, is_last_use)
}

/// The operands whose counts an instruction takes.
fn taken(inst: &Inst) -> Range<usize> {
    match inst.op {
        // The runtime makes a map, and takes counts of its own.
        Op::New(Made::Map) => 0..0,
        Op::New(_) | Op::Call(_) | Op::Perform(_) => 0..inst.args.len(),
        Op::Store(_) | Op::Push => 1..2,
        Op::SetElement => 3..4,
        _ => 0..0,
    }
}

/// Writes one block anew, from its end.
struct Placer<'a> {
    graph: &'a mut Graph,
    holdings: &'a [Holding],
    reversed: Vec<Value>,
}

/// What an instruction leaves to be done.
#[derive(Default)]
struct Counts {
    retained: Vec<Value>,
    released: Vec<Value>,
}

impl Placer<'_> {
    fn place(mut self, cfg: &Cfg, liveness: &Liveness<impl Fn(Value) -> Option<Value>>, block: BlockId) {
        let mut live = liveness.before_end(self.graph, block);
        if matches!(self.graph[block].end, End::Jump(..) | End::Return(_)) {
            self.write(self.counts(self.graph[block].end.args(), &live, &liveness.after_end(self.graph, block)));
        }
        for value in std::mem::take(&mut self.graph[block].insts).into_iter().rev() {
            self.instruction(liveness, value, &mut live);
        }
        // What arrives here and is not needed is let go at once.
        let mut arriving = match *cfg.predecessors(block) {
            [from] => liveness.after_end(self.graph, from),
            _ => live.clone(),
        };
        arriving.extend(self.graph[block].params.iter().filter(|&&param| self.owns(param)).copied().map(index_of));
        self.write(self.counts(&[], &arriving, &live));
        self.reversed.reverse();
        self.graph[block].insts = self.reversed;
    }

    fn instruction(
        &mut self,
        liveness: &Liveness<impl Fn(Value) -> Option<Value>>,
        value: Value,
        live: &mut FixedBitSet,
    ) {
        let inst = self.graph[value].clone();
        let mut after = live.clone();
        liveness.step_back(self.graph, value, live);
        let is_unused = self.owns(value) && !after.contains(index_of(value));
        after.remove(index_of(value));

        let mut counts = if inst.op.is_call() {
            let mut during = after.clone();
            liveness.add_saved(self.graph, value, &mut during);
            self.set_owned(value, &during);
            let released = self.counts(&[], &during, &after).released;
            self.write(Counts { retained: Vec::new(), released });
            self.counts(&inst.args, live, &during)
        } else {
            self.set_owned(value, live);
            self.counts_of(value, &inst, live, &after)
        };
        if inst.op == Op::Leave {
            return self.reversed.push(value);
        }
        if is_unused {
            self.write(Counts { retained: Vec::new(), released: vec![value] });
        }
        // A call and a store may free what they are given, and the others may exit without having taken it.
        let before = match inst.op {
            Op::Call(_) | Op::Perform(_) => std::mem::take(&mut counts),
            Op::Store(_) | Op::SetElement => {
                Counts { retained: std::mem::take(&mut counts.retained), released: Vec::new() }
            }
            _ => Counts::default(),
        };
        self.write(counts);
        self.reversed.push(value);
        self.write(before);
    }

    fn counts_of(&self, value: Value, inst: &Inst, before: &FixedBitSet, after: &FixedBitSet) -> Counts {
        let passes_on = inst.op.is_alias() && !matches!(self.holdings[index_of(value)], Holding::Borrowed { .. });
        let mut counts = self.counts(&inst.args[if passes_on { 0..1 } else { taken(inst) }], before, after);
        let needs_count = if passes_on { !std::mem::take(&mut counts.retained).is_empty() } else { is_load(inst.op) };
        if needs_count && self.owns(value) {
            counts.retained.push(value);
        }
        counts
    }

    /// What it takes to give away a count of each of some values, and to get from one set of owners to another.
    fn counts(&self, given: &[Value], before: &FixedBitSet, after: &FixedBitSet) -> Counts {
        let mut counts = Counts { retained: Vec::new(), released: before.difference(after).map(nth).collect() };
        for &value in given.iter().filter(|&&value| self.graph.may_be_counted(value)) {
            match counts.released.iter().position(|&ending| ending == value) {
                Some(index) => _ = counts.released.remove(index),
                None => counts.retained.push(value),
            }
        }
        counts
    }

    fn owns(&self, value: Value) -> bool {
        self.holdings[index_of(value)] == Holding::Owned
    }

    fn set_owned(&mut self, value: Value, owned: &FixedBitSet) {
        if let Some(exit) = &mut self.graph[value].exit {
            exit.owned = owned.ones().map(nth).collect();
        }
    }

    /// Counts are raised before any is lowered, as what is released may be what keeps the others.
    fn write(&mut self, Counts { retained, released }: Counts) {
        let releases = released.into_iter().map(|value| (Op::Release, value));
        for (op, value) in releases.chain(retained.into_iter().map(|value| (Op::Retain, value))) {
            self.reversed.push(self.graph.insts.alloc(Inst::new(op, &[value], Type::NONE)));
        }
    }
}
