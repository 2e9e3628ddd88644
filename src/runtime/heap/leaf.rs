//! The cells that hold Rust data and no other value: weak links, failures, the built-in boxes with state, and
//! the host's.

use std::cell::RefCell;
use std::fs::File;
use std::io::BufReader;
use std::ptr::NonNull;

use super::annex::{self, WeakLink};
use super::block::{ALIGN, Flags, Header};
use super::collections::HeapVec;
use super::host::HostCell;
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
pub(crate) enum FileState {
    Closed,
    Open(OpenFile),
    Named(NamedFile),
    /// After `fini()`.
    Dead,
}

pub(crate) struct OpenFile {
    pub reader: BufReader<File>,
    pub lines_read: usize,
    pub _buffer: Reservation,
}

/// The file of `new FileBox(path)`, which is open only while it is read by lines.
pub(crate) struct NamedFile {
    pub path: String,
    pub lines: Option<OpenFile>,
    pub _path: Reservation,
}

/// What a `RegexBox` has compiled.
pub(crate) struct Pattern {
    pub source: String,
    pub automaton: regex_automata::nfa::thompson::NFA,
    pub _memory: Reservation,
}

/// The state of a `BufferBox`.
pub(crate) struct Bytes {
    pub storage: HeapVec<u8>,
    /// The bytes before this have been read, and wait to be dropped in bulk.
    pub start: usize,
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

    pub fn file(&self, state: FileState) -> Result<Val, Stop> {
        // SAFETY: the type is that of the kind.
        unsafe { self.leaf(Kind::File, RefCell::new(state)) }
    }

    pub fn regex(&self, pattern: Pattern) -> Result<Val, Stop> {
        // SAFETY: the type is that of the kind.
        unsafe { self.leaf(Kind::Regex, RefCell::new(pattern)) }
    }

    pub fn buffer(&self, storage: HeapVec<u8>) -> Result<Val, Stop> {
        // SAFETY: the type is that of the kind.
        unsafe { self.leaf(Kind::Buffer, RefCell::new(Bytes { storage, start: 0 })) }
    }

    pub fn random(&self, generator: fastrand::Rng) -> Result<Val, Stop> {
        // SAFETY: the type is that of the kind.
        unsafe { self.leaf(Kind::Random, RefCell::new(generator)) }
    }

    pub fn host_box(&self, cell: HostCell) -> Result<Val, Stop> {
        // SAFETY: the type is that of the kind.
        unsafe { self.leaf(Kind::Host, cell) }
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

    pub fn as_regex(&self) -> Option<&RefCell<Pattern>> {
        // SAFETY: the type is that of the kind.
        unsafe { self.content(Kind::Regex) }
    }

    pub fn as_buffer(&self) -> Option<&RefCell<Bytes>> {
        // SAFETY: the type is that of the kind.
        unsafe { self.content(Kind::Buffer) }
    }

    pub fn as_random(&self) -> Option<&RefCell<fastrand::Rng>> {
        // SAFETY: the type is that of the kind.
        unsafe { self.content(Kind::Random) }
    }

    #[inline]
    pub fn as_host(&self) -> Option<&HostCell> {
        // SAFETY: the type is that of the kind.
        unsafe { self.content(Kind::Host) }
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
    // SAFETY: the kind gives the content's type. Strings, weak links and generators have nothing to drop.
    unsafe {
        if cell.as_ref().has(Flags::ANNEXED) {
            annex::detach(cell);
        }
        match cell.as_ref().kind.get() {
            Some(Kind::Failure) => cell.cast::<Leaf<KeptFailure>>().drop_in_place(),
            Some(Kind::File) => cell.cast::<Leaf<RefCell<FileState>>>().drop_in_place(),
            Some(Kind::Regex) => cell.cast::<Leaf<RefCell<Pattern>>>().drop_in_place(),
            Some(Kind::Buffer) => cell.cast::<Leaf<RefCell<Bytes>>>().drop_in_place(),
            Some(Kind::Host) => cell.cast::<Leaf<HostCell>>().drop_in_place(),
            _ => {}
        }
        pages::free(cell);
    }
}
