//! Has hot code compiled, keeps it, and enters it.
//!
//! Code whose guesses keep failing is compiled again, each time after twice as many misses, and in the end without
//! guesses.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::compiler::{Compiler, Output, Worker};
use super::exits::Misses;
use super::heat::{EAGER, Heat, WITH_WORKER, WITHOUT_WORKER, before_start};
use super::lower::{Attachments, Job};
use super::machine::Machine;
use super::pages::Pages;
use super::record::MachineCode;
use super::system::{has_headroom, is_memory_limited};
use crate::link::FunctionId;
use crate::optimize::{Facts, Flow, Hoisting, Literals, Unit, build, print};
use crate::runtime::{Measure, Outcome, Runtime};
use crate::vm::bytecode::{Header, Reg};
use crate::vm::{Running, Tier};

/// After this many versions, a unit is compiled without guesses.
const MAX_GUESSING_VERSIONS: u32 = 9;
/// Between two looks at a function whose code is too slight to enter from the interpreter.
const SLIGHT_PATIENCE: u32 = 10_000;
const COMPILER_STACK: usize = 1 << 20;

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
    heat: RefCell<Heat>,
    state: RefCell<State>,
    pub listings: RefCell<Vec<Listing>>,
    machine: OnceCell<Box<Machine>>,
    runtime: Rc<Runtime>,
}

#[derive(Default)]
struct State {
    units: FxHashMap<Unit, History>,
    backend: Option<Backend>,
    pending: Option<Pending>,
    /// All code so far, as an older version may still be running.
    kept: Vec<(Pages, Attachments, Rc<Version>)>,
    code_bytes: usize,
    states_change: Option<bool>,
}

enum Backend {
    Here(Box<Compiler>),
    Worker(Worker),
    Missing,
}

#[derive(Default)]
struct History {
    compiled: Option<Compiled>,
    versions: u32,
    hoisting: Hoisting,
    is_refused: bool,
}

#[derive(Clone)]
struct Compiled {
    code: MachineCode,
    version: Rc<Version>,
    makes_calls: bool,
    is_slight: bool,
}

/// What a unit's code relies on. It does not move.
struct Version {
    arguments: Vec<Reg>,
    misses: Misses,
    literals: Literals,
}

struct Pending {
    version: Rc<Version>,
    /// Whether what it assumes still holds.
    is_wanted: bool,
}

impl Native {
    pub fn new(runtime: Rc<Runtime>, settings: Settings) -> Self {
        let first = if settings.is_eager { EAGER } else { before_start(runtime.program().functions.len()) };
        let heat = RefCell::new(Heat::new(first));
        let (state, listings, machine) = Default::default();
        Self { settings, heat, state, listings, machine, runtime }
    }

    fn machine(&self) -> &Machine {
        self.machine
            .get_or_init(|| Box::new(Machine::new(self.runtime.clone(), self.settings.failing_guards.unwrap_or(0))))
    }

    /// Lets a `Tick` without code pass, with or without feedback. It may have something compiled first.
    fn warm_up(&self, running: &Running, unit: Unit) -> Outcome<u32> {
        let mut heat = self.heat.borrow_mut();
        let mut state = self.state.borrow_mut();
        let mut is_spell = heat.look_at(unit.function);
        if is_spell && state.backend.is_none() {
            // The worker gets ready while the first feedback is collected.
            state.backend = Some(self.start_backend(&mut heat));
            is_spell = heat.look_at(unit.function);
        }
        let patience = heat.thresholds.patience;
        if !is_spell || state.pending.is_some() {
            running.stop_observing();
            return Ok(patience);
        }
        if running.code().observed(unit.function).is_none() && !has_headroom() {
            state.backend = Some(Backend::Missing);
        }
        let is_refused =
            matches!(state.backend, Some(Backend::Missing)) || state.units.get(&unit).is_some_and(|own| own.is_refused);
        if is_refused || !Flow::may_be_compiled(&running.code(), unit.function) {
            running.stop_observing();
            return Ok(u32::MAX);
        }
        running.observe(unit.function)?;
        let is_wanted = |unit: &Unit| state.units.get(unit).is_none_or(|own| own.compiled.is_none() && !own.is_refused);
        let due = heat.due(&running.code(), unit, is_wanted);
        drop(state);
        if let Some(due) = due {
            self.compile(running, due);
        }
        Ok(patience)
    }

    /// This may be deep in a recursion, with little stack left.
    fn compile(&self, running: &Running, unit: Unit) {
        if !has_headroom() {
            self.state.borrow_mut().backend = Some(Backend::Missing);
            return;
        }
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
        let Some(built) = built else {
            history.is_refused = true;
            return;
        };
        running.add_positions(built.positions);

        let misses = Misses { unit, count: Cell::new(0), hoisted: Cell::new(0) };
        let version = Rc::new(Version { arguments: built.arguments, misses, literals: built.literals });
        let mut job = Job {
            graph: built.graph,
            hoisting: if trusts_feedback { history.hoisting } else { Hoisting::None },
            addresses: self.machine().addresses(self.settings.failing_guards.is_some()),
            misses: std::ptr::from_ref(&version.misses).expose_provenance(),
        };
        let output = match state.backend.as_mut().unwrap_or(&mut Backend::Missing) {
            Backend::Worker(worker) => {
                state.pending = Some(Pending { version, is_wanted: true });
                return worker.submit(job);
            }
            Backend::Here(compiler) if self.settings.keeps_listings => {
                let mut clif = String::new();
                let output = compiler.compile(&mut job, |function| clif = function.to_string());
                let optimized = print(&job.graph, &version.literals, &self.runtime).to_string();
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
    fn start_backend(&self, heat: &mut Heat) -> Backend {
        if !has_headroom() {
            return Backend::Missing;
        }
        if !self.settings.is_eager {
            heat.thresholds = WITH_WORKER;
        }
        let stays_here = self.settings.is_eager || self.settings.keeps_listings;
        let has_cores = || std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        if !stays_here {
            if let Some(worker) = (has_cores() && !is_memory_limited()).then(Worker::start).flatten() {
                return Backend::Worker(worker);
            }
            heat.thresholds = WITHOUT_WORKER;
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

    fn install(&self, state: &mut State, version: Rc<Version>, output: Option<Output>) {
        let heap = &self.runtime.heap;
        let unit = version.misses.unit;
        let history = state.units.entry(unit).or_default();
        // Code must leave a program nearly all of its memory.
        let fits = |output: &Output| {
            heap.limit().is_none_or(|limit| state.code_bytes + Pages::bytes_for(&output.code) <= limit / 16)
        };
        let Some(output) = output.filter(fits) else {
            history.is_refused = true;
            return;
        };
        let Some(pages) = Pages::new(heap, &output.code) else {
            history.is_refused = true;
            state.backend = Some(Backend::Missing);
            return;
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
        state.kept.push((pages, output.attachments, version.clone()));
        history.compiled =
            Some(Compiled { code, version, makes_calls: output.makes_calls, is_slight: output.is_slight });
    }

    fn code_of(&self, unit: Unit) -> Option<Compiled> {
        self.state.borrow().units.get(&unit)?.compiled.clone()
    }
}

impl Tier for Native {
    fn patience(&self) -> u32 {
        self.heat.borrow().thresholds.patience
    }

    fn tick(&self, running: &Running, function: FunctionId, header: Header) -> Outcome<()> {
        let unit = Unit { function, header };
        self.collect_output();
        let mut compiled = self.code_of(unit);
        let mut patience = WITH_WORKER.patience;
        if compiled.is_none() {
            patience = self.warm_up(running, unit)?;
            compiled = self.code_of(unit);
        }
        if let Some(Compiled { code, version, makes_calls, is_slight }) = compiled {
            if is_slight && header == Header::ENTRY && !self.settings.is_eager {
                patience = SLIGHT_PATIENCE;
            } else if let Some(room) = self.machine().stack_room(running, makes_calls) {
                // SAFETY: the code was compiled for this `Tick`, with those arguments.
                return unsafe { self.machine().enter(running, code, &version.arguments, room) };
            }
            running.stop_observing();
        }
        running.pass_tick(patience);
        Ok(())
    }

    fn note_miss(&self, running: &Running, function: FunctionId, header: Header) {
        let unit = Unit { function, header };
        self.collect_output();
        let mut state = self.state.borrow_mut();
        let is_busy = state.pending.is_some() || matches!(state.backend, Some(Backend::Missing));
        let Some(history) = state.units.get_mut(&unit).filter(|history| !is_busy && !history.is_refused) else {
            return;
        };
        let Some(misses) = history.compiled.as_ref().map(|compiled| &compiled.version.misses) else { return };
        if history.versions <= MAX_GUESSING_VERSIONS
            && misses.count.get() >= self.heat.borrow().thresholds.misses << (history.versions - 1)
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
        if let Some(pending) = &mut state.pending {
            pending.is_wanted = false;
        }
        for (unit, history) in &mut state.units {
            if history.compiled.take().is_some() {
                self.machine().set_code(unit.function, None);
                history.is_refused |= history.versions > MAX_GUESSING_VERSIONS;
            }
        }
    }
}
