//! Programs on a heap that takes each value from the system and collects at every chance. `.ci/run` runs this under
//! valgrind, which then sees any use of a freed value and any leak.

#[path = "support/edits.rs"]
mod edits;
#[path = "support/graphs.rs"]
mod graphs;
mod support;

use std::fs;

use hakoc::{Limits, RuntimeErrorKind, Vm};
use support::compile;

#[test]
fn programs_print_their_output() {
    insta::glob!("programs/{language,library,meaning}/*.hako", |path| {
        let (program, mut output) = (compile(&fs::read_to_string(path).unwrap()), Vec::new());
        let limits = Limits { call_depth: 100, ..Limits::default() };
        assert_eq!(Vm::new(&program).check_heap().limits(limits).output(&mut output).run(), Ok(0));
        assert_eq!(String::from_utf8(output).unwrap(), fs::read_to_string(path.with_extension("out")).unwrap());
    });
}

#[test]
fn random_graphs_keep_exactly_what_is_reachable() {
    let program = compile(graphs::SOURCE);
    for seed in 0..6 {
        let mut vm = Vm::new(&program).check_heap();
        for round in graphs::rounds(seed, 4, 30) {
            round.check(&mut vm, seed);
        }
    }
}

#[test]
fn values_that_share_memory_keep_their_contents() {
    for seed in 0..8 {
        let ((source, expected), mut output) = (edits::program(seed, 300), Vec::new());
        assert_eq!(Vm::new(&compile(&source)).check_heap().output(&mut output).run(), Ok(0), "seed {seed}");
        assert!(output == expected.as_bytes(), "seed {seed}");
    }
}

/// The limits rise in small steps, so that the work is cut short at many different places.
#[test]
fn work_that_a_limit_cuts_short_leaves_the_heap_sound() {
    let program = compile(
        "box Part {
            rows = [%{}]
            once name: String => \"more than fourteen bytes, and é \" + me.rows.length()
            toString() { return me.name.substring(1) }
            fini() { me.rows.push([me]) }
        }
        function work() {
            local part = new Part(), all = []
            fini { part.fini() }
            loop i in 0..3 {
                part.rows[0][part + \"\" + i] = [weak all, fn() { return part }, Option::Some(all)]
                all.insert(0, [part, i].join(\"é\").split(\",\"))
                { all.absent() } catch (error) { all.push(error) }
            }
            return part.rows[0].keys().length() + all.length()
        }",
    );
    for kind in [RuntimeErrorKind::StepLimit, RuntimeErrorKind::MemoryLimit] {
        let limits = |n: usize| match kind {
            RuntimeErrorKind::StepLimit => Limits { steps: Some(n as u64), ..Limits::default() },
            _ => Limits { memory: Some(n * 200), ..Limits::default() },
        };
        let failures = (0..1000).take_while(|&n| {
            let mut vm = Vm::new(&program).check_heap().limits(limits(n));
            let result = vm.call("work", &[]).map_err(|error| error.kind);
            assert!(result == Ok(9.into()) || result == Err(kind), "{kind:?} {n}: {result:?}");
            result.is_err()
        });
        assert!((5..1000).contains(&failures.count()), "{kind:?}");
    }
}
