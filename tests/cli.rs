//! The command line, as a user or a build system calls it.

#![cfg(feature = "cli")]

use std::fs;
use std::io::{Read, Write};
use std::process::{Command, Stdio};

use tempfile::TempDir;

struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::Builder::new().prefix("mon été ").tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hakoc"));
        command
            .current_dir(self.0.path())
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// The exit code, standard output and standard error.
    fn run(&self, args: &[&str]) -> (i32, String, String) {
        finish(self.command(args).spawn().unwrap())
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

fn finish(child: std::process::Child) -> (i32, String, String) {
    let output = child.wait_with_output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn json_lines(text: &str) -> Vec<serde_json::Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

const LOOP: &str = "local i = 0\nloop(i < 3) { i += 1 }\nprint(\"\\\"quoted\\\" & \\\\n\")";

#[test]
fn passes_arguments_and_the_exit_code() {
    let project = Project::new(&[("a.hako", "static box Main { main(args) { print(args)\nreturn 258 } }")]);
    assert_eq!(
        project.run(&["--backend", "vm", "a.hako", "--", "--check", "é"]),
        (2, "[--check, é]\n".into(), String::new())
    );
}

#[test]
fn says_when_there_is_nothing_to_run() {
    let (code, _, errors) = Project::new(&[("a.hako", "static box App { main() {} }")]).run(&["a.hako"]);
    assert!(code == 0 && errors.starts_with("warning: nothing to run"), "{errors}");
}

#[test]
fn reads_standard_input() {
    let mut child = Project::new(&[]).command(&["-"]).current_dir(".").spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"local a = []\nprint((weak a).weak_to_strong())").unwrap();
    assert_eq!(finish(child), (0, "[]\n".into(), String::new()));
}

#[test]
fn a_runtime_error_keeps_the_output_before_it() {
    let project = Project::new(&[("a.hako", "function half(n) {\n  return n / 0\n}\nprint(\"before\")\nhalf(1)")]);
    let (code, output, errors) = project.run(&["a.hako"]);
    assert_eq!((code, output.as_str()), (1, "before\n"));
    insta::assert_snapshot!(errors);
}

#[test]
fn bad_usage_exits_with_2_and_a_missing_file_with_1() {
    let project = Project::new(&[("a.hako", "")]);
    for args in [&[][..], &["a.hako", "a.hako"], &["--jobs=0", "a.hako"], &["--emit=mir", "--explain", "a.hako"]] {
        assert_eq!(project.run(args).0, 2, "{args:?}");
    }
    let (code, _, errors) = project.run(&["--backend=llvm", "a.hako"]);
    assert!(code == 2 && errors.contains("--emit-mir-json"), "{errors}");
    let (code, _, errors) = project.run(&["absent.hako"]);
    assert!(code == 1 && errors.starts_with("error[E0001]: cannot read `absent.hako`"), "{errors}");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let project = Project::new(&[("a.hako", "loop { print(\"yes\") }")]);
    let mut child = project.command(&["a.hako"]).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 4]).unwrap();
    assert_eq!(finish(child), (0, String::new(), String::new()));
}

#[test]
fn checks_a_folder_and_reports_errors_as_json() {
    let project =
        Project::new(&[("src/a.hako", "print(\"no\")"), ("src/b/c.hako", "\nprint(oops)"), ("src/d.hako", "(")]);
    let (code, output, errors) = project.run(&["--check", "--format=json", "src"]);
    let summary = |error: serde_json::Value| {
        format!("{} {} {}", error["code"], error["location"]["path"], error["location"]["line"])
    };
    assert_eq!((code, output.as_str()), (1, ""));
    assert_eq!(
        json_lines(&errors).into_iter().map(summary).collect::<Vec<_>>(),
        [r#""E0201" "src/b/c.hako" 2"#, r#""E0105" "src/d.hako" 1"#]
    );
}

#[test]
fn reports_loops_and_times_as_json() {
    let project = Project::new(&[("a.hako", LOOP)]);
    assert_eq!(json_lines(&project.run(&["--explain", "--format=json", "a.hako"]).1)[0]["env"][0], "i");
    let times = json_lines(&project.run(&["--check", "--time-passes", "--format=json", "a.hako"]).2);
    assert_eq!((&times[0]["stages"][4]["stage"], &times[0]["stages"][4]["nodes"]), (&"loops".into(), &1.into()));
}

#[test]
fn the_debug_variable_explains_on_standard_error_during_a_run() {
    let project = Project::new(&[("a.hako", LOOP)]);
    let (code, output, errors) = finish(project.command(&["a.hako"]).env("NYASH_JOINIR_DEBUG", "1").spawn().unwrap());
    assert_eq!((code, output, errors), (0, project.run(&["a.hako"]).1, project.run(&["--explain", "a.hako"]).1));
}

#[test]
fn strings_stay_text_in_dot() {
    let dot = Project::new(&[("a.hako", LOOP)]).run(&["--emit=dot", "a.hako"]).1;
    assert!(dot.contains(r#"print \"\\\"quoted\\\" &amp; \\\\n\"\l"#), "{dot}");
}

#[test]
fn writes_mir_json_and_a_depfile_and_runs_the_json() {
    let project = Project::new(&[
        ("hako.toml", "\u{feff}[modules]\r\nlib = \"my $libs/#1.hako\""),
        ("my $libs/#1.hako", "static box Lib { f() { return 7 } }"),
        ("a.hako", "using lib\nreturn lib.f()"),
    ]);
    assert_eq!(
        project.run(&["--emit-mir-json", "a.json", "--dep-info", "a.d", "a.hako"]),
        (0, String::new(), String::new())
    );
    assert_eq!(project.read("a.d").lines().next(), Some(r"a.json: a.hako my\ $$libs/\#1.hako hako.toml"));
    assert_eq!(project.run(&["--mir-json-file", "a.json"]).0, 7);
}

#[test]
fn a_failed_compilation_leaves_the_old_output() {
    let project = Project::new(&[("a.hako", "print("), ("a.json", "old")]);
    assert_eq!(project.run(&["--emit-mir-json", "a.json", "a.hako"]).0, 1);
    assert_eq!((project.read("a.json").as_str(), fs::read_dir(project.0.path()).unwrap().count()), ("old", 2));
}
