//! Program JSON v0 runs as the source that it stands for, and a malformed document gets an error with its place.

#[path = "support/pointers.rs"]
mod pointers;
mod support;

use std::fs;

use hakoc::{Code, Compiler, Limits, Options};
use serde_json::Value;

/// The stored documents, each with what it prints.
fn documents() -> impl Iterator<Item = (String, String)> {
    ["values", "control", "handlers", "declarations"].into_iter().map(|name| {
        let read = |ending| fs::read_to_string(format!("tests/program_json/{name}.{ending}")).unwrap();
        (read("json"), read("out"))
    })
}

fn program(body: &str) -> String {
    format!(r#"{{"version":0,"kind":"Program","body":[{body}]}}"#)
}

fn returning(expr: &str) -> String {
    program(&format!(r#"{{"type":"Return","expr":{expr}}}"#))
}

fn run(mut compiler: Compiler, json: &str) -> support::Behaviour {
    let program = compiler.compile_json("input.json", json).unwrap_or_else(|errors| panic!("{errors}"));
    let behaviour = support::run(&program, Limits::default());
    assert_eq!(support::run(&support::through_mir_json("input.json", &program), Limits::default()), behaviour);
    behaviour
}

#[test]
fn documents_run_the_same_every_way() {
    for (json, output) in documents() {
        for options in support::every_way() {
            assert_eq!(run(Compiler::new().options(options), &json), (output.clone(), Ok(0)));
        }
        let from_windows = format!("\u{feff}{}", json.replace('\n', "\r\n"));
        assert_eq!(run(Compiler::new(), &from_windows), (output, Ok(0)));
    }
}

#[test]
fn mir_json_is_told_apart() {
    let program = Compiler::new().compile_json("v0.json", include_str!("mir_json/v0.json")).unwrap();
    assert_eq!(support::run(&program, Limits::default()).0, include_str!("mir_json/v0.out"));
}

#[test]
fn only_the_imports_that_are_used_are_loaded() {
    let json = r#"{"version":0,"kind":"Program","imports":{"U":"lib.util","Unused":"no.such.module"},
        "body":[{"type":"Return","expr":{"type":"Call","name":"U.seven","args":[]}}]}"#;
    let compiler = support::compiler(&[("lib/util.hako", "static box Util { seven() { return 7 } }")]);
    assert_eq!(run(compiler, json).1, Ok(7));
}

#[test]
fn a_test_on_a_variable_of_a_loop_is_promoted() {
    let digit = r#"{"type":"Method","recv":{"type":"Str","value":"0123456789"},"method":"indexOf","args":[CH]}"#;
    let body = r#"{"type":"Local","name":"s","expr":{"type":"Str","value":"12a"}},{"type":"Local","name":"p","expr":ZERO},
        {"type":"Loop","cond":{"type":"Compare","op":"<","lhs":P,"rhs":{"type":"Call","name":"s.length"}},"body":[
          {"type":"Local","name":"ch","expr":{"type":"Call","name":"s.substring","args":[P,NEXT]}},
          {"type":"Local","name":"at","expr":DIGIT},
          {"type":"If","cond":{"type":"Compare","op":"<","lhs":{"type":"Var","name":"at"},"rhs":ZERO},"then":[{"type":"Break"}]},
          {"type":"Local","name":"p","expr":NEXT}]},
        {"type":"Return","expr":P}"#
        .replace("DIGIT", digit)
        .replace("NEXT", r#"{"type":"Binary","op":"+","lhs":P,"rhs":{"type":"Int","value":1}}"#)
        .replace("CH", r#"{"type":"Var","name":"ch"}"#)
        .replace("ZERO", r#"{"type":"Int","value":0}"#)
        .replace('P', r#"{"type":"Var","name":"p"}"#);
    let mir = |promote| {
        let mut compiler = Compiler::new().options(Options { promote, ..Options::default() });
        compiler.compile_json("input.json", &program(&body)).unwrap().mir().to_string()
    };
    assert_ne!(mir(true), mir(false));
    assert_eq!(run(Compiler::new(), &program(&body)).1, Ok(2));
}

#[test]
fn errors_point_at_the_value_at_fault() {
    let cases = [
        (String::new(), "", "the input is empty"),
        ("{\"version\":0,]".into(), "]", "this is not JSON"),
        ("[1]".into(), "[1]", "expected an object with `kind`, found an array"),
        (program("").replace('0', "1"), "1,", "version 1"),
        (program(r#"{"type":"Goto"}"#), r#""Goto""#, "not a type of statement"),
        (program(r#"{"type":"Break"}"#), r#""Break""#, "outside a loop's body"),
        (program(r#"{"type":"Loop","body":[]}"#), r#"{"type":"Loop""#, "has no `cond`"),
        (program(r#"{"type":"FiniReg","fini":[{"type":"Return"}]}"#), r#""Return""#, "cannot leave a cleanup"),
        (returning(r#"{"type":"Int","value":9223372036854775808}"#), "922", "not an integer of 64 bits"),
        (returning(r#"{"type":"Str","value":5}"#), "5}", "expected a string, found a number"),
        (returning(r#"{"type":"Var","name":"a b"}"#), r#""a b""#, "not a name"),
        (returning(r#"{"type":"Var","name":"x"}"#), r#""x""#, "cannot find the variable `x`"),
        (returning(r#"{"type":"Throw","expr":{"type":"Null"}}"#), r#""Throw""#, "`throw` is not supported"),
        (returning(r#"{"type":"Error","message":"no match"}"#), r#""Error""#, "failed here: no match"),
    ];
    for (json, place, message) in cases {
        let errors = Compiler::new().compile_json("input.json", &json).unwrap_err();
        let start = errors[0].location.as_ref().unwrap().span.range().start;
        assert!(errors[0].message.contains(message) && json[start..].starts_with(place), "{json}\n{errors}");
    }
}

#[test]
fn a_runtime_error_points_into_the_json() {
    let json = returning(
        "{\"type\":\"Binary\",\n\"op\":\"/\",\"lhs\":{\"type\":\"Int\",\"value\":1},\"rhs\":{\"type\":\"Int\",\"value\":0}}",
    );
    let program = Compiler::new().compile_json("input.json", &json).unwrap();
    assert_eq!(hakoc::Vm::new(&program).run().unwrap_err().to_string(), "input.json:2:6: division by zero");
}

#[test]
fn deep_documents_run_or_are_refused() {
    let sum = |terms: usize| {
        let (open, close) = (r#"{"type":"Binary","op":"+","rhs":"#, r#","lhs":{"type":"Int","value":1}}"#);
        returning(&[&open.repeat(terms - 1), r#"{"type":"Int","value":1}"#, &close.repeat(terms - 1)].concat())
    };
    assert_eq!(run(Compiler::new(), &sum(500)).1, Ok((500 % 256) as u8));
    let handlers = program(&vec![r#"{"type":"FiniReg","fini":[]}"#; 10_000].join(","));
    for json in [sum(100_000), "[".repeat(1_000_000), handlers] {
        assert_eq!(Compiler::new().compile_json("input.json", &json).unwrap_err()[0].code, Code::TooDeep);
    }
}

/// Changing bytes would mostly give text that is not JSON, so this puts one value of a document in another's place.
#[test]
fn rearranged_documents_never_panic() {
    let (mut random, mut outcomes) = (oorandom::Rand32::new(1), [0; 2]);
    for (json, _) in documents() {
        let document: Value = serde_json::from_str(&json).unwrap();
        let places = pointers::all(&document);
        for _ in 0..300 {
            let [from, to] = [(); 2].map(|()| &places[random.rand_range(0..places.len() as u32) as usize]);
            let mut mutant = document.clone();
            *mutant.pointer_mut(to).unwrap() = document.pointer(from).unwrap().clone();
            outcomes[usize::from(support::program_json_compiles_or_is_refused(&mutant.to_string()))] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 20), "{outcomes:?}");
}
