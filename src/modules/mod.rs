//! Where source files come from, and which file a `using` means.

mod imports;
mod load;
mod manifest;
mod path;
mod sources;
#[cfg(test)]
mod tests;

pub(crate) use imports::{Imports, Unresolved};
pub(crate) use load::{load, load_text};
pub(crate) use manifest::read_environment;
pub(crate) use sources::real_place;
pub use sources::{FileSystem, MemorySources, Sources};
