//! What only a report needs of a loop: the variables of its conditions, and how its `if`s change its carriers.

use super::analysis::LoopWalk;
use super::{ConditionRole, ConditionVariable, LoopCondition, LoopConditionScope, LoopFeatures, VariableScope};
use crate::base::{List, known};
use crate::joinir::Op;
use crate::joinir::structured::{Block, Condition, ConditionKind, If, Node, Structured};
use crate::resolve::BindingId;

impl<'a> LoopWalk<'_, 'a> {
    /// Lists a condition as it is written, with what `promote` then makes of it.
    pub(super) fn describe_condition(
        &mut self,
        kind: ConditionRole,
        condition: Condition,
        promote: impl FnOnce(&mut Self),
    ) {
        let variables = self.variables_of(condition);
        let scope = LoopConditionScope(List::collect(&mut self.out.condition_variables, variables));
        let pos = self.cx.function.start_of(condition);
        let first_result = self.out.results.len();
        promote(self);
        let results = List::new(first_result..self.out.results.len());
        self.out.conditions.alloc(LoopCondition { kind, pos, scope, results });
    }

    pub(super) fn describe_conditional(&mut self, conditional: &If) {
        let function = &*self.cx.function;
        let goes_on = |block: Block| !block.is_empty() && !function.leaves(block);
        let is_carried = |&binding: &BindingId| self.scope_of(binding) == VariableScope::LoopParam;
        if (goes_on(conditional.otherwise) || function.arms[conditional.arms].iter().any(|arm| goes_on(arm.body)))
            && function.assigned[conditional.region.assigned].iter().any(is_carried)
        {
            self.features |= LoopFeatures::IF_UPDATE;
        }
    }

    /// The named variables that a condition reads, once each.
    pub(super) fn variables_of(&mut self, condition: Condition) -> bumpalo::collections::Vec<'a, ConditionVariable> {
        let mut reads = bumpalo::collections::Vec::new_in(self.cx.scratch);
        self.cx.function.condition_reads(condition, &mut |binding| {
            reads.push(ConditionVariable { binding, scope: self.scope_of(binding) });
        });
        let stamp = self.out.buffers.next_stamp();
        reads.retain(|read| {
            self.out.buffers.is_new_to(stamp, read.binding) && self.cx.bindings[read.binding].name != known::EMPTY
        });
        reads
    }
}

impl Structured {
    fn leaves(&self, block: Block) -> bool {
        matches!(self.nodes[block].last(), Some(Node::Break | Node::Continue | Node::Leave | Node::Return(_)))
    }

    /// Visits every read of a variable in a condition, but not in the loops and handlers inside it.
    fn condition_reads(&self, condition: Condition, visit: &mut impl FnMut(BindingId)) {
        match condition.kind {
            ConditionKind::Test(setup, value, _) => {
                self.block_reads(setup, visit);
                if let Some(binding) = value.as_binding() {
                    visit(binding);
                }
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
