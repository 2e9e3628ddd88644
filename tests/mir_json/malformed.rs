//! A malformed file gets a message that says where it is wrong, and no file crashes the VM.

use hakoc::{Code, Limits, Program, Vm};
use serde_json::{Value, json};

const SAMPLE: &str = include_str!("format-1.json");

fn message(json: &str) -> String {
    let errors = Program::from_mir_json("bad.json", json).expect_err("the file is malformed");
    assert_eq!(errors[0].code, Code::BadMirJson);
    errors[0].message.clone()
}

/// A function `main` with these blocks, numbered from 0.
fn main_with(blocks: &[&str]) -> String {
    let block = |(id, instructions)| format!(r#"{{"id": {id}, "instructions": [{instructions}]}}"#);
    let blocks: Vec<_> = blocks.iter().enumerate().map(block).collect();
    format!(r#"{{"functions": [{{"name": "main", "params": [0], "blocks": [{}]}}]}}"#, blocks.join(","))
}

#[test]
fn a_syntax_error_has_its_line_and_column() {
    let errors = Program::from_mir_json("bad.json", "{\"functions\": [\n  {\"name\": \"é\",,}]}").unwrap_err();
    assert_eq!(errors[0].message, "key must be a string");
    assert_eq!(errors[0].location.as_ref().unwrap().to_string(), "bad.json:2:16");
}

#[test]
fn faults_of_the_file() {
    let function = |rest: &str| format!(r#"{{"functions": [{{"name": "main", {rest}}}]}}"#);
    let empty = r#"{"id": 3, "instructions": []}"#;
    for (json, expected) in [
        ("", "EOF while parsing a value"),
        ("{}", "missing field `functions`"),
        (&"[".repeat(100_000), "invalid type: sequence, expected a string"),
        (r#"{"functions": []}"#, "bad.json: there is no function `main` or `Main.main`"),
        (
            r#"{"schema_version": "2.0", "functions": []}"#,
            "bad.json: the schema version is \"2.0\", but only 0 and 1 are known",
        ),
        (r#"{"hakoc": {"format": 900}}"#, "bad.json: the file has format 900, and this hakoc reads up to format 2"),
        (
            r#"{"functions": [{"name": "f/4000000000", "blocks": []}]}"#,
            "function `f/4000000000`: missing field `params`",
        ),
        (&function(r#""params": []"#), "function `main`: missing field `blocks`"),
        (&function(r#""blocks": []"#), "function `main`: it has no blocks"),
        (&function(&format!(r#""blocks": [{empty}, {empty}]"#)), "function `main`: block 3 is defined twice"),
        (&function(r#""blocks": []}, {"blocks": []"#), "function `main`: it is defined twice"),
    ] {
        assert_eq!(message(json), expected);
    }
}

#[test]
fn faults_of_an_instruction() {
    for (instruction, expected) in [
        (r#"{"op": "frobnicate"}"#, "unknown op `frobnicate`"),
        (r#"{"dst": 1}"#, "missing field `op`"),
        (r#"{"op": "copy", "dst": 1}"#, "missing field `src`"),
        (r#"{"op": "copy", "dst": 1, "src": 9}"#, "register 9 is never assigned"),
        (r#"{"op": "copy", "dst": 99999999999, "src": 0}"#, "invalid value: integer `99999999999`, expected u32"),
        (r#"{"op": "binop", "dst": 1, "operation": "**", "lhs": 0, "rhs": 0}"#, "unknown operation `**`"),
        (
            r#"{"op": "const", "dst": 1, "value": {"type": "i64", "value": "x"}}"#,
            "the value is no constant of type `i64`",
        ),
        (r#"{"op": "jump", "target": 5}"#, "there is no block 5"),
        (r#"{"op": "phi", "dst": 1, "incoming": [[0, 1]]}"#, "the phi has no value for block 0"),
        (r#"{"op": "phi", "dst": 1, "incoming": [[9, 0]]}"#, "register 9 is never assigned"),
        (r#"{"op": "mir_call", "mir_call": {"args": []}}"#, "missing field `callee`"),
        (
            r#"{"op": "closure_new", "dst": 1, "function": "main", "captures": []}"#,
            "`main` is no lambda that comes after this function",
        ),
        (r#"{"op": "variant_make", "dst": 1, "enum": "E", "variant": "V"}"#, "`enum_decls` has no `E::V`"),
        (r#"{"op": "const", "dst": 1, "value": 0, "hakoc": "end_try"}"#, "there is no `try` to end"),
    ] {
        let second = format!(r#"{{"op": "nop"}}, {instruction}, {{"op": "ret"}}"#);
        let json = main_with(&[r#"{"op": "jump", "target": 1}"#, &second]);
        assert_eq!(message(&json), format!("function `main`, block 1, instruction 1: {expected}"));
    }
}

#[test]
fn faults_of_control_flow() {
    let (ret, protect) = (r#"{"op": "ret"}"#, r#"{"op": "jump", "target": 1, "hakoc": {"handler": 2}}"#);
    for (blocks, expected) in [
        (&[r#"{"op": "nop"}"#][..], "block 0, instruction 0: the block does not end in a terminator"),
        (&[r#"{"op": "ret"}, {"op": "nop"}"#], "block 0, instruction 1: it comes after the block's terminator"),
        (&[protect, ret, ret], "block 1, instruction 0: it returns before an `end_try`"),
        (
            &[protect, r#"{"op": "jump", "target": 0}"#, ret],
            "block 1, instruction 0: the ways into block 0 are not all in the same `try`",
        ),
        (
            &[
                r#"{"op": "jump", "target": 2, "hakoc": {"handler": 1}}"#,
                ret,
                r#"{"op": "const", "dst": 1, "value": 0, "hakoc": "end_try"}, {"op": "ret"}"#,
            ],
            "block 2, instruction 1: protected code must come between its `try` and the handler",
        ),
    ] {
        assert_eq!(message(&main_with(blocks)), format!("function `main`, {expected}"));
    }
}

#[test]
fn faults_of_the_extensions() {
    for (from, to, expected) in [
        (r#""parent":"Base""#, r#""parent":"Node""#, "the box `Node` derives from itself"),
        (r#""parent":"Base""#, r#""parent":"Nobody""#, "box `Node`: there is no box `Nobody`"),
        (r#"{"entry":8}"#, r#"{"field":"x"}"#, "box `SIZES`: a table has only entries, and only a table has them"),
        (
            r#"{"function":"Node.name/0"}"#,
            r#"{"function":"Base.name/0"}"#,
            "box `Node`: `Base.name/0` cannot be its member",
        ),
        (r#""entry":"main""#, r#""entry":"Node.double/0""#, "the entry: `Node.double/0` cannot be called by its name"),
        (r#""captures":1"#, r#""captures":0"#, "takes 0 captures, not 1"),
        (r#""captures":1"#, r#""captures":9"#, "it has too few parameters for `me` and its captures"),
        (r#""getter","box":"Node","me":true"#, r#""getter","box":"Node","me":false"#, "takes no arguments"),
    ] {
        assert!(SAMPLE.contains(from), "{from}");
        let message = message(&SAMPLE.replacen(from, to, 1));
        assert!(message.ends_with(expected), "{message}");
    }
}

/// Replaces one leaf at a time: a number by a neighbour, and a string by another that the same key has.
#[test]
fn no_changed_file_crashes() {
    let (mut loaded, mut refused) = (0, 0);
    for text in [SAMPLE, include_str!("v0.json"), include_str!("v1.json")] {
        let original: Value = serde_json::from_str(text).unwrap();
        let mut paths = crate::pointers::all(&original);
        paths.retain(|path| !matches!(original.pointer(path), Some(Value::Array(_) | Value::Object(_))));
        for (index, path) in paths.iter().enumerate().step_by(paths.len().div_ceil(300)) {
            let (old, mut changed) = (original.pointer(path).unwrap(), original.clone());
            let peers = paths.iter().filter(|other| other.rsplit('/').next() == path.rsplit('/').next());
            *changed.pointer_mut(path).unwrap() = match old {
                Value::Bool(old) => json!(!old),
                Value::Number(old) => json!(old.as_u64().unwrap_or(0) ^ (1 + index as u64 % 3)),
                _ => original.pointer(peers.cycle().nth(index * 7).unwrap()).unwrap().clone(),
            };
            match Program::from_mir_json("changed.json", &changed.to_string()) {
                Ok(program) => {
                    let limits = Limits { steps: Some(1000), memory: Some(1 << 20), call_depth: 100 };
                    drop(Vm::new(&program).limits(limits).run());
                    super::load(&super::write(&program));
                    loaded += 1;
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(loaded > 100 && refused > 100, "{loaded} loaded, {refused} refused");
}
