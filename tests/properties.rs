//! Seeded, quick versions of what the fuzz targets check, and that threads change nothing.

mod support;

use std::num::NonZeroUsize;

use hakoc::{Compiler, Options};
use hakoc_perf::corpus::{Profile, Recipe};

fn generate(profile: Profile, seed: u64, bytes: usize) -> String {
    Recipe::new(profile, seed, bytes).generate().entry().text.clone()
}

fn agree(profile: Profile, seeds: u64) {
    for seed in 0..seeds {
        let (output, result) =
            support::behaviour(&format!("{profile:?}-{seed}.hako"), &generate(profile, seed, 12_000));
        assert!(!output.is_empty() && result == Ok(0), "{profile:?} {seed}: {result:?}");
    }
}

#[test]
fn scanners_behave_alike_with_and_without_promotion() {
    agree(Profile::Scanners, 40);
}

#[test]
fn the_whole_language_behaves_alike_every_way() {
    agree(Profile::Language, 40);
}

#[test]
fn loops_behave_alike_every_way() {
    for profile in [Profile::Mixed, Profile::Loops, Profile::Nesting, Profile::Carriers] {
        agree(profile, 6);
    }
}

#[test]
fn names_mean_what_the_generator_expects() {
    (0..25).for_each(support::names_mean_what_is_expected);
}

/// Copies of `text` with a few bytes removed, repeated or replaced.
fn mutants(text: &[u8], count: u64) -> impl Iterator<Item = Vec<u8>> {
    (0..count).map(move |seed| {
        let (mut random, mut bytes) = (oorandom::Rand32::new(seed), text.to_vec());
        let mut below = |bound: usize| random.rand_range(0..bound as u32) as usize;
        let start = below(bytes.len());
        let range = start..bytes.len().min(start + 1 + below(8));
        let from = below(text.len());
        let replacement = match below(3) {
            0 => Vec::new(),
            1 => vec![below(256) as u8],
            _ => text[from..text.len().min(from + below(20))].to_vec(),
        };
        bytes.splice(range, replacement);
        bytes
    })
}

/// Some mutants must pass and some must fail, or the test would reach only half of the code.
fn assert_mixed(verdicts: impl Iterator<Item = bool>) {
    let verdicts: Vec<_> = verdicts.collect();
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}

#[test]
fn damaged_source_never_panics() {
    let text = generate(Profile::Language, 1, 2_000);
    assert_mixed(mutants(text.as_bytes(), 400).map(|bytes| support::compiles_or_is_refused(&bytes, None)));
}

#[test]
fn damaged_manifests_never_panic() {
    let manifest = include_bytes!("../fuzz/seeds/manifest/hako.toml");
    assert_mixed(mutants(manifest, 300).map(|bytes| support::compiles_or_is_refused(support::IMPORTER, Some(&bytes))));
}

#[test]
fn damaged_mir_json_never_panics() {
    let program = Compiler::new().compile_str("lambdas.hako", include_str!("programs/language/lambdas.hako")).unwrap();
    let mut json = Vec::new();
    program.write_mir_json(&mut json).unwrap();
    assert_mixed(mutants(&json, 300).map(|bytes| support::loads_or_is_refused(&String::from_utf8_lossy(&bytes))));
}

fn listing(text: &str, jobs: usize) -> String {
    let options = Options { jobs: NonZeroUsize::new(jobs), ..Options::default() };
    match Compiler::new().options(options).compile_str("large.hako", text) {
        Ok(program) => program.mir().to_string(),
        Err(errors) => errors.to_string(),
    }
}

#[test]
fn any_number_of_threads_gives_the_same_result() {
    let plain = generate(Profile::Mixed, 3, 300_000);
    // Lines that look like the places where a file is cut, but stand in a comment or a string.
    let decoy = "  decoy(a) {\n  }\nbox Decoy {\n".repeat(4_000);
    let variants = [
        (plain.clone(), "fn "),
        (format!("/*\n{decoy}*/\n{plain}"), "fn "),
        (format!("{plain}\nlocal text = '\n{decoy}'"), "fn "),
        (format!("local first = 1\n{plain}\nprint(first)"), "fn "),
        (format!("{plain}\nbox Late {{ f() {{ return missing }} }}"), "error[E0201]"),
        (format!("box Early {{ f() {{\n{plain}"), "error[E0105]"),
    ];
    for (text, start) in variants {
        let alone = listing(&text, 1);
        assert!(alone.starts_with(start), "{}", &alone[..200]);
        assert!(listing(&text, 3) == alone);
    }
}
