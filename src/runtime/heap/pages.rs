//! The allocator: pages from the system, each cut into blocks of one size and with a free list of its own.
//!
//! A block finds its page, so freeing needs no context. A large block is a page to itself. An empty page goes back
//! to the system, which is what lets memory pass from one size to another.
//!
//! It asks for no huge pages. A virtual machine may have handed its free ones back to its host, and filling those takes
//! six times as long as filling small pages.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ptr::NonNull;
use std::rc::Rc;

use super::block::{ALIGN, Flags, Header};

pub(super) const MAX_SMALL_BYTES: usize = 1024;
const CLASSES: usize = MAX_SMALL_BYTES / ALIGN + 1;
/// The pages of a size start small, so that a small program has a small heap.
const FIRST_PAGE_BYTES: usize = 1 << 10;
const FULL_PAGE_BYTES: usize = 32 << 10;
/// How many empty pages of the full size are kept, which spares the system a program that builds and drops in turn.
const MAX_SPARE_PAGES: usize = 256;

type Link = Cell<Option<NonNull<Page>>>;

#[repr(C, align(16))]
pub(super) struct Page {
    free: Cell<Option<NonNull<FreeBlock>>>,
    /// Its blocks in use, and one more while it is current or being visited.
    uses: Cell<u32>,
    blocks: u32,
    block_bytes: usize,
    owner: NonNull<Pages>,
    /// Its neighbours among all pages, and among those of its size that have room.
    links: [[Link; 2]; 2],
    /// For the collector: the next page with postponed cells, or itself if it is the last.
    pub next_postponed: Link,
    bytes: usize,
}

#[repr(C)]
struct FreeBlock {
    header: Header,
    next: Option<NonNull<FreeBlock>>,
}

pub(crate) const PAGE_FREE: usize = offset_of!(Page, free);
pub(crate) const PAGE_USES: usize = offset_of!(Page, uses);
pub(crate) const NEXT_FREE: usize = offset_of!(FreeBlock, next);

/// The addresses that machine code needs to do as [`Pages::take`] does.
#[derive(Clone, Copy)]
pub(crate) struct FreeList {
    classes: usize,
    /// Of the count of the bytes in use.
    pub used: usize,
}

impl FreeList {
    /// The address of the current page for blocks of a size that is a multiple of [`ALIGN`], if they share pages.
    pub fn current_page(self, bytes: usize) -> Option<usize> {
        let class = self.classes + bytes / ALIGN * size_of::<Class>();
        (bytes <= MAX_SMALL_BYTES).then_some(class + offset_of!(Class, current))
    }
}

/// The two lists that a page can be in.
#[derive(Clone, Copy)]
enum List {
    All,
    WithRoom,
}

#[derive(Default)]
struct Class {
    /// The page that blocks are taken from. It is in no list of pages with room.
    current: Link,
    with_room: Link,
    held: Cell<usize>,
}

/// Hears of each block that has a page to itself, by a number that no other block has meanwhile.
pub(crate) trait BlockWatcher {
    fn allocated(&self, address: usize, bytes: usize);
    fn freed(&self, address: usize);
}

pub(super) struct Pages {
    /// By size, in units of [`ALIGN`].
    classes: [Class; CLASSES],
    all: Link,
    /// Chained as pages with room are.
    spare: Link,
    spare_count: Cell<usize>,
    held: Cell<usize>,
    used: Cell<usize>,
    pub watcher: RefCell<Option<Rc<dyn BlockWatcher>>>,
}

impl Default for Pages {
    fn default() -> Self {
        let (all, spare, spare_count, held, used, watcher) = Default::default();
        Self { classes: std::array::from_fn(|_| Class::default()), all, spare, spare_count, held, used, watcher }
    }
}

impl Pages {
    /// The bytes of all pages.
    pub fn held(&self) -> usize {
        self.held.get()
    }

    /// The bytes of the blocks in use.
    pub fn used(&self) -> usize {
        self.used.get()
    }

    pub fn free_list(&self) -> FreeList {
        FreeList { classes: self.classes.as_ptr().expose_provenance(), used: self.used.as_ptr().expose_provenance() }
    }

    /// A block from a page that the heap already has.
    #[inline(always)]
    pub fn take(&self, bytes: usize) -> Option<NonNull<Header>> {
        let class = self.classes.get(bytes.div_ceil(ALIGN))?;
        // SAFETY: the pages of a class are live.
        class.current.get().and_then(|page| unsafe { self.take_from(page) }).or_else(|| self.take_from_next(class))
    }

    /// # Safety
    /// The page must be live and of this heap.
    #[inline(always)]
    unsafe fn take_from(&self, page: NonNull<Page>) -> Option<NonNull<Header>> {
        // SAFETY: the page is live, and so are the blocks on its free list.
        let (page, block) = unsafe { (page.as_ref(), page.as_ref().free.get()?) };
        // SAFETY: as above.
        let FreeBlock { header, next } = unsafe { block.as_ref() };
        page.free.set(*next);
        page.uses.set(page.uses.get() + 1);
        self.used.set(self.used.get() + page.block_bytes);
        header.count.set(1);
        Some(block.cast())
    }

    #[cold]
    #[inline(never)]
    fn take_from_next(&self, class: &Class) -> Option<NonNull<Header>> {
        let page = class.with_room.get()?;
        // SAFETY: the page is in that list, and so is live.
        unsafe {
            unlink(&class.with_room, page, List::WithRoom);
            self.make_current(class, Some(page));
            self.take_from(page)
        }
    }

    /// # Safety
    /// The page must be live, of the class, and in no list of pages with room.
    unsafe fn make_current(&self, class: &Class, page: Option<NonNull<Page>>) {
        // SAFETY: both pages are live. The old one is in no list, as it was current.
        unsafe {
            if let Some(page) = page {
                page.as_ref().uses.set(page.as_ref().uses.get() + 1);
            }
            if let Some(old) = class.current.replace(page) {
                if old.as_ref().free.get().is_some() {
                    link(&class.with_room, old, List::WithRoom);
                }
                self.end_use(old);
            }
        }
    }

    /// The size of the page that a block of `bytes` would get.
    pub fn next_page_bytes(&self, bytes: usize, is_alone: bool) -> usize {
        let alone = bytes.saturating_add(size_of::<Page>() + ALIGN - 1) / ALIGN * ALIGN;
        if is_alone {
            return alone;
        }
        let held = self.classes[bytes.div_ceil(ALIGN)].held.get();
        held.max(2 * alone).next_power_of_two().clamp(FIRST_PAGE_BYTES, FULL_PAGE_BYTES)
    }

    /// Adds a page of the size that [`Self::next_page_bytes`] gave, and takes its first block.
    pub fn add_page(&self, bytes: usize, page_bytes: usize, is_alone: bool) -> Option<NonNull<Header>> {
        let block_bytes = bytes.max(size_of::<FreeBlock>()).checked_next_multiple_of(ALIGN)?;
        let blocks = if is_alone { 1 } else { (page_bytes - size_of::<Page>()) / block_bytes };
        assert!(blocks > 0 && size_of::<Page>() + blocks * block_bytes <= page_bytes && is_alone == (blocks == 1));
        let page = self.obtain(page_bytes)?;
        self.report(|watcher| watcher.allocated(page.addr().get(), block_bytes));
        // SAFETY: the memory has room for the page's head and for its blocks, as was just asserted.
        unsafe {
            let (free, uses, links, next_postponed) = Default::default();
            let owner = NonNull::from(self);
            let count = blocks as u32;
            page.write(Page {
                free,
                uses,
                blocks: count,
                block_bytes,
                owner,
                links,
                next_postponed,
                bytes: page_bytes,
            });
            let mut next = None;
            for offset in (0..blocks).rev().map(|index| size_of::<Page>() + index * block_bytes) {
                let count = Cell::new(0);
                let kind = Cell::new(None);
                let flags = Cell::new(Flags::empty());
                let block = page.byte_add(offset).cast::<FreeBlock>();
                block.write(FreeBlock { header: Header { count, page: (offset / ALIGN) as u16, kind, flags }, next });
                next = Some(block);
            }
            page.as_ref().free.set(next);
            link(&self.all, page, List::All);
            if let Some(class) = self.class_of(page.as_ref()) {
                class.held.set(class.held.get() + page_bytes);
                self.make_current(class, Some(page));
            }
            self.take_from(page)
        }
    }

    fn report(&self, event: impl FnOnce(&dyn BlockWatcher)) {
        if let Some(watcher) = self.watcher.borrow().as_deref() {
            event(watcher);
        }
    }

    fn class_of(&self, page: &Page) -> Option<&Class> {
        self.classes.get(page.block_bytes / ALIGN).filter(|_| page.blocks > 1)
    }

    fn obtain(&self, bytes: usize) -> Option<NonNull<Page>> {
        if let Some(page) = self.spare.get().filter(|_| bytes == FULL_PAGE_BYTES) {
            // SAFETY: the page is in that list.
            unsafe { unlink(&self.spare, page, List::WithRoom) };
            self.spare_count.set(self.spare_count.get() - 1);
            return Some(page);
        }
        // SAFETY: no page has the size 0.
        let memory = NonNull::new(unsafe { alloc::alloc(Layout::from_size_align(bytes, ALIGN).ok()?) })?;
        self.held.set(self.held.get() + bytes);
        Some(memory.cast())
    }

    /// Makes a block larger, and keeps its contents.
    ///
    /// # Safety
    /// The block must be in use and alone in a page of this heap that is not being visited, and `bytes` must be no
    /// less than its size. After a success, only the result may be used.
    pub unsafe fn enlarge(&self, block: NonNull<Header>, bytes: usize) -> Option<NonNull<Header>> {
        let page_bytes = Layout::from_size_align(self.next_page_bytes(bytes, true), ALIGN).ok()?.size();
        // SAFETY: the page is out of its list while it may move, and was allocated with that layout.
        unsafe {
            let old = page_of(block);
            let old_bytes = old.as_ref().bytes;
            unlink(&self.all, old, List::All);
            let layout = Layout::from_size_align_unchecked(old_bytes, ALIGN);
            let moved = NonNull::new(alloc::realloc(old.as_ptr().cast(), layout, page_bytes).cast::<Page>());
            link(&self.all, moved.unwrap_or(old), List::All);
            let page = moved?.as_ptr();
            self.report(|watcher| watcher.freed(old.addr().get()));
            self.report(|watcher| watcher.allocated(page.addr(), page_bytes - size_of::<Page>()));
            self.held.set(self.held.get() - old_bytes + page_bytes);
            self.used.set(self.used.get() - old_bytes + page_bytes);
            ((*page).bytes, (*page).block_bytes) = (page_bytes, page_bytes - size_of::<Page>());
            Some(moved?.add(1).cast())
        }
    }

    /// Lists a page that was full, and lets go of one that is empty.
    ///
    /// # Safety
    /// The page must be live, and have just got a block back.
    #[cold]
    #[inline(never)]
    unsafe fn settle(&self, page: NonNull<Page>, was_full: bool) {
        // SAFETY: a full page is in no list of pages with room.
        unsafe {
            if let Some(class) = self.class_of(page.as_ref())
                && was_full
                && class.current.get() != Some(page)
            {
                link(&class.with_room, page, List::WithRoom);
            }
            if page.as_ref().uses.get() == 0 {
                self.retire(page);
            }
        }
    }

    /// # Safety
    /// The caller must have counted a use of the page, which it may not touch afterwards.
    unsafe fn end_use(&self, page: NonNull<Page>) {
        // SAFETY: the use has kept it live.
        unsafe {
            page.as_ref().uses.set(page.as_ref().uses.get() - 1);
            if page.as_ref().uses.get() == 0 {
                self.retire(page);
            }
        }
    }

    /// # Safety
    /// The page must be live and without uses. It is then among those with room, if it has a class.
    unsafe fn retire(&self, page: NonNull<Page>) {
        // SAFETY: as the caller vouches.
        unsafe {
            let bytes = page.as_ref().bytes;
            unlink(&self.all, page, List::All);
            if let Some(class) = self.class_of(page.as_ref()) {
                unlink(&class.with_room, page, List::WithRoom);
                class.held.set(class.held.get() - bytes);
                if bytes == FULL_PAGE_BYTES && self.spare_count.get() < MAX_SPARE_PAGES {
                    self.spare_count.set(self.spare_count.get() + 1);
                    return link(&self.spare, page, List::WithRoom);
                }
            }
            self.give_back(page);
        }
    }

    /// # Safety
    /// Nothing may refer to the page any more.
    unsafe fn give_back(&self, page: NonNull<Page>) {
        // SAFETY: it was allocated with this layout.
        unsafe {
            let bytes = page.as_ref().bytes;
            self.held.set(self.held.get() - bytes);
            self.report(|watcher| watcher.freed(page.addr().get()));
            alloc::dealloc(page.as_ptr().cast(), Layout::from_size_align_unchecked(bytes, ALIGN));
        }
    }

    /// Gives every page without a block in use back to the system.
    pub fn release_empty(&self) {
        // SAFETY: current and spare pages are live, and nothing else refers to a spare one.
        unsafe {
            for class in &self.classes {
                self.make_current(class, None);
            }
            while let Some(page) = self.spare.get() {
                unlink(&self.spare, page, List::WithRoom);
                self.give_back(page);
            }
        }
        self.spare_count.set(0);
    }

    /// Visits the cell of every container. `visit` may free blocks, but not allocate.
    #[inline(always)]
    pub fn for_each_container(&self, mut visit: impl FnMut(NonNull<Header>)) {
        // SAFETY: a page counts as used from before its turn until after that of the next has been found.
        unsafe {
            let hold = |link: &Link| {
                let page = link.get()?;
                page.as_ref().uses.update(|uses| uses + 1);
                Some(page)
            };
            let mut next = hold(&self.all);
            while let Some(page) = next {
                for_each_container_in(page, &mut visit);
                next = hold(&page.as_ref().links[List::All as usize][1]);
                self.end_use(page);
            }
        }
    }
}

/// # Safety
/// The page must be live, and stay so while `visit` runs.
#[inline(always)]
pub(super) unsafe fn for_each_container_in(page: NonNull<Page>, visit: &mut impl FnMut(NonNull<Header>)) {
    // SAFETY: every block of a page has a header, whether it is free or not.
    unsafe {
        let &Page { blocks, block_bytes, .. } = page.as_ref();
        for index in 0..blocks as usize {
            let block = page.add(1).byte_add(index * block_bytes).cast::<Header>();
            if block.as_ref().is_container() {
                visit(block);
            }
        }
    }
}

/// # Safety
/// The block must be one of a live page.
#[inline(always)]
pub(super) unsafe fn page_of(block: NonNull<Header>) -> NonNull<Page> {
    // SAFETY: the header gives the distance, within one allocation.
    unsafe { block.byte_sub(usize::from(block.as_ref().page) * ALIGN).cast() }
}

/// The allocator that a block is from.
///
/// # Safety
/// The block must be one of a live page.
pub(super) unsafe fn owner_of(block: NonNull<Header>) -> NonNull<Pages> {
    // SAFETY: as the caller vouches.
    unsafe { page_of(block).as_ref().owner }
}

/// # Safety
/// The block must be one of a live page.
pub(super) unsafe fn block_bytes(block: NonNull<Header>) -> usize {
    // SAFETY: as the caller vouches.
    unsafe { page_of(block).as_ref().block_bytes }
}

/// # Safety
/// The block must be in use, and nothing may refer to it afterwards.
#[inline(always)]
pub(super) unsafe fn free(block: NonNull<Header>) {
    // SAFETY: a block in use keeps its page live, and has room for a link.
    unsafe {
        let page = page_of(block);
        let Page { free, uses, block_bytes, .. } = page.as_ref();
        let owner = page.as_ref().owner.as_ref();
        block.as_ref().kind.set(None);
        block.as_ref().flags.set(Flags::empty());
        let next = free.replace(Some(block.cast()));
        (&raw mut (*block.cast::<FreeBlock>().as_ptr()).next).write(next);
        owner.used.set(owner.used.get() - block_bytes);
        uses.set(uses.get() - 1);
        if next.is_none() || uses.get() == 0 {
            owner.settle(page, next.is_none());
        }
    }
}

/// # Safety
/// The page and those of the list must be live, and the page must not be in such a list.
unsafe fn link(first: &Link, page: NonNull<Page>, list: List) {
    // SAFETY: as the caller vouches.
    unsafe {
        let [previous, next] = &page.as_ref().links[list as usize];
        let follower = first.replace(Some(page));
        previous.set(None);
        next.set(follower);
        if let Some(follower) = follower {
            follower.as_ref().links[list as usize][0].set(Some(page));
        }
    }
}

/// # Safety
/// The page must be in the list that starts at `first`.
unsafe fn unlink(first: &Link, page: NonNull<Page>, list: List) {
    // SAFETY: the pages of a list are live.
    unsafe {
        let [previous, next] = page.as_ref().links[list as usize].each_ref().map(Cell::get);
        previous.map_or(first, |previous| &previous.as_ref().links[list as usize][1]).set(next);
        if let Some(next) = next {
            next.as_ref().links[list as usize][0].set(previous);
        }
    }
}
