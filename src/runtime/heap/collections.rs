//! Vectors and hash tables whose memory is the heap's. They grow only by methods that can fail.

use std::alloc::Layout;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use allocator_api2::alloc::{AllocError, Allocator};
use allocator_api2::vec::Vec;
use rustc_hash::FxBuildHasher;

use super::block::{ALIGN, Header};
use super::pages::{self, MAX_SMALL_BYTES};
use super::{Heap, Stop};

/// A heap as an allocator. The storage starts [`ALIGN`] bytes into a block.
#[derive(Clone, Copy)]
pub(crate) struct Storage(NonNull<Heap>);

impl Storage {
    pub fn of(heap: &Heap) -> Self {
        Self(NonNull::from(heap))
    }

    pub fn heap(&self) -> &Heap {
        // SAFETY: nothing outlives its heap.
        unsafe { self.0.as_ref() }
    }

    /// Gives storage back, which needs no handle.
    ///
    /// # Safety
    /// It must be from [`Allocator::allocate`] or [`Allocator::grow`] of a `Storage`, and not be used again.
    #[inline(always)]
    pub unsafe fn free(storage: NonNull<u8>) {
        // SAFETY: the block starts that far before it.
        unsafe { pages::free(storage.byte_sub(ALIGN).cast()) }
    }
}

fn contents(block: Result<NonNull<Header>, Stop>, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
    // SAFETY: the block has `ALIGN` bytes more than the layout.
    let start = unsafe { block.map_err(|_| AllocError)?.byte_add(ALIGN) };
    Ok(NonNull::slice_from_raw_parts(start.cast(), layout.size()))
}

// SAFETY: blocks stay where they are until they are freed, are aligned to `ALIGN`, and belong to the heap and not to
// the handle.
unsafe impl Allocator for Storage {
    #[inline]
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        assert!(layout.align() <= ALIGN);
        contents(self.heap().allocate(layout.size() + ALIGN), layout)
    }

    #[inline]
    unsafe fn deallocate(&self, storage: NonNull<u8>, _: Layout) {
        // SAFETY: the caller's duties are the same.
        unsafe { Self::free(storage) }
    }

    unsafe fn grow(&self, storage: NonNull<u8>, old: Layout, new: Layout) -> Result<NonNull<[u8]>, AllocError> {
        // SAFETY: the caller vouches for the storage and its layout. The system can often grow a large block in place.
        unsafe {
            if old.size() > MAX_SMALL_BYTES {
                return contents(self.heap().enlarge(storage.byte_sub(ALIGN).cast(), new.size() + ALIGN), new);
            }
            let larger = self.allocate(new)?;
            storage.copy_to_nonoverlapping(larger.cast(), old.size());
            Self::free(storage);
            Ok(larger)
        }
    }
}

pub(crate) struct HeapVec<T>(Vec<T, Storage>);

impl<T> HeapVec<T> {
    #[inline]
    pub fn new(heap: &Heap) -> Self {
        Self(Vec::new_in(Storage::of(heap)))
    }

    #[inline]
    pub fn with_capacity(heap: &Heap, capacity: usize) -> Result<Self, Stop> {
        let mut vec = Self::new(heap);
        vec.reserve_exact(capacity)?;
        Ok(vec)
    }

    #[inline]
    pub fn reserve_exact(&mut self, more: usize) -> Result<(), Stop> {
        self.0.try_reserve_exact(more).map_err(|_| self.heap().last_refusal())
    }

    pub fn heap(&self) -> &Heap {
        self.0.allocator().heap()
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }

    /// Makes room for more items: for twice as many as it has, or near the limit for an eighth more.
    #[inline(always)]
    pub fn reserve(&mut self, more: usize) -> Result<(), Stop> {
        if self.capacity() - self.len() >= more { Ok(()) } else { self.grow(more) }
    }

    #[inline(never)]
    fn grow(&mut self, more: usize) -> Result<(), Stop> {
        let more = self.heap().growth(self.len(), more, size_of::<T>());
        self.reserve_exact(more)
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) -> Result<(), Stop> {
        self.reserve(1)?;
        // SAFETY: room was just made.
        unsafe { self.push_unchecked(item) };
        Ok(())
    }

    /// # Safety
    /// The length must be below the capacity.
    #[inline(always)]
    pub unsafe fn push_unchecked(&mut self, item: T) {
        let len = self.len();
        // SAFETY: as the caller vouches.
        unsafe {
            self.0.as_mut_ptr().add(len).write(item);
            self.0.set_len(len + 1);
        }
    }

    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<(), Stop>
    where
        T: Copy,
    {
        self.reserve(items.len())?;
        let len = self.len();
        // SAFETY: room was just made, and the items are plain data.
        unsafe {
            self.0.as_mut_ptr().add(len).copy_from_nonoverlapping(items.as_ptr(), items.len());
            self.0.set_len(len + items.len());
        }
        Ok(())
    }

    pub fn resize(&mut self, len: usize, filler: T) -> Result<(), Stop>
    where
        T: Clone,
    {
        self.reserve(len.saturating_sub(self.len()))?;
        self.0.resize(len, filler);
        Ok(())
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    pub fn swap_remove(&mut self, index: usize) -> T {
        self.0.swap_remove(index)
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    pub fn dedup(&mut self)
    where
        T: PartialEq,
    {
        self.0.dedup();
    }
}

impl Heap {
    /// By how many items a collection of `len` grows when it needs `more`.
    pub(super) fn growth(&self, len: usize, more: usize, item_bytes: usize) -> usize {
        let is_tight = |limit| self.held_bytes().saturating_add(len.saturating_mul(2 * item_bytes)) > limit;
        more.max(if self.limit.get().is_some_and(is_tight) { len / 8 } else { len }).max(4)
    }
}

impl<T> Deref for HeapVec<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for HeapVec<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> IntoIterator for HeapVec<T> {
    type Item = T;
    type IntoIter = <Vec<T, Storage> as IntoIterator>::IntoIter;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// A map for keys that a program cannot choose, such as addresses and symbols.
pub(crate) struct HeapMap<K, V>(pub(super) hashbrown::HashMap<K, V, FxBuildHasher, Storage>);

impl<K: Eq + Hash, V> HeapMap<K, V> {
    pub fn new(heap: &Heap) -> Self {
        Self(hashbrown::HashMap::with_hasher_in(FxBuildHasher, Storage::of(heap)))
    }

    pub fn reserve(&mut self, more: usize) -> Result<(), Stop> {
        self.0.try_reserve(more).map_err(|_| self.0.allocator().heap().last_refusal())
    }

    /// Says whether the key is new.
    pub fn insert(&mut self, key: K, value: V) -> Result<bool, Stop> {
        self.reserve(1)?;
        Ok(self.0.insert(key, value).is_none())
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.0.get(key)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.0.remove(key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.0.keys()
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.0.values()
    }
}
