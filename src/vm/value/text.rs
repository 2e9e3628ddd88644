//! Strings. Short ones stand in the value; long ones are prefixes of a shared buffer that only grows at its end.

use std::alloc::{self, Layout};
use std::cell::{Cell, OnceCell, RefCell};
use std::cmp::Ordering;
use std::{ptr, slice};

use super::{BY_CONTENT, COUNTED, KIND_MASK, Kind, UNICODE, Val};

/// The longest string that a program may build.
pub(in crate::vm) const MAX_STRING_BYTES: usize = 1 << 30;

// A short string is the tag, its length, and its bytes padded with zeros. A string that fits is always short.
const SHORT: u8 = Kind::String as u8;
const SHORT_BYTES: usize = 14;
const _: () = assert!(cfg!(target_endian = "little"), "short strings are read in place");

// A long string has its length above the tag, and a `Buffer` for its body.
const LONG: u8 = SHORT | BY_CONTENT | COUNTED;

/// The head of an allocation whose bytes follow. Bytes below `used` never change.
#[repr(C)]
pub(super) struct Buffer {
    count: Cell<usize>,
    capacity: usize,
    used: Cell<usize>,
    index: OnceCell<Box<RefCell<CharIndex>>>,
}

impl Buffer {
    fn layout(capacity: usize) -> Layout {
        Layout::from_size_align(size_of::<Self>() + capacity, align_of::<Self>()).expect("a string fits in memory")
    }
}

/// Frees a buffer that no string refers to.
pub(super) unsafe fn free(buffer: *mut Buffer) {
    // SAFETY: the buffer was allocated with this layout, and the caller is its last user.
    unsafe {
        let layout = Buffer::layout((*buffer).capacity);
        ptr::drop_in_place(buffer);
        alloc::dealloc(buffer.cast(), layout);
    }
}

/// A value that is a string. Positions count characters unless they are named as bytes.
#[derive(Clone, Copy)]
pub(in crate::vm) struct Text<'a>(&'a Val);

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
        (self.head.get() as u16 == u16::from_le_bytes([SHORT, 1])).then_some((self.head.get() >> 16) as u8)
    }

    /// The decimal digits of an integer.
    #[inline]
    pub fn digits(value: i64) -> Self {
        // Gathering the digits in a register avoids a trip through memory.
        if (0..100_000_000).contains(&value) {
            let (mut rest, mut bytes, mut len) = (value as u32, 0_u64, 0);
            while len == 0 || rest > 0 {
                (bytes, len, rest) = (bytes << 8 | u64::from(b'0' + (rest % 10) as u8), len + 1, rest / 10);
            }
            return Self::short(bytes.into(), len, 0);
        }
        Self::string(itoa::Buffer::new().format(value), 0)
    }

    /// `unicode` is the flag, which must be right for `text`.
    #[inline]
    fn string(text: &str, unicode: u8) -> Self {
        if text.len() <= SHORT_BYTES {
            Self::short(pack(text.as_bytes()), text.len(), unicode)
        } else {
            Self::long(text, "", text.len(), unicode)
        }
    }

    /// `bytes` holds `len` bytes of UTF-8 and then zeros.
    #[inline(always)]
    fn short(bytes: u128, len: usize, unicode: u8) -> Self {
        let bits = bytes << 16 | (len as u128) << 8 | u128::from(SHORT | unicode);
        // SAFETY: this is the layout of a short string.
        unsafe { Self::from_words(bits as u64, (bits >> 64) as u64) }
    }

    fn long(first: &str, second: &str, capacity: usize, unicode: u8) -> Self {
        let len = first.len() + second.len();
        let capacity = capacity.max(len);
        let layout = Buffer::layout(capacity);
        // SAFETY: the allocation has room for the head and `len` bytes, all of which are written.
        unsafe {
            let buffer = alloc::alloc(layout).cast::<Buffer>();
            if buffer.is_null() {
                alloc::handle_alloc_error(layout);
            }
            buffer.write(Buffer { count: Cell::new(1), capacity, used: Cell::new(len), index: OnceCell::new() });
            let bytes = buffer.add(1).cast::<u8>();
            bytes.copy_from_nonoverlapping(first.as_ptr(), first.len());
            bytes.add(first.len()).copy_from_nonoverlapping(second.as_ptr(), second.len());
            Self::from_words((len as u64) << 8 | u64::from(LONG | unicode), buffer.expose_provenance() as u64)
        }
    }
}

impl From<&str> for Val {
    fn from(text: &str) -> Self {
        Self::string(text, if text.is_ascii() { 0 } else { UNICODE })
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
        (self.0.tag() & COUNTED != 0).then(|| unsafe { &*self.0.cell::<Buffer>() })
    }

    /// The bytes of a short string, as `Val::short` takes them.
    #[inline(always)]
    fn packed(self) -> u128 {
        (u128::from(self.0.body) << 64 | u128::from(self.0.head.get())) >> 16
    }

    #[inline(always)]
    pub fn as_str(self) -> &'a str {
        let above_tag = self.0.head.get() >> 8;
        // SAFETY: both layouts hold that many bytes of UTF-8, which stay as they are while the value lives.
        unsafe {
            str::from_utf8_unchecked(match self.buffer() {
                Some(_) => slice::from_raw_parts(self.0.cell::<Buffer>().add(1).cast(), above_tag as usize),
                None => slice::from_raw_parts(ptr::from_ref(self.0).cast::<u8>().add(2), above_tag as u8 as usize),
            })
        }
    }

    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        self.0.tag() & UNICODE == 0
    }

    /// The number of characters.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.position_of(self.as_str().len())
    }

    /// The byte at which a character starts, or the end.
    #[inline(always)]
    pub fn byte_of(self, position: usize) -> usize {
        if self.is_ascii() { position.min(self.as_str().len()) } else { self.seek(position) }
    }

    /// The position of the character that starts at a byte.
    #[inline(always)]
    pub fn position_of(self, byte: usize) -> usize {
        if self.is_ascii() { byte } else { self.count_to(byte) }
    }

    #[inline(never)]
    fn seek(self, position: usize) -> usize {
        let bytes = self.as_str().as_bytes();
        match self.index() {
            Some(index) => index.borrow_mut().seek(bytes, position),
            None => Place::default().advance(bytes, position).byte,
        }
    }

    #[inline(never)]
    fn count_to(self, byte: usize) -> usize {
        let bytes = &self.as_str().as_bytes()[..byte];
        match self.index() {
            Some(index) => index.borrow_mut().count(bytes),
            None => count_chars(bytes),
        }
    }

    fn index(self) -> Option<&'a RefCell<CharIndex>> {
        let buffer = self.buffer().filter(|_| self.as_str().len() > STRIDE)?;
        Some(buffer.index.get_or_init(Box::default))
    }

    /// The character at a position as a string, which is empty past the end.
    #[inline(always)]
    pub fn char(self, position: usize) -> Val {
        match self.as_str().as_bytes().get(self.byte_of(position)) {
            Some(&byte) if byte.is_ascii() => Val::short(byte.into(), 1, 0),
            _ => self.slice(position, position.saturating_add(1)),
        }
    }

    /// The characters in `from..to`, cut down to those that exist.
    #[inline(never)]
    pub fn slice(self, from: usize, to: usize) -> Val {
        let text = self.as_str();
        let part = &text[self.byte_of(from.min(to))..self.byte_of(to)];
        match part.len() == text.len() {
            true => self.0.clone(),
            false if self.is_ascii() => Val::string(part, 0),
            false => part.into(),
        }
    }

    /// The two strings joined, if that takes no allocation.
    ///
    /// A string that ends where its buffer's contents do grows in place, however many values share the buffer:
    /// each of those keeps its own length, and so sees no change.
    #[inline(always)]
    pub fn join_in_place(self, other: Text<'_>) -> Option<Val> {
        let (left, right) = (self.as_str().len(), other.as_str().len());
        let (len, unicode) = (left + right, other.0.tag() & UNICODE);
        let Some(buffer) = self.buffer() else {
            if len > SHORT_BYTES {
                // `"" + text` is the usual way to make sure of a string.
                return (left == 0).then(|| other.0.clone());
            }
            return Some(Val::short(
                self.packed() | other.packed() << (8 * left),
                len,
                unicode | self.0.tag() & UNICODE,
            ));
        };
        if buffer.used.get() != left || len > buffer.capacity {
            return (right == 0).then(|| self.0.clone());
        }
        buffer.used.set(len);
        buffer.count.set(buffer.count.get() + 1);
        // SAFETY: the writes stay within the capacity, past every byte that a string refers to.
        unsafe {
            let end = self.0.cell::<Buffer>().add(1).cast::<u8>().add(left);
            if other.buffer().is_none() && left + 16 <= buffer.capacity {
                end.cast::<u128>().write_unaligned(other.packed());
            } else {
                end.copy_from_nonoverlapping(other.as_str().as_ptr(), right);
            }
            Some(Val::from_words((len as u64) << 8 | u64::from(self.0.tag() | unicode), self.0.body))
        }
    }

    /// The capacity that [`Text::join`] allocates. It leaves room that makes repeated appending linear.
    pub fn joined_capacity(self, other: Text<'_>) -> usize {
        let left = self.as_str().len();
        let is_growing = self.buffer().is_some_and(|buffer| buffer.used.get() == left);
        let len = left + other.as_str().len();
        (len + if is_growing { left / 2 } else { 0 } + 8).next_multiple_of(16) + 8
    }

    /// The two strings joined.
    pub fn join(self, other: Text<'_>) -> Val {
        self.join_in_place(other).unwrap_or_else(|| {
            let unicode = (self.0.tag() | other.0.tag()) & UNICODE;
            Val::long(self.as_str(), other.as_str(), self.joined_capacity(other), unicode)
        })
    }

    /// The order of two strings, by their bytes.
    #[inline(always)]
    pub fn order(self, other: Text<'_>) -> Ordering {
        if (self.0.tag() | other.0.tag()) & COUNTED != 0 {
            return self.as_str().cmp(other.as_str());
        }
        // The first byte counts most. The length, in the place of the padding, tells `"a"` from `"a\0"`.
        let key = |text: Text<'_>| text.packed().swap_bytes() | u128::from((text.0.head.get() >> 8) as u8);
        key(self).cmp(&key(other))
    }

    /// This value's share of the memory of its buffer.
    pub fn footprint(self) -> usize {
        self.buffer().map_or(0, |buffer| (size_of::<Buffer>() + buffer.capacity).div_ceil(buffer.count.get()))
    }
}

/// The number of characters between two marks of a [`CharIndex`].
const STRIDE: usize = 32;

/// Finds characters in a buffer that is not all ASCII. It covers only as much as has been asked for.
#[derive(Default)]
struct CharIndex {
    /// The byte of every `STRIDE`th character but the first.
    marks: Vec<usize>,
    /// The last character sought, from which a scan is one step away.
    cursor: Place,
    /// The last length counted, which a scan asks for on every trip.
    end: Place,
}

#[derive(Clone, Copy, Default)]
struct Place {
    position: usize,
    byte: usize,
}

impl Place {
    /// Walks on to a position, or to the end.
    #[inline]
    fn advance(mut self, bytes: &[u8], position: usize) -> Self {
        while self.position < position
            && let Some(lead) = bytes.get(self.byte)
        {
            self.byte += (lead.leading_ones() as usize).max(1);
            self.position += 1;
        }
        self
    }
}

fn count_chars(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte as i8 >= -0x40).count()
}

impl CharIndex {
    fn mark(&self, nth: usize) -> Place {
        Place { position: nth * STRIDE, byte: nth.checked_sub(1).map_or(0, |index| self.marks[index]) }
    }

    /// Adds marks while `bytes` has room for them and `wanted` holds for the last.
    fn extend(&mut self, bytes: &[u8], wanted: impl Fn(Place) -> bool) {
        loop {
            let last = self.mark(self.marks.len());
            if !wanted(last) {
                break;
            }
            let next = last.advance(bytes, last.position + STRIDE);
            if next.position < last.position + STRIDE {
                break;
            }
            self.marks.push(next.byte);
        }
    }

    fn seek(&mut self, bytes: &[u8], position: usize) -> usize {
        if position.wrapping_sub(self.cursor.position) > STRIDE / 2 {
            self.extend(bytes, |last| last.position + STRIDE <= position);
            self.cursor = self.mark((position / STRIDE).min(self.marks.len()));
        }
        self.cursor = self.cursor.advance(bytes, position);
        self.cursor.byte.min(bytes.len())
    }

    fn count(&mut self, bytes: &[u8]) -> usize {
        if self.end.byte != bytes.len() {
            self.extend(bytes, |last| last.byte + 4 * STRIDE <= bytes.len());
            let mark = self.mark(self.marks.partition_point(|&byte| byte <= bytes.len()));
            self.end = Place { position: mark.position + count_chars(&bytes[mark.byte..]), byte: bytes.len() };
        }
        self.end.position
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_prefix_of_a_growing_string_keeps_its_characters() {
        let pieces = ["a", "é", "", "日本語", "0123456789abcdefg", "🦀", "xyz"];
        let mut prefixes = vec![(Val::from(""), String::new())];
        for piece in pieces.iter().cycle().take(70) {
            let (value, model) = &prefixes[prefixes.len() - 1];
            let joined = value.as_text().unwrap().join(Val::from(*piece).as_text().unwrap());
            prefixes.push((joined, format!("{model}{piece}")));
        }
        for (value, model) in prefixes.iter().chain(prefixes.iter().rev()) {
            let (text, count) = (value.as_text().unwrap(), model.chars().count());
            assert_eq!((text.as_str(), text.len()), (model.as_str(), count));
            for from in (0..count + 3).map(|step| step * 37 % (count + 3)) {
                let expected: String = model.chars().skip(from).take(from % 19).collect();
                assert_eq!(text.slice(from, from + from % 19).as_str(), Some(expected.as_str()));
            }
        }
    }
}
