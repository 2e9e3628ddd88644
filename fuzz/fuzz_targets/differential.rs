//! Generated programs must behave alike on both routes, with and without promotion, and through MIR JSON.

#![no_main]

#[path = "../../tests/support/mod.rs"]
mod support;

use hakoc_perf::corpus::{Profile, Recipe};

libfuzzer_sys::fuzz_target!(|input: (u64, u8)| {
    let (seed, choice) = input;
    let profiles = [Profile::Language, Profile::Language, Profile::Scanners, Profile::Mixed];
    let Some(&profile) = profiles.get(usize::from(choice) % (profiles.len() + 1)) else {
        return support::names_mean_what_is_expected(seed);
    };
    let corpus = Recipe::new(profile, seed, 3_000).generate();
    let (_, result) = support::behaviour("generated.hako", &corpus.entry().text);
    assert_eq!(result, Ok(0));
});
