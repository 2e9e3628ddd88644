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

    /// Takes the samples that are due, and says whether there were any. `native` is where the running call is, if
    /// that is native and so not yet among the calls under way.
    #[inline]
    pub fn take_samples(&self, native: Option<Position>) -> bool {
        let Some(positions) = self.runtime.meter.signals.take_samples() else { return false };
        self.with_thread(|thread| {
            let calls = thread.innermost_calls(&|run| self.calls_of_run(run), MAX_SAMPLED_CALLS);
            for position in positions {
                let stack = thread.measures.stack_at(position, &calls, native);
                *thread.measures.samples.entry(stack).or_default() += 1;
            }
        });
        true
    }
}

impl Measures {
    /// None if it is no position of native code.
    fn inlined_at(&self, position: Position) -> &[(FunctionId, Pos)] {
        let nth = position.0.checked_sub(Position::INTERPRETER.0 + 1);
        nth.and_then(|nth| self.positions.get(nth as usize)).map_or(&[], Vec::as_slice)
    }

    /// The stack of a sample that was asked for at a position. Since then, a call may have started.
    fn stack_at(&self, position: Position, calls: &[(FunctionId, Pos)], native: Option<Position>) -> Calls {
        let inlined = self.inlined_at(position);
        let Some(&(sampled, _)) = inlined.first() else { return calls.to_vec() };
        let running = native.map_or(&[][..], |native| self.inlined_at(native));
        if running.first().is_some_and(|&(function, _)| function == sampled) {
            return [calls, inlined].concat();
        }
        if let Some(start) = calls.iter().rposition(|&(function, _)| function == sampled) {
            return [&calls[..start], inlined].concat();
        }
        // The function had returned, and its caller had not yet said where it was.
        [calls, running].concat()
    }
}
