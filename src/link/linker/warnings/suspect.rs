//! What the scan hands to the judge.

use crate::base::{Pos, Symbol};
use crate::link::builtins::Builtin;
use crate::link::declarations::{BoxId, FunctionId};
use crate::link::kind::Kind;
use crate::link::meaning::{Meaning, Use};

/// What a value is known to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Receiver {
    /// Of exactly this box.
    Box(BoxId),
    /// Of this box, or of one that derives from it.
    Me(BoxId),
    Builtin(Kind),
    Lambda(FunctionId),
}

#[derive(Clone, Copy)]
pub(super) enum Fault {
    NoMethod(Receiver),
    NoField(Receiver),
    NoBox,
    /// A name such as `env.get` that the library does not have.
    NoFunction,
    /// The call has so many arguments.
    FunctionArity(FunctionId, usize),
    BuiltinArity(Builtin, usize),
    ConstructorArity {
        wanted: usize,
        given: usize,
    },
}

pub(super) struct Suspect {
    pub function: FunctionId,
    /// The instruction's place in the function.
    pub index: usize,
    pub pos: Pos,
    /// A symbol of the function's shard.
    pub name: Symbol,
    pub fault: Fault,
}

/// What is known of a symbol of a shard. Its uses come in runs of like ones, so the last saves most look-ups.
#[derive(Clone, Copy, Default)]
pub(super) struct Name {
    /// Its last use as a free name, and what it meant there.
    pub last_use: Option<(Use, Meaning)>,
    /// The receiver and the number of arguments of its last call that was without fault.
    pub sound_call: Option<(Receiver, u32)>,
    /// The last box that was found to have it as a field.
    pub field_of: Option<BoxId>,
    /// Whether it is a field that a write may add to a box.
    pub is_written_from_outside: bool,
}
