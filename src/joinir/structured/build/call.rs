//! Calls, and the names that are no variables.

use super::Builder;
use crate::base::{Constant, List, Pos, Symbol, known};
use crate::joinir::structured::Need;
use crate::joinir::{Op, Operand, Operands};
use crate::syntax::ast::{Expr, ExprId, Exprs};

impl Builder<'_> {
    /// Emits `op` on the receiver, what a `|>` passes to this expression, and the arguments.
    #[inline]
    pub(super) fn call(&mut self, expr: ExprId, op: Op, receiver: Option<Operand>, arguments: Exprs) -> Operand {
        let base = self.open.operands.len();
        if let Some(receiver) = receiver {
            self.open.operands.push(receiver);
        }
        if let Some((call, argument)) = self.piped
            && call == expr
        {
            self.open.operands.push(argument);
        }
        self.push_values(&self.ast.expr_lists[arguments]);
        self.emit_open(op, base, self.ast.pos(expr))
    }

    #[inline(always)]
    pub(super) fn push_values(&mut self, exprs: &[ExprId]) {
        for &expr in exprs {
            let value = self.value(expr);
            self.open.operands.push(value);
        }
    }

    #[inline(never)]
    pub(super) fn method_call(&mut self, expr: ExprId, receiver: Operand, name: Symbol, arguments: Exprs) -> Operand {
        if let (known::IS | known::AS, &[argument]) = (name, &self.ast.expr_lists[arguments])
            && let Expr::Literal(literal) = self.ast.exprs[argument]
            && let Some(type_name) = literal.as_string()
        {
            let op = if name == known::IS { Op::IsType(type_name) } else { Op::Cast(type_name) };
            self.require_once(Need::Type, type_name, self.ast.pos(argument));
            return self.emit(op, Operands::one(receiver), self.ast.pos(expr));
        }
        if arguments.is_empty() && self.piped.is_none() {
            return self.emit(Op::CallMethod(name), Operands::one(receiver), self.ast.pos(expr));
        }
        self.call(expr, Op::CallMethod(name), Some(receiver), arguments)
    }

    /// A name that no variable has, together with the first links from `base` on if they make a call of it.
    pub(super) fn free_name(&mut self, name: Symbol, pos: Pos, base: usize) -> Operand {
        let links = &self.open.chain[base..];
        if let Some(&link) = links.last()
            && let Expr::Call(_, arguments) = self.ast.exprs[link]
        {
            self.open.chain.pop();
            self.require_once(Need::Callable, name, pos);
            return self.call(link, Op::CallName(name), None, arguments);
        }
        if matches!(name, known::ENV | known::HOSTBRIDGE | known::MIR)
            && let Some(call) = self.extern_call(name, base)
        {
            return call;
        }
        let looks_like_a_box = self.symbols[name].starts_with(|first: char| first.is_ascii_uppercase());
        let variables = if looks_like_a_box { List::EMPTY } else { self.variable_names() };
        self.require_once(Need::Value(variables), name, pos);
        Constant::global(name).into()
    }

    /// Requires what a name must be, unless the function has just done so. Uses of a name come in runs.
    pub(super) fn require_once(&mut self, need: Need, name: Symbol, pos: Pos) {
        let mut latest = self.requirements.list[self.first_requirement..].iter().rev().take(4);
        if !latest.any(|earlier| earlier.name == name && earlier.need == need) {
            self.require(need, name, pos);
        }
    }

    pub(super) fn call_extern(&mut self, expr: ExprId, name: Symbol, arguments: Exprs) -> Operand {
        self.require_once(Need::Extern, name, self.ast.pos(expr));
        self.call(expr, Op::CallExtern(name), None, arguments)
    }

    /// `env.console.log(…)` and the like: fields and then a method, under one dotted name.
    #[cold]
    fn extern_call(&mut self, root: Symbol, base: usize) -> Option<Operand> {
        let mut path = bumpalo::collections::String::from_str_in(&self.symbols[root], self.scratch);
        for index in (base..self.open.chain.len()).rev() {
            let link = self.open.chain[index];
            let (Expr::Field(_, name) | Expr::Method(_, name, _)) = self.ast.exprs[link] else { break };
            path.extend([".", &self.symbols[name]]);
            if let Expr::Method(_, _, arguments) = self.ast.exprs[link] {
                self.open.chain.truncate(index);
                let name = self.symbols.intern(&path);
                return Some(self.call_extern(link, name, arguments));
            }
        }
        None
    }

    /// The names of this function's variables, which are handed to the linker at most once.
    #[cold]
    pub(super) fn variable_names(&mut self) -> List<Symbol> {
        *self.open.variable_names.get_or_insert_with(|| {
            let names = &mut self.requirements.variable_names;
            let first = names.len();
            names.extend(self.bindings.iter().map(|(_, binding)| binding.name));
            List::new(first..names.len())
        })
    }
}
