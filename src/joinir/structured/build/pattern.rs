//! `match` and `guard let`, as chains of tests.

use super::Builder;
use crate::base::{CompareOp, Constant, Pos, known};
use crate::joinir::structured::{Condition, ConditionKind, Need};
use crate::joinir::{Op, Operand, Operands};
use crate::resolve::BindingFlags;
use crate::syntax::ast::{self, Arm, ExprId, Pattern, PatternKind};

impl Builder<'_> {
    pub(super) fn match_value(&mut self, subject: ExprId, arms: &[Arm], pos: Pos) -> Operand {
        self.require_exhaustive(arms, pos);
        let subject = self.value(subject);
        let result = self.temporary(Constant::NULL, pos);
        for arm in arms {
            self.declare_ahead(arm);
        }
        self.conditional(|builder| {
            for arm in arms {
                let condition = builder.arm_condition(arm, subject);
                builder.arm(condition, |builder| builder.assign_value(result, arm.value));
            }
            builder.block_with(|builder| builder.emit(Op::NoMatch, Operands::one(subject), pos)).0
        });
        self.read(result, pos)
    }

    #[inline(never)]
    pub(super) fn guard_let(&mut self, pattern: Pattern, value: ExprId, otherwise: ast::Block) {
        self.require_pattern(pattern, false);
        let value = self.value(value);
        self.when(
            |builder| builder.pattern_test(pattern, value).negated_if(true),
            |builder| {
                builder.statements(otherwise);
                builder.emit(Op::NoMatch, Operands::one(value), pattern.pos);
            },
        );
        self.bind(pattern, value, false);
    }

    /// Whether an arm's variables can differ between the ways through its condition. They must then be
    /// declared outside the `If`, which joins only outer variables.
    fn varies(&self, arm: &Arm) -> bool {
        let is_reassigned = |name| self.bindings[self.variable(name)].flags.contains(BindingFlags::REASSIGNED);
        match &self.ast.patterns[arm.patterns] {
            [pattern] => pattern.bindings.ids().any(is_reassigned),
            _ => true,
        }
    }

    fn declare_ahead(&mut self, arm: &Arm) {
        if self.varies(arm) {
            for name in self.ast.patterns[arm.patterns].iter().flat_map(|pattern| pattern.bindings.ids()) {
                let binding = self.variable(name);
                self.declare(binding, Operand::NULL, self.ast.names[name].pos);
                self.out.usage[binding.index()].initial = None;
            }
        }
    }

    fn arm_condition(&mut self, arm: &Arm, subject: Operand) -> Condition {
        let (base, is_declared) = (self.open.conditions.len(), self.varies(arm));
        for &pattern in &self.ast.patterns[arm.patterns] {
            let alternative = self.open.conditions.len();
            let test = self.pattern_test(pattern, subject);
            self.open.conditions.push(test);
            if !pattern.bindings.is_empty() {
                let setup = self.block(|builder| builder.bind(pattern, subject, is_declared));
                self.open.conditions.push(Condition::test(setup, Constant::TRUE, pattern.pos));
            }
            let alternative = self.join_conditions(ConditionKind::All, alternative);
            self.open.conditions.push(alternative);
        }
        let matches = self.join_conditions(ConditionKind::Any, base);
        self.open.conditions.push(matches);
        let guard = arm.guard.map(|guard| self.condition(guard));
        self.open.conditions.extend(guard);
        self.join_conditions(ConditionKind::All, base)
    }

    fn pattern_test(&mut self, Pattern { kind, pos, .. }: Pattern, subject: Operand) -> Condition {
        match kind {
            PatternKind::Wildcard => Condition::test(Default::default(), Constant::TRUE, pos),
            PatternKind::Literal(value) => {
                self.holds(Op::Compare(CompareOp::Eq), Operands::two(subject, value.into()), pos)
            }
            PatternKind::Tuple(name) | PatternKind::Record(name) => {
                self.holds(Op::IsType(name), Operands::one(subject), pos)
            }
        }
    }

    fn bind(&mut self, pattern: Pattern, subject: Operand, is_declared: bool) {
        for (index, name) in pattern.bindings.ids().enumerate() {
            let ast::Name { symbol, pos, .. } = self.ast.names[name];
            let by_name = matches!(pattern.kind, PatternKind::Record(_));
            let part = if by_name { Op::GetField(symbol) } else { Op::Payload(index as u32) };
            let value = self.emit(part, Operands::one(subject), pos);
            if is_declared {
                self.assign(self.variable(name), value, pos)
            } else {
                self.declare(self.variable(name), value, pos)
            }
        }
    }

    fn require_exhaustive(&mut self, arms: &[Arm], pos: Pos) {
        let patterns = &self.ast.patterns;
        let takes =
            |kind| arms.iter().any(|arm| arm.guard.is_none() && patterns[arm.patterns].iter().any(|p| p.kind == kind));
        let takes_both_truths =
            [Constant::TRUE, Constant::FALSE].into_iter().all(|truth| takes(PatternKind::Literal(truth)));
        self.require(Need::Match { has_default: takes(PatternKind::Wildcard) || takes_both_truths }, known::EMPTY, pos);
        for arm in arms {
            patterns[arm.patterns].iter().for_each(|&pattern| self.require_pattern(pattern, arm.guard.is_some()));
        }
        self.require(Need::EndMatch, known::EMPTY, pos);
    }

    fn require_pattern(&mut self, pattern: Pattern, is_guarded: bool) {
        let (PatternKind::Tuple(name) | PatternKind::Record(name)) = pattern.kind else { return };
        self.require(Need::Pattern { bindings: pattern.bindings.len() as u32, is_guarded }, name, pattern.pos);
        if let PatternKind::Record(_) = pattern.kind {
            for field in &self.ast.names[pattern.bindings] {
                self.require(Need::Field, field.symbol, field.pos);
            }
        }
    }
}
