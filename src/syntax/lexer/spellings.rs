//! A cache from the bytes of a short token to its meaning. Words, numbers, operators and strings all take the same
//! way through it, so a hit needs no branch on the kind of token.

use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u64x4};

use crate::syntax::kind::Kind;
use crate::syntax::token::Meaning;

/// How many bytes a key has. A spelling is shorter.
pub(super) const KEY_BYTES: usize = 32;
const ENTRIES: usize = 4096;
/// The scanner reads a shorter text in less time than it takes to make the cache.
const MIN_TEXT_BYTES: usize = 4096;

const PADDING: u8 = 0xff;

/// Bytes with [`PADDING`] after them, which is no byte of UTF-8.
#[derive(Clone, Copy)]
pub(super) struct Key<S: Simd>(u8x32<S>);

/// A key's worth of this, from the right place, pads any length.
static PADDINGS: [u8; 256 + KEY_BYTES] = {
    let mut paddings = [0; 256 + KEY_BYTES];
    let mut place = 255;
    while place < paddings.len() {
        paddings[place] = PADDING;
        place += 1;
    }
    paddings
};

impl<S: Simd> Key<S> {
    /// The key of the first `len` bytes. A text that leaves no room for padding matches no spelling.
    #[inline(always)]
    pub fn new(simd: S, bytes: &[u8], len: u8) -> Self {
        let padding = &PADDINGS[usize::from(u8::MAX - len)..][..KEY_BYTES];
        Self(u8x32::from_slice(simd, &bytes[..KEY_BYTES]) | u8x32::from_slice(simd, padding))
    }

    #[inline(always)]
    fn place(self) -> usize {
        let sum = self.0.bitcast::<u64x4<S>>().reduce_sum();
        (sum.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - ENTRIES.ilog2())) as usize
    }
}

#[derive(Clone, Copy)]
struct Entry {
    key: [u8; KEY_BYTES],
    meaning: Meaning,
}

/// The cache, which is made when a text first needs it.
#[derive(Default)]
pub(super) struct Spellings(Vec<Entry>);

pub(super) struct Table<'a>(&'a mut [Entry; ENTRIES]);

impl Spellings {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Whether a text is read sooner with the cache than without.
    pub fn pay_for(&self, text: &str) -> bool {
        !self.0.is_empty() || text.len() >= MIN_TEXT_BYTES
    }

    pub fn table(&mut self) -> Table<'_> {
        self.0.resize(ENTRIES, Entry { key: [PADDING; KEY_BYTES], meaning: Kind::End.into() });
        Table(self.0.first_chunk_mut().expect("it has just been given this size"))
    }
}

impl Table<'_> {
    #[inline(always)]
    pub fn recall<S: Simd>(&self, key: Key<S>) -> Option<&Meaning> {
        let entry = &self.0[key.place()];
        if key.0.simd_eq(u8x32::from_slice(key.0.simd, &entry.key)).all_true() { Some(&entry.meaning) } else { None }
    }

    #[inline(always)]
    pub fn remember<S: Simd>(&mut self, key: Key<S>, meaning: Meaning) {
        let bytes = key.0.to_array();
        if bytes[KEY_BYTES - 1] == PADDING {
            self.0[key.place()] = Entry { key: bytes, meaning };
        }
    }
}
