//! A cache from the bytes of a short token to its meaning. Words, numbers, operators and strings all take the same
//! way through it, so a hit needs no branch on the kind of token.

use crate::syntax::token::{Kind, Meaning};

/// How many bytes a key has. A spelling is shorter.
pub(super) const KEY_BYTES: usize = 16;
const ENTRIES: usize = 4096;
/// The scanner reads a shorter text in less time than it takes to make the cache.
const MIN_TEXT_BYTES: usize = 4096;

/// Bytes padded with 0xFF, which UTF-8 does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key(u64, u64);

/// By length.
static PADDINGS: [Key; 256] = {
    let mut paddings = [Key(0, 0); 256];
    let mut len = 0;
    while len < KEY_BYTES {
        let padding = u128::MAX << (8 * len);
        paddings[len] = Key(padding as u64, (padding >> 64) as u64);
        len += 1;
    }
    paddings
};

impl Key {
    const EMPTY: Self = Self(u64::MAX, u64::MAX);

    /// The key of the first `len` bytes. A text that leaves no room for padding matches no spelling.
    #[inline(always)]
    pub fn new(bytes: [u8; KEY_BYTES], len: u8) -> Self {
        let (bits, padding) = (u128::from_le_bytes(bytes), PADDINGS[usize::from(len)]);
        Self(bits as u64 | padding.0, (bits >> 64) as u64 | padding.1)
    }

    fn is_whole(self) -> bool {
        self.1.to_be_bytes()[0] == 0xff
    }

    #[inline(always)]
    fn place(self) -> usize {
        (self.0.wrapping_add(self.1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - ENTRIES.ilog2())) as usize
    }
}

/// The cache, which is made when a text first needs it.
#[derive(Default)]
pub(super) struct Spellings(Vec<(Key, Meaning)>);

pub(super) struct Table<'a>(&'a mut [(Key, Meaning); ENTRIES]);

impl Spellings {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Whether a text is read sooner with the cache than without.
    pub fn pay_for(&self, text: &str) -> bool {
        !self.0.is_empty() || text.len() >= MIN_TEXT_BYTES
    }

    pub fn table(&mut self) -> Table<'_> {
        self.0.resize(ENTRIES, (Key::EMPTY, Kind::End.into()));
        Table(self.0.first_chunk_mut().expect("it has just been given this size"))
    }
}

impl Table<'_> {
    #[inline(always)]
    pub fn recall(&self, key: Key) -> Option<&Meaning> {
        let (known, meaning) = &self.0[key.place()];
        if *known == key { Some(meaning) } else { None }
    }

    #[inline(always)]
    pub fn remember(&mut self, key: Key, meaning: Meaning) {
        if key.is_whole() {
            self.0[key.place()] = (key, meaning);
        }
    }
}
