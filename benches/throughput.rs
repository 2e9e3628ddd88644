//! The speed of each stage, of the whole compiler, of its other outputs and of the VM.

use std::cell::Cell;
use std::fmt::{Display, Write};
use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use hakoc::{Compiler, Input, Observer, Program, Stage, Stages, Timings, Vm};
use hakoc_perf::corpus::Profile;
use hakoc_perf::subject::Subject;
use hakoc_perf::workloads::Workload;

/// Together too much for a branch predictor to learn.
const PROGRAMS: u64 = 8;
const PROGRAM_BYTES: usize = 250_000;

criterion_main!(benches);
criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    targets = end_to_end, stages, outputs, vm
}

fn end_to_end(criterion: &mut Criterion) {
    for &profile in Profile::all() {
        let inputs = Rotation::new(profile);
        let mut group = inputs.group(criterion, &format!("check/{profile}"));
        let check = |compiler: &mut Compiler| compiler.check(&[inputs.next()], None).unwrap();
        group.bench_function("cold", |bencher| {
            bencher.iter_batched_ref(|| inputs.subject.compiler(), check, BatchSize::PerIteration);
        });
        let mut compiler = inputs.subject.compiler();
        group.bench_function("warm", |bencher| bencher.iter(|| check(&mut compiler)));
    }
}

fn stages(criterion: &mut Criterion) {
    let inputs = Rotation::new(Profile::Mixed);
    let mut compiler = inputs.subject.compiler();
    for stage in Stage::ALL.into_iter().filter(|&stage| stage != Stage::Verify) {
        let mut group = inputs.group(criterion, &format!("stage/{stage}"));
        let time = |compiler: &mut Compiler| {
            let mut timings = Timings::start();
            compiler.check(&[inputs.next()], Some(&mut timings)).unwrap();
            timings.of(stage).time
        };
        group.bench_function("cold", |bencher| {
            bencher.iter_custom(|count| (0..count).map(|_| time(&mut inputs.subject.compiler())).sum());
        });
        group.bench_function("warm", |bencher| {
            bencher.iter_custom(|count| (0..count).map(|_| time(&mut compiler)).sum());
        });
    }
}

fn outputs(criterion: &mut Criterion) {
    let inputs = Rotation::new(Profile::Mixed);
    let mut group = inputs.group(criterion, "output");
    let mut compiler = inputs.subject.compiler();
    let programs = Vec::from_iter((0..PROGRAMS).map(|_| compiler.compile(inputs.next(), None).unwrap()));
    let (mut programs, mut text) = (programs.iter().cycle(), String::new());
    let mut listing = |name, list: fn(&Program, &mut String)| {
        group.bench_function(name, |bencher| bencher.iter(|| list(programs.next().unwrap(), &mut text)));
    };
    listing("mir", |program, text| render(program.mir(), text));
    listing("bytecode", |program, text| render(program.bytecode(), text));
    group.bench_function("explain", |bencher| {
        bencher.iter(|| compiler.check(&[inputs.next()], Some(&mut LoopReports)).unwrap());
    });
}

fn vm(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("vm");
    group.sampling_mode(SamplingMode::Flat).sample_size(10).measurement_time(Duration::from_secs(5));
    for Workload { name, text } in Workload::all().unwrap() {
        let program = Compiler::new().compile_str(&name, &text).unwrap();
        group.bench_function(name, |bencher| bencher.iter(|| Vm::new(&program).run().unwrap()));
    }
}

/// Programs of one profile, taken in turn.
struct Rotation {
    subject: Subject,
    turns: Cell<usize>,
}

impl Rotation {
    fn new(profile: Profile) -> Self {
        Self { subject: Subject::generated(profile, 0..PROGRAMS, PROGRAM_BYTES), turns: Cell::new(0) }
    }

    fn next(&self) -> Input<'_> {
        let entries = &self.subject.entries;
        Input::File(&entries[self.turns.replace(self.turns.get() + 1) % entries.len()])
    }

    /// A group whose throughput is the bytes and lines of the mean program.
    fn group<'c>(&self, criterion: &'c mut Criterion, name: &str) -> BenchmarkGroup<'c, WallTime> {
        let texts = || self.subject.files.iter().flatten().map(|(_, text)| text);
        let mean = |size: fn(&String) -> usize| texts().map(size).sum::<usize>() as u64 / PROGRAMS;
        let (elements, bytes) = (mean(|text| text.lines().count()), mean(String::len));
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::ElementsAndBytes { elements, bytes });
        group
    }
}

fn render(listing: impl Display, text: &mut String) {
    text.clear();
    write!(text, "{listing}").unwrap();
    black_box(text);
}

/// Renders what `--explain` prints.
struct LoopReports;

impl Observer for LoopReports {
    fn function(&mut self, stages: &Stages) {
        stages.loop_reports().iter().for_each(|report| drop(black_box(report.render(false))));
    }
}
