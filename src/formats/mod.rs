//! The formats in which programs are stored and exchanged.

mod arity;
mod mir_json;
pub(crate) mod program_json;
