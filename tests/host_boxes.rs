//! Host boxes, typed host functions and handles, in the interpreter and in native code.

mod support;

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use hakoc::{
    BoxType, Code, Compiler, Handle, HostApi, HostBox, Input, Jit, Limits, Program, RuntimeErrorKind, Scope, Value, Vm,
};

/// The names of the `Db`s that have been dropped.
type Dropped = Rc<RefCell<Vec<String>>>;

struct Db {
    name: String,
    rows: Vec<i64>,
    hook: Option<Handle>,
    dropped: Dropped,
}

impl HostBox for Db {
    const NAME: &str = "Db";
}

impl Drop for Db {
    fn drop(&mut self) {
        self.dropped.borrow_mut().push(self.name.clone());
    }
}

struct Token;

impl HostBox for Token {
    const NAME: &str = "Token";
}

fn api<'h>(dropped: &Dropped) -> HostApi<'h> {
    let log = dropped.clone();
    let open = move |name: String| Db { name, rows: Vec::new(), hook: None, dropped: log.clone() };
    let dropped = dropped.clone();
    let db = BoxType::new()
        .constructor(open.clone())
        .static_method("open", move || open("default".to_owned()))
        .method("add", |db: &mut Db, row: i64| db.rows.push(row))
        .method("get", |db: &Db, index: usize| db.rows.get(index).copied().ok_or("no such row"))
        .method("length", |db: &Db| db.rows.len())
        .method("toString", |db: &Db| format!("Db({})", db.name))
        .method("token", |_: &Db| Token)
        .method("on", |db: &mut Db, hook: Handle| db.hook = Some(hook))
        .method("each", |scope: &Scope, db: &Db, visit: Handle| {
            db.rows.iter().try_for_each(|&row| visit.call(scope, (row,)))
        })
        .method("ping", |scope: &Scope, _: &Db, other: Handle| other.call_method::<()>(scope, "ping", (&other,)))
        .method("same", |scope: &Scope, db: &Db, other: Handle| {
            other.with_ref(scope, |other: &Db| other.name == db.name)
        })
        .property("name", |db: &Db| db.name.clone())
        .setter("name", |db: &mut Db, name: String| db.name = name);
    HostApi::new()
        .host_box(db)
        .host_box(BoxType::<Token>::new())
        .function("byte", |byte: u8| byte)
        .function("dropped", move || dropped.borrow().clone())
        .function("apply", |scope: &Scope, function: Handle, argument: Value| {
            function.call::<Value>(scope, (argument,))
        })
        .function("ignore", |scope: &Scope, function: Handle| function.call::<()>(scope, ()).is_ok())
        .function("send", |scope: &Scope, to: Handle, name: String| to.call_method::<Value>(scope, &name, ()))
        .function("read", |scope: &Scope, of: Handle, name: String| of.get::<Value>(scope, &name))
        .function("write", |scope: &Scope, of: Handle, name: String| of.set(scope, &name, 1))
        .function("first", |scope: &Scope, first: Handle, second: Handle| {
            let result = first.call::<()>(scope, ());
            result.and(second.call::<()>(scope, ()))
        })
        .function("app.sum", |first: i64, second: Option<i64>| first + second.unwrap_or(10))
        .function("app.math.half", |whole: i64| whole / 2)
        .function("ask", |scope: &Scope, name: String| scope.invoke::<Value>(&name, ()))
        .function("rows", |scope: &Scope, db: Handle| db.with(scope, |db: &mut Db| db.rows.clone()))
}

fn compiler() -> Compiler {
    Compiler::new().host_names(api(&Dropped::default()).names())
}

fn compile(source: &str) -> Program {
    compiler().compile_str("test.hako", source).unwrap_or_else(|errors| panic!("{errors}"))
}

fn with_api(vm: Vm) -> Vm {
    vm.host_api(api(&Dropped::default()))
}

fn output_of(program: &Program, set_up: impl FnOnce(Vm) -> Vm) -> support::Outcome {
    support::outcome(program, |vm| set_up(with_api(vm)))
}

/// What all the tiers agree on.
fn run(source: &str, limits: Limits) -> support::Outcome {
    support::tiers_agree_in(source, &compile(source), &[0, 1, 2], |vm| with_api(vm).limits(limits))
}

/// The program must also print the same on a checked heap, and through MIR JSON.
#[track_caller]
fn prints(source: &str, lines: &[&str]) {
    let (expected, program) = ((lines.join("\n") + "\n", Ok(0)), compile(source));
    assert_eq!(run(source, Limits::default()), expected);
    assert_eq!(output_of(&program, |vm| vm.check_heap()), expected);
    assert_eq!(output_of(&support::through_mir_json("test.json", &program), |vm| vm), expected);
}

#[test]
fn a_host_box_has_every_sort_of_member() {
    prints(
        r#"box Named { db  delegate db exposes { toString } }
        local db = new Db("x"), named = new Named(), sum = 0
        loop i in 0..50 { db.add(i)  db.name = "n" + i  sum += db[i] + db.length() + db.name.length() }
        named.db = db
        print([sum, db, "" + db, named, Db.open(), db.token(), Db, db == db, db == Db.open(), db.equals(db)])
        loop i in 0..3 { print([db is Db, db is Token, Db is Db, i is Db, (db as Db).name, db.token() is Token ? 1 : 0]) }"#,
        &[
            "[2640, Db(n49), Db(n49), Db(n49), Db(default), <Token>, <Db>, true, false, true]",
            "[true, false, false, false, n49, 1]",
            "[true, false, false, false, n49, 1]",
            "[true, false, false, false, n49, 1]",
        ],
    );
}

#[test]
fn misuse_is_an_error_that_the_program_can_catch() {
    for (statement, message) in [
        ("new Db()", "`new Db` takes 1 argument, but got 0"),
        ("new Token()", "the host's `Token` has no constructor"),
        ("db.add(\"1\")", "argument 1 of `Db.add`: expected an integer, found a string"),
        ("byte(256)", "argument 1 of `byte`: 256 does not fit `u8`"),
        ("db[5]", "no such row"),
        ("db.ad(1)", "a `Db` has no method `ad`"),
        ("Db.add(1)", "a `Db` has no method `add`"),
        ("db.size", "a `Db` has no field `size`"),
        ("db.size = 1", "cannot assign to the field `size` of a `Db`"),
        ("rows(db.token())", "expected an instance of the host's `Db`, found a `Token`"),
        ("apply(db, 1)", "cannot call a `Db`"),
        ("db.each(fn(row) { db.add(row) })", "this `Db` is in use by a method that has not returned"),
        ("db.fini()  db.add(1)", "this `Db` is used after its `fini()`"),
        ("send(db, \"fini\")", "a host function cannot call `fini`"),
    ] {
        prints(&format!("local db = new Db(\"x\")\ndb.add(1)\n{{ {statement} }} catch (e) {{ print(e) }}"), &[message]);
    }
    let error = run("new Db(\"x\").ad(1)", Limits::default()).1.unwrap_err();
    assert_eq!(error.help.unwrap(), "did you mean `add`?");
}

#[test]
fn only_the_declared_names_compile() {
    for (source, help) in [
        ("droped()", "did you mean `dropped`?"),
        ("Db()", "to create a box, write `new Db(…)`"),
        ("print(byte)", "write `byte(…)`"),
    ] {
        let errors = compiler().compile_str("test.hako", source).unwrap_err();
        assert_eq!((errors[0].code, errors[0].help.as_deref()), (Code::UnknownName, Some(help)));
    }
    let input = Input::Text { name: "test.hako", text: "new Db(\"x\").add(1)\nDb.open().name\nreturn byte(7)" };
    let mut compiler = compiler();
    compiler.check(&[input], None).unwrap();
    assert_eq!(compiler.warnings(), []);
    let program = compiler.bundle(input).unwrap().compile().unwrap();
    assert_eq!(output_of(&program, |vm| vm).1, Ok(7));
    assert_eq!(Vm::new(&program).run().unwrap_err().message, "unknown box `Db`");

    prints(
        "function byte(n) { return 0 }\nbox Db { }\nprint([byte(1), new Db(), new Db() is Db])",
        &["[0, <Db instance>, true]"],
    );
}

#[test]
fn the_rust_value_drops_when_the_program_lets_go() {
    prints(
        r#"box Owner { db }
        function briefly() { new Db("local").add(1) }
        briefly()
        local owner = new Owner()
        owner.db = new Db("field")
        local seen = weak owner.db
        print([dropped(), seen.is_alive()])
        owner.fini()
        print([dropped(), seen.is_alive()])"#,
        &["[[local], true]", "[[local, field], false]"],
    );
}

#[test]
fn a_variable_holds_a_host_box_to_the_end_of_its_scope_and_no_longer() {
    prints(
        r#"function guarded(n) {
            local lock = new Db("lock")
            Db.open()
            return dropped().length() - 2 * n
        }
        local during = 0, after = 0
        loop i in 0..20 {
            during += guarded(i)
            after += dropped().length() - 2 * i
        }
        local last = new Db("last")
        last = null
        print([during, after, dropped().pop()])"#,
        &["[20, 40, last]"],
    );
}

#[test]
fn a_parameter_holds_a_host_box_while_an_operator_calls_the_host() {
    let dropped = Dropped::default();
    let witness = BoxType::new().constructor(|| Token).method("toString", |_: &Token| dropped.borrow().join(" "));
    let program =
        compile(r#"function show(lock, token) { return "" + token }  return show(new Db("lock"), new Token())"#);
    let mut vm = Vm::new(&program).host_api(api(&dropped).host_box(witness));
    assert_eq!(vm.evaluate::<String>().unwrap(), "");
    assert_eq!(*dropped.borrow(), ["lock"]);
}

#[test]
fn cycles_are_freed_at_the_latest_with_the_vm() {
    let program = compile(
        r#"function in_the_heap() { local a = [new Db("heap")]  a.push(a) }
        function through_the_host() { local db = new Db("host")  db.on(fn() { return db }) }
        function chain() { local a = new Db("a")  a.on(new Db("b"))  return a }"#,
    );
    let dropped = Dropped::default();
    let mut vm = Vm::new(&program).host_api(api(&dropped));
    vm.invoke::<()>("in_the_heap", ()).unwrap();
    vm.invoke::<()>("through_the_host", ()).unwrap();
    let kept: Handle = vm.invoke("chain", ()).unwrap();
    vm.collect();
    assert_eq!(dropped.take(), ["heap"]);
    drop(kept);
    vm.collect();
    assert_eq!(dropped.take(), ["a", "b"]);
    drop(vm);
    assert_eq!(dropped.take(), ["host"]);
}

#[test]
fn a_host_function_calls_back() {
    prints(
        r#"box Tally { n = 0  bump() { me.n += 1  return me.n } }
        static box Watch { seen }
        function is_there() { return Watch.seen.is_alive() }
        function down(n) { return n == 0 ? 0 : apply(down, n - 1) + 1 }
        local tally = new Tally(), db = new Db("x"), sum = 0
        loop i in 0..20 { db.add(i)  sum += tally.n  send(tally, "bump")  sum += tally.n }
        db.each(fn(row) { tally.n += row + db.length() })
        print([sum, tally.n, rows(db).length(), down(30), apply(fn(x) { return x }, tally) == tally])
        local held = new Tally()
        Watch.seen = weak held
        print(ask("is_there"))"#,
        &["[400, 610, 20, 30, true]", "true"],
    );
}

#[test]
fn an_error_that_is_passed_on_keeps_its_place_and_its_calls() {
    let error = run("function bad(n) {\n return n / 0\n}\napply(bad, 1)", Limits::default()).1.unwrap_err();
    assert_eq!((&*error.message, error.location.unwrap().line), ("division by zero", 2));
    assert_eq!(error.stack.len(), 2);
    prints("print(ignore(fn() { return [] / 0 }))", &["false"]);
}

#[test]
fn an_error_keeps_its_kind_past_a_later_one() {
    let source = "first(fn() { new FileBox('a').read() }, fn() { panic('later') })";
    assert_eq!(run(source, Limits::default()).1.unwrap_err().kind, RuntimeErrorKind::Denied);
}

#[test]
fn dotted_names_optional_arguments_and_shared_borrows() {
    prints(
        "local db = new Db('x')
        print([app.sum(1, 2), app.sum(1), app.math.half(8), db.same(db)])
        print(app.sum() catch(error) { error })
        print(app.sun(1) catch(error) { error })",
        &["[3, 11, 4, true]", "`app.sum` takes 1 to 2 arguments, but got 0", "a `app` has no method `sun`"],
    );
    prints("static box app { sum(n) { return 0 } }\nprint(app.sum(1))", &["0"]);
}

#[test]
fn names_from_the_host_keep_within_the_memory_limit() {
    let limits = Limits { memory: Some(2 << 20), ..Limits::default() };
    let with_names = |statement: &str| {
        let source = format!(
            "box B {{ }}\nlocal b = new B(), stem = 'x'.repeat(10000)
            loop i in 0..1000 {{ {{ {statement} }} catch (error) {{ assert(error.contains(stem + i)) }} }}"
        );
        output_of(&compile(&source), |vm| vm.limits(limits)).1.map_err(|error| error.kind)
    };
    for statement in ["send(b, stem + i)", "read(b, stem + i)", "ask('B.' + stem + i)", "write(new Db(''), stem + i)"] {
        assert_eq!(with_names(statement), Ok(0), "{statement}");
    }
    assert_eq!(with_names("write(b, stem + i)"), Err(RuntimeErrorKind::MemoryLimit));
    prints(
        "box B { }\nlocal b = new B()  write(b, 'la' + 'te')\nprint([read(b, 'la' + 'te'), read(b, 'no')])",
        &["[1, void]"],
    );
}

#[test]
fn limits_hold_even_if_the_host_ignores_them() {
    let limits = Limits { steps: Some(20_000), memory: Some(4 << 20), call_depth: 100 };
    for (source, kind) in [
        ("{ ignore(fn() { loop { } }) } catch (e) { }\nprint(1)", RuntimeErrorKind::StepLimit),
        ("loop i in 0..100 { ignore(fn() { loop j in 0..1000 { } }) }\nprint(1)", RuntimeErrorKind::StepLimit),
        ("function down(n) { return apply(down, n) }\ndown(0)", RuntimeErrorKind::DepthLimit),
        ("local db = new Db(\"x\")\ndb.ping(db)", RuntimeErrorKind::DepthLimit),
    ] {
        let (output, result) = run(source, limits);
        assert_eq!((&*output, result.unwrap_err().kind), ("", kind), "{source}");
    }
    assert_eq!(run("ignore(fn() { exit(3) })\nprint(1)", limits), (String::new(), Ok(3)));

    let limits = Limits { memory: Some(1 << 20), ..Limits::default() };
    for source in [
        "ignore(fn() { local s = \"x\"  loop { s += s } })\nprint(1)",
        "local all = []\nloop { all.push(new Db(\"x\")) }",
        "loop { local db = new Db(\"x\")  db.on(db) }",
        "local v = Option::Some(1)\nloop i in 0..60 { v = Option::Some([v, v]) }\napply(fn(x) { }, v)",
    ] {
        let (output, result) = output_of(&compile(source), |vm| vm.limits(limits));
        assert_eq!((&*output, result.unwrap_err().kind), ("", RuntimeErrorKind::MemoryLimit), "{source}");
    }
}

#[test]
fn deep_recursion_through_the_host_does_not_overflow_the_stack() {
    let limits = Limits { call_depth: 10_000, ..Limits::default() };
    for source in ["function down(n) { return apply(down, n) }\ndown(0)", "local db = new Db(\"x\")\ndb.ping(db)"] {
        for jit in [Jit::Off, Jit::Always] {
            let result = output_of(&compile(source), |vm| vm.limits(limits).jit(jit)).1;
            assert_eq!(result.unwrap_err().kind, RuntimeErrorKind::DepthLimit, "{source}");
        }
    }
}

const POINTS: &str = "box Point {
    x = 1
    get double: i64 => 2 * me.x
    plus(n) { return me.x + n }
    toString() { return \"P\" + me.x }
}
static box Plane { origin() { return new Point() } }
function adder(n) { return fn(x) { return x + n } }
function echo(x) { return x }
function grow(list) { list.push(0)  return list.length() }
return new Point()";

#[test]
fn the_host_keeps_calls_reads_and_hands_back() {
    let mut vm = Vm::new(&compile(POINTS));
    let point: Handle = vm.evaluate().unwrap();
    point.set(&mut vm, "x", 5).unwrap();
    vm.collect();
    assert_eq!(point.get(&mut vm, "double"), Ok(10));
    assert_eq!(point.call_method(&mut vm, "plus", (2,)), Ok(7));
    assert_eq!(point.text(&mut vm).unwrap(), "P5");
    assert_eq!(vm.invoke("echo", (&point,)), Ok(point.clone()));
    assert_eq!(vm.call("echo", &[(&point).into()]), Ok(Value::Opaque("P5".to_owned())));

    let add_three: Handle = Handle::named(&mut vm, "adder").unwrap().call(&mut vm, (3,)).unwrap();
    assert_eq!(add_three.call(&mut vm, &[Value::Int(4)][..]), Ok(7));
    assert_eq!(add_three.call::<String>(&mut vm, (4,)).unwrap_err().message, "expected a string, found an integer");
    let other: Handle = Handle::named(&mut vm, "Plane").unwrap().call_method(&mut vm, "origin", ()).unwrap();
    assert_ne!(other, point);
    assert_eq!(Handle::named(&mut vm, "Plan").unwrap_err().help.unwrap(), "did you mean `Plane`?");

    let list = Handle::new(&mut vm, vec![1]).unwrap();
    assert_eq!([(); 2].map(|()| vm.invoke("grow", (&list,))), [Ok(2), Ok(3)]);
    assert_eq!(Handle::new(&mut vm, Token).unwrap_err().message, "the host has not given this VM the box `Token`");

    point.call_method::<()>(&mut vm, "fini", ()).unwrap();
    assert_eq!(point.get::<i64>(&mut vm, "x").unwrap_err().message, "this `Point` is used after its `fini()`");
}

#[test]
fn a_handle_is_safe_in_the_wrong_vm_and_after_its_own() {
    let program = compile(POINTS);
    let (mut own, mut other) = (Vm::new(&program), Vm::new(&program));
    let (point, stranger): (Handle, Handle) = (own.evaluate().unwrap(), other.evaluate().unwrap());
    drop(own);
    assert_ne!(point, stranger);
    assert_eq!(point.get::<i64>(&mut other, "x").unwrap_err().message, "this handle belongs to another VM");
    assert_eq!(other.invoke::<()>("echo", (vec![&point],)).unwrap_err().message, "this handle belongs to another VM");
    std::thread::spawn(move || drop((point, stranger))).join().unwrap();
    assert_eq!(other.invoke("echo", (1,)), Ok(1));
}

#[test]
fn dropped_handles_take_no_memory() {
    let mut vm = Vm::new(&compile(POINTS)).limits(Limits { memory: Some(256 << 10), ..Limits::default() });
    for _ in 0..20_000 {
        let kept: [Handle; 2] = [(); 2].map(|()| vm.invoke("Plane.origin", ()).unwrap());
        assert_ne!(kept[0], kept[1]);
    }
}

#[test]
fn a_panic_reaches_the_outermost_call_and_leaves_the_vm_usable() {
    struct Bomb;

    impl HostBox for Bomb {
        const NAME: &str = "Bomb";
    }

    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("in drop");
        }
    }

    for jit in [Jit::Off, Jit::Always] {
        let calls = Cell::new(0);
        let api = HostApi::new()
            .host_box(BoxType::<Bomb>::new().constructor(|| Bomb))
            .function("explode", || assert!(calls.replace(calls.get() + 1) != 5, "boom"))
            .function("shield", |scope: &Scope, f: Handle| {
                catch_unwind(AssertUnwindSafe(|| f.call::<()>(scope, ()))).is_ok()
            });
        let source = "new Bomb()\nloop i in 0..9 { shield(fn() { explode() }) }\nreturn 1";
        let program = Compiler::new().host_names(api.names()).compile_str("test.hako", source).unwrap();
        let mut vm = Vm::new(&program).host_api(api).jit(jit);
        let panic = catch_unwind(AssertUnwindSafe(|| vm.run())).unwrap_err();
        assert_eq!((panic.downcast_ref(), calls.get()), (Some(&"boom"), 6));
        assert_eq!(vm.run(), Ok(1));
    }
}

#[test]
fn the_hosts_to_string_and_fini_run_once_for_each_use() {
    let log = RefCell::new(Vec::new());
    for jit in [Jit::Off, Jit::Always] {
        let token = BoxType::new()
            .constructor(|| Token)
            .method("toString", |_: &Token| log.borrow_mut().push("text"))
            .method("fini", |_: &mut Token| log.borrow_mut().push("fini"));
        let source = "box Named { t  delegate t exposes { toString } }
            local t = new Token(), named = new Named()
            named.t = t
            loop i in 0..40 { [t, named, \"x\".repeat(2000)].join(\"\") }
            t.fini()  t.fini()";
        let api = HostApi::new().host_box(token);
        assert_eq!(Vm::new(&support::compile(source)).host_api(api).jit(jit).run(), Ok(0));
        assert_eq!(log.take(), [vec!["text"; 80], vec!["fini"]].concat());
    }
}

#[test]
fn only_a_box_or_a_function_is_a_handle() {
    let program = compile("function parts() { return [fn(n) { return n + 1 }, \"text\"] }");
    let mut vm = Vm::new(&program);
    let parts: Vec<Value> = vm.invoke("parts", ()).unwrap();
    assert!(parts[1].as_handle().is_none());
    let increment = parts[0].as_handle().unwrap();
    assert_eq!(increment.call::<i64>(&mut vm, (41,)).unwrap(), 42);
}
