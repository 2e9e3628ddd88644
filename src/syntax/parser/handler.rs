//! `catch`, `cleanup` and `fini`.

use super::{Parse, Parser, Place};
use crate::base::{List, known};
use crate::syntax::ast::{Block, Expr, ExprId, Name, Protected, Role, Stmt};
use crate::syntax::kind::Kind;

impl Parser<'_> {
    /// `fini { … }`. The rest of the block becomes protected code, one level deeper.
    pub(super) fn defer(&mut self) -> Parse<Stmt> {
        let pos = self.bump();
        let handler = self.cleanup_block(List::EMPTY)?;
        self.context.protected = true;
        self.deepen()?;
        Ok(Stmt::Defer(pos, handler))
    }

    /// A cleanup, which sees the locals of `body`.
    fn cleanup_block(&mut self, body: Block) -> Parse<Block> {
        self.scoped(|parser| {
            parser.reopen_locals(body);
            parser.context.in_handler = true;
            parser.context.in_loop = false;
            parser.deepen()?;
            parser.block()
        })
    }

    #[inline]
    pub(super) fn handled_expr(&mut self) -> Parse<ExprId> {
        let first_name = self.ast.names.len();
        let expr = self.expr()?;
        self.handled(expr, first_name)
    }

    /// An expression under the handlers that follow it, if any; `catch` then gives the value after a failure.
    /// A `cleanup` on a line of its own is a statement of its own.
    #[inline]
    pub(super) fn handled(&mut self, expr: ExprId, first_name: usize) -> Parse<ExprId> {
        let token = self.token();
        if !(token.is(known::CATCH) || (token.is(known::CLEANUP) && !token.starts_line)) {
            return Ok(expr);
        }
        let body = self.block_of(Stmt::Expr(expr));
        self.value_block(|parser| parser.handlers(body, first_name)).map(|(value, _)| value)
    }

    /// Parses code and the `catch` and `cleanup` after it, if any.
    #[inline]
    pub(super) fn with_handlers(&mut self, body: impl FnOnce(&mut Self) -> Parse<Block>) -> Parse<Block> {
        let first_name = self.ast.names.len();
        let body = body(self)?;
        let token = self.token();
        let is_handler =
            token.kind == Kind::Name && matches!(token.word(), known::CATCH | known::CLEANUP | known::FINALLY);
        if is_handler && (token.word() == known::CATCH || self.lexer.peek().kind == Kind::OpenBrace) {
            return self.handlers(body, first_name);
        }
        Ok(body)
    }

    /// The handlers of `body`, whose names start at `first_name`.
    #[inline(never)]
    fn handlers(&mut self, body: Block, first_name: usize) -> Parse<Block> {
        let pos = self.token().pos;
        let mut protected = Protected { pos, body, catch: None, cleanup: None, cleanup_names: List::EMPTY };
        if self.eat_word(known::CATCH) {
            protected.catch = Some(self.scoped(|parser| {
                let mut error = (known::EMPTY, pos);
                // Of `(Type name)` only the name counts.
                if parser.eat(Kind::OpenParen) {
                    parser.until(Kind::CloseParen, |parser| parser.name("a name").map(|name| error = name))?;
                }
                Ok((parser.introduce(error.0, error.1, Role::Local), parser.block()?))
            })?);
        }
        if self.token().is(known::CATCH) {
            return Err(self.unsupported("a second `catch`", "errors have no types; tell them apart in one handler"));
        }
        if self.token().is(known::FINALLY) {
            return Err(self.foreign("cleanup"));
        }
        // Only now is it known that the code was protected.
        for name in &mut self.ast.names.as_mut()[first_name..] {
            if matches!(name.role, Role::Write | Role::WriteInExpr) {
                name.role = Role::ProtectedWrite;
            }
        }
        if self.eat_word(known::CLEANUP) {
            let first = self.ast.names.len();
            protected.cleanup = Some(self.cleanup_block(body)?);
            protected.cleanup_names = List::new(first..self.ast.names.len());
        }
        let protected = self.ast.protected.alloc(protected);
        Ok(self.block_of(Stmt::Protected(protected)))
    }

    /// Whether the `catch` here guards `expr`: the operand before it, or else the whole expression. A variable or
    /// a literal cannot fail, so it leaves the `catch` to the whole, and so do the operators between the two.
    pub(super) fn takes_catch(&self, expr: ExprId, is_whole: bool) -> bool {
        let is_bracketed = self.lexer.text_behind().ends_with([')', ']', '}']);
        let can_fail = is_bracketed || matches!(self.ast.exprs[expr], Expr::Field(..) | Expr::SafeField(..));
        self.context.place == Place::Anywhere && (is_whole || can_fail)
    }

    /// Brings the locals of a block that has ended into scope again.
    fn reopen_locals(&mut self, block: Block) {
        for stmt in block.ids().rev() {
            let locals = match self.ast.stmts[stmt] {
                Stmt::Local(name, _) => List::one(name),
                Stmt::GuardLet(pattern, ..) => self.ast.patterns[pattern].bindings,
                _ => continue,
            };
            for local in locals.ids().rev() {
                self.ast.names[local].role = Role::KeptLocal;
                let Name { symbol, pos, .. } = self.ast.names[local];
                self.introduce(symbol, pos, Role::Reopen);
            }
        }
    }
}
