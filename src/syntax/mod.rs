//! Lexer, parser and AST.

mod declaration;

pub use declaration::{BoxKind, Declaration, DeclarationKind, FunctionKind, Metadata, MetadataKind};

pub(crate) fn token_span(_text: &str, pos: crate::base::Pos) -> crate::base::Span {
    crate::base::Span::new(pos.offset()..pos.offset() + 1)
}
