//! Structured JoinIR to Normalized JoinIR: SSA construction in one pass, with one lowering for every loop.
//!
//! The pass keeps the current value of each variable. A loop's step takes the variables that the analysis found
//! it to carry. Every other meeting of paths is a [`Label`]: each edge to it notes the values of the variables
//! that the enclosing construct assigns, and those that are still read and differ between edges become its
//! parameters. So there is no fixpoint, no dominator tree and no clean-up of parameters.

use bumpalo::Bump;

use super::renaming::Current;
use super::{Continuation, Continuations, EnvLayout, JpInst, JpOp};
use crate::base::{Constant, List, Pos};
use crate::joinir::loops::LoopAnalysis;
use crate::joinir::structured::{
    Block, Condition, ConditionKind, If, LoopId, Node, Region, Site, Structured, Tick, Try,
};
use crate::joinir::{BlockId, GraphBuilder, GraphPools, Inst, Op, Operand, Operands, Terminator};
use crate::resolve::BindingId;

/// The function's joins would take room in proportion to its variables times its edges, and both are many.
pub(crate) struct TooWide;

/// How many values the edges of any function may carry.
const EDGE_VALUES: usize = 1 << 20;
/// How many more they may carry for each of its instructions.
const EDGE_VALUES_PER_INST: usize = 64;

/// Lowers a function. Its instructions are those of its MIR, so they go straight to the end of `mir`.
#[inline(never)]
pub(crate) fn normalize(
    function: &Structured,
    loops: &LoopAnalysis,
    scratch: &Bump,
    out: &mut Continuations,
    mir: &mut GraphPools<Terminator>,
) -> Result<(), TooWide> {
    out.start = mir.mark();
    out.pools.swap_code(mir);
    let result = lower(function, loops, scratch, out);
    out.pools.swap_code(mir);
    if result.is_err() {
        mir.truncate_code(out.start);
    }
    result
}

fn lower(function: &Structured, loops: &LoopAnalysis, scratch: &Bump, out: &mut Continuations) -> Result<(), TooWide> {
    out.roles.clear();
    let mut lowering = Lowering {
        function,
        loops,
        scratch,
        current: out.renaming.start(function),
        varying: &mut out.varying,
        graph: GraphBuilder::after_code(&mut out.pools),
        roles: &mut out.roles,
        innermost_loop: None,
        cleanup: None,
        budget: Some(EDGE_VALUES + EDGE_VALUES_PER_INST * function.insts.len()),
    };
    lowering.open(Continuation::Plain);
    lowering.take_params(&function.params);
    for (local, value) in function.held_params() {
        lowering.graph.note(Op::Hold(local), value.into());
    }
    lowering.block(function.body);
    if lowering.budget.is_some() { Ok(()) } else { Err(TooWide) }
}

struct Lowering<'a> {
    function: &'a Structured,
    loops: &'a LoopAnalysis,
    scratch: &'a Bump,
    current: Current<'a>,
    graph: GraphBuilder<'a, JpInst>,
    roles: &'a mut Vec<Continuation>,
    /// While a label is placed: which of its variables become parameters.
    varying: &'a mut Vec<u32>,
    innermost_loop: Option<LoopTargets<'a>>,
    /// The end of the innermost `Try` that has a cleanup.
    cleanup: Option<Label<'a>>,
    /// How many more values edges may carry. Once it is spent, the rest of the pass counts as unreachable.
    budget: Option<usize>,
}

struct LoopTargets<'a> {
    step: BlockId,
    env: EnvLayout,
    k_exit: Label<'a>,
}

/// A continuation that is called before it is made.
struct Label<'a> {
    variables: &'a [BindingId],
    /// Variables that are not read from this moment on need no value.
    live_from: Tick,
    last_edge: Option<&'a Edge<'a>>,
    /// How many of its edges come from an `If` or a `Try`.
    forks: u32,
}

struct Edge<'a> {
    from: BlockId,
    /// Which target of an `If` or a `Try` it is. A tail call has just one.
    side: usize,
    /// The values of the label's variables.
    values: &'a [Operand],
    previous: Option<&'a Edge<'a>>,
}

impl<'a> Lowering<'a> {
    #[inline]
    fn block(&mut self, block: Block) {
        for node in &self.function.nodes[block] {
            match *node {
                _ if !self.graph.is_open() => return,
                Node::Run(insts) => self.run(insts),
                _ => self.control(node),
            }
        }
    }

    #[inline(never)]
    fn control(&mut self, node: &Node) {
        match *node {
            Node::Run(insts) => self.run(insts),
            Node::Sequence(block) => self.block(block),
            Node::If(id) => self.conditional(&self.function.ifs[id]),
            Node::Loop(id) => self.repeat(id),
            Node::Try(id) => self.protect(&self.function.tries[id]),
            Node::Break => self.break_loop(),
            Node::Continue => self.continue_loop(),
            Node::Leave => self.leave(),
            Node::Return(value) => {
                self.graph.close(JpInst::Return(self.current.rename(value)));
            }
        }
    }

    #[inline(never)]
    fn run(&mut self, insts: List<Inst>) {
        let function = self.function;
        let graph = &mut self.graph;
        let mut current = self.current.reborrow();
        let columns = function.insts[insts].iter().zip(&function.sites[insts.range()]);
        for (index, (inst, &Site { pos, target })) in insts.range().zip(columns) {
            let operands =
                inst.operands.map(|operand| current.rename(operand), &function.spilled, &mut graph.pools.spilled);
            let value = match JpOp::new(inst.op) {
                Some(op) => graph.push(Inst { op: op.into(), operands }, pos).into(),
                None if matches!(inst.op, Op::Copy) => operands.first(),
                None => {
                    graph.note(inst.op, operands.first());
                    Operand::NULL
                }
            };
            current.set_result(index, target, value);
            if let Some(local) = function.holder(index, target) {
                graph.note(Op::Hold(local), value);
            }
        }
    }

    #[inline(never)]
    fn conditional(&mut self, conditional: &If) {
        let mut end = self.label(conditional.region, conditional.region.end);
        let mut arms = self.function.arms[conditional.arms].iter();
        while let Some(arm) = arms.next().filter(|_| self.graph.is_open()) {
            if arms.len() == 0 && conditional.otherwise.is_empty() {
                self.branch(&arm.condition, false, &mut end, &conditional.region);
                self.block(arm.body);
            } else {
                let mut next = self.label(conditional.region, conditional.region.start);
                self.branch(&arm.condition, false, &mut next, &conditional.region);
                self.block(arm.body);
                self.call(&mut end);
                self.place(&mut next, Continuation::Plain);
            }
        }
        self.block(conditional.otherwise);
        self.place(&mut end, Continuation::Plain);
    }

    #[inline(never)]
    fn repeat(&mut self, id: LoopId) {
        let repeated = &self.function.loops[id];
        if !repeated.entry.is_empty() {
            self.run(repeated.entry);
        }
        let carriers = self.loops.info(id).carriers;
        let step = BlockId(self.graph.current().0 + 1);
        let variables = &self.loops.variables;
        let k_exit = Label {
            variables: &variables[carriers.exit_line.0],
            live_from: repeated.region.end,
            last_edge: None,
            forks: 0,
        };
        let env = EnvLayout { fields: carriers.carried };
        let mut targets = LoopTargets { step, env, k_exit };
        self.call_step(step, env);
        self.open(Continuation::LoopStep(id, env));
        self.take_params(env.variables(self.loops));
        if !repeated.release.is_empty() {
            self.run(repeated.release);
        }

        self.branch(&repeated.condition, false, &mut targets.k_exit, &repeated.region);
        let outer = self.innermost_loop.replace(targets);
        self.block(repeated.body);
        self.continue_loop();
        if let Some(mut targets) = std::mem::replace(&mut self.innermost_loop, outer) {
            self.place(&mut targets.k_exit, Continuation::Exit(id));
        }
        // What the exit line leaves out still has a value from inside the loop, which must not escape.
        for &binding in &self.function.assigned[repeated.region.assigned] {
            if !self.function.is_live(binding, repeated.region.end) {
                self.current.set(binding, Operand::NULL);
            }
        }
    }

    fn continue_loop(&mut self) {
        if let Some(&LoopTargets { step, env, .. }) = self.innermost_loop.as_ref().filter(|_| self.graph.is_open()) {
            self.call_step(step, env);
        }
    }

    fn call_step(&mut self, step: BlockId, env: EnvLayout) {
        let env = env.variables(self.loops);
        let env = if self.spend(env.len()) { env } else { &[] };
        let values = env.iter().map(|&binding| self.current.get(binding));
        let env = Operands::new(values, &mut self.graph.pools.spilled);
        self.graph.close(JpInst::TailCallFn(step, env));
    }

    fn break_loop(&mut self) {
        if let Some(mut targets) = self.innermost_loop.take() {
            self.call(&mut targets.k_exit);
            self.innermost_loop = Some(targets);
        }
    }

    fn leave(&mut self) {
        if let Some(mut label) = self.cleanup.take() {
            self.call(&mut label);
            self.cleanup = Some(label);
        }
    }

    /// Variables that the body assigns and the handler may read are in slots, so the handler starts from the
    /// values at the `Try`.
    #[inline(never)]
    fn protect(&mut self, protected: &Try) {
        let mut end = Some(self.label(protected.region, protected.region.end));
        let mut handler = self.label(protected.region, protected.region.start);
        self.fork(JpInst::Try, 1, &mut handler);
        if protected.has_cleanup {
            std::mem::swap(&mut self.cleanup, &mut end);
        }
        self.block(protected.body);
        if protected.has_cleanup {
            std::mem::swap(&mut self.cleanup, &mut end);
        }
        let Some(mut end) = end else { return };
        self.call(&mut end);
        self.place(&mut handler, Continuation::Plain);
        self.block(protected.handler);
        self.place(&mut end, Continuation::Plain);
    }

    /// Calls `label` if the condition's truth is `when`, and otherwise goes on.
    #[inline(always)]
    fn branch(&mut self, condition: &Condition, when: bool, label: &mut Label<'a>, region: &Region) {
        let when = when != condition.negated;
        match condition.kind {
            ConditionKind::Test(setup, value, pos) => {
                self.block(setup);
                let value = self.loops.condition_env(*condition).resolve(value);
                self.test(self.current.rename(value), pos, when, label);
            }
            ConditionKind::All(terms) => self.short_circuit(terms, false, when, label, region),
            ConditionKind::Any(terms) => self.short_circuit(terms, true, when, label, region),
        }
    }

    /// [`Self::branch`] on terms of which the first with the truth `decisive` gives the truth of the whole.
    fn short_circuit(
        &mut self,
        terms: List<Condition>,
        decisive: bool,
        when: bool,
        label: &mut Label<'a>,
        region: &Region,
    ) {
        let Some((last, others)) = self.function.conditions[terms].split_last() else { return };
        let mut decided = self.label(*region, region.start);
        for term in others {
            self.branch(term, decisive, if when == decisive { label } else { &mut decided }, region);
        }
        self.branch(last, when, label, region);
        self.place(&mut decided, Continuation::Plain);
    }

    #[inline(always)]
    fn test(&mut self, value: Operand, pos: Pos, when: bool, label: &mut Label<'a>) {
        if value == Constant::bool(when).into() {
            self.call(label);
        } else if value != Constant::bool(!when).into() && self.graph.is_open() {
            self.fork(|targets| JpInst::If(value, pos, targets), usize::from(!when), label);
        }
    }

    // Continuations.

    #[inline]
    fn open(&mut self, role: Continuation) -> BlockId {
        self.roles.push(role);
        self.graph.open()
    }

    #[inline]
    fn take_params(&mut self, variables: &[BindingId]) {
        for &binding in variables {
            self.current.set(binding, self.graph.param().into());
        }
    }

    #[inline]
    fn label(&self, region: Region, live_from: Tick) -> Label<'a> {
        Label { variables: &self.function.assigned[region.assigned], live_from, last_edge: None, forks: 0 }
    }

    /// Ends the continuation with a tail whose target `side` is `label`, and goes on at the other.
    #[inline(always)]
    fn fork(&mut self, tail: impl FnOnce([BlockId; 2]) -> JpInst, side: usize, label: &mut Label<'a>) {
        let next = BlockId(self.graph.current().0 + 1);
        let from = self.graph.close(tail([next; 2]));
        if self.add_edge(label, from, side) {
            label.forks += 1;
            self.open(Continuation::Plain);
        }
    }

    /// Ends the continuation, if there is one, with a call of `label`.
    #[inline(always)]
    fn call(&mut self, label: &mut Label<'a>) {
        if self.graph.is_open() {
            let from = self.graph.close(JpInst::TailCallKont(BlockId::PENDING, Operands::NONE));
            self.add_edge(label, from, 0);
        }
    }

    #[inline(always)]
    fn add_edge(&mut self, label: &mut Label<'a>, from: BlockId, side: usize) -> bool {
        let affordable = self.spend(label.variables.len());
        if affordable {
            let values = self.scratch.alloc_slice_fill_iter(label.variables.iter().map(|&id| self.current.get(id)));
            label.last_edge = Some(self.scratch.alloc(Edge { from, side, values, previous: label.last_edge }));
        }
        affordable
    }

    #[inline]
    fn spend(&mut self, values: usize) -> bool {
        self.budget = self.budget.and_then(|budget| budget.checked_sub(values));
        self.budget.is_some()
    }

    /// Makes the continuation of a label and goes on in it. The present code, if reachable, calls it too.
    #[inline(always)]
    fn place(&mut self, label: &mut Label<'a>, role: Continuation) {
        match label.last_edge {
            None => {}
            Some(edge) if edge.previous.is_none() && !self.graph.is_open() => self.place_after(edge, label, role),
            Some(_) => self.join(label, role),
        }
    }

    /// [`Self::place`] where paths meet.
    #[inline(never)]
    fn join(&mut self, label: &mut Label<'a>, role: Continuation) {
        self.call(label);
        let Some(last) = label.last_edge else { return };
        let edges = || std::iter::successors(Some(last), |edge| edge.previous);

        let mut varying = std::mem::take(self.varying);
        varying.clear();
        for ((index, &binding), &value) in (0..).zip(label.variables).zip(last.values) {
            let is_live = self.function.is_live(binding, label.live_from);
            let differs = edges().skip(1).fold(false, |differs, edge| differs | (edge.values[index as usize] != value));
            self.current.set(binding, if is_live { value } else { Operand::NULL });
            // Which variables vary is hard to predict, so this takes no branch on it.
            varying.push(index);
            varying.truncate(varying.len() - usize::from(!(is_live & differs)));
        }

        // An `If` passes no arguments, so where there are some it calls a continuation that does.
        let detours = if varying.is_empty() { 0 } else { label.forks };
        let target = BlockId(self.graph.current().0 + detours);
        for edge in edges() {
            let values = varying.iter().map(|&index| edge.values[index as usize]);
            let call = JpInst::TailCallKont(target, Operands::new(values, &mut self.graph.pools.spilled));
            let next = self.graph.current();
            match self.graph.tail(edge.from) {
                JpInst::If(_, _, targets) | JpInst::Try(targets) => {
                    targets[edge.side] = next;
                    if !varying.is_empty() {
                        self.open(Continuation::Plain);
                        self.graph.close(call);
                    }
                }
                tail => *tail = call,
            }
        }
        self.open(role);
        for &index in &varying {
            self.current.set(label.variables[index as usize], self.graph.param().into());
        }
        *self.varying = varying;
    }

    /// [`Self::place`] for a label with one edge, as most are. It needs no parameters.
    #[inline(always)]
    fn place_after(&mut self, edge: &Edge, label: &Label, role: Continuation) {
        for (&binding, &value) in label.variables.iter().zip(edge.values) {
            let is_live = self.function.is_live(binding, label.live_from);
            self.current.set(binding, if is_live { value } else { Operand::NULL });
        }
        let target = self.open(role);
        match self.graph.tail(edge.from) {
            JpInst::If(_, _, targets) | JpInst::Try(targets) => targets[edge.side] = target,
            tail => *tail = JpInst::TailCallKont(target, Operands::NONE),
        }
    }
}
