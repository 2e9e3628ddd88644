//! Any text as Program JSON, which then runs under a step limit.

#![no_main]

#[path = "../../tests/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|text: &str| {
    support::program_json_compiles_or_is_refused(text);
});
