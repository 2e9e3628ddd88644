//! Lexer, parser and AST.
//!
//! The parser hands out one function at a time, so that the later stages run while its nodes are in cache.

pub mod ast;
mod brackets;
mod declaration;
mod kind;
mod lexemes;
mod lexer;
mod parser;
mod precedence;
mod print;
mod split;
mod token;

pub(crate) use declaration::default_alias;
pub use declaration::{BoxKind, Declaration, DeclarationKind, FunctionKind, Metadata, MetadataKind};
pub use kind::Kind as TokenKind;
pub use lexemes::Lexeme;
pub(crate) use lexemes::lexemes;
pub(crate) use lexer::Locator;
pub(crate) use parser::{Outcome, ParseBuffers, ParsedFunction, Parser};
pub(crate) use print::{print_declaration, print_function};
pub(crate) use split::{Boundary, Chunk, split};
