//! The virtual machine: MIR → register bytecode → interpreter.
//!
//! Bytecode is generated for each VM, at a function's first call. One loop holds the fast paths; whatever they
//! decline goes to the runtime, which gives each operation its full meaning.

pub(crate) mod bytecode;
mod codegen;
mod interpreter;
mod listing;

pub(crate) use interpreter::{Answer, Calls, FrameLayout, Interpreter, Query, Running, Tier};
