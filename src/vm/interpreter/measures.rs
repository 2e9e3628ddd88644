//! What the interpreter collects for profiles: call stacks at samples, and the work of each function.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::calls::Running;
use super::{Interpreter, Thread, Tier};
use crate::base::{Pos, index_of};
use crate::link::FunctionId;
use crate::runtime::{Measure, Meter, Position, Runtime};
use crate::vm::bytecode::Code;

/// A step that a built-in takes counts as this many instructions.
const WORK_PER_STEP: u64 = 16;
/// A sample has the innermost calls, up to this many.
const MAX_SAMPLED_CALLS: usize = 128;

/// Calls under way, the outermost first.
pub(crate) type Calls = Vec<(FunctionId, Pos)>;

#[derive(Default)]
pub(super) struct Measures {
    /// How often each stack has been sampled.
    pub samples: FxHashMap<Calls, u64>,
    /// The inlined calls that each position of native code stands for, after those that are no such position.
    positions: Vec<Calls>,
    pub work: Work,
}

#[derive(Default)]
pub(super) struct Work {
    by_function: Box<[Cell<u64>]>,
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

fn calls_at(code: &Code, pcs: impl Iterator<Item = usize>) -> Calls {
    pcs.map(|pc| (code.origin(pc).function, code.origin(pc).pos)).collect()
}

impl Interpreter {
    pub fn samples(&self) -> Vec<(Calls, u64)> {
        self.thread.borrow().measures.samples.iter().map(|(calls, &count)| (calls.clone(), count)).collect()
    }

    /// By function.
    pub fn work(&self) -> Vec<u64> {
        self.thread.borrow().measures.work.by_function.iter().map(Cell::get).collect()
    }

    /// Something that gives the innermost calls under way, or none while the interpreter is changing its own stack.
    pub fn call_finder(&self, most: usize) -> impl Fn() -> Calls + use<> {
        let thread = Rc::downgrade(&self.thread);
        move || {
            let calls = thread.upgrade().and_then(|thread| Some(thread.try_borrow().ok()?.innermost_calls(None, most)));
            calls.unwrap_or_default()
        }
    }
}

impl Thread {
    fn innermost_calls(&self, tier: Option<&dyn Tier>, most: usize) -> Calls {
        let mut calls = calls_at(&self.code, self.stack.calls(tier).rev().take(most));
        calls.reverse();
        calls
    }
}

impl Running<'_> {
    /// The first number that the next positions of native code get.
    pub fn next_position(&self) -> Position {
        Position(Position::INTERPRETER.0 + 1 + self.with_thread(|thread| thread.measures.positions.len() as u32))
    }

    /// Adds positions, each given by the instructions that its inlined calls are at.
    pub fn add_positions(&self, positions: Vec<Vec<usize>>) {
        self.with_thread(|Thread { code, measures, .. }| {
            measures.positions.extend(positions.into_iter().map(|pcs| calls_at(code, pcs.into_iter())));
        });
    }

    /// Takes the samples that are due, and says whether there were any. `unlisted` is the function of the running
    /// call, if that is native and so not yet among the calls.
    #[inline]
    pub fn take_samples(&self, unlisted: Option<FunctionId>) -> bool {
        let Some(positions) = self.runtime.meter.signals.take_samples() else { return false };
        self.with_thread(|thread| {
            let calls = thread.innermost_calls(self.tier(), MAX_SAMPLED_CALLS);
            let Measures { samples, positions: known, .. } = &mut thread.measures;
            for position in positions {
                let inlined =
                    position.0.checked_sub(Position::INTERPRETER.0 + 1).and_then(|nth| known.get(nth as usize));
                *samples.entry(stack_at(&calls, inlined.map_or(&[], Vec::as_slice), unlisted)).or_default() += 1;
            }
        });
        true
    }
}

/// The stack when native code was at a position. Since then it may have started a call, but has not returned.
fn stack_at(calls: &[(FunctionId, Pos)], inlined: &[(FunctionId, Pos)], unlisted: Option<FunctionId>) -> Calls {
    let compiled = inlined.first().map(|&(function, _)| function).filter(|&function| Some(function) != unlisted);
    let start = calls.iter().rposition(|&(function, _)| Some(function) == compiled).unwrap_or(calls.len());
    [&calls[..start], inlined].concat()
}
