//! What surrounds the code being lowered: the variables in scope, and the constructs that an exit crosses.

use bitflags::bitflags;

use crate::joinir::LocalId;
use crate::resolve::BindingId;

/// Counts the named variables of a function.
#[derive(Clone, Copy, Default)]
pub(super) struct Locals {
    /// The number of the next one.
    pub next: LocalId,
    /// The number after the highest that may hold a container.
    pub end_of_holders: LocalId,
}

/// A construct that an exit has to deal with.
#[derive(Clone, Copy)]
pub(super) enum Enclosing {
    Loop { index: Option<BindingId> },
    Catch,
    Cleanup { action: BindingId, pending: BindingId, taken: Actions },
}

bitflags! {
    /// The exits that lead through a cleanup. The bit is also what `action` holds at run time.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Actions: u32 {
        const BREAK = 1;
        const CONTINUE = 2;
        const RETURN = 4;
    }
}
