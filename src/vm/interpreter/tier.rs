//! What the interpreter offers to a tier that runs hot code in its place.
//!
//! A tier takes over the running frame at a `Tick`. That frame then stands for a *run* of the tier's calls, until the
//! tier returns its result, fails, or hands the calls back as frames.

use std::cell::Ref;

use super::running::Running;
use super::stack::{Stack, release};
use super::thread::Thread;
use crate::link::FunctionId;
use crate::runtime::{Failure, Outcome, Position, Val};
use crate::vm::bytecode::{Code, Header, Instr, Reg};
use crate::vm::codegen::Instrumentation;

/// A frame that a tier hands back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FrameLayout {
    pub function: FunctionId,
    /// Where it goes on. All but the innermost frame wait at a call.
    pub pc: usize,
    /// Those that are live.
    pub registers: Vec<Reg>,
    /// The handlers that protect it, the outermost first.
    pub handlers: Vec<usize>,
}

impl Running<'_> {
    pub fn code(&self) -> Ref<'_, Code> {
        Ref::map(self.interpreter.thread.borrow(), |thread| &thread.code)
    }

    /// Goes on after the running `Tick`, which lets control pass this many more times.
    pub fn pass_tick(&self, patience: u32) {
        self.with_thread(|Thread { code, stack, .. }| {
            if let Instr::Tick { left, .. } = &code.instrs()[stack.pc] {
                left.set(patience);
            }
            stack.pc += 1;
        });
    }

    /// Moves the running frame to the same `Tick` in bytecode that collects feedback, as later calls will use it.
    pub fn observe(&self, function: FunctionId) -> Outcome<()> {
        if self.code().observed(function).is_none() {
            self.generate(function, Instrumentation::Feedback)?;
        }
        self.choose_version(true);
        Ok(())
    }

    /// Moves it back to the bytecode that does not.
    pub fn stop_observing(&self) {
        self.choose_version(false);
    }

    fn choose_version(&self, has_feedback: bool) {
        self.with_thread(|Thread { code, stack, .. }| {
            stack.pc = code.choose_version(stack.pc, has_feedback).unwrap_or(stack.pc);
        });
    }

    /// Tells the tier that the code for a function or a loop has guessed wrong.
    pub fn note_miss(&self, function: FunctionId, header: Header) {
        if let Some(tier) = self.tier() {
            tier.note_miss(self, function, header);
        }
    }

    /// How many more calls may start.
    pub fn depth_left(&self) -> usize {
        self.with_thread(|Thread { stack, .. }| {
            stack.frames_allowed(self.runtime.call_depth.get()).saturating_sub(stack.frames.len())
        })
    }

    /// Takes the running frame over, with the values of these registers. Its own handlers end.
    pub fn begin_run(&self, registers: &[Reg], mut take: impl FnMut(Val)) -> Outcome<()> {
        self.with_thread(|Thread { code, stack, .. }| {
            stack.begin_run()?;
            let frame = &mut stack.registers[stack.base..];
            registers.iter().for_each(|register| take(frame[register.index()].replace(Val::NULL)));
            // Until a function has begun, even the registers that count as live hold what earlier calls have left.
            release(&mut frame[..code.origin(stack.pc).top.0.index()]);
            Ok(())
        })
    }

    /// Says how many calls the newest run has under way, before it lets the interpreter or the runtime work.
    pub fn set_run_depth(&self, calls: usize) {
        self.with_thread(|thread| thread.stack.set_run_depth(calls));
    }

    /// With a result, the frame that the run stood for returns it.
    pub fn end_run(&self, result: Option<Val>) {
        self.runtime.meter.signals.move_to(Position::INTERPRETER);
        self.with_thread(|Thread { stack, .. }| {
            stack.end_run();
            if let Some(result) = result {
                stack.leave(result);
            }
        });
    }

    /// Makes the running frame the first of these, and starts the others.
    pub fn resume(&self, frames: &[FrameLayout], values: impl Iterator<Item = Val>) -> Outcome<()> {
        self.with_thread(|Thread { code, stack, .. }| restore(code, stack, frames, values))
    }

    /// Runs these frames to the end of the first, for a caller in the tier. They may begin by raising a failure.
    pub fn finish(
        &self,
        frames: &[FrameLayout],
        values: impl Iterator<Item = Val>,
        failure: Option<Box<Failure>>,
    ) -> Outcome<Val> {
        let entry = self.code().entry(frames[0].function).expect("compiled code comes from bytecode");
        self.run_nested(|| {
            let mark =
                self.with_thread(|Thread { code, stack, .. }| stack.enter_nested(code, entry, &[], usize::MAX))?;
            Ok((mark, self.resume(frames, values).err().or(failure)))
        })
    }
}

fn restore(
    code: &Code,
    stack: &mut Stack,
    frames: &[FrameLayout],
    mut values: impl Iterator<Item = Val>,
) -> Outcome<()> {
    for (nth, frame) in frames.iter().enumerate() {
        if nth > 0 {
            let entry = code.entry(frame.function);
            let dst = code.instrs()[stack.pc].result();
            let (entry, dst) = entry.zip(dst).expect("an outer frame waits at a call");
            stack.enter(code, entry, &[], (stack.pc + 1, dst), usize::MAX)?;
        }
        stack.pc = frame.pc;
        for (register, value) in frame.registers.iter().zip(&mut values) {
            stack.registers[stack.base + register.index()].set(value);
        }
        frame.handlers.iter().try_for_each(|&handler| stack.protect(handler))?;
    }
    Ok(())
}
