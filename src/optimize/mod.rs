//! The optimiser: bytecode with feedback → a typed SSA graph of one hot function or loop. It knows no machine.
//!
//! [`build`] specialises and inlines as it translates, and guards what it assumes. A guard that fails hands the calls
//! back to the interpreter. The passes then work as if values were never freed, and the last one places the counts.

mod build;
pub(crate) mod ir;
mod passes;
mod print;
mod verify;

pub(crate) use build::{Facts, Flow, Literals, MAX_INLINE_DEPTH, MAX_REGISTERS, Unit, build};
pub(crate) use passes::{Hoisting, optimize};
pub(crate) use print::print;
