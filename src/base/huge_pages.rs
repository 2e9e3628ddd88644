//! Large buffers on huge pages, so that filling one takes a page fault for every 2 MiB and not for every 4 KiB.

use std::collections::TryReserveError;

const HUGE_PAGE: usize = 2 << 20;
/// Leaves room for the allocator's header, so that the whole mapping is a number of huge pages. Linux aligns those.
const HEADER: usize = 64;
/// Allocators map a block of this size by itself.
const OWN_MAPPING: usize = 3 << 19;

/// As [`Vec::try_reserve`], but a buffer of 1 MiB or more is rounded up to huge pages, and gets them if the system has any.
pub(crate) fn reserve<T>(buffer: &mut Vec<T>, additional: usize) -> Result<(), TryReserveError> {
    let needed = buffer.len().saturating_add(additional);
    if needed <= buffer.capacity() {
        return Ok(());
    }
    let bytes = needed.max(2 * buffer.len()).saturating_mul(size_of::<T>());
    if !(HUGE_PAGE / 2..isize::MAX as usize).contains(&bytes) {
        return buffer.try_reserve(additional);
    }
    let rounded = (bytes + HEADER).next_multiple_of(HUGE_PAGE) - HEADER;
    buffer.try_reserve_exact(rounded / size_of::<T>() - buffer.len())?;
    advise(buffer.as_mut_ptr().cast(), rounded);
    Ok(())
}

/// How far a guess at the size of a buffer can be trusted.
#[derive(Clone, Copy)]
pub(crate) enum Guess {
    Close,
    /// The buffer gets room enough for a mapping of its own, so that growing copies nothing and leaves no hole.
    Loose,
}

/// Makes room for a number of items that is only a guess. Room that stays unused costs nothing, except for the rest
/// of a huge page, so the buffer gets only those that it is likely to fill by two thirds.
pub(crate) fn expect<T>(buffer: &mut Vec<T>, additional: usize, guess: Guess) {
    let bytes = additional.saturating_mul(size_of::<T>());
    let huge_pages = bytes.saturating_add(HUGE_PAGE / 3) / HUGE_PAGE;
    // Without the room, the buffer grows as it is filled.
    if huge_pages == 0 {
        let _ = buffer.try_reserve(guess.room::<T>(additional));
    } else if huge_pages > 8 {
        let _ = reserve(buffer, additional);
    } else if reserve(buffer, 2 * additional).is_ok() {
        // Beside so few, one more huge page for a short tail would be much waste.
        let spare = buffer.spare_capacity_mut().as_mut_ptr_range();
        let tail = spare.start.cast::<u8>().map_addr(|start| (start + bytes + HUGE_PAGE / 3) / HUGE_PAGE * HUGE_PAGE);
        withdraw(tail, spare.end.addr().saturating_sub(tail.addr()));
    }
}

impl Guess {
    /// How many items to make room for, when this many are expected.
    pub fn room<T>(self, items: usize) -> usize {
        match self {
            Self::Close => items,
            Self::Loose => items.max(OWN_MAPPING.div_ceil(size_of::<T>())),
        }
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu", not(miri)))]
#[allow(unsafe_code, reason = "filling 10 MB of fresh memory takes 0.3 ms with this advice, and 4.8 ms without")]
fn advise(start: *mut u8, bytes: usize) {
    // SAFETY: This only reads a setting. rustix's safe `page_size` crashes under valgrind.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    // Advice for only a part of a mapping would split it, and `realloc` would then have to copy it.
    let offset = start.addr() % page_size;
    let start = start.wrapping_sub(offset).cast();
    // SAFETY: Neither kind of advice changes what memory holds or who may use it. If it fails, nothing is lost.
    unsafe {
        libc::madvise(start, offset + bytes, libc::MADV_HUGEPAGE);
        if start.addr().is_multiple_of(HUGE_PAGE) {
            // The header was written before the advice, and has begun the first huge page with a small one.
            libc::madvise(start, HUGE_PAGE, libc::MADV_COLLAPSE);
        }
    }
}

/// Takes the advice back, from the start of a page on.
#[cfg(all(target_os = "linux", target_env = "gnu", not(miri)))]
#[allow(unsafe_code, reason = "it lowers the peak memory of a compilation by up to a tenth")]
fn withdraw(start: *mut u8, bytes: usize) {
    // SAFETY: As for `advise`.
    unsafe { libc::madvise(start.cast(), bytes, libc::MADV_NOHUGEPAGE) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(miri))))]
fn advise(_start: *mut u8, _bytes: usize) {}

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(miri))))]
fn withdraw(_start: *mut u8, _bytes: usize) {}

#[test]
fn only_a_large_buffer_is_rounded_up() {
    let mut buffer = Vec::<[u8; 24]>::new();
    reserve(&mut buffer, 1000).unwrap();
    assert_eq!(buffer.capacity(), 1000);
    buffer.push([7; 24]);
    reserve(&mut buffer, HUGE_PAGE / 32).unwrap();
    assert_eq!((buffer.capacity(), &buffer[..]), ((HUGE_PAGE - HEADER) / 24, &[[7; 24]][..]));
    assert!(reserve(&mut buffer, usize::MAX).is_err());
}
