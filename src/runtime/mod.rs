//! What a running program is made of: values, their heap, limits, errors, operators and the built-in library.
//!
//! It knows no bytecode. Operations borrow their arguments and give an owned result. One that has to run the
//! program's code, such as a `toString`, does so through the [`Engine`] of its [`Context`].

mod classes;
mod context;
mod display;
mod equality;
mod failure;
mod heap;
mod hosted;
mod library;
mod lifecycle;
mod members;
mod meter;
pub(crate) mod operators;
pub(crate) mod probe;
pub(crate) mod quick;
mod signals;
mod state;
mod types;

pub(crate) use classes::{BOX_MASK, Setup, State, admits};
pub(crate) use context::{Context, Engine, Host, STACK_RED_ZONE, Stream};
pub(crate) use equality::equal;
pub use failure::RuntimeErrorKind;
pub(crate) use failure::{Failure, Outcome, Stop, Trace, fail};
pub(crate) use heap::{BlockWatcher, Heap, HeapVec, Map, Reservation, StaleValues, Val, layout};
pub(crate) use hosted::{HostMember, HostType};
pub(crate) use members::Resolved;
pub(crate) use meter::{Measure, Meter};
pub(crate) use signals::{INTERRUPT, Position, Signals};
pub(crate) use state::Runtime;
pub(crate) use types::Types;
