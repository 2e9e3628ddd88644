//! Any text as MIR JSON, which then runs under a step limit.

#![no_main]

#[path = "../../tests/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|text: &str| {
    support::loads_or_is_refused(text);
});
