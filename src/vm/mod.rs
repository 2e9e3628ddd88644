//! The virtual machine: MIR → register bytecode → interpreter, with the built-in library and the embedding API.
//!
//! Bytecode is generated for each VM, at a function's first call. One loop holds the fast paths; whatever they
//! decline goes to a safe routine that gives the instruction its full meaning.

mod bytecode;
mod codegen;
mod embed;
mod error;
mod host_value;
mod library;
mod machine;
mod operators;
mod probe;
mod value;
mod world;

pub use embed::{Limits, Vm};
pub use error::{RuntimeError, RuntimeErrorKind, StackFrame};
pub use host_value::Value;
pub(crate) use library::{builtin_boxes, builtin_functions, is_builtin_type};
