//! The top level of a file: imports, types, functions and script statements.

use la_arena::Idx;

use super::{Context, Parse, Parser};
use crate::base::{Code, ConstantKind, List, Pos, Problem, Symbol, UnaryOp, known};
use crate::syntax::ast::{Expr, ExprId, Function, Role};
use crate::syntax::kind::Kind;
use crate::syntax::{BoxKind, DeclarationKind, FunctionKind, MetadataKind, default_alias};

/// The name and the tree of the function that a declaration holds, if it holds one.
pub(super) type MaybeFunction = Option<(Symbol, Idx<Function>)>;

impl Parser<'_> {
    pub(super) fn item(&mut self) -> Parse<MaybeFunction> {
        let token = self.token();
        match token.kind {
            Kind::Semicolon => self.expect(Kind::Semicolon)?,
            Kind::Using => self.using()?,
            Kind::At if self.at_rune() => self.rune()?,
            Kind::Name if token.word() > known::WEAK && self.at_function_header() => return self.free_function(),
            Kind::Name if self.lexer.peek().continues_with(Kind::Name) => return self.declaration(),
            _ => self.script_statement()?,
        }
        Ok(None)
    }

    /// At two names in a row.
    fn declaration(&mut self) -> Parse<MaybeFunction> {
        let is_static = self.eat_word(known::STATIC);
        match (self.token().word(), is_static) {
            (known::BOX, false) => self.box_header(BoxKind::Instance)?,
            (known::BOX, true) | (known::FLOW, false) => self.box_header(BoxKind::Static)?,
            (known::CONST, true) => self.table()?,
            (known::FUNCTION | known::FN, _) => {
                self.bump();
                return self.free_function();
            }
            (_, true) => return Err(self.expected("`box`, `const` or `function`")),
            (known::INTERFACE, _) => {
                if self.lexer.peek().is(known::BOX) {
                    self.bump();
                }
                self.box_header(BoxKind::Interface)?;
            }
            (known::RECORD, _) => self.record()?,
            (known::ENUM, _) => self.enumeration()?,
            (known::BRAND, _) => self.named_type(BoxKind::Brand, Kind::Colon)?,
            (known::TYPE, _) => self.named_type(BoxKind::Alias, Kind::Assign)?,
            _ => self.script_statement()?,
        }
        Ok(None)
    }

    pub(super) fn using(&mut self) -> Parse<()> {
        self.bump();
        if !self.at(Kind::String) && !self.token().starts_line {
            self.lexer.module_name();
        }
        let (target, pos) = match self.token().value().as_string().filter(|_| self.at(Kind::String)) {
            Some(path) => (path, self.bump()),
            None => self.name("a module name or a quoted path")?,
        };
        let alias = if self.eat_word(known::AS) {
            self.name("an alias")?.0
        } else {
            let scratch = &mut *self.lexer.scratch;
            let symbols = &mut *self.lexer.symbols;
            scratch.clear();
            scratch.push_str(default_alias(&symbols[target]));
            symbols.intern(scratch)
        };
        self.declare(DeclarationKind::Using(alias), target, pos);
        Ok(())
    }

    /// `KEYWORD Name<T>`.
    fn type_header(&mut self, kind: BoxKind) -> Parse<Symbol> {
        self.bump();
        let (name, pos) = self.name("a name")?;
        if matches!(name, known::ENV | known::HOSTBRIDGE | known::MIR) {
            let message = format!("`{}` is the name of a built-in namespace", &self.lexer.symbols[name]);
            self.report(Problem::new(Code::Redeclared, pos, message));
        }
        self.declare(DeclarationKind::Box(kind), name, pos);
        if self.at(Kind::Lt) {
            self.declared_metadata(MetadataKind::TypeParameters, Self::type_arguments)?;
        }
        Ok(name)
    }

    /// Up to the `{`; the members are parsed one by one from there.
    fn box_header(&mut self, kind: BoxKind) -> Parse<()> {
        let name = self.type_header(kind)?;
        if self.token().is(known::EXTENDS) {
            return Err(self.foreign("box Child from Parent"));
        }
        if self.eat_word(known::FROM) {
            let (parent, pos) = self.name("the name of a box")?;
            self.declare(DeclarationKind::Parent, parent, pos);
        }
        if self.eat_word(known::INTERFACE) {
            self.declared_metadata(MetadataKind::Implements, Self::type_list)?;
        }
        self.expect(Kind::OpenBrace)?;
        self.in_box = true;
        self.in_interface = kind == BoxKind::Interface;
        self.owner = Some(name);
        Ok(())
    }

    fn named_type(&mut self, kind: BoxKind, separator: Kind) -> Parse<()> {
        self.type_header(kind)?;
        self.expect(separator)?;
        self.declared_metadata(MetadataKind::Type, Self::type_reference)
    }

    fn record(&mut self) -> Parse<()> {
        self.type_header(BoxKind::Record)?;
        self.expect(Kind::OpenBrace)?;
        self.typed_fields()
    }

    /// `name: Type`s up to the `}`.
    fn typed_fields(&mut self) -> Parse<()> {
        self.until(Kind::CloseBrace, |parser| {
            let (name, pos) = parser.word("a field")?;
            if name == known::INVARIANT && !parser.at(Kind::Colon) {
                return parser.invariant();
            }
            parser.declare(DeclarationKind::Field, name, pos);
            parser.expect(Kind::Colon)?;
            parser.declared_metadata(MetadataKind::Type, Self::type_reference)
        })
    }

    fn enumeration(&mut self) -> Parse<()> {
        let owner = self.type_header(BoxKind::Enum)?;
        self.expect(Kind::OpenBrace)?;
        self.until(Kind::CloseBrace, |parser| {
            let (name, pos) = parser.word("a variant")?;
            let name = parser.qualify(owner, name);
            parser.declare(DeclarationKind::Box(BoxKind::Variant), name, pos);
            if parser.eat(Kind::OpenBrace) {
                parser.typed_fields()?;
            } else if parser.eat(Kind::OpenParen) {
                let mut count = 0_u32;
                parser.until(Kind::CloseParen, |parser| {
                    let field = parser.lexer.symbols.intern(itoa::Buffer::new().format(count));
                    count += 1;
                    parser.declare(DeclarationKind::Field, field, parser.token().pos);
                    parser.declared_metadata(MetadataKind::Type, Self::type_reference)
                })?;
            }
            Ok(())
        })
    }

    fn table(&mut self) -> Parse<()> {
        self.named_type(BoxKind::Table, Kind::Colon)?;
        self.expect(Kind::Assign)?;
        self.expect(Kind::OpenBracket)?;
        self.until(Kind::CloseBracket, |parser| {
            parser.ast.clear();
            let pos = parser.token().pos;
            let entry = parser.expr()?;
            match parser.fold(entry).map(u16::try_from) {
                Some(Ok(value)) => parser.declare(DeclarationKind::Entry(value), known::EMPTY, pos),
                _ => {
                    let message = "a table entry must be a constant integer from 0 to 65535";
                    parser.report(Problem::new(Code::BadConstant, pos, message));
                }
            }
            Ok(())
        })
    }

    /// The value of a constant integer expression.
    fn fold(&mut self, mut expr: ExprId) -> Option<i64> {
        let base = self.pending.exprs.len();
        while let Expr::Binary(_, left, _) = self.ast.exprs[expr] {
            self.pending.exprs.push(expr);
            expr = left;
        }
        let mut value = match self.ast.exprs[expr] {
            Expr::Unary(UnaryOp::Neg, operand) => self.fold(operand).map(i64::wrapping_neg),
            Expr::Literal(literal) => match literal.kind(self.lexer.symbols) {
                ConstantKind::Int(value) => Some(value),
                _ => None,
            },
            _ => None,
        };
        for link in (base..self.pending.exprs.len()).rev() {
            if let Expr::Binary(op, _, right) = self.ast.exprs[self.pending.exprs[link]] {
                value = value.zip(self.fold(right)).and_then(|(left, right)| op.on_ints(left, right));
            }
        }
        self.pending.exprs.truncate(base);
        value
    }

    /// Whether the name here starts `name(…) {`, not a call.
    fn at_function_header(&mut self) -> bool {
        self.lexer.look_ahead(|lexer| {
            lexer.advance();
            let opens = lexer.token().kind == Kind::OpenParen;
            opens && lexer.after_parameters().is_some_and(|next| next.continues_with(Kind::OpenBrace))
        })
    }

    fn free_function(&mut self) -> Parse<MaybeFunction> {
        let (name, pos) = self.name("the function's name")?;
        Ok(Some((name, self.named_function(FunctionKind::Free, pos)?)))
    }

    fn script_statement(&mut self) -> Parse<()> {
        std::mem::swap(&mut self.ast, self.script_ast);
        self.context = self.script.unwrap_or_else(|| {
            self.ast.clear();
            self.mention(known::EMPTY, self.token().pos, Role::ReadOnly);
            Context::default()
        });
        let before = self.context;
        let errors = self.syntax_errors;
        if self.pending.stmts.last().is_some_and(|last| self.always_leaves(last)) && !self.at(Kind::Semicolon) {
            self.note_unreachable();
        }
        let result = self.statement();
        // An error leaves the context of the place where it happened.
        self.script = Some(if result.is_ok() { self.context } else { before });
        self.script_has_errors |= self.syntax_errors > errors;
        std::mem::swap(&mut self.ast, self.script_ast);
        result
    }

    /// The top-level statements as a function in their own tree, the first time that it is called.
    pub(super) fn finish_script(&mut self) -> Option<Idx<Function>> {
        if self.script.take().is_none() || self.script_has_errors || self.gave_up {
            return None;
        }
        std::mem::swap(&mut self.ast, self.script_ast);
        self.outcome.has_script = true;
        self.owner = None;
        let pos = self.ast.names.values().next().map_or(Pos(0), |receiver| receiver.pos);
        let params = List::new(0..1);
        let names = List::new(0..self.ast.names.len());
        let body = self.finish_block(0);
        self.declare(DeclarationKind::Function(FunctionKind::Script), known::EMPTY, pos);
        let root = self.ast.functions.alloc(Function { kind: FunctionKind::Script, pos, params, names, body });
        std::mem::swap(&mut self.ast, self.script_ast);
        Some(root)
    }
}
