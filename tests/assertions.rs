//! `assert`, `assert_eq`, and tests as a host runs them.

mod support;

use hakoc::Vm;

/// The message and the help of the error that a program ends with.
fn failure(source: &str) -> (String, Option<String>) {
    let error = Vm::new(&support::compile(source)).run().unwrap_err();
    (error.message, error.help)
}

#[test]
fn collections_compare_by_content() {
    let source = r#"
        record Pair { left: i64, right: ArrayBox }
        assert_eq([1, [2.0, null], %{"a" => [3], 4 => 5}], [1, [2, null], %{"4" => 5, "a" => [3]}])
        assert_eq(Pair { left: 1, right: [2] }, Pair { left: 1, right: [2] })
        assert_eq(Option::Some([1]), Option::Some([1]))
        local a = [], b = []
        a.push(a)
        b.push(b)
        assert_eq(a, b)
        local deep = [], twin = []
        loop i in 0..100000 { deep = [deep, deep]  twin = [twin, twin] }
        assert_eq(deep, twin)
        assert(1 < 2, "unused")
        print(assert(false) catch(e) { e })"#;
    assert_eq!(support::behaviour("equal.hako", source), ("assertion failed\n".into(), Ok(0)));
}

#[test]
fn a_failure_shows_both_sides() {
    let cases = [
        (r#"assert(1 > 2, "too " + "small")"#, "too small", None),
        (r#"assert_eq(1, "1")"#, r#"1 is not equal to "1""#, None),
        ("assert_eq([1], [1, null])", "[1] is not equal to [1, null]", None),
        ("assert_eq(Option::Some(1), Option::None)", "Option::Some(1) is not equal to Option::None", None),
        (
            r#"assert_eq(%{"a" => [1, 2]}, %{"a" => [1, 3]})"#,
            r#"%{"a" => [1, 2]} is not equal to %{"a" => [1, 3]}"#,
            Some("the first difference is between 2 and 3"),
        ),
        (
            "record P { x: i64 }\nassert_eq(P { x: 1 }, P { x: 2 })",
            "P { x: 1 } is not equal to P { x: 2 }",
            Some("the first difference is between 1 and 2"),
        ),
    ];
    for (source, message, help) in cases {
        assert_eq!(failure(source), (format!("assertion failed: {message}"), help.map(String::from)));
    }
    assert!(failure("box B {}\nassert_eq(new B(), new B())").1.unwrap().contains("equal only to itself"));
}

#[test]
fn large_and_cyclic_values_are_shown_in_part() {
    let (message, help) = failure(r#"local s = "é"  loop i in 0..20 { s = s + s }  assert_eq(s + "a", s + "b")"#);
    assert!(message.len() < 300, "{message}");
    assert_eq!(help.unwrap(), r#"the first difference is between …"ééééééééééa" and …"ééééééééééb""#);
    let (message, _) = failure("local a = []  a.push(a)  assert_eq(a, 1)");
    assert!(message.len() < 300 && message.contains("[<cycle>]"), "{message}");
}

#[test]
fn a_programs_own_assert_wins() {
    let source = r#"
        function assert(x) { print("mine") }
        static box Main { assert_eq(a, b) { print("the box's") }  main() { assert(false)  assert_eq(1, 2) } }"#;
    assert_eq!(support::behaviour("own.hako", source), ("mine\nthe box's\n".into(), Ok(0)));
}

#[test]
fn tests_are_found_and_judged() {
    let source = r#"
        using lib
        print("not run")
        static box Shared { count = 0  test_static() { me.count += 1  assert_eq(me.count, 1) } }
        box Fixture {
            birth() { me.items = [1] }
            test_instance() { assert_eq(me.items, [1]) }
            static test_without_instance() { return true }
            helper() { }
        }
        box Needy { birth(x) { }  test_needy() { } }
        function test_false() { return false }
        function test_exit() { exit(0) }
        function test_parameter(x) { }"#;
    let mut compiler = support::compiler(&[("lib.hako", "function test_imported() { }")]);
    let program = compiler.compile_str("main.hako", source).unwrap();
    let mut output = Vec::new();
    let verdict = |test: hakoc::Test| match Vm::new(&program).output(&mut output).run_test(&test) {
        Ok(()) => format!("{}: ok", test.name()),
        Err(error) => format!("{}: {}", test.name(), error.message),
    };
    let expected = [
        "Shared.test_static: ok",
        "Fixture.test_instance: ok",
        "Fixture.test_without_instance: ok",
        "Needy.test_needy: `Needy.birth` takes 1 argument, but got 0",
        "test_false: `test_false` returned `false`",
        "test_exit: the program called `exit(0)`",
        "test_parameter: the test `test_parameter` has parameters",
    ];
    assert_eq!(program.tests().map(verdict).collect::<Vec<_>>(), expected);
    assert_eq!(output, b"");

    let foreign = Vm::new(&support::compile("")).run_test(&program.tests().next().unwrap());
    assert!(foreign.unwrap_err().message.ends_with("belongs to another program"));
}
