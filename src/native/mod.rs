//! The native tier: machine code for hot functions and loops, by way of the optimiser and Cranelift.
//!
//! Compiled code calls compiled code on the machine's stack. Whatever it cannot do itself, it asks of the runtime, or
//! hands back to the interpreter at an exit.

#![allow(unsafe_code, reason = "machine code is called, and calls back, through raw addresses")]

mod compiler;
mod exits;
mod heat;
mod helpers;
mod lower;
mod machine;
mod pages;
mod record;
mod system;
mod tiering;

pub(crate) use tiering::{Listing, Native, Settings};
