//! Bindings: the variables of a function, each with an identity apart from its name.

use std::num::NonZeroU32;

use bitflags::bitflags;
use la_arena::Idx;

use crate::base::{Pos, Symbol, index_of, nth};

/// A variable. Unlike `Option<Idx<Binding>>`, an `Option<BindingId>` takes four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BindingId(NonZeroU32);

const _: () = assert!(size_of::<Option<BindingId>>() == 4 && size_of::<Binding>() == 12);

impl BindingId {
    pub(crate) fn from_index(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// The binding's place in its function's tables, from 0.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl From<Idx<Binding>> for BindingId {
    fn from(id: Idx<Binding>) -> Self {
        Self::from_index(index_of(id))
    }
}

impl From<BindingId> for Idx<Binding> {
    fn from(id: BindingId) -> Self {
        nth(id.index())
    }
}

/// What is known of a variable.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// The name, for display only. It is empty for a variable that lowering introduced.
    pub name: Symbol,
    /// Where it is declared.
    pub pos: Pos,
    /// Its properties.
    pub flags: BindingFlags,
}

bitflags! {
    /// The properties of a [`Binding`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct BindingFlags: u32 {
        /// A parameter.
        const PARAMETER = 1;
        /// Cannot be assigned: `me`, or the index of a range loop.
        const READ_ONLY = 1 << 1;
        /// Assigned after its declaration.
        const REASSIGNED = 1 << 2;
        /// Assigned inside an expression, so it may change between a read and the use of that read.
        const VOLATILE = 1 << 3;
        /// Lives in a slot, not in SSA values: a handler can tell when it changes.
        const PINNED = 1 << 4;
        /// The carrier of a promoted `indexOf` test, labelled `is_NAME`.
        const FOUND_CARRIER = 1 << 5;
        /// The carrier of a promoted character test, labelled `is_NAME_match`.
        const MATCH_CARRIER = 1 << 6;
        /// The carrier of a promoted position, labelled `NAME_carrier`.
        const POSITION_CARRIER = 1 << 7;
    }
}
