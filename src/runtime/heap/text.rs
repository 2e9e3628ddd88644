//! Strings. Short ones stand in the value; long ones are parts of a shared buffer that only grows at its end.

use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::{fmt, slice};

use super::block::{ALIGN, Flags, Header};
use super::char_index::{CharIndex, advance, count_chars};
use super::collections::HeapVec;
use super::value::{BY_CONTENT, COUNTED, KIND_MASK, UNICODE, Val};
use super::{Heap, Stop};
use crate::link::Kind;
use crate::runtime::failure::MAX_STRING_BYTES;

// A short string is the tag, its length, and its bytes padded with zeros. A string that fits is always short.
pub(crate) const SHORT: u8 = Kind::String as u8;
pub(crate) const LENGTH_SHIFT: u32 = 8;
pub(crate) const BYTES_SHIFT: u32 = 16;
const SHORT_BYTES: usize = 14;
const _: () = assert!(cfg!(target_endian = "little"), "short strings are read in place");

// A long string has its length and then its offset above the tag, and a `Buffer` for its body.
pub(crate) const LONG: u8 = SHORT | BY_CONTENT | COUNTED;
pub(crate) const OFFSET_SHIFT: u32 = LENGTH_SHIFT + MAX_STRING_BYTES.ilog2() + 1;
const MAX_OFFSET: usize = (u64::MAX >> OFFSET_SHIFT) as usize;

/// A part shares a buffer if it is at least this fraction of it, so that a short one keeps no huge one alive.
const SHARED_FRACTION: usize = 4;

/// The head of a cell whose bytes follow, and after those a [`CharIndex`] if any may be beyond ASCII.
/// Bytes that a string refers to never change.
#[repr(C)]
struct Buffer {
    header: Header,
    used: Cell<u32>,
    /// A multiple of [`ALIGN`].
    capacity: u32,
}

pub(crate) const BUFFER_BYTES: usize = size_of::<Buffer>();

impl Buffer {
    /// Whether a string that ends here may write what follows. Its only string may, unless an index describes that.
    #[inline(always)]
    fn is_free_from(&self, end: usize) -> bool {
        self.used.get() as usize == end || (self.header.count.get() == 1 && !self.header.has(Flags::INDEXED))
    }
}

/// A value that is a string. Positions count characters unless they are named as bytes.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a>(&'a Val);

impl Val {
    #[inline(always)]
    pub fn as_text(&self) -> Option<Text<'_>> {
        (self.tag() & KIND_MASK == SHORT).then_some(Text(self))
    }

    #[inline(always)]
    pub fn as_str(&self) -> Option<&str> {
        self.as_text().map(Text::as_str)
    }

    /// The value as a string of one ASCII character.
    #[inline(always)]
    pub fn as_ascii_char(&self) -> Option<u8> {
        (self.head() as u16 == u16::from_le_bytes([SHORT, 1])).then_some((self.head() >> BYTES_SHIFT) as u8)
    }

    /// Whether it is a short string that starts with a letter or the like, and so spells no number.
    #[inline(always)]
    pub(super) fn is_name(&self) -> bool {
        self.tag() == SHORT && (self.head() >> BYTES_SHIFT) as u8 > b'9'
    }

    /// `bytes` holds `len` bytes of UTF-8 and then zeros.
    #[inline(always)]
    fn short(bytes: u128, len: usize, unicode: u8) -> Self {
        let bits = bytes << BYTES_SHIFT | (len as u128) << LENGTH_SHIFT | u128::from(SHORT | unicode);
        // SAFETY: this is the layout of a short string.
        unsafe { Self::from_words(bits as u64, (bits >> 64) as u64) }
    }
}

fn unicode_flag(text: &str) -> u8 {
    if text.is_ascii() { 0 } else { UNICODE }
}

impl Heap {
    #[inline]
    pub fn string(&self, text: &str) -> Result<Val, Stop> {
        self.flagged_string(text, unicode_flag(text))
    }

    /// The decimal digits of an integer.
    #[inline]
    pub fn digits(&self, value: i64) -> Result<Val, Stop> {
        // Gathering the digits in a register avoids a trip through memory.
        if (0..100_000_000).contains(&value) {
            let mut rest = value as u32;
            let mut bytes = 0_u64;
            let mut len = 0;
            while len == 0 || rest > 0 {
                (bytes, len, rest) = (bytes << 8 | u64::from(b'0' + (rest % 10) as u8), len + 1, rest / 10);
            }
            return Ok(Val::short(bytes.into(), len, 0));
        }
        self.flagged_string(itoa::Buffer::new().format(value), 0)
    }

    /// `unicode` is the flag, which must be right for `text`.
    #[inline]
    fn flagged_string(&self, text: &str, unicode: u8) -> Result<Val, Stop> {
        if text.len() <= SHORT_BYTES {
            Ok(Val::short(pack(text.as_bytes()), text.len(), unicode))
        } else {
            self.long_string([text, ""], 0, unicode)
        }
    }

    /// A new buffer with the two parts, and with room for `spare` more bytes.
    fn long_string(&self, [first, second]: [&str; 2], spare: usize, unicode: u8) -> Result<Val, Stop> {
        let len = first.len() + second.len();
        if len > MAX_STRING_BYTES {
            return Err(Stop::LongString);
        }
        let capacity = (len + spare).min(MAX_STRING_BYTES).next_multiple_of(ALIGN);
        let index_words = if unicode == 0 { 0 } else { CharIndex::words(capacity) };
        let cell = self.allocate(size_of::<Buffer>() + capacity + index_words * size_of::<u32>())?;
        // SAFETY: the block has room for the head, the bytes and the index.
        let value = unsafe {
            let buffer = cell.cast::<Buffer>().as_ptr();
            let bytes = cell.cast::<Buffer>().add(1).cast::<u8>().as_ptr();
            (&raw mut (*buffer).used).write(Cell::new(len as u32));
            (&raw mut (*buffer).capacity).write(capacity as u32);
            bytes.copy_from_nonoverlapping(first.as_ptr(), first.len());
            bytes.add(first.len()).copy_from_nonoverlapping(second.as_ptr(), second.len());
            if unicode != 0 {
                bytes.add(capacity).cast::<u32>().write_bytes(0, index_words);
                cell.as_ref().set(Flags::INDEXED, true);
            }
            cell.as_ref().kind.set(Some(Kind::String));
            Val::from_words(
                (len as u64) << LENGTH_SHIFT | u64::from(LONG | unicode),
                cell.expose_provenance().get() as u64,
            )
        };
        if let Some(index) = Text(&value).index() {
            index.extend(0);
        }
        Ok(value)
    }
}

/// Up to 16 bytes as a number, by two overlapping reads.
#[inline(always)]
fn pack(bytes: &[u8]) -> u128 {
    let len = bytes.len();
    if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from_le_bytes(first)) | u128::from(u64::from_le_bytes(last)) << (8 * (len - 8))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (len - 4))).into()
    } else if len > 0 {
        let at = |index: usize| u32::from(bytes[index]) << (8 * index);
        (at(0) | at(len / 2) | at(len - 1)).into()
    } else {
        0
    }
}

impl<'a> Text<'a> {
    #[inline(always)]
    fn buffer(self) -> Option<&'a Buffer> {
        // SAFETY: the body of a long string is a buffer, which the value keeps alive.
        self.0.is_counted().then(|| unsafe { self.0.cell::<Buffer>().as_ref() })
    }

    /// # Safety
    /// The string must be long.
    #[inline(always)]
    unsafe fn buffer_bytes(self) -> NonNull<u8> {
        // SAFETY: the bytes follow the head.
        unsafe { self.0.cell::<Buffer>().add(1).cast() }
    }

    /// Where a long string starts in its buffer.
    #[inline(always)]
    fn offset(self) -> usize {
        (self.0.head() >> OFFSET_SHIFT) as usize
    }

    /// Another string in the buffer of this one.
    ///
    /// # Safety
    /// This one must be long. The part must be whole characters below `used`, too many for a short string, and start
    /// at most at [`MAX_OFFSET`].
    #[inline(always)]
    unsafe fn sibling(self, offset: usize, len: usize, unicode: u8) -> Val {
        std::mem::forget(self.0.clone());
        let head = (offset as u64) << OFFSET_SHIFT | (len as u64) << LENGTH_SHIFT | u64::from(LONG | unicode);
        // SAFETY: the count has been raised, and the caller vouches for the rest.
        unsafe { Val::from_words(head, self.0.body()) }
    }

    /// The bytes of a short string, as `Val::short` takes them.
    #[inline(always)]
    fn packed(self) -> u128 {
        (u128::from(self.0.body()) << 64 | u128::from(self.0.head())) >> BYTES_SHIFT
    }

    #[inline(always)]
    pub fn as_str(self) -> &'a str {
        let head = self.0.head();
        // SAFETY: both layouts hold that many bytes of UTF-8, which stay as they are while the value lives.
        unsafe {
            str::from_utf8_unchecked(if self.0.is_counted() {
                let len = (head & !(u64::MAX << OFFSET_SHIFT)) >> LENGTH_SHIFT;
                slice::from_raw_parts(self.buffer_bytes().add(self.offset()).as_ptr(), len as usize)
            } else {
                slice::from_raw_parts(
                    ptr::from_ref(self.0).cast::<u8>().add(2),
                    usize::from((head >> LENGTH_SHIFT) as u8),
                )
            })
        }
    }

    #[inline(always)]
    fn unicode(self) -> u8 {
        self.0.tag() & UNICODE
    }

    /// Whether it is known, without a look at its bytes, to be all ASCII.
    #[inline(always)]
    pub fn is_plainly_ascii(self) -> bool {
        self.unicode() == 0
    }

    /// The number of characters.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.position_of(self.as_str().len())
    }

    /// The byte at which a character starts, or the end.
    #[inline(always)]
    pub fn byte_of(self, position: usize) -> usize {
        let within = position.min(self.as_str().len());
        if self.unicode() == 0 { within } else { self.seek(within) }
    }

    /// The position of the character that starts at a byte.
    #[inline(always)]
    pub fn position_of(self, byte: usize) -> usize {
        if self.unicode() == 0 { byte } else { self.count_to(byte) }
    }

    #[inline(never)]
    fn seek(self, position: usize) -> usize {
        let bytes = self.as_str().as_bytes();
        match self.index() {
            Some(index) => {
                (index.byte_of(index.position_of(self.offset()) + position) - self.offset()).min(bytes.len())
            }
            None => advance(bytes, position).1,
        }
    }

    #[inline(never)]
    fn count_to(self, byte: usize) -> usize {
        match self.index() {
            Some(index) => index.position_of(self.offset() + byte) - index.position_of(self.offset()),
            None => count_chars(&self.as_str().as_bytes()[..byte]),
        }
    }

    #[inline(always)]
    fn index(self) -> Option<CharIndex<'a>> {
        let Buffer { used, capacity, .. } = self.buffer().filter(|buffer| buffer.header.has(Flags::INDEXED))?;
        // SAFETY: the flag says that the words of an index follow the capacity, which keeps them aligned.
        unsafe {
            let bytes = self.buffer_bytes();
            let capacity = *capacity as usize;
            let words = slice::from_raw_parts(bytes.add(capacity).cast().as_ptr(), CharIndex::words(capacity));
            Some(CharIndex::new(slice::from_raw_parts(bytes.as_ptr(), used.get() as usize), words))
        }
    }

    /// The character at a position as a string, which is empty past the end.
    #[inline(always)]
    pub fn char(self, position: usize) -> Val {
        #[inline(never)]
        fn first_of(rest: &[u8]) -> Val {
            let (_, len) = advance(rest, 1);
            Val::short(pack(&rest[..len]), len, if len == 0 { 0 } else { UNICODE })
        }
        match self.as_str().as_bytes().get(self.byte_of(position)..).unwrap_or_default() {
            &[byte, ..] if byte.is_ascii() => Val::short(byte.into(), 1, 0),
            rest => first_of(rest),
        }
    }

    /// The characters in `from..to`, cut down to those that exist.
    #[inline]
    pub fn slice(self, heap: &Heap, from: usize, to: usize) -> Result<Val, Stop> {
        self.part(heap, self.byte_of(from.min(to))..self.byte_of(to))
    }

    /// A range of bytes, which must be whole characters.
    #[inline(never)]
    pub fn part(self, heap: &Heap, bytes: Range<usize>) -> Result<Val, Stop> {
        let offset = self.offset() + bytes.start;
        let part = &self.as_str()[bytes];
        let is_most = |buffer: &Buffer| part.len() >= buffer.capacity as usize / SHARED_FRACTION;
        if part.len() > SHORT_BYTES && offset <= MAX_OFFSET && self.buffer().is_some_and(is_most) {
            // SAFETY: as was just checked; slicing has checked the characters.
            return Ok(unsafe { self.sibling(offset, part.len(), self.unicode()) });
        }
        heap.flagged_string(part, if self.unicode() == 0 { 0 } else { unicode_flag(part) })
    }

    /// The two strings joined.
    ///
    /// A string that ends where its buffer's contents do grows in place, however many values share the buffer:
    /// each of those keeps its own length, and so sees no change.
    #[inline(always)]
    pub fn join(self, heap: &Heap, other: Text<'_>) -> Result<Val, Stop> {
        let left = self.as_str().len();
        let right = other.as_str().len();
        let unicode = self.unicode() | other.unicode();
        if left + right <= SHORT_BYTES {
            return Ok(Val::short(self.packed() | other.packed() << (8 * left), left + right, unicode));
        }
        let end = self.offset() + left;
        let Some(buffer) = self.buffer().filter(|buffer| buffer.is_free_from(end)) else {
            return self.copy_and_join(heap, other, 0);
        };
        let is_indexed = buffer.header.has(Flags::INDEXED);
        if end + right > buffer.capacity as usize || (unicode != 0 && !is_indexed) {
            return self.copy_and_join(heap, other, heap.growth(left, 0, 1) / 2);
        }
        buffer.used.set((end + right) as u32);
        // SAFETY: the writes stay within the capacity, past every byte that a string refers to.
        let joined = unsafe {
            let place = self.buffer_bytes().add(end).as_ptr();
            if other.buffer().is_none() && end + 16 <= buffer.capacity as usize {
                place.cast::<u128>().write_unaligned(other.packed());
            } else {
                place.copy_from_nonoverlapping(other.as_str().as_ptr(), right);
            }
            self.sibling(self.offset(), left + right, unicode)
        };
        if let Some(index) = self.index() {
            index.extend(end);
        }
        Ok(joined)
    }

    /// `spare` is the room that makes repeated appending linear.
    #[inline(never)]
    fn copy_and_join(self, heap: &Heap, other: Text<'_>, spare: usize) -> Result<Val, Stop> {
        // `"" + text` is the usual way to make sure of a string.
        match [self.as_str(), other.as_str()] {
            ["", _] => Ok(other.0.clone()),
            [_, ""] => Ok(self.0.clone()),
            parts => heap.long_string(parts, spare + ALIGN, self.unicode() | other.unicode()),
        }
    }

    /// The order of two strings, by their bytes.
    #[inline(always)]
    pub fn order(self, other: Text<'_>) -> Ordering {
        if (self.0.tag() | other.0.tag()) & COUNTED != 0 {
            return if self.0.is_identical(other.0) { Ordering::Equal } else { self.as_str().cmp(other.as_str()) };
        }
        // The first byte counts most. The length, in the place of the padding, tells `"a"` from `"a\0"`.
        let key = |text: Text<'_>| text.packed().swap_bytes() | u128::from((text.0.head() >> LENGTH_SHIFT) as u8);
        key(self).cmp(&key(other))
    }
}

/// A string that is put together piece by piece.
pub(crate) struct TextBuilder(HeapVec<u8>);

impl TextBuilder {
    pub fn new(heap: &Heap) -> Self {
        Self(HeapVec::new(heap))
    }

    pub fn with_capacity(heap: &Heap, bytes: usize) -> Result<Self, Stop> {
        if bytes > MAX_STRING_BYTES { Err(Stop::LongString) } else { HeapVec::with_capacity(heap, bytes).map(Self) }
    }

    pub fn byte_len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn push(&mut self, text: &str) -> Result<(), Stop> {
        /// Spares a short text the first steps of growth.
        const FIRST_BYTES: usize = 48;
        if self.0.len() + text.len() > MAX_STRING_BYTES {
            return Err(Stop::LongString);
        }
        self.0.reserve(FIRST_BYTES.saturating_sub(self.0.len()))?;
        self.0.extend_from_slice(text.as_bytes())
    }

    pub fn push_display(&mut self, value: impl fmt::Display) -> Result<(), Stop> {
        struct Adapter<'a>(&'a mut TextBuilder, Result<(), Stop>);

        impl fmt::Write for Adapter<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.1 = self.0.push(text);
                self.1.map_err(|_| fmt::Error)
            }
        }

        let mut adapter = Adapter(self, Ok(()));
        fmt::write(&mut adapter, format_args!("{value}")).or(adapter.1)
    }

    pub fn finish(self) -> Result<Val, Stop> {
        // SAFETY: only whole strings were pushed.
        self.0.heap().string(unsafe { str::from_utf8_unchecked(&self.0) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_reads_as(heap: &Heap, value: &Val, model: &str) {
        let text = value.as_text().unwrap();
        let count = model.chars().count();
        assert_eq!((text.as_str(), text.len()), (model, count));
        for from in (0..count + 3).map(|step| step * 37 % (count + 3)) {
            let expected: String = model.chars().skip(from).take(from % 19).collect();
            assert_eq!(text.slice(heap, from, from + from % 19).unwrap().as_str(), Some(expected.as_str()));
            assert_eq!(text.char(from).as_str().unwrap().chars().next(), model.chars().nth(from));
        }
    }

    #[test]
    fn strings_that_share_a_buffer_keep_their_characters() {
        let heap = Heap::default();
        let pieces = ["0123456789abcdefg", "a", "é", "", "日本語", "🦀", "xyz"];
        let mut versions = vec![(heap.string("").unwrap(), String::new())];
        for (step, piece) in pieces.iter().cycle().take(90).enumerate() {
            let (value, model) = &versions[versions.len() - 1];
            let rest = value.as_text().unwrap().slice(&heap, step % 3, usize::MAX).unwrap();
            let joined = rest.as_text().unwrap().join(&heap, heap.string(piece).unwrap().as_text().unwrap());
            versions.push((joined.unwrap(), model.chars().skip(step % 3).chain(piece.chars()).collect()));
        }
        for (value, model) in versions.iter().chain(versions.iter().rev()) {
            assert_reads_as(&heap, value, model);
        }
    }
}
