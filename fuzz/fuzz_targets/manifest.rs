//! Any bytes as the manifests of a program with imports.

#![no_main]

#[path = "../../tests/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    support::compiles_or_is_refused(support::IMPORTER, Some(bytes));
});
