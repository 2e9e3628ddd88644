//! The part of a map that has the values of its smallest integer keys, by key.

use std::alloc::Layout;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use allocator_api2::alloc::Allocator;

use super::collections::Storage;
use super::value::Val;
use super::{Heap, Stop};

/// Machine code reads it, and takes a head of zero for an absent key.
#[repr(C)]
pub(super) struct Dense {
    pub first: NonNull<Option<Val>>,
    pub len: usize,
}

// A zero head is the only pattern that no value has, so that is what `None` must be.
const _: () = assert!(size_of::<Option<Val>>() == size_of::<Val>());

impl Dense {
    pub const EMPTY: Self = Self { first: NonNull::dangling(), len: 0 };

    /// Adds absent keys up to a greater length. After a failure, it is as it was.
    pub fn extend_to(&mut self, heap: &Heap, len: usize) -> Result<(), Stop> {
        let layout = Layout::array::<Option<Val>>(len).map_err(|_| Stop::Memory(None))?;
        let first = Storage::of(heap).allocate(layout).map_err(|_| heap.last_refusal())?.cast::<Option<Val>>();
        for index in 0..len {
            // SAFETY: the storage has room for `len` entries.
            unsafe { first.add(index).write(self.get_mut(index).and_then(Option::take)) };
        }
        *self = Self { first, len };
        Ok(())
    }
}

impl Deref for Dense {
    type Target = [Option<Val>];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        // SAFETY: all entries are initialised.
        unsafe { NonNull::slice_from_raw_parts(self.first, self.len).as_ref() }
    }
}

impl DerefMut for Dense {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        // SAFETY: as above, and it owns them.
        unsafe { NonNull::slice_from_raw_parts(self.first, self.len).as_mut() }
    }
}

impl Drop for Dense {
    #[inline]
    fn drop(&mut self) {
        if self.len > 0 {
            // SAFETY: the storage is from `extend_to`, and is not used again.
            unsafe {
                std::ptr::drop_in_place(&mut **self);
                Storage::free(self.first.cast());
            }
        }
    }
}
