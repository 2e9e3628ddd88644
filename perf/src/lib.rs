//! Generated programs and measuring tools for hakoc.

#![deny(missing_docs)]

pub mod corpus;
