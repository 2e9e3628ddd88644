//! Cuts 64 bytes into pieces that are likely to be tokens, with a bit for each byte and no branch, as simdjson does.
//!
//! A piece is a run of word characters, a run of operator characters, a string in double quotes, or one delimiter.
//! It may hold several tokens, or a part of one. But where the bytes of a piece are once a whole token, they are that
//! token wherever they are a piece, because nothing that could make it longer stands after one. The exception is
//! the `r` of a raw string.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

pub(super) const BLOCK: usize = 64;

/// The pieces that end within a block, by their offsets in it.
pub(super) struct Pieces {
    firsts: u64,
    lasts: u64,
    /// The first bytes that have a line break between them and the piece before.
    line_starts: u64,
    /// The bytes that are ASCII letters, digits or `_`.
    word_bytes: u64,
    digits: u64,
    /// Whether the block ends in blanks with a line break among them.
    ends_in_break: bool,
}

pub(super) struct Piece {
    pub range: Range<usize>,
    pub starts_line: bool,
}

impl Pieces {
    /// Cuts the first block of a text that starts between two tokens, which may be `after_break` of a line.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, text: &[u8], after_break: bool) -> Self {
        let bytes = u8x64::from_slice(simd, &text[..BLOCK]);
        let is_digit = (bytes - b'0').simd_le(9);
        let is_letter = ((bytes | 0x20) - b'a').simd_le(b'z' - b'a');
        let is_bracket = (bytes | 1).simd_eq(b')') | bytes.simd_eq(b'[') | (bytes | 0x20).simd_eq(b'}');
        let digits = is_digit.to_bitmask();
        let word_bytes = (is_letter | bytes.simd_eq(b'_')).to_bitmask() | digits;
        let words = word_bytes | bytes.simd_ge(0x80).to_bitmask();
        let breaks = (bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r')).to_bitmask();
        let blanks = (bytes.simd_eq(b' ') | bytes.simd_eq(b'\t')).to_bitmask() | breaks;
        let quotes = bytes.simd_eq(b'"').to_bitmask() & !(bytes.simd_eq(b'\\').to_bitmask() << 1);
        // `{` counts as an operator, for the sake of `%{`.
        let delimiters = (is_bracket | bytes.simd_eq(b',') | bytes.simd_eq(b';')).to_bitmask() | quotes;
        let operators = !(words | blanks | delimiters);
        let points = bytes.simd_eq(b'.').to_bitmask() & digits << 1;
        let quoted = running_parity(quotes);

        let follows_in_piece = words & words << 1 | operators & operators << 1 | points | quoted << 1;
        let gaps = blanks & !quoted;
        // Adding a break to the gap that holds it carries a bit to the byte after that gap.
        let (carried, ends_in_break) = gaps.overflowing_add(breaks & gaps | u64::from(after_break));
        let firsts = !gaps & !follows_in_piece;
        let mut lasts = !gaps & !follows_in_piece >> 1;
        if follows_in_piece == !1 {
            // One piece fills the block, and has to end somewhere.
            lasts = 1 << (BLOCK - 1);
        }
        Self { firsts, lasts, line_starts: carried, word_bytes, digits, ends_in_break }
    }

    /// Whether a piece is a word of ASCII characters that ends within the block.
    #[inline(always)]
    pub fn is_plain_word(&self, Range { start, end }: Range<usize>) -> bool {
        let len = (self.word_bytes >> start).trailing_ones() as usize;
        start + len == end && end < BLOCK && self.digits >> start & 1 == 0
    }

    /// Where the next block starts, which is at the piece that does not end in this one, and whether that is after
    /// a line break.
    #[inline(always)]
    pub fn rest(&self) -> (usize, bool) {
        let unfinished = self.firsts & !u64::MAX.unbounded_shr(self.lasts.leading_zeros());
        (unfinished.trailing_zeros() as usize, (unfinished & self.line_starts != 0) | self.ends_in_break)
    }
}

impl Iterator for Pieces {
    type Item = Piece;

    #[inline(always)]
    fn next(&mut self) -> Option<Piece> {
        if self.lasts == 0 {
            return None;
        }
        let (first, last) = (self.firsts.trailing_zeros() as usize % BLOCK, self.lasts.trailing_zeros() as usize);
        self.firsts &= self.firsts.wrapping_sub(1);
        self.lasts &= self.lasts - 1;
        Some(Piece { range: first..last + 1, starts_line: self.line_starts >> first & 1 != 0 })
    }
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn running_parity(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}
