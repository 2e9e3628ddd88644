//! The memory of one VM, and the values in it.
//!
//! Every byte that a program can cause is taken from its [`Heap`], so the memory limit holds by construction.
//! Values are reference-counted, and a collector frees their cycles. This module holds all of the runtime's unsafe
//! code, and gives it a safe interface on one condition: **nothing that a heap has allocated outlives it**. The
//! runtime owns its heap, drops it last, and lets no value out.
//!
//! Its files refer to each other, as dropping a [`Val`] reaches every kind of cell, and each of those holds values.

#![allow(
    unsafe_code,
    reason = "with its own cells, a box of two fields takes 48 bytes and not 80, and `binary_trees` a quarter less time"
)]

mod annex;
mod array;
mod block;
mod char_index;
mod collections;
mod collector;
mod container;
mod dense;
mod host;
pub(crate) mod layout;
mod leaf;
mod map;
mod object;
mod pages;
mod table;
mod text;
mod value;

use std::cell::{Cell, OnceCell};
use std::ptr::NonNull;
use std::rc::{Rc, Weak};

pub(crate) use array::Array;
pub(crate) use collections::{HeapMap, HeapVec};
pub(crate) use host::{HostCell, HostMember, HostType};
pub(crate) use leaf::{Bytes, FileState, NamedFile, OpenFile, Pattern};
pub(crate) use map::Map;
pub(crate) use object::Object;
pub(crate) use text::{Text, TextBuilder};
pub(crate) use value::Val;

use self::annex::Annexes;
use self::block::Header;
pub(crate) use self::pages::BlockWatcher;
use self::pages::{MAX_SMALL_BYTES, Pages};
use super::failure::Stop;

/// Each reference takes 16 bytes, so below this size no count can overflow its 32 bits.
const MAX_HEAP_BYTES: u64 = 60 << 30;
/// The heap grows by this much before it asks again for stale values.
const GROWTH_PER_SWEEP: usize = 64 << 10;
/// Cycles are not looked for before this much is in use.
const FIRST_COLLECTION_BYTES: usize = 2 << 20;
/// A heap of this size sets memory aside, so that a refusal by the system can still be reported.
const EMERGENCY_FUND_FROM: usize = 8 << 20;
const EMERGENCY_FUND_BYTES: usize = 2 << 20;

/// The holder of values that nothing will read again, such as the registers of finished calls.
pub(crate) trait StaleValues {
    fn release(&self);
}

/// It must not move once it has allocated.
pub(crate) struct Heap {
    pages: Pages,
    annexes: Annexes,
    limit: Cell<Option<usize>>,
    /// Memory outside the pages that counts towards the limit.
    reserved: Cell<usize>,
    emergency_fund: Cell<Vec<u8>>,
    may_grow: Cell<bool>,
    is_checked: Cell<bool>,
    stale: OnceCell<Weak<dyn StaleValues>>,
    growth_since_sweep: Cell<usize>,
    /// The bytes in use at which cycles are next looked for.
    collect_at: Cell<usize>,
    large_bytes: Cell<usize>,
    was_refused_by_system: Cell<bool>,
}

impl Default for Heap {
    fn default() -> Self {
        Self {
            pages: Pages::default(),
            annexes: Annexes::default(),
            limit: Cell::new(None),
            reserved: Cell::new(0),
            emergency_fund: Cell::default(),
            may_grow: Cell::new(true),
            is_checked: Cell::new(false),
            stale: OnceCell::new(),
            growth_since_sweep: Cell::new(0),
            collect_at: Cell::new(FIRST_COLLECTION_BYTES),
            large_bytes: Cell::new(0),
            was_refused_by_system: Cell::new(false),
        }
    }
}

impl Heap {
    pub fn limit(&self) -> Option<usize> {
        self.limit.get()
    }

    pub fn set_limit(&self, limit: Option<usize>) {
        self.limit.set(limit);
    }

    /// Takes every block from the system on its own, and collects before each, so that a memory checker sees all.
    pub fn set_checked(&self, is_checked: bool) {
        self.is_checked.set(is_checked);
    }

    /// Has every block from now on reported. Each is then taken from the system on its own.
    pub fn set_watcher(&self, watcher: Option<Rc<dyn BlockWatcher>>) {
        self.pages.release_empty();
        self.pages.watcher.replace(watcher);
    }

    fn is_watched(&self) -> bool {
        self.pages.watcher.borrow().is_some()
    }

    pub fn set_stale_values(&self, holder: Weak<dyn StaleValues>) {
        self.stale.get_or_init(|| holder);
    }

    /// While growth is off, an allocation that the free lists cannot serve fails at once, and nothing is collected.
    #[inline(always)]
    pub fn allow_growth(&self, allow: bool) {
        self.may_grow.set(allow);
    }

    /// The bytes that are held from the system.
    pub fn held_bytes(&self) -> usize {
        self.pages.held() + self.reserved.get()
    }

    /// The bytes of the large blocks that were allocated since the last call, which is the measure of copying.
    #[inline]
    pub fn take_large_bytes(&self) -> usize {
        self.large_bytes.take()
    }

    /// Does bookkeeping, whose blocks are no copying of the program's and so take no steps.
    #[inline(always)]
    pub fn uncharged<T>(&self, action: impl FnOnce() -> T) -> T {
        let before = self.large_bytes.get();
        let result = action();
        self.large_bytes.set(before);
        result
    }

    /// Lets go of the values that only stale registers hold.
    pub fn release_stale(&self) {
        self.growth_since_sweep.set(0);
        if let Some(holder) = self.stale.get().and_then(Weak::upgrade) {
            holder.release();
        }
    }

    /// Frees all that is unreachable, and gives empty pages back to the system.
    pub fn collect_all(&self) {
        self.release_stale();
        self.collect(0);
        self.pages.release_empty();
    }

    /// Counts memory that the caller is about to take from the system, until the result is dropped.
    pub fn reserve(&self, bytes: usize) -> Result<Reservation, Stop> {
        self.make_room(bytes)?;
        // What follows would abort if the system refused. The allocator may have room left when the system has none.
        if bytes > GROWTH_PER_SWEEP && memmap2::MmapMut::map_anon(2 * bytes).is_err() {
            return Err(self.refused_by_system());
        }
        self.reserved.set(self.reserved.get() + bytes);
        Ok(Reservation { heap: NonNull::from(self), bytes })
    }

    /// A block of at least `bytes` bytes, its header included. Its kind is none, and its count is 1.
    #[inline(always)]
    fn allocate(&self, bytes: usize) -> Result<NonNull<Header>, Stop> {
        match self.pages.take(bytes) {
            Some(block) => Ok(block),
            None => self.grow(bytes),
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(&self, bytes: usize) -> Result<NonNull<Header>, Stop> {
        let is_alone = bytes > MAX_SMALL_BYTES || self.is_checked.get() || self.is_watched();
        let page_bytes = self.pages.next_page_bytes(bytes, is_alone);
        let room = self.make_room(page_bytes);
        // Making room may have freed a block of this size.
        if let Some(block) = self.pages.take(bytes) {
            return Ok(block);
        }
        room?;
        self.note_large(bytes);
        self.with_retry(|| self.pages.add_page(bytes, page_bytes, is_alone))
    }

    /// Enlarges a block that is no value's cell. It may move.
    ///
    /// # Safety
    /// The block must be in use, of this heap, larger than [`MAX_SMALL_BYTES`] and smaller than `bytes`. After a
    /// success, only the result may be used.
    unsafe fn enlarge(&self, block: NonNull<Header>, bytes: usize) -> Result<NonNull<Header>, Stop> {
        // SAFETY: as the caller vouches.
        let growth = bytes.saturating_sub(unsafe { pages::block_bytes(block) });
        self.make_room(growth)?;
        self.note_large(growth);
        // SAFETY: a block of that size is alone in its page, and a refusal leaves it as it was.
        self.with_retry(|| unsafe { self.pages.enlarge(block, bytes) })
    }

    fn note_large(&self, bytes: usize) {
        if bytes > MAX_SMALL_BYTES {
            self.large_bytes.set(self.large_bytes.get().saturating_add(bytes));
        }
    }

    fn with_retry<T>(&self, ask_system: impl Fn() -> Option<T>) -> Result<T, Stop> {
        if let Some(given) = ask_system() {
            return Ok(given);
        }
        let before = self.pages.used();
        self.collect_all();
        let is_worth_retrying = before - self.pages.used() >= before / 32;
        is_worth_retrying.then(ask_system).flatten().ok_or_else(|| self.refused_by_system())
    }

    fn refused_by_system(&self) -> Stop {
        self.reserved.set(self.reserved.get() - self.emergency_fund.take().capacity());
        self.was_refused_by_system.set(true);
        self.last_refusal()
    }

    fn last_refusal(&self) -> Stop {
        Stop::Memory(self.limit.get().filter(|_| !self.was_refused_by_system.get()))
    }

    /// Readies the heap to take `bytes` more from the system: frees what is due, and checks the limit.
    fn make_room(&self, bytes: usize) -> Result<(), Stop> {
        self.was_refused_by_system.set(false);
        if !self.may_grow.get() {
            return Err(self.last_refusal());
        }
        self.growth_since_sweep.set(self.growth_since_sweep.get().saturating_add(bytes));
        if self.growth_since_sweep.get() >= GROWTH_PER_SWEEP || self.is_checked.get() {
            self.release_stale();
        }
        if self.pages.used().saturating_add(bytes) >= self.collect_at.get() || self.is_checked.get() {
            self.collect(bytes);
        }
        let most = usize::try_from(MAX_HEAP_BYTES).unwrap_or(isize::MAX as usize);
        let limit = self.limit.get().map_or(most, |limit| limit.min(most));
        if self.held_bytes().saturating_add(bytes) > limit {
            self.make_room_at(limit, bytes)?;
        }
        self.set_emergency_fund_aside();
        Ok(())
    }

    /// A collection that frees next to nothing counts as a failure, or the program would spend its time on them.
    #[cold]
    fn make_room_at(&self, limit: usize, bytes: usize) -> Result<(), Stop> {
        let room = || limit.checked_sub(self.held_bytes().saturating_add(bytes));
        self.release_stale();
        self.pages.release_empty();
        if room().is_some() {
            return Ok(());
        }
        self.collect_all();
        let unused = self.pages.held() - self.pages.used();
        match room() {
            Some(room) if room + unused >= limit / 32 => Ok(()),
            _ => Err(self.last_refusal()),
        }
    }

    fn set_emergency_fund_aside(&self) {
        let mut saved = self.emergency_fund.take();
        if saved.capacity() == 0 && self.limit.get().is_none() && self.pages.held() > EMERGENCY_FUND_FROM {
            // Without it, a later refusal merely has less room for its report.
            let _ = saved.try_reserve_exact(EMERGENCY_FUND_BYTES);
            self.reserved.set(self.reserved.get() + saved.capacity());
        }
        self.emergency_fund.set(saved);
    }

    /// Frees the cycles. The next collection comes after growth in proportion to the work that it will take.
    fn collect(&self, wanted: usize) {
        collector::collect(self);
        let live = self.pages.used().saturating_add(wanted);
        self.collect_at.set(live.saturating_add(live.max(self.pages.held() / 4)).max(FIRST_COLLECTION_BYTES));
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        collector::collect(self);
        self.annexes.clear();
        debug_assert!(self.pages.used() == 0 || std::thread::panicking(), "a reference count has leaked");
        self.pages.release_empty();
    }
}

/// Memory outside the heap that counts towards its limit.
pub(crate) struct Reservation {
    heap: NonNull<Heap>,
    bytes: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: nothing outlives its heap.
        let heap = unsafe { self.heap.as_ref() };
        heap.reserved.set(heap.reserved.get() - self.bytes);
    }
}
