//! Containers: arrays, maps and objects.
//!
//! All containers of a VM are linked in a ring. That finds the cycles when the VM is dropped and the memory in use
//! when a limit is near, with no barrier on writes.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell, UnsafeCell};
use std::{mem, ptr};

use super::{Kind, Leaf, Map, Val};

/// The start of every container.
#[repr(C)]
pub(super) struct Header {
    count: Cell<usize>,
    /// The weak links, plus one until the contents are gone. The memory is freed at zero.
    links: Cell<u32>,
    kind: Kind,
    previous: Cell<*mut Header>,
    next: Cell<*mut Header>,
}

#[repr(C)]
struct Collection<T> {
    header: Header,
    content: RefCell<T>,
}

/// An instance, record, variant or function value, with its fields in the same allocation.
#[repr(C)]
pub(in crate::vm) struct Object<Slots: ?Sized = [Slot]> {
    header: Header,
    /// What it is an instance of. The heap gives this no meaning.
    pub shape: Cell<u32>,
    len: u32,
    /// Fields that were added to its box after it was made.
    #[allow(clippy::box_collection, reason = "one word in every object instead of three")]
    late: Cell<Option<Box<Vec<Val>>>>,
    slots: Slots,
}

type BareObject = Object<[Slot; 0]>;

/// A field. It lends no reference, so it may be written while shared.
#[repr(transparent)]
pub(in crate::vm) struct Slot(UnsafeCell<Val>);

impl Slot {
    #[inline(always)]
    pub fn get(&self) -> Val {
        // SAFETY: cloning a value writes to no slot.
        unsafe { (*self.0.get()).clone() }
    }

    #[inline(always)]
    pub fn replace(&self, value: Val) -> Val {
        // SAFETY: no reference into a slot outlives `get`.
        unsafe { (*self.0.get()).replace(value) }
    }
}

impl Object {
    /// The fields that the object was made with.
    #[inline(always)]
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// Any field; one that was never written is `null`.
    pub fn get(&self, slot: usize) -> Val {
        match self.slots.get(slot) {
            Some(slot) => slot.get(),
            None => self.with_late(|late| late.get(slot - self.slots.len()).cloned().unwrap_or_default()),
        }
    }

    pub fn set(&self, slot: usize, value: Val) {
        drop(match self.slots.get(slot) {
            Some(slot) => slot.replace(value),
            None => self.with_late(|late| {
                let index = slot - self.slots.len();
                late.resize(late.len().max(index + 1), Val::NULL);
                mem::replace(&mut late[index], value)
            }),
        });
    }

    fn with_late<T>(&self, action: impl FnOnce(&mut Vec<Val>) -> T) -> T {
        let mut late = self.late.take().unwrap_or_default();
        let result = action(&mut late);
        self.late.set((!late.is_empty()).then_some(late));
        result
    }

    fn layout(len: usize) -> Layout {
        let size = size_of::<BareObject>() + len * size_of::<Slot>();
        Layout::from_size_align(size, align_of::<BareObject>()).expect("an object fits in memory")
    }
}

/// Keeps the memory of a container, but not its contents.
pub(super) struct WeakLink(*mut Header);

impl Drop for WeakLink {
    fn drop(&mut self) {
        // SAFETY: the link was counted when it was made.
        unsafe { drop_link(self.0) }
    }
}

impl Val {
    #[inline(always)]
    fn is_container(&self) -> bool {
        (Kind::Instance as u8..=Kind::Map as u8).contains(&(self.kind() as u8))
    }

    /// An instance, record or variant.
    #[inline(always)]
    pub fn as_object(&self) -> Option<&Object> {
        let is_object = (Kind::Instance as u8..=Kind::Variant as u8).contains(&(self.kind() as u8));
        // SAFETY: the kind gives the cell's type, and `self` keeps it alive.
        is_object.then(|| unsafe { object(self.cell()) })
    }

    /// A function value: its shape is the function and its slots are the captures.
    #[inline(always)]
    pub fn as_function(&self) -> Option<&Object> {
        // SAFETY: as in `as_object`.
        self.is(Kind::Function).then(|| unsafe { object(self.cell()) })
    }

    #[inline(always)]
    pub fn as_array(&self) -> Option<&RefCell<Vec<Val>>> {
        // SAFETY: as in `as_object`.
        self.is(Kind::Array).then(|| unsafe { content(self.cell()) })
    }

    /// An element of an array, read without marking the array as borrowed.
    #[inline(always)]
    pub fn element(&self, index: usize) -> Option<Val> {
        // SAFETY: cloning a value borrows no array.
        unsafe { self.as_array()?.try_borrow_unguarded() }.ok()?.get(index).cloned()
    }

    #[inline(always)]
    pub fn as_map(&self) -> Option<&RefCell<Map>> {
        // SAFETY: as in `as_object`.
        self.is(Kind::Map).then(|| unsafe { content(self.cell()) })
    }

    /// A weak reference to a container.
    pub fn downgrade(&self) -> Option<Self> {
        // SAFETY: a container starts with its header, and `self` keeps it alive.
        let header = self.is_container().then(|| unsafe { &*self.cell::<Header>() })?;
        header.links.set(header.links.get().checked_add(1)?);
        // SAFETY: the type is that of the kind.
        Some(unsafe { Self::leaf(Kind::Weak, WeakLink(self.cell())) })
    }

    fn link(&self) -> Option<*mut Header> {
        // SAFETY: as in `as_object`.
        self.is(Kind::Weak).then(|| unsafe { (*self.cell::<Leaf<WeakLink>>()).content.0 })
    }

    /// The identity of a weak reference's target, alive or not.
    pub fn weak_target(&self) -> Option<usize> {
        self.link().map(|header| header.addr())
    }

    /// The target of a weak reference, while a strong one exists.
    pub fn upgrade(&self) -> Option<Self> {
        // SAFETY: the link keeps the header, and a count shows that the contents are there too.
        unsafe { self.link().filter(|&header| (*header).count.get() > 0).map(|header| share(header)) }
    }
}

#[inline(always)]
unsafe fn object<'a>(header: *mut Header) -> &'a Object {
    // SAFETY: the caller vouches for a live object, which has `len` slots.
    unsafe { &*(ptr::slice_from_raw_parts(header, (*header.cast::<BareObject>()).len as usize) as *const Object) }
}

#[inline(always)]
unsafe fn content<'a, T>(header: *mut Header) -> &'a RefCell<T> {
    // SAFETY: the caller vouches for a live collection of this type.
    unsafe { &(*header.cast::<Collection<T>>()).content }
}

/// A new reference to a live container.
unsafe fn share(header: *mut Header) -> Val {
    // SAFETY: the count is raised for the new value.
    unsafe {
        (*header).count.set((*header).count.get() + 1);
        Val::from_cell((*header).kind, header)
    }
}

/// Frees a container whose count has reached zero, and all that only it kept alive, without recursion.
pub(super) unsafe fn free(first: *mut Header) {
    // SAFETY: a container without a count is out of every value's reach. Out of the ring, its `next` is free to
    // chain those that wait their turn.
    unsafe {
        unlink(first);
        (*first).next.set(ptr::null_mut());
        let mut waiting = first;
        while !waiting.is_null() {
            let header = waiting;
            waiting = (*header).next.get();
            drain(header, |child| {
                let cell = child.cell::<Header>();
                if child.is_container() && (*cell).count.get() == 1 {
                    mem::forget(child);
                    (*cell).count.set(0);
                    unlink(cell);
                    (*cell).next.set(waiting);
                    waiting = cell;
                }
            });
            drop_link(header);
        }
    }
}

/// Takes every value out of a live container, which then owns no memory but its own.
#[inline(always)]
unsafe fn drain(header: *mut Header, mut take: impl FnMut(Val)) {
    // SAFETY: the kind gives the type.
    unsafe {
        match (*header).kind {
            Kind::Array => content::<Vec<Val>>(header).take().into_iter().for_each(take),
            Kind::Map => content::<Map>(header).borrow_mut().drain(take),
            _ => {
                let object = object(header);
                object.slots.iter().for_each(|slot| take(slot.replace(Val::NULL)));
                if let Some(late) = object.late.take() {
                    late.into_iter().for_each(take);
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn unlink(header: *mut Header) {
    // SAFETY: the neighbours in a ring are live.
    unsafe {
        let (previous, next) = ((*header).previous.get(), (*header).next.get());
        (*previous).next.set(next);
        (*next).previous.set(previous);
    }
}

#[inline(always)]
unsafe fn drop_link(header: *mut Header) {
    // SAFETY: the caller gives up one link. After the last, the container is drained and out of reach.
    unsafe {
        (*header).links.set((*header).links.get() - 1);
        if (*header).links.get() == 0 {
            alloc::dealloc(header.cast(), layout(header));
        }
    }
}

#[inline(always)]
unsafe fn layout(header: *mut Header) -> Layout {
    // SAFETY: the kind gives the type.
    unsafe {
        match (*header).kind {
            Kind::Array => Layout::new::<Collection<Vec<Val>>>(),
            Kind::Map => Layout::new::<Collection<Map>>(),
            _ => Object::layout((*header.cast::<BareObject>()).len as usize),
        }
    }
}

/// Makes the containers of one VM, and frees those that are left when it is dropped.
pub(in crate::vm) struct Heap {
    /// The member of the ring that is no container.
    anchor: *mut Header,
    /// The bytes allocated since this was last reset, whether freed or not.
    pub debt: Cell<usize>,
}

impl Default for Heap {
    fn default() -> Self {
        let anchor = Box::into_raw(Box::new(Header::new(Kind::Null)));
        // SAFETY: the anchor was just allocated.
        unsafe {
            (*anchor).previous.set(anchor);
            (*anchor).next.set(anchor);
        }
        Self { anchor, debt: Cell::new(0) }
    }
}

impl Header {
    #[inline(always)]
    fn new(kind: Kind) -> Self {
        Self { count: Cell::new(1), links: Cell::new(1), kind, previous: Cell::default(), next: Cell::default() }
    }
}

impl Heap {
    #[inline(always)]
    pub fn charge(&self, bytes: usize) {
        self.debt.set(self.debt.get().wrapping_add(bytes));
    }

    pub fn array(&self, elements: Vec<Val>) -> Val {
        self.charge(elements.capacity() * size_of::<Val>());
        let cell = Box::new(Collection { header: Header::new(Kind::Array), content: RefCell::new(elements) });
        // SAFETY: the type is that of the kind.
        unsafe { self.adopt(Box::into_raw(cell).cast()) }
    }

    pub fn map(&self, map: Map) -> Val {
        self.charge(map.footprint());
        let cell = Box::new(Collection { header: Header::new(Kind::Map), content: RefCell::new(map) });
        // SAFETY: the type is that of the kind.
        unsafe { self.adopt(Box::into_raw(cell).cast()) }
    }

    /// An object of `len` slots, each with what `field` gives for its index.
    #[inline(always)]
    pub fn object(&self, kind: Kind, shape: u32, len: usize, mut field: impl FnMut(usize) -> Val) -> Val {
        assert!(matches!(kind, Kind::Instance | Kind::Record | Kind::Variant | Kind::Function));
        let (header, len) = (Header::new(kind), len as u32);
        let layout = Object::layout(len as usize);
        // SAFETY: the allocation has room for the head and `len` slots, all of which are written.
        unsafe {
            let cell = alloc::alloc(layout).cast::<BareObject>();
            if cell.is_null() {
                alloc::handle_alloc_error(layout);
            }
            cell.write(Object { header, shape: Cell::new(shape), len, late: Cell::new(None), slots: [] });
            (0..len as usize).for_each(|index| cell.add(1).cast::<Val>().add(index).write(field(index)));
            self.adopt(cell.cast())
        }
    }

    /// Links a new container into the ring.
    #[inline(always)]
    unsafe fn adopt(&self, header: *mut Header) -> Val {
        // SAFETY: the caller hands over a whole container, and the members of the ring are live.
        unsafe {
            let next = (*self.anchor).next.replace(header);
            (*next).previous.set(header);
            (*header).previous.set(self.anchor);
            (*header).next.set(next);
            self.charge(layout(header).size());
            Val::from_cell((*header).kind, header)
        }
    }

    /// Visits every container. One that `visit` frees before its turn is passed over.
    fn for_each(&self, mut visit: impl FnMut(&Val)) {
        // SAFETY: the members of the ring are live, and the one in hand stays so until the next is.
        unsafe {
            let follower = |header: *mut Header| {
                Some((*header).next.get()).filter(|&next| next != self.anchor).map(|next| share(next))
            };
            let mut current = follower(self.anchor);
            while let Some(container) = &current {
                visit(container);
                current = follower(container.cell());
            }
        }
    }

    /// The bytes that the containers and their strings take, those in unreachable cycles included.
    pub fn measure(&self) -> usize {
        let text = |value: &Val| value.as_text().map_or(0, super::Text::footprint);
        let mut total = 0;
        self.for_each(|container| {
            // SAFETY: the container is live.
            total += unsafe { layout(container.cell()) }.size();
            total += if let Some(array) = container.as_array() {
                let array = array.borrow();
                array.capacity() * size_of::<Val>() + array.iter().map(text).sum::<usize>()
            } else if let Some(map) = container.as_map() {
                let map = map.borrow();
                map.footprint() + map.contents().map(text).sum::<usize>()
            } else {
                // SAFETY: any other container is an object, and nothing writes to its slots meanwhile.
                unsafe {
                    let object = object(container.cell());
                    let late = object.with_late(|late| late.iter().map(|value| size_of::<Val>() + text(value)).sum());
                    object.slots.iter().fold(late, |sum: usize, slot| sum + text(&*slot.0.get()))
                }
            };
        });
        total
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: the container is live. Those that outlive the heap form a ring without the anchor.
        unsafe {
            self.for_each(|container| drain(container.cell(), drop));
            unlink(self.anchor);
            drop(Box::from_raw(self.anchor));
        }
    }
}
