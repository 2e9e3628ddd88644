//! The VM as a host uses it: calls, host functions, grants and limits.

mod support;

use std::collections::BTreeMap;
use std::io;

use hakoc::{Limits, RuntimeError, RuntimeErrorKind, Value, Vm};
use support::compile;

fn kind<T: std::fmt::Debug>(result: Result<T, RuntimeError>) -> RuntimeErrorKind {
    result.unwrap_err().kind
}

#[test]
fn run_gives_the_exit_code() {
    for (body, code) in [("return 259", 3), ("return -1", 255), ("return true", 1), ("return \"7\"", 0), ("exit(9)", 9)]
    {
        let program = compile(&format!("static box Main {{ main() {{ {body} }} }}"));
        assert_eq!(Vm::new(&program).run(), Ok(code), "{body}");
    }
    assert_eq!(Vm::new(&compile("box Unused { }")).run(), Ok(0));
}

#[test]
fn main_receives_the_arguments_and_both_outputs_are_captured() {
    let program = compile("static box Main { main(args) {\n print(args)\n error(\"careful\")\n } }");
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    Vm::new(&program).args(["a", "b c"]).output(&mut output).error_output(&mut errors).run().unwrap();
    assert_eq!((&output[..], &errors[..]), (&b"[a, b c]\n"[..], &b"[error] careful\n"[..]));
}

#[test]
fn calls_pass_values_and_keep_state() {
    let program = compile(
        "static box Tally {
            total = 10
            add(n) {
                me.total += n
                return me.total
            }
            leave() { exit(4) }
        }
        function echo(x) { return x }
        function found() { return Option::Some(1) }
        function knot() {
            local a = []
            a.push(a)
            return a
        }",
    );
    let mut vm = Vm::new(&program);
    assert_eq!(vm.call("Tally.add", &[1.into()]), Ok(Value::Int(11)));
    assert_eq!(kind(vm.call("Tally.leave", &[])), RuntimeErrorKind::Exit(4));
    assert_eq!(vm.call("Tally.ad", &[]).unwrap_err().help.unwrap(), "did you mean `add`?");
    assert_eq!(vm.call("Tally.add", &[]).unwrap_err().message, "`Tally.add` takes 1 argument, but got 0");
    assert_eq!(vm.call("absent", &[]).unwrap_err().message, "the program has no function `absent`");
    assert_eq!(vm.call("Tally.add", &[2.into()]), Ok(Value::Int(13)));

    let elements = vec![Value::Null, true.into(), 1.5.into(), "日本".into()];
    let nested = Value::from(BTreeMap::from([("7".to_owned(), elements.into())]));
    assert_eq!(vm.call("echo", std::slice::from_ref(&nested)), Ok(nested));
    assert_eq!(vm.call("found", &[]), Ok(Value::Opaque("Option::Some(1)".to_owned())));
    assert!(vm.call("knot", &[]).unwrap_err().message.contains("contains itself"));
}

#[test]
fn host_functions_stand_in_for_externs_and_boxes() {
    let program = compile(
        "print(externcall \"host.sum\"(2, 3))
        print(new Gadget().length())
        print(env.get(\"HOME\"))
        { hostbridge.refuse() } catch (error) { print(error) }",
    );
    let (mut output, mut calls) = (Vec::new(), 0);
    let sum = |args: &[Value]| {
        calls += 1;
        Ok(args.iter().filter_map(Value::as_int).sum::<i64>().into())
    };
    let code = Vm::new(&program)
        .output(&mut output)
        .bind("host.sum", sum)
        .bind("Gadget", |_| Ok(vec![1, 2].into()))
        .bind("env.get", |_| Ok("elsewhere".into()))
        .bind("hostbridge.refuse", |_| Err("not today".to_owned()))
        .run();
    assert_eq!((code, calls), (Ok(0), 1));
    assert_eq!(String::from_utf8(output).unwrap(), "5\n2\nelsewhere\nnot today\n");
}

#[test]
fn files_need_a_grant() {
    let program = compile(
        "function copy(path) {
            local file = new FileBox()
            file.open(path, \"w\")
            file.write(\"héllo\")
            file.writeBytes([33])
            file.close()
            return [file.read(), file.open(path + \".absent\"), file.open(path), file.read(), env.file.read(path)]
        }",
    );
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("grant-{}.txt", std::process::id()));
    let args = [path.to_str().unwrap().into()];
    assert_eq!(kind(Vm::new(&program).grant_environment().call("copy", &args)), RuntimeErrorKind::Denied);
    assert!(!path.exists());
    let expected = vec![Value::Null, 0.into(), 1.into(), "héllo!".into(), "héllo!".into()];
    assert_eq!(Vm::new(&program).grant_files().call("copy", &args), Ok(expected.into()));
    std::fs::remove_file(path).unwrap();
}

#[test]
fn the_environment_needs_a_grant_and_is_never_changed() {
    let program = compile("function read(name) { return env.get(name) }\nfunction write(name) { env.set(name, 5) }");
    assert_eq!(kind(Vm::new(&program).grant_files().call("read", &["PATH".into()])), RuntimeErrorKind::Denied);
    let mut vm = Vm::new(&program).grant_environment();
    assert_eq!(vm.call("read", &["PATH".into()]), Ok(std::env::var("PATH").ok().into()));
    assert_eq!(vm.call("read", &["=\0".into()]), Ok(Value::Null));
    vm.call("write", &["HAKOC_TEST_VARIABLE".into()]).unwrap();
    assert_eq!(vm.call("read", &["HAKOC_TEST_VARIABLE".into()]), Ok("5".into()));
    assert_eq!(std::env::var_os("HAKOC_TEST_VARIABLE"), None);
}

#[test]
fn the_step_limit_stops_loops_and_recursion_past_any_handler() {
    let limits = Limits { steps: Some(10_000), ..Limits::default() };
    for source in [
        "loop { }",
        "loop { { loop { } } catch (error) { } }",
        "function spread(n) { return n == 0 ? 1 : spread(n - 1) + spread(n - 1) }\nspread(60)",
    ] {
        assert_eq!(kind(Vm::new(&compile(source)).limits(limits).run()), RuntimeErrorKind::StepLimit, "{source}");
    }
}

#[test]
fn each_call_has_its_own_steps_even_if_the_limit_comes_late() {
    let mut vm = Vm::new(&compile("function spin(n) { loop i in 0..n { } }"));
    vm.call("spin", &[2000.into()]).unwrap();
    let mut vm = vm.limits(Limits { steps: Some(1000), ..Limits::default() });
    assert_eq!(kind(vm.call("spin", &[2000.into()])), RuntimeErrorKind::StepLimit);
    (0..3).for_each(|_| assert_eq!(vm.call("spin", &[900.into()]), Ok(Value::Null)));
}

#[test]
fn the_depth_limit_counts_calls() {
    let program = compile("function depth(n) { return n == 1 ? 1 : depth(n - 1) + 1 }");
    let mut vm = Vm::new(&program).limits(Limits { call_depth: 50, ..Limits::default() });
    assert_eq!(kind(vm.call("depth", &[51.into()])), RuntimeErrorKind::DepthLimit);
    assert_eq!(vm.call("depth", &[50.into()]), Ok(Value::Int(50)));
}

#[test]
fn a_closed_output_ends_the_run() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let program = compile("loop { { print(1) } catch (error) { } }");
    assert_eq!(kind(Vm::new(&program).output(writer).run()), RuntimeErrorKind::Output(io::ErrorKind::BrokenPipe));
}

#[test]
fn one_program_runs_on_many_threads() {
    let program = compile("static box Tally {\n total = 0\n add(n) {\n me.total += n\n return me.total\n }\n}");
    let results: Vec<Result<Value, RuntimeError>> = std::thread::scope(|scope| {
        let program = &program;
        let threads = [1, 2, 3].map(|n| scope.spawn(move || Vm::new(program).call("Tally.add", &[n.into()])));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(results, [1, 2, 3].map(|n| Ok(Value::Int(n))));
}

#[test]
fn fini_ends_a_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let program = compile(
        "box Owner { file }
        function opened(path) { local f = new FileBox()  f.open(path, \"w\")  f.write(\"kept\")  return f }
        function direct(path) { local f = opened(path)  f.fini()  f.write(\"lost\") }
        function owned(path) { local f = opened(path), o = new Owner()  o.file = f  o.fini()  f.write(\"lost\") }",
    );
    for function in ["direct", "owned"] {
        let error = Vm::new(&program).grant_files().call(function, &[file.path().to_str().into()]).unwrap_err();
        assert_eq!(error.message, "this `FileBox` is used after its `fini()`", "{function}");
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "kept");
    }
}

#[test]
fn a_failed_read_as_text_leaves_the_bytes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [0xff, 1]).unwrap();
    let program =
        compile("function f(path) { local f = new FileBox()  f.open(path)  return f.read() catch { f.readBytes() } }");
    let bytes = Vm::new(&program).grant_files().call("f", &[file.path().to_str().into()]);
    assert_eq!(bytes, Ok(vec![255, 1].into()));
}
