//! A compiler and VM for the Hakorune language.

#![deny(missing_docs)]

mod base;
mod joinir;
mod mir;
mod modules;
mod resolve;
mod syntax;

pub use modules::{FileSystem, MemorySources, Sources};
