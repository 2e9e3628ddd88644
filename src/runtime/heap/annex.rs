//! What few cells need, and so stands in a table beside them: a weak reference's link, and fields added late.
//!
//! All weak references to one cell share a link, which is cleared when the cell is freed. So the cell's memory goes at
//! once, however many of them are left.

use std::cell::{Cell, RefCell};
use std::mem;
use std::ptr::NonNull;

use super::block::{Flags, Header};
use super::collections::HeapMap;
use super::value::Val;
use super::{Heap, Stop, pages};
use crate::link::Kind;

pub(super) type WeakLink = Cell<Option<NonNull<Header>>>;

#[derive(Default)]
struct Annex {
    weak: Val,
    /// An array of the slots past those that an object was made with.
    late_fields: Val,
}

/// It is never borrowed while the heap allocates.
#[derive(Default)]
pub(super) struct Annexes(RefCell<Option<HeapMap<NonNull<Header>, Annex>>>);

impl Annexes {
    pub fn clear(&self) {
        self.0.take();
    }

    fn with<T>(&self, cell: NonNull<Header>, action: impl FnOnce(&mut Annex) -> T) -> Option<T> {
        self.0.borrow_mut().as_mut()?.0.get_mut(&cell).map(action)
    }
}

/// # Safety
/// The cell must be in use.
unsafe fn annexes_of<'a>(cell: NonNull<Header>) -> &'a Annexes {
    // SAFETY: every allocator is that field of a heap, which outlives its cells.
    unsafe { &pages::owner_of(cell).byte_sub(mem::offset_of!(Heap, pages)).cast::<Heap>().as_ref().annexes }
}

/// # Safety
/// The cell must be in use.
#[cold]
pub(super) unsafe fn visit_late_fields(cell: NonNull<Header>, visit: &mut dyn FnMut(&Val)) {
    // SAFETY: as the caller vouches.
    unsafe { annexes_of(cell) }.with(cell, |annex| visit(&annex.late_fields));
}

/// Ends the weak references to a cell that is being freed, and gives its late fields.
///
/// # Safety
/// The cell must be in use.
#[cold]
#[inline(never)]
pub(super) unsafe fn detach(cell: NonNull<Header>) -> Val {
    // SAFETY: as the caller vouches.
    let mut table = unsafe { annexes_of(cell) }.0.borrow_mut();
    let Annex { weak, late_fields } = table.as_mut().and_then(|table| table.remove(&cell)).unwrap_or_default();
    table.take_if(|table| table.0.is_empty());
    if let Some(link) = weak.as_weak_link() {
        link.set(None);
    }
    late_fields
}

impl Heap {
    /// Changes the annex of a value's cell, which is made if there is none.
    fn annex(&self, value: &Val, change: impl FnOnce(&mut Annex)) -> Result<(), Stop> {
        let Some(header) = value.header() else { return Ok(()) };
        let cell = NonNull::from(header);
        if !header.has(Flags::ANNEXED) {
            let size = || self.annexes.0.borrow().as_ref().map_or((0, 0), |table| (table.0.len(), table.0.capacity()));
            let (len, capacity) = size();
            if len == capacity || 16 * (len + 4) < capacity {
                let mut resized = HeapMap::new(self);
                // A refusal comes after a collection, which may have freed most of the annexed cells.
                self.uncharged(|| resized.reserve(2 * len + 1).or_else(|_| resized.reserve(2 * size().0 + 1)))?;
                for (cell, annex) in self.annexes.0.take().into_iter().flat_map(|table| table.0) {
                    resized.0.insert(cell, annex);
                }
                self.annexes.0.replace(Some(resized));
            }
            if let Some(table) = &mut *self.annexes.0.borrow_mut() {
                table.0.insert(cell, Annex::default());
            }
            header.set(Flags::ANNEXED, true);
        }
        self.annexes.with(cell, change);
        Ok(())
    }

    fn annexed(&self, value: &Val, part: fn(&Annex) -> &Val) -> Option<Val> {
        let header = value.header().filter(|header| header.has(Flags::ANNEXED))?;
        self.annexes.with(NonNull::from(header), |annex| part(annex).clone()).filter(|part| !part.is_null())
    }

    /// A weak reference to a container, or to a built-in or a host's box with state.
    pub fn downgrade(&self, target: &Val) -> Result<Option<Val>, Stop> {
        if target.container().is_none()
            && !matches!(target.kind(), Kind::File | Kind::Regex | Kind::Buffer | Kind::Random | Kind::Host)
        {
            return Ok(None);
        }
        if let Some(weak) = self.annexed(target, |annex| &annex.weak) {
            return Ok(Some(weak));
        }
        // SAFETY: all of those are counted.
        let weak = self.weak_link(unsafe { target.cell() })?;
        self.annex(target, |annex| annex.weak = weak.clone())?;
        Ok(Some(weak))
    }

    /// Any slot of an object. One that was never written is `null`.
    pub fn slot(&self, value: &Val, slot: u32) -> Val {
        let slots = value.as_object().map_or(&[][..], |object| object.slots());
        match slots.get(slot as usize) {
            Some(slot) => slot.get(),
            None => {
                let late = self.annexed(value, |annex| &annex.late_fields).unwrap_or_default();
                late.as_array().and_then(|late| late.get(slot as usize - slots.len())).unwrap_or_default()
            }
        }
    }

    pub fn set_slot(&self, value: &Val, slot: u32, contents: Val) -> Result<(), Stop> {
        let slots = value.as_object().map_or(&[][..], |object| object.slots());
        if let Some(slot) = slots.get(slot as usize) {
            slot.set(contents);
            return Ok(());
        }
        let late = match self.annexed(value, |annex| &annex.late_fields) {
            Some(late) => late,
            None => self.array_with_room(1)?,
        };
        self.annex(value, |annex| annex.late_fields = late.clone())?;
        if let (Some(late), index) = (late.as_array(), slot as usize - slots.len()) {
            while late.len() <= index {
                late.push(self, Val::NULL)?;
            }
            late.replace(index, &contents);
        }
        Ok(())
    }

    /// Makes every slot of an object `null`.
    pub fn clear_slots(&self, value: &Val) {
        for slot in value.as_object().map_or(&[][..], |object| object.slots()) {
            slot.set(Val::NULL);
        }
        if let Some(late) = self.annexed(value, |annex| &annex.late_fields).as_ref().and_then(Val::as_array) {
            late.clear();
        }
    }
}

impl Val {
    /// The target of a weak reference, while a strong one exists.
    pub fn upgrade(&self) -> Option<Self> {
        // SAFETY: a link is cleared before its target's cell is freed.
        self.as_weak_link()?.get().map(|target| unsafe { Self::share(target) })
    }
}
