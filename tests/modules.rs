//! Imports, aliases and the one namespace that they fill.

mod support;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hakoc::{Compiler, Declared, Input, MemorySources, Observer, Sources};
use support::compiler;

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

/// Sources that count how often they are asked anything.
struct Counting(MemorySources, Arc<AtomicUsize>);

impl Sources for Counting {
    fn read(&self, path: &Path, into: &mut Vec<u8>) -> std::io::Result<()> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.read(path, into)
    }

    fn is_file(&self, path: &Path) -> bool {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.is_file(path)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.identity(path)
    }
}

#[test]
fn a_large_tree_costs_two_questions_for_a_file_and_keeps_each_files_text() {
    const FILES: usize = 300;
    // Together they fill more than one shared buffer. Some are too large for one, and some are empty.
    let text = |index: usize| match index % 50 {
        0 => String::new(),
        kind => {
            let padding = "é".repeat(if kind == 1 { 200_000 } else { 5_000 });
            format!("using f{}\nusing \"../src/f0.hako\"\n// {padding}\nprint(missing{index})", index - 1)
        }
    };
    let paths = Vec::from_iter((0..FILES).map(|index| PathBuf::from(format!("src/f{index}.hako"))));
    let inputs = Vec::from_iter(paths.iter().map(|path| Input::File(path)));
    let questions = Arc::new(AtomicUsize::new(0));
    let sources = Counting(paths.iter().zip((0..).map(text)).collect(), Arc::clone(&questions));
    let mut compiler = Compiler::new().sources(sources);
    for _cold_then_warm in 0..2 {
        let errors = compiler.check(&inputs, None).unwrap_err();
        let excerpts = Vec::from_iter(errors.iter().map(|error| error.location.as_ref().unwrap().excerpt.clone()));
        let expected = (0..FILES).filter(|index| index % 50 != 0).map(|index| format!("print(missing{index})"));
        assert_eq!(excerpts, Vec::from_iter(expected));
        assert!(questions.swap(0, Ordering::Relaxed) < 2 * FILES + 20);
    }
    assert_eq!(compiler.compile_str("a.hako", "print(1)").unwrap().sources()[0].text(), "print(1)");
}

#[test]
fn an_identity_need_not_be_a_path_of_the_store() {
    struct Keyed(MemorySources);

    impl Sources for Keyed {
        fn read(&self, path: &Path, into: &mut Vec<u8>) -> std::io::Result<()> {
            self.0.read(path, into)
        }

        fn is_file(&self, path: &Path) -> bool {
            self.0.is_file(path)
        }

        fn identity(&self, path: &Path) -> PathBuf {
            format!("key:{}", self.0.identity(path).display()).replace('/', ":").into()
        }
    }

    let files = [("app/main.hako", "using near"), ("app/near.hako", "using \"../app/main.hako\"")];
    let program = Compiler::new().sources(Keyed(files.into_iter().collect())).compile_file("app/main.hako").unwrap();
    assert_eq!(program.sources().len(), 2);
}

#[test]
fn the_paths_that_were_looked_for_in_vain_are_listed() {
    let absent = |files: &[(&str, &str)]| {
        let mut compiler = hakoc::Compiler::new().sources(hakoc::MemorySources::from_iter(files.iter().copied()));
        let _errors = compiler.compile_file("main.hako");
        let listed = Vec::from_iter(compiler.absent_dependencies().map(|path| path.to_str().unwrap().to_owned()));
        compiler.compile_str("other.hako", "print(1)").unwrap();
        assert_eq!(compiler.absent_dependencies().count(), 0);
        listed
    };
    let manifests = ["hako.toml", "hakorune.toml", "nyash.toml"];
    assert_eq!(absent(&[("main.hako", "env.get('A')")]), manifests);
    let shadowed = [("main.hako", "using util"), ("lib/util.hako", ""), ("hakorune.toml", "")];
    assert_eq!(absent(&shadowed), ["hako.toml", "util.hako", "apps/util.hako"]);
    let missing = [("main.hako", "using gone"), ("hako.toml", "")];
    assert_eq!(absent(&missing), ["gone.hako", "apps/gone.hako", "lib/gone.hako"]);
    let without_member = [("main.hako", "using a"), ("hako.toml", "[modules.workspace]\nmembers = ['part']")];
    assert_eq!(absent(&without_member), ["part/hako_module.toml"]);
}
