//! Executable memory. It is written, and only then made executable and read-only.

use memmap2::{Mmap, MmapMut};

use super::record::MachineCode;
use crate::runtime::{Heap, Reservation};

/// The usual size of a page, by which code is counted.
const PAGE_BYTES: usize = 4096;

pub(super) struct Pages {
    memory: Mmap,
    _counted: Reservation,
}

impl Pages {
    pub fn bytes_for(code: &[u8]) -> usize {
        code.len().next_multiple_of(PAGE_BYTES)
    }

    /// `None` if the memory limit or the system refuses.
    pub fn new(heap: &Heap, code: &[u8]) -> Option<Self> {
        let counted = heap.reserve(Self::bytes_for(code)).ok()?;
        let mut memory = MmapMut::map_anon(code.len()).ok()?;
        memory.copy_from_slice(code);
        let memory = memory.make_exec().ok()?;
        let range = memory.as_ptr_range();
        // SAFETY: the range is mapped.
        unsafe { clear_cache::clear_cache(range.start, range.end) }.then_some(Self { memory, _counted: counted })
    }

    /// # Safety
    /// The bytes must be a function of that type. The result must not be called once the pages are gone.
    pub unsafe fn code(&self) -> MachineCode {
        // SAFETY: as the caller vouches.
        unsafe { std::mem::transmute::<*const u8, MachineCode>(self.memory.as_ptr()) }
    }
}
