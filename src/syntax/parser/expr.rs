//! Operators: infix by precedence climbing, prefix and postfix. Chains of any length are parsed by loops.

use super::{Parse, Parser, Place};
use crate::base::{BinaryOp, Code, CompareOp, Constant, Problem, UnaryOp, known};
use crate::syntax::ast::{Expr, ExprId, Exprs};
use crate::syntax::kind::Kind;
use crate::syntax::precedence::Precedence;

/// The operation of a token that stands between two values and evaluates both.
#[derive(Clone, Copy)]
enum Infix {
    Binary(BinaryOp),
    Compare(CompareOp),
}

/// By kind of token. A `match` would become a jump that cannot be predicted.
static INFIX: [Option<Infix>; Kind::COUNT] = {
    use Infix::*;
    let rows = [
        (Kind::Star, Binary(BinaryOp::Mul)),
        (Kind::Slash, Binary(BinaryOp::Div)),
        (Kind::Percent, Binary(BinaryOp::Rem)),
        (Kind::Shl, Binary(BinaryOp::Shl)),
        (Kind::Shr, Binary(BinaryOp::Shr)),
        (Kind::Plus, Binary(BinaryOp::Add)),
        (Kind::Minus, Binary(BinaryOp::Sub)),
        (Kind::Lt, Compare(CompareOp::Lt)),
        (Kind::Le, Compare(CompareOp::Le)),
        (Kind::Gt, Compare(CompareOp::Gt)),
        (Kind::Ge, Compare(CompareOp::Ge)),
        (Kind::Eq, Compare(CompareOp::Eq)),
        (Kind::Ne, Compare(CompareOp::Ne)),
        (Kind::Amp, Binary(BinaryOp::BitAnd)),
        (Kind::Caret, Binary(BinaryOp::BitXor)),
        (Kind::Bar, Binary(BinaryOp::BitOr)),
    ];
    let mut table = [None; Kind::COUNT];
    let mut index = 0;
    while index < rows.len() {
        table[rows[index].0 as usize] = Some(rows[index].1);
        index += 1;
    }
    table
};

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Parse<ExprId> {
        self.operand(Precedence::None)
    }

    /// The same without a call, for the places where most expressions stand.
    #[inline(always)]
    pub(super) fn expr_here(&mut self) -> Parse<ExprId> {
        self.operators_above(Precedence::None)
    }

    /// The expression before the block of `if`, `loop` or `match`.
    #[inline]
    pub(super) fn head(&mut self) -> Parse<ExprId> {
        self.at_place(Place::Head, Self::expr)
    }

    #[inline(always)]
    pub(super) fn at_place<T>(&mut self, place: Place, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let outer = std::mem::replace(&mut self.context.place, place);
        let result = parse(self);
        self.context.place = outer;
        result
    }

    /// An operand with the operators that bind tighter than `floor`. Most operands have none, and need no call.
    #[inline(always)]
    fn operators_above(&mut self, floor: Precedence) -> Parse<ExprId> {
        let first_name = self.ast.names.len();
        let operand = self.primary()?;
        if self.token().precedence > floor { self.climb(operand, floor, first_name) } else { Ok(operand) }
    }

    /// Applies those operators to an operand whose names start at `first_name`.
    fn climb(&mut self, mut left: ExprId, floor: Precedence, first_name: usize) -> Parse<ExprId> {
        self.deepen()?;
        loop {
            let token = self.token();
            if let Some(infix) = INFIX[token.kind as usize] {
                self.bump();
                let right = self.operators_above(token.precedence)?;
                let expr = match infix {
                    Infix::Binary(op) => Expr::Binary(op, left, right),
                    Infix::Compare(op) => Expr::Compare(op, left, right),
                };
                left = self.add(expr, token.pos);
            } else if matches!(token.kind, Kind::Dot | Kind::SafeDot) {
                left = self.member_access(left)?;
            } else if self.continues_operand(left, floor) {
                left = self.other_operator(left, first_name)?;
            } else {
                break;
            }
            if self.token().precedence <= floor {
                break;
            }
        }
        self.context.nesting -= 1;
        Ok(left)
    }

    /// Whether a token that may be an operator is one here.
    #[inline(never)]
    fn continues_operand(&mut self, operand: ExprId, floor: Precedence) -> bool {
        let token = self.token();
        match token.kind {
            // A line that starts with a bracket starts a statement.
            Kind::OpenParen | Kind::OpenBracket => !token.starts_line,
            Kind::Name => match token.word() {
                known::CATCH => self.takes_catch(operand, floor == Precedence::None),
                _ if token.starts_line => false,
                known::WITH => self.lexer.peek().kind == Kind::OpenBrace,
                _ => self.lexer.peek().continues_with(Kind::Name),
            },
            _ => true,
        }
    }

    /// Moves past an operator, and parses its operand.
    fn right_operand(&mut self, precedence: Precedence) -> Parse<ExprId> {
        self.bump();
        self.operand(precedence)
    }

    /// [`Self::operators_above`], for the places that are too rare to have a copy of it.
    #[inline(never)]
    fn operand(&mut self, floor: Precedence) -> Parse<ExprId> {
        self.operators_above(floor)
    }

    #[inline(never)]
    fn other_operator(&mut self, left: ExprId, first_name: usize) -> Parse<ExprId> {
        let token = self.token();
        let base = self.pending.exprs.len();
        let precedence = token.precedence;
        let expr = match precedence {
            Precedence::And | Precedence::Or => {
                self.pending.exprs.push(left);
                while self.token().precedence == precedence {
                    let term = self.right_operand(precedence)?;
                    self.pending.exprs.push(term);
                }
                let terms = self.finish_exprs(base);
                if precedence == Precedence::And { Expr::All(terms) } else { Expr::Any(terms) }
            }
            Precedence::Conditional => {
                self.pending.exprs.push(left);
                while self.at(Kind::Question) {
                    let value = self.right_operand(Precedence::None)?;
                    self.expect(Kind::Colon)?;
                    let next = self.operand(precedence)?;
                    self.pending.exprs.extend([value, next]);
                }
                Expr::Conditional(self.finish_exprs(base))
            }
            Precedence::Coalesce => Expr::Coalesce(left, self.right_operand(precedence)?),
            Precedence::Pipe => {
                let stage = self.right_operand(precedence)?;
                let call = match self.ast.exprs[stage] {
                    call @ (Expr::Method(..)
                    | Expr::SafeMethod(..)
                    | Expr::Call(..)
                    | Expr::New(..)
                    | Expr::Variant(..)) => call,
                    Expr::Field(object, name) => Expr::Method(object, name, Exprs::EMPTY),
                    _ => Expr::Call(stage, Exprs::EMPTY),
                };
                Expr::Pipe(left, self.add(call, self.ast.pos(stage)))
            }
            _ if token.is(known::CATCH) => return self.handled(left, first_name),
            _ if token.kind == Kind::Name => return self.postfix_word(left),
            _ if token.kind == Kind::OpenParen => {
                let arguments = self.arguments()?;
                return Ok(self.add(Expr::Call(left, arguments), self.ast.pos(left)));
            }
            _ => {
                let index = self.at_place(Place::Anywhere, |parser| parser.right_operand(Precedence::None))?;
                self.expect(Kind::CloseBracket)?;
                Expr::Index(left, index)
            }
        };
        Ok(self.add(expr, token.pos))
    }

    /// `.name`, `.name(…)`, or either with `?.`.
    #[inline(never)]
    fn member_access(&mut self, object: ExprId) -> Parse<ExprId> {
        let is_safe = self.at(Kind::SafeDot);
        self.bump();
        let (name, pos) = self.word("a field or a method")?;
        let expr = if self.token().continues_with(Kind::OpenParen) {
            if name == known::BIRTH {
                let problem = Problem::new(Code::Unsupported, pos, "`birth` cannot be called directly");
                return Err(self.report(problem.help("`new` runs it; to start over, write an ordinary method")));
            }
            let arguments = self.arguments_from(self.pending.exprs.len())?;
            if is_safe { Expr::SafeMethod(object, name, arguments) } else { Expr::Method(object, name, arguments) }
        } else if is_safe {
            Expr::SafeField(object, name)
        } else {
            Expr::Field(object, name)
        };
        Ok(self.add(expr, pos))
    }

    /// The operand of a prefix operator, from the operator.
    pub(super) fn prefix_operand(&mut self) -> Parse<ExprId> {
        self.right_operand(Precedence::Product)
    }

    #[inline(never)]
    pub(super) fn prefix(&mut self, op: UnaryOp) -> Parse<ExprId> {
        let pos = self.bump();
        if op == UnaryOp::Neg && self.lexer.reread_as_smallest_integer() {
            return self.primary();
        }
        let operand = self.operand(Precedence::Product)?;
        Ok(self.add(Expr::Unary(op, operand), pos))
    }

    /// `(a, b)`.
    pub(super) fn arguments(&mut self) -> Parse<Exprs> {
        self.arguments_from(self.pending.exprs.len())
    }

    /// `(a, b)`, after the pending expressions from `base` on.
    #[inline(always)]
    pub(super) fn arguments_from(&mut self, base: usize) -> Parse<Exprs> {
        self.expect(Kind::OpenParen)?;
        self.expr_list(base, Kind::CloseParen, Self::pending_expr)
    }

    #[inline(always)]
    pub(super) fn pending_expr(&mut self) -> Parse<()> {
        let expr = self.expr_here()?;
        self.pending.exprs.push(expr);
        Ok(())
    }

    /// The pending expressions from `base` on, once `item` has added those before `closer`.
    #[inline(always)]
    pub(super) fn expr_list(
        &mut self,
        base: usize,
        closer: Kind,
        item: impl FnMut(&mut Self) -> Parse<()>,
    ) -> Parse<Exprs> {
        self.at_place(Place::Anywhere, |parser| parser.until(closer, item))?;
        Ok(self.finish_exprs(base))
    }

    /// `with { … }`, or `is Type` and `as Type`, which mean `.is("Type")` and `.as("Type")`.
    #[cold]
    fn postfix_word(&mut self, operand: ExprId) -> Parse<ExprId> {
        let (word, pos) = self.word("an operator")?;
        let expr = if word == known::WITH {
            Expr::With(operand, self.record_fields()?)
        } else {
            let (name, pos) = self.name("a type")?;
            let name = self.literal(Constant::string(name), pos);
            Expr::Method(operand, word, Exprs::collect(&mut self.ast.expr_lists, [name]))
        };
        Ok(self.add(expr, pos))
    }

    /// `{ name: value }`, as names and values in turn.
    pub(super) fn record_fields(&mut self) -> Parse<Exprs> {
        self.expect(Kind::OpenBrace)?;
        self.expr_list(self.pending.exprs.len(), Kind::CloseBrace, |parser| {
            parser.key().and_then(|()| parser.pending_expr())
        })
    }

    /// `name:` or `"text":`, as a pending string.
    pub(super) fn key(&mut self) -> Parse<()> {
        let token = self.token();
        let key = if self.eat(Kind::String) { token.value() } else { Constant::string(self.word("a field")?.0) };
        if token.kind == Kind::Name && matches!(self.token().kind, Kind::Comma | Kind::CloseBrace) {
            let name = &self.lexer.symbols[token.word()];
            let problem = Problem::new(Code::Syntax, token.pos, format!("the field `{name}` has no value"));
            return Err(self.report(problem.help(format!("write `{name}: {name}`"))));
        }
        let key = self.literal(key, token.pos);
        self.pending.exprs.push(key);
        self.expect(Kind::Colon)
    }
}
