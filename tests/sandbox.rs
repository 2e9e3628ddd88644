//! The limits on memory and steps bound what a program costs its host.

#[path = "support/counting.rs"]
mod counting;
mod support;

use hakoc::{Limits, RuntimeErrorKind, Value, Vm};
use support::compile;

const MEMORY: usize = 1 << 20;

/// Defines `text`, of 64 KiB.
const TEXT: &str = "local text = \"x\"  loop i in 0..16 { text += text }\n";

/// How a run ends under the memory limit. It must not take much more than that from the system.
fn run_in_little_memory(source: &str) -> Result<u8, RuntimeErrorKind> {
    let limits = Limits { memory: Some(MEMORY), steps: Some(20_000_000), ..Limits::default() };
    let mut vm = Vm::new(&compile(source)).limits(limits).bind("host.take", |_| Ok(Value::Null));
    let (result, peak) = counting::peak_of(|| vm.run());
    assert!(vm.memory() <= MEMORY && peak < 2 * MEMORY, "{} held, {peak} at most: {source:.300}", vm.memory());
    result.map_err(|error| error.kind)
}

fn fields(prefix: &str, count: usize) -> String {
    (0..count).map(|n| format!("{prefix}_{n}\n")).collect()
}

#[test]
fn the_memory_limit_bounds_what_the_process_allocates() {
    for source in [
        "loop { text += text }",
        "loop { text += \"y\" }",
        "loop { text = text.replace(\"x\", text) }",
        "local a = []\n loop { a.push(1) }",
        "local a = []\n loop { a = [a] }",
        "local a = []\n loop { a.push(\"more than fourteen bytes \" + a.length()) }",
        "local a = []\n loop { a.push(text.toUpper()) }",
        "local a = []\n loop { a.push(text.split(\"\")) }",
        "local m = %{}\n loop { m.set(m.size(), 1) }",
        "local f = null\n loop { f = fn() { return f } }",
        "box Ring { }\n local last = null\n loop {\n local ring = new Ring()\n ring.next = [ring, last]\n last = ring\n }",
        "local a = [1]\n loop i in 0..60 { a = [a, a] }\n print(a)",
        "function down(n) { return down(n + 1) + 1 }\n down(0)",
        "box Loop { parts\n toString() { return me.parts.join(\"\") } }
         local it = new Loop()  it.parts = [text, it]  print(it)",
        "box Lazy { text\n once value: i64 => panic(me.text) }
         local all = []
         loop i in 0..200 { local lazy = new Lazy()  lazy.text = text  all.push(lazy)\n { lazy.value } catch { } }",
        "function down(text, n) { { panic(text) } cleanup { if n > 0 { down(text, n - 1) } } }\n down(text, 200)",
        &format!("externcall \"host.take\"({})", ["text"; 100].join(", ")),
        "local a = [text]\n loop i in 0..8 { a = [a, a] }\n externcall \"host.take\"(a)",
    ] {
        assert_eq!(run_in_little_memory(&format!("{TEXT}{source}")), Err(RuntimeErrorKind::MemoryLimit), "{source}");
    }
}

#[test]
fn a_weak_reference_does_not_hold_the_memory_of_a_dead_box() {
    let wide = format!("box Wide {{ {} }}", fields("f", 200));
    let source = |link| format!("{wide}\nlocal all = []  loop i in 0..5000 {{ all.push({link} new Wide()) }}");
    assert_eq!(run_in_little_memory(&source("weak")), Ok(0));
    assert_eq!(run_in_little_memory(&source("")), Err(RuntimeErrorKind::MemoryLimit));
}

#[test]
fn the_layouts_of_a_long_chain_of_wide_boxes_stay_within_the_limit() {
    let mut source = "box B0 { }\n".to_owned();
    for n in 1..300 {
        source += &format!("box B{n} from B{} {{ {} }}\nnew B{n}()\n", n - 1, fields(&format!("f{n}"), 40));
    }
    let result = run_in_little_memory(&source);
    assert!(matches!(result, Ok(0) | Err(RuntimeErrorKind::MemoryLimit)), "{result:?}");
}

/// Runs `work` after `setup`, within a number of steps that only the work counts towards.
fn within_steps(steps: u64, setup: &str, work: &str) -> Result<Value, RuntimeErrorKind> {
    let mut vm = Vm::new(&compile(&format!(
        "static box It {{ x = null\n y = null }}
        function setup() {{ {TEXT} local x = null, y = null\n {setup}\n It.x = x  It.y = y }}
        function work() {{ local x = It.x, y = It.y\n {work} }}"
    )));
    vm.call("setup", &[]).unwrap();
    vm.limits(Limits { steps: Some(steps), ..Limits::default() }).call("work", &[]).map_err(|error| error.kind)
}

#[test]
fn built_ins_are_charged_for_their_work() {
    let texts = [
        "x == y",
        "x < y",
        "x + y",
        "x.contains(\"z\")",
        "x.indexOf(\"zz\")",
        "x.lastIndexOf(\"z\")",
        "x.startsWith(y)",
        "x.endsWith(y)",
        "x.replace(\"z\", \"\")",
        "x.split(\"z\")",
        "x.toUpper()",
        "x.toInteger()",
        "[x].contains(y)",
        "[x, y].sort()",
        "%{}.has(x)",
        "new PathBox().normalize(x)",
        "print(x)",
    ];
    let arrays = [
        "x.contains(-1)",
        "x.indexOf(-1)",
        "x.slice(0)",
        "x.reverse()",
        "x.sort()",
        "x.join(\"\")",
        "x.toString()",
        "x.insert(2000, 0)",
        "x.remove(2000)",
    ];
    for (setup, calls) in [
        ("x = text + \"a\"  y = text + \"b\"", &texts[..]),
        ("x = []  loop i in 0..4000 { x.push(i) }", &arrays),
        ("x = %{}  loop i in 0..4000 { x[i] = i }", &["x.keys()", "x.values()"]),
        ("x = 0  y = 0  loop i in 0..4000 { x = Option::Some(x)  y = Option::Some(y) }", &["x == y"]),
    ] {
        for call in calls {
            let work = format!("It.x = {call}");
            assert_eq!(within_steps(50, setup, &work), Err(RuntimeErrorKind::StepLimit), "{call}");
            assert_eq!(within_steps(20_000, setup, &work), Ok(Value::Null), "{call}");
        }
    }
}

/// Work that grew with the square of the size would take more than fifty steps for each of these 20,000 trips.
#[test]
fn ordinary_idioms_take_linear_steps() {
    let array = "x = []  loop i in 0..20000 { x.push(1) }";
    for (setup, trip) in [
        (array, "count += x.remove(0)"),
        (array, "x.insert(0, 1)  count += x.pop()"),
        (array, "x.push(x.remove(0))  count += 1"),
        ("x = text", "x = x.substring(1)  if x.startsWith(\"x\") { count += 1 }"),
        ("x = text.replace(\"x\", \"é\")", "x = x.substring(1)  if x.charAt(0) == \"é\" { count += 1 }"),
        ("x = text", "x += \"y\"  count += 1"),
        (
            "x = %{}  loop i in 0..20000 { x[i] = i }  loop i in 1..20000 { x.delete(i) }",
            "count += x.values().length()",
        ),
        ("x = text  y = x", "if x == y { count += 1 }"),
        ("x = 0  loop i in 0..20000 { x = Option::Some(x) }", "if x == x { count += 1 }"),
    ] {
        let work = format!("local count = 0  loop i in 0..20000 {{ {trip} }}  return count");
        assert_eq!(within_steps(100_000, setup, &work), Ok(Value::Int(20_000)), "{trip}");
    }
}
