//! Arrays. The elements are one run, with room on either side, so that both ends change in constant time.

use std::alloc::Layout;
use std::cell::Cell;
use std::cmp::Ordering;
use std::ptr::NonNull;

use allocator_api2::alloc::Allocator;

use super::block::{Flags, Header};
use super::collections::Storage;
use super::container::Container;
use super::value::Val;
use super::{Heap, Stop};
use crate::link::Kind;

/// An array that starts with at most this many elements has them in its own cell.
pub(crate) const MAX_INLINE: usize = 8;
/// An array is sparse if it has room for more than this many times its elements, and for this many besides.
pub(crate) const SPARSE_FACTOR: usize = 16;
pub(crate) const SPARSE_SLACK: usize = 256;

/// No method lends a reference to an element, so an array may be changed while it is shared.
#[repr(C)]
pub(crate) struct Array {
    /// Its `word` is the capacity from `first` on.
    head: Container,
    first: Cell<NonNull<Val>>,
    /// The start of the storage, which is the end of this struct unless it is a block of its own.
    storage: Cell<NonNull<Val>>,
}

pub(crate) const FIRST: usize = std::mem::offset_of!(Array, first);
pub(crate) const STORAGE: usize = std::mem::offset_of!(Array, storage);

/// # Safety
/// The cell must be that of an array.
#[inline(always)]
pub(super) unsafe fn elements(cell: NonNull<Header>) -> NonNull<Val> {
    // SAFETY: as the caller vouches.
    unsafe { cell.cast::<Array>().as_ref().first.get() }
}

/// # Safety
/// The cell must be that of an array whose storage is not used again.
#[inline(always)]
pub(super) unsafe fn free_storage(cell: NonNull<Header>) {
    // SAFETY: as the caller vouches.
    unsafe { cell.cast::<Array>().as_ref().free_storage() }
}

impl Val {
    #[inline(always)]
    pub fn as_array(&self) -> Option<&Array> {
        // SAFETY: the kind gives the cell's type, and `self` keeps it alive.
        self.is(Kind::Array).then(|| unsafe { self.cell::<Array>().as_ref() })
    }
}

impl Heap {
    /// An empty array with room for `capacity` elements.
    #[inline(always)]
    pub fn array_with_room(&self, capacity: usize) -> Result<Val, Stop> {
        let inline = if capacity <= MAX_INLINE { capacity } else { 0 };
        let cell = self.allocate(size_of::<Array>() + inline * size_of::<Val>())?;
        // SAFETY: the block has room for the struct and for `inline` elements after it.
        let value = unsafe {
            let (array, end) = (cell.cast::<Array>().as_ptr(), cell.cast::<Array>().add(1).cast());
            (&raw mut (*array).head.word).write(Cell::new(inline as u32));
            (&raw mut (*array).head.len).write(Cell::new(0));
            (&raw mut (*array).first).write(Cell::new(end));
            (&raw mut (*array).storage).write(Cell::new(end));
            Val::adopt(Kind::Array, cell)
        };
        if let Some(array) = value.as_array().filter(|_| capacity > inline) {
            array.reshape(self, 0, capacity)?;
        }
        Ok(value)
    }

    #[inline(always)]
    pub fn array(&self, elements: impl ExactSizeIterator<Item = Val>) -> Result<Val, Stop> {
        let value = self.array_with_room(elements.len())?;
        if let Some(array) = value.as_array() {
            for element in elements {
                array.push(self, element)?;
            }
        }
        Ok(value)
    }
}

impl Array {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.head.len.get() as usize
    }

    #[inline(always)]
    fn capacity(&self) -> usize {
        self.head.word.get() as usize
    }

    /// The number of free places before the first element.
    fn front_room(&self) -> usize {
        (self.first.get().addr().get() - self.storage.get().addr().get()) / size_of::<Val>()
    }

    #[inline(always)]
    fn place(&self, index: usize) -> Option<NonNull<Val>> {
        // SAFETY: the storage has `len` elements from `first` on.
        (index < self.len()).then(|| unsafe { self.first.get().add(index) })
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Val> {
        // SAFETY: cloning a value changes no array.
        self.place(index).map(|place| unsafe { place.as_ref().clone() })
    }

    /// Copies of the elements, as they are when their turn comes.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Val> {
        (0..self.len()).map(|index| self.get(index).unwrap_or_default())
    }

    #[inline(always)]
    fn admit(&self, value: &Val) {
        if value.is_counted() {
            self.head.header.set(Flags::HOLDS_COUNTS, true);
        }
    }

    /// Gives the old element, if there is one at the index.
    #[inline(always)]
    pub fn replace(&self, index: usize, value: &Val) -> Option<Val> {
        self.admit(value);
        // SAFETY: no reference to an element is out.
        self.place(index).map(|mut place| unsafe { place.as_mut().replace(value.clone()) })
    }

    #[inline(always)]
    pub fn push(&self, heap: &Heap, value: Val) -> Result<(), Stop> {
        let len = self.len();
        self.admit(&value);
        if len == self.capacity() {
            self.make_room_at_end(heap)?;
        }
        // SAFETY: there is room after the last element.
        unsafe { self.first.get().add(len).write(value) };
        self.head.len.set(len as u32 + 1);
        Ok(())
    }

    #[inline(always)]
    pub fn pop(&self) -> Option<Val> {
        let last = self.len().checked_sub(1)?;
        self.head.len.set(last as u32);
        // SAFETY: the element is no longer one of the array's.
        Some(unsafe { self.first.get().add(last).as_mut().replace(Val::NULL) })
    }

    /// Inserts before an index, or at the end. It moves the elements on the shorter side.
    pub fn insert(&self, heap: &Heap, index: usize, value: Val) -> Result<(), Stop> {
        let len = self.len();
        let index = index.min(self.len());
        self.admit(&value);
        let moves_front = index < len - index;
        if moves_front && self.front_room() == 0 {
            self.reshape(heap, heap.growth(len, 1, size_of::<Val>()), self.capacity().min(2 * len))?;
        } else if !moves_front && len == self.capacity() {
            self.make_room_at_end(heap)?;
        }
        // SAFETY: there is room on the side that moves, and the gap is filled at once.
        unsafe {
            let first = self.first.get();
            if moves_front {
                first.copy_to(first.sub(1), index);
                self.first.set(first.sub(1));
                self.head.word.set(self.head.word.get() + 1);
            } else {
                first.add(index).copy_to(first.add(index + 1), len - index);
            }
            self.first.get().add(index).write(value);
        }
        self.head.len.set(len as u32 + 1);
        Ok(())
    }

    /// Takes an element out. It moves the elements on the shorter side.
    pub fn remove(&self, index: usize) -> Option<Val> {
        let place = self.place(index)?;
        let first = self.first.get();
        let len = self.len();
        self.head.len.set(len as u32 - 1);
        // SAFETY: the element is read once, and its gap is closed.
        unsafe {
            let removed = place.read();
            if index < len - 1 - index {
                first.copy_to(first.add(1), index);
                self.first.set(first.add(1));
                self.head.word.set(self.head.word.get() - 1);
            } else {
                place.add(1).copy_to(place, len - 1 - index);
            }
            Some(removed)
        }
    }

    /// Whether most of a large storage is unused.
    #[inline(always)]
    pub fn is_sparse(&self) -> bool {
        self.front_room() + self.capacity() > SPARSE_FACTOR * self.len() + SPARSE_SLACK
    }

    /// Gives back the storage that a drained array no longer needs.
    #[inline]
    pub fn trim(&self, heap: &Heap) -> Result<(), Stop> {
        if self.is_sparse() { self.reshape(heap, 0, self.len() + 1) } else { Ok(()) }
    }

    /// Drops the elements, and gives their memory back.
    pub fn clear(&self) {
        while self.pop().is_some() {}
        if !self.is_inline() {
            // SAFETY: the storage is empty, and is replaced by one without capacity.
            unsafe { self.free_storage() };
            self.adopt_storage(self.end(), 0, 0);
        }
    }

    pub fn reverse(&self) {
        // SAFETY: no reference to an element is out.
        unsafe { NonNull::slice_from_raw_parts(self.first.get(), self.len()).as_mut() }.reverse();
    }

    /// Sorts an array that holds no containers, through which `order` could reach it. Says whether it did.
    #[inline]
    pub fn sort_by(&self, order: impl Fn(&Val, &Val) -> Ordering + Send) -> bool {
        // SAFETY: no reference to an element is out. `order` is `Send`, so it has no value of its own.
        let elements = unsafe { NonNull::slice_from_raw_parts(self.first.get(), self.len()).as_mut() };
        let is_flat = elements.iter().all(|element| element.container().is_none());
        if is_flat {
            elements.sort_unstable_by(order);
        }
        is_flat
    }

    #[inline(never)]
    pub fn make_room_at_end(&self, heap: &Heap) -> Result<(), Stop> {
        let len = self.len();
        let front = self.front_room();
        if front <= len {
            return self.reshape(heap, front.min(len / 2), len + heap.growth(len, 1, size_of::<Val>()));
        }
        // SAFETY: the elements move to the start of their own storage.
        unsafe { self.first.get().copy_to(self.storage.get(), len) };
        self.adopt_storage(self.storage.get(), 0, front + len);
        Ok(())
    }

    /// Moves the elements to storage with this much room before them, and this capacity from there on.
    fn reshape(&self, heap: &Heap, front: usize, capacity: usize) -> Result<(), Stop> {
        assert!(capacity >= self.len());
        let layout = |places| Layout::array::<Val>(places).map_err(|_| Stop::Memory(None));
        let old = layout(self.front_room() + self.capacity())?;
        let new = layout(front.saturating_add(capacity))?;
        // SAFETY: the collector, which an allocation may run, sees the old storage whole, as that changes only after it.
        let storage = unsafe {
            if front == self.front_room() && !self.is_inline() && new.size() >= old.size() {
                Storage::of(heap).grow(self.storage.get().cast(), old, new).map_err(|_| heap.last_refusal())?.cast()
            } else {
                let storage = Storage::of(heap).allocate(new).map_err(|_| heap.last_refusal())?.cast::<Val>();
                self.first.get().copy_to_nonoverlapping(storage.add(front), self.len());
                self.free_storage();
                storage
            }
        };
        self.adopt_storage(storage, front, capacity);
        Ok(())
    }

    /// The heap is too small for a capacity beyond 32 bits.
    fn adopt_storage(&self, storage: NonNull<Val>, front: usize, capacity: usize) {
        self.storage.set(storage);
        // SAFETY: every caller gives storage with that much room.
        self.first.set(unsafe { storage.add(front) });
        self.head.word.set(capacity as u32);
    }

    #[inline(always)]
    fn end(&self) -> NonNull<Val> {
        // SAFETY: one past the end of a struct is within bounds.
        unsafe { NonNull::from(self).add(1).cast() }
    }

    #[inline(always)]
    fn is_inline(&self) -> bool {
        self.storage.get() == self.end()
    }

    /// # Safety
    /// The storage must not be used again.
    #[inline(always)]
    unsafe fn free_storage(&self) {
        if !self.is_inline() {
            // SAFETY: storage that is not inline is a block of its own.
            unsafe { Storage::free(self.storage.get().cast()) }
        }
    }
}
