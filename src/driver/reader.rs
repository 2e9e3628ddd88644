//! The lexer and the parser on their own, for tools that work on the text of one file.

use std::collections::BTreeMap;

use crate::base::limits::MAX_ERRORS_PER_FILE;
use crate::base::{Code, Diagnostic, Diagnostics, Interner, Pos, Problem, Source, known};
use crate::modules::load_text;
use crate::resolve::{Bindings, Resolver};
use crate::syntax::ast::{Ast, Name, PatternKind, Role};
use crate::syntax::{
    Chunk, Declaration, DeclarationKind, Lexeme, Locator, Metadata, ParseBuffers, ParsedFunction, Parser, lexemes,
};

/// Parses texts, one after another, without their imports. Positions count from after any byte-order mark.
///
/// ```
/// let mut reader = hakoc::Reader::default();
/// let syntax = reader.read("point.hako", "box Point { x }");
/// assert_eq!(syntax.tokens.len(), 5);
/// assert_eq!(&reader.symbols()[syntax.declarations[0].name], "Point");
/// ```
#[derive(Default)]
pub struct Reader {
    source: Source,
    symbols: Interner,
    buffers: ParseBuffers,
}

/// What a text consists of, as far as its errors let one tell.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Syntax {
    /// Every token. Only white space and comments stand between them.
    pub tokens: Vec<Lexeme>,
    /// What is declared outside the bodies of functions.
    pub declarations: Vec<Declaration>,
    /// The types, contracts and runes of both declarations and functions, in the order of the text.
    pub metadata: Vec<Metadata>,
    /// The syntax errors, if there are any.
    pub errors: Option<Diagnostics>,
}

/// An occurrence of a variable's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mention {
    /// Where it stands.
    pub pos: Pos,
    /// Where the variable is declared.
    pub declared: Pos,
    /// Whether it is also the name of a field, as in the pattern `Point { x }`.
    pub names_field: bool,
}

impl Reader {
    /// Reads a text. Its name appears in errors.
    pub fn read(&mut self, name: &str, text: &str) -> Syntax {
        if let Err(error) = load_text(name.as_ref(), text, &mut self.source) {
            return Syntax { errors: Some(error.into()), ..Syntax::default() };
        }
        let mut metadata = Vec::new();
        let (declarations, mut problems) = self.parse(|function| metadata.extend(&function.ast.metadata));
        let mut import_targets = Vec::new();
        for declaration in &declarations {
            match declaration.kind {
                DeclarationKind::Metadata(declared) => metadata.push(declared),
                DeclarationKind::Using(_) => import_targets.push(declaration.pos),
                _ => {}
            }
        }
        metadata.sort_by_key(|metadata: &Metadata| metadata.span.start);
        let tokens = lexemes(self.source.text(), &import_targets, &mut self.symbols, &mut self.buffers);

        problems.sort_by_key(|problem| problem.pos);
        problems.dedup_by_key(|problem| (problem.pos, problem.code));
        problems.truncate(MAX_ERRORS_PER_FILE);
        let errors = (!problems.is_empty()).then(|| self.diagnostics(problems));
        Syntax { tokens, declarations, metadata, errors }
    }

    /// Every occurrence of a variable other than `me`, in the order of the text. A function with a syntax error, or
    /// with a variable that is declared twice, has none.
    pub fn mentions(&mut self, text: &str) -> Vec<Mention> {
        let mut mentions = BTreeMap::new();
        let mut resolver = Resolver::default();
        let mut bindings = Bindings::default();
        if load_text("".as_ref(), text, &mut self.source).is_err() {
            return Vec::new();
        }
        self.parse(|ParsedFunction { ast, symbols, .. }| {
            let mut problems = Vec::new();
            resolver.resolve(ast, symbols, &mut bindings, &mut problems);
            if problems.iter().any(|problem| problem.code == Code::Redeclared) {
                return;
            }
            // Of two names at one position, as in `guard let`, the later counts.
            for (id, &Name { symbol, pos, .. }) in ast.names.iter() {
                if let Some(binding) = bindings.of(id).filter(|_| !matches!(symbol, known::ME | known::EMPTY)) {
                    mentions.insert(pos, Mention { pos, declared: bindings[binding].pos, names_field: false });
                }
            }
            let records = ast.patterns.values().filter(|pattern| matches!(pattern.kind, PatternKind::Record(_)));
            for name in records.flat_map(|pattern| &ast.names[pattern.bindings]) {
                mentions.entry(name.pos).and_modify(|mention| mention.names_field = true);
            }
        });
        mentions.into_values().collect()
    }

    /// The variables that are in scope where a text breaks off, with `me` in a box.
    pub fn variables_at_end(&mut self, text: &str) -> Vec<String> {
        // The trees must hold nothing of an earlier text.
        self.buffers = ParseBuffers::default();
        if load_text("".as_ref(), text, &mut self.source).is_ok() {
            self.parse(|_| {});
        }
        let open = self.buffers.last_trees().into_iter().map(open_variables).find(|open| !open.is_empty());
        let named = open.into_iter().flatten().filter(|name| name.symbol != known::EMPTY);
        named.map(|name| self.symbols[name.symbol].to_owned()).collect()
    }

    /// The text of the symbols in all that has been read.
    pub fn symbols(&self) -> &Interner {
        &self.symbols
    }

    /// Parses the loaded text, and shows each function that has no error.
    fn parse(&mut self, mut visit: impl FnMut(ParsedFunction)) -> (Vec<Declaration>, Vec<Problem>) {
        let mut declarations = Vec::new();
        let mut problems = Vec::new();
        let Self { source, symbols, buffers } = self;
        super::worker::with_room_to_nest(|| {
            let mut parser =
                Parser::new(source.text(), Chunk::WHOLE, buffers, symbols, &mut declarations, &mut problems);
            while let Some(function) = parser.next_function() {
                visit(function);
            }
            parser.finish();
        });
        (declarations, problems)
    }

    fn diagnostics(&self, problems: Vec<Problem>) -> Diagnostics {
        let mut locator = Locator::default();
        let locate = |problem| Diagnostic::of_problem(problem, |pos| locator.locate(&self.source, pos));
        Diagnostics(problems.into_iter().map(locate).collect())
    }
}

/// The declarations whose scopes have not ended.
fn open_variables(ast: &Ast) -> Vec<Name> {
    let mut open: Vec<Name> = Vec::new();
    for &name in ast.names.values() {
        match name.role {
            Role::Read | Role::Write | Role::WriteInExpr | Role::ProtectedWrite => {}
            Role::EndScope => while open.pop_if(|declared| declared.depth >= name.depth).is_some() {},
            Role::Local | Role::KeptLocal | Role::Reopen | Role::Parameter | Role::ReadOnly => open.push(name),
        }
    }
    open
}
