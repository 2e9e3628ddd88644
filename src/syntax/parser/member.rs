//! The members of a box, and the parts of a function.

use la_arena::Idx;

use super::item::MaybeFunction;
use super::{Context, Parse, Parser, Place};
use crate::base::{List, Pos, Symbol, known};
use crate::syntax::ast::{Block, Function, Role, Stmt};
use crate::syntax::kind::Kind;
use crate::syntax::{DeclarationKind, FunctionKind, MetadataKind};

/// What the words before a member's name say.
#[derive(Default)]
struct Modifiers {
    is_static: bool,
    is_weak: bool,
    property: Option<FunctionKind>,
}

impl Parser<'_> {
    pub(super) fn member(&mut self) -> Parse<MaybeFunction> {
        match self.token().kind {
            Kind::Semicolon | Kind::Comma => self.lexer.advance(),
            Kind::CloseBrace => {
                self.bump();
                self.in_box = self.visibility_blocks > 0;
                self.visibility_blocks = self.visibility_blocks.saturating_sub(1);
            }
            Kind::At => self.rune()?,
            Kind::Using if !self.lexer.peek().continues_with(Kind::OpenParen) => self.using()?,
            Kind::OpenBrace => return self.block_first_property(),
            _ => return self.named_member(),
        }
        Ok(None)
    }

    fn named_member(&mut self) -> Parse<MaybeFunction> {
        let mut modifiers = Modifiers::default();
        loop {
            let (word, pos) = self.word("a field, a method or `}`")?;
            let next = self.token();
            if next.kind == Kind::OpenParen {
                let kind = if modifiers.is_static { FunctionKind::StaticMethod } else { FunctionKind::Method };
                return Ok(Some((word, self.named_function(kind, pos)?)));
            }
            let names_more = next.kind.is_word() && !next.starts_line;
            match word {
                known::STATIC if names_more => modifiers.is_static = true,
                known::WEAK if names_more => modifiers.is_weak = true,
                known::GET | known::ONCE | known::BIRTH_ONCE if names_more => modifiers.property = property_kind(word),
                known::PUBLIC | known::PRIVATE | known::OVERRIDE | known::METHOD | known::FUNCTION | known::FN
                    if names_more => {}
                known::LET | known::VAR | known::DEF | known::LOCAL if names_more => {
                    self.lexer.seek(pos.offset());
                    return Err(self.foreign(if word == known::DEF {
                        "name(parameters) { … }"
                    } else {
                        "name = value"
                    }));
                }
                known::PUBLIC | known::PRIVATE if self.eat(Kind::OpenBrace) => {
                    self.visibility_blocks += 1;
                    return Ok(None);
                }
                known::INIT if self.eat(Kind::OpenBrace) => return self.field_list().map(|()| None),
                known::STATIC if next.kind == Kind::OpenBrace => {
                    self.lexer.seek(pos.offset());
                    return Err(self.unsupported("`static { }`", "give the field an initialiser: `name = value`"));
                }
                known::BIRTH | known::FINI if next.continues_with(Kind::OpenBrace) => {
                    self.lexer.seek(pos.offset());
                    return Err(self.foreign(if word == known::BIRTH { "birth() { … }" } else { "fini() { … }" }));
                }
                known::DELEGATE if names_more => return self.delegate().map(|()| None),
                known::TRANSITION if names_more => return self.transition().map(|()| None),
                known::INVARIANT if names_more => return self.invariant().map(|()| None),
                _ => return self.field(word, pos, modifiers),
            }
        }
    }

    /// A stored field or a property, after its name.
    fn field(&mut self, name: Symbol, pos: Pos, modifiers: Modifiers) -> Parse<MaybeFunction> {
        self.ast.clear();
        self.annotation()?;
        let computes = self.at(Kind::Arrow) || self.token().continues_with(Kind::OpenBrace);
        if computes || modifiers.property.is_some() {
            let kind = modifiers.property.unwrap_or(FunctionKind::Getter);
            return Ok(Some((name, self.function(kind, pos, |_| Ok(()), Self::property_body)?)));
        }
        self.declare(if modifiers.is_weak { DeclarationKind::WeakField } else { DeclarationKind::Field }, name, pos);
        if let Some(annotation) = self.ast.metadata.pop() {
            self.declare(DeclarationKind::Metadata(annotation), name, pos);
        }
        if modifiers.is_weak && self.at(Kind::Assign) {
            return Err(self.unsupported("an initialiser on a weak field", "it starts as `null`; assign it in `birth`"));
        }
        if !self.eat(Kind::Assign) {
            return Ok(None);
        }
        Ok(Some((name, self.function(FunctionKind::Initializer, pos, |_| Ok(()), Self::returned_expr)?)))
    }

    /// `{ body } as once name: Type`.
    fn block_first_property(&mut self) -> Parse<MaybeFunction> {
        self.ast.clear();
        let function = self.function(FunctionKind::Getter, self.token().pos, |_| Ok(()), Self::property_body)?;
        self.expect_word(known::AS)?;
        let (mut name, mut pos) = self.word("the property's name")?;
        if let Some(kind) = property_kind(name).filter(|_| self.token().continues_with(Kind::Name)) {
            self.ast.functions[function].kind = kind;
            (name, pos) = self.word("the property's name")?;
        }
        self.ast.functions[function].pos = pos;
        self.annotation()?;
        Ok(Some((name, function)))
    }

    /// `init { a, weak b }`, after the brace.
    fn field_list(&mut self) -> Parse<()> {
        self.until(Kind::CloseBrace, |parser| {
            let is_weak =
                parser.token().is(known::WEAK) && parser.lexer.peek().kind.is_word() && parser.eat(Kind::Name);
            let (name, pos) = parser.word("a field")?;
            parser.declare(if is_weak { DeclarationKind::WeakField } else { DeclarationKind::Field }, name, pos);
            if parser.eat(Kind::Colon) {
                parser.declared_metadata(MetadataKind::Type, Self::type_reference)?;
            }
            Ok(())
        })
    }

    /// `field exposes { a, b as c }`.
    fn delegate(&mut self) -> Parse<()> {
        let (field, _) = self.word("a field")?;
        self.expect_word(known::EXPOSES)?;
        self.expect(Kind::OpenBrace)?;
        self.until(Kind::CloseBrace, |parser| {
            let method = parser.word("a method")?;
            let (name, pos) = if parser.eat_word(known::AS) { parser.word("a name for the method")? } else { method };
            parser.declare(DeclarationKind::Delegate(field, method.0), name, pos);
            Ok(())
        })
    }

    /// A method or a top-level function, from its `(`.
    pub(super) fn named_function(&mut self, kind: FunctionKind, pos: Pos) -> Parse<Idx<Function>> {
        self.ast.clear();
        self.function(kind, pos, Self::signature, |parser| {
            if parser.in_box && parser.in_interface && !parser.at(Kind::OpenBrace) {
                return Ok(List::EMPTY);
            }
            parser.with_handlers(Self::block)
        })
    }

    pub(super) fn function(
        &mut self,
        kind: FunctionKind,
        pos: Pos,
        parameters: impl FnOnce(&mut Self) -> Parse<()>,
        body: impl FnOnce(&mut Self) -> Parse<Block>,
    ) -> Parse<Idx<Function>> {
        let first = self.ast.names.len();
        let (params, body) = self.scoped(|parser| {
            let Context { nesting, scope_depth, .. } = parser.context;
            parser.context = Context { nesting, scope_depth, ..Context::default() };
            let has_receiver = parser.in_box && kind != FunctionKind::Lambda;
            parser.introduce(if has_receiver { known::ME } else { known::EMPTY }, pos, Role::ReadOnly);
            parameters(parser)?;
            let count = parser.ast.names[List::new(first..parser.ast.names.len())]
                .iter()
                .skip(1)
                .take_while(|name| name.role == Role::Parameter)
                .count();
            Ok((List::new(first..first + 1 + count), body(parser)?))
        })?;
        let names = List::new(first..self.ast.names.len());
        Ok(self.ast.functions.alloc(Function { kind, pos, params, names, body }))
    }

    /// `(a, b: Type): Type`, and the clauses after it.
    pub(super) fn signature(&mut self) -> Parse<()> {
        self.expect(Kind::OpenParen)?;
        self.until(Kind::CloseParen, |parser| {
            let (name, pos) = parser.name("a parameter or `)`")?;
            parser.introduce(name, pos, Role::Parameter);
            parser.annotation()
        })?;
        self.annotation()?;
        self.signature_clauses()
    }

    fn property_body(&mut self) -> Parse<Block> {
        let body = self.with_handlers(|parser| {
            if parser.eat(Kind::Arrow) { parser.at_place(Place::Property, Self::returned_expr) } else { parser.block() }
        })?;
        self.take_last_value(body, Stmt::Return);
        Ok(body)
    }

    fn returned_expr(&mut self) -> Parse<Block> {
        let value = self.expr()?;
        Ok(self.block_of(Stmt::Return(value)))
    }
}

fn property_kind(word: Symbol) -> Option<FunctionKind> {
    match word {
        known::GET => Some(FunctionKind::Getter),
        known::ONCE => Some(FunctionKind::Once),
        known::BIRTH_ONCE => Some(FunctionKind::BirthOnce),
        _ => None,
    }
}
