//! A compiler and VM for the Hakorune language.

#![deny(missing_docs)]

mod base;
mod joinir;
mod mir;
mod modules;
mod resolve;
mod syntax;
mod vm;

pub use modules::{FileSystem, MemorySources, Sources};
pub use vm::{Limits, RuntimeError, RuntimeErrorKind, StackFrame, Value, Vm};
