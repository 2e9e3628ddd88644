//! Frees cycles, by trial deletion.
//!
//! Taking away the references that containers hold on each other leaves a count only on those that something outside
//! the heap refers to. What they reach is alive, and gets its counts back; the rest is garbage. So the collector needs
//! no list of roots and no stack maps. It walks the pages three times, never recurses, and allocates nothing.

use std::mem;
use std::ptr::NonNull;

use super::Heap;
use super::block::{Flags, Header};
use super::container::{Container, dismantle, for_each_child};
use super::pages::{Page, for_each_container_in, page_of};

/// How many reached cells can wait their turn in the marker. Others wait in their pages.
const MARK_STACK: usize = 1024;

pub(super) fn collect(heap: &Heap) {
    let mut marker = Marker { stack: [NonNull::dangling(); MARK_STACK], len: 0, postponed: None };
    // SAFETY: the pages give the cells of live containers. No other code runs while the counts are off, and in the
    // last walk the garbage refers to other containers without a count, so those references are forgotten unread.
    unsafe {
        heap.pages.for_each_container(|cell| {
            for_each_child(cell, |child| {
                if let Some(child) = child.container() {
                    child.as_ref().count.set(child.as_ref().count.get() - 1);
                }
            });
        });
        heap.pages.for_each_container(|cell| {
            if cell.as_ref().count.get() > 0 && !cell.as_ref().has(Flags::REACHED) {
                marker.reach(cell);
                marker.drain();
            }
        });
        marker.finish();
        heap.pages.for_each_container(|cell| {
            if cell.as_ref().has(Flags::REACHED) {
                return cell.as_ref().set(Flags::REACHED, false);
            }
            dismantle(cell, cell.cast::<Container>().as_ref().len.get(), |child| {
                if child.container().is_some() {
                    mem::forget(child);
                }
            });
        });
    }
}

struct Marker {
    stack: [NonNull<Header>; MARK_STACK],
    len: usize,
    /// The first page with postponed cells.
    postponed: Option<NonNull<Page>>,
}

impl Marker {
    /// # Safety
    /// The cell must be that of a live container.
    #[inline(always)]
    unsafe fn reach(&mut self, cell: NonNull<Header>) {
        // SAFETY: a live cell keeps its page live.
        unsafe {
            cell.as_ref().set(Flags::REACHED, true);
            if let Some(place) = self.stack.get_mut(self.len) {
                (*place, self.len) = (cell, self.len + 1);
                return;
            }
            cell.as_ref().set(Flags::POSTPONED, true);
            let page = page_of(cell);
            if page.as_ref().next_postponed.get().is_none() {
                page.as_ref().next_postponed.set(self.postponed.replace(page).or(Some(page)));
            }
        }
    }

    /// Gives back the counts that the cells on the stack hold, and reaches what those refer to.
    ///
    /// # Safety
    /// Nothing may have been freed since the cells were reached.
    #[inline(always)]
    unsafe fn drain(&mut self) {
        while self.len > 0 {
            self.len -= 1;
            // SAFETY: the cell is live, and so are its children.
            unsafe {
                for_each_child(self.stack[self.len], |child| {
                    let Some(child) = child.container() else { return };
                    child.as_ref().count.set(child.as_ref().count.get() + 1);
                    if !child.as_ref().has(Flags::REACHED) {
                        self.reach(child);
                    }
                });
            }
        }
    }

    /// Deals with the postponed cells.
    ///
    /// # Safety
    /// As for [`Self::drain`].
    unsafe fn finish(&mut self) {
        while let Some(page) = self.postponed {
            // SAFETY: a page with a reached cell is live.
            unsafe {
                self.postponed = page.as_ref().next_postponed.take().filter(|&next| next != page);
                for_each_container_in(page, &mut |cell| {
                    if cell.as_ref().has(Flags::POSTPONED) {
                        cell.as_ref().set(Flags::POSTPONED, false);
                        self.reach(cell);
                        self.drain();
                    }
                });
            }
        }
    }
}
