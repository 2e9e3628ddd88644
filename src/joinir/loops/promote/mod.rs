//! Carrier promotion: turns exit tests on body-locals into probes of a string's bytes.
//!
//! A probe stands exactly where the test or the call stood, and gives `null` unless its operands are strings and
//! integers and the character is ASCII. The code as written follows as the fallback, so promotion never changes
//! what a program does. This file is the orchestrator and the promoters.

mod rewrite;
mod shape;
mod skip;

use self::shape::{CharSet, Comparison, PositionCall};
use super::analysis::{LoopWalk, Test};
use super::{Promoter, PromotionResult, Reason, VariableScope};
use crate::base::{CompareOp, List};
use crate::joinir::structured::{Condition, ConditionKind};
use crate::resolve::{BindingFlags, BindingId};

/// A test that a promoter has recognised.
enum Plan {
    /// Whether a character, which the test reads this many times, is in a set.
    InSet {
        by: Promoter,
        character: BindingId,
        set: CharSet,
        reads: u32,
    },
    /// A comparison of a position, which is on the left.
    Position {
        position: BindingId,
        call: Option<PositionCall>,
        comparison: Comparison,
    },
    TwoChars {
        characters: [BindingId; 2],
        op: CompareOp,
    },
}

impl LoopWalk<'_, '_> {
    /// Tries the promoters in order, on the whole test and then on its terms. Gives the test to run instead.
    pub(super) fn promote(&mut self, test: Test) -> Condition {
        let mut reason = Reason::NotAComparison;
        for promoter in [Self::trim_or_range, Self::digit_pos, Self::two_chars] {
            match promoter(self, test.condition) {
                Ok(plan) => return self.apply(plan, test),
                Err(why) => reason = reason.max(why),
            }
        }
        match test.condition.kind {
            ConditionKind::Test(..) if self.cx.describe => self.explain_refusal(test.condition, reason),
            ConditionKind::Test(..) => {}
            ConditionKind::All(terms) | ConditionKind::Any(terms) => {
                let leaves_when = test.leaves_when != test.condition.negated;
                for (index, term) in terms.ids().enumerate() {
                    let first_in = test.first_in.filter(|_| index == 0);
                    let condition = self.cx.function.conditions[term];
                    self.cx.function.conditions[term] = self.promote(Test { condition, leaves_when, first_in });
                }
            }
        }
        test.condition
    }

    /// Says why a test stays as written, if it reads body-locals.
    fn explain_refusal(&mut self, condition: Condition, mut reason: Reason) {
        let reads = self.variables_of(condition);
        let body_locals = reads.iter().filter(|read| read.scope == VariableScope::LoopBodyLocal);
        let vars = List::collect(&mut self.out.variables, body_locals.map(|read| read.binding));
        if vars.is_empty() {
            return;
        }
        let unstable = BindingFlags::PINNED | BindingFlags::VOLATILE;
        if self.out.variables[vars].iter().any(|&binding| self.cx.bindings[binding].flags.intersects(unstable)) {
            reason = Reason::Unstable;
        }
        self.out.results.alloc(PromotionResult::CannotPromote { reason, vars });
    }

    /// Any combination of comparisons of one character with literals.
    fn trim_or_range(&self, condition: Condition) -> Result<Plan, Reason> {
        let class = self.char_class(condition)?;
        let by = if class.uses_order { Promoter::Range } else { Promoter::Trim };
        Ok(Plan::InSet { by, character: class.character, set: class.set, reads: class.reads })
    }

    /// A comparison of the result of `indexOf`, where an argument is a body-local.
    fn digit_pos(&self, condition: Condition) -> Result<Plan, Reason> {
        let (position, comparison) = self.comparison_of(condition, |binding| self.is_position(binding))?;
        let call = self.position_call(position);
        if let Some(call) = call {
            let arguments = [call.needle, call.from].into_iter().filter_map(|operand| operand.as_binding());
            if !arguments.into_iter().any(|binding| self.scope_of(binding) == VariableScope::LoopBodyLocal) {
                return Err(Reason::NoBodyLocalArgument);
            }
        }
        if comparison.op == CompareOp::Eq {
            return Err(Reason::EqualityOnPosition);
        }
        Ok(Plan::Position { position, call, comparison })
    }

    /// A comparison of two characters.
    fn two_chars(&self, condition: Condition) -> Result<Plan, Reason> {
        let (left, comparison) = self.comparison_of(condition, |binding| self.is_character(binding))?;
        match comparison.right.as_binding() {
            Some(right) if comparison.stands_alone && self.is_character(right) => {
                Ok(Plan::TwoChars { characters: [left, right], op: comparison.op })
            }
            _ => Err(Reason::NotALiteral),
        }
    }
}
