//! Finds each loop's carriers, features and conditions, and hands the exit conditions to promotion.
//!
//! A loop's walk stops at inner loops, which have their own, so each node is visited once.

use bumpalo::Bump;
use la_arena::Idx;

use super::promote::Test;
use super::{
    CarrierInfo, ConditionRole, ConditionVariable, ExitLine, LoopAnalysis, LoopCondition, LoopConditionScope,
    LoopFeatures, LoopInfo, PromotionTable, VariableScope,
};
use crate::base::{Interner, List, Pos, known, nth};
use crate::joinir::Op;
use crate::joinir::structured::{Block, Condition, ConditionKind, If, LoopId, Node, Region, Structured};
use crate::resolve::{BindingId, Bindings};

/// What the analysis reads, and promotion adds to.
pub(crate) struct Context<'a> {
    pub function: &'a mut Structured,
    pub bindings: &'a mut Bindings,
    pub symbols: &'a mut Interner,
    pub scratch: &'a Bump,
    pub promote: bool,
}

#[derive(Debug, Default)]
pub(super) struct Buffers {
    /// By binding. Entries are told from stale ones by their stamps, so nothing is cleared between functions.
    facts: Vec<Facts>,
    stamp: Stamp,
    /// The promotions of the loop at hand.
    pub promotions: PromotionTable,
}

/// A number that is new for each loop and each condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Stamp(u64);

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    /// The loop that `carried` and `definition` are about.
    of_loop: Stamp,
    carried: bool,
    /// The run that ends by assigning it.
    definition: Option<Idx<Node>>,
    /// The last condition that listed it.
    listed: Stamp,
}

#[inline(never)]
pub(crate) fn analyze(mut context: Context, out: &mut LoopAnalysis) {
    out.loops.clear();
    out.variables.clear();
    out.conditions.clear();
    out.condition_variables.clear();
    out.results.clear();
    out.promotions.clear();
    for id in (0..context.function.loops.len()).map(nth) {
        if out.buffers.facts.len() < context.bindings.len() {
            out.buffers.facts.resize(context.bindings.len(), Facts::default());
        }
        let (stamp, region) = (out.buffers.next_stamp(), context.function.loops[id].region);
        let info = LoopWalk { cx: &mut context, out, id, stamp, region, features: LoopFeatures::empty() }.run();
        out.loops.alloc(info);
        out.promotions.merge(&out.buffers.promotions);
        out.buffers.promotions.clear();
    }
}

impl Buffers {
    fn next_stamp(&mut self) -> Stamp {
        self.stamp.0 += 1;
        self.stamp
    }
}

pub(super) struct LoopWalk<'w, 'a> {
    pub cx: &'w mut Context<'a>,
    pub out: &'w mut LoopAnalysis,
    pub id: LoopId,
    pub region: Region,
    stamp: Stamp,
    features: LoopFeatures,
}

impl LoopWalk<'_, '_> {
    fn run(mut self) -> LoopInfo {
        let repeated = self.cx.function.loops[self.id];
        let carriers = self.carriers();
        // The skip is planned on the loop as written, before its tests are rewritten.
        if self.cx.promote && self.skip_ahead() {
            self.features |= LoopFeatures::SKIPS_AHEAD;
        }
        let first = self.out.conditions.len();
        let (scope, _) = self.scope(repeated.condition);
        let pos = self.cx.function.start_of(repeated.condition);
        self.out.conditions.alloc(LoopCondition { kind: ConditionRole::Header, pos, scope, results: List::EMPTY });
        self.block(repeated.body);
        LoopInfo { features: self.features, carriers, conditions: List::new(first..self.out.conditions.len()) }
    }

    fn carriers(&mut self) -> CarrierInfo {
        let function = &*self.cx.function;
        let assigned = function.assigned[self.region.assigned].iter().copied();
        let [carried, exit_line] = [self.region.start, self.region.end].map(|from| {
            List::collect(&mut self.out.variables, assigned.clone().filter(|&binding| function.is_live(binding, from)))
        });
        for binding in &self.out.variables[carried] {
            let facts = &mut self.out.buffers.facts[binding.index()];
            (facts.of_loop, facts.carried, facts.definition) = (self.stamp, true, None);
        }
        CarrierInfo { carried, exit_line: ExitLine(exit_line) }
    }

    fn facts(&self, binding: BindingId) -> Facts {
        let facts = self.out.buffers.facts.get(binding.index());
        facts.copied().filter(|facts| facts.of_loop == self.stamp).unwrap_or_default()
    }

    /// The run that initialises a body-local with a call of `substring` or `indexOf`.
    pub(super) fn definition(&self, binding: BindingId) -> Option<Idx<Node>> {
        self.facts(binding).definition
    }

    pub(super) fn scope_of(&self, binding: BindingId) -> VariableScope {
        if self.cx.function.usage[binding.index()].declared >= self.region.start {
            VariableScope::LoopBodyLocal
        } else if self.facts(binding).carried {
            VariableScope::LoopParam
        } else {
            VariableScope::OuterLocal
        }
    }

    /// Notes that a run initialises a body-local by a call that promotion knows, if it does.
    pub(super) fn note_definition(&mut self, node: Idx<Node>) -> Option<BindingId> {
        let function = &*self.cx.function;
        let Node::Run(insts) = function.nodes[node] else { return None };
        let last = insts.ids().next_back()?;
        let Op::CallMethod(known::SUBSTRING | known::INDEX_OF) = function.insts[last].op else { return None };
        let binding =
            function.target(last).filter(|&binding| function.usage[binding.index()].declared_by == Some(last))?;
        let facts = &mut self.out.buffers.facts[binding.index()];
        (facts.of_loop, facts.carried, facts.definition) = (self.stamp, false, Some(node));
        Some(binding)
    }

    fn block(&mut self, block: Block) {
        for node in block.ids() {
            match self.cx.function.nodes[node] {
                Node::Run(_) => drop(self.note_definition(node)),
                Node::If(id) => self.conditional(node, self.cx.function.ifs[id]),
                Node::Try(id) => {
                    let protected = self.cx.function.tries[id];
                    self.block(protected.body);
                    self.block(protected.handler);
                }
                Node::Break => self.features |= LoopFeatures::BREAK,
                Node::Continue => self.features |= LoopFeatures::CONTINUE,
                Node::Sequence(_) | Node::Loop(_) | Node::Leave | Node::Return(_) => {}
            }
        }
    }

    fn conditional(&mut self, node: Idx<Node>, conditional: If) {
        let function = &*self.cx.function;
        let goes_on = |block: Block| !block.is_empty() && !function.leaves(block);
        if (goes_on(conditional.otherwise) || function.arms[conditional.arms].iter().any(|arm| goes_on(arm.body)))
            && function.assigned[conditional.region.assigned].iter().any(|&binding| self.facts(binding).carried)
        {
            self.features |= LoopFeatures::IF_UPDATE;
        }
        for (index, id) in conditional.arms.ids().enumerate() {
            let arm = self.cx.function.arms[id];
            if let Some((kind, leaves_when)) = self.cx.function.exit_of(conditional, index) {
                let test = Test { condition: arm.condition, leaves_when, first_in: (index == 0).then_some(node) };
                self.cx.function.arms[id].condition = self.exit_condition(kind, test);
            }
            self.block(arm.body);
        }
        self.block(conditional.otherwise);
    }

    fn exit_condition(&mut self, kind: ConditionRole, test: Test) -> Condition {
        let (scope, reads_body_locals) = self.scope(test.condition);
        let (pos, first) = (self.cx.function.start_of(test.condition), self.out.results.len());
        let condition = if reads_body_locals && self.cx.promote { self.promote(test) } else { test.condition };
        self.out.conditions.alloc(LoopCondition {
            kind,
            pos,
            scope,
            results: List::new(first..self.out.results.len()),
        });
        condition
    }

    /// Classifies the variables of a condition, and says whether any is a body-local.
    fn scope(&mut self, condition: Condition) -> (LoopConditionScope, bool) {
        let first = self.out.condition_variables.len();
        let mut reads_body_locals = false;
        self.for_each_variable(condition, |walk, binding, scope| {
            reads_body_locals |= scope == VariableScope::LoopBodyLocal;
            walk.out.condition_variables.alloc(ConditionVariable { binding, scope });
        });
        (LoopConditionScope(List::new(first..self.out.condition_variables.len())), reads_body_locals)
    }

    /// Visits each named variable that a condition reads, once.
    pub(super) fn for_each_variable(
        &mut self,
        condition: Condition,
        mut visit: impl FnMut(&mut Self, BindingId, VariableScope),
    ) {
        let stamp = self.out.buffers.next_stamp();
        let mut reads = bumpalo::collections::Vec::with_capacity_in(4, self.cx.scratch);
        self.cx.function.condition_reads(condition, &mut |binding| reads.push(binding));
        for binding in reads {
            let listed = &mut self.out.buffers.facts[binding.index()].listed;
            if std::mem::replace(listed, stamp) != stamp && self.cx.bindings[binding].name != known::EMPTY {
                let scope = self.scope_of(binding);
                visit(self, binding, scope);
            }
        }
    }
}

impl Structured {
    /// The position of a condition's first test.
    pub(super) fn start_of(&self, condition: Condition) -> Pos {
        match condition.kind {
            ConditionKind::Test(_, _, pos) => pos,
            ConditionKind::All(terms) | ConditionKind::Any(terms) => self.start_of(self.conditions[terms][0]),
        }
    }

    fn leaves(&self, block: Block) -> bool {
        matches!(self.nodes[block].last(), Some(Node::Break | Node::Continue | Node::Leave | Node::Return(_)))
    }

    /// Whether the condition of an arm decides on a `break` or a `continue`, and by which truth it takes that.
    pub(super) fn exit_of(&self, conditional: If, arm: usize) -> Option<(ConditionRole, bool)> {
        let role = |block: Block| match self.nodes[block].last()? {
            Node::Break => Some(ConditionRole::Break),
            Node::Continue => Some(ConditionRole::Continue),
            _ => None,
        };
        let by_else = || role(conditional.otherwise).filter(|_| arm + 1 == conditional.arms.len());
        role(self.arms[conditional.arms][arm].body).map(|role| (role, true)).or_else(|| Some((by_else()?, false)))
    }

    /// Visits every read of a variable in a condition, but not in the loops and handlers inside it.
    fn condition_reads(&self, condition: Condition, visit: &mut impl FnMut(BindingId)) {
        match condition.kind {
            ConditionKind::Test(setup, value, _) => {
                self.block_reads(setup, visit);
                value.as_binding().map(visit);
            }
            ConditionKind::All(terms) | ConditionKind::Any(terms) => {
                self.conditions[terms].iter().for_each(|&term| self.condition_reads(term, visit));
            }
        }
    }

    fn block_reads(&self, block: Block, visit: &mut impl FnMut(BindingId)) {
        for &node in &self.nodes[block] {
            match node {
                Node::Run(insts) => insts.ids().for_each(|inst| match self.insts[inst].op {
                    Op::LoadSlot(slot) => visit(BindingId::from_index(slot.0 as usize)),
                    _ => self.operands(inst).iter().filter_map(|operand| operand.as_binding()).for_each(&mut *visit),
                }),
                Node::If(id) => {
                    for arm in &self.arms[self.ifs[id].arms] {
                        self.condition_reads(arm.condition, visit);
                        self.block_reads(arm.body, visit);
                    }
                    self.block_reads(self.ifs[id].otherwise, visit);
                }
                _ => {}
            }
        }
    }
}
