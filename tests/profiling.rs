//! Each profile blames a planted hot spot, and the gate sees a planted regression.

#[cfg(feature = "cli")]
#[path = "support/project.rs"]
mod project;
mod support;

use hakoc::{BaselineError, Costs, Jit, RuntimeErrorKind, Vm};
use support::compile;

/// `mix` is small enough to be inlined, and nearly all of its time is on line 3.
const BUSY: &str = "function mix(n, d) {
  local low = n & 1023
  local slow = (((n * 7919 + 1) / d * 31 + 7) % d * 131 + low) / (d - 1) % (d + 2) * 977 / d % d
  return slow + low
}
function work(n, d) {
  local total = 0
  loop i in 0..n { total += mix(i, d) }
  return total
}";

/// The first row of the report's table under a heading.
fn first_row<'a>(report: &'a str, heading: &str) -> &'a str {
    report.split_once(&format!("  {heading}\n")).and_then(|(_, rows)| rows.lines().next()).unwrap()
}

#[test]
fn a_cpu_profile_blames_the_hot_function_and_line() {
    for (jit, trips) in [(Jit::Off, 2_000), (Jit::Always, 200_000)] {
        let mut vm = Vm::new(&compile(BUSY)).jit(jit).profile_cpu().unwrap();
        while vm.cpu_profile().unwrap().samples() < 200 {
            vm.call("work", &[trips.into(), 13.into()]).unwrap();
        }
        let profile = vm.cpu_profile().unwrap();
        let report = profile.to_string();
        assert!(first_row(&report, "function").ends_with("%  mix"), "{report}");
        assert!(first_row(&report, "line").ends_with("mix (test.hako:3)"), "{report}");
        assert!(profile.folded().lines().any(|line| line.starts_with("work;mix;test.hako:3 ")), "{}", profile.folded());
    }
}

#[test]
fn the_time_of_a_built_in_belongs_to_its_line() {
    let source =
        "function work(text) {\n  loop i in 0..50 {\n    local parts = text.split(\",\")\n    text.length()\n  }\n}";
    for jit in [Jit::Off, Jit::Always] {
        let mut vm = Vm::new(&compile(source)).jit(jit).profile_cpu().unwrap();
        while vm.cpu_profile().unwrap().samples() < 100 {
            vm.call("work", &["a,".repeat(2_000).into()]).unwrap();
        }
        let report = vm.cpu_profile().unwrap().to_string();
        assert!(first_row(&report, "line").ends_with("work (test.hako:3)"), "{report}");
    }
}

#[test]
fn a_line_that_seldom_runs_does_not_count_for_the_trips_after_it() {
    let source = "function work(n, d) {
      local sum = 0
      loop i in 0..n {
        if (i & 1023) == 1 {
          sum = sum / d
        }
        sum += i
      }
      return sum
    }";
    let mut vm = Vm::new(&compile(source)).profile_cpu().unwrap();
    while vm.cpu_profile().unwrap().samples() < 500 {
        vm.call("work", &[1_000_000.into(), 13.into()]).unwrap();
    }
    let report = vm.cpu_profile().unwrap().to_string();
    assert!(!first_row(&report, "line").ends_with(":5)"), "{report}");
}

#[test]
fn a_profiled_recursion_can_be_interrupted() {
    let source = "function fib(n) { if n < 2 { return n }  return fib(n - 1) + fib(n - 2) }";
    let mut vm = Vm::new(&compile(source)).jit(Jit::Always).profile_cpu().unwrap();
    vm.call("fib", &[20.into()]).unwrap();
    let interrupter = vm.interrupter();
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        interrupter.interrupt();
    });
    assert_eq!(vm.call("fib", &[90.into()]).unwrap_err().kind, RuntimeErrorKind::Interrupted);
}

#[test]
fn small_functions_keep_their_samples_and_their_true_callers() {
    let source = "function fib(n) { if n < 2 { return n }  return fib(n - 1) + fib(n - 2) }
        function odd(n) { if n < 2 { return n }  return even(n - 1) + even(n - 2) + fib(3) }
        function even(n) { if n < 2 { return n }  return odd(n - 1) + odd(n - 2) }
        function work() { return fib(24) + odd(20) }";
    let mut vm = Vm::new(&compile(source)).jit(Jit::Always).profile_cpu().unwrap();
    while vm.cpu_profile().unwrap().samples() < 500 {
        vm.call("work", &[]).unwrap();
    }
    let profile = vm.cpu_profile().unwrap();
    assert!(first_row(&profile.to_string(), "function").ends_with("%  fib"), "{profile}");
    let folded = profile.folded();
    for impossible in ["work;even", "even;even", "odd;odd", "even;fib", "fib;odd", "fib;even"] {
        assert!(!folded.contains(impossible), "{folded}");
    }
}

const ALLOCATING: &str = "static box Kept { items = null }
function garbage() { return [1, 2, 3, 4, 5, 6] }
function fill(n) {
  local items = []
  loop i in 0..n { items.push([i]) }
  return items
}
loop i in 0..5000 { garbage() }
fill(3000)
Kept.items = fill(10)";

#[test]
fn a_heap_profile_tells_the_total_the_peak_and_the_end_apart() {
    let mut vm = Vm::new(&compile(ALLOCATING)).profile_heap();
    vm.run().unwrap();
    let (profile, mut json) = (vm.heap_profile().unwrap(), Vec::new());
    let report = profile.to_string();
    assert!(report.lines().nth(4).unwrap().ends_with(" 5000  garbage (test.hako:2)"), "{report}");

    profile.write_dhat(&mut json).unwrap();
    let file: serde_json::Value = serde_json::from_slice(&json).unwrap();
    let name = |frame: &serde_json::Value| file["ftbl"][frame.as_u64().unwrap() as usize].as_str().unwrap();
    let largest = |key: &str| {
        let point = file["pps"].as_array().unwrap().iter().max_by_key(|point| point[key].as_u64()).unwrap();
        point["fs"].as_array().unwrap().iter().map(name).collect::<Vec<_>>()
    };
    assert_eq!(largest("tb"), ["garbage (test.hako:2)", "<script> (test.hako:8)"]);
    assert_eq!(largest("gb"), ["fill (test.hako:5)", "<script> (test.hako:9)"]);
    assert_eq!(largest("ebk"), ["fill (test.hako:5)", "<script> (test.hako:10)"]);
}

const GATED: &str = include_str!("profiling/gated.hako");

fn costs(source: &str, jit: Jit) -> Costs {
    let mut vm = Vm::new(&compile(source)).jit(jit).count_costs();
    assert_eq!(vm.run(), Ok(0));
    vm.costs().unwrap()
}

#[test]
fn costs_are_the_same_in_every_run() {
    let first = costs(GATED, Jit::Off);
    assert_eq!([costs(GATED, Jit::Auto), costs(GATED, Jit::Always)], [first.clone(), first]);
}

#[test]
fn the_gate_names_the_function_that_has_regressed() {
    let baseline = costs(GATED, Jit::Off);
    assert!(costs(&format!("// A comment.\n{GATED}"), Jit::Off).compare(&baseline).passes());
    let regressions = [
        ("return seen.has(word)", "return seen.keys().contains(word)", "work of", "is_known"),
        ("return seen.has(word)", "return seen.has([word][0])", "allocations of", "is_known"),
        ("seen.delete(\"word\" + (i - 50))", "seen.has(\"word\" + (i - 50))", "peak bytes of", "index"),
    ];
    for (old, new, heading, function) in regressions {
        let now = costs(&GATED.replace(old, new), Jit::Off);
        let (comparison, report) = (now.compare(&baseline), now.compare(&baseline).to_string());
        assert!(!comparison.passes() && first_row(&report, heading).ends_with(function), "{report}");
    }
}

/// The stored file is never written anew.
#[test]
fn a_baseline_of_format_1_opens_whole() {
    let stored = include_str!("profiling/format-1.json");
    let (costs, mut written) = (Costs::from_json(stored).unwrap(), Vec::new());
    let (_, index) = costs.functions().find(|&(name, _)| name == "index").unwrap();
    assert!([index.size, index.work, index.allocations, index.peak_bytes].iter().all(|&count| count > 0));
    costs.write_json(&mut written).unwrap();
    assert_eq!(String::from_utf8(written).unwrap(), stored);

    assert_eq!(Costs::from_json(&format!("\u{feff}{}", stored.replace('\n', "\r\n"))).unwrap(), costs);
    assert!(matches!(
        Costs::from_json(&stored.replace("\"version\": 1", "\"version\": 2")),
        Err(BaselineError::Version(2))
    ));
    for broken in ["", "{}", &stored[..stored.len() / 2], &stored.replace("\"work\"", "\"labour\"")] {
        assert!(matches!(Costs::from_json(broken), Err(BaselineError::Malformed(_))), "{broken}");
    }
}

#[cfg(feature = "cli")]
#[test]
fn the_command_writes_profiles_and_keeps_the_gate() {
    let project = project::Project::new(&[
        ("app.hako", GATED),
        ("slow.hako", &GATED.replace("0..1000", "0..1100")),
        ("failing.hako", "return 3"),
        ("notes.json", "{\"mine\": 1}"),
    ]);
    let hakoc = |args: &str| {
        let (code, _, errors) = project.run(&Vec::from_iter(args.split(' ')));
        (code, errors)
    };
    assert!(matches!(hakoc("--gate costs.json app.hako"), (1, error) if error.contains("--accept")));
    assert_eq!(hakoc("--gate costs.json --accept app.hako").0, 0);
    assert_eq!(hakoc("--gate costs.json --jit always app.hako").0, 0);
    assert!(matches!(hakoc("--gate costs.json slow.hako"), (1, report) if report.contains("gate: failed")));
    assert!(matches!(hakoc("--gate costs.json failing.hako"), (1, error) if error.contains("exited with 3")));
    assert_eq!(
        (hakoc("--gate notes.json --accept app.hako").0, project.read("notes.json")),
        (1, "{\"mine\": 1}".to_owned())
    );

    for clash in ["--gate costs.json --dep-info costs.json app.hako", "--cpu-profile notes.json app.hako -- notes.json"]
    {
        assert!(matches!(hakoc(clash), (1, error) if error.contains("it is the input")), "{clash}");
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let unheard = project.command(&["--gate", "costs.json", "slow.hako"]).stdout(writer).output();
    assert_eq!(unheard.unwrap().status.code(), Some(1));

    for measure in ["--gate costs.json", "--cpu-profile cpu.txt", "--heap-profile heap.json"] {
        let (_, report) = hakoc(&format!("--format json {measure} slow.hako"));
        assert!(serde_json::from_str::<serde_json::Value>(&report).unwrap()["message"].is_string(), "{report}");
    }

    assert_eq!(hakoc("--cpu-profile cpu.svg failing.hako").0, 3);
    assert!(project.read("cpu.svg").contains("<svg"));
    assert_eq!(hakoc("--heap-profile heap.json app.hako").0, 0);
    assert!(project.read("heap.json").contains("index (app.hako:"));
    assert_eq!((hakoc("--cpu-profile slow.hako app.hako").0, hakoc("--cpu-profile out --check app.hako").0), (1, 2));
}
