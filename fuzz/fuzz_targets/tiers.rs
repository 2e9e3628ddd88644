//! Native code must do what the interpreter does, on programs whose types change after they are hot, and leak no count.

#![no_main]

#[path = "../../tests/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|seed: u64| {
    let _ = support::drifting_program_behaves_alike(seed);
});
