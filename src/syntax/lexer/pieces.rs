//! Cuts text into pieces that are likely to be tokens, 64 bytes at a time, with a bit for each byte and no branch.
//! simdjson does the same.
//!
//! A piece is a run of word characters, a run of operator characters, a string in double quotes, or one delimiter.
//! It may hold several tokens, or a part of one. But where the bytes of a piece are once a whole token, they are that
//! token wherever they are a piece, because nothing that could make it longer stands after one. The exception is
//! the `r` of a raw string.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

/// How many bytes are cut in one go. An offset among them is a `u8`, which indexes without a bounds check.
pub(super) const STRETCH: usize = 256;
const BLOCK: usize = 64;

/// The pieces of a stretch of text that starts between two tokens.
pub(super) struct Pieces {
    starts: Offsets,
    ends: Offsets,
    /// By offset: 1 at the start of a piece that has a line break between it and the piece before.
    after_break: [u8; STRETCH],
    /// Whether the stretch ends in blanks with a line break among them.
    ends_in_break: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub start: u8,
    pub end: u8,
    pub starts_line: bool,
}

impl Pieces {
    pub const NONE: Self =
        Self { starts: Offsets::NONE, ends: Offsets::NONE, after_break: [0; STRETCH], ends_in_break: false };

    /// Cuts the first stretch of a text, which may come `after_break` of a line.
    #[inline(always)]
    pub fn cut<S: Simd>(&mut self, simd: S, text: &[u8], after_break: bool) {
        (self.starts.len, self.ends.len, self.ends_in_break) = (0, 0, after_break);
        let (mut before, mut in_string, mut in_piece) = (Classes::default(), 0, 0);
        for base in (0..STRETCH).step_by(BLOCK) {
            let classes = Classes::of(u8x64::from_slice(simd, &text[base..][..BLOCK]));
            let Classes { words, digits, points, operators, blanks, breaks, .. } = classes;
            let quotes = classes.quotes & !after(classes.backslashes, before.backslashes);
            // From an opening quote up to, but without, the closing one.
            let strings = running_parity(quotes) ^ 0_u64.wrapping_sub(in_string >> 63);
            let continuations = words & after(words, before.words)
                | operators & after(operators, before.operators)
                | points & after(digits, before.digits)
                | after(strings, in_string);
            let gaps = blanks & !strings;
            // Adding a break to the gap that holds it carries a bit to the byte after that gap.
            let (carried, overflowed) = gaps.overflowing_add(breaks & gaps | u64::from(self.ends_in_break));

            self.starts.add(simd, base, !gaps & !continuations);
            self.ends.add(simd, base, after(!gaps, in_piece) & !continuations);
            let flags = mask8x64::from_bitmask(simd, carried).select(u8x64::splat(simd, 1), u8x64::splat(simd, 0));
            flags.store_slice(&mut self.after_break[base..][..BLOCK]);
            (before, in_string, in_piece, self.ends_in_break) = (classes, strings, !gaps, overflowed);
        }
        if self.ends.len == 0 && self.starts.len == 1 && self.starts.items[0] == 0 {
            // One piece fills the stretch. It is cut short, so that there is progress.
            (self.ends.items[0], self.ends.len) = (u8::MAX, 1);
            (self.starts.items[1], self.starts.len) = (u8::MAX, 2);
            self.after_break[usize::from(u8::MAX)] = 0;
        }
    }

    /// How many pieces end within the stretch.
    #[inline(always)]
    pub fn len(&self) -> u8 {
        self.ends.len as u8
    }

    #[inline(always)]
    pub fn get(&self, index: u8) -> Piece {
        let (start, end) = (self.starts.items[usize::from(index)], self.ends.items[usize::from(index)]);
        Piece { start, end, starts_line: self.after_break[usize::from(start)] != 0 }
    }

    /// Where the next stretch starts, and whether that is after a line break.
    #[inline(always)]
    pub fn rest(&self) -> (usize, bool) {
        let unfinished = self.get(self.len());
        let at_piece = (usize::from(unfinished.start), unfinished.starts_line);
        std::hint::select_unpredictable(self.starts.len > self.ends.len, at_piece, (STRETCH, self.ends_in_break))
    }
}

/// Whether the bytes of a piece are a whole word of several ASCII characters.
#[inline(always)]
pub(super) fn is_plain_word(piece: &[u8]) -> bool {
    let [first, .., last] = piece else { return false };
    let is_whole = piece.len() < usize::from(u8::MAX);
    (first.is_ascii_alphabetic() || *first == b'_') && last.is_ascii_alphanumeric() && is_whole && piece.is_ascii()
}

/// The bytes of a block by what they are, a bit for each.
#[derive(Clone, Copy, Default)]
struct Classes {
    /// Letters, digits, `_` and all that is not ASCII.
    words: u64,
    digits: u64,
    points: u64,
    /// What is neither of a word, nor blank, nor a delimiter. `{` is among these, for the sake of `%{`.
    operators: u64,
    blanks: u64,
    breaks: u64,
    quotes: u64,
    backslashes: u64,
}

impl Classes {
    #[inline(always)]
    fn of<S: Simd>(bytes: u8x64<S>) -> Self {
        let digits = (bytes - b'0').simd_le(9);
        let letters = ((bytes | 0x20) - b'a').simd_le(b'z' - b'a');
        let words = letters | digits | bytes.simd_eq(b'_') | bytes.simd_ge(0x80);
        let breaks = bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r');
        let blanks = bytes.simd_eq(b' ') | bytes.simd_eq(b'\t') | breaks;
        let quotes = bytes.simd_eq(b'"');
        let brackets = (bytes | 1).simd_eq(b')') | bytes.simd_eq(b'[') | (bytes | 0x20).simd_eq(b'}');
        let delimiters = brackets | quotes | bytes.simd_eq(b',') | bytes.simd_eq(b';');
        Self {
            words: words.to_bitmask(),
            digits: digits.to_bitmask(),
            points: bytes.simd_eq(b'.').to_bitmask(),
            operators: !(words | blanks | delimiters).to_bitmask(),
            blanks: blanks.to_bitmask(),
            breaks: breaks.to_bitmask(),
            quotes: quotes.to_bitmask(),
            backslashes: bytes.simd_eq(b'\\').to_bitmask(),
        }
    }
}

/// Offsets in a stretch, in order.
struct Offsets {
    items: [u8; STRETCH],
    len: usize,
}

impl Offsets {
    const NONE: Self = Self { items: [0; STRETCH], len: 0 };

    /// Adds the offset of each set bit of the block at `base`. It writes a whole block's worth, and counts only those.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, base: usize, bits: u64) {
        let offsets = u8x64::from_fn(simd, |lane| lane as u8) + base as u8;
        offsets.compress(mask8x64::from_bitmask(simd, bits)).store_slice(&mut self.items[self.len..][..BLOCK]);
        self.len += bits.count_ones() as usize;
    }
}

/// The bytes that come directly after one of `bits`, given the same bits of the block before.
#[inline(always)]
fn after(bits: u64, before: u64) -> u64 {
    bits << 1 | before >> 63
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn running_parity(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}
