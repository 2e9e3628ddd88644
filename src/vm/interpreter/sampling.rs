//! Finds the calls under way, for the samples of a CPU profile and the sites of a heap profile.

use std::cell::Cell;
use std::rc::Rc;

use super::measures::{Calls, Measures};
use super::running::{Interpreter, Running};
use super::stack::CallsOfRun;
use super::thread::Thread;
use crate::base::Pos;
use crate::link::FunctionId;
use crate::runtime::Position;
use crate::vm::bytecode::Code;

/// A sample has the innermost calls, up to this many.
const MAX_SAMPLED_CALLS: usize = 128;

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
            let calls = thread
                .upgrade()
                .and_then(|thread| Some(thread.try_borrow().ok()?.innermost_calls(&|_| Vec::new(), most)));
            calls.unwrap_or_default()
        }
    }
}

impl Thread {
    fn innermost_calls(&self, calls_of_run: CallsOfRun, most: usize) -> Calls {
        let mut calls = calls_at(&self.code, self.stack.calls(calls_of_run).rev().take(most));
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
            let calls = thread.innermost_calls(&|run| self.calls_of_run(run), MAX_SAMPLED_CALLS);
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
