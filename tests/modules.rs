//! Imports, aliases and the one namespace that they fill.

mod support;

use std::path::Path;

use hakoc::{Compiler, Declared, Input, MemorySources, Observer};

fn compiler(files: &[(&str, &str)]) -> Compiler {
    Compiler::new().sources(files.iter().copied().collect::<MemorySources>())
}

fn prints(files: &[(&str, &str)]) -> String {
    let program = compiler(files).compile_file("main.hako").unwrap_or_else(|errors| panic!("{errors}"));
    let (output, result) = support::run(&program, Default::default());
    assert_eq!(result, Ok(0));
    output
}

#[test]
fn imports_are_transitive_and_may_form_cycles() {
    let files = [
        ("hako.toml", "[module_roots]\nmath = \"lib\""),
        ("main.hako", "using math.even as E\nprint(E.test(10) + \" \" + Odd.test(10))"),
        ("lib/even.hako", "using math.odd\nstatic box Even { test(n) { return n == 0 || odd.test(n - 1) } }"),
        ("lib/odd.hako", "using \"./even.hako\"\nstatic box Odd { test(n) { return n != 0 && Even.test(n - 1) } }"),
    ];
    assert_eq!(prints(&files), "true false\n");
}

#[test]
fn a_files_own_alias_wins_and_a_later_box_replaces_an_earlier() {
    let files = [
        ("main.hako", "using a as It\nusing user\nprint(It.name() + User.name() + Shared.name() + Theirs.name())"),
        (
            "user.hako",
            "using b as It\nusing b as Theirs\nstatic box User { name() { return It.name() } }\nbox Shared { name() { return 2 } }",
        ),
        ("a.hako", "static box A { name() { return \"a\" } }\nbox Shared { name() { return 1 } }"),
        ("b.hako", "static box B { name() { return \"b\" } }"),
    ];
    assert_eq!(prints(&files), "ab2b\n");
}

#[test]
fn a_script_is_not_displaced_by_the_main_of_an_import() {
    let files =
        [("main.hako", "using lib\nprint(\"script\")"), ("lib.hako", "static box Main { main() { print(\"lib\") } }")];
    assert_eq!(prints(&files), "script\n");
}

#[test]
fn errors_name_the_file_that_they_are_in() {
    let mut compiler = compiler(&[
        ("main.hako", "using lib\nlib.fail()"),
        ("lib.hako", "static box L {\n  fail() { return 1 / 0 }\n}"),
    ]);
    let error = hakoc::Vm::new(&compiler.compile_file("main.hako").unwrap()).run().unwrap_err();
    let places: Vec<_> = error.stack.iter().map(|frame| frame.location.as_ref().unwrap().to_string()).collect();
    assert_eq!(places, ["lib.hako:2:21", "main.hako:2:5"]);
    assert_eq!(compiler.dependencies().collect::<Vec<_>>(), ["main.hako", "lib.hako"].map(Path::new));
}

#[derive(Default)]
struct Declarations(Vec<String>);

impl Observer for Declarations {
    fn declaration(&mut self, declared: &Declared) {
        self.0.push(declared.to_string());
    }
}

#[test]
fn a_tree_is_checked_file_by_file_and_each_file_is_parsed_once() {
    let files = [
        ("broken.hako", "local = 1"),
        ("direct.hako", "using shared\nstatic box Direct { f() { return Shared.f() } }"),
        ("indirect.hako", "using direct\nprint(Shared.f())"),
        ("stranger.hako", "print(Shared.f())"),
        ("shared.hako", "static box Shared { f() { return 1 } }"),
    ];
    let mut seen = Declarations::default();
    let errors =
        compiler(&files).check(&files.map(|(path, _)| Input::File(Path::new(path))), Some(&mut seen)).unwrap_err();
    let places: Vec<_> = errors.iter().map(|error| error.location.as_ref().unwrap().to_string()).collect();
    assert_eq!(places, ["broken.hako:1:7", "stranger.hako:1:7"]);
    assert_eq!(seen.0.iter().filter(|line| *line == "static Shared\n").count(), 1);
}

#[test]
fn an_alias_never_serves_new() {
    let files = [
        ("main.hako", "using lib as MapBox\nprint(new MapBox().size() + MapBox.size())"),
        ("lib.hako", "static box Lib { size() { return 7 } }"),
    ];
    assert_eq!(prints(&files), "7\n");
}
