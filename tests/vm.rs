//! Runtime errors, and programs that strain the VM.

mod support;

use hakoc::{Compiler, RuntimeError, RuntimeErrorKind};

fn run(source: &str) -> support::Outcome {
    support::outcome(&support::compile(source), |vm| vm)
}

fn prints(source: &str) -> String {
    let (output, result) = run(source);
    assert_eq!(result, Ok(0), "{source}");
    output.trim_end().to_owned()
}

fn error(source: &str) -> RuntimeError {
    run(source).1.expect_err(source)
}

const DECLARATIONS: &str = "
    record Point { x: i64 }
    static const SIZES: u16[] = [8, 16]
    box Item {
        weak owner
        get twice: i64 => 2
        once itself: i64 => me.itself
        birth(size) { me.size = size }
        grow(by) { return by }
    }
    function id(x) { return x }
";

#[test]
fn errors_say_what_went_wrong() {
    for (statement, message) in [
        ("id(1) / 0", "division by zero"),
        ("id(1) % id(0)", "division by zero"),
        ("id(1.0) / 0.0", "division by zero"),
        ("id(1) - 1.0", "cannot apply `-` to an `IntegerBox` and a `FloatBox`"),
        ("id(\"a\") + null", "cannot apply `+` to a `StringBox` and null"),
        ("-id(\"a\")", "cannot apply `-` to a `StringBox`"),
        ("id(1) > id(\"a\")", "a `StringBox` and an `IntegerBox` have no order"),
        ("id(null) ? 1 : 2", "null is neither true nor false"),
        ("id(3)(4)", "cannot call an `IntegerBox`"),
        ("id(null).size", "null has no field `size`"),
        ("id(null).grow(1)", "null has no method `grow`"),
        ("id(3)[0]", "cannot index an `IntegerBox`"),
        ("[1].get(\"0\")", "expected an integer, found a `StringBox`"),
        ("[1].set(2, 0)", "index 2 is out of range for an array of length 1"),
        ("\"a\".substring()", "`substring` takes 1 to 2 arguments, but got 0"),
        ("SIZES[id(2)]", "index 2 is out of range for `SIZES`, of length 2"),
        ("new Item(1).grow()", "`Item.grow` takes 1 argument, but got 0"),
        ("new Item()", "`new Item` takes 1 argument, but got 0"),
        ("new Item(1).size()", "the field `size` of `Item` holds an `IntegerBox`, not a function"),
        ("new Item(1).itself", "`Item.itself` depends on itself"),
        ("0\n local item = new Item(1)\n item.twice = 3", "the property `twice` is read-only"),
        ("0\n local item = new Item(1)\n item.owner = item", "the weak field `owner` cannot hold an `Item`"),
        ("Point { x: 1 }\n value.x = 2", "cannot assign to the field `x` of a `Point`"),
        ("id(Point { x: 1 }) with { y: 2 }", "a `Point` has no field `y`"),
        ("Option::Some(id(null))", "`Option::Some` cannot hold null"),
        ("id(1).as(\"StringBox\")", "expected `StringBox`, found an `IntegerBox`"),
        ("new SocketBox()", "unknown box `SocketBox`"),
        ("hostbridge.invoke(1)", "`hostbridge.invoke` is not available: the host has not bound it"),
        ("panic(\"no\")", "panic: no"),
    ] {
        let error = error(&format!("{DECLARATIONS}\nlocal value = {statement}"));
        assert_eq!((error.kind, error.message.as_str()), (RuntimeErrorKind::Script, message), "{statement}");
    }
}

#[test]
fn a_missing_method_suggests_the_nearest() {
    assert_eq!(error("\"a\".lenght()").help.unwrap(), "did you mean `length`?");
    assert_eq!(error(&format!("{DECLARATIONS} new Item(1).grwo(1)")).help.unwrap(), "did you mean `grow`?");
}

#[test]
fn the_call_stack_crosses_nested_runs() {
    let source = "box Shown {\n toString() { return 1 / me.zero() }\n zero() { return 0 }\n}\n\
                  static box Main {\n main() {\n print(\"before\")\n print(new Shown())\n }\n}";
    let (output, result) = run(source);
    let error = result.unwrap_err();
    let stack: Vec<_> =
        error.stack.iter().map(|call| (&*call.function, call.location.as_ref().unwrap().line)).collect();
    assert_eq!(stack, [("Shown.toString", 2), ("Main.main", 8)]);
    assert_eq!((output.as_str(), error.omitted_frames), ("before\n", 0));
    assert!(error.render(false).contains("in Main.main at test.hako:8:"), "{}", error.render(false));
}

#[test]
fn a_failed_once_property_stays_failed() {
    let source = "box Lazy {\n tries = 0\n once value: i64 {\n me.tries += 1\n return 1 / (me.tries - 1)\n }\n}\n\
                  local lazy = new Lazy()\n\
                  loop i in 0..2 { { print(lazy.value) } catch (error) { print(error) } }\n print(lazy.tries)";
    assert_eq!(prints(source), "division by zero\ndivision by zero\n1");
}

#[test]
fn a_variable_keeps_its_value_when_the_assignment_fails() {
    let source = "box Failing { birth(zero) { me.x = 1 / zero } }\n\
                  local kept = 1\n{ kept = 2\n kept = new Failing(0) } catch (error) { print(kept) }";
    assert_eq!(prints(source), "2");
}

#[test]
fn a_static_box_is_initialised_when_first_touched() {
    let source = "static box Early { value = Late.value + 1 }\nstatic box Late { value = [1, 2].length() }\n\
                  static box Main { main() { print(Early.value) } }";
    assert_eq!(prints(source), "3");
}

#[test]
fn deep_structures_fit_a_small_native_stack() {
    let source = "
        box Link {
            next
            birth(next) { me.next = next }
            toString() { return me.next == null ? \"\" : (\"\" + me.next).substring(0, 3) + \"x\" }
        }
        function depth(n) { return n == 0 ? 0 : depth(n - 1) + 1 }
        local links = null
        local arrays = []
        local maps = %{}
        local left = Option::None
        local right = Option::None
        loop i in 0..30000 {
            links = new Link(links)
            arrays = [arrays]
            maps = %{\"next\" => maps}
            left = Option::Some(left)
            right = Option::Some(right)
        }
        print([depth(200000), links, arrays.toString().length(), left == right])
        links.fini()";
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(|| prints(source));
    assert_eq!(thread.unwrap().join().unwrap(), "[200000, xxxx, 60002, true]");
}

#[test]
fn runaway_recursion_is_an_error_that_can_be_caught() {
    let down = "function down(n) { return down(n + 1) + 1 }\n";
    assert!(prints(&format!("{down}{{ down(0) }} catch (error) {{ print(error) }}")).contains("nested too deeply"));
    let error = error(&format!("{down}down(0)"));
    assert_eq!((error.kind, error.stack.len() + error.omitted_frames), (RuntimeErrorKind::DepthLimit, 250_000));
    assert!(error.render(false).len() < 1000);
}

#[test]
fn a_function_too_large_for_exact_liveness_still_runs() {
    let count = 1500;
    let each = |line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let source = format!(
        "function id(x) {{ return x }}\nlocal sum = 0\n{}{}{}print(sum)",
        each(|n| format!("local v{n} = id({n})\n")),
        each(|n| format!("loop i in 0..2 {{ v{n} += 1 }}\n")),
        each(|n| format!("sum += v{n}\n")),
    );
    assert_eq!(prints(&source), (0..count).map(|n| n + 2).sum::<usize>().to_string());
}

#[test]
fn a_counting_loop_has_no_moves_or_plain_jumps() {
    let source =
        "function sum(n) {\n local total = 0\n local i = 0\n loop(i < n) {\n total += i\n i += 1\n }\n return total\n}";
    let listing = Compiler::new().compile_str("test.hako", source).unwrap().bytecode().to_string();
    assert!(listing.contains("IfLt") && !listing.contains("Move") && !listing.contains("Jump"), "{listing}");
}

#[test]
fn shortcuts_give_way_to_the_plain_instructions() {
    let source = "
        box Ruler { substring(from, to) { return from + \":\" + to } }
        function char(text, at) { return text.substring(at, at + 1) }
        function shifted(text, at, by) { return text.substring(at + by, at + by + 1) }
        function trips(i, limit) {
            local count = 0
            loop(i <= limit && count < 9) {
                count += 1
                i += 2
            }
            loop(i <= limit) { i += 2 }
            return count + \"/\" + i
        }
        print([char(\"añb\", 1), char(\"añb\", 2), char(\"ab\", 2), char(\"ab\", -1), char(new Ruler(), 4)])
        print([shifted(\"añb\", 3, -2), shifted(\"abcdefghijklm\", \"\", \"1\"), shifted(new Ruler(), 1, 2)])
        print([trips(0, 30), trips(0.5, 30.0), trips(5, 4)])";
    assert_eq!(prints(source), "[ñ, b, , , 4:5]\n[ñ, bcdefghijk, 3:4]\n[9/32, 9/30.5, 0/5]");
}

#[test]
fn a_to_string_that_keeps_giving_boxes_is_an_error() {
    assert_eq!(error("box A { toString() { return new A() } }\nprint(new A())").kind, RuntimeErrorKind::DepthLimit);
}

#[test]
fn fini_by_name_finalises_a_static_box_once() {
    let source = "box Part { fini() { print(\"part\") } }
        static box Shared { part = new Part()\nfini() { print(\"shared\") } }
        Shared.fini()  Shared.fini()";
    assert_eq!(prints(source), "shared\npart");
}

#[test]
fn only_digits_spell_a_float() {
    assert_eq!(
        prints("print(\"nan\".toFloat())  print(\"inf\".toFloat())  print(\"-1.5\".toFloat())"),
        "null\nnull\n-1.5"
    );
}
