//! `match` and its patterns.

use super::{Parse, Parser};
use crate::base::{Code, Constant, ConstantKind, List, Problem, known, nth};
use crate::syntax::ast::{Arm, Expr, ExprId, Pattern, PatternKind, Role};
use crate::syntax::kind::Kind;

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
        Ok(Expr::Match(subject, List::take(&mut self.ast.arms, &mut self.pending.arms, base)))
    }

    fn arm(&mut self) -> Parse<Arm> {
        self.deepen()?;
        let first = self.ast.patterns.len();
        loop {
            let pattern = self.pattern()?;
            if self.ast.patterns.len() > first {
                self.share_variables(self.ast.patterns[nth(first)], pattern)?;
            }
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

    /// Makes a later alternative assign the variables of the first, which must be the same ones.
    fn share_variables(&mut self, first: Pattern, later: Pattern) -> Parse<()> {
        let names = &self.ast.names;
        let named = |pattern: Pattern| {
            names[pattern.bindings].iter().map(|name| name.symbol).filter(|&name| name != known::EMPTY)
        };
        let covers = |one, other| named(one).all(|name| named(other).any(|same| same == name));
        let are_the_same = named(first).eq(named(later)) || (covers(first, later) && covers(later, first));
        if !are_the_same {
            let problem =
                Problem::new(Code::WrongShape, later.pos, "the alternatives of an arm must bind the same variables");
            return Err(self.report(problem.related(first.pos, "this one binds others")));
        }
        for name in &mut self.ast.names.as_mut()[later.bindings.range()] {
            name.role = if name.symbol == known::EMPTY { Role::Local } else { Role::Write };
        }
        Ok(())
    }

    fn arm_value(&mut self) -> Parse<ExprId> {
        let (value, _) = match self.token().kind {
            Kind::OpenBrace => self.value_block(Self::block)?,
            Kind::Return | Kind::Break | Kind::Continue => self.value_block(|parser| {
                let base = parser.pending.stmts.len();
                parser.statement()?;
                Ok(parser.finish_block(base))
            })?,
            _ => return self.expr_or_assignment(),
        };
        Ok(value)
    }

    pub(super) fn pattern(&mut self) -> Parse<Pattern> {
        let token = self.token();
        let first = self.ast.names.len();
        let kind = match token.kind {
            Kind::Number | Kind::String => {
                self.bump();
                PatternKind::Literal(token.value())
            }
            Kind::True | Kind::False | Kind::Null => PatternKind::Literal(self.keyword_literal()),
            Kind::Minus => PatternKind::Literal(self.negative_number()?),
            Kind::OpenBracket => self.array_pattern()?,
            Kind::OpenBrace => self.map_pattern()?,
            _ if self.eat_word(known::WILDCARD) => PatternKind::Wildcard,
            _ => self.type_pattern()?,
        };
        Ok(Pattern { kind, bindings: List::new(first..self.ast.names.len()), pos: token.pos })
    }

    fn negative_number(&mut self) -> Parse<Constant> {
        self.bump();
        self.lexer.reread_as_smallest_integer();
        let value = self.token().value();
        self.expect(Kind::Number)?;
        let symbols = &mut *self.lexer.symbols;
        let scratch = &mut *self.lexer.scratch;
        Ok(match value.kind(symbols) {
            ConstantKind::Int(value) => Constant::int(value.min(value.wrapping_neg()), symbols),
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
        self.until(closer, Self::pattern_variable)?;
        Ok(if closer == Kind::CloseBrace { PatternKind::Record(name) } else { PatternKind::Tuple(name) })
    }

    fn array_pattern(&mut self) -> Parse<PatternKind> {
        self.bump();
        let mut has_rest = false;
        self.until(Kind::CloseBracket, |parser| {
            if has_rest {
                return Err(parser.expected("`]`"));
            }
            has_rest = parser.eat(Kind::DotDot);
            parser.pattern_variable()
        })?;
        Ok(PatternKind::Array { has_rest })
    }

    fn map_pattern(&mut self) -> Parse<PatternKind> {
        self.bump();
        let mut has_rest = false;
        let keys = self.expr_list(self.pending.exprs.len(), Kind::CloseBrace, |parser| {
            if parser.eat(Kind::DotDot) {
                has_rest = true;
                return Ok(());
            }
            parser.key()?;
            parser.pattern_variable()
        })?;
        Ok(PatternKind::Map { keys, has_rest })
    }

    fn pattern_variable(&mut self) -> Parse<()> {
        let (variable, pos) = self.name("a variable's name")?;
        self.introduce(if variable == known::WILDCARD { known::EMPTY } else { variable }, pos, Role::Local);
        Ok(())
    }
}
