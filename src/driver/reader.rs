//! The lexer and the parser on their own, for tools that work on the text of one file.

use crate::base::limits::MAX_ERRORS_PER_FILE;
use crate::base::{Diagnostic, Diagnostics, Interner, Problem, Source};
use crate::modules::load_text;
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

    /// The text of the symbols in all that has been read.
    pub fn symbols(&self) -> &Interner {
        &self.symbols
    }

    /// Parses the loaded text, and shows each function that has no error.
    fn parse(&mut self, mut visit: impl FnMut(ParsedFunction)) -> (Vec<Declaration>, Vec<Problem>) {
        let (mut declarations, mut problems) = (Vec::new(), Vec::new());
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
