//! Operators: infix by precedence climbing, prefix and postfix. Chains of any length are parsed by loops.

use super::{Parse, Parser, Place};
use crate::base::{BinaryOp, Code, CompareOp, Constant, Problem, UnaryOp, known};
use crate::syntax::ast::{Expr, ExprId, Exprs};
use crate::syntax::token::Kind;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    None,
    Pipe,
    Conditional,
    Coalesce,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Order,
    Sum,
    Shift,
    Product,
    Postfix,
}

#[derive(Clone, Copy)]
enum Infix {
    Binary(BinaryOp),
    Compare(CompareOp),
    /// Told apart by the token.
    Other,
}

/// What each token does after an operand. Postfix operators are here too, so that one test ends an expression.
static INFIX: [(Precedence, Infix); Kind::COUNT] = {
    use {Infix::*, Precedence as P};
    let rows = [
        (Kind::Dot, P::Postfix, Other),
        (Kind::SafeDot, P::Postfix, Other),
        (Kind::OpenParen, P::Postfix, Other),
        (Kind::OpenBracket, P::Postfix, Other),
        (Kind::Star, P::Product, Binary(BinaryOp::Mul)),
        (Kind::Slash, P::Product, Binary(BinaryOp::Div)),
        (Kind::Percent, P::Product, Binary(BinaryOp::Rem)),
        (Kind::Shl, P::Shift, Binary(BinaryOp::Shl)),
        (Kind::Shr, P::Shift, Binary(BinaryOp::Shr)),
        (Kind::Plus, P::Sum, Binary(BinaryOp::Add)),
        (Kind::Minus, P::Sum, Binary(BinaryOp::Sub)),
        (Kind::Lt, P::Order, Compare(CompareOp::Lt)),
        (Kind::Le, P::Order, Compare(CompareOp::Le)),
        (Kind::Gt, P::Order, Compare(CompareOp::Gt)),
        (Kind::Ge, P::Order, Compare(CompareOp::Ge)),
        (Kind::Eq, P::Equality, Compare(CompareOp::Eq)),
        (Kind::Ne, P::Equality, Compare(CompareOp::Ne)),
        (Kind::Amp, P::BitAnd, Binary(BinaryOp::BitAnd)),
        (Kind::Caret, P::BitXor, Binary(BinaryOp::BitXor)),
        (Kind::Bar, P::BitOr, Binary(BinaryOp::BitOr)),
        (Kind::AmpAmp, P::And, Other),
        (Kind::And, P::And, Other),
        (Kind::BarBar, P::Or, Other),
        (Kind::Or, P::Or, Other),
        (Kind::Coalesce, P::Coalesce, Other),
        (Kind::Question, P::Conditional, Other),
        (Kind::Pipe, P::Pipe, Other),
    ];
    let mut table = [(P::None, Other); Kind::COUNT];
    let mut index = 0;
    while index < rows.len() {
        table[rows[index].0 as usize] = (rows[index].1, rows[index].2);
        index += 1;
    }
    table
};

impl Parser<'_> {
    #[inline]
    pub(super) fn expr(&mut self) -> Parse<ExprId> {
        self.operators_above(Precedence::None)
    }

    /// The expression before the block of `if`, `loop` or `match`.
    #[inline]
    pub(super) fn head(&mut self) -> Parse<ExprId> {
        self.at_place(Place::Head, Self::expr)
    }

    #[inline]
    pub(super) fn at_place<T>(&mut self, place: Place, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let outer = std::mem::replace(&mut self.context.place, place);
        let result = parse(self);
        self.context.place = outer;
        result
    }

    /// An operand with the operators that bind tighter than `floor`.
    fn operators_above(&mut self, floor: Precedence) -> Parse<ExprId> {
        self.deepen()?;
        let first_name = self.ast.names.len();
        let mut left = self.primary()?;
        loop {
            let token = self.token();
            let (precedence, infix) = INFIX[token.kind as usize];
            if precedence <= floor {
                if token.kind != Kind::Name {
                    break;
                } else if token.word == known::CATCH && self.takes_catch(left, floor == Precedence::None) {
                    left = self.handled(left, first_name)?;
                } else if !token.starts_line && self.at_postfix_word() {
                    left = self.postfix_word(left)?;
                } else {
                    break;
                }
                continue;
            }
            let expr = match infix {
                Infix::Binary(op) => Expr::Binary(op, left, self.right_operand(precedence)?),
                Infix::Compare(op) => Expr::Compare(op, left, self.right_operand(precedence)?),
                Infix::Other => match token.kind {
                    Kind::Dot | Kind::SafeDot => {
                        left = self.member_access(left)?;
                        continue;
                    }
                    // A line that starts with a bracket starts a statement.
                    Kind::OpenParen | Kind::OpenBracket if token.starts_line => break,
                    Kind::OpenParen => {
                        let (arguments, pos) = (self.arguments()?, self.ast.pos(left));
                        left = self.add(Expr::Call(left, arguments), pos);
                        continue;
                    }
                    _ => self.other_operator(left, precedence)?,
                },
            };
            left = self.add(expr, token.pos);
        }
        self.context.nesting -= 1;
        Ok(left)
    }

    #[inline]
    fn right_operand(&mut self, precedence: Precedence) -> Parse<ExprId> {
        self.bump();
        self.operators_above(precedence)
    }

    #[inline(never)]
    fn other_operator(&mut self, left: ExprId, precedence: Precedence) -> Parse<Expr> {
        let base = self.pending.exprs.len();
        Ok(match precedence {
            Precedence::And | Precedence::Or => {
                self.pending.exprs.push(left);
                while INFIX[self.token().kind as usize].0 == precedence {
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
                    let next = self.operators_above(precedence)?;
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
            _ => {
                let index = self.at_place(Place::Anywhere, |parser| parser.right_operand(Precedence::None))?;
                self.expect(Kind::CloseBracket)?;
                Expr::Index(left, index)
            }
        })
    }

    /// `.name`, `.name(…)`, or either with `?.`.
    #[inline]
    fn member_access(&mut self, object: ExprId) -> Parse<ExprId> {
        let is_safe = self.at(Kind::SafeDot);
        self.bump();
        let (name, pos) = self.word("a field or a method")?;
        let expr = if self.token().continues_with(Kind::OpenParen) {
            if name == known::BIRTH {
                let problem = Problem::new(Code::Unsupported, pos, "`birth` cannot be called directly");
                return Err(self.report(problem.help("`new` runs it; to start over, write an ordinary method")));
            }
            let arguments = self.arguments()?;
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
        let operand = self.operators_above(Precedence::Product)?;
        Ok(self.add(Expr::Unary(op, operand), pos))
    }

    /// `(a, b)`.
    pub(super) fn arguments(&mut self) -> Parse<Exprs> {
        self.arguments_from(self.pending.exprs.len())
    }

    /// `(a, b)`, after the pending expressions from `base` on.
    #[inline]
    pub(super) fn arguments_from(&mut self, base: usize) -> Parse<Exprs> {
        self.expect(Kind::OpenParen)?;
        self.expr_list(base, Kind::CloseParen, Self::pending_expr)
    }

    #[inline]
    pub(super) fn pending_expr(&mut self) -> Parse<()> {
        let expr = self.expr()?;
        self.pending.exprs.push(expr);
        Ok(())
    }

    /// The pending expressions from `base` on, once `item` has added those before `closer`.
    #[inline]
    pub(super) fn expr_list(
        &mut self,
        base: usize,
        closer: Kind,
        item: impl FnMut(&mut Self) -> Parse<()>,
    ) -> Parse<Exprs> {
        self.at_place(Place::Anywhere, |parser| parser.until(closer, item))?;
        Ok(self.finish_exprs(base))
    }

    #[cold]
    fn at_postfix_word(&mut self) -> bool {
        match self.token().word {
            known::WITH => self.lexer.peek().kind == Kind::OpenBrace,
            known::IS | known::AS => self.lexer.peek().continues_with(Kind::Name),
            _ => false,
        }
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
        let key = if self.eat(Kind::String) { token.value } else { Constant::string(self.word("a field")?.0) };
        if token.kind == Kind::Name && !self.at(Kind::Colon) {
            let name = &self.lexer.symbols[token.word];
            let problem = Problem::new(Code::Syntax, token.pos, format!("the field `{name}` has no value"));
            return Err(self.report(problem.help(format!("write `{name}: {name}`"))));
        }
        let key = self.literal(key, token.pos);
        self.pending.exprs.push(key);
        self.expect(Kind::Colon)
    }
}
