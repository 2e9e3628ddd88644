//! Expressions, as values and as conditions.

use la_arena::Idx;

use super::Builder;
use crate::base::{CompareOp, Constant, ConstantKind, List, Pos, Symbol, UnaryOp};
use crate::joinir::structured::{Condition, ConditionKind, Need};
use crate::joinir::{LambdaOffset, Op, Operand, Operands};
use crate::resolve::BindingId;
use crate::syntax::ast::{self, Expr, ExprId, Exprs};

impl Builder<'_> {
    #[inline(always)]
    pub(super) fn value(&mut self, expr: ExprId) -> Operand {
        self.leaf(expr).unwrap_or_else(|| self.chain(expr))
    }

    /// The value of a literal or a variable.
    #[inline(always)]
    fn leaf(&mut self, expr: ExprId) -> Option<Operand> {
        match self.ast.exprs[expr] {
            Expr::Literal(constant) => Some(constant.into()),
            Expr::Name(name) => Some(self.read_at(self.bindings.of(name)?, |builder| builder.ast.names[name].pos)),
            _ => None,
        }
    }

    /// The value of anything but a leaf. Goes down to the first operand of a chain, then applies its links in turn.
    fn chain(&mut self, expr: ExprId) -> Operand {
        let base = self.open.chain.len();
        let mut link = expr;
        let mut value = loop {
            let Some(left) = self.ast.exprs[link].chained() else {
                let first = self.unchained(link, base);
                let Some(next) = self.next_link(base) else { return first };
                link = next;
                break first;
            };
            if let Some(first) = self.leaf(left) {
                break first;
            }
            self.open.chain.push(std::mem::replace(&mut link, left));
        };
        loop {
            let pos = self.ast.pos(link);
            value = match self.ast.exprs[link] {
                Expr::Binary(op, _, right) => self.binary(Op::Binary(op), value, right, pos),
                Expr::Compare(op, _, right) => self.binary(Op::Compare(op), value, right, pos),
                Expr::Method(_, name, arguments) => self.method_call(link, value, name, arguments),
                _ => self.other_link(link, value),
            };
            let Some(next) = self.next_link(base) else { return value };
            link = next;
        }
    }

    #[inline]
    fn next_link(&mut self, base: usize) -> Option<ExprId> {
        if self.open.chain.len() > base { self.open.chain.pop() } else { None }
    }

    #[inline(always)]
    fn binary(&mut self, op: Op, left: Operand, right: ExprId, pos: Pos) -> Operand {
        let right = self.value(right);
        self.emit(op, Operands::two(left, right), pos)
    }

    #[inline(never)]
    fn other_link(&mut self, link: ExprId, left: Operand) -> Operand {
        let pos = self.ast.pos(link);
        match self.ast.exprs[link] {
            Expr::Field(_, name) => self.emit(Op::GetField(name), Operands::one(left), pos),
            Expr::Index(_, index) => self.binary(Op::GetIndex, left, index, pos),
            Expr::Call(_, arguments) => self.call(link, Op::CallValue, Some(left), arguments),
            Expr::With(_, fields) => self.call(link, Op::With, Some(left), fields),
            Expr::Pipe(_, call) => {
                let outer = self.piped.replace((call, left));
                let result = self.chain(call);
                self.piped = outer;
                result
            }
            Expr::Coalesce(_, right) => self.replace_if(left, CompareOp::Eq, pos, &mut |builder| builder.value(right)),
            Expr::SafeField(_, name) => self.replace_if(left, CompareOp::Ne, pos, &mut |builder| {
                builder.emit(Op::GetField(name), Operands::one(left), pos)
            }),
            Expr::SafeMethod(_, name, arguments) => self
                .replace_if(left, CompareOp::Ne, pos, &mut |builder| builder.method_call(link, left, name, arguments)),
            _ => unreachable!("not a link of a chain"),
        }
    }

    /// `value`, unless it compares to `null` in this way; then what `replacement` gives.
    fn replace_if(
        &mut self,
        value: Operand,
        op: CompareOp,
        pos: Pos,
        replacement: &mut dyn FnMut(&mut Self) -> Operand,
    ) -> Operand {
        let result = self.temporary(value, pos);
        self.when(
            |builder| builder.holds(Op::Compare(op), Operands::two(value, Operand::NULL), pos),
            |builder| {
                let replacement = replacement(builder);
                builder.assign(result, replacement, pos);
            },
        );
        self.read(result, pos)
    }

    /// An expression that is no leaf and no link. The links from `base` on wait for it.
    #[inline(never)]
    fn unchained(&mut self, expr: ExprId, base: usize) -> Operand {
        let pos = self.ast.pos(expr);
        match self.ast.exprs[expr] {
            Expr::Name(name) => self.free_name(self.ast.names[name].symbol, pos, base),
            Expr::Unary(op, operand) => self.unary(op, operand, pos),
            Expr::All(_) | Expr::Any(_) => self.truth(&[expr], Constant::TRUE, Constant::FALSE, pos),
            Expr::Check(facts) => {
                self.truth(&self.ast.expr_lists[facts], Constant::small_int(1), Constant::small_int(0), pos)
            }
            Expr::Conditional(parts) => self.choice(&self.ast.expr_lists[parts], pos),
            Expr::Array(elements) => self.call(expr, Op::NewArray, None, elements),
            Expr::Map(entries) => self.call(expr, Op::NewMap, None, entries),
            Expr::ParentCall(name, operands) => self.call(expr, Op::CallParent(name), None, operands),
            Expr::Extern(name, arguments) => self.call_extern(expr, name, arguments),
            Expr::New(name, arguments) => self.construct(expr, Need::Instantiable, name, arguments),
            Expr::Variant(name, payload) => {
                let count = payload.len() + usize::from(self.piped.is_some_and(|(call, _)| call == expr));
                self.construct(expr, Need::Variant(count as u32), name, payload)
            }
            Expr::Record(name, fields) => self.record(expr, name, fields),
            Expr::Assign(name, value) => {
                self.assign_name(name, value).map_or(Operand::NULL, |binding| self.read(binding, pos))
            }
            Expr::Block(block) => self.block_value(block, pos),
            Expr::Match(subject, arms) => self.match_value(subject, &self.ast.arms[arms], pos),
            Expr::Lambda(function) => self.closure(function, pos),
            _ => unreachable!("a leaf or a link"),
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: ExprId, pos: Pos) -> Operand {
        let operand = self.value(operand);
        self.makes_weak |= op == UnaryOp::Weak;
        match (op, operand.as_constant().map(|constant| constant.kind(self.symbols))) {
            (UnaryOp::Neg, Some(ConstantKind::Int(value))) => Constant::int(value.wrapping_neg(), self.symbols).into(),
            _ => self.emit(Op::Unary(op), Operands::one(operand), pos),
        }
    }

    /// Evaluates every fact, and gives `yes` if all hold.
    fn truth(&mut self, facts: &[ExprId], yes: Constant, no: Constant, pos: Pos) -> Operand {
        let result = self.temporary(yes, pos);
        for &fact in facts {
            self.when(|builder| builder.condition(fact).negated_if(true), |builder| builder.assign(result, no, pos));
        }
        self.read(result, pos)
    }

    /// Conditions and values in turn, then the last value.
    fn choice(&mut self, parts: &[ExprId], pos: Pos) -> Operand {
        let result = self.temporary(Constant::NULL, pos);
        let (pairs, last) = parts.as_chunks();
        self.conditional(|builder| {
            for &[condition, value] in pairs {
                let condition = builder.condition(condition);
                builder.arm(condition, |builder| builder.assign_value(result, value));
            }
            builder.block(|builder| {
                if let Some(&value) = last.first() {
                    builder.assign_value(result, value);
                }
            })
        });
        self.read(result, pos)
    }

    pub(super) fn assign_value(&mut self, binding: BindingId, expr: ExprId) {
        let value = self.value(expr);
        self.assign(binding, value, self.ast.pos(expr));
    }

    fn block_value(&mut self, block: ast::Block, pos: Pos) -> Operand {
        let result = self.temporary(Constant::NULL, pos);
        let outer = self.result.replace(result);
        self.statements(block);
        self.result = outer;
        self.read(result, pos)
    }

    fn construct(&mut self, expr: ExprId, need: Need, name: Symbol, arguments: Exprs) -> Operand {
        self.require(need, name, self.ast.pos(expr));
        self.call(expr, Op::New(name), None, arguments)
    }

    fn record(&mut self, expr: ExprId, name: Symbol, fields: Exprs) -> Operand {
        self.require(Need::Record(fields.len() as u32 / 2), name, self.ast.pos(expr));
        for &field in self.ast.expr_lists[fields].iter().step_by(2) {
            if let Expr::Literal(name) = self.ast.exprs[field] {
                self.require(Need::Field, name.as_string().unwrap_or_default(), self.ast.pos(field));
            }
        }
        self.call(expr, Op::NewRecord(name), None, fields)
    }

    /// Creates a function value from what the lambda uses of the variables around it, and queues its body.
    fn closure(&mut self, function: Idx<ast::Function>, pos: Pos) -> Operand {
        let names = self.ast.functions[function].names;
        let first_own = names.ids().next().and_then(|receiver| self.bindings.of(receiver));
        let outer = names.ids().filter_map(|name| self.bindings.of(name)).filter(|&binding| Some(binding) < first_own);
        let mut captures = bumpalo::collections::Vec::from_iter_in(outer, self.scratch);
        captures.sort_unstable();
        captures.dedup();

        let base = self.open.operands.len();
        let first_capture = self.open.captures.len();
        for &binding in &captures {
            let value = self.read(binding, pos);
            self.open.operands.push(value);
            self.open.captures.push(binding);
        }
        let offset = LambdaOffset((self.open.queue.len() - self.open.built) as u32);
        self.open.queue.push((function, List::new(first_capture..self.open.captures.len())));
        self.emit_open(Op::NewClosure(offset), base, pos)
    }

    pub(super) fn condition(&mut self, expr: ExprId) -> Condition {
        match self.ast.exprs[expr] {
            Expr::Unary(UnaryOp::Not, inner) => self.condition(inner).negated_if(true),
            Expr::All(terms) => self.compound(ConditionKind::All, terms),
            Expr::Any(terms) => self.compound(ConditionKind::Any, terms),
            _ => {
                let (setup, value) = self.block_with(|builder| builder.value(expr));
                Condition::test(setup, value, self.ast.pos(expr))
            }
        }
    }

    fn compound(&mut self, kind: fn(List<Condition>) -> ConditionKind, terms: Exprs) -> Condition {
        let base = self.open.conditions.len();
        for &term in &self.ast.expr_lists[terms] {
            let term = self.condition(term);
            self.open.conditions.push(term);
        }
        self.join_conditions(kind, base)
    }

    /// The open conditions from `base` on, as one.
    pub(super) fn join_conditions(&mut self, kind: fn(List<Condition>) -> ConditionKind, base: usize) -> Condition {
        let mut terms = self.open.conditions.drain(base..);
        match terms.len() {
            1 => terms.next().expect("there is one"),
            _ => Condition::new(kind(List::collect(&mut self.out.conditions, terms))),
        }
    }
}
