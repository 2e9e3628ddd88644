//! The cells that hold Rust data and no other value: weak links, failures and files.

use std::cell::RefCell;
use std::fs::File;
use std::ptr::NonNull;

use super::annex::{self, WeakLink};
use super::block::{ALIGN, Flags, Header};
use super::value::Val;
use super::{Heap, Reservation, Stop, pages};
use crate::link::Kind;
use crate::runtime::failure::Failure;

#[repr(C)]
struct Leaf<T> {
    header: Header,
    content: T,
}

/// The state of a `FileBox`.
#[derive(Default)]
pub(crate) enum FileState {
    #[default]
    Closed,
    Open(File),
    /// After `fini()`.
    Dead,
}

/// A failure's message may be of any length, so it counts for as long as it is kept.
type KeptFailure = (Failure, Reservation);

impl Heap {
    /// # Safety
    /// `T` must be the type that [`free`] and the accessors take this kind for.
    unsafe fn leaf<T>(&self, kind: Kind, content: T) -> Result<Val, Stop> {
        const { assert!(align_of::<T>() <= ALIGN) };
        let cell = self.allocate(size_of::<Leaf<T>>())?;
        // SAFETY: the block has room for the content, and the caller vouches for its type.
        unsafe {
            (&raw mut (*cell.cast::<Leaf<T>>().as_ptr()).content).write(content);
            Ok(Val::adopt(kind, cell))
        }
    }

    pub fn failure(&self, failure: Failure) -> Result<Val, Stop> {
        let reservation = self.reserve(failure.footprint())?;
        // SAFETY: the type is that of the kind.
        unsafe { self.leaf::<KeptFailure>(Kind::Failure, (failure, reservation)) }
    }

    pub fn file(&self) -> Result<Val, Stop> {
        // SAFETY: the type is that of the kind.
        unsafe { self.leaf(Kind::File, RefCell::<FileState>::default()) }
    }

    pub(super) fn weak_link(&self, target: NonNull<Header>) -> Result<Val, Stop> {
        // SAFETY: the type is that of the kind.
        unsafe { self.leaf(Kind::Weak, WeakLink::new(Some(target))) }
    }
}

impl Val {
    /// # Safety
    /// `T` must be the type of the kind.
    unsafe fn content<T>(&self, kind: Kind) -> Option<&T> {
        // SAFETY: `self` keeps the cell alive.
        self.is(kind).then(|| unsafe { &self.cell::<Leaf<T>>().as_ref().content })
    }

    pub fn as_failure(&self) -> Option<&Failure> {
        // SAFETY: the type is that of the kind.
        unsafe { self.content::<KeptFailure>(Kind::Failure) }.map(|(failure, _)| failure)
    }

    pub fn as_file(&self) -> Option<&RefCell<FileState>> {
        // SAFETY: the type is that of the kind.
        unsafe { self.content(Kind::File) }
    }

    pub(super) fn as_weak_link(&self) -> Option<&WeakLink> {
        // SAFETY: the type is that of the kind.
        unsafe { self.content(Kind::Weak) }
    }
}

/// # Safety
/// The cell must be that of a leaf or a string, whose count has reached zero.
#[inline]
pub(super) unsafe fn free(cell: NonNull<Header>) {
    // SAFETY: the kind gives the content's type. Strings and weak links have nothing to drop.
    unsafe {
        match cell.as_ref().kind.get() {
            Some(Kind::Failure) => cell.cast::<Leaf<KeptFailure>>().drop_in_place(),
            Some(Kind::File) => {
                if cell.as_ref().has(Flags::ANNEXED) {
                    annex::detach(cell);
                }
                cell.cast::<Leaf<RefCell<FileState>>>().drop_in_place();
            }
            _ => {}
        }
        pages::free(cell);
    }
}
