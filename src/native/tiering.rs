//! Decides what to compile and when, and keeps the code.
//!
//! A function counts its calls and loop trips. When it is warm it collects feedback, and when it is hot it is compiled:
//! whole if it is called often, and loop by loop if a call runs long. Code whose guesses keep failing is compiled
//! again, each time after twice as many misses, and in the end without guesses.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::compiler::{Compiler, Job, Output, Worker};
use super::exits::Misses;
use super::lower::Attachments;
use super::machine::Machine;
use super::pages::Pages;
use super::record::Code;
use crate::link::FunctionId;
use crate::optimize::{Facts, Flow, Hoisting, Unit, build, print};
use crate::runtime::{Measure, Outcome, Runtime};
use crate::vm::bytecode::{Header, Reg};
use crate::vm::{Running, Tier};

/// After this many versions, a unit is compiled without guesses.
const MAX_GUESSING_VERSIONS: u32 = 9;
const COMPILER_STACK: usize = 1 << 20;

/// All in calls and loop trips, but for the misses.
#[derive(Clone, Copy)]
struct Thresholds {
    /// Between two looks at a function.
    patience: u32,
    /// Of the whole program, before anything collects feedback. It spares short runs all of the tier's work.
    start: u32,
    hot: u32,
    misses: u32,
}

const EAGER: Thresholds = Thresholds { patience: 0, start: 0, hot: 2, misses: 1 };
const WITH_WORKER: Thresholds = Thresholds { patience: 31, start: 4_000, hot: 500, misses: 16 };
const WITHOUT_WORKER: Thresholds = Thresholds { hot: 5_000, misses: 100, ..WITH_WORKER };

#[derive(Clone, Copy, Default)]
pub(crate) struct Settings {
    /// Whether to compile as soon as there is any feedback.
    pub is_eager: bool,
    pub keeps_listings: bool,
    /// The seed by which guards fail at random.
    pub failing_guards: Option<u64>,
}

/// What was compiled, as text.
pub(crate) struct Listing {
    pub title: String,
    pub optimized: String,
    pub clif: String,
}

pub(crate) struct Native {
    settings: Settings,
    thresholds: Cell<Thresholds>,
    ticks: Cell<u32>,
    state: RefCell<State>,
    pub listings: RefCell<Vec<Listing>>,
    machine: OnceCell<Box<Machine>>,
    runtime: Rc<Runtime>,
}

#[derive(Default)]
struct State {
    functions: FxHashMap<FunctionId, Heat>,
    units: FxHashMap<Unit, History>,
    backend: Option<Backend>,
    pending: Option<Pending>,
    /// All code so far, as an older version may still be running.
    kept: Vec<(Pages, Attachments, Rc<Misses>)>,
    code_bytes: usize,
    states_change: Option<bool>,
}

enum Backend {
    Here(Box<Compiler>),
    Worker(Worker),
    Missing,
}

#[derive(Default)]
struct Heat {
    total: u32,
    /// The loop trips since the function was last called, and how often it had been called then.
    trips: u32,
    calls: u32,
}

#[derive(Default)]
struct History {
    compiled: Option<(Code, Version)>,
    versions: u32,
    hoisting: Hoisting,
    is_refused: bool,
}

#[derive(Clone)]
struct Version {
    arguments: Rc<[Reg]>,
    misses: Rc<Misses>,
}

struct Pending {
    version: Version,
    /// Whether what it assumes still holds.
    is_wanted: bool,
}

impl Native {
    pub fn new(runtime: Rc<Runtime>, settings: Settings) -> Self {
        let thresholds = Cell::new(if settings.is_eager { EAGER } else { WITH_WORKER });
        let (ticks, state, listings, machine) = Default::default();
        Self { settings, thresholds, ticks, state, listings, machine, runtime }
    }

    fn machine(&self) -> &Machine {
        self.machine
            .get_or_init(|| Box::new(Machine::new(self.runtime.clone(), self.settings.failing_guards.unwrap_or(0))))
    }

    /// Counts a look at a function that collects feedback, and gives what is due to be compiled.
    fn warm_up(&self, running: &Running, Unit { function, header }: Unit) -> Option<Unit> {
        let (code, thresholds, state) = (running.code(), self.thresholds.get(), &mut *self.state.borrow_mut());
        // The worker gets ready while the first feedback is collected.
        state.backend.get_or_insert_with(|| self.start_backend());
        let (body, heat) = (code.observed(function)?, state.functions.entry(function).or_default());
        let calls = code.count(body.range().start);
        heat.total = heat.total.saturating_add(thresholds.patience + 1);
        heat.trips = if heat.calls == calls { heat.trips.saturating_add(thresholds.patience + 1) } else { 0 };
        heat.calls = calls;
        if let Some(pending) = &state.pending {
            // What is being compiled may take these trips over.
            heat.trips = if pending.version.misses.unit.function == function { 0 } else { heat.trips };
            return None;
        }
        let is_wanted = |unit: &Unit| state.units.get(unit).is_none_or(|own| own.compiled.is_none() && !own.is_refused);
        let whole = Unit { function, header: Header::ENTRY };
        // Of a function's first call, only the part before its hot loop has run.
        let has_returned = calls > u32::from(header != Header::ENTRY);
        if heat.total >= thresholds.hot && has_returned && is_wanted(&whole) {
            return Some(whole);
        }
        if header == Header::ENTRY || heat.trips < thresholds.hot / 2 {
            return None;
        }
        heat.trips = 0;
        // A loop around this one that has made some trips will soon make the next, and takes this one in.
        let (start, flow) = (body.tick(header)?, Flow::of(&code, function));
        let around = flow.iter().flat_map(|flow| flow.loops_around(start)).filter(|own| code.count(own.start) >= 4);
        let headers = around.filter_map(|own| Some(code.tick_at(own.start)?.1)).chain([header]);
        headers.map(|header| Unit { function, header }).find(is_wanted)
    }

    /// This may be deep in a recursion, with little stack left.
    fn compile(&self, running: &Running, unit: Unit) {
        stacker::maybe_grow(COMPILER_STACK, COMPILER_STACK, || self.compile_here(running, unit));
    }

    fn compile_here(&self, running: &Running, unit: Unit) {
        let state = &mut *self.state.borrow_mut();
        let states_change = *state.states_change.get_or_insert_with(|| self.runtime.program().calls_fini());
        let history = state.units.entry(unit).or_default();
        let trusts_feedback = history.versions < MAX_GUESSING_VERSIONS;
        history.versions += 1;
        let first_position = (self.runtime.meter.measure.get() == Measure::Time).then(|| running.next_position());
        let built = build(
            Facts { runtime: &self.runtime, code: &running.code(), states_change, trusts_feedback, first_position },
            unit,
        );
        let Some(built) = built else { return history.is_refused = true };
        running.add_positions(built.positions);

        let misses = Rc::new(Misses { unit, count: Cell::new(0), hoisted: Cell::new(0) });
        let mut job = Job {
            graph: built.graph,
            hoisting: if trusts_feedback { history.hoisting } else { Hoisting::None },
            addresses: self.machine().addresses(self.settings.failing_guards.is_some()),
            misses: Rc::as_ptr(&misses).expose_provenance(),
            sampled_function: first_position.map(|_| unit.function),
        };
        let version = Version { arguments: built.arguments.into(), misses };
        let output = match state.backend.as_mut().unwrap_or(&mut Backend::Missing) {
            Backend::Worker(worker) => {
                state.pending = Some(Pending { version, is_wanted: true });
                return worker.submit(job);
            }
            Backend::Here(compiler) if self.settings.keeps_listings => {
                let mut clif = String::new();
                let output = compiler.compile(&mut job, |function| clif = function.to_string());
                let optimized = print(&job.graph, &built.literals, &self.runtime).to_string();
                self.listings.borrow_mut().push(Listing { title: self.title(running, unit), optimized, clif });
                output
            }
            Backend::Here(compiler) => compiler.compile(&mut job, |_| {}),
            Backend::Missing => None,
        };
        self.install(state, version, output);
    }

    fn title(&self, running: &Running, unit: Unit) -> String {
        let function = self.runtime.program().function(unit.function);
        let code = running.code();
        let start = code.observed(unit.function).and_then(|body| body.tick(unit.header));
        match start.and_then(|pc| function.locate(code.origin(pc).pos)) {
            _ if unit.header == Header::ENTRY => format!("fn {}", function.name()),
            Some(location) => format!("loop at line {} of {}", location.line, function.name()),
            None => format!("loop of {}", function.name()),
        }
    }

    /// Listings are made on the calling thread, where they come out the same every time.
    fn start_backend(&self) -> Backend {
        let stays_here = self.settings.is_eager || self.settings.keeps_listings;
        let has_cores = || std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        if !stays_here {
            if let Some(worker) = has_cores().then(Worker::start).flatten() {
                return Backend::Worker(worker);
            }
            self.thresholds.set(WITHOUT_WORKER);
        }
        Compiler::new().map_or(Backend::Missing, |compiler| Backend::Here(Box::new(compiler)))
    }

    fn collect_output(&self) {
        let state = &mut *self.state.borrow_mut();
        if let (Some(_), Some(Backend::Worker(worker))) = (&state.pending, &state.backend)
            && let Some(output) = worker.finished()
            && let Some(pending) = state.pending.take().filter(|pending| pending.is_wanted)
        {
            self.install(state, pending.version, output);
        }
    }

    fn install(&self, state: &mut State, version: Version, output: Option<Output>) {
        let (heap, unit) = (&self.runtime.heap, version.misses.unit);
        let history = state.units.entry(unit).or_default();
        // Code must leave a program nearly all of its memory.
        let fits = |output: &Output| {
            heap.limit().is_none_or(|limit| state.code_bytes + Pages::bytes_for(&output.code) <= limit / 16)
        };
        let Some(output) = output.filter(fits) else { return history.is_refused = true };
        let Some(pages) = Pages::new(heap, &output.code) else {
            history.is_refused = true;
            return state.backend = Some(Backend::Missing);
        };
        // SAFETY: the bytes are those of a lowered unit, and the pages are kept for as long as the machine.
        let code = unsafe { pages.code() };
        if state.kept.is_empty() {
            self.machine().detour.set(code as usize + output.detour);
        }
        if unit.header == Header::ENTRY {
            self.machine().set_code(unit.function, Some(code));
        }
        state.code_bytes += Pages::bytes_for(&output.code);
        state.kept.push((pages, output.attachments, version.misses.clone()));
        history.compiled = Some((code, version));
    }

    fn code_of(&self, unit: Unit) -> Option<(Code, Rc<[Reg]>)> {
        let state = self.state.borrow();
        state.units.get(&unit)?.compiled.as_ref().map(|(code, version)| (*code, version.arguments.clone()))
    }

    fn is_refused(&self, unit: Unit) -> bool {
        let state = self.state.borrow();
        matches!(state.backend, Some(Backend::Missing))
            || state.units.get(&unit).is_some_and(|history| history.is_refused)
    }
}

impl Tier for Native {
    fn patience(&self) -> u32 {
        self.thresholds.get().patience
    }

    fn tick(&self, running: &Running, function: FunctionId, header: Header) -> Outcome<()> {
        let (unit, Thresholds { patience, start, .. }) = (Unit { function, header }, self.thresholds.get());
        if self.ticks.get() < start {
            self.ticks.update(|ticks| ticks + patience + 1);
            running.pass_tick(patience);
            return Ok(());
        }
        self.collect_output();
        let mut compiled = self.code_of(unit);
        let Some(room) = self.machine().stack_room(running) else {
            running.stop_observing();
            running.pass_tick(WITH_WORKER.patience);
            return Ok(());
        };
        if compiled.is_none() {
            if self.is_refused(unit) || !Flow::may_be_compiled(&running.code(), function) {
                running.stop_observing();
                running.pass_tick(u32::MAX);
                return Ok(());
            }
            running.observe(function)?;
            if let Some(hot) = self.warm_up(running, unit) {
                self.compile(running, hot);
                compiled = self.code_of(unit);
            }
        }
        let Some((code, arguments)) = compiled else {
            running.pass_tick(patience);
            return Ok(());
        };
        // SAFETY: the code was compiled for this `Tick`, with those arguments.
        unsafe { self.machine().enter(running, code, &arguments, room) }
    }

    fn note_miss(&self, running: &Running, function: FunctionId, header: Header) {
        let unit = Unit { function, header };
        self.collect_output();
        let mut state = self.state.borrow_mut();
        let is_busy = state.pending.is_some() || matches!(state.backend, Some(Backend::Missing));
        let Some(history) = state.units.get_mut(&unit).filter(|history| !is_busy && !history.is_refused) else {
            return;
        };
        let Some((_, Version { misses, .. })) = &history.compiled else { return };
        if history.versions <= MAX_GUESSING_VERSIONS
            && misses.count.get() >= self.thresholds.get().misses << (history.versions - 1)
        {
            if 2 * misses.hoisted.get() >= misses.count.get() {
                history.hoisting = history.hoisting.more_careful();
            }
            drop(state);
            self.compile(running, unit);
        }
    }

    fn calls(&self, run: usize) -> Vec<usize> {
        self.machine().calls(run)
    }

    fn discard_code(&self) {
        let state = &mut *self.state.borrow_mut();
        state.pending.iter_mut().for_each(|pending| pending.is_wanted = false);
        for (unit, history) in &mut state.units {
            if history.compiled.take().is_some() {
                self.machine().set_code(unit.function, None);
                history.is_refused |= history.versions > MAX_GUESSING_VERSIONS;
            }
        }
    }
}
