//! A box of the program as one VM has it.

use std::cell::{Cell, OnceCell, RefCell};

use super::heap::{HeapMap, HeapVec, Val};
use crate::base::Symbol;
use crate::link::{FieldRule, FunctionId, Kind};

pub(crate) struct Class {
    pub kind: Kind,
    /// The slots of a new object: those of the layout, and one for each field that was added from outside.
    pub(super) slots: Cell<u32>,
    pub(super) added: RefCell<HeapMap<Symbol, u32>>,
    /// The initialisers that are constants, by slot. It ends with the last of them.
    pub(super) template: HeapVec<Val>,
    /// What runs before `birth`, in order.
    pub setup: HeapVec<Setup>,
    pub(super) singleton: OnceCell<Val>,
}

#[derive(Clone, Copy)]
pub(crate) enum Setup {
    Initialise {
        name: Symbol,
        slot: u32,
        rule: FieldRule,
        function: FunctionId,
    },
    /// Reads a `birth_once` property.
    Force(Symbol),
}

impl Class {
    /// What a slot of a new object holds.
    #[inline(always)]
    pub fn first_value(&self, slot: usize) -> Val {
        self.template.get(slot).cloned().unwrap_or_default()
    }
}
