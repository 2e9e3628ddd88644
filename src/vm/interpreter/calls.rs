//! Starts calls, and runs them to their end or to a failure that no handler takes.

use super::{Interpreter, Thread, fast};
use crate::base::FileId;
use crate::link::{BoxId, FunctionId, MemberKind};
use crate::runtime::{Context, Engine, Failure, Host, Outcome, Runtime, State, Val, wrong_arity};
use crate::vm::bytecode::{Dst, Entry, HALT};
use crate::vm::codegen::generate;

/// The interpreter at work for a host.
#[derive(Clone, Copy)]
pub(super) struct Running<'a> {
    pub interpreter: &'a Interpreter,
    pub runtime: &'a Runtime,
    pub host: &'a dyn Host,
}

impl Running<'_> {
    pub fn context(&self) -> Context<'_> {
        Context { runtime: self.runtime, engine: self, host: self.host }
    }

    /// `action` must not run the program's code.
    #[inline(always)]
    pub fn with_thread<T>(&self, action: impl FnOnce(&mut Thread) -> T) -> T {
        action(&mut self.interpreter.thread.borrow_mut())
    }

    /// Starts a call for the running instruction.
    pub fn enter(&self, function: FunctionId, args: &[Val], dst: Dst) -> Outcome<()> {
        let (entry, limit) = (self.entry(function, args)?, self.runtime.call_depth.get());
        self.with_thread(|Thread { code, stack, .. }| stack.enter(code, entry, args, (stack.pc + 1, dst), limit))
    }

    /// A function's bytecode, which is generated at its first call.
    fn entry(&self, id: FunctionId, args: &[Val]) -> Outcome<Entry> {
        let function = self.runtime.program().function(id);
        if args.len() != function.arity() + 1 {
            return Err(Failure::script(wrong_arity(function.name(), function.arity(), args.len().saturating_sub(1))));
        }
        let entry = match self.with_thread(|thread| thread.code.entry(id)) {
            Some(entry) => entry,
            None => {
                let body = generate(self.runtime, &|name| self.host.binding(name), function)?;
                let installed = self.with_thread(|thread| thread.code.install(id, body));
                installed.map_err(|flaw| Failure::script(format!("cannot run `{}`: {flaw}", function.name())))?
            }
        };
        // A direct call of a static box's method does not look at the box, so it is fast only while that is ready.
        let receiver = function.sole_receiver().map(|owner| self.runtime.singleton(owner)).transpose()?;
        let is_ready = receiver.as_ref().and_then(Val::as_object).is_none_or(|object| object.state() == State::Alive);
        self.with_thread(|thread| thread.code.set_open(id, is_ready));
        Ok(entry)
    }

    /// Runs until a return to [`HALT`], or a failure that no handler after the first `outer_handlers` takes.
    fn interpret(&self, outer_handlers: usize) -> Outcome<()> {
        while self.with_thread(|thread| fast::run(thread, self.runtime, self.host)) != HALT {
            let Err(mut failure) = self.run_slow() else { continue };
            self.with_thread(|Thread { code, stack, caught, .. }| {
                failure.trace.get_or_insert_with(|| stack.trace(code));
                if !failure.runs_handlers() || !stack.unwind(outer_handlers) {
                    return Err(failure);
                }
                *caught = Some(failure);
                Ok(())
            })?;
        }
        Ok(())
    }
}

impl Engine for Running<'_> {
    fn call(&self, function: FunctionId, args: &[Val]) -> Outcome<Val> {
        let (entry, limit) = (self.entry(function, args)?, self.runtime.call_depth.get());
        let mark = self.with_thread(|Thread { code, stack, .. }| stack.enter_nested(code, entry, args, limit))?;
        let run = || self.interpret(mark.handlers);
        let outcome = if mark.pc == HALT { run() } else { self.runtime.heap.with_stack_room(run) };
        let result = self.with_thread(|Thread { code, stack, .. }| stack.leave_nested(code, mark));
        outcome.map(|()| result)
    }

    fn current_file(&self) -> Outcome<FileId> {
        let running = self.with_thread(|Thread { code, stack, .. }| (stack.pc != HALT).then(|| code.origin(stack.pc)));
        Ok(running.map_or(FileId::default(), |origin| self.runtime.program().functions[origin.function].file))
    }

    fn recheck_static_box(&self, id: BoxId) {
        for member in self.runtime.program().boxes.members_of(id) {
            if let MemberKind::Function(function) = member.kind {
                self.with_thread(|thread| thread.code.set_open(function, false));
            }
        }
    }
}
