//! A snapshot for each `tests/diagnostics/NAME.hako`, whose name starts with the code that it must give.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use hakoc::{Code, Compiler, Diagnostic, HostNames, Input, MemorySources, Options, Program, Sources};

/// The errors, or else the warnings.
fn errors(sources: impl Sources + Send + 'static, entry: &str) -> Vec<Diagnostic> {
    let mut compiler = Compiler::new().options(Options { strict_loops: true, ..Options::default() }).sources(sources);
    compiler
        .check(&[Input::File(entry.as_ref())], None)
        .map_or_else(|errors| errors.to_vec(), |()| compiler.warnings().to_vec())
}

/// Every file is past the size limit.
struct Huge;

impl Sources for Huge {
    fn read(&self, _: &Path, _: &mut Vec<u8>) -> io::Result<()> {
        Err(io::ErrorKind::FileTooLarge.into())
    }

    fn is_file(&self, _: &Path) -> bool {
        true
    }
}

#[test]
fn every_code_has_a_snapshot() {
    let seen = RefCell::new(BTreeSet::new());
    let check = |name: &str, errors: Vec<Diagnostic>| {
        assert!(errors.iter().any(|error| name.starts_with(error.code.as_str())), "{name}:\n{errors:?}");
        let errors = errors.iter().map(|error| error.render(false) + "\n").collect::<String>();
        seen.borrow_mut().insert(name[..5].to_owned());
        insta::with_settings!({ snapshot_suffix => "" }, { insta::assert_snapshot!(name, errors) });
    };
    insta::glob!("diagnostics/*.hako", |path| {
        let name = path.file_name().unwrap().to_str().unwrap();
        let mut sources = MemorySources::default();
        sources.insert(name, fs::read(path).unwrap());
        sources.insert("hako.toml", "[modules]\n\"text.scanner\" = \"lib/scanner.hako\"");
        check(name.trim_end_matches(".hako"), errors(sources, name));
    });

    // These are not about text that a file of ours could hold.
    let with = |files: &[(&str, &[u8])]| errors(files.iter().copied().collect::<MemorySources>(), "main.hako");
    check("E0001_missing_file", with(&[]));
    check("E0002_shift_jis", with(&[("main.hako", b"local a = 1\nprint(\"\x93\xfa\x96\x7b\")")]));
    check("E0003_too_large", errors(Huge, "huge.hako"));
    check("E0106_too_deep", with(&[("main.hako", "(\n".repeat(700).as_bytes())]));
    check("E0302_bad_manifest", with(&[("main.hako", b"using a"), ("hako.toml", b"[using]\npaths = 3")]));
    check("E0501_bad_json", Program::from_mir_json("main.json", "{\"functions\": [}").unwrap_err().to_vec());
    let json = r#"{"version": 0, "kind": "Program", "body": [{"type": "Local", "name": "x"}]}"#;
    check("E0502_bad_program_json", Compiler::new().compile_json("main.json", json).unwrap_err().to_vec());

    // Only a fault in the compiler gives this one; the verifier's unit tests hold its messages.
    let codes = Code::ALL.iter().filter(|&&code| code != Code::InvalidIr).map(|code| code.as_str().to_owned());
    assert_eq!(seen.into_inner(), codes.collect());
}

#[test]
fn columns_count_characters_whatever_the_file_was_saved_with() {
    let text = "\u{feff}local 名前 = \"é\"\r\n\tprint(名前 + 名称)";
    let errors = Compiler::new().compile_str("日本語 é.hako", text).unwrap_err();
    assert_eq!(errors[0].location.as_ref().unwrap().to_string(), "日本語 é.hako:2:13");
    assert_eq!(errors[0].help.as_deref(), Some("did you mean `名前`?"));
}

#[test]
fn an_error_on_a_huge_line_shows_an_excerpt() {
    let text = format!("local s = \"{}\" + missing + \"{}\"", "é".repeat(5 << 20), "x".repeat(1 << 20));
    let shown = Compiler::new().compile_str("long.hako", &text).unwrap_err().to_string();
    assert!(shown.len() < 1_000 && shown.contains(&format!("long.hako:1:{}", (5 << 20) + 16)), "{shown}");
    assert!(shown.contains("+ missing +"));
}

fn warnings_of(text: &str) -> Vec<Diagnostic> {
    let mut compiler = Compiler::new();
    let _errors = compiler.check(&[Input::Text { name: "main.hako", text }], None);
    compiler.warnings().to_vec()
}

#[test]
fn what_works_at_run_time_gets_no_warning() {
    let text = r#"
        box Base {
          callback = fn() { 1 }
          run() { return me.hook(me.limit) + me.step(1) + me.callback() + me.late + me.plugged() }
          step() { return 0 }
          aliased() { local alias = me  alias.indirect = 1  return me.indirect }
          later() { return fn() { me.seen = 1  me.seen } }
        }
        box Derived from Base {
          limit = 1
          list = []
          delegate list exposes { length }
          get size: i64 => me.length()
          hook(n) { return match n { 0 => return 1  _ => me.size } }
          override step(n) { return n; }
        }
        local derived = new Derived(), nothing, changing = "text"
        derived.late = 2
        derived.plugged = fn() { 3 }
        if derived.run() > 0 { changing = [] }
        print([changing.pop(), nothing?.anything(), derived.equals(derived), derived.later()(), new MapBox().key])
        local text = "", hook = false, base = new Base()
        if text != "" { text.run() }
        if hook { hook.run() }
        if base is Derived { base.hook(1) }
        if hook { env.codegen.emit_object(1) }
        derived.fini()
    "#;
    assert_eq!(hakoc::Vm::new(&Compiler::new().compile_str("main.hako", text).unwrap()).run(), Ok(0));
    assert_eq!(warnings_of(text), []);
}

#[test]
fn what_the_host_replaces_gets_no_warning() {
    let names = HostNames { functions: vec!["env.gets".into()], boxes: vec!["TimeBox".into()] };
    let mut compiler = Compiler::new().host_names(names);
    let text = "TimeBox.now(1)\nnew TimeBox(1).tick()\nenv.gets()";
    compiler.check(&[Input::Text { name: "main.hako", text }], None).unwrap();
    assert_eq!(compiler.warnings(), []);
}

#[test]
fn the_last_warning_says_if_there_are_more() {
    let last_help = |count| warnings_of(&"'x'.lenght()\n".repeat(count)).pop().unwrap().help.unwrap();
    assert_eq!(last_help(25), "did you mean `length`?");
    assert_eq!(last_help(26), "did you mean `length`?\nthis file has more warnings; only the first 25 are shown");
}

#[test]
fn a_syntax_error_causes_no_warning() {
    assert_eq!(warnings_of("box A {\n birth(x) { me.x = ) }\n f() { return me.x }\n}\nnew A(1)"), []);
}

#[test]
fn a_compilation_to_run_does_not_look_for_warnings() {
    let (mut compiler, text) = (Compiler::new(), "return 'x'.lenght()\nprint(1)");
    compiler.compile_str("main.hako", text).unwrap();
    assert_eq!((compiler.warnings().len(), warnings_of(text).len()), (0, 2));
}

#[test]
fn mixing_an_integer_with_a_float_names_the_conversion() {
    for text in ["print(2 * 1.5)", "print(1.5 < 2)"] {
        let error = hakoc::Vm::new(&Compiler::new().compile_str("main.hako", text).unwrap()).run().unwrap_err();
        assert!(error.render(false).contains("toFloat"), "{error}");
    }
}
