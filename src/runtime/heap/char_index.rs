//! Finds characters by their position in a string's buffer that is not all ASCII.

#![deny(unsafe_code)]

use std::cell::Cell;

/// The number of bytes between two marks.
const STRIDE: usize = 32;

/// A view of the index that follows the bytes of a buffer.
#[derive(Clone, Copy)]
pub(super) struct CharIndex<'a> {
    /// All of the buffer's contents.
    bytes: &'a [u8],
    /// The last character sought, from which a scan is one step away: its position and its byte.
    cursor: &'a [Cell<u32>; 2],
    /// The number of characters that start before each multiple of [`STRIDE`].
    marks: &'a [Cell<u32>],
}

impl<'a> CharIndex<'a> {
    /// The size of the index of a buffer with this capacity.
    pub fn words(capacity: usize) -> usize {
        2 + capacity / STRIDE + 1
    }

    #[inline(always)]
    pub fn new(bytes: &'a [u8], words: &'a [Cell<u32>]) -> Self {
        let (cursor, marks) = words.split_first_chunk().expect("an index has a cursor");
        Self { bytes, cursor, marks: &marks[..=bytes.len() / STRIDE] }
    }

    /// Takes in the bytes from `old_len` on. An index starts as zeros.
    pub fn extend(self, old_len: usize) {
        for mark in old_len / STRIDE..self.bytes.len() / STRIDE {
            self.marks[mark + 1]
                .set(self.marks[mark].get() + count_chars(&self.bytes[mark * STRIDE..][..STRIDE]) as u32);
        }
    }

    /// The number of characters before a byte.
    #[inline]
    pub fn position_of(self, byte: usize) -> usize {
        self.marks[byte / STRIDE].get() as usize + count_chars(&self.bytes[byte / STRIDE * STRIDE..byte])
    }

    /// The byte at which a character starts, or the end.
    #[inline]
    pub fn byte_of(self, position: usize) -> usize {
        let [mut at, mut byte] = self.cursor.each_ref().map(|word| word.get() as usize);
        if position.wrapping_sub(at) > STRIDE / 2 {
            let mark = self.marks.partition_point(|count| count.get() as usize <= position) - 1;
            let start = &self.bytes[mark * STRIDE..];
            at = self.marks[mark].get() as usize;
            byte = mark * STRIDE + start.iter().take_while(|&&byte| !starts_char(byte)).count();
        }
        let (steps, bytes) = advance(&self.bytes[byte..], position - at);
        self.cursor[0].set((at + steps) as u32);
        self.cursor[1].set((byte + bytes) as u32);
        byte + bytes
    }
}

/// Walks over at most `count` characters, and gives their number and their bytes.
#[inline]
pub(super) fn advance(text: &[u8], count: usize) -> (usize, usize) {
    let (mut steps, mut bytes) = (0, 0);
    while steps < count
        && let Some(lead) = text.get(bytes)
    {
        bytes += (lead.leading_ones() as usize).max(1);
        steps += 1;
    }
    (steps, bytes)
}

#[inline(always)]
fn starts_char(byte: u8) -> bool {
    byte as i8 >= -0x40
}

/// Counts eight bytes at a time: one that continues a character has its top bit set and the next clear.
#[inline]
pub(super) fn count_chars(bytes: &[u8]) -> usize {
    const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
    let (words, rest) = bytes.as_chunks();
    let starts = |word: u64| (((!word >> 7 | word >> 6) & LOW_BITS).wrapping_mul(LOW_BITS) >> 56) as usize;
    let in_words: usize = words.iter().map(|&word| starts(u64::from_le_bytes(word))).sum();
    in_words + rest.iter().filter(|&&byte| starts_char(byte)).count()
}
