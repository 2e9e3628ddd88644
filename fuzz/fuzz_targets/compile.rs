//! Any bytes as a program: every stage, every printer, and a short run.

#![no_main]

#[path = "../../tests/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    support::compiles_or_is_refused(bytes, None);
});
