//! The values of a running program: two words each, with reference counts on whatever lives on the heap.

use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::ptr::NonNull;

use super::block::Header;
use super::{container, leaf};
use crate::link::Kind;

// The low byte of a value's head is its kind and these flags.
pub(crate) const KIND_MASK: u8 = 0x1f;
/// Equal values may differ in their bits.
pub(crate) const BY_CONTENT: u8 = 0x20;
/// A string that may have a character beyond ASCII.
pub(crate) const UNICODE: u8 = 0x40;
/// The body points at a cell.
pub(crate) const COUNTED: u8 = 0x80;

impl Kind {
    /// The tag of all values of this kind, but for strings.
    #[inline(always)]
    pub(super) const fn tag(self) -> u8 {
        self as u8
            | match self {
                Self::Float => BY_CONTENT,
                Self::Record | Self::Variant => BY_CONTENT | COUNTED,
                Self::Instance | Self::Function | Self::Array | Self::Map => COUNTED,
                Self::Json | Self::JsonNode | Self::Toml => COUNTED,
                Self::Weak | Self::Failure | Self::File | Self::Regex | Self::Buffer | Self::Random | Self::Host => {
                    COUNTED
                }
                _ => 0,
            }
    }
}

/// A value. The head holds the tag and, for strings, more; the body holds a number or an address.
///
/// Two words rather than an enum, so that a copy reads each word as it was written and never stalls.
#[repr(C)]
pub(crate) struct Val {
    head: NonZeroU64,
    body: u64,
    single_thread: PhantomData<*const ()>,
}

impl Val {
    pub const NULL: Self = Self::plain(Kind::Null, 0);

    /// # Safety
    /// The words must be those of a valid value. If it is counted, the caller hands over a count.
    #[inline(always)]
    pub(super) const unsafe fn from_words(head: u64, body: u64) -> Self {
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

    /// The value of a new cell, which the collector sees from here on.
    ///
    /// # Safety
    /// The block must be fresh from the allocator, and filled in as the kind demands. The kind is not `String`.
    #[inline(always)]
    pub(super) unsafe fn adopt(kind: Kind, cell: NonNull<Header>) -> Self {
        // SAFETY: a fresh block has a count of 1.
        unsafe {
            cell.as_ref().kind.set(Some(kind));
            Self::from_words(kind.tag().into(), cell.expose_provenance().get() as u64)
        }
    }

    /// One more reference to a cell.
    ///
    /// # Safety
    /// The cell must be that of a live value, which is no string.
    pub(super) unsafe fn share(cell: NonNull<Header>) -> Self {
        // SAFETY: the count is raised for the new value.
        unsafe {
            let Header { count, kind, .. } = cell.as_ref();
            count.set(count.get() + 1);
            Self::adopt(kind.get().unwrap_unchecked(), cell)
        }
    }

    #[inline(always)]
    pub(super) fn head(&self) -> u64 {
        self.head.get()
    }

    #[inline(always)]
    pub(super) fn tag(&self) -> u8 {
        self.head.get() as u8
    }

    /// # Safety
    /// The value must be counted.
    #[inline(always)]
    pub(super) unsafe fn cell<T>(&self) -> NonNull<T> {
        // SAFETY: the body of a counted value is the address of a cell.
        unsafe { NonNull::new_unchecked(std::ptr::with_exposed_provenance_mut(self.body as usize)) }
    }

    /// The cell of a value that holds others.
    #[inline(always)]
    pub(super) fn container(&self) -> Option<NonNull<Header>> {
        // SAFETY: a container has a cell.
        self.kind().is_container().then(|| unsafe { self.cell() })
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind {
        // SAFETY: every tag is made from a kind.
        unsafe { std::mem::transmute::<u8, Kind>(self.tag() & KIND_MASK) }
    }

    /// Whether the value is of `kind`, which is not `String`.
    #[inline(always)]
    pub fn is(&self, kind: Kind) -> bool {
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

    /// The header of a counted value's cell.
    #[inline(always)]
    pub(super) fn header(&self) -> Option<&Header> {
        // SAFETY: `self` keeps its cell alive.
        self.is_counted().then(|| unsafe { self.cell::<Header>().as_ref() })
    }

    /// Whether the value keeps memory alive.
    #[inline(always)]
    pub fn is_counted(&self) -> bool {
        self.tag() & COUNTED != 0
    }

    /// A copy that holds no count of its own.
    ///
    /// # Safety
    /// It must never be dropped, nor be used once `self` is gone.
    #[inline(always)]
    pub unsafe fn alias(&self) -> Self {
        // SAFETY: the words are those of a valid value, and the caller stands in for the count.
        unsafe { Self::from_words(self.head.get(), std::ptr::read_volatile(&self.body)) }
    }

    /// Assigns `value`. Unlike `=`, it reads the old body only if that is counted, and frees it last.
    #[inline(always)]
    pub fn set(&mut self, value: Self) {
        if self.is_counted() {
            drop(self.replace(value));
        } else {
            // SAFETY: the old value needs no drop.
            unsafe { std::ptr::write(self, value) }
        }
    }

    /// [`Val::set`] for a value that is likely of the old one's kind, and then takes one write instead of two.
    #[inline(always)]
    pub fn update(&mut self, value: Self) {
        if self.head == value.head && !value.is_counted() && value.as_text().is_none() {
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
            let old = self.alias();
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
        if let Some(Header { count, .. }) = copy.header() {
            count.set(count.get() + 1);
        }
        copy
    }
}

impl Drop for Val {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(Header { count, .. }) = self.header() {
            std::hint::cold_path();
            count.set(count.get() - 1);
            if count.get() == 0 {
                // SAFETY: that was the last count.
                unsafe { release(self.cell()) }
            }
        }
    }
}

/// # Safety
/// The cell's count must have just reached zero.
#[cold]
#[inline(never)]
pub(super) unsafe extern "C" fn release(cell: NonNull<Header>) {
    // SAFETY: nothing refers to the cell any more.
    unsafe { if cell.as_ref().is_container() { container::free(cell) } else { leaf::free(cell) } }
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
