//! Lists as ranges into a pool, so that nodes stay small and `Copy`.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, Range};

use la_arena::{Arena, Idx, IdxRange, RawIdx};

/// A run of consecutive items in a pool. Unlike [`IdxRange`], it is `Copy`.
pub struct List<T> {
    start: u32,
    end: u32,
    item: PhantomData<fn() -> T>,
}

impl<T> List<T> {
    /// The list without items.
    pub const EMPTY: Self = Self { start: 0, end: 0, item: PhantomData };

    pub(crate) fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32, item: PhantomData }
    }

    pub(crate) fn one(id: Idx<T>) -> Self {
        Self::new(index_of(id)..index_of(id) + 1)
    }

    pub(crate) fn collect(pool: &mut Arena<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(items);
        Self::new(start..pool.len())
    }

    /// Moves the top of a stack, from `base` on, into a pool.
    #[inline]
    pub(crate) fn take(pool: &mut Arena<T>, stack: &mut Vec<T>, base: usize) -> Self
    where
        T: Copy,
    {
        let start = pool.len();
        for &item in &stack[base..] {
            pool.alloc(item);
        }
        stack.truncate(base);
        Self::new(start..pool.len())
    }

    /// The positions of the items in their pool.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The number of items.
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    /// Whether there are no items.
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// The ids of the items.
    pub fn ids(self) -> impl DoubleEndedIterator<Item = Idx<T>> + ExactSizeIterator {
        self.range().map(nth)
    }
}

pub(crate) fn nth<T>(index: usize) -> Idx<T> {
    Idx::from_raw(RawIdx::from_u32(index as u32))
}

pub(crate) fn index_of<T>(id: Idx<T>) -> usize {
    id.into_raw().into_u32() as usize
}

impl<T> Index<List<T>> for Arena<T> {
    type Output = [T];

    fn index(&self, list: List<T>) -> &[T] {
        &self[IdxRange::new(nth(list.start as usize)..nth(list.end as usize))]
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> PartialEq for List<T> {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range()
    }
}

impl<T> Eq for List<T> {}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.range().fmt(f)
    }
}
