use std::fs;

use super::conditions::{Differences, input_digests};
use super::history::{check_out, git};
use super::measure::least_of_repeats;
use super::*;
use crate::corpus::File;
use crate::process::output;

/// Written by release 0.1.0. Never regenerate it.
const SAMPLE: &str = include_str!("../../samples/baseline-format-1.json");

fn row(stage: &str, instructions: u64, cold_allocations: u64, warm: u64) -> Row {
    Row { stage: stage.into(), input: "mixed".into(), instructions, cold_allocations, warm_allocations: Some(warm) }
}

fn failures(after: &[Row]) -> Vec<String> {
    Comparison::new(&[row("parse", 10_000, 5, 0)], after).failures()
}

#[test]
fn two_percent_more_instructions_is_the_limit() {
    assert!(failures(&[row("parse", 10_200, 5, 0)]).is_empty());
    assert!(failures(&[row("parse", 5_000, 4, 0)]).is_empty());
    assert_eq!(failures(&[row("parse", 10_201, 5, 0)]), ["parse on mixed: more instructions"]);
}

#[test]
fn one_more_allocation_fails() {
    assert_eq!(failures(&[row("parse", 9_000, 6, 0)]), ["parse on mixed: new allocations"]);
    assert_eq!(failures(&[row("parse", 9_000, 4, 1)]), ["parse on mixed: new allocations"]);
}

#[test]
fn a_row_without_a_counterpart_fails() {
    assert_eq!(
        failures(&[row("lex", 1, 0, 0)]),
        ["lex on mixed: not in the baseline", "parse on mixed: not measured now"]
    );
}

#[test]
fn each_stage_has_a_table_that_shows_the_changes() {
    let before = [row("parse", 1_000, 5, 0), row("link", 10, 1, 0)];
    let after = [row("parse", 1_100, 5, 2), row("link", 10, 1, 0)];
    let expected = "\
| parse | instructions |  change | cold allocations | warm allocations | verdict |
| ----- | -----------: | ------: | ---------------: | ---------------: | ------: |
| mixed |         1100 | +10.00% |                5 |            0 → 2 |    FAIL |

| link  | instructions | change | cold allocations | warm allocations | verdict |
| ----- | -----------: | -----: | ---------------: | ---------------: | ------: |
| mixed |           10 | +0.00% |                1 |                0 |      ok |

";
    assert_eq!(Comparison::new(&before, &after).to_string(), expected);
}

#[test]
fn repeats_give_their_least_counts() {
    let rows = [row("vm", 7, 1, 0), row("vm", 5, 2, 0), row("link", 9, 9, 0)];
    assert_eq!(least_of_repeats(&rows), [row("vm", 5, 1, 0), row("link", 9, 9, 0)]);
}

#[test]
fn a_baseline_of_the_first_release_is_readable() -> Result<()> {
    let baseline = Baseline::parse(SAMPLE)?;
    assert_eq!(baseline.rows.len(), 8);
    assert_eq!(baseline.rows[1], Row { input: "examples".into(), ..row("parse", 20_515, 33, 0) });
    Ok(())
}

#[test]
fn a_later_format_is_refused_by_its_number() {
    let error = Baseline::parse(r#"{"format": 2, "rows": {}}"#).unwrap_err();
    assert_eq!(error.to_string(), "it has format 2, and this release reads format 1");
}

#[test]
fn changed_and_unrecorded_conditions_are_differences() -> Result<()> {
    let recorded = serde_json::from_str(r#"{"rustc": "1.95", "libc": "2.36"}"#)?;
    let present: Conditions = serde_json::from_str(r#"{"rustc": "1.96", "libc": "2.36", "linker": "lld"}"#)?;
    assert_eq!(present.differences(&recorded), Differences { inputs: false, setting: vec!["linker", "rustc"] });
    Ok(())
}

/// What the gate compares with, given the recorded conditions.
fn reference(recorded: &str, is_same_code: bool) -> Result<Reference> {
    let present: Conditions = serde_json::from_str(r#"{"rustc": "a", "inputs": "a", "texts": "a"}"#)?;
    Reference::for_baseline(&present.differences(&serde_json::from_str(recorded)?), || Ok(is_same_code))
}

#[test]
fn changed_inputs_meet_the_recorded_counts_or_are_refused() -> Result<()> {
    for inputs in [r#""inputs": "b", "texts": "b""#, r#""inputs": "b""#] {
        for is_same_code in [false, true] {
            assert_eq!(reference(&format!(r#"{{"rustc": "a", {inputs}}}"#), is_same_code)?, Reference::Recorded);
            let refusal = reference(&format!(r#"{{"rustc": "b", {inputs}}}"#), is_same_code).unwrap_err();
            assert!(refusal.to_string().contains("not comparable"));
        }
    }
    Ok(())
}

#[test]
fn the_same_inputs_are_measured_afresh_elsewhere() -> Result<()> {
    assert_eq!(reference(r#"{"rustc": "a", "inputs": "a"}"#, false)?, Reference::Recorded);
    for elsewhere in [r#"{"rustc": "b", "inputs": "a"}"#, r#"{"rustc": "a", "inputs": "b", "texts": "a"}"#] {
        assert_eq!(reference(elsewhere, false)?, Reference::Rebuilt);
        assert_eq!(reference(elsewhere, true)?, Reference::Nothing);
    }
    assert!(Reference::for_new_corpus(true).is_err());
    Ok(())
}

#[test]
fn counts_without_a_counterpart_show_no_change() {
    let rows = [row("parse", 1_000, 5, 0)];
    for table in [Counts(&rows).to_string(), Comparison::new(&[], &rows).to_string()] {
        assert!(table.contains("1000") && !table.contains('%') && !table.contains("ok"), "{table}");
    }
}

#[test]
fn a_corpus_may_have_errors_and_its_texts_are_known_wherever_it_lies() -> Result<()> {
    let digests = |good: &str| {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("good.hako"), good)?;
        fs::write(folder.path().join("broken.hako"), "using absent\nprint(")?;
        fs::write(folder.path().join("binary.hako"), b"\xFF")?;
        input_digests(&Plan::for_corpus(&[folder.path().to_owned()])?)
    };
    let (first, moved, edited) = (digests("print(1)")?, digests("print(1)")?, digests("print(2)")?);
    assert!(first.0 != moved.0 && first.1 == moved.1 && first.1 != edited.1);
    Ok(())
}

#[test]
fn code_that_was_named_before_its_commit_is_found_after_later_ones() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let root = folder.path();
    let write = |path: &str, text: &str| File { path: path.into(), text: text.into() }.write(root);
    let commit = || {
        output(&mut git(root, &["add", "."]))?;
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
        output(git(root, &identity).args(["commit", "-m", "Change"]))
    };
    output(&mut git(root, &["init"]))?;
    for path in ["Cargo.lock", "Cargo.toml", "perf/Cargo.toml", "perf/src/lib.rs", "src/lib.rs"] {
        write(path, "accepted")?;
    }
    let code = Code::of_working_tree(root)?;
    assert!(code.find_commit(root).is_err());

    write("perf/baseline.json", "{}")?;
    commit()?;
    assert_eq!(Code::of_working_tree(root)?, code);
    write("src/lib.rs", "changed")?;
    commit()?;
    assert_ne!(Code::of_working_tree(root)?, code);
    assert_eq!(fs::read_to_string(check_out(root, &code.find_commit(root)?)?.join("src/lib.rs"))?, "accepted");
    Ok(())
}
