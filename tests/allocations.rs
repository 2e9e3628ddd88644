//! A warm `Compiler` goes from source text to MIR without the heap.
//!
//! dhat counts for the whole process, so this is one test: a second would allocate beside it.

use std::hint::black_box;

use hakoc::{Compiler, Input, Stage};
use hakoc_perf::allocations::{Allocated, StageAllocations};
use hakoc_perf::corpus::{Profile, Recipe};
use hakoc_perf::subject::Subject;

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

const SEEDS: [u64; 3] = [1, 2, 3];
const BYTES: usize = 20_000;

#[test]
fn a_warm_compiler_leaves_the_heap_alone() {
    let subjects = Vec::from_iter(Profile::all().iter().map(|&profile| Subject::generated(profile, SEEDS, BYTES)));
    let _profiler = dhat::Profiler::builder().testing().trim_backtraces(Some(4)).build();
    allocations_register();
    for (&profile, subject) in Profile::all().iter().zip(&subjects) {
        let (mut compiler, inputs) = (subject.compiler(), subject.inputs());
        no_stage_allocates(&mut compiler, &inputs, profile);
    }
    let text = Recipe::new(Profile::Mixed, 1, BYTES).generate().entry().text.clone();
    no_stage_allocates(&mut Compiler::new(), &[Input::Text { name: "main.hako", text: &text }], Profile::Mixed);
    a_long_lived_compiler_does_not_grow();
}

fn allocations_register() {
    let (counts, ()) = StageAllocations::during(Allocated::seen_by_dhat, |observer| {
        observer.stage_finished(Stage::Parse, 0);
        black_box(Box::new([0_u8; 24]));
        observer.stage_finished(Stage::Loops, 0);
    });
    let one_block = Allocated { blocks: 1, bytes: 24 };
    assert_eq!((counts[Stage::Loops], counts.total()), (one_block, one_block));
}

/// Warms the compiler with each input once, then takes them in turn again.
fn no_stage_allocates(compiler: &mut Compiler, inputs: &[Input], profile: Profile) {
    inputs.iter().for_each(|&input| compiler.check(&[input], None).unwrap());
    for &input in inputs {
        let (counts, verdict) =
            StageAllocations::during(Allocated::seen_by_dhat, |observer| compiler.check(&[input], Some(observer)));
        verdict.unwrap();
        // Debug builds run the verifiers. Finding imports builds paths and parses manifests.
        let is_exempt = |stage| match stage {
            Stage::Verify => cfg!(debug_assertions),
            Stage::Load => profile == Profile::Modules,
            _ => false,
        };
        for stage in Stage::ALL.into_iter().filter(|&stage| !is_exempt(stage)) {
            assert_eq!(counts[stage], Allocated::default(), "{stage} allocates on {profile}");
        }

        let before = Allocated::seen_by_dhat();
        compiler.check(&[input], None).unwrap();
        let unwatched = Allocated::seen_by_dhat() - before;
        assert_eq!(unwatched.blocks, counts.total().blocks, "without an observer, on {profile}");
    }
}

/// Every round has new names and a failure, so nothing can be kept for good unnoticed.
fn a_long_lived_compiler_does_not_grow() {
    let modules = Subject::generated(Profile::Modules, [1], BYTES / 2);
    let text = Recipe::new(Profile::Mixed, 1, BYTES / 10).generate().entry().text.clone();
    let mut compiler = modules.compiler();
    let mut bytes_after = |rounds: std::ops::Range<u32>| {
        for round in rounds {
            let renamed = text.replace("scan_", &format!("scan{round:04}_"));
            compiler.compile_str(&format!("{round:04}.hako"), &renamed).unwrap();
            compiler.compile_str("broken.hako", &format!("print(missing{round:04} +)")).unwrap_err();
            compiler.check(&modules.inputs(), None).unwrap();
        }
        dhat::HeapStats::get().curr_bytes
    };
    assert_eq!(bytes_after(0..3), bytes_after(3..30));
}
