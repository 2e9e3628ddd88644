//! The header that every block of the heap starts with.

use std::cell::Cell;

use bitflags::bitflags;

use crate::link::Kind;

/// The block of a value is its *cell*. Other blocks are the storage of collections, or are free.
#[repr(C)]
pub(super) struct Header {
    pub count: Cell<u32>,
    /// The distance back to its page, in units of [`ALIGN`].
    pub page: u16,
    /// That of the value, in a cell that is wholly initialised.
    pub kind: Cell<Option<Kind>>,
    pub flags: Cell<Flags>,
}

const _: () = assert!(size_of::<Header>() == 8);

/// The alignment of every block, and the step between their sizes.
pub(super) const ALIGN: usize = 16;

bitflags! {
    #[derive(Clone, Copy)]
    pub(super) struct Flags: u8 {
        /// The collector has found it reachable.
        const REACHED = 1;
        /// The collector has yet to look at what it holds, and had no room to remember that.
        const POSTPONED = 1 << 1;
        /// It has an annex.
        const ANNEXED = 1 << 2;
        /// A record or a variant that is known to hold no NaN, and so to equal itself.
        const REFLEXIVE = 1 << 3;
        /// A string's buffer that has a character index.
        const INDEXED = 1 << 4;
        /// An array that may hold a value with a count. Any other need not be walked to be collected or freed.
        const HOLDS_COUNTS = 1 << 5;
    }
}

impl Header {
    #[inline(always)]
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.get().contains(flags)
    }

    #[inline(always)]
    pub fn set(&self, flags: Flags, value: bool) {
        self.flags.set(if value { self.flags.get() | flags } else { self.flags.get() - flags });
    }

    #[inline(always)]
    pub fn is_container(&self) -> bool {
        self.kind.get().is_some_and(Kind::is_container)
    }
}

impl Kind {
    /// Whether its values hold other values.
    #[inline(always)]
    pub(super) fn is_container(self) -> bool {
        (Self::Instance as u8..=Self::Toml as u8).contains(&(self as u8))
    }

    pub(super) fn is_document(self) -> bool {
        matches!(self, Self::Json | Self::JsonNode | Self::Toml)
    }
}
