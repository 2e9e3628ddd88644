//! A declaration hides a built-in name only in the files that import it.

mod support;

use hakoc::{Code, Program, Vm};

const LIBRARY: &str = "static box Library {
  unwrap(value) { return match value { Some(x) => x, None => 0 } }
  report() { return [me.unwrap(Option::None), Result::Ok(3), \"x\" is String, new MapBox().size(), error(\"x\")] }
}";
const RIVALS: &str = "enum Option { None, Verbose }\nenum Result { Ok, Bad }\nbox String { }
box MapBox { size() { return 9 } }\nfunction error(text) { return \"mine\" }\n";

fn compile(files: &[(&str, &str)]) -> Result<Program, hakoc::Diagnostics> {
    support::compiler(files).compile_file("main.hako")
}

#[test]
fn a_library_keeps_its_built_ins_and_an_importer_gets_what_it_imports() {
    let own = "print([Result::Ok, \"x\" is String, new MapBox().size(), error(\"x\")])";
    for imports in [RIVALS, "using \"rivals.hako\"\n", "using \"between.hako\"\n"] {
        let main = format!("{imports}using \"library.hako\"\nprint(Library.report())\n{own}");
        let between = ("between.hako", "using \"rivals.hako\"");
        let files = [("library.hako", LIBRARY), ("rivals.hako", RIVALS), between];
        let expected = "[0, Result::Ok(3), true, 0, void]\n[Result::Ok, false, 9, mine]\n";
        assert_eq!(support::behaviour_among(&files, "main.hako", &main), (expected.to_owned(), Ok(0)), "{imports}");
    }
}

#[test]
fn an_alias_cannot_hide_the_files_own_box() {
    let main = "using \"library.hako\" as Own\nstatic box Own { }";
    assert_eq!(compile(&[("main.hako", main), ("library.hako", LIBRARY)]).unwrap_err()[0].code, Code::Redeclared);
}

#[test]
fn an_error_says_when_a_name_is_not_what_it_seems() {
    let other = ("other.hako", "box Node { }\nfunction take(value) { return value as Node }");
    for (main, help) in [("box Node { }\ntake(new Node())", "more than once"), ("Other.take(1)", "stands for no box")] {
        let program = compile(&[("main.hako", &format!("using \"other.hako\" as Other\n{main}")), other]).unwrap();
        assert!(Vm::new(&program).run().unwrap_err().render(false).contains(help), "{main}");
    }
}

#[test]
fn mir_json_refuses_a_computed_name_that_it_cannot_place() {
    let other = ("other.hako", "box Node { }\nfunction test(value, name) { return value.is(name) }");
    let main = ("main.hako", "using \"other.hako\"\nbox Node { }\nprint(test(new Node(), \"Node\"))");
    let program = compile(&[main, other]).unwrap();
    assert_eq!(support::run(&program, Default::default()).0, "false\n");
    let loaded = support::through_mir_json("main.json", &program);
    assert!(Vm::new(&loaded).run().unwrap_err().message.starts_with("several types are named `Node`"));
}

#[test]
fn the_data_boxes_give_way_to_a_declaration_in_any_file() {
    let library =
        ("library.hako", "function show() { return [inspect(1), new RegexBox().own(), new RegexBox() is RegexBox] }");
    let main =
        "using library\nbox RegexBox { own() { return 2 } }\nfunction inspect(x) { return 'mine' }\nprint(show())";
    assert_eq!(support::behaviour_among(&[library], "main.hako", main), ("[mine, 2, true]\n".to_owned(), Ok(0)));
}
