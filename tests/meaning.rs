//! What names, patterns, members and fields mean, and the mistakes in them that must not pass in silence.

mod support;

use hakoc::Code;

/// The first error of compiling `main.hako`, which is the last of the files.
fn refusal(files: &[(&str, &str)]) -> (Code, String) {
    let errors = support::compiler(files).compile_file("main.hako").expect_err(files[files.len() - 1].1);
    errors.iter().map(|error| (error.code, error.message.clone())).next().unwrap()
}

/// What a program prints however it is compiled, and then its error, with `|` between the lines.
fn outcome(files: &[(&str, &str)], source: &str) -> String {
    let (output, result) = support::behaviour_among(files, "main.hako", source);
    output.lines().chain(result.as_ref().err().map(String::as_str)).collect::<Vec<_>>().join("|")
}

#[test]
fn mistakes_that_the_compiler_can_see_are_refused() {
    let disk = "box Disk { save() { return 1 } }\n";
    for (source, code, message) in [
        (
            "box Doc { a: Disk\n b: Disk\n delegate a exposes { save }\n delegate b exposes { save } }",
            Code::Redeclared,
            "`save` is exposed twice in `Doc`",
        ),
        (
            "box Doc { a: Disk\n delegate a exposes { save }\n save() { } }",
            Code::Redeclared,
            "`save` is both exposed and a method of `Doc`",
        ),
        ("box Doc { delegate a exposes { save } }", Code::UnknownName, "`Doc` has no field `a` to delegate to"),
        ("box Doc { a: Disk\n delegate a exposes { sav } }", Code::UnknownName, "`Disk` has no method `sav` to expose"),
        (
            "box Doc { a: ArrayBox\n delegate a exposes { save } }",
            Code::UnknownName,
            "`ArrayBox` has no method `save` to expose",
        ),
        (
            "box Doc { a: Disk\n delegate a exposes { save as fini } }",
            Code::Unsupported,
            "`birth` and `fini` cannot be exposed",
        ),
        ("static box Config { port\n static { me.port = 80 } }", Code::Unsupported, "`static { }` is not supported"),
        ("record Size { w: i64 }\nlocal w = 4\nlocal s = Size { w }", Code::Syntax, "the field `w` has no value"),
        ("record Size { w: i64, h: i64 }\nlocal s = Size { w: 1, h = 2 }", Code::Syntax, "expected `:`, found `=`"),
        (
            "box Node { weak parent\n f() { me.parent = 42 } }",
            Code::NotAssignable,
            "the weak field `parent` takes a weak reference or null",
        ),
        ("enum E { A, B, A }", Code::Redeclared, "`E::A` is declared twice"),
        ("enum E { A, B }\nmatch 1 { A => 1, _ => 2 }", Code::NotExhaustive, "this `match` has no arm for `E::B`"),
        ("enum E { A(i64) }\nmatch 1 { A(x, y) => 1 }", Code::WrongShape, "`E::A` has 1 value(s), not 2"),
        (
            "match 1 { Disk(a, b) => 1, _ => 2 }",
            Code::WrongShape,
            "a pattern of the type `Disk` binds only the value itself",
        ),
        ("match 1 { AbsentBox(a) => 1, _ => 2 }", Code::UnknownName, "cannot find the type or variant `AbsentBox`"),
    ] {
        assert_eq!(refusal(&[("main.hako", &format!("{disk}{source}"))]), (code, message.to_owned()), "{source}");
    }
}

#[test]
fn a_range_takes_only_integers() {
    for (range, found) in [("\"a\"..\"c\"", "a `StringBox`"), ("0..id(2.5)", "a `FloatBox`"), ("id(null)..2", "null")] {
        let source = format!("function id(x) {{ return x }}\nloop i in {range} {{ print(i)  break }}");
        assert_eq!(outcome(&[], &source), format!("a range needs integers, not {found}"));
    }
}

#[test]
fn an_alias_means_its_file_and_a_bare_name_the_nearest_box() {
    let util = |name| format!("static box Util {{ f() {{ return \"{name}\" }} }}\nbox Item {{ }}\n");
    let (a, b) = (util("a") + "function item() { return new Item() }", util("b"));
    let files = [("a.hako", &*a), ("b.hako", &b), ("via.hako", "using b as Theirs")];
    for (source, expected) in [
        ("using a as A\nusing b as B\nprint(A.f() + B.f() + Util.f())", "abb"),
        ("using b as B\nusing a as A\nprint(A.f() + B.f() + Util.f())", "aba"),
        ("using a\nusing via\nprint(Util.f() + Theirs.f())", "ab"),
        ("using a as A\nusing \"a.hako\" as A\nprint(A.f())", "a"),
        ("using a as Util\nusing b\nprint(Util.f())", "a"),
        (&format!("using a as A\n{}print(Util.f() + A.f())", util("own")), "owna"),
        ("using a\nprint(item() is Item)", "true"),
        ("using a\nusing b\nprint([item() is Item, new Item() is Item])", "[false, true]"),
    ] {
        assert_eq!(outcome(&files, source), expected, "{source}");
    }
    // A computed name means what the literal would. MIR JSON has no files, so this holds for source only.
    let source = "using a\nusing b\nprint([item().is('It' + 'em'), new Item().is('It' + 'em')])";
    let program = support::compiler(&files).compile_str("main.hako", source).unwrap();
    assert_eq!(support::run(&program, Default::default()).0, "[false, true]\n");

    let twice = [files[0], files[1], ("main.hako", "using a as M\nusing b as M\nprint(M.f())")];
    assert_eq!(refusal(&twice).0, Code::Redeclared);
}

#[test]
fn an_arm_takes_only_the_values_that_its_match_fits() {
    let declarations = "
        enum Status { Ok, Err, Pending }
        enum Reply { Ok(i64), Err(i64) }
        enum Token { Integer(i64), Plus }
        box Base { }
        box Derived from Base { }
        box FakeBox { }
        record Point { x: i64 }
        local values = [Result::Ok(1), Reply::Ok(2), Status::Ok, Token::Integer(3), 4, new Derived(), Point { x: 5 }]";
    for (arms, expected) in [
        ("Ok(n) => n, Err(n) => 0", "12-----"),
        ("Result::Ok(n) => n, Result::Err(n) => 0", "1------"),
        ("Reply::Ok(n) => n, Err(n) => 0", "-2-----"),
        ("Ok(n) if n > 1 => n, Ok(n) => 0, Err(n) => 0", "02-----"),
        ("Ok => 1, Err => 0, Pending => 0", "--1----"),
        ("Integer(n) => n, Plus => 0", "---3---"),
        // Arms that all name types need not cover an enum.
        ("Integer(n) => n", "---34--"),
        ("Base(it) => 1", "-----1-"),
        ("FakeBox(it) => 1", "-------"),
        ("Point { x } => x", "------5"),
    ] {
        let source = format!(
            "{declarations}
            local text = \"\"
            loop i in 0..values.length() {{ text += match values[i] {{ {arms}, _ => \"-\" }} }}
            print(text)"
        );
        assert_eq!(outcome(&[], &source), expected, "{arms}");
    }
}

#[test]
fn an_exact_field_holds_the_values_of_its_type_and_no_other() {
    for (name, min, max) in [
        ("i8", -128_i64, 127),
        ("i16", -32768, 32767),
        ("i32", i32::MIN.into(), i32::MAX.into()),
        ("u8", 0, 255),
        ("u16", 0, 65535),
        ("u32", 0, u32::MAX.into()),
        ("u64", 0, i64::MAX),
        ("usize", 0, i64::MAX),
    ] {
        let source = format!(
            "box Cell {{ n: {name} = 0 }}
            local cell = new Cell(), values = [{min}, {max}, {min} - 1, {max} + 1, 1.5, \"1\"]
            loop i in 0..6 {{ {{ cell.n = values[i]  print(cell.n) }} catch (error) {{ print(error) }} }}
            print(cell.n)"
        );
        let misfits = [&(min - 1).to_string(), &max.wrapping_add(1).to_string(), "a `FloatBox`", "a `StringBox`"];
        let errors = misfits.map(|found| format!("{found} does not fit the `{name}` field `n`")).join("|");
        assert_eq!(outcome(&[], &source), format!("{min}|{max}|{errors}|{max}"));
    }
}

#[test]
fn every_way_to_write_an_exact_field_is_checked() {
    for source in [
        "box B { n: u8 = id(256) }\nnew B()",
        "box B { n: u8\n birth(n) { me.n = n } }\nnew B(1)  new B(256)",
        "box B { n: u8 = 0 }\nlocal b = new B()\nloop i in 0..300 { b.n += 1 }",
        "box A { n: u8 = 0 }\nbox B from A { put(n) { me.n = n } }\nnew B().put(256)",
        "box A { n }\nbox B { n: u8 }\nloop i in 0..2 { [new A(), new B()][i].n = 256 }",
        "static box S { n: u8 = 255 }\nS.n += 1",
        "record R { n: u8 }\nprint(R { n: id(256) })",
        "record R { n: u8 }\nprint(R { n: 1 } with { n: id(256) })",
    ] {
        let found = outcome(&[], &format!("function id(x) {{ return x }}\n{source}"));
        assert_eq!(found, "256 does not fit the `u8` field `n`", "{source}");
    }
}
