//! What a running program is made of: values, their heap, limits, errors, operators and the built-in library.
//!
//! It knows no bytecode. Operations borrow their arguments and give an owned result. One that has to run the
//! program's code, such as a `toString`, does so through the [`Engine`] of its [`Context`].

mod class;
mod clock;
mod context;
mod descent;
mod display;
mod equality;
mod failure;
mod heap;
mod hosted;
mod library;
mod lifecycle;
mod members;
mod meter;
mod objects;
pub(crate) mod operators;
pub(crate) mod probe;
pub(crate) mod quick;
mod signals;
mod stack_room;
mod state;
mod types;

pub(crate) use class::Setup;
pub(crate) use context::{Context, Engine, Host, Stream};
pub(crate) use equality::equal;
pub use failure::RuntimeErrorKind;
pub(crate) use failure::{Failure, Outcome, Stop, Trace, fail};
pub(crate) use heap::{BlockWatcher, Heap, HeapVec, HostMember, HostType, Map, Reservation, StaleValues, Val, layout};
pub(crate) use members::Resolved;
pub(crate) use meter::{Measure, Meter};
pub(crate) use objects::{BOX_MASK, State, admits};
pub(crate) use signals::{INTERRUPT, Position, Signals};
pub(crate) use stack_room::STACK_RED_ZONE;
pub(crate) use state::Runtime;
pub(crate) use types::Types;
