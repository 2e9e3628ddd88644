//! What the gate runs under callgrind: see [`hakoc_perf::gate::measure`].
//!
//! Collection is off, except between two toggles. The allocator is the system's with a few counters, not dhat's.

use std::alloc::System;
use std::io;

use anyhow::{Context, Result};
use crabgrind::callgrind::{dump_stats, toggle_collect};
use hakoc::{Compiler, Observer, Stage, Vm};
use hakoc_perf::allocations::{Allocated, StageAllocations};
use hakoc_perf::gate::measure::{Plan, Row};
use hakoc_perf::subject::Subject;
use hakoc_perf::workloads::Workload;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Maps are seeded at random, so a run can be unlucky. The gate takes the least of these.
const RUNS_PER_WORKLOAD: usize = 3;

fn main() -> Result<()> {
    let plan: Plan = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    let mut warmed: Vec<_> = plan.subjects.iter().map(Warmed::new).collect::<Result<_>>()?;
    let mut rows = Vec::new();
    // A release build does not verify.
    for stage in Stage::ALL.into_iter().filter(|&stage| stage != Stage::Verify) {
        for subject in &mut warmed {
            rows.push(subject.measure(stage));
        }
    }
    for workload in &plan.workloads {
        for _ in 0..RUNS_PER_WORKLOAD {
            rows.push(run(workload).with_context(|| format!("cannot run `{}`", workload.name))?);
        }
    }
    Ok(serde_json::to_writer(io::stdout().lock(), &rows)?)
}

fn allocated() -> Allocated {
    let stats = ALLOCATOR.stats();
    Allocated { blocks: (stats.allocations + stats.reallocations) as u64, bytes: stats.bytes_allocated as u64 }
}

/// A compiler that has seen its subject.
struct Warmed<'a> {
    subject: &'a Subject,
    compiler: Compiler,
    cold: StageAllocations,
    warm: StageAllocations,
    order: Order,
}

impl<'a> Warmed<'a> {
    fn new(subject: &'a Subject) -> Result<Self> {
        let (mut compiler, inputs, mut order) = (subject.compiler(), subject.inputs(), Order::default());
        let mut compile = || StageAllocations::during(allocated, |observer| compiler.check(&inputs, Some(observer))).0;
        let (cold, warm) = (compile(), compile());
        let verdict = compiler.check(&inputs, Some(&mut order));
        // A user's corpus may have errors. In a generated one, they are hakoc's.
        if subject.files.is_some() {
            verdict?;
        }
        Ok(Self { subject, compiler, cold, warm, order })
    }

    /// Compiles once more, collecting in one stage only. A dump at every boundary would take far longer.
    fn measure(&mut self, stage: Stage) -> Row {
        let inputs = self.subject.inputs();
        let mut collector = Collector { wanted: stage, upcoming: self.order.0.iter(), is_collecting: false };
        collector.enter_next_stage();
        // The verdict is the one that `new` has seen.
        let _ = self.compiler.check(&inputs, Some(&mut collector));
        dump_stats(None);
        Row {
            stage: stage.to_string(),
            input: self.subject.name.clone(),
            instructions: 0,
            cold_allocations: self.cold[stage].blocks,
            warm_allocations: Some(self.warm[stage].blocks),
        }
    }
}

/// The stages as they follow each other. An observer is told when one ends, and this tells which then begins.
#[derive(Default)]
struct Order(Vec<Stage>);

impl Observer for Order {
    fn stage_finished(&mut self, stage: Stage, _nodes: usize) {
        self.0.push(stage);
    }
}

struct Collector<'a> {
    wanted: Stage,
    upcoming: std::slice::Iter<'a, Stage>,
    is_collecting: bool,
}

impl Collector<'_> {
    fn enter_next_stage(&mut self) {
        let is_wanted = self.upcoming.next() == Some(&self.wanted);
        if std::mem::replace(&mut self.is_collecting, is_wanted) != is_wanted {
            toggle_collect();
        }
    }
}

impl Observer for Collector<'_> {
    fn stage_finished(&mut self, _stage: Stage, _nodes: usize) {
        self.enter_next_stage();
    }

    fn inspects_functions(&self) -> bool {
        false
    }
}

fn run(workload: &Workload) -> Result<Row> {
    let program = Compiler::new().compile_str(&workload.name, &workload.text)?;
    let before = allocated();
    toggle_collect();
    let outcome = Vm::new(&program).run();
    toggle_collect();
    let cold_allocations = (allocated() - before).blocks;
    dump_stats(None);
    outcome?;
    Ok(Row {
        stage: "vm".into(),
        input: workload.name.clone(),
        instructions: 0,
        cold_allocations,
        warm_allocations: None,
    })
}
