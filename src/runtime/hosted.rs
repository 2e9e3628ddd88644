//! The boxes whose contents and members are the host's.

use std::any::Any;
use std::rc::Rc;
use std::slice;

use rustc_hash::FxHashMap;

use super::context::Context;
use super::failure::{Outcome, Stop};
use super::heap::{HostCell, HostMember, HostType, Val};
use super::state::{HostName, Runtime};
use crate::base::{Symbol, known};

impl Runtime {
    /// Makes a box's name a value with these static members.
    pub fn add_host_name(&self, of: HostType) {
        self.host_names.borrow_mut().insert(of.name.clone(), HostName { of: Rc::new(of), value: Val::NULL });
    }

    /// Gives the value of a name one more static member. The name need not be that of a box.
    pub fn add_static_member(&self, name: &str, member: (HostMember, Symbol), function: u32) {
        let mut of = match self.host_names.borrow().get(name) {
            Some(known) => HostType::clone(&known.of),
            None => HostType { name: name.into(), members: FxHashMap::default(), is_static: true },
        };
        of.members.insert(member, function);
        self.add_host_name(of);
    }

    pub fn is_host_name(&self, name: &str) -> bool {
        self.host_names.borrow().contains_key(name)
    }

    pub fn value_of_host_name(&self, name: &str) -> Result<Option<Val>, Stop> {
        let mut names = self.host_names.borrow_mut();
        let Some(HostName { of, value }) = names.get_mut(name) else { return Ok(None) };
        if value.is_null() {
            *value = self.new_host_box(of, Box::new(()))?;
        }
        Ok(Some(value.clone()))
    }

    pub fn new_host_box(&self, of: &Rc<HostType>, content: Box<dyn Any>) -> Result<Val, Stop> {
        let memory = self.heap.reserve(size_of_val(&*content))?;
        self.heap.host_box(HostCell::new(of.clone(), content, memory))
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
        self.engine.refuse_attempt()?;
        self.host.call(self, binding, slice::from_ref(value)).map(Some)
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
