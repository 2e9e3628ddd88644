//! The command line, as a user or a build system calls it.

#![cfg(feature = "cli")]

#[path = "support/project.rs"]
mod project;

use std::fs;
use std::io::{Read, Write};

use project::{Project, finish};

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
fn a_request_that_would_be_ignored_is_bad_usage_and_a_setting_is_not() {
    let project = Project::new(&[("a.hako", "print(1)\n")]);
    let requests = ["--cpu-profile=out", "--heap-profile=out", "--gate=out", "--accept", "--test-filter=x"];
    for mode in ["--lsp", "--fmt", "--check", "--verify", "--explain", "--emit=ast", "--emit-mir-json=out"] {
        for request in requests.into_iter().chain(["--emit=clif"]) {
            assert_eq!(project.run(&[mode, request, "a.hako"]).0, 2, "{mode} {request}");
        }
    }
    assert!(!project.path("out").exists());
    for mode in ["--fmt", "--check", "--explain", "--emit-mir-json=out"] {
        assert_eq!(project.run(&[mode, "--max-steps=9", "--jit=off", "--no-promote", "a.hako"]).0, 0, "{mode}");
    }
}

#[test]
fn the_environment_turns_colours_on_and_off() {
    let project = Project::new(&[("a.hako", "print(oops)")]);
    let is_coloured = |variables: &[&str]| {
        let mut command = project.command(&["a.hako"]);
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").envs(variables.iter().map(|name| (name, "1")));
        finish(command.spawn().unwrap()).2.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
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
    assert_eq!((project.read("a.json").as_str(), fs::read_dir(project.path(".")).unwrap().count()), ("old", 2));
}

#[test]
fn verify_runs_nothing_and_verify_each_goes_on() {
    let project = Project::new(&[("a.hako", "print(\"ran\")\nreturn 7"), ("bad/b.hako", "print(oops)")]);
    assert_eq!(project.run(&["--verify", "a.hako"]), (0, String::new(), String::new()));
    assert_eq!(project.run(&["--verify", "a.hako", "bad"]).0, 1);
    assert_eq!(project.run(&["--verify-each", "--dev", "a.hako"]), (7, "ran\n".into(), String::new()));
}

#[test]
fn a_script_takes_the_words_that_hakoc_has_no_use_for() {
    let plain = "function main(args) { print(args.join(\"+\")) }";
    let project = Project::new(&[("s.hako", &format!("#!/usr/bin/env hakoc\n{plain}")), ("plain.hako", plain)]);
    for (words, code, output) in [
        ("s.hako one two", 0, "one+two\n"),
        ("-j 1 s.hako --no-promote one --format json -- x", 0, "one+--format+json+--+x\n"),
        ("s.hako --verbose -x", 0, "--verbose+-x\n"),
        ("s.hako --help", 0, "--help\n"),
        ("s.hako -- --check", 0, "--check\n"),
        ("-- s.hako --check", 0, "--check\n"),
        ("s.hako --check", 0, ""),
        ("s.hako plain.hako --check", 0, ""),
        ("s.hako --check --verbose", 2, ""),
        ("s.hako --jobs 0", 2, ""),
        ("--verbose s.hako", 2, ""),
        ("plain.hako one", 2, ""),
        ("plain.hako --chekc", 2, ""),
        ("--", 2, ""),
    ] {
        let result = project.run(&words.split(' ').collect::<Vec<_>>());
        assert_eq!((result.0, result.1.as_str()), (code, output), "{words}");
    }
}

#[test]
fn a_closed_standard_error_changes_no_exit_code() {
    let project = Project::new(&[("a.hako", &format!("{LOOP}\nreturn 3")), ("b.hako", "("), ("c.hako", "1 / 0")]);
    for (args, code) in [(&["a.hako"][..], 3), (&["--time-passes", "a.hako"], 3), (&["b.hako"], 1), (&["c.hako"], 1)] {
        let (_, closed) = std::io::pipe().unwrap();
        let child = project.command(args).env("NYASH_JOINIR_DEBUG", "1").stderr(closed).spawn().unwrap();
        assert_eq!(finish(child).0, code, "{args:?}");
    }
}

#[test]
fn a_program_outside_the_working_directory_uses_its_own_manifest() {
    let manifest = "modules.version = 'the_version.hako'";
    let main = "using version as V\nreturn V.of()";
    let project = Project::new(&[
        ("mine/hako.toml", manifest),
        ("mine/the_version.hako", "static box Version { of() { return 10 } }"),
        ("mine/src/main.hako", main),
        ("other/hako.toml", manifest),
        ("other/the_version.hako", "static box Version { of() { return 20 } }"),
        ("other/inner/hako.toml", ""),
        ("other/inner/main.hako", main),
        ("loose.hako", main),
    ]);
    for (entry, code) in [("../mine/src/main.hako", 10), ("inner/main.hako", 20), ("../loose.hako", 20)] {
        let child = project.command(&[entry]).current_dir(project.path("other")).spawn().unwrap();
        assert_eq!(finish(child).0, code, "{entry}");
    }
}

#[test]
fn the_manifest_gives_defaults_for_the_environment() {
    let manifest =
        "modules.lib = 'lib.hako'\n[env]\nT_TEXT = 'é'\nT_ON = true\nT_OFF = false\nT_INT = 0x10\nT_FLOAT = 1.5";
    let reads = ["TEXT", "ON", "OFF", "INT", "FLOAT", "ABSENT"].map(|name| format!("env.get('T_{name}')")).join(", ");
    let (plain, importing) = (format!("print([{reads}])"), format!("using lib\nprint([{reads}])"));
    let project =
        Project::new(&[("hako.toml", manifest), ("lib.hako", ""), ("a.hako", &plain), ("b.hako", &importing)]);
    for (entry, inputs) in [("a.hako", "a.hako hako.toml"), ("b.hako", "b.hako lib.hako hako.toml")] {
        assert_eq!(project.run(&[entry]).1, "[é, 1, 0, 16, 1.5, void]\n");
        let child = project.command(&[entry]).env("T_TEXT", "").env("T_ON", "mine").spawn().unwrap();
        assert_eq!(finish(child).1, "[, mine, 0, 16, 1.5, void]\n");
        assert_eq!(project.run(&["--emit-mir-json", "a.json", "--dep-info", "a.d", entry]).0, 0);
        assert_eq!(project.read("a.d").lines().next().unwrap(), format!("a.json: {inputs}"));
        assert_eq!(project.run(&["--mir-json-file", "a.json"]).1, "[é, 1, 0, 16, 1.5, void]\n");
    }
}

#[test]
fn a_malformed_env_table_is_an_error() {
    for manifest in ["env = 1", "env.A = [1]", "env.A.B = 1", "env.A = 9223372036854775808", "[env"] {
        let project = Project::new(&[("hako.toml", manifest), ("a.hako", "print(env.get('A'))")]);
        let (code, output, errors) = project.run(&["a.hako"]);
        assert!(code == 1 && output.is_empty() && errors.starts_with("error[E0302]"), "{manifest}: {errors}");
    }
}

#[test]
fn a_limit_ends_the_run_after_its_output() {
    let project = Project::new(&[("a.hako", "print(1)\nlocal a = []\nloop i in 0..20000 { a = [a] }\nprint(2)")]);
    for (flag, code, output, error) in [
        ("--max-steps=1000", 1, "1\n", "error: the program exceeded its limit of 1000 steps"),
        ("--max-memory=64KiB", 1, "1\n", "error: the program exceeded its limit of 65536 bytes of memory"),
        ("--max-steps=30000", 0, "1\n2\n", ""),
        ("--max-memory=8MB", 0, "1\n2\n", ""),
    ] {
        let result = project.run(&[flag, "a.hako"]);
        assert_eq!((result.0, &*result.1, result.2.lines().next().unwrap_or("")), (code, output, error), "{flag}");
    }
    for flag in ["--max-steps=-1", "--max-memory=much"] {
        assert_eq!(project.run(&[flag, "a.hako"]).0, 2, "{flag}");
    }
}

#[test]
fn checking_shows_warnings_and_still_succeeds() {
    let source = "box A {\n f() { }\n f() { } }\nstatic box B { birth() { } }\nprint(1)";
    let (code, output, errors) = Project::new(&[("a.hako", source)]).run(&["--check", "--format=json", "a.hako"]);
    let warnings = json_lines(&errors).into_iter().map(|it| format!("{} {}", it["code"], it["location"]["line"]));
    assert_eq!((code, output.as_str()), (0, ""));
    assert_eq!(warnings.collect::<Vec<_>>(), [r#""W0001" 3"#, r#""W0002" 4"#]);
}

#[test]
fn warnings_fail_a_check_only_when_they_are_denied() {
    let project =
        Project::new(&[("a.hako", "function unused() { 'x'.lenght() }\nprint(1)"), ("clean.hako", "print(1)")]);
    assert_eq!(project.run(&["a.hako"]), (0, "1\n".into(), String::new()));
    let (code, _, errors) = project.run(&["--check", "a.hako"]);
    assert!(code == 0 && errors.contains("W0003"), "{errors}");
    assert_eq!(project.run(&["--verify", "--deny-warnings", "a.hako"]).0, 1);
    assert_eq!(project.run(&["--check", "--deny-warnings", "clean.hako"]).0, 0);
    assert_eq!(project.run(&["--deny-warnings", "a.hako"]).0, 2);
}

#[test]
fn the_stack_of_a_deep_error_names_the_call_that_began_it() {
    let source = "function ping(n) { return n == 0 ? 1 / n : pong(n - 1) + 1 }\nfunction pong(n) { return ping(n) + 1 }
                  function origin() { return ping(50) + 1 }\norigin()";
    let errors = Project::new(&[("a.hako", source)]).run(&["a.hako"]).2;
    assert!(errors.contains("in 55 more calls") && errors.contains("in origin at a.hako:3:"), "{errors}");
}

#[test]
fn a_closed_standard_error_does_not_stop_the_program() {
    let project = Project::new(&[("a.hako", "error(\"unheard\")\nprint(\"finished\")\nreturn 3")]);
    let (_, closed) = std::io::pipe().unwrap();
    let (code, output, _) = finish(project.command(&["a.hako"]).stderr(closed).spawn().unwrap());
    assert_eq!((code, output.as_str()), (3, "finished\n"));
}

/// Links, modes, descriptors and `#!`, which a shell sets up most briefly.
#[cfg(unix)]
mod unix {
    use super::*;

    #[test]
    fn an_executable_script_receives_its_arguments() {
        let project = Project::new(&[("s.hako", "#!/usr/bin/env hakoc\nfunction main(args) { print(args) }")]);
        assert_eq!(project.shell("cat s.hako > s; chmod +x s; ./s one -v"), "[one, -v]\n");
    }

    #[test]
    fn a_signal_flushes_the_output_shows_the_stack_and_ends_the_process() {
        use std::os::unix::process::{CommandExt, ExitStatusExt};

        // The file says that the program is under way, and unlike `error` it flushes nothing.
        let source = "function spin() { print('started')  new FileBox().open('ready', 'w')  loop { } }\nspin()";
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            let project = Project::new(&[("a.hako", source)]);
            // The step limit only ends a test that would hang.
            let mut command = project.command(&["--max-steps=500000000", "a.hako"]);
            #[allow(unsafe_code, reason = "a test run under `nohup` or `&` inherits ignored signals")]
            // SAFETY: `signal` is async-signal-safe.
            unsafe {
                command.pre_exec(move || {
                    libc::signal(signal, libc::SIG_DFL);
                    Ok(())
                })
            };
            let mut child = command.spawn().unwrap();
            while !project.path("ready").exists() {
                assert_eq!(child.try_wait().unwrap(), None);
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
            assert_eq!(project.shell(&format!("kill -{signal} {}", child.id())), "");
            let output = child.wait_with_output().unwrap();
            let errors = String::from_utf8(output.stderr).unwrap();
            assert_eq!((output.status.signal(), &output.stdout[..]), (Some(signal), &b"started\n"[..]));
            assert!(errors.contains("in spin at a.hako:1:") && errors.contains("in <script> at a.hako:2:"), "{errors}");
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn memory_that_the_system_refuses_is_an_error_after_the_output() {
        let project = Project::new(&[("a.hako", "print('before')  local s = 'x'  loop { s += s }")]);
        let output = project.shell("ulimit -v 400000; hakoc a.hako; echo $?");
        assert!(output.starts_with("before\nerror: out of memory") && output.ends_with("\n1\n"), "{output}");
    }

    #[test]
    fn no_output_replaces_a_source() {
        let files = [
            ("a.hako", "using part"),
            ("part.txt", "print(1)"),
            ("src/other.nyash", "print(2)"),
            ("tool", "#!/usr/bin/env hakoc"),
            ("hako.toml", "modules.part = 'part.txt'"),
            ("lib/hako_module.toml", ""),
        ];
        let project = Project::new(&files);
        project.shell(
            "ln -s src/other.nyash soft; ln a.hako hard; ln src/other.nyash far; ln -s new.json dangling
             hakoc --emit-mir-json in.json a.hako",
        );
        let names = files.iter().map(|(name, _)| *name).chain(["soft", "hard", "far", "lib/../a.hako", "new.hako"]);
        let commands = names.map(|name| format!("--dep-info new.d --emit-mir-json {name} a.hako")).chain(
            [
                "--check --dep-info src/other.nyash a.hako",
                "--mir-json-file in.json --emit-mir-json ./in.json",
                "--emit-mir-json part.txt - < part.txt",
                "--emit-mir-json /dev/fd/3 a.hako 3< a.hako",
                "--emit-mir-json new.json --dep-info dangling a.hako",
                "--emit-mir-json - --dep-info in.json a.hako >> in.json",
            ]
            .map(String::from),
        );
        for command in commands {
            let output = project.shell(&format!("hakoc {command}; echo $?"));
            assert!(output.starts_with("error: cannot write") && output.ends_with("\n1\n"), "{command}: {output}");
        }
        assert!(files.iter().all(|(name, text)| project.read(name) == *text));
        assert!(!project.path("new.d").exists() && !project.path("new.json").exists());
    }

    #[test]
    fn a_rewritten_file_keeps_what_was_set_on_it() {
        use std::os::unix::fs::MetadataExt;

        let long = "old".repeat(1000);
        let project = Project::new(&[("a.hako", ""), ("alone", ""), ("short", "old"), ("long", &long), ("locked", "")]);
        // Only the superuser can give a file away, and not every file system has attributes.
        project.shell("chown 12:34 alone; chmod 640 alone; chmod 444 locked; ln short short2; ln long long2");
        let has_attributes = xattr::set(project.path("alone"), "user.note", b"mine").is_ok();
        let identity =
            || fs::metadata(project.path("alone")).map(|file| (file.mode(), file.uid(), file.gid())).unwrap();
        let before = identity();

        let script = "ln -s alone soft; ln -s new dangling
                      for out in soft dangling short long locked; do hakoc --emit-mir-json $out a.hako; done";
        assert_eq!(project.shell(script), "error: cannot write `locked`: it is read-only\n");
        let json = project.run(&["--emit-mir-json", "-", "a.hako"]).1;
        assert!(["alone", "new", "short2", "long2"].iter().all(|name| project.read(name) == json));
        assert_eq!(identity(), before);
        assert!(!has_attributes || xattr::get(project.path("alone"), "user.note").unwrap().unwrap() == b"mine");
    }

    #[test]
    fn a_descriptor_is_appended_to() {
        let project = Project::new(&[("a.hako", "")]);
        let json = project.run(&["--emit-mir-json", "-", "a.hako"]).1;
        assert!(json.contains("functions"));
        for (name, descriptor) in [("-", 1), ("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/7", 7), ("link", 1)] {
            let command = format!("hakoc --emit-mir-json {name} a.hako {descriptor}>> log");
            let output = project.shell(&format!("ln -sf /dev/stdout link; echo precious > log; {command}; cat log"));
            assert_eq!(output, format!("precious\n{json}"), "{name}");
        }
    }

    #[test]
    fn make_follows_an_input_of_any_name_until_it_is_deleted() {
        if std::process::Command::new("make").arg("--version").output().is_err() {
            return eprintln!("skipped: `make` is not installed");
        }
        for name in ["100%", "a%/b%", "a b#c:d$e", "[i]d", "i*", "i?", "~/a", "copy (1) of/x"] {
            let file = format!("{name}.hako");
            let project = Project::new(&[
                ("a.hako", &format!("using \"{file}\"")),
                (&file, ""),
                ("id.hako", ""),
                ("Makefile", "a\\%.json:\n\t@echo stale\ninclude a.d"),
            ]);
            let script = format!(
                "hakoc --emit-mir-json a%.json --dep-info a.d a.hako
                 make -s a%.json; echo edit; touch -t 200001010000 a.hako a%.json id.hako
                 make -s a%.json; echo delete; rm './{file}'
                 make -s a%.json"
            );
            assert_eq!(project.shell(&script), "edit\nstale\ndelete\nstale\n", "{name}");
        }
    }

    #[test]
    fn checking_follows_linked_folders_once() {
        let project = Project::new(&[("src/a.hako", ""), ("elsewhere/b.hako", "print(oops)")]);
        project.shell(
            "cd src; ln -s ../elsewhere one; ln -s ../elsewhere two; ln -s . self; ln -s .. up; ln -s knot knot
             ln -s ../src ../elsewhere/back; ln -s gone dangling; ln -s gone lost.hako",
        );
        let errors = json_lines(&project.run(&["--check", "--format=json", "src"]).2);
        assert_eq!(errors.iter().map(|error| &error["code"]).collect::<Vec<_>>(), ["E0001", "E0201"]);
        assert_eq!(errors[1]["location"]["path"], "src/one/b.hako");
    }

    #[test]
    fn imports_and_the_manifest_count_from_a_files_real_place() {
        let project = Project::new(&[
            ("tool/hako.toml", "modules.words = 'links/words.hako'"),
            ("tool/main.hako", "using words\nusing \"near.hako\"\nprint(Words.hi() + Near.name())"),
            ("tool/near.hako", "static box Near { name() { return \" tool\" } }"),
            ("tool/links/deep.hako", "static box Deep { hi() { return \"wrong\" } }"),
            ("bin/near.hako", "static box Near { name() { return \" wrong\" } }"),
            ("bin/hako.toml", ""),
            ("real/words.hako", "using deep\nstatic box Words { hi() { return Deep.hi() } }"),
            ("real/deep.hako", "static box Deep { hi() { return \"hi\" } }"),
        ]);
        let script = "ln -s ../tool/main.hako bin/greet; ln -s ../../real/words.hako tool/links/words.hako
                      hakoc bin/greet; hakoc --check --dep-info - bin/greet | head -n 1; cd bin; hakoc greet";
        let read = "bin/greet tool/links/words.hako tool/near.hako real/deep.hako tool/hako.toml";
        assert_eq!(project.shell(script), format!("hi tool\n-: {read}\nhi tool\n"));
    }
}

#[cfg(unix)]
#[test]
fn json_of_either_kind_runs_from_a_file_or_a_pipe() {
    let json = r#"{"version":0,"kind":"Program","body":[{"type":"Extern","iface":"env.console","method":"log",
        "args":[{"type":"Var","name":"args"}]}]}"#;
    let printed = Project::new(&[("program.json", json)]).shell(
        "hakoc --json-file program.json -- a b
         hakoc --backend vm --ny-parser-pipe < program.json
         hakoc --ny-parser-pipe --json-file program.json --emit-mir-json mir.json --dep-info mir.d && head -n 1 mir.d
         hakoc --json-file mir.json -- c
         hakoc --ny-parser-pipe -- d < mir.json
         hakoc --json-file program.json --emit ast | grep -c args
         hakoc --json-file program.json --emit-mir-json program.json",
    );
    let refusal = "error: cannot write `program.json`: it is the input `program.json`\n";
    assert_eq!(printed, format!("[a, b]\n[]\nmir.json: program.json\n[c]\n[d]\n2\n{refusal}"));
}

#[test]
fn a_file_that_is_named_twice_is_tested_once() {
    let project = Project::new(&[("t/a.hako", "function test_one() { }")]);
    let (code, report, _) = project.run(&["--run-tests", "t/a.hako", "t", "./t/../t/a.hako"]);
    assert!(code == 0 && report.contains("ok. 1 passed"), "{report}");
}

#[test]
fn a_replaced_test_gets_a_warning() {
    let twice = "box Suite { test_one() { return false }\ntest_one() { } }";
    let project = Project::new(&[("a.hako", twice), ("b.hako", "using \"a.hako\" as A\nfunction test_two() { }")]);
    let (code, report, warnings) = project.run(&["--run-tests", "a.hako", "b.hako"]);
    assert!(code == 0 && report.contains("ok. 2 passed"), "{report}");
    assert_eq!(warnings.matches("warning[W0001]: `test_one` is declared twice").count(), 1, "{warnings}");
}

#[test]
fn one_failure_does_not_stop_the_other_tests() {
    let counter = "static box Counter { n = 0 }
        function test_first() { Counter.n += 1  print('quiet')  assert_eq(Counter.n, 1) }
        function test_spin() { print('spinning')  loop { print('x') } }
        function test_again() { test_first() }
        function test_with(x) { }";
    let project = Project::new(&[("t/a.hako", "local ="), ("t/b.hako", counter), ("t/c.hako", "print('no tests')")]);
    let (code, report, errors) = project.run(&["--run-tests", "--max-steps", "100000", "t"]);
    assert!(code == 1 && errors.starts_with("error[E0104]"), "{errors}");
    assert!(report.contains("test test_spin ... FAILED\ntest test_again ... ok\ntest test_with ... ignored"));
    assert!(report.contains("FAILED. 2 passed; 1 failed; 1 ignored; 0 filtered out; 1 file did not compile;"));
    assert!(report.contains("(earlier output is left out)") && report.contains("limit of 100000 steps"));
    assert!(["quiet", "spinning", "no tests"].iter().all(|hidden| !report.contains(&format!("\n{hidden}\n"))));

    let (code, report, _) = project.run(&["--run-tests", "--test-filter", "again", "--format", "json", "t/b.hako"]);
    let lines = json_lines(&report);
    assert_eq!((code, lines.len()), (0, 2));
    assert_eq!([&lines[0]["test"], &lines[0]["outcome"], &lines[0]["output"]], ["test_again", "passed", "quiet\n"]);
    assert_eq!([&lines[1]["passed"], &lines[1]["filtered_out"]], [1, 3]);
    assert_eq!(project.run(&["--run-tests", "t/a.hako"]).0, 1);
    assert_eq!(project.run(&["--test-filter", "again", "t/b.hako"]).0, 2);
}

#[cfg(unix)]
#[test]
fn an_executable_runs_without_its_sources() {
    let main = "using tools.text as Text\nusing \"link.hako\" as Linked\nstatic box Main { main(args) {
        print(Text.shout(env.get('GREETING')) + args + Linked.near())
        if args.length() == 0 { Text.shout(null) }
        return 3 } }";
    let project = Project::new(&[
        ("src/hako.toml", "[env]\nGREETING = 'hi'\n[modules]\n'tools.text' = 'lib/text.hako'"),
        ("src/main.hako", main),
        ("src/lib/text.hako", "\u{feff}static box Text {\r\n  shout(s) { return s.toUpper() }\r\n}"),
        ("src/far/real.hako", "using \"./beside.hako\"\nstatic box Real { near() { return beside() } }"),
        ("src/far/beside.hako", "function beside() { return '!' }"),
    ]);
    let printed = project.shell(
        "cd src && ln -s far/real.hako link.hako && mkdir ../empty
         hakoc --emit-exe ../empty/app --dep-info app.d main.hako && cut -d ' ' -f 1,2 app.d | head -n 1
         hakoc --emit-mir-json app.json main.hako && hakoc --json-file app.json --emit-exe ../empty/from_json
         hakoc --emit-exe main.hako main.hako 2>/dev/null; echo $?
         hakoc --emit-exe nothing far/beside.hako 2>&1 | cut -d : -f 3
         cd ../empty && rm -r ../src
         ./app --help -- 'a b'; echo $?
         ./from_json -V
         ./app 2>&1 | grep -e '-->' -e 'shout(s)'",
    );
    let expected = "../empty/app: main.hako\n1\n nothing to run\nHI[--help, --, a b]!\n3\nHI[-V]!\n \
                    --> lib/text.hako:2:23\n2 |   shout(s) { return s.toUpper() }\n";
    assert_eq!(printed, expected);
}

#[test]
fn a_flag_that_only_hakorune_has_names_the_nearest() {
    let project = Project::new(&[("main.hako", "print(1)")]);
    let cases: [(&[&str], _); 4] = [
        (&["--backend", "llvm"], "`--emit-exe OUT`"),
        (&["--emit-program-json-v0", "out.json"], "`--json-file IN`"),
        (&["--emit-cfg=out.dot"], "hakoc has no `--emit-cfg`; use `--emit dot`"),
        (&["--chek"], "'--check'"),
    ];
    for (flags, advice) in cases {
        let (code, printed, error) = project.run(&[flags, &["main.hako"]].concat());
        assert!(code == 2 && printed.is_empty() && error.contains(advice), "{error}");
    }
}
