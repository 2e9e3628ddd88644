//! Types, contracts and runes: syntax that is checked, kept as spans, and has no effect on a run.

use super::{Parse, Parser};
use crate::base::{Span, known};
use crate::syntax::ast::Role;
use crate::syntax::kind::Kind;
use crate::syntax::{DeclarationKind, Metadata, MetadataKind};

impl Parser<'_> {
    fn metadata(&mut self, kind: MetadataKind, parse: impl FnOnce(&mut Self) -> Parse<()>) -> Parse<Metadata> {
        let start = self.token().pos.offset();
        parse(self)?;
        Ok(Metadata { kind, span: Span::new(start..self.lexer.text_behind().len()) })
    }

    /// Parses metadata and keeps it among the declarations.
    pub(super) fn declared_metadata(&mut self, kind: MetadataKind, parse: fn(&mut Self) -> Parse<()>) -> Parse<()> {
        let pos = self.token().pos;
        let metadata = self.metadata(kind, parse)?;
        self.declare(DeclarationKind::Metadata(metadata), known::EMPTY, pos);
        Ok(())
    }

    /// Parses metadata and keeps it with the function.
    fn function_metadata(&mut self, kind: MetadataKind, parse: fn(&mut Self) -> Parse<()>) -> Parse<()> {
        let metadata = self.metadata(kind, parse)?;
        self.ast.metadata.push(metadata);
        Ok(())
    }

    /// An optional `: Type`.
    #[inline]
    pub(super) fn annotation(&mut self) -> Parse<()> {
        if self.eat(Kind::Colon) { self.function_metadata(MetadataKind::Type, Self::type_reference) } else { Ok(()) }
    }

    pub(super) fn type_reference(&mut self) -> Parse<()> {
        self.word("a type")?;
        while self.eat(Kind::Dot) {
            self.word("a type")?;
        }
        if self.at(Kind::Lt) {
            self.type_arguments()?;
        }
        while self.token().continues_with(Kind::OpenBracket) {
            self.bump();
            self.expect(Kind::CloseBracket)?;
        }
        Ok(())
    }

    pub(super) fn type_list(&mut self) -> Parse<()> {
        self.type_reference()?;
        while self.eat(Kind::Comma) {
            self.type_reference()?;
        }
        Ok(())
    }

    pub(super) fn type_arguments(&mut self) -> Parse<()> {
        self.deepen()?;
        self.bump();
        self.type_list()?;
        if !matches!(self.token().kind, Kind::Gt | Kind::Shr | Kind::Ge) {
            return Err(self.expected("`,` or `>`"));
        }
        // Takes one byte, as the `>` may be the first half of `>>` or `>=`.
        self.lexer.seek(self.token().pos.offset() + 1);
        self.context.nesting -= 1;
        Ok(())
    }

    pub(super) fn signature_clauses(&mut self) -> Parse<()> {
        loop {
            if self.eat_word(known::USES) {
                self.function_metadata(MetadataKind::Uses, Self::type_list)?;
            } else if self.eat_word(known::REQUIRES) {
                self.function_metadata(MetadataKind::Requires, Self::contract)?;
            } else if self.eat_word(known::ENSURES) {
                self.function_metadata(MetadataKind::Ensures, Self::contract)?;
            } else {
                return Ok(());
            }
        }
    }

    pub(super) fn invariant(&mut self) -> Parse<()> {
        self.declared_metadata(MetadataKind::Invariant, Self::contract)
    }

    /// An expression that is never evaluated, so its assignments assign nothing.
    fn contract(&mut self) -> Parse<()> {
        let first = self.ast.names.len();
        self.head()?;
        for name in &mut self.ast.names.as_mut()[first..] {
            name.role = Role::Read;
        }
        Ok(())
    }

    /// `State::A -> State::B by method`.
    pub(super) fn transition(&mut self) -> Parse<()> {
        self.declared_metadata(MetadataKind::Transition, |parser| {
            let state = |parser: &mut Self| {
                parser.type_reference()?;
                parser.expect(Kind::Path)?;
                parser.word("a variant")
            };
            state(parser)?;
            parser.expect(Kind::Minus)?;
            parser.expect(Kind::Gt)?;
            state(parser)?;
            parser.expect_word(known::BY)?;
            parser.word("a method")?;
            Ok(())
        })
    }

    /// Whether the `@` here starts a rune, and not `@name = value`.
    pub(super) fn at_rune(&mut self) -> bool {
        self.lexer.look_ahead(|lexer| {
            lexer.advance();
            !matches!(lexer.peek().kind, Kind::Assign | Kind::Colon)
        })
    }

    /// `@rune Name(arguments)`, or an older spelling such as `@hint(inline)`.
    pub(super) fn rune(&mut self) -> Parse<()> {
        self.bump();
        if self.at(Kind::Name)
            && let name = &self.lexer.symbols[self.token().word()]
            && !["rune", "hint", "contract", "intrinsic_candidate"].contains(&name)
        {
            let what = format!("the macro `@{name}`");
            return Err(self.unsupported(&what, "hakoc has no macros; write the code out, or use `@rune` for metadata"));
        }
        self.eat_word(known::RUNE);
        self.declared_metadata(MetadataKind::Rune, |parser| {
            parser.word("the name of a rune")?;
            if !parser.token().continues_with(Kind::OpenParen) {
                return Ok(());
            }
            parser.bump();
            parser.until(Kind::CloseParen, |parser| {
                if parser.eat(Kind::String) || parser.eat(Kind::Number) { Ok(()) } else { parser.type_reference() }
            })
        })
    }
}
