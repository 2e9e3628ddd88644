//! Operands: names, literals, constructors, lambdas and block expressions.

use super::{Parse, Parser, Place};
use crate::base::{Code, Constant, List, Pos, Problem, Symbol, UnaryOp, known};
use crate::syntax::FunctionKind;
use crate::syntax::ast::{Block, Expr, ExprId, Name, Role, Stmt};
use crate::syntax::kind::Kind;

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn primary(&mut self) -> Parse<ExprId> {
        let token = self.token();
        match token.kind {
            Kind::Name if token.word() > known::WEAK => self.name_operand(),
            Kind::Number | Kind::String => {
                self.bump();
                Ok(self.literal(token.value(), token.pos))
            }
            _ => self.rarer_primary(),
        }
    }

    /// An operand that is neither a plain name nor a number or a string.
    #[inline(never)]
    fn rarer_primary(&mut self) -> Parse<ExprId> {
        match self.token().kind {
            Kind::OpenParen => self.nested(Self::parenthesized),
            Kind::Me => {
                let pos = self.bump();
                Ok(self.variable(known::ME, pos))
            }
            _ => self.nested(Self::other_primary),
        }
    }

    #[inline(never)]
    fn other_primary(&mut self) -> Parse<ExprId> {
        let token = self.token();
        let base = self.pending.exprs.len();
        let expr = match token.kind {
            Kind::True | Kind::False | Kind::Null => Expr::Literal(self.keyword_literal()),
            Kind::Plus | Kind::Minus if self.at_increment() => {
                let sign = if token.kind == Kind::Plus { '+' } else { '-' };
                let problem = Problem::new(Code::ForeignSpelling, token.pos, format!("Hakorune has no `{sign}{sign}`"));
                return Err(self.report(problem.help(format!("write `{sign}= 1`"))));
            }
            Kind::Minus => return self.prefix(UnaryOp::Neg),
            Kind::Bang | Kind::Not => return self.prefix(UnaryOp::Not),
            Kind::Tilde => return self.prefix(UnaryOp::BitNot),
            Kind::Name => return self.contextual_primary(),
            Kind::New => return self.new_box(),
            Kind::Match => self.match_expr()?,
            Kind::OpenBrace => return self.block_expr(),
            Kind::OpenBracket => {
                self.bump();
                Expr::Array(self.expr_list(base, Kind::CloseBracket, Self::pending_expr)?)
            }
            Kind::OpenMap => {
                self.bump();
                Expr::Map(self.expr_list(base, Kind::CloseBrace, |parser| {
                    parser.pending_expr()?;
                    parser.expect(Kind::Arrow)?;
                    parser.pending_expr()
                })?)
            }
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.add(expr, token.pos))
    }

    /// Whether this is the second sign of `i++` or `i--`, with no operand after it on the line.
    fn at_increment(&mut self) -> bool {
        let before = &self.lexer.text[..self.token().range().end];
        (before.ends_with("++") || before.ends_with("--")) && {
            let next = self.lexer.peek();
            next.starts_line || next.kind.is_closer() || matches!(next.kind, Kind::Semicolon | Kind::End)
        }
    }

    pub(super) fn keyword_literal(&mut self) -> Constant {
        let value = if self.at(Kind::Null) { Constant::NULL } else { Constant::bool(self.at(Kind::True)) };
        self.bump();
        value
    }

    #[inline(always)]
    fn name_operand(&mut self) -> Parse<ExprId> {
        let name = self.token().word();
        let pos = self.bump();
        if self.at(Kind::Path) || (self.at(Kind::OpenBrace) && self.context.place != Place::Head) {
            return self.nested(|parser| parser.constructor(name, pos));
        }
        Ok(self.variable(name, pos))
    }

    #[inline(always)]
    fn variable(&mut self, name: Symbol, pos: Pos) -> ExprId {
        let name = self.mention(name, pos, Role::Read);
        self.add(Expr::Name(name), pos)
    }

    /// `Name { field: value }` or `Enum::Variant …`, after the first name. Another `{` is left alone.
    #[inline(never)]
    fn constructor(&mut self, mut name: Symbol, pos: Pos) -> Parse<ExprId> {
        let is_variant = self.eat(Kind::Path);
        if is_variant {
            let variant = self.word("a variant")?.0;
            name = self.qualify(name, variant);
        }
        let in_head = self.context.place == Place::Head;
        let has_fields = self.token().continues_with(Kind::OpenBrace)
            && self.lexer.look_ahead(|lexer| {
                lexer.advance();
                match lexer.peek().kind {
                    Kind::Colon => lexer.token().kind.is_word(),
                    // Fields without values, which is an error.
                    Kind::Comma | Kind::CloseBrace => lexer.token().kind == Kind::Name && !in_head,
                    _ => false,
                }
            });
        let expr = match (has_fields, is_variant) {
            (true, _) => Expr::Record(name, self.record_fields()?),
            (false, true) if self.token().continues_with(Kind::OpenParen) => Expr::Variant(name, self.arguments()?),
            (false, true) => Expr::Variant(name, List::EMPTY),
            (false, false) => return Ok(self.variable(name, pos)),
        };
        Ok(self.add(expr, pos))
    }

    /// `(expression)` or `(name = value)`.
    fn parenthesized(&mut self) -> Parse<ExprId> {
        self.bump();
        let inner = self.at_place(Place::Anywhere, Self::expr_or_assignment)?;
        self.expect(Kind::CloseParen)?;
        Ok(inner)
    }

    #[inline(always)]
    pub(super) fn expr_or_assignment(&mut self) -> Parse<ExprId> {
        let expr = self.expr_here()?;
        if self.at(Kind::Assign) { self.grouped_assignment(expr) } else { Ok(expr) }
    }

    #[inline(never)]
    fn grouped_assignment(&mut self, target: ExprId) -> Parse<ExprId> {
        let Expr::Name(read) = self.ast.exprs[target] else {
            let problem =
                Problem::new(Code::NotAssignable, self.token().pos, "only a variable can be assigned in an expression");
            return Err(self.report(problem.help("make the assignment a statement, in braces if need be")));
        };
        let Name { symbol, pos, .. } = self.ast.names[read];
        self.bump();
        let value = self.expr()?;
        let name = self.assignment(symbol, pos, true);
        Ok(self.add(Expr::Assign(name, value), pos))
    }

    fn new_box(&mut self) -> Parse<ExprId> {
        self.bump();
        let (name, pos) = self.name("the name of a box")?;
        if self.at(Kind::Dot) {
            return Err(self.unsupported("`new Alias.Name()`", "all boxes share one namespace; write `new Name()`"));
        }
        if self.at(Kind::Lt) {
            self.type_arguments()?;
        }
        let arguments = self.arguments()?;
        Ok(self.add(Expr::New(name, arguments), pos))
    }

    /// At a word that is a keyword only if the right token follows.
    fn contextual_primary(&mut self) -> Parse<ExprId> {
        let token = self.token();
        let next = self.lexer.peek();
        let before_name = next.continues_with(Kind::Name);
        let before_operand = !next.starts_line && next.kind.starts_operand();
        let opens_block = next.continues_with(Kind::OpenBrace) && self.context.place != Place::Head;
        let expr = match token.word() {
            known::FN if next.continues_with(Kind::OpenParen) && self.at_lambda() => self.lambda()?,
            known::AWAIT if before_operand => return self.prefix_operand(),
            known::WEAK if next.continues_with(Kind::OpenParen) => {
                return Err(self.unsupported("`weak(…)`", "write `weak value`, without parentheses"));
            }
            known::WEAK if before_operand => return self.prefix(UnaryOp::Weak),
            known::CHECK if next.continues_with(Kind::String) || opens_block => self.check()?,
            known::FROM if before_name && self.at_parent_call() => return self.parent_call(),
            known::EXTERNCALL if next.kind == Kind::String => {
                self.bump();
                self.bump();
                Expr::Extern(next.value().as_string().unwrap_or_default(), self.arguments()?)
            }
            known::INCLUDE if next.continues_with(Kind::String) => return Err(self.foreign("using \"path\" as Name")),
            _ => return self.name_operand(),
        };
        Ok(self.add(expr, token.pos))
    }

    /// Whether `fn(` starts a lambda, and not a call of a variable named `fn`.
    fn at_lambda(&mut self) -> bool {
        let in_head = self.context.place == Place::Head;
        self.lexer.look_ahead(|lexer| {
            lexer.advance();
            match lexer.after_parameters().map(|next| next.kind) {
                Some(Kind::OpenBrace) => !in_head,
                // A result type, unless the colon is that of `c ? fn(x) : y`.
                Some(Kind::Colon) => {
                    (0..3).for_each(|_| lexer.advance());
                    matches!(lexer.token().kind, Kind::OpenBrace | Kind::Lt)
                }
                _ => false,
            }
        })
    }

    fn lambda(&mut self) -> Parse<Expr> {
        let pos = self.bump();
        let function = self.function(FunctionKind::Lambda, pos, Self::signature, Self::block)?;
        self.take_last_value(self.ast.functions[function].body, Stmt::Return);
        Ok(Expr::Lambda(function))
    }

    /// `check "name" { "label": fact … }`.
    fn check(&mut self) -> Parse<Expr> {
        self.bump();
        self.eat(Kind::String);
        self.expect(Kind::OpenBrace)?;
        Ok(Expr::Check(self.expr_list(self.pending.exprs.len(), Kind::CloseBrace, |parser| {
            if parser.at(Kind::String) && parser.lexer.peek().kind == Kind::Colon {
                parser.bump();
                parser.bump();
            }
            parser.pending_expr()
        })?))
    }

    fn at_parent_call(&mut self) -> bool {
        self.lexer.look_ahead(|lexer| {
            lexer.advance();
            lexer.peek().kind == Kind::Dot
        })
    }

    /// `from Parent.method(arguments)`.
    fn parent_call(&mut self) -> Parse<ExprId> {
        let start = self.bump();
        let base = self.pending.exprs.len();
        let (parent, parent_pos) = self.name("the name of a box")?;
        self.expect(Kind::Dot)?;
        let (method, pos) = self.word("a method")?;
        let operands = [self.variable(parent, parent_pos), self.variable(known::ME, start)];
        self.pending.exprs.extend(operands);
        let operands = self.arguments_from(base)?;
        Ok(self.add(Expr::ParentCall(method, operands), pos))
    }

    /// `{ statements value }`, or a map in its older form: `{}` or `{ key: value }`.
    fn block_expr(&mut self) -> Parse<ExprId> {
        let is_map = self.lexer.look_ahead(|lexer| {
            lexer.advance();
            lexer.token().kind == Kind::CloseBrace || lexer.peek().kind == Kind::Colon
        });
        if is_map {
            let pos = self.token().pos;
            let entries = self.record_fields()?;
            return Ok(self.add(Expr::Map(entries), pos));
        }
        let pos = self.token().pos;
        let (expr, has_value) = self.value_block(Self::block)?;
        if !has_value {
            let problem =
                Problem::new(Code::Syntax, pos, "a block that is used as a value must end with an expression");
            return Err(self.report(problem.help("end it with its value, or with `null`")));
        }
        Ok(expr)
    }

    /// Statements as an expression, and whether they end with a value for it.
    pub(super) fn value_block(&mut self, statements: impl FnOnce(&mut Self) -> Parse<Block>) -> Parse<(ExprId, bool)> {
        let pos = self.token().pos;
        let block = self.scoped(|parser| {
            parser.context.in_expression = true;
            statements(parser)
        })?;
        let has_value = self.take_last_value(block, Stmt::Yield);
        Ok((self.add(Expr::Block(block), pos), has_value))
    }
}
