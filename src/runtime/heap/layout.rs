//! Where things are in a value and in its cell, for machine code that reads and writes them itself.

use std::mem::{ManuallyDrop, offset_of};
use std::ptr::NonNull;

use super::Heap;
use super::array::Array;
pub(crate) use super::array::{
    FIRST as ARRAY_FIRST, MAX_INLINE as MAX_INLINE_ELEMENTS, SPARSE_FACTOR, SPARSE_SLACK, STORAGE as ARRAY_STORAGE,
};
use super::block::{Flags, Header};
use super::container::Container;
pub(crate) use super::map::{MOST_KEPT_PLACES, MapOffsets};
pub(crate) use super::pages::{FreeList, NEXT_FREE, PAGE_FREE, PAGE_USES};
pub(crate) use super::text::{BUFFER_BYTES, BYTES_SHIFT, LENGTH_SHIFT, LONG, OFFSET_SHIFT, SHORT};
use super::value::{self, Val};
pub(crate) use super::value::{BY_CONTENT, COUNTED, KIND_MASK, UNICODE};
use crate::link::Kind;

pub(crate) const VALUE_BYTES: usize = size_of::<Val>();
pub(crate) const COUNT: usize = offset_of!(Header, count);
pub(crate) const KIND: usize = offset_of!(Header, kind);
pub(crate) const FLAGS: usize = offset_of!(Header, flags);
pub(crate) const HOLDS_COUNTS: u8 = Flags::HOLDS_COUNTS.bits();
/// An object's shape, or an array's capacity.
pub(crate) const WORD: usize = offset_of!(Container, word);
pub(crate) const LEN: usize = offset_of!(Container, len);
pub(crate) const SLOTS: usize = size_of::<Container>();
pub(crate) const INLINE_ELEMENTS: usize = size_of::<Array>();

/// The bits of a value, without its count. Unlike a value, they can go to another thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub(crate) struct Words {
    pub head: u64,
    pub body: u64,
}

impl Words {
    #[inline(always)]
    pub fn of(value: &Val) -> Self {
        Self { head: value.head(), body: value.body() }
    }

    pub fn is_counted(self) -> bool {
        self.head & u64::from(COUNTED) != 0
    }

    /// The count goes with the words.
    #[inline(always)]
    pub fn leak(value: Val) -> Self {
        Self::of(&ManuallyDrop::new(value))
    }

    /// # Safety
    /// They must be the words of a live value. The result takes a count from the caller, unless it is never dropped.
    #[inline(always)]
    pub unsafe fn into_value(self) -> Val {
        // SAFETY: as the caller vouches.
        unsafe { Val::from_words(self.head, self.body) }
    }
}

/// The head of all values of a kind other than `String`.
pub(crate) fn head_of(kind: Kind) -> u64 {
    kind.tag().into()
}

/// The bits above a string's tag that have its length.
pub(crate) const SHORT_LENGTH_MASK: u64 = (1 << (BYTES_SHIFT - LENGTH_SHIFT)) - 1;
pub(crate) const LONG_LENGTH_MASK: u64 = (1 << (OFFSET_SHIFT - LENGTH_SHIFT)) - 1;

/// The bytes of a string.
pub(crate) fn text_length(text: Words) -> usize {
    let mask = if text.is_counted() { LONG_LENGTH_MASK } else { SHORT_LENGTH_MASK };
    (text.head >> LENGTH_SHIFT & mask) as usize
}

/// Of a string of at most one ASCII character: its length plus its byte.
pub(crate) fn char_code(char: Words) -> usize {
    text_length(char) + (char.head >> BYTES_SHIFT) as usize
}

/// Frees a cell.
///
/// # Safety
/// Its count must have just reached zero.
#[inline(always)]
pub(crate) unsafe fn release(cell: NonNull<u8>) {
    // SAFETY: as the caller vouches.
    unsafe { value::release(cell.cast()) }
}

impl Heap {
    /// A block with a count of 1, which the caller must make a container before anything else is allocated.
    pub fn bare_cell(&self, bytes: usize) -> Option<NonNull<u8>> {
        self.allocate(bytes).ok().map(NonNull::cast)
    }

    pub fn free_list(&self) -> FreeList {
        self.pages.free_list()
    }
}
