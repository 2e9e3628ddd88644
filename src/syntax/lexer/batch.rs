//! Reads a few hundred tokens in one go.

use std::ops::{Index, IndexMut};

use fearless_simd::{Level, Simd, dispatch};

use super::pieces::{BLOCK, Piece, Pieces};
use super::scan::Scanner;
use super::spellings::{KEY_BYTES, Key, Spellings, Table};
use crate::base::known;
use crate::syntax::token::{Kind, Token};

/// A block, and what the key of its last piece reaches.
const WINDOW: usize = BLOCK + KEY_BYTES;
/// A batch ends after this much text, which bounds the work that is lost when the parser turns back.
const MAX_BYTES: usize = 4096;

const CAPACITY: usize = 1024;

/// Tokens in a row. There are at least two.
pub(super) struct Batch {
    tokens: [Token; CAPACITY],
    len: usize,
}

impl Default for Batch {
    fn default() -> Self {
        Self { tokens: [Token::BLANK; CAPACITY], len: 2 }
    }
}

// The remainder costs less than a bounds check.
impl Index<usize> for Batch {
    type Output = Token;

    #[inline(always)]
    fn index(&self, place: usize) -> &Token {
        &self.tokens[place % CAPACITY]
    }
}

impl IndexMut<usize> for Batch {
    #[inline(always)]
    fn index_mut(&mut self, place: usize) -> &mut Token {
        &mut self.tokens[place % CAPACITY]
    }
}

impl Batch {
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
        let start = self[0].range().end;
        self.len = 1;
        if scanner.text.len() - start >= WINDOW && spellings.pay_for(scanner.text) {
            self.len = dispatch!(Level::new(), simd => self.read_blocks(simd, &mut scanner, spellings.table(), start));
        }
        if self.len == 1 {
            self[1] = scanner.token(start);
            self.len = 2;
        }
    }

    /// Gives the new length. It stops before a malformed token, and where the rest of the text is less than a window.
    #[inline(always)]
    fn read_blocks<S: Simd>(&mut self, simd: S, scanner: &mut Scanner, mut spellings: Table, start: usize) -> usize {
        let text = scanner.text.as_bytes();
        let text = &text[..text.len().min(start + MAX_BYTES)];
        let window_at = |at: usize| text.get(at..).and_then(<[u8]>::first_chunk::<WINDOW>);
        let (mut at, mut len) = (start, self.len);
        let Some(mut window) = window_at(at) else { return len };
        let mut pieces = Pieces::of(simd, window, false);
        'blocks: while len + BLOCK <= CAPACITY {
            // The next block is cut first, so that it is ready when the end of this one is mispredicted.
            let (next_at, after_break) = pieces.rest();
            let next_window = window_at(at + next_at);
            let next_pieces = Pieces::of(simd, next_window.unwrap_or(window), after_break);
            while let Some(Piece { range: in_block, starts_line }) = pieces.next() {
                let bytes = window[in_block.start..].first_chunk().expect("a window holds the key of any piece");
                let key = Key::new(*bytes, in_block.end - in_block.start);
                let range = at + in_block.start..at + in_block.end;
                if let Some(meaning) = spellings.recall(key) {
                    self[len] = Token::new(meaning, range, starts_line);
                    len += 1;
                    continue;
                }

                std::hint::cold_path();
                let mut token = if range.len() > 1 && pieces.is_plain_word(in_block) {
                    Token::new(scanner.known_word(range.clone()), range.clone(), false)
                } else {
                    scanner.token(range.start)
                };
                if token.kind == Kind::Error {
                    scanner.problems.pop();
                    break 'blocks;
                }
                token.starts_line |= starts_line;
                self[len] = token;
                len += 1;
                if token.range() != range {
                    at = token.range().end;
                    let Some(rest) = window_at(at) else { break 'blocks };
                    (window, pieces) = (rest, Pieces::of(simd, rest, false));
                    continue 'blocks;
                }
                if !token.is(known::RAW) {
                    spellings.remember(key, token.meaning());
                }
            }
            let Some(next_window) = next_window else { break };
            (at, window, pieces) = (at + next_at, next_window, next_pieces);
        }
        len
    }
}
