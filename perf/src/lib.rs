//! Generated programs and measuring tools for hakoc. `docs/performance-tools.md` is their manual.

#![deny(missing_docs)]

pub mod allocations;
mod chart;
pub mod corpus;
pub mod gate;
pub mod heap;
mod process;
pub mod race;
pub mod scaling;
pub mod subject;
mod table;
pub mod workloads;
