//! Decides which functions collect feedback, and what is due to be compiled.
//!
//! Feedback slows the interpreter down, so it is collected in spells. A function that has got warm starts one, and the
//! functions that run during it, its callees above all, take part.

use rustc_hash::FxHashMap;

use crate::link::FunctionId;
use crate::optimize::{Flow, Unit};
use crate::vm::bytecode::{Code, Header};

/// In calls and loop trips, but for the misses.
#[derive(Clone, Copy)]
pub(super) struct Thresholds {
    /// Between two looks at a function.
    pub patience: u32,
    /// Before a function starts a spell.
    warm: u32,
    /// With feedback, before it is compiled.
    hot: u32,
    /// Before its first version is replaced.
    pub misses: u32,
}

pub(super) const EAGER: Thresholds = Thresholds { patience: 0, warm: 0, hot: 2, misses: 1 };
pub(super) const WITH_WORKER: Thresholds = Thresholds { patience: 47, warm: 1_500, hot: 600, misses: 16 };
/// The program waits for the compiler, so a function must first have taken about as long as compiling it will.
pub(super) const WITHOUT_WORKER: Thresholds = Thresholds { warm: 40_000, misses: 200, ..WITH_WORKER };

/// Starting the back end costs a run about a millisecond, which the many short runs of a large program would not get
/// back. Such a program waits in proportion to the time that it took to compile, so a long run loses little by it.
pub(super) fn before_start(functions: usize) -> Thresholds {
    const WAIT_PER_FUNCTION: usize = 64;
    let warm = (WITH_WORKER.warm as usize).max(WAIT_PER_FUNCTION * functions).min(WITHOUT_WORKER.warm as usize);
    Thresholds { warm: warm as u32, ..WITH_WORKER }
}

pub(super) struct Heat {
    pub thresholds: Thresholds,
    functions: FxHashMap<FunctionId, Counts>,
    /// What is left of the spell.
    spell: u32,
}

#[derive(Default)]
struct Counts {
    total: u32,
    observed: u32,
    /// The observed loop trips since the function was last called, and how often it had been called then.
    trips: u32,
    calls: u32,
}

impl Heat {
    pub fn new(thresholds: Thresholds) -> Self {
        Self { thresholds, functions: FxHashMap::default(), spell: 0 }
    }

    /// Counts a look at a function, and says whether there is a spell.
    pub fn look_at(&mut self, function: FunctionId) -> bool {
        let Thresholds { patience, warm, hot, .. } = self.thresholds;
        let counts = self.functions.entry(function).or_default();
        counts.total = counts.total.saturating_add(patience + 1);
        self.spell = if counts.total >= warm { 2 * hot } else { self.spell.saturating_sub(patience + 1) };
        self.spell > 0
    }

    /// Counts a look at a function that collects feedback, and gives what is due among the units that are wanted.
    pub fn due(
        &mut self,
        code: &Code,
        Unit { function, header }: Unit,
        is_wanted: impl Fn(&Unit) -> bool,
    ) -> Option<Unit> {
        let Thresholds { patience, warm, hot, .. } = self.thresholds;
        let counts = self.functions.get_mut(&function)?;
        let body = code.observed(function)?;
        let calls = code.count(body.range().start);
        counts.observed = counts.observed.saturating_add(patience + 1);
        counts.trips = if counts.calls == calls { counts.trips.saturating_add(patience + 1) } else { 0 };
        counts.calls = calls;
        if counts.total < warm || counts.observed < hot {
            return None;
        }
        // Of a function's first call, only the part before its hot loop has run.
        let whole = Unit { function, header: Header::ENTRY };
        let has_returned = calls > u32::from(header != Header::ENTRY);
        if has_returned && is_wanted(&whole) {
            return Some(whole);
        }
        if header == Header::ENTRY || counts.trips < hot / 2 {
            return None;
        }
        counts.trips = 0;
        // A loop around this one that has made some trips will soon make the next, and takes this one in.
        let start = body.tick(header)?;
        let flow = Flow::of(code, function);
        let around = flow.iter().flat_map(|flow| flow.loops_around(start)).filter(|own| code.count(own.start) >= 4);
        let headers = around.filter_map(|own| Some(code.tick_at(own.start)?.1)).chain([header]);
        headers.map(|header| Unit { function, header }).find(is_wanted)
    }
}
