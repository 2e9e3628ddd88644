//! What the heap keeps, what it frees, and what it counts.

#[path = "support/counting.rs"]
mod counting;
#[path = "support/edits.rs"]
mod edits;
#[path = "support/graphs.rs"]
mod graphs;
mod support;

use hakoc::{Jit, Limits, Value, Vm};
use support::compile;

#[test]
fn random_graphs_keep_exactly_what_is_reachable() {
    let (program, mut collected) = (compile(graphs::SOURCE), 0);
    for seed in 0..40 {
        let mut vm = Vm::new(&program);
        collected += graphs::rounds(seed, 10, 100).iter().map(|round| round.check(&mut vm, seed)).sum::<usize>();
    }
    assert!(collected > 1000, "only {collected} nodes were left to the collector");
}

#[test]
fn the_counted_bytes_are_those_of_the_allocator() {
    let program = compile(graphs::SOURCE);
    for seed in 0..4 {
        let (rounds, mut vm) = (graphs::rounds(seed, 8, 1000), Vm::new(&program).jit(Jit::Off));
        let uncounted = |vm: &Vm| counting::held() - vm.memory() as isize;
        // The first round also makes the bytecode, which is not counted. Nor are the tables of native code.
        rounds[0].check(&mut vm, seed);
        let (fixed, first) = (uncounted(&vm), vm.memory());
        for round in &rounds[1..] {
            round.check(&mut vm, seed);
            assert_eq!(uncounted(&vm), fixed, "seed {seed}");
        }
        assert_ne!(vm.memory(), first);
    }
}

#[test]
fn values_that_share_memory_keep_their_contents() {
    for seed in 0..30 {
        let (source, expected) = edits::program(seed, 400);
        assert!(support::run(&compile(&source), Limits::default()) == (expected, Ok(0)), "seed {seed}");
    }
}

#[test]
fn a_graph_that_is_very_wide_or_deep_is_kept_and_then_freed() {
    let program = compile(
        "static box Keep { all = null }
        function wide() { Keep.all = []  loop i in 0..30000 { Keep.all.push([[i], Keep.all]) } }
        function deep() {
            local last = [[0], null]
            Keep.all = last
            loop i in 1..30000 { Keep.all = [[i], Keep.all] }
            last[1] = Keep.all
        }
        function sum_wide() { local sum = 0  loop i in 0..30000 { sum += Keep.all[i][0][0] }  return sum }
        function sum_deep() {
            local sum = 0, at = Keep.all
            loop i in 0..30000 { sum += at[0][0]  at = at[1] }
            return sum
        }
        function clear() { Keep.all = null }",
    );
    for shape in ["wide", "deep"] {
        let mut vm = Vm::new(&program);
        vm.call(shape, &[]).unwrap();
        vm.collect();
        assert_eq!(vm.call(&format!("sum_{shape}"), &[]), Ok(Value::Int((0..30000).sum())), "{shape}");
        let full = vm.memory();
        vm.call("clear", &[]).unwrap();
        vm.collect();
        assert!(full > 2 << 20 && vm.memory() < 100_000, "{shape}: {full}, then {}", vm.memory());
    }
}

/// The bytes that stay in use once `source` has run, and the most at any time.
fn memory_of(source: &str) -> (usize, usize) {
    let mut vm = Vm::new(&compile(source));
    let (result, peak) = counting::peak_of(|| vm.run());
    assert_eq!(result, Ok(0), "{source}");
    vm.collect();
    (vm.memory(), peak)
}

#[test]
fn a_box_with_two_fields_takes_at_most_56_bytes() {
    let (kept, _) = memory_of(
        "box Pair { value  next }
        static box Keep { list = null }
        loop i in 0..50000 { local pair = new Pair()  pair.value = i  pair.next = Keep.list  Keep.list = pair }",
    );
    assert!((32 * 50_000..=56 * 50_000).contains(&kept), "{kept}");
}

#[test]
fn garbage_is_freed_while_the_program_runs() {
    for garbage in [
        "local row = [%{\"name\" => \"more than fourteen bytes \" + i}]",
        "local a = new Peer(), b = new Peer()  a.other = b  b.other = a",
        "local a = [i]  a.push(a)",
        "local m = %{}  m.self = m",
        "local a = new Peer()  a.other = fn() { return a }",
        "local a = new Peer()  a.other = Option::Some(a)",
        "local a = new Peer()  a.other = [a, weak a]",
        "local a = new Peer()  a.itself",
    ] {
        let peer = "box Peer { other\n once itself: Peer => me }";
        let program = compile(&format!("{peer}\nloop i in 0..10000 {{ {garbage} }}"));
        let limits = Limits { memory: Some(100_000), ..Limits::default() };
        assert_eq!(Vm::new(&program).limits(limits).run(), Ok(0), "{garbage}");
    }
}

#[test]
fn cycles_are_freed_without_a_limit_too() {
    let (_, peak) = memory_of(
        "local row = []  loop i in 0..1000 { row.push(i) }\nloop i in 0..2000 { local a = row.slice(0)  a[0] = a }",
    );
    assert!(peak < 8 << 20, "{peak}");
}

#[test]
fn calls_keep_no_dead_values() {
    for source in [
        "function work() { local a = []  loop i in 0..20000 { a.push(i) }  return 0 }
        function deep(n) { return n == 0 ? work() : 1 + deep(n - 1) }
        loop i in 0..20 { deep((20 - i) * 3) }",
        "function sum(a) { return a.isEmpty() ? 0 : a[0] + sum(a.slice(1)) }
        local a = []  loop i in 0..1500 { a.push(i) }
        sum(a)",
        "function down(a, n) { if n == 0 { return 0 }  local copy = a.slice(0)  return down(copy, n - 1) + 1 }
        local a = []  loop i in 0..5000 { a.push(i) }
        down(a, 200)",
    ] {
        let (_, peak) = memory_of(source);
        assert!(peak < 3 << 20, "{peak}: {source}");
    }
}

#[test]
fn a_short_part_does_not_keep_a_huge_text() {
    for part in ["text.substring(5, 45)", "text.substring(text.length() - 400)", "text.split(\",\")[0]", "text.trim()"]
    {
        let (kept, peak) = memory_of(&format!(
            "static box Keep {{ part = null }}
            local text = \" \"
            loop i in 0..20 {{ text += text }}
            text = \"more than fourteen bytes, and more\" + text
            Keep.part = {part}"
        ));
        assert!(kept < 100_000 && peak > 1 << 20, "{part}: {kept} of {peak}");
    }
}

#[test]
fn joining_with_the_empty_string_copies_nothing() {
    let (kept, _) = memory_of(
        "static box Keep { copies = [] }
        local text = \"x\"
        loop i in 0..16 { text = text + text }
        loop i in 0..100 { Keep.copies.push(\"\" + text + \"\") }",
    );
    assert!(kept < 1 << 20, "{kept}");
}

#[test]
fn dropping_a_vm_frees_its_cycles() {
    let program = compile(
        "box Node { }
        static box Registry { all = [] }
        loop i in 0..100 {
            local node = new Node()
            local map = %{\"node\" => node, \"name\" => \"more than fourteen bytes, and é \" + i}
            node.parts = [map, Option::Some(node), fn() { return node }, weak node, Registry]
            map.set(\"map\", map)
            if i % 2 == 0 { Registry.all.push(node) }
        }",
    );
    // The program keeps what it works out for its first VM.
    Vm::new(&program).run().unwrap();
    let before = counting::held();
    let mut vm = Vm::new(&program);
    assert_eq!(vm.run(), Ok(0));
    assert!(counting::held() > before + 30_000);
    drop(vm);
    assert_eq!(counting::held(), before);
}
