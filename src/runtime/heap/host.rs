//! The cell of a box whose content is the host's.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Reservation;
use crate::base::Symbol;
use crate::runtime::failure::Failure;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum HostMember {
    Method,
    Getter,
    Setter,
}

#[derive(Clone)]
pub(crate) struct HostType {
    pub name: Rc<str>,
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
    /// `memory` stands for the content's size.
    pub fn new(of: Rc<HostType>, content: Box<dyn Any>, memory: Reservation) -> Self {
        Self { of, content: RefCell::new(Some(content)), _memory: memory }
    }

    pub fn is_dead(&self) -> bool {
        self.content.try_borrow().is_ok_and(|content| content.is_none())
    }

    pub fn is_instance_of(&self, name: &str) -> bool {
        !self.of.is_static && *self.of.name == *name
    }

    #[cold]
    pub fn in_use(&self) -> Box<Failure> {
        Failure::script(format!("this `{}` is in use by a method that has not returned", self.of.name))
    }

    #[inline]
    pub fn member(&self, sort: HostMember, name: Symbol) -> Option<u32> {
        self.of.members.get(&(sort, name)).copied()
    }

    /// The heap may be in the middle of a collection, which nothing may unwind. The panic has been reported by then.
    pub fn drop_content(&self) {
        let _ = catch_unwind(AssertUnwindSafe(|| drop(self.content.take())));
    }
}

impl Drop for HostCell {
    fn drop(&mut self) {
        self.drop_content();
    }
}
