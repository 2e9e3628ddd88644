//! Instances, records, variants, function values and documents: a 16-byte head, and then the slots.

use std::cell::{Cell, UnsafeCell};
use std::ptr::{self, NonNull};

use super::block::{Flags, Header};
use super::container::Container;
use super::value::Val;
use super::{Heap, Stop};
use crate::link::Kind;

#[repr(C)]
pub(crate) struct Object {
    head: Container,
    slots: [Slot],
}

/// A field. It lends no reference, so it may be written while shared.
#[repr(transparent)]
pub(crate) struct Slot(UnsafeCell<Val>);

impl Slot {
    #[inline(always)]
    pub fn get(&self) -> Val {
        // SAFETY: cloning a value writes to no slot.
        unsafe { (*self.0.get()).clone() }
    }

    #[inline(always)]
    pub fn set(&self, value: Val) {
        // SAFETY: no reference into a slot outlives `get`, and the old value is dropped after the write.
        drop(unsafe { (*self.0.get()).replace(value) });
    }
}

impl Object {
    /// What it is an instance of. The heap gives this no meaning.
    #[inline(always)]
    pub fn shape(&self) -> &Cell<u32> {
        &self.head.word
    }

    /// The fields that the object was made with.
    #[inline(always)]
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// Whether it has been found to equal itself. Only what cannot change may be marked so.
    pub fn is_reflexive(&self) -> bool {
        self.head.header.has(Flags::REFLEXIVE)
    }

    pub fn mark_reflexive(&self) {
        self.head.header.set(Flags::REFLEXIVE, true);
    }
}

/// # Safety
/// The cell must be that of an object.
#[inline(always)]
pub(super) unsafe fn slots(cell: NonNull<Header>) -> NonNull<Val> {
    // SAFETY: the slots follow the head.
    unsafe { cell.cast::<Container>().add(1).cast() }
}

impl Val {
    /// An instance, record or variant.
    #[inline(always)]
    pub fn as_object(&self) -> Option<&Object> {
        let is_object = (Kind::Instance as u8..=Kind::Variant as u8).contains(&(self.kind() as u8));
        // SAFETY: the kind gives the cell's type.
        is_object.then(|| unsafe { self.object() })
    }

    /// A function value: its shape is the function and its slots are the captures.
    #[inline(always)]
    pub fn as_function(&self) -> Option<&Object> {
        // SAFETY: the kind gives the cell's type.
        self.is(Kind::Function).then(|| unsafe { self.object() })
    }

    /// A JSON or TOML box, whose slots only the library sees.
    pub fn as_document(&self) -> Option<&Object> {
        // SAFETY: the kind gives the cell's type.
        self.kind().is_document().then(|| unsafe { self.object() })
    }

    /// # Safety
    /// The value must be of a kind that has slots.
    #[inline(always)]
    unsafe fn object(&self) -> &Object {
        // SAFETY: `self` keeps the cell alive, which has `len` slots.
        unsafe {
            let cell = self.cell::<Container>();
            &*(ptr::slice_from_raw_parts(cell.as_ptr(), cell.as_ref().len.get() as usize) as *const Object)
        }
    }
}

impl Heap {
    /// An object of `len` slots, each with what `field` gives for its index.
    #[inline(always)]
    pub fn object(&self, kind: Kind, shape: u32, len: u32, mut field: impl FnMut(usize) -> Val) -> Result<Val, Stop> {
        assert!((Kind::Instance as u8..=Kind::Function as u8).contains(&(kind as u8)) || kind.is_document());
        let cell =
            self.allocate(size_of::<Container>().saturating_add((len as usize).saturating_mul(size_of::<Slot>())))?;
        // SAFETY: the block has room for the head and `len` slots, all of which are written before it gets its kind.
        unsafe {
            let head = cell.cast::<Container>().as_ptr();
            (&raw mut (*head).word).write(Cell::new(shape));
            (&raw mut (*head).len).write(Cell::new(len));
            for index in 0..len as usize {
                slots(cell).add(index).write(field(index));
            }
            Ok(Val::adopt(kind, cell))
        }
    }
}
