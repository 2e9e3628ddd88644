//! What the TOML parser may take outside the heap for a text, judged from its tokens.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

/// The parser guesses at the number of tokens by the length, and copies strings that have escapes.
const BYTES_PER_BYTE: usize = 10;
/// A token and its event, in lists that may be half empty.
const BYTES_PER_TOKEN: usize = 96;
/// A place in a table or an array.
const BYTES_PER_VALUE: usize = 256;
/// The first node of a table's tree.
const BYTES_PER_TABLE: usize = 1280;
const STACK_PER_LEVEL: usize = 2 << 10;
const LEAST_STACK: usize = 256 << 10;
/// The parser limits brackets and the parts of a key to 80 each, and one may stand within the other.
const MAX_LEVELS: usize = 82;

pub(super) struct Cost {
    pub memory: usize,
    pub stack: usize,
}

pub(super) fn of(text: &str) -> Cost {
    let mut memory = BYTES_PER_BYTE.saturating_mul(text.len());
    let mut tables = 0;
    // The dots since the last separator. They are those of a key, unless there is one and no `=` follows it.
    let mut dots = 0;
    let mut most_dots = 0;
    for token in Source::new(text).lex() {
        memory = memory.saturating_add(BYTES_PER_TOKEN);
        match token.kind() {
            TokenKind::Dot => dots += 1,
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => tables += 1,
            separator @ (TokenKind::Equals | TokenKind::Comma | TokenKind::Newline | TokenKind::Eof) => {
                if dots > 1 || separator == TokenKind::Equals {
                    tables += dots;
                }
                if separator != TokenKind::Newline {
                    memory = memory.saturating_add(BYTES_PER_VALUE);
                }
                most_dots = most_dots.max(dots);
                dots = 0;
            }
            _ => {}
        }
    }
    let levels = tables.min(MAX_LEVELS * MAX_LEVELS.min(most_dots + 1));
    Cost {
        memory: memory.saturating_add(BYTES_PER_TABLE.saturating_mul(tables)),
        stack: LEAST_STACK + STACK_PER_LEVEL * levels,
    }
}
