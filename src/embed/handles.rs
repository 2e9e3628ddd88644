//! The table through which a host holds a program's values. No address leaves the VM, so a handle can go anywhere.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::runtime::{Heap, HeapVec, Outcome, Val, fail};

/// A box or a function of a program, which stays alive until the last clone of the handle is dropped.
///
/// Its methods take the VM, or inside a host function the [`Scope`](super::Scope). A handle may outlive its VM or go
/// to another thread; with any VM but its own it gives an error. Handles are equal if they hold the same box.
#[derive(Clone)]
pub struct Handle(Arc<Lease>);

struct Lease {
    /// It also tells one VM from another.
    returns: Arc<Returns>,
    slot: usize,
    identity: (u8, u64),
}

/// The slots of the handles that have been dropped, until their VM next looks.
#[derive(Default)]
struct Returns {
    slots: Mutex<Vec<usize>>,
    has_any: AtomicBool,
}

impl Returns {
    fn slots(&self) -> MutexGuard<'_, Vec<usize>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut slots = self.returns.slots();
        slots.push(self.slot);
        self.returns.has_any.store(true, Ordering::Relaxed);
    }
}

impl PartialEq for Handle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.returns, &other.0.returns) && self.0.identity == other.0.identity
    }
}

impl Eq for Handle {}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.0.slot).finish()
    }
}

/// It must be dropped before its heap.
pub(super) struct Handles {
    /// A free slot holds the number of the next, or `null`.
    values: RefCell<HeapVec<Val>>,
    first_free: Cell<Option<usize>>,
    returns: Arc<Returns>,
}

impl Handles {
    /// What a handle takes outside the heap.
    pub const BYTES_EACH: usize = 64;

    pub fn new(heap: &Heap) -> Self {
        Self { values: RefCell::new(HeapVec::new(heap)), first_free: Cell::new(None), returns: Arc::default() }
    }

    pub fn hold(&self, value: &Val) -> Outcome<Handle> {
        let mut values = self.values.borrow_mut();
        let slot = match self.first_free.get() {
            Some(slot) => slot,
            None => values.push(Val::NULL).map(|()| values.len() - 1)?,
        };
        self.first_free.set(values[slot].replace(value.clone()).as_int().map(|next| next as usize));
        let identity = (value.kind() as u8, if value.as_text().is_some() { slot as u64 } else { value.body() });
        Ok(Handle(Arc::new(Lease { returns: self.returns.clone(), slot, identity })))
    }

    #[inline]
    pub fn get(&self, handle: &Handle) -> Outcome<Val> {
        if !Arc::ptr_eq(&handle.0.returns, &self.returns) {
            fail!("this handle belongs to another VM");
        }
        Ok(self.values.borrow()[handle.0.slot].clone())
    }

    /// Lets go of what the dropped handles held, and says whether there were any.
    #[inline]
    pub fn release_dropped(&self) -> bool {
        let has_any = self.returns.has_any.load(Ordering::Relaxed);
        if has_any {
            self.release_all_dropped();
        }
        has_any
    }

    /// Freeing a host box may drop more handles, so nothing is locked or borrowed meanwhile.
    fn release_all_dropped(&self) {
        while let Some(slot) = self.next_dropped() {
            let next = self.first_free.replace(Some(slot)).map_or(Val::NULL, Val::from);
            let value = self.values.borrow_mut()[slot].replace(next);
            drop(value);
        }
    }

    fn next_dropped(&self) -> Option<usize> {
        let mut slots = self.returns.slots();
        self.returns.has_any.store(slots.len() > 1, Ordering::Relaxed);
        slots.pop()
    }
}
