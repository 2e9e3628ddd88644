//! Starts calls, and runs them to their end or to a failure that no handler takes.

use super::fast;
use super::running::Running;
use super::stack::Mark;
use super::thread::Thread;
use crate::base::{FileId, index_of, wrong_arity};
use crate::link::{BoxId, FunctionId, MemberKind};
use crate::runtime::{Engine, Failure, Outcome, Position, State, Val};
use crate::vm::bytecode::{Dst, Entry, HALT};
use crate::vm::codegen::{Instrumentation, generate};

impl Running<'_> {
    /// Starts a call for the running instruction.
    pub(super) fn enter(&self, function: FunctionId, args: &[Val], dst: Dst) -> Outcome<()> {
        let entry = self.entry(function, args)?;
        let limit = self.runtime.call_depth.get();
        self.with_thread(|Thread { code, stack, .. }| stack.enter(code, entry, args, (stack.pc + 1, dst), limit))
    }

    #[inline(always)]
    fn entry(&self, id: FunctionId, args: &[Val]) -> Outcome<Entry> {
        let entry = self.interpreter.thread.borrow().code.entries()[index_of(id)];
        if entry.params as usize == args.len() { Ok(entry) } else { self.open(id, args) }
    }

    /// Checks a call that the hot loop may not make by itself. A function's first call generates its bytecode.
    #[inline(never)]
    fn open(&self, id: FunctionId, args: &[Val]) -> Outcome<Entry> {
        let function = self.runtime.program().function(id);
        if args.len() != function.arity() + 1 {
            return Err(Failure::script(wrong_arity(function.name(), function.arity(), args.len().saturating_sub(1))));
        }
        let entry = match self.with_thread(|thread| thread.code.entry(id)) {
            Some(entry) => entry,
            None => {
                let ticks = self.tier().map(|tier| Instrumentation::Ticks(tier.patience()));
                self.generate(id, ticks.unwrap_or(Instrumentation::None))?
            }
        };
        // A direct call of a static box's method does not look at the box, so it is fast only while that is ready.
        let receiver = function.sole_receiver().map(|owner| self.runtime.singleton(owner)).transpose()?;
        let is_ready = receiver.as_ref().and_then(Val::as_object).is_none_or(|object| object.state() == State::Alive);
        self.with_thread(|thread| thread.code.set_open(id, is_ready));
        Ok(entry)
    }

    pub(super) fn generate(&self, id: FunctionId, instrumentation: Instrumentation) -> Outcome<Entry> {
        let function = self.runtime.program().function(id);
        let bindings = |name: &str| self.host.binding(name);
        let body = self.runtime.heap.uncharged(|| generate(self.runtime, &bindings, function, instrumentation))?;
        let installed = self.with_thread(|thread| thread.code.install(id, body));
        installed.map_err(|flaw| Failure::script(format!("cannot run `{}`: {flaw}", function.name())))
    }

    /// Runs a function to its end, like [`Engine::call`], but takes the arguments from the caller.
    pub fn hand_over(&self, function: FunctionId, args: &mut [Val]) -> Outcome<Val> {
        self.run_nested(|| {
            let mark = self.enter_nested(function, args)?;
            args.fill(Val::NULL);
            Ok((mark, None))
        })
    }

    #[inline(always)]
    fn enter_nested(&self, function: FunctionId, args: &[Val]) -> Outcome<Mark> {
        let entry = self.entry(function, args)?;
        let limit = self.runtime.call_depth.get();
        self.with_thread(
            #[inline(always)]
            |Thread { code, stack, .. }| stack.enter_nested(code, entry, args, limit),
        )
    }

    /// Starts a nested call, which may begin by raising a failure, and runs it to its end.
    #[inline(always)]
    pub(super) fn run_nested(&self, start: impl FnOnce() -> Outcome<(Mark, Option<Box<Failure>>)>) -> Outcome<Val> {
        // Making room may sweep the frames, which would take the operands of the new one's first instruction for dead.
        if self.interpreter.thread.borrow().stack.pc == HALT {
            self.run_here(start)
        } else {
            self.runtime.heap.with_stack_room(
                #[inline(always)]
                || self.run_here(start),
            )
        }
    }

    #[inline(always)]
    fn run_here(&self, start: impl FnOnce() -> Outcome<(Mark, Option<Box<Failure>>)>) -> Outcome<Val> {
        let (mark, failure) = start()?;
        let position = self.runtime.meter.signals.move_to(Position::INTERPRETER);
        let is_done = failure.is_none() && self.run_fast() == HALT;
        let outcome = if is_done { Ok(()) } else { self.go_on(failure, mark.handlers) };
        self.runtime.meter.signals.move_to(position);
        let Thread { code, stack, .. } = &mut *self.interpreter.thread.borrow_mut();
        let result = stack.leave_nested(code, mark);
        outcome.map(|()| result)
    }

    #[inline(always)]
    fn run_fast(&self) -> usize {
        fast::run(&mut self.interpreter.thread.borrow_mut(), self.runtime, self.host)
    }

    /// Goes on from a failure, or else from an instruction that the hot loop has declined. It runs until a return to
    /// [`HALT`], or a failure that no handler after the first `outer_handlers` takes.
    #[inline(never)]
    fn go_on(&self, mut failure: Option<Box<Failure>>, outer_handlers: usize) -> Outcome<()> {
        loop {
            if let Some(failure) = failure.take().or_else(|| self.run_slow().err()) {
                self.raise(failure, outer_handlers)?;
            }
            if self.run_fast() == HALT {
                return Ok(());
            }
        }
    }

    /// Goes to the handler of a failure, unless that is among the first `outer_handlers`.
    fn raise(&self, failure: Box<Failure>, outer_handlers: usize) -> Outcome<()> {
        self.note_diversion();
        let failure = self.traced(failure);
        self.with_thread(|Thread { stack, caught, .. }| {
            if !failure.runs_handlers() || !stack.unwind(outer_handlers) {
                return Err(failure);
            }
            *caught = Some(failure);
            Ok(())
        })
    }

    /// Gives a new failure the calls under way.
    pub fn traced(&self, mut failure: Box<Failure>) -> Box<Failure> {
        if failure.trace.is_none() {
            failure.trace =
                Some(self.with_thread(|Thread { code, stack, .. }| stack.trace(code, &|run| self.calls_of_run(run))));
        }
        failure
    }

    /// Notes that the running instruction has needed more than an [attempt](crate::runtime::Runtime::attempt) can do.
    #[inline(always)]
    fn note_diversion(&self) {
        let Thread { code, stack, .. } = &*self.interpreter.thread.borrow();
        if let Some(site) = code.site(stack.pc) {
            site.was_diverted.set(true);
        }
    }
}

impl Engine for Running<'_> {
    fn call(&self, function: FunctionId, args: &[Val]) -> Outcome<Val> {
        self.note_diversion();
        self.run_nested(
            #[inline(always)]
            || Ok((self.enter_nested(function, args)?, None)),
        )
    }

    fn refuse_attempt(&self) -> Outcome<()> {
        self.note_diversion();
        Ok(())
    }

    fn current_file(&self) -> Outcome<FileId> {
        self.note_diversion();
        let running = self.with_thread(|Thread { code, stack, .. }| {
            Some(code.origin(stack.calls(&|run| self.calls_of_run(run)).next_back()?))
        });
        Ok(running.map_or(FileId::default(), |origin| self.runtime.program().functions[origin.function].file))
    }

    fn recheck_static_box(&self, id: BoxId) {
        if let Some(tier) = self.tier() {
            tier.discard_code();
        }
        for member in self.runtime.program().boxes.members_of(id) {
            if let MemberKind::Function(function) = member.kind {
                self.with_thread(|thread| thread.code.set_open(function, false));
            }
        }
    }
}
