//! Turns text into tokens.
//!
//! [`scan`] defines the tokens. Going through it for each would take a branch that cannot be predicted, so the lexer
//! reads ahead in [batches](batch): [`pieces`] guesses where tokens start and end, and [`spellings`] remembers what the
//! scanner made of the same bytes before.

mod batch;
mod literal;
mod pieces;
mod scan;
mod spellings;
#[cfg(test)]
mod tests;

use self::batch::Batch;
use self::scan::Scanner;
use self::spellings::Spellings;
use super::kind::Kind;
use super::token::{Meaning, Token};
use crate::base::{Constant, Interner, Location, Pos, Problem, Source, Span};

/// What a lexer reuses from file to file.
#[derive(Default)]
pub(super) struct LexBuffers {
    spellings: Spellings,
    scratch: String,
    tokens: Vec<Token>,
}

impl LexBuffers {
    /// Makes the buffers fit for another interner.
    pub fn forget_symbols(&mut self) {
        self.spellings.clear();
    }
}

/// A cursor over the tokens of a text. A malformed one adds its problem when it becomes the current token.
pub(super) struct Lexer<'a> {
    pub text: &'a str,
    pub symbols: &'a mut Interner,
    pub problems: &'a mut Vec<Problem>,
    /// Where strings with escapes and composed names are put together.
    pub scratch: &'a mut String,
    spellings: &'a mut Spellings,
    batch: Batch<'a>,
    /// The place of the current token in `batch`. The token before it is there too.
    place: usize,
    batches_read: usize,
}

impl<'a> Lexer<'a> {
    /// A lexer before its first token; call [`Self::seek`].
    pub fn new(
        text: &'a str,
        symbols: &'a mut Interner,
        problems: &'a mut Vec<Problem>,
        buffers: &'a mut LexBuffers,
    ) -> Self {
        let LexBuffers { spellings, scratch, tokens } = buffers;
        Self { text, symbols, problems, scratch, spellings, batch: Batch::new(tokens), place: 1, batches_read: 0 }
    }

    /// The current token.
    #[inline(always)]
    pub fn token(&self) -> Token {
        self.batch[self.place]
    }

    /// Moves to the next token.
    #[inline(always)]
    pub fn advance(&mut self) {
        self.place += 1;
        if self.place == self.batch.len() {
            self.read_batch();
        }
    }

    #[cold]
    #[inline(never)]
    fn read_batch(&mut self) {
        let Self { text, symbols, problems, scratch, .. } = self;
        self.batch.refill(Scanner { text, symbols, problems, scratch }, self.spellings);
        self.place = 1;
        self.batches_read += 1;
    }

    /// Makes the first token at or after `offset` the current one.
    pub fn seek(&mut self, offset: usize) {
        let Self { text, symbols, problems, scratch, .. } = self;
        let token = Scanner { text, symbols, problems, scratch }.token(offset);
        self.replace(offset as u32, token);
    }

    /// Goes on from another token, and keeps what has been read of the text after it.
    fn replace(&mut self, previous_end: u32, token: Token) {
        match (self.place..self.batch.len()).find(|&place| self.batch[place].end == token.end) {
            Some(place) => self.place = place,
            None => self.drop_batch(),
        }
        self.batch[self.place - 1].end = previous_end;
        self.batch[self.place] = token;
    }

    fn drop_batch(&mut self) {
        self.place = 1;
        self.batch.truncate(2);
    }

    /// The token after the current one.
    #[inline]
    pub fn peek(&mut self) -> Token {
        if self.place + 1 == self.batch.len() {
            return self.peek_into_next_batch();
        }
        self.batch[self.place + 1]
    }

    #[cold]
    #[inline(never)]
    fn peek_into_next_batch(&mut self) -> Token {
        let Self { text, symbols, problems, scratch, .. } = self;
        self.batch.refill_behind_two(Scanner { text, symbols, problems, scratch }, self.spellings);
        self.place = 1;
        self.batches_read += 1;
        if self.batch.len() > 2 {
            return self.batch[2];
        }
        self.look_ahead(|lexer| {
            lexer.advance();
            lexer.token()
        })
    }

    /// From a `(`, moves over what may be a list of parameters and gives the token after its `)`.
    pub fn after_parameters(&mut self) -> Option<Token> {
        use Kind::*;
        loop {
            self.advance();
            match self.token().kind {
                CloseParen => return Some(self.peek()),
                Name | Null | Comma | Colon | Dot | Lt | Gt | Shr | OpenBracket | CloseBracket => {}
                _ => return None,
            }
        }
    }

    /// Runs `scan`, and then returns to the current token.
    pub fn look_ahead<T>(&mut self, scan: impl FnOnce(&mut Self) -> T) -> T {
        let place = self.place;
        let previous_end = self.previous_end();
        let token = self.token();
        let batches_read = self.batches_read;
        let problems = self.problems.len();
        let result = scan(self);
        self.place = place;
        if self.batches_read != batches_read {
            self.drop_batch();
            self.replace(previous_end, token);
            self.problems.truncate(problems);
        }
        result
    }

    fn previous_end(&self) -> u32 {
        self.batch[self.place - 1].end
    }

    /// The text up to the end of the token before the current one.
    pub fn text_behind(&self) -> &'a str {
        &self.text[..self.previous_end() as usize]
    }

    /// Reads the unquoted target of a `using`, which may hold `-` and `/`, as the current token.
    pub fn module_name(&mut self) {
        let start = self.token().pos.offset();
        let rest = &self.text[start..];
        let len = rest.find(|c: char| !(unicode_ident::is_xid_continue(c) || matches!(c, '.' | '/' | '-')));
        let name = &rest[..len.unwrap_or(rest.len())];
        let name = &name[..name.as_bytes().array_windows().position(|pair| pair == b"//").unwrap_or(name.len())];
        if !name.is_empty() {
            let meaning = Meaning::name(self.symbols.intern(name));
            self.replace(self.previous_end(), Token::new(meaning, start..start + name.len(), self.token().starts_line));
        }
    }

    /// After a prefix `-`: if the current token is too large only because it lacks that sign, as in `-128i8`,
    /// makes it the negative number.
    pub fn reread_as_smallest_integer(&mut self) -> bool {
        if self.token().kind != Kind::Error {
            return false;
        }
        let Some(value) = literal::smallest_integer(&self.text[self.token().range()]) else { return false };
        self.problems.pop();
        let meaning = Meaning::literal(Kind::Number, Constant::int(value, self.symbols));
        self.batch[self.place] = Token::new(meaning, self.token().range(), self.token().starts_line);
        true
    }
}

/// Finds where the token at a position ends, by reading it again.
pub(crate) struct Locator {
    /// Only the extent of a token matters, so the reserved words need not be known.
    symbols: Interner,
}

impl Default for Locator {
    fn default() -> Self {
        Self { symbols: Interner::without_known_symbols() }
    }
}

impl Locator {
    pub fn locate(&mut self, source: &Source, pos: Pos) -> Location {
        // No excerpt shows more, and a token may be huge.
        const LONGEST: usize = 4096;
        let start = source.text().floor_char_boundary(pos.offset());
        let text = &source.text()[..source.text().floor_char_boundary(start + LONGEST)];
        let (problems, scratch) = &mut Default::default();
        let token = Scanner { text, symbols: &mut self.symbols, problems, scratch }.token(start);
        source.locate(Span::new(if token.pos.offset() == start { token.range() } else { start..start }))
    }
}
