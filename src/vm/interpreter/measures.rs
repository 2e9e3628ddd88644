//! What the interpreter collects for profiles: call stacks at samples, and the work of each function.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use crate::base::{Pos, index_of};
use crate::link::FunctionId;
use crate::runtime::{Measure, Meter, Runtime};

/// A step that a built-in takes counts as this many instructions.
const WORK_PER_STEP: u64 = 16;

/// Calls under way, the outermost first.
pub(crate) type Calls = Vec<(FunctionId, Pos)>;

#[derive(Default)]
pub(super) struct Measures {
    /// How often each stack has been sampled.
    pub samples: FxHashMap<Calls, u64>,
    /// The inlined calls that each position of native code stands for, after those that are no such position.
    pub positions: Vec<Calls>,
    pub work: Work,
}

#[derive(Default)]
pub(super) struct Work {
    pub by_function: Box<[Cell<u64>]>,
    /// The function that has last counted, and the steps that were left then.
    last: Cell<(usize, u64)>,
}

impl Measures {
    pub fn new(runtime: &Runtime) -> Self {
        let mut measures = Self::default();
        if runtime.meter.measure.get() == Measure::Work {
            measures.work.by_function = vec![Cell::new(0); runtime.program().functions.len()].into();
        }
        measures
    }
}

impl Work {
    /// Adds instructions to a function, and what built-ins have done since the last count to the function of that.
    #[inline]
    pub fn count(&self, function: FunctionId, instructions: u32, meter: &Meter) {
        let (before, steps) = self.last.replace((index_of(function), meter.steps_left.get()));
        let add = |function: usize, work: u64| self.by_function[function].update(|sum| sum.saturating_add(work));
        add(before, steps.saturating_sub(meter.steps_left.get()).saturating_mul(WORK_PER_STEP));
        add(index_of(function), instructions.into());
    }
}
