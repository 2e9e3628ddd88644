//! The step schedule: what one trip does, in the order that it does it.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{ConditionRole, LoopAnalysis, VariableScope};
use crate::base::{List, Pos, nth};
use crate::joinir::structured::{Block, If, LoopId, Node, Structured};
use crate::joinir::{Inst, Op};
use crate::resolve::{BindingId, Bindings};

/// One step of a trip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// What it does.
    pub kind: StepKind,
    /// Where it starts.
    pub pos: Pos,
}

/// What a [`Step`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum StepKind {
    /// Tests the header condition.
    HeaderCond,
    /// Initialises body-locals.
    BodyInit,
    /// Tests whether to `break`.
    BreakCheck,
    /// Tests whether to `continue`.
    ContinueCheck,
    /// Tests the condition of any other `if`.
    IfCond,
    /// Changes outer variables under that condition.
    ThenUpdates,
    /// Does anything else: assignments, calls, inner loops.
    Updates,
    /// Advances a variable of the header condition, as the last thing in the trip.
    Tail,
}

impl LoopAnalysis {
    /// The steps of a loop's trips. Lowering follows the code itself, so this is worked out only on request.
    pub fn schedule(&self, id: LoopId, function: &Structured, bindings: &Bindings) -> Vec<Step> {
        let repeated = function.loops[id];
        let header = self.conditions[self.info(id).conditions][0];
        let mut schedule = Schedule { function, bindings, id, steps: Vec::new(), last_update: None };
        schedule.add(StepKind::HeaderCond, header.pos);
        schedule.block(repeated.body);

        // `loop(true)` has its counter in a break condition.
        let conditions = self.conditions[self.info(id).conditions].iter();
        let params = conditions.map(|condition| {
            self.condition_variables[condition.scope.0].iter().filter(|read| read.scope == VariableScope::LoopParam)
        });
        let mut counters = params.into_iter().find(|params| params.clone().next().is_some()).into_iter().flatten();
        if let Some((binding, pos)) = schedule.last_update
            && counters.any(|counter| counter.binding == binding)
        {
            schedule.steps.pop();
            schedule.add(StepKind::Tail, pos);
        }
        schedule.steps.dedup_by(|step, before| {
            step.kind == before.kind && matches!(step.kind, StepKind::BodyInit | StepKind::Updates)
        });
        schedule.steps
    }
}

struct Schedule<'a> {
    function: &'a Structured,
    bindings: &'a Bindings,
    id: LoopId,
    steps: Vec<Step>,
    /// The outer variable that the last step assigns.
    last_update: Option<(BindingId, Pos)>,
}

impl Schedule<'_> {
    fn add(&mut self, kind: StepKind, pos: Pos) {
        self.steps.push(Step { kind, pos });
        self.last_update = None;
    }

    fn block(&mut self, block: Block) {
        let function = self.function;
        let mut nodes = function.nodes[block].iter();
        while let Some(&node) = nodes.next() {
            match node {
                Node::Run(insts) => {
                    let before = self.steps.len();
                    self.run(insts);
                    // Promotion has moved the end of an initialiser from here into the test that follows.
                    let is_release = matches!(function.insts[insts], [Inst { op: Op::Release(_), .. }]);
                    let leaves = matches!(nodes.as_slice(), [Node::Return(_) | Node::Leave, ..]);
                    if self.steps.len() == before && !is_release && !leaves {
                        self.add(StepKind::BodyInit, function.pos(nth(insts.range().start)));
                    }
                }
                // A promoted position, which ends by assigning its variable.
                Node::Sequence(block) => self.block(List::new(block.range().end - 1..block.range().end)),
                Node::If(id) => self.conditional(function.ifs[id]),
                Node::Loop(id) => self.add(StepKind::Updates, function.loops[id].pos),
                Node::Try(id) => self.block(function.tries[id].body),
                Node::Break | Node::Continue | Node::Leave | Node::Return(_) => {}
            }
        }
    }

    /// One step for each statement: an instruction that assigns, or that is there for its effect.
    fn run(&mut self, insts: List<Inst>) {
        let function = self.function;
        let inputs =
            insts.ids().flat_map(|inst| function.operands(inst)).filter_map(|&operand| function.definition(operand));
        let used: FxHashSet<_> = inputs.collect();
        let is_statement = |inst| {
            !used.contains(&inst)
                && !matches!(
                    function.insts[inst].op,
                    Op::Binary(_) | Op::GetField(_) | Op::CheckBound | Op::Hold(_) | Op::Release(_)
                )
        };
        for inst in insts.ids() {
            match function.target(inst) {
                Some(binding) if function.usage[binding].declared >= function.loops[self.id].region.start => {
                    self.add(StepKind::BodyInit, self.bindings[binding].pos);
                }
                None if !is_statement(inst) => {}
                target => {
                    self.add(StepKind::Updates, function.pos(inst));
                    self.last_update = target.map(|binding| (binding, function.pos(inst)));
                }
            }
        }
    }

    fn conditional(&mut self, conditional: If) {
        let function = self.function;
        for (index, arm) in function.arms[conditional.arms].iter().enumerate() {
            let pos = function.start_of(arm.condition);
            match function.exit_of(conditional, index) {
                Some((ConditionRole::Continue, _)) => self.add(StepKind::ContinueCheck, pos),
                Some(_) => self.add(StepKind::BreakCheck, pos),
                None => self.add(StepKind::IfCond, pos),
            }
            let ends_trip = function.exit_of(conditional, index).is_some_and(|(_, leaves_when)| leaves_when);
            if !ends_trip && !conditional.region.assigned.is_empty() {
                self.add(StepKind::ThenUpdates, pos);
            }
        }
    }
}
