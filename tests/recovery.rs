//! A VM can be used again after whatever ended a call.

mod support;

use std::cell::Cell;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;

use hakoc::{Limits, RuntimeErrorKind, Value, Vm};
use support::compile;

const LIMITS: Limits = Limits { steps: Some(100_000), memory: Some(1 << 20), call_depth: 100 };

/// Statements that end a call, each with the kind of its error. `None` is a panic of the host's.
const FAULTS: [(&str, Option<RuntimeErrorKind>); 10] = [
    ("[].absent()", Some(RuntimeErrorKind::Script)),
    ("hostbridge.refuse()", Some(RuntimeErrorKind::Script)),
    ("env.get(\"HOME\")", Some(RuntimeErrorKind::Denied)),
    ("down()", Some(RuntimeErrorKind::DepthLimit)),
    ("loop { }", Some(RuntimeErrorKind::StepLimit)),
    ("local a = []  loop { a = [a] }", Some(RuntimeErrorKind::MemoryLimit)),
    ("hostbridge.interrupt()  loop { }", Some(RuntimeErrorKind::Interrupted)),
    ("exit(3)", Some(RuntimeErrorKind::Exit(3))),
    ("error(\"lost\")", Some(RuntimeErrorKind::Output(io::ErrorKind::WriteZero))),
    ("hostbridge.crash()", None),
];

/// A VM in which `fault()` runs the statement while `is_armed` is set.
fn faulty<'h>(declarations: &str, statement: &str, is_armed: &'h Cell<bool>) -> Vm<'h> {
    let vm = Vm::new(&compile(&format!(
        "{declarations}
        function down() {{ return down() + 1 }}
        function fault() {{ if hostbridge.is_armed() {{ {statement} }}  return 0 }}"
    )));
    let interrupter = vm.interrupter();
    vm.limits(LIMITS)
        .error_output(io::Cursor::new([0; 0]))
        .bind("hostbridge.is_armed", |_| Ok(is_armed.get().into()))
        .bind("hostbridge.refuse", |_| Err("no".to_owned()))
        .bind("hostbridge.crash", |_| panic::resume_unwind(Box::new(())))
        .bind("hostbridge.interrupt", move |_| {
            interrupter.interrupt();
            Ok(Value::Null)
        })
}

fn failure(vm: &mut Vm, function: &str) -> Option<RuntimeErrorKind> {
    let result = panic::catch_unwind(AssertUnwindSafe(|| vm.call(function, &[])));
    result.ok().map(|result| result.expect_err(function).kind)
}

#[test]
fn state_and_limits_survive_every_kind_of_error() {
    // The fault strikes in a nested run, under a built-in and with a handler pending.
    let declarations = "
        static box Tally { calls = 0 }
        box Shown { toString() { return \"shown \" + fault() } }
        function work() {
            local knot = [new Shown()]
            Tally.calls += 1
            { return knot.join(\"\") + \" \" + Tally.calls } cleanup { knot.push(knot) }
        }
        function depth(n) { return n == 1 ? 1 : depth(n - 1) + 1 }";
    for (statement, kind) in FAULTS {
        let is_armed = Cell::new(true);
        let mut vm = faulty(declarations, statement, &is_armed);
        (0..3).for_each(|_| assert_eq!(failure(&mut vm, "work"), kind, "{statement}"));
        is_armed.set(false);
        assert_eq!(vm.call("work", &[]), Ok("shown 0 4".into()), "{statement}");
        assert_eq!(vm.call("depth", &[100.into()]), Ok(100.into()), "{statement}");
        vm.collect();
        assert!(vm.memory() < 100_000, "{statement}: {}", vm.memory());
    }
}

#[test]
fn a_failed_start_fails_again_or_begins_afresh() {
    let declarations = "
        static box Early { value = Config.limit + 1 }
        static box Config { log = []\n first = me.log.push(1)\n risky = fault()\n limit = 10 }
        function read() { return [Early.value, Config.limit, Config.log.length()] }";
    for (statement, kind) in FAULTS {
        let is_armed = Cell::new(true);
        let mut vm = faulty(declarations, statement, &is_armed);
        (0..2).for_each(|_| assert_eq!(failure(&mut vm, "read"), kind, "{statement}"));
        is_armed.set(false);
        assert_eq!(vm.call("read", &[]), Ok(vec![11, 10, 1].into()), "{statement}");
    }
}

#[test]
fn a_once_property_keeps_only_an_error_that_handlers_see() {
    use RuntimeErrorKind::{Denied, DepthLimit, Script};
    let declarations = "
        box Lazy { once value: i64 => fault() + 5 }
        static box Keep { lazy = new Lazy() }
        function read() { return Keep.lazy.value }";
    for (statement, kind) in FAULTS {
        let is_armed = Cell::new(true);
        let mut vm = faulty(declarations, statement, &is_armed);
        assert_eq!(failure(&mut vm, "read"), kind, "{statement}");
        is_armed.set(false);
        let expected = if let Some(kept @ (Script | Denied | DepthLimit)) = kind { Err(kept) } else { Ok(5.into()) };
        assert_eq!(vm.call("read", &[]).map_err(|error| error.kind), expected, "{statement}");
    }
}

#[test]
fn another_thread_stops_a_program_past_any_handler() {
    for endless in ["loop { }", "loop { { loop { } } catch { } }", "spread(60)", "local i = 0  loop(i >= 0) { i += 1 }"]
    {
        let program = compile(&format!(
            "function spread(n) {{ return n == 0 ? 1 : spread(n - 1) + spread(n - 1) }}
            function spin() {{ hostbridge.started()\n {{ {endless} }} cleanup {{ print(\"cleanup\") }} }}"
        ));
        let (mut output, (started, has_started)) = (Vec::new(), mpsc::channel());
        // The step limit only ends a test that would hang.
        let mut vm = Vm::new(&program)
            .limits(Limits { steps: Some(500_000_000), ..Limits::default() })
            .output(&mut output)
            .bind("hostbridge.started", move |_| Ok(started.send(()).is_ok().into()));
        let interrupter = vm.interrupter();
        std::thread::spawn(move || has_started.recv().map(|()| interrupter.interrupt()));
        assert_eq!(failure(&mut vm, "spin"), Some(RuntimeErrorKind::Interrupted), "{endless}");
        assert_eq!(vm.call("spread", &[3.into()]), Ok(8.into()));
        drop(vm);
        assert_eq!(output, b"", "{endless}");
    }
}

#[test]
fn an_interrupt_between_calls_ends_the_next_one_only() {
    let mut vm = Vm::new(&compile("function one() { return 1 }"));
    vm.interrupter().interrupt();
    assert_eq!(failure(&mut vm, "one"), Some(RuntimeErrorKind::Interrupted));
    assert_eq!(vm.call("one", &[]), Ok(1.into()));
}
