//! The boxes whose contents and members are the host's.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::slice;

use rustc_hash::FxHashMap;

use super::context::Context;
use super::failure::{Failure, Outcome, Stop};
use super::heap::{Reservation, Val};
use super::state::Runtime;
use crate::base::{Symbol, known};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum HostMember {
    Method,
    Getter,
    Setter,
}

pub(crate) struct HostType {
    pub name: &'static str,
    /// The numbers of the host's functions, which take the receiver first.
    pub members: FxHashMap<(HostMember, Symbol), u32>,
    /// Whether it is that of the value which a box's name stands for, whose members are the static ones.
    pub is_static: bool,
}

pub(crate) struct HostCell {
    pub of: Rc<HostType>,
    /// `None` after `fini()`.
    pub content: RefCell<Option<Box<dyn Any>>>,
    _memory: Reservation,
}

impl HostCell {
    pub fn is_dead(&self) -> bool {
        self.content.try_borrow().is_ok_and(|content| content.is_none())
    }

    pub fn is_instance_of(&self, name: &str) -> bool {
        !self.of.is_static && self.of.name == name
    }

    #[cold]
    pub fn in_use(&self) -> Box<Failure> {
        Failure::script(format!("this `{}` is in use by a method that has not returned", self.of.name))
    }

    #[inline]
    pub(super) fn member(&self, sort: HostMember, name: Symbol) -> Option<u32> {
        self.of.members.get(&(sort, name)).copied()
    }

    /// The heap may be in the middle of a collection, which nothing may unwind. The panic has been reported by then.
    fn drop_content(&self) {
        let _ = catch_unwind(AssertUnwindSafe(|| drop(self.content.take())));
    }
}

impl Drop for HostCell {
    fn drop(&mut self) {
        self.drop_content();
    }
}

/// What the name of a host's box stands for.
pub(super) struct HostName {
    of: Rc<HostType>,
    /// `null` until it is first needed.
    value: Val,
}

impl Runtime {
    /// Makes a box's name a value with these static members.
    pub fn add_host_name(&self, of: HostType) {
        self.host_names.borrow_mut().insert(of.name, HostName { of: Rc::new(of), value: Val::NULL });
    }

    pub fn is_host_name(&self, name: &str) -> bool {
        self.host_names.borrow().contains_key(name)
    }

    pub(super) fn value_of_host_name(&self, name: &str) -> Result<Option<Val>, Stop> {
        let mut names = self.host_names.borrow_mut();
        let Some(HostName { of, value }) = names.get_mut(name) else { return Ok(None) };
        if value.is_null() {
            *value = self.new_host_box(of, Box::new(()))?;
        }
        Ok(Some(value.clone()))
    }

    pub fn new_host_box(&self, of: &Rc<HostType>, content: Box<dyn Any>) -> Result<Val, Stop> {
        let _memory = self.heap.reserve(size_of_val(&*content))?;
        self.heap.host_box(HostCell { of: of.clone(), content: RefCell::new(Some(content)), _memory })
    }
}

impl Context<'_> {
    /// Runs a member of `args[0]`, if that is a host's box and has it.
    #[inline]
    pub(super) fn host_member(self, sort: HostMember, name: Symbol, args: &[Val]) -> Option<Outcome<Val>> {
        Some(self.host.call(self, args[0].as_host()?.member(sort, name)?, args))
    }

    /// What the box's own `toString` gives.
    pub(super) fn text_of_host_box(self, value: &Val) -> Outcome<Option<Val>> {
        let own = value.as_host().filter(|cell| !cell.is_dead());
        let Some(binding) = own.and_then(|cell| cell.member(HostMember::Method, known::TO_STRING)) else {
            return Ok(None);
        };
        self.refuse_attempt()?;
        self.host.call(self, binding, slice::from_ref(value)).map(Some)
    }

    /// Fails in an [attempt](Runtime::attempt), which may no more run the host's code than the program's.
    pub(super) fn refuse_attempt(self) -> Outcome<()> {
        self.engine.current_file().map(drop)
    }

    /// Runs the box's own `fini`, and drops its content even if that fails.
    pub(super) fn end_host_box(self, value: &Val, cell: &HostCell) -> Outcome<Val> {
        if cell.of.is_static || cell.is_dead() {
            return Ok(Val::NULL);
        }
        if cell.content.try_borrow_mut().is_err() {
            return Err(cell.in_use());
        }
        let outcome = self.host_member(HostMember::Method, known::FINI, slice::from_ref(value));
        cell.drop_content();
        outcome.unwrap_or(Ok(Val::NULL))
    }
}
