//! The values of a running program: two words each, with reference counts on whatever lives on the heap.

#![allow(unsafe_code, reason = "values are tagged words; this module gives them a safe interface")]

mod heap;
mod map;
mod table;
mod text;

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::marker::PhantomData;
use std::num::NonZeroU64;

pub(super) use heap::{Heap, Object};
pub(super) use map::Map;
pub(super) use text::{MAX_STRING_BYTES, Text};

use super::error::Failure;

/// What a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(super) enum Kind {
    Null = 1,
    Bool,
    Int,
    Float,
    String,
    // Containers, of which the first four are laid out as an `Object`.
    Instance,
    Record,
    Variant,
    Function,
    Array,
    Map,
    Weak,
    Failure,
    File,
    // Built-in boxes without state.
    Console,
    Math,
    Path,
    Time,
    // Declarations, by their box.
    Table,
    Brand,
}

// The low byte of a value's head is its kind and these flags.
const KIND_MASK: u8 = 0x1f;
/// Equal values may differ in their bits.
const BY_CONTENT: u8 = 0x20;
/// A string with a character beyond ASCII.
const UNICODE: u8 = 0x40;
/// The body points at a cell that starts with its reference count.
const COUNTED: u8 = 0x80;

impl Kind {
    /// The tag of all values of this kind, but for strings.
    const fn tag(self) -> u8 {
        self as u8
            | match self {
                Self::Float => BY_CONTENT,
                Self::Record | Self::Variant | Self::Weak => BY_CONTENT | COUNTED,
                Self::Instance | Self::Function | Self::Array | Self::Map | Self::Failure | Self::File => COUNTED,
                _ => 0,
            }
    }

    /// The kind as a member of a set of kinds.
    pub const fn bit(self) -> u32 {
        1 << self as u8
    }
}

/// A value. The head holds the tag and, for strings, more; the body holds a number or an address.
///
/// Two words rather than an enum, so that a copy reads each word as it was written and never stalls.
#[repr(C)]
pub(super) struct Val {
    head: NonZeroU64,
    body: u64,
    single_thread: PhantomData<*const ()>,
}

/// A counted cell that holds no other value.
#[repr(C)]
struct Leaf<T> {
    count: Cell<usize>,
    content: T,
}

/// The state of a `FileBox`.
pub(super) type OpenFile = RefCell<Option<File>>;

impl Val {
    pub const NULL: Self = Self::plain(Kind::Null, 0);

    /// The caller vouches that the words are a valid value, and hands over a count if it is counted.
    #[inline(always)]
    const unsafe fn from_words(head: u64, body: u64) -> Self {
        // SAFETY: a valid head holds a kind, and no kind is zero.
        Self { head: unsafe { NonZeroU64::new_unchecked(head) }, body, single_thread: PhantomData }
    }

    /// A value of a kind that is all in its bits.
    #[inline(always)]
    pub const fn plain(kind: Kind, body: u64) -> Self {
        assert!(kind.tag() & COUNTED == 0 && !matches!(kind, Kind::String));
        // SAFETY: such a kind puts no demand on the body.
        unsafe { Self::from_words(kind.tag() as u64, body) }
    }

    /// The caller hands over a count of `cell`, which is laid out as `kind` demands.
    #[inline(always)]
    unsafe fn from_cell<T>(kind: Kind, cell: *mut T) -> Self {
        // SAFETY: as the caller vouches.
        unsafe { Self::from_words(kind.tag().into(), cell.expose_provenance() as u64) }
    }

    /// The caller vouches that `release` frees this kind as a `Leaf<T>`.
    unsafe fn leaf<T>(kind: Kind, content: T) -> Self {
        // SAFETY: the new cell has one count, and the caller vouches for its type.
        unsafe { Self::from_cell(kind, Box::into_raw(Box::new(Leaf { count: Cell::new(1), content }))) }
    }

    pub fn failure(failure: Failure) -> Self {
        // SAFETY: the type is that of the kind.
        unsafe { Self::leaf(Kind::Failure, failure) }
    }

    pub fn file() -> Self {
        // SAFETY: the type is that of the kind.
        unsafe { Self::leaf(Kind::File, OpenFile::default()) }
    }

    #[inline(always)]
    fn tag(&self) -> u8 {
        self.head.get() as u8
    }

    #[inline(always)]
    fn cell<T>(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.body as usize)
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind {
        // SAFETY: every tag is made from a kind.
        unsafe { std::mem::transmute::<u8, Kind>(self.tag() & KIND_MASK) }
    }

    /// Whether the value is of `kind`, which is not `String`.
    #[inline(always)]
    fn is(&self, kind: Kind) -> bool {
        self.tag() == kind.tag()
    }

    #[inline(always)]
    pub fn is_null(&self) -> bool {
        self.is(Kind::Null)
    }

    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        self.is(Kind::Bool).then_some(self.body != 0)
    }

    #[inline(always)]
    pub fn as_int(&self) -> Option<i64> {
        self.is(Kind::Int).then_some(self.body as i64)
    }

    #[inline(always)]
    pub fn as_float(&self) -> Option<f64> {
        self.is(Kind::Float).then(|| f64::from_bits(self.body))
    }

    pub fn as_failure(&self) -> Option<&Failure> {
        // SAFETY: the kind gives the cell's type, and `self` keeps it alive.
        self.is(Kind::Failure).then(|| unsafe { &(*self.cell::<Leaf<Failure>>()).content })
    }

    pub fn as_file(&self) -> Option<&OpenFile> {
        // SAFETY: the kind gives the cell's type, and `self` keeps it alive.
        self.is(Kind::File).then(|| unsafe { &(*self.cell::<Leaf<OpenFile>>()).content })
    }

    /// The body: the payload of a plain value, or the identity of a counted one.
    #[inline(always)]
    pub fn body(&self) -> u64 {
        self.body
    }

    /// Whether two values have the same bits.
    #[inline(always)]
    pub fn is_identical(&self, other: &Self) -> bool {
        self.head == other.head && self.body == other.body
    }

    /// Whether either value can equal one with other bits.
    #[inline(always)]
    pub fn either_by_content(&self, other: &Self) -> bool {
        (self.tag() | other.tag()) & BY_CONTENT != 0
    }

    #[inline(always)]
    fn count(&self) -> Option<&Cell<usize>> {
        // SAFETY: every counted cell starts with its count, and `self` keeps it alive.
        (self.tag() & COUNTED != 0).then(|| unsafe { &*self.cell::<Cell<usize>>() })
    }

    /// Assigns `value`. Unlike `=`, it reads the old body only if that is counted.
    #[inline(always)]
    pub fn set(&mut self, value: Self) {
        // SAFETY: dropping a value never unwinds, so the place is always filled again.
        unsafe {
            std::ptr::drop_in_place(self);
            std::ptr::write(self, value);
        }
    }

    /// [`Val::set`] for a value that is likely of the old one's kind, and then takes one write instead of two.
    #[inline(always)]
    pub fn update(&mut self, value: Self) {
        if self.head == value.head && value.count().is_none() && value.as_text().is_none() {
            self.body = value.body;
        } else {
            self.set(value);
        }
    }

    /// Like `mem::replace`, but word by word: one wide read of two fresh narrow writes would stall.
    #[inline(always)]
    pub fn replace(&mut self, value: Self) -> Self {
        // SAFETY: the old value's count goes to the result, and the place is filled again.
        unsafe {
            let old = Self::from_words(self.head.get(), std::ptr::read_volatile(&self.body));
            std::ptr::write(self, value);
            old
        }
    }
}

impl Clone for Val {
    #[inline(always)]
    fn clone(&self) -> Self {
        // SAFETY: the words are those of a valid value, and the count is raised below.
        let copy = unsafe { Self::from_words(self.head.get(), self.body) };
        if let Some(count) = copy.count() {
            count.set(count.get() + 1);
        }
        copy
    }
}

impl Drop for Val {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(count) = self.count() {
            std::hint::cold_path();
            count.set(count.get() - 1);
            if count.get() == 0 {
                // SAFETY: that was the last count.
                unsafe { release(self.kind(), self.cell()) }
            }
        }
    }
}

/// Frees a cell of this kind whose count has reached zero.
#[cold]
#[inline(never)]
unsafe extern "C" fn release(kind: Kind, cell: *mut u8) {
    // SAFETY: the kind gives the cell's type, and nothing refers to it any more.
    unsafe {
        match kind {
            Kind::String => text::free(cell.cast()),
            Kind::Weak => drop(Box::from_raw(cell.cast::<Leaf<heap::WeakLink>>())),
            Kind::Failure => drop(Box::from_raw(cell.cast::<Leaf<Failure>>())),
            Kind::File => drop(Box::from_raw(cell.cast::<Leaf<OpenFile>>())),
            _ => heap::free(cell.cast()),
        }
    }
}

impl Default for Val {
    #[inline(always)]
    fn default() -> Self {
        Self::NULL
    }
}

impl From<bool> for Val {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self::plain(Kind::Bool, value.into())
    }
}

impl From<i64> for Val {
    #[inline(always)]
    fn from(value: i64) -> Self {
        Self::plain(Kind::Int, value as u64)
    }
}

impl From<usize> for Val {
    #[inline(always)]
    fn from(value: usize) -> Self {
        Self::plain(Kind::Int, value as u64)
    }
}

impl From<f64> for Val {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self::plain(Kind::Float, value.to_bits())
    }
}
