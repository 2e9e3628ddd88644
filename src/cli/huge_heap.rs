//! The process's allocator: the system's, except that a large compilation can take its first megabytes from huge pages.
//!
//! The library puts its large buffers on huge pages itself. The many smaller ones of a source tree would cost about
//! 1,500 page faults. They are cut from one region, where small ones are also quicker to take and to free.

#![allow(unsafe_code, reason = "it takes a tenth off the time of checking a source tree, and a sixth off `--explain`")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{Advice, MmapMut};

const HUGE_PAGE: usize = 2 << 20;
const REGION_BYTES: usize = 8 * HUGE_PAGE;
/// Only small blocks are used twice, so a compilation gets only as much of it as its files are likely to need.
const BYTES_PER_FILE: usize = 16 << 10;
/// From this size on, the library finds huge pages for a block itself, or expects to leave much of it unused.
const LARGE_BLOCK_BYTES: usize = 3 << 19;
const SMALL_BLOCK_BYTES: usize = 1 << (FREE_LISTS - 1);
const FREE_LISTS: usize = 13;
/// That of every block in the region.
const ALIGNMENT: usize = 16;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// The address of the region. Until there is one, no block is at or above this.
static REGION_START: AtomicUsize = AtomicUsize::new(NO_REGION);
const NO_REGION: usize = usize::MAX - REGION_BYTES;

thread_local! {
    /// What is left of the region. Only one thread has any, so that two never write to one cache line.
    static UNUSED: Cell<*mut [u8]> = const { Cell::new(ptr::slice_from_raw_parts_mut(ptr::null_mut(), 0)) };
    /// The small blocks that have been freed, in linked lists by the logarithm of their size.
    static FREED: [Cell<*mut u8>; FREE_LISTS] = const { [const { Cell::new(ptr::null_mut()) }; FREE_LISTS] };
}

/// Serves the calling thread from huge pages until the share of this many files is used up. Only the first call counts.
pub fn open(files: usize) {
    let share = files.saturating_mul(BYTES_PER_FILE).min(REGION_BYTES).next_multiple_of(HUGE_PAGE);
    let Ok(mut region) = MmapMut::map_anon(REGION_BYTES) else { return };
    let start = region.as_mut_ptr();
    if region.advise(Advice::HugePage).is_ok()
        && REGION_START.compare_exchange(NO_REGION, start.addr(), Ordering::Relaxed, Ordering::Relaxed).is_ok()
    {
        UNUSED.set(ptr::slice_from_raw_parts_mut(start, share));
        std::mem::forget(region);
    }
}

fn is_in_region(block: *mut u8) -> bool {
    block.addr().wrapping_sub(REGION_START.load(Ordering::Relaxed)) < REGION_BYTES
}

/// The size of a block in the region. A small one is rounded up, so that it fits other uses once it is free.
fn room_for(bytes: usize) -> usize {
    if bytes <= SMALL_BLOCK_BYTES {
        bytes.next_power_of_two().max(ALIGNMENT)
    } else {
        bytes.next_multiple_of(ALIGNMENT)
    }
}

/// A block of the region, if this thread has one that suits.
fn take(layout: Layout) -> Option<*mut u8> {
    let unused = UNUSED.get();
    if unused.is_null() || layout.size() >= LARGE_BLOCK_BYTES || layout.align() > ALIGNMENT {
        return None;
    }
    let room = room_for(layout.size());
    if room <= SMALL_BLOCK_BYTES
        && let Some(block) = FREED.with(|lists| pop(&lists[room.ilog2() as usize]))
    {
        return Some(block);
    }
    let (block, left) = (unused.cast::<u8>(), unused.len().checked_sub(room)?);
    UNUSED.set(ptr::slice_from_raw_parts_mut(block.wrapping_add(room), left));
    Some(block)
}

fn pop(list: &Cell<*mut u8>) -> Option<*mut u8> {
    let block = list.get();
    if block.is_null() {
        return None;
    }
    // SAFETY: A block on a list starts with the address of the next.
    list.set(unsafe { block.cast::<*mut u8>().read() });
    Some(block)
}

/// Frees a block of the region. One that is not small can be used again only if it is the last that was taken.
///
/// # Safety
///
/// The block was taken for this many bytes, and is no longer used.
unsafe fn give_back(block: *mut u8, bytes: usize) {
    let room = room_for(bytes);
    let unused = UNUSED.get();
    if room <= SMALL_BLOCK_BYTES {
        let next = FREED.with(|lists| lists[room.ilog2() as usize].replace(block));
        // SAFETY: The block is free, and has the size and the alignment for an address.
        unsafe { block.cast::<*mut u8>().write(next) };
    } else if block.addr() + room == unused.addr() {
        UNUSED.set(ptr::slice_from_raw_parts_mut(unused.cast::<u8>().wrapping_sub(room), unused.len() + room));
    }
}

struct Allocator;

// SAFETY: The region is never unmapped, and its blocks are aligned, disjoint and outside `UNUSED`. Every other block is
// the system's. A thread that has been handed a block of the region also sees the `REGION_START` from before it.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller's promises are those that the system needs.
        take(layout).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: As above.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_in_region(block) {
            // SAFETY: The caller promises that.
            unsafe { give_back(block, layout.size()) }
        } else {
            // SAFETY: The block is the system's.
            unsafe { System.dealloc(block, layout) }
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        if !is_in_region(block) {
            // SAFETY: The block is the system's.
            return unsafe { System.realloc(block, layout, new_size) };
        }
        if room_for(new_size) == room_for(layout.size()) {
            return block;
        }
        // SAFETY: The caller promises that the new size makes a layout with the old alignment.
        let moved = unsafe { self.alloc(Layout::from_size_align_unchecked(new_size, layout.align())) };
        if !moved.is_null() {
            // SAFETY: The blocks are two, and both at least this long. The caller gives up the old one.
            unsafe {
                ptr::copy_nonoverlapping(block, moved, layout.size().min(new_size));
                give_back(block, layout.size());
            }
        }
        moved
    }
}

#[test]
fn blocks_keep_their_contents_in_the_region_and_past_its_end() {
    const NUMBERS: usize = HUGE_PAGE / 4;
    #[repr(align(256))]
    struct Aligned(usize);

    open(1);
    let mut lists = [Vec::new(), Vec::new()];
    let mut boxes = Vec::new();
    let mut texts: [Vec<u8>; 7] = Default::default();
    for number in 0..NUMBERS {
        lists[number % 2].push(number);
        if number % 100 == 0 {
            boxes.push(Box::new(Aligned(number)));
            // Texts of many sizes grow, shrink and are freed side by side.
            let text = &mut texts[number % 7];
            let letter = b'a' + (number % 7) as u8;
            assert!(text.iter().all(|&byte| byte == letter));
            text.resize(number % 5003, letter);
            text.shrink_to_fit();
        }
    }
    // Another thread grows and frees them.
    let check = move || {
        for (first, mut list) in lists.into_iter().enumerate() {
            list.reserve(list.capacity());
            assert!(list.into_iter().eq((first..NUMBERS).step_by(2)));
        }
        for (index, boxed) in boxes.into_iter().enumerate() {
            assert_eq!((boxed.0, ptr::from_ref(&*boxed).addr() % 256), (100 * index, 0));
        }
    };
    std::thread::spawn(check).join().unwrap();
}
