//! Reads a few hundred tokens in one go.

use std::ops::{Index, IndexMut};

use fearless_simd::{Level, Simd, dispatch};

use super::pieces::{Piece, Pieces, STRETCH, is_plain_word};
use super::scan::Scanner;
use super::spellings::{KEY_BYTES, Key, Spellings, Table};
use crate::base::known;
use crate::syntax::kind::Kind;
use crate::syntax::token::{Meaning, Token};

/// A stretch, and what the key of its last piece reaches.
const WINDOW: usize = STRETCH + KEY_BYTES;
/// A batch ends after this much text, which bounds the work that is lost when the parser turns back.
const MAX_BYTES: usize = 4096;

const CAPACITY: usize = 1024;

/// Tokens in a row. There are at least two.
pub(super) struct Batch<'a> {
    tokens: &'a mut [Token; CAPACITY],
    len: usize,
}

// The remainder costs less than a bounds check.
impl Index<usize> for Batch<'_> {
    type Output = Token;

    #[inline(always)]
    fn index(&self, place: usize) -> &Token {
        &self.tokens[place % CAPACITY]
    }
}

impl IndexMut<usize> for Batch<'_> {
    #[inline(always)]
    fn index_mut(&mut self, place: usize) -> &mut Token {
        &mut self.tokens[place % CAPACITY]
    }
}

impl<'a> Batch<'a> {
    /// Two blank tokens, in a buffer that is reused.
    pub fn new(buffer: &'a mut Vec<Token>) -> Self {
        buffer.resize(CAPACITY, Token::BLANK);
        buffer[..2].fill(Token::BLANK);
        Self { tokens: buffer.first_chunk_mut().expect("it has just been given this size"), len: 2 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Keeps the last token as the first, and reads those after it. A malformed token is read alone, so that its
    /// problem is not added before the parser gets there.
    pub fn refill(&mut self, mut scanner: Scanner, spellings: &mut Spellings) {
        self[0] = self[self.len - 1];
        self.len = 1;
        self.read_on(&mut scanner, spellings);
        if self.len == 1 {
            self[1] = scanner.token(self[0].range().end);
            self.len = 2;
        }
    }

    /// Keeps the last two tokens as the first, and reads those after them that are well-formed, which may be none.
    pub fn refill_behind_two(&mut self, mut scanner: Scanner, spellings: &mut Spellings) {
        (self[0], self[1]) = (self[self.len - 2], self[self.len - 1]);
        self.len = 2;
        self.read_on(&mut scanner, spellings);
    }

    fn read_on(&mut self, scanner: &mut Scanner, spellings: &mut Spellings) {
        let start = self[self.len - 1].range().end;
        if spellings.pay_for(scanner.text) {
            self.len = dispatch!(Level::new(), simd => self.read_stretches(simd, scanner, spellings.table(), start));
        }
    }

    /// Gives the new length. It stops before a malformed token and before the end.
    #[inline(always)]
    fn read_stretches<S: Simd>(&mut self, simd: S, scanner: &mut Scanner, mut spellings: Table, start: usize) -> usize {
        let text = scanner.text.as_bytes();
        let (mut at, mut after_break, mut len) = (start, false, self.len);
        let (mut pieces, mut padded) = (Pieces::NONE, [b' '; WINDOW]);
        'stretches: while at < text.len().min(start + MAX_BYTES)
            && let Some(tokens) = self.tokens[len..].first_chunk_mut()
        {
            let window = text[at..].first_chunk().unwrap_or_else(|| pad(&text[at..], &mut padded));
            pieces.cut(simd, window, after_break);
            let mut index = 0;
            while let Some(key) = recall(simd, &pieces, &mut index, window, at, &spellings, tokens) {
                let piece = pieces.get(index);
                let range = at + usize::from(piece.start)..at + usize::from(piece.end);
                if is_plain_word(&window[piece.start.into()..piece.end.into()]) {
                    let meaning = Meaning::word(scanner.symbols.intern(&scanner.text[range.clone()]));
                    spellings.remember(key, meaning);
                    tokens[usize::from(index)] = Token::new(meaning, range, piece.starts_line);
                    index += 1;
                    continue;
                }
                let mut token = scanner.token(range.start);
                if token.kind == Kind::Error {
                    scanner.problems.pop();
                    return len + usize::from(index);
                }
                token.starts_line |= piece.starts_line;
                tokens[usize::from(index)] = token;
                index += 1;
                if token.range() != range {
                    (at, after_break, len) = (token.range().end, false, len + usize::from(index));
                    continue 'stretches;
                }
                if !token.is(known::RAW) {
                    spellings.remember(key, token.meaning());
                }
            }
            let (rest, starts_line) = pieces.rest();
            (at, after_break, len) = (at + rest, starts_line, len + usize::from(index));
        }
        len
    }
}

/// The end of a text, with blanks after it.
#[cold]
fn pad<'a>(rest: &[u8], window: &'a mut [u8; WINDOW]) -> &'a [u8; WINDOW] {
    window.fill(b' ');
    window[..rest.len()].copy_from_slice(rest);
    window
}

/// Makes the token of each piece from `index` on, for the window at `at`. It stops at a piece whose spelling is not
/// remembered, and gives its key.
#[inline(always)]
fn recall<S: Simd>(
    simd: S,
    pieces: &Pieces,
    index: &mut u8,
    window: &[u8; WINDOW],
    at: usize,
    spellings: &Table,
    tokens: &mut [Token; STRETCH],
) -> Option<Key<S>> {
    while *index < pieces.len() {
        let Piece { start, end, starts_line } = pieces.get(*index);
        let key = Key::new(simd, &window[start.into()..], end.wrapping_sub(start));
        let Some(&meaning) = spellings.recall(key) else {
            std::hint::cold_path();
            return Some(key);
        };
        tokens[usize::from(*index)] = Token::new(meaning, at + usize::from(start)..at + usize::from(end), starts_line);
        *index += 1;
    }
    None
}
