//! Finds each loop's carriers, and hands its exit conditions to promotion.
//!
//! A loop's walk stops at inner loops, which have their own, so each node is visited once.

use bumpalo::Bump;
use la_arena::Idx;

use super::{CarrierInfo, ConditionRole, ExitLine, LoopAnalysis, LoopFeatures, LoopInfo, VariableScope};
use crate::base::{Interner, List, Pos, known, nth};
use crate::joinir::Op;
use crate::joinir::structured::{Arm, Block, Condition, ConditionKind, If, Loop, LoopId, Node, Region, Structured};
use crate::resolve::{BindingId, Bindings};

/// What the analysis reads, and promotion adds to.
pub(crate) struct Context<'a> {
    pub function: &'a mut Structured,
    pub bindings: &'a mut Bindings,
    pub symbols: &'a mut Interner,
    pub scratch: &'a Bump,
    pub promote: bool,
    /// Whether to list each loop's features and conditions, and why a test is not promoted.
    pub describe: bool,
}

#[derive(Debug, Default)]
pub(super) struct Buffers {
    /// By binding. Entries are told from stale ones by their stamps, so nothing is cleared between functions.
    facts: Vec<Facts>,
    stamp: Stamp,
}

/// A number that is new for each loop and each condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stamp(u64);

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    /// The loop that the next three are about.
    of_loop: Stamp,
    carried: bool,
    /// The run that ends by assigning it.
    definition: Option<Idx<Node>>,
    /// Its latest carrier.
    carrier: Option<BindingId>,
    /// The last condition that listed it.
    listed: Stamp,
}

/// An exit condition, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub condition: Condition,
    /// The truth of the condition that speaks for leaving the trip.
    pub leaves_when: bool,
    /// The `If` in which it is the first thing to run.
    pub first_in: Option<Idx<Node>>,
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
        let stamp = out.buffers.next_stamp();
        let region = context.function.loops[id].region;
        let info = LoopWalk { cx: &mut context, out, id, stamp, region, features: LoopFeatures::empty() }.run();
        out.loops.alloc(info);
    }
}

impl Buffers {
    pub fn next_stamp(&mut self) -> Stamp {
        self.stamp.0 += 1;
        self.stamp
    }

    /// Whether the condition with this stamp has yet to list a variable, which it now does.
    pub fn is_new_to(&mut self, condition: Stamp, binding: BindingId) -> bool {
        std::mem::replace(&mut self.facts[binding.index()].listed, condition) != condition
    }
}

pub(super) struct LoopWalk<'w, 'a> {
    pub cx: &'w mut Context<'a>,
    pub out: &'w mut LoopAnalysis,
    pub id: LoopId,
    pub region: Region,
    stamp: Stamp,
    pub features: LoopFeatures,
}

impl LoopWalk<'_, '_> {
    fn run(mut self) -> LoopInfo {
        let Loop { condition, body, scans, .. } = self.cx.function.loops[self.id];
        let carriers = self.carriers();
        let first_condition = self.out.conditions.len();
        let may_promote = scans && self.cx.promote;
        if may_promote || self.cx.describe {
            self.note_carriers(carriers.carried);
            // The skip is planned on the loop as written, before its tests are rewritten.
            if may_promote && self.skip_ahead() {
                self.features |= LoopFeatures::SKIPS_AHEAD;
            }
            if self.cx.describe {
                self.describe_condition(ConditionRole::Header, condition, |_| {});
            }
            self.block(body);
        }
        let conditions = List::new(first_condition..self.out.conditions.len());
        LoopInfo { features: self.features, carriers, conditions }
    }

    fn carriers(&mut self) -> CarrierInfo {
        let function = &*self.cx.function;
        let assigned = function.assigned[self.region.assigned].iter().copied();
        let [carried, exit_line] = [self.region.start, self.region.end].map(|from| {
            List::collect(&mut self.out.variables, assigned.clone().filter(|&binding| function.is_live(binding, from)))
        });
        CarrierInfo { carried, exit_line: ExitLine(exit_line) }
    }

    fn note_carriers(&mut self, carried: List<BindingId>) {
        let facts = &mut self.out.buffers.facts;
        if facts.len() < self.cx.bindings.len() {
            facts.resize(self.cx.bindings.len(), Facts::default());
        }
        for binding in &self.out.variables[carried] {
            facts[binding.index()] = Facts { of_loop: self.stamp, carried: true, ..Facts::default() };
        }
    }

    fn facts(&self, binding: BindingId) -> Facts {
        let facts = self.out.buffers.facts.get(binding.index());
        facts.copied().filter(|facts| facts.of_loop == self.stamp).unwrap_or_default()
    }

    /// The run that initialises a body-local with a call of `substring` or `indexOf`.
    pub(super) fn definition(&self, binding: BindingId) -> Option<Idx<Node>> {
        self.facts(binding).definition
    }

    /// The latest carrier of a body-local that has a [definition](Self::definition).
    pub(super) fn latest_carrier(&mut self, binding: BindingId) -> &mut Option<BindingId> {
        &mut self.out.buffers.facts[binding.index()].carrier
    }

    pub(super) fn scope_of(&self, binding: BindingId) -> VariableScope {
        if self.cx.function.usage[binding].declared >= self.region.start {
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
        let binding = function.target(last).filter(|&binding| function.usage[binding].declared_by == Some(last))?;
        self.out.buffers.facts[binding.index()] =
            Facts { of_loop: self.stamp, definition: Some(node), ..Facts::default() };
        Some(binding)
    }

    fn block(&mut self, block: Block) {
        for node in block.ids() {
            match self.cx.function.nodes[node] {
                Node::Run(_) if self.cx.function.loops[self.id].scans => {
                    self.note_definition(node);
                }
                Node::If(id) => self.conditional(node, self.cx.function.ifs[id]),
                Node::Try(id) => {
                    let protected = self.cx.function.tries[id];
                    self.block(protected.body);
                    self.block(protected.handler);
                }
                Node::Break => self.features |= LoopFeatures::BREAK,
                Node::Continue => self.features |= LoopFeatures::CONTINUE,
                Node::Run(_) | Node::Sequence(_) | Node::Loop(_) | Node::Leave | Node::Return(_) => {}
            }
        }
    }

    fn conditional(&mut self, node: Idx<Node>, conditional: If) {
        if self.cx.describe {
            self.describe_conditional(&conditional);
        }
        for (index, arm) in conditional.arms.ids().enumerate() {
            if let Some((kind, leaves_when)) = self.cx.function.exit_of(conditional, index) {
                let condition = self.cx.function.arms[arm].condition;
                let test = Test { condition, leaves_when, first_in: (index == 0).then_some(node) };
                if self.cx.describe {
                    self.describe_condition(kind, condition, |walk| walk.promote_arm(arm, test));
                } else {
                    self.promote_arm(arm, test);
                }
            }
            self.block(self.cx.function.arms[arm].body);
        }
        self.block(conditional.otherwise);
    }

    fn promote_arm(&mut self, arm: Idx<Arm>, test: Test) {
        if self.cx.promote {
            self.cx.function.arms[arm].condition = self.promote(test);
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
}
