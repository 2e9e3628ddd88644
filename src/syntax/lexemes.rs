//! The tokens of a whole text, for tools.

use super::ParseBuffers;
use super::kind::Kind;
use super::lexer::Lexer;
use crate::base::{Interner, Pos, Span};

/// A token and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lexeme {
    /// What it is. The unquoted target of a `using` is one name.
    pub kind: Kind,
    /// Its bytes.
    pub span: Span,
    /// Whether a line break stands between it and the token before.
    pub starts_line: bool,
}

/// Every token of a text. Only the parser can tell where the target of a `using` stands, so those are given, in order.
pub(crate) fn lexemes(
    text: &str,
    mut import_targets: &[Pos],
    symbols: &mut Interner,
    buffers: &mut ParseBuffers,
) -> Vec<Lexeme> {
    let mut all = Vec::new();
    let mut problems = Vec::new();
    let mut lexer = Lexer::new(text, symbols, &mut problems, &mut buffers.lexing);
    lexer.seek(0);
    while lexer.token().kind != Kind::End {
        if let [target, later @ ..] = import_targets
            && *target <= lexer.token().pos
        {
            import_targets = later;
            if lexer.token().kind != Kind::String && !lexer.token().starts_line {
                lexer.module_name();
            }
        }
        let token = lexer.token();
        all.push(Lexeme { kind: token.kind, span: Span::new(token.range()), starts_line: token.starts_line });
        lexer.advance();
    }
    all
}
