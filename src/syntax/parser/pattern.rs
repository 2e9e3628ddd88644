//! `match` and its patterns.

use super::{Parse, Parser};
use crate::base::{Constant, ConstantKind, List, known};
use crate::syntax::ast::{Arm, Expr, ExprId, Pattern, PatternKind, Role};
use crate::syntax::token::Kind;

impl Parser<'_> {
    pub(super) fn match_expr(&mut self) -> Parse<Expr> {
        self.bump();
        let subject = self.head()?;
        self.expect(Kind::OpenBrace)?;
        let base = self.pending.arms.len();
        self.until(Kind::CloseBrace, |parser| {
            let arm = parser.scoped(Self::arm)?;
            parser.pending.arms.push(arm);
            Ok(())
        })?;
        Ok(Expr::Match(subject, List::collect(&mut self.ast.arms, self.pending.arms.drain(base..))))
    }

    fn arm(&mut self) -> Parse<Arm> {
        self.deepen()?;
        let first = self.ast.patterns.len();
        loop {
            let pattern = self.pattern()?;
            self.ast.patterns.alloc(pattern);
            if !self.eat(Kind::Bar) {
                break;
            }
        }
        let patterns = List::new(first..self.ast.patterns.len());
        let guard = if self.eat(Kind::If) { Some(self.expr()?) } else { None };
        self.expect(Kind::Arrow)?;
        Ok(Arm { patterns, guard, value: self.arm_value()? })
    }

    fn arm_value(&mut self) -> Parse<ExprId> {
        let (value, _) = match self.token().kind {
            Kind::OpenBrace => self.value_block(Self::block)?,
            Kind::Return | Kind::Break | Kind::Continue => self.value_block(|parser| {
                let base = parser.pending.stmts.len();
                parser.statement()?;
                Ok(parser.finish_block(base))
            })?,
            _ => return self.expr(),
        };
        Ok(value)
    }

    pub(super) fn pattern(&mut self) -> Parse<Pattern> {
        let (token, first) = (self.token(), self.ast.names.len());
        let kind = match token.kind {
            Kind::Number | Kind::String => {
                self.bump();
                PatternKind::Literal(token.value)
            }
            Kind::True | Kind::False | Kind::Null => PatternKind::Literal(self.keyword_literal()),
            Kind::Minus => PatternKind::Literal(self.negative_number()?),
            _ if self.eat_word(known::WILDCARD) => PatternKind::Wildcard,
            _ => self.type_pattern()?,
        };
        Ok(Pattern { kind, bindings: List::new(first..self.ast.names.len()), pos: token.pos })
    }

    fn negative_number(&mut self) -> Parse<Constant> {
        self.bump();
        let value = self.token().value;
        self.expect(Kind::Number)?;
        let (symbols, scratch) = (&mut *self.lexer.symbols, &mut *self.lexer.scratch);
        Ok(match value.kind(symbols) {
            ConstantKind::Int(value) => Constant::int(-value, symbols),
            float => {
                scratch.clear();
                std::fmt::write(scratch, format_args!("-{float}")).expect("a string takes any text");
                Constant::float(symbols.intern(scratch))
            }
        })
    }

    fn type_pattern(&mut self) -> Parse<PatternKind> {
        let (mut name, _) = self.name("a pattern or `}`")?;
        if self.eat(Kind::Path) {
            let variant = self.word("a variant")?.0;
            name = self.qualify(name, variant);
        }
        let Some(closer) = self.token().kind.closer() else { return Ok(PatternKind::Tuple(name)) };
        self.bump();
        self.until(closer, |parser| {
            let (variable, pos) = parser.name("a variable's name")?;
            parser.introduce(if variable == known::WILDCARD { known::EMPTY } else { variable }, pos, Role::Local);
            Ok(())
        })?;
        Ok(if closer == Kind::CloseBrace { PatternKind::Record(name) } else { PatternKind::Tuple(name) })
    }
}
