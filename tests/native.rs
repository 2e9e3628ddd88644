//! The native tier: what it makes of small programs, and that no program can tell it from the interpreter.

#![cfg(feature = "native")]

mod support;

use std::fmt::Write;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hakoc::{Jit, Limits, RuntimeErrorKind, Value, Vm};
use support::{compile, run_in, tiers_agree};

fn compilations(source: &str) -> Vec<hakoc::Compilation> {
    let mut vm = Vm::new(&compile(source)).jit(Jit::Always).keep_compilations();
    vm.run().unwrap();
    vm.take_compilations()
}

/// The last line of each program calls the function whose graph is shown.
#[test]
fn passes() {
    insta::glob!("native/passes/*.hako", |path| {
        let source = fs::read_to_string(path).unwrap();
        let call = source.lines().last().and_then(|line| line.split_once('('));
        let name = call.and_then(|(callee, _)| callee.rsplit('.').next()).unwrap();
        let compiled = compilations(&source);
        let first = compiled.iter().find(|unit| unit.title.starts_with("fn ") && unit.title.ends_with(name)).unwrap();
        assert!(first.clif.starts_with("function "));
        insta::assert_snapshot!("optimized", first.optimized);
    });
}

#[test]
fn hot_programs_print_their_output() {
    insta::glob!("native/hot/*.hako", |path| {
        let (program, expected) =
            (compile(&fs::read_to_string(path).unwrap()), fs::read_to_string(path.with_extension("out")));
        let expected = (expected.unwrap(), Ok(0));
        for jit in [Jit::Auto, Jit::Always] {
            assert_eq!(run_in(&program, |vm| vm.jit(jit)).0, expected, "{} with {jit:?}", path.display());
        }
    });
}

#[test]
fn programs_whose_types_change_behave_alike() {
    let results: Vec<_> = (0..16).map(|seed| support::drifting_program_behaves_alike(seed).1).collect();
    assert!(results.iter().any(|result| result.as_ref().is_err_and(|message| message.contains("steps"))));
    assert!(results.iter().any(|result| !result.as_ref().is_err_and(|message| message.contains("steps"))));
}

#[test]
fn division_by_constants_is_exact() {
    let divisors =
        [2, 3, 5, 7, 10, 16, 641, 1_000_003, (1 << 31) - 1, 1 << 62, (1 << 62) + 1, i64::MAX, 1, -1, -7, i64::MIN];
    let near = |divisor: i64| [divisor, divisor.wrapping_sub(1), (i64::MAX / divisor).wrapping_mul(divisor)];
    let (mut source, mut expected) = (String::new(), String::new());
    for (nth, divisor) in divisors.into_iter().enumerate() {
        let dividends = [0, 1, 1 << 40, i64::MAX].into_iter().chain(near(divisor));
        let dividends: Vec<_> =
            dividends.flat_map(|n| [n, n.wrapping_neg(), n.wrapping_neg().wrapping_sub(1)]).collect();
        writeln!(source, "function f{nth}(n) {{ print(n / ({divisor}))\nprint(n % ({divisor})) }}").unwrap();
        writeln!(source, "local all{nth} = {dividends:?}\nloop i in 0..{} {{ f{nth}(all{nth}[i]) }}", dividends.len())
            .unwrap();
        dividends
            .iter()
            .for_each(|n| writeln!(expected, "{}\n{}", n.wrapping_div(divisor), n.wrapping_rem(divisor)).unwrap());
    }
    assert_eq!(run_in(&compile(&source), |vm| vm.jit(Jit::Always)).0, (expected, Ok(0)));
}

#[test]
fn indexes_that_are_checked_ahead_still_fail_in_their_turn() {
    let source = "
        function fill(items, from, to) { loop i in from..to { items[i + 1] = items[i] + 1 } }
        loop round in 0..40 {
          local items = [0, 0, 0, 0]
          { fill(items, round < 20 ? 0 : round % 3 - 1, round < 10 ? 3 : round % 7) } catch (error) { print(error) }
          print(items)
        }";
    let (output, _) = tiers_agree("indexes", &compile(source), Limits::default(), 1);
    assert!(output.contains("[0, 1, 2, 3, 4, 5]") && output.contains("cannot apply"), "{output}");
}

#[test]
fn a_stack_trace_has_inlined_native_and_interpreted_calls() {
    let source = "
        box Text { toString() { return \"\" + inner(1, me.divisor) } }
        function inner(a, b) { return a / b }
        function show(text) { return \"\" + text }
        function outer(text, depth) { return depth == 0 ? show(text) : outer(text, depth - 1) + \"!\" }
        local text = new Text()
        loop i in 0..51 {
          text.divisor = 50 - i
          { outer(text, 70) } cleanup { print(i) }
        }";
    let program = compile(source);
    assert_eq!(tiers_agree("trace", &program, Limits::default(), 1).1, Err("division by zero".to_owned()));
    let report = run_in(&program, |vm| vm.jit(Jit::Always)).1.unwrap();
    assert!(
        ["inner", "Text.toString", "show", "outer", "<script>"]
            .iter()
            .all(|name| report.contains(&format!("in {name} ")))
    );
}

#[test]
fn the_depth_limit_is_exact_on_a_small_thread() {
    let source = "
        static box Deep { reached = 0 }
        function step(n) { return down(n + 1) }
        function down(n) {
          Deep.reached = n
          return step(n + 1) + 1
        }
        loop i in 0..3 { { down(0) } catch (error) { print(error + \" \" + Deep.reached) } }
        down(0)";
    let work = move || {
        for call_depth in [5, 60, 3_001, Limits::default().call_depth] {
            let (output, result) =
                tiers_agree("depth", &compile(source), Limits { call_depth, ..Limits::default() }, 1);
            assert!(output.starts_with(&result.unwrap_err()) && output.contains(&format!("more than {call_depth}")));
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_host_interrupts_loops_and_recursion() {
    for endless in ["loop { }", "function f(n) { return n == 0 ? 0 : f(n - 1) + f(n - 1) }\nf(90)"] {
        let mut vm = Vm::new(&compile(endless)).jit(Jit::Always);
        let interrupter = vm.interrupter();
        let stopper = std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(200));
            interrupter.interrupt();
        });
        assert_eq!(vm.run().unwrap_err().kind, RuntimeErrorKind::Interrupted);
        stopper.join().unwrap();
    }
}

#[test]
fn a_callee_frees_what_its_caller_has_handed_over() {
    let source = "
        box Node { next = null }
        function walk(node, n) {
          loop i in 0..n {
            node.next = new Node()
            node = node.next
          }
        }
        function shrink(items) { return items.length() == 0 ? 0 : shrink(items.slice(1)) + 1 }
        local items = []
        loop i in 0..1500 { items.push(i) }
        loop i in 0..4 {
          walk(new Node(), 200000)
          print(shrink(items))
        }";
    let limits = Limits { memory: Some(4 << 20), ..Limits::default() };
    assert_eq!(tiers_agree("handing over", &compile(source), limits, 1), ("1500\n".repeat(4), Ok(0)));
}

#[test]
fn a_panic_of_the_host_passes_native_frames() {
    let program = compile(
        "function f(n) { { externcall \"poke\"(n) } catch (e) { } }\nfunction run(n) { loop i in 0..n { f(i) } }",
    );
    let poke = |args: &[Value]| if args == [Value::Int(50)] { panic!("poked") } else { Ok(Value::Null) };
    let mut vm = Vm::new(&program).jit(Jit::Always).bind("poke", poke);
    let panic = catch_unwind(AssertUnwindSafe(|| vm.call("run", &[Value::Int(60)]))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"poked"));
    assert_eq!(vm.call("run", &[Value::Int(40)]).unwrap(), Value::Null);
}

#[test]
fn guesses_that_keep_failing_end_in_generic_code() {
    let arms: String = (0..14).map(|n| format!("if n == {n} {{ return [{n}].length() }}\n")).collect();
    let source = format!("function f(n) {{\n{arms}}}\nloop n in 0..14 {{ loop i in 0..600 {{ f(n) }} }}");
    let versions: Vec<_> = compilations(&source).into_iter().filter(|unit| unit.title == "fn f").collect();
    assert!((2..=10).contains(&versions.len()), "{}", versions.len());
    assert!(versions[0].optimized.contains("Leave") && !versions[versions.len() - 1].optimized.contains("Leave"));
}

#[test]
fn code_counts_as_memory() {
    let held = |jit| {
        let mut vm = Vm::new(&compile("local n = 0\nloop i in 0..100 { n += i }")).jit(jit);
        vm.run().unwrap();
        vm.collect();
        vm.memory()
    };
    assert!(held(Jit::Always) >= held(Jit::Off) + 4096);
}

#[cfg(target_os = "linux")]
#[test]
fn no_page_is_writable_and_executable() {
    let mut vm = Vm::new(&compile("local n = 0\nloop i in 0..100 { n += i }")).jit(Jit::Always);
    vm.run().unwrap();
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let anonymous =
        maps.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()).filter(|fields| fields.len() == 5);
    let rights: Vec<_> = anonymous.map(|fields| fields[1]).collect();
    assert!(rights.contains(&"r-xp") && !rights.contains(&"rwxp"), "{rights:?}");
}

#[test]
fn a_new_piece_of_stack_takes_no_live_value() {
    let source = "
        function down(n) {
          [2, 1].sort(fn(x, y) { return n == 0 ? 0 : down(n - 1) })
          return 1
        }
        print(down(3000))";
    assert_eq!(tiers_agree("pieces", &compile(source), Limits::default(), 1), ("1\n".to_owned(), Ok(0)));
}

#[test]
fn a_counting_loop_whose_trips_may_take_long_keeps_its_poll() {
    let polls = |trip: &str| {
        let source =
            format!("function f(a, t) {{ loop i in 0..a.length() {{ a[i] = {trip} }} }}\nf([1], \"x\")\nf([1], \"x\")");
        compilations(&source).iter().any(|unit| unit.title == "fn f" && unit.optimized.contains("Poll"))
    };
    assert!(polls("t + t") && !polls("i + 1"));
}
