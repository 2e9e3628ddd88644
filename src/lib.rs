//! A compiler and VM for the Hakorune language.

#![deny(missing_docs)]

mod base;
mod joinir;
mod mir;
mod resolve;
mod syntax;
