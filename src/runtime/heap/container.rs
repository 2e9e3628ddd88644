//! What the cells of objects, arrays and maps have in common, and how they are taken apart.

use std::cell::Cell;
use std::mem;
use std::ptr::NonNull;

use super::block::{Flags, Header};
use super::value::Val;
use super::{annex, array, map, object, pages};
use crate::link::Kind;

/// The start of every container.
#[repr(C)]
pub(super) struct Container {
    pub header: Header,
    /// An object's shape, or an array's capacity.
    pub word: Cell<u32>,
    /// The number of an object's slots, or of an array's elements.
    pub len: Cell<u32>,
}

/// A container that waits to be freed. Its length has moved into the place of its count.
#[repr(C)]
struct Doomed {
    header: Header,
    next: Option<NonNull<Doomed>>,
}

const _: () = assert!(size_of::<Container>() == 16 && size_of::<Doomed>() <= 16);

/// Visits the values that a container holds, or at least those with counts. A map that is being changed shows none, so they count as held from outside.
///
/// # Safety
/// The cell must be that of a live container, which `visit` does not change.
#[inline(always)]
pub(super) unsafe fn for_each_child(cell: NonNull<Header>, mut visit: impl FnMut(&Val)) {
    // SAFETY: the kind gives the cell's type.
    unsafe {
        let len = cell.cast::<Container>().as_ref().len.get() as usize;
        match cell.as_ref().kind.get() {
            Some(Kind::Map) => map::for_each_value(cell, &mut visit),
            Some(Kind::Array) if !cell.as_ref().has(Flags::HOLDS_COUNTS) => {}
            Some(Kind::Array) => {
                NonNull::slice_from_raw_parts(array::elements(cell), len).as_ref().iter().for_each(&mut visit)
            }
            _ => NonNull::slice_from_raw_parts(object::slots(cell), len).as_ref().iter().for_each(&mut visit),
        }
        if cell.as_ref().has(Flags::ANNEXED) {
            annex::visit_late_fields(cell, &mut visit);
        }
    }
}

/// Moves every value out of a container of this length, and frees its memory.
///
/// # Safety
/// The cell must be that of a container which nothing will use again. Its `word` and `len` may be overwritten.
#[inline(always)]
pub(super) unsafe fn dismantle(cell: NonNull<Header>, len: u32, mut take: impl FnMut(Val)) {
    // SAFETY: the kind gives the cell's type, and each value is read once.
    unsafe {
        if cell.as_ref().has(Flags::ANNEXED) {
            take(annex::detach(cell));
        }
        match cell.as_ref().kind.get() {
            Some(Kind::Map) => map::drain(cell, take),
            kind => {
                let is_array = kind == Some(Kind::Array);
                let first = if is_array { array::elements(cell) } else { object::slots(cell) };
                let len = if is_array && !cell.as_ref().has(Flags::HOLDS_COUNTS) { 0 } else { len };
                for index in 0..len as usize {
                    take(first.add(index).read());
                }
                if is_array {
                    array::free_storage(cell);
                }
            }
        }
        pages::free(cell);
    }
}

/// Frees a container and all that only it kept alive, without recursion.
///
/// # Safety
/// The cell must be that of a container whose count has reached zero.
#[inline]
pub(super) unsafe fn free(mut cell: NonNull<Header>) {
    // SAFETY: a container without a count is out of every value's reach, so its head is free to chain it.
    unsafe {
        let mut len = cell.cast::<Container>().as_ref().len.get();
        let mut waiting = None;
        loop {
            dismantle(cell, len, |child| {
                if let Some(last) = child.container().filter(|child| child.as_ref().count.get() == 1) {
                    mem::forget(child);
                    last.as_ref().count.set(last.cast::<Container>().as_ref().len.get());
                    (&raw mut (*last.cast::<Doomed>().as_ptr()).next).write(waiting);
                    waiting = Some(last.cast());
                }
            });
            let Some(next) = waiting else { return };
            (cell, len, waiting) = (next.cast(), next.as_ref().header.count.get(), next.as_ref().next);
        }
    }
}
