//! `match` and `guard let`, as chains of tests.

use super::Builder;
use crate::base::{CompareOp, Constant, List, Pos, known};
use crate::joinir::structured::{Condition, ConditionKind, Need};
use crate::joinir::{Op, Operand, Operands};
use crate::resolve::BindingFlags;
use crate::syntax::ast::{self, Arm, ExprId, Pattern, PatternKind};

impl Builder<'_> {
    pub(super) fn match_value(&mut self, subject: ExprId, arms: &[Arm], pos: Pos) -> Operand {
        self.require_exhaustive(arms, pos);
        let subject = self.value(subject);
        let result = self.temporary(Constant::NULL, pos);
        let first_local = self.locals.next;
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
        self.release(first_local);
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
                self.out.usage[binding].initial = None;
            }
        }
    }

    fn arm_condition(&mut self, arm: &Arm, subject: Operand) -> Condition {
        let base = self.open.conditions.len();
        let is_declared = self.varies(arm);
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

    fn pattern_test(&mut self, pattern: Pattern, subject: Operand) -> Condition {
        let (type_name, has_rest, keys) = match pattern.kind {
            PatternKind::Wildcard => return Condition::test(List::EMPTY, Constant::TRUE, pattern.pos),
            PatternKind::Literal(value) => {
                return self.holds(Op::Compare(CompareOp::Eq), Operands::two(subject, value.into()), pattern.pos);
            }
            PatternKind::Tuple(name) | PatternKind::Record(name) => {
                return self.holds(Op::IsCase(name), Operands::one(subject), pattern.pos);
            }
            PatternKind::Array { has_rest } => (known::ARRAY_PATTERN, has_rest, None),
            PatternKind::Map { keys, has_rest } => (known::MAP_PATTERN, has_rest, Some(keys)),
        };
        let base = self.open.conditions.len();
        let pos = pattern.pos;
        self.require_once(Need::Type, type_name, pos);
        let is_collection = self.holds(Op::IsType(type_name), Operands::one(subject), pos);
        let (setup, has_length) = self.block_with(|builder| {
            let length = builder.emit(Op::CallMethod(known::LENGTH), Operands::one(subject), pos);
            let named = Constant::small_int((pattern.bindings.len() - usize::from(has_rest && keys.is_none())) as u32);
            builder.emit(
                Op::Compare(if has_rest { CompareOp::Ge } else { CompareOp::Eq }),
                Operands::two(length, named.into()),
                pos,
            )
        });
        self.open.conditions.extend([is_collection, Condition::test(setup, has_length, pos)]);
        for &key in &self.ast.expr_lists[keys.unwrap_or_default()] {
            let operands = Operands::two(subject, self.value(key));
            let has_key = self.holds(Op::CallMethod(known::HAS), operands, pos);
            self.open.conditions.push(has_key);
        }
        self.join_conditions(ConditionKind::All, base)
    }

    fn bind(&mut self, pattern: Pattern, subject: Operand, is_declared: bool) {
        for (index, name) in pattern.bindings.ids().enumerate() {
            let ast::Name { symbol, pos, .. } = self.ast.names[name];
            let at_index = Operands::two(subject, Constant::small_int(index as u32).into());
            let (part, operands) = match pattern.kind {
                PatternKind::Record(_) => (Op::GetField(symbol), Operands::one(subject)),
                PatternKind::Array { has_rest: true } if index + 1 == pattern.bindings.len() => {
                    (Op::CallMethod(known::SLICE), at_index)
                }
                PatternKind::Array { .. } => (Op::GetIndex, at_index),
                PatternKind::Map { keys, .. } => {
                    (Op::GetIndex, Operands::two(subject, self.value(self.ast.expr_lists[keys][index])))
                }
                _ => (Op::Payload(index as u32), Operands::one(subject)),
            };
            // What a payload is depends on what the pattern means, which is found by its position.
            let at = if matches!(part, Op::Payload(_)) { pattern.pos } else { pos };
            let binding = self.variable(name);
            let value = self.emit(part, operands, at);
            if is_declared { self.assign(binding, value, pos) } else { self.declare(binding, value, pos) }
        }
    }

    fn require_exhaustive(&mut self, arms: &[Arm], pos: Pos) {
        let patterns = &self.ast.patterns;
        let unguarded = arms.iter().filter(|arm| arm.guard.is_none()).flat_map(|arm| &patterns[arm.patterns]);
        let takes = |truth| {
            unguarded.clone().any(|pattern| matches!(pattern.kind, PatternKind::Literal(value) if value == truth))
        };
        let takes_all = unguarded.clone().any(|pattern| matches!(pattern.kind, PatternKind::Wildcard));
        self.require(
            Need::Match { has_default: takes_all || (takes(Constant::TRUE) && takes(Constant::FALSE)) },
            known::EMPTY,
            pos,
        );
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
