//! MIR JSON: round trips, the files of Hakorune and of earlier releases, and malformed files.

#[path = "mir_json/malformed.rs"]
mod malformed;
#[path = "support/pointers.rs"]
mod pointers;
mod support;

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use hakoc::{Compiler, MemorySources, Options, Program, Route, Vm};
use serde_json::Value;
use support::compile;

fn write(program: &Program) -> String {
    let mut json = Vec::new();
    program.write_mir_json(&mut json).unwrap();
    String::from_utf8(json).unwrap()
}

fn load(json: &str) -> Program {
    Program::from_mir_json("test.json", json).unwrap_or_else(|errors| panic!("{errors}"))
}

/// What a program prints, and its exit code unless it fails.
fn run(program: &Program) -> (String, Option<u8>) {
    let (output, result) = support::outcome(program, |vm| vm.args(["one", "two"]));
    (output, result.ok())
}

#[track_caller]
fn assert_survives(program: &Program, output: &str) {
    assert_eq!(run(program).0, output);
    assert_eq!(run(&load(&write(program))), run(program));
}

/// The files with this extension under a folder of `tests`, each with the output that is recorded beside it.
fn samples(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let (mut waiting, mut found) = (vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)], Vec::new());
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|own| own == extension) {
            found.extend(fs::read_to_string(path.with_extension("out")).map(|output| (path, output)));
        }
    }
    assert!(!found.is_empty());
    found
}

fn programs() -> impl Iterator<Item = (PathBuf, String)> {
    samples("programs", "hako").into_iter().chain(samples("mir_json", "hako"))
}

fn instructions(function: &Value) -> impl Iterator<Item = &Value> {
    function["blocks"].as_array().unwrap().iter().flat_map(|block| block["instructions"].as_array().unwrap())
}

/// The instructions of all functions.
fn all_instructions(program: &Program) -> Vec<Value> {
    let json: Value = serde_json::from_str(&write(program)).unwrap();
    json["functions"].as_array().unwrap().iter().flat_map(instructions).cloned().collect()
}

#[test]
fn programs_survive_round_trips() {
    for route in [Route::Normalized, Route::Structured] {
        let mut compiler = Compiler::new().options(Options { route, ..Options::default() });
        for (path, output) in programs() {
            let mut program = compiler.compile_file(&path).unwrap();
            let expected = (output, run(&program).1);
            for _ in 0..2 {
                program = load(&write(&program));
                assert_eq!(run(&program), expected, "{}", path.display());
            }
        }
    }
}

#[test]
fn files_of_hakorune_and_of_earlier_releases_run() {
    for (path, output) in samples("mir_json", "json") {
        let (program, expected) = (load(&fs::read_to_string(&path).unwrap()), (output, Some(0)));
        assert_eq!(run(&program), expected, "{}", path.display());
        assert_eq!(run(&load(&write(&program))), expected, "{} written again", path.display());
    }
}

#[test]
fn a_stored_file_keeps_the_defaults_of_its_manifest() {
    let program = load(include_str!("mir_json/format-2/main.json"));
    assert_eq!(Vm::new(&program).grant_environment().call("setting", &[]), Ok("stored".into()));
}

#[test]
fn promoted_tests_are_written_as_their_operations() {
    let operations = |path: &Path, promote| {
        let program = Compiler::new().options(Options { promote, ..Options::default() }).compile_file(path).unwrap();
        // A promoted test joins its two ways in one truth value, which may take a negation or a branch more.
        let is_operation = |inst: &&Value| {
            let is_boolean = inst["op"] == "compare" && inst["lhs"] == inst["rhs"];
            !is_boolean && !["const", "copy", "phi", "jump", "select", "branch"].contains(&inst["op"].as_str().unwrap())
        };
        let describe =
            |inst: &Value| format!("{} {} {}", inst["op"], inst["operation"], inst["mir_call"]["callee"]["name"]);
        let mut all: Vec<_> = all_instructions(&program).iter().filter(is_operation).map(describe).collect();
        all.sort();
        all
    };
    for (path, _) in programs() {
        assert_eq!(operations(&path, true), operations(&path, false), "{}", path.display());
    }
}

#[test]
fn no_phi_reads_another_of_its_block() {
    let program =
        compile("local a = 1, b = 2, i = 0 \n loop(i < 3) { local t = a; a = b; b = t; i += 1 } \n print(a * 10 + b)");
    let phis: Vec<_> = all_instructions(&program).into_iter().filter(|inst| inst["op"] == "phi").collect();
    assert_eq!(phis.len(), 3);
    for input in phis.iter().flat_map(|phi| phi["incoming"].as_array().unwrap()) {
        assert!(phis.iter().all(|phi| phi["dst"] != input[0]));
    }
    assert_survives(&program, "21\n");
}

#[test]
fn the_core_language_needs_only_ops_of_the_v0_loader() {
    let program = compile(
        "box P { x = 0 \n birth(x) { me.x = x } }
         static box Main {
           flip(x) { return -x }
           main(args) { local p = new P([args[1], %{\"k\" => true}[\"k\"]]) print(p.x) print(!me.flip(~2)) return 3 }
         }",
    );
    let written = all_instructions(&program);
    let v0 = ["const", "binop", "compare", "select", "newbox", "mir_call", "ret"];
    assert!(written.iter().all(|inst| v0.contains(&inst["op"].as_str().unwrap())));
    assert!(written.iter().any(|inst| inst["mir_call"]["callee"]["name"] == "Main.flip/1"));
    assert_eq!(run(&load(&write(&program))), ("[two, true]\nfalse\n".to_owned(), Some(3)));
}

#[test]
fn no_boolean_is_a_constant() {
    let program = compile("local yes = true \n print([yes, !yes, false, !(1 > 2)])");
    assert!(all_instructions(&program).iter().all(|inst| inst["value"]["type"] != "bool"));
    assert_survives(&program, "[true, false, false, true]\n");
}

#[test]
fn only_handlers_read_a_register_that_is_assigned_twice() {
    let program = compile(
        "local a = 1, i = 0
         loop(i < 3) { { a += 2 \n a += 6 / (1 - i) } catch(e) { a *= 10 } cleanup { a += 1 } \n i += 1 }
         print(a)",
    );
    assert_survives(&program, "118\n");
    let json: Value = serde_json::from_str(&write(&program)).unwrap();
    let function = &json["functions"][0];
    let is_slot = |register: &Value| instructions(function).filter(|inst| inst["dst"] == *register).count() > 1;
    let is_handler = |block: &Value| instructions(function).any(|inst| inst["hakoc"]["handler"] == block["id"]);
    let reads_slot = |block: &&Value| {
        block["instructions"].as_array().unwrap().iter().any(|inst| inst["op"] == "copy" && is_slot(&inst["src"]))
    };
    let readers: Vec<_> = function["blocks"].as_array().unwrap().iter().filter(reads_slot).collect();
    assert!(!readers.is_empty() && readers.into_iter().all(is_handler));
}

#[test]
fn strings_and_booleans_are_typed_across_calls() {
    let program = compile(
        r#"function join(a, b) { return a + b }
           function either(a) { return a }
           function escaping(a) { return a }
           function holds(a) { return a }
           local f = escaping
           print([join(join("a", "b").trim(), "c"), either("a"), either(1), escaping("a"), f(1), holds(1 < 2)])"#,
    );
    let json: Value = serde_json::from_str(&write(&program)).unwrap();
    let first_parameter = |name: &str| {
        let function = json["functions"].as_array().unwrap().iter().find(|function| function["hakoc"]["name"] == name);
        function.unwrap()["metadata"]["value_types"]["0"].clone()
    };
    assert_eq!(first_parameter("join")["box_type"], "StringBox");
    assert_eq!(first_parameter("holds"), "i1");
    assert!(first_parameter("either").is_null() && first_parameter("escaping").is_null());
}

#[test]
fn constants_are_exact() {
    let source = format!(
        "print(-9223372036854775807 - 1) print(0.1 + 0.2 == 0.30000000000000004) print(1{}.0 > 1.0) print(\"\\\"é\\\\\")",
        "0".repeat(400)
    );
    assert_survives(&compile(&source), "-9223372036854775808\ntrue\ntrue\n\"é\\\n");
}

#[test]
fn methods_are_not_taken_for_idioms() {
    let source = "box B { x = 1 \n getField(name) { return 2 } \n same(other) { return me == other } }
                  box ArrayBox { push(x) { print(\"mine\") } }
                  local b = new B()
                  print(b.x) print(b.getField(\"x\")) print(b.same(b)) print([7]) new ArrayBox().push(1)";
    assert_survives(&compile(source), "1\n2\ntrue\n[7]\nmine\n");
}

#[test]
fn aliases_and_replaced_names_keep_their_meaning() {
    let mut sources = MemorySources::default();
    sources.insert("a.hako", "using \"c.hako\" as U \n static box A { f() { return U.f() } }\nbox Main { main() {} }");
    sources.insert("b.hako", "static box B { f() { return 0 } \n f() { return 2 } }");
    sources.insert("c.hako", "static box C { f() { return 1 } }");
    let source =
        "using \"a.hako\" as A \n using \"b.hako\" as U \n local u = U \n print(A.f()) print(U.f()) print(u.f())";
    let program = Compiler::new().sources(sources).compile_str("main.hako", source).unwrap();
    assert_survives(&program, "1\n2\n2\n");
    assert!(!write(&program).contains("Main.main/0"), "Hakorune would start there");
}

#[test]
fn the_bytes_do_not_depend_on_threads() {
    let method = |n| format!("f{n}(s) {{ local t = s + \"text {n}\" \n return t.length() * {n}000000000 }}\n");
    let source = format!("static box Main {{\n{}}}", (1..8_000).map(method).collect::<String>());
    let [one, four] = [1, 4].map(|jobs| {
        let options = Options { jobs: NonZeroUsize::new(jobs), ..Options::default() };
        write(&Compiler::new().options(options).compile_str("big.hako", &source).unwrap())
    });
    assert!(one == four);
}
