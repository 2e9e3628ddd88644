//! Where source files come from, and which file a `using` means.

mod imports;
mod load;
mod manifest;
mod path;
mod places;
mod projects;
mod shelf;
mod sources;
#[cfg(test)]
mod tests;

pub(crate) use imports::{Imports, Unresolved};
pub(crate) use load::{load, load_text};
pub(crate) use places::{PathMap, Place, Places};
pub(crate) use projects::{ProjectId, Projects};
pub(crate) use shelf::Shelf;
pub use sources::{FileSystem, MemorySources, Sources};
