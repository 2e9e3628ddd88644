//! The interpreter's state, and how calls, failures and limits change it.

mod cache;
mod display;
mod fast;
mod objects;
mod slow;

use std::io::{BufWriter, Write};
use std::mem;

use rustc_hash::FxHashMap;

use super::bytecode::{Code, Dst, Entry, HALT, Reg};
use super::embed::Limits;
use super::error::{Failure, Outcome, RuntimeErrorKind, Trace, wrong_arity};
use super::host_value::Value;
use super::library::Builtin;
use super::value::{Kind, MAX_STRING_BYTES, Text, Val};
use super::world::World;
use crate::base::Symbol;
use crate::mir::{FunctionId, Program};
use cache::MemberCache;

/// The most registers of all frames together. It keeps their offsets within 32 bits.
const MAX_STACK: usize = (1 << 30) / size_of::<Val>();

pub(super) type HostFunction<'h> = Box<dyn FnMut(&[Value]) -> Result<Value, String> + 'h>;

/// What the host has given a VM.
pub(super) struct Host<'h> {
    pub output: BufWriter<Box<dyn Write + 'h>>,
    pub flushes_lines: bool,
    pub error_output: Box<dyn Write + 'h>,
    pub args: Vec<String>,
    pub grants_files: bool,
    pub grants_environment: bool,
    /// What `env.set` has set.
    pub variables: Val,
    pub functions: Vec<HostFunction<'h>>,
}

pub(super) struct Machine<'h> {
    code: Code,
    /// The registers of all frames. It never shrinks, and every frame that has started fits in it. What lies past
    /// the running frame is left over from finished calls, and goes when it is overwritten.
    stack: Vec<Val>,
    /// The running instruction, and where its frame starts.
    pc: usize,
    base: usize,
    frames: Vec<Frame>,
    handlers: Vec<Handler>,
    /// The instructions that wait for a nested run, one for each frame that returns to [`HALT`].
    suspended: Vec<usize>,
    /// The failure that the running handler is about to take.
    pub caught: Option<Box<Failure>>,
    members: MemberCache,
    builtins: FxHashMap<(Kind, Symbol), &'static Builtin>,
    /// Reused for the operands of slow instructions.
    scratch: Vec<Val>,
    limits: Limits,
    steps_left: u64,
    /// The heap's debt at which the memory in use is measured again.
    debt_allowed: usize,
    pub host: Host<'h>,
    pub world: World,
}

/// Without a memory limit, finished frames are swept each time that about this much has been allocated.
const SWEEP_BYTES: usize = 1 << 20;

/// How to go on in a caller.
#[derive(Clone, Copy)]
struct Frame {
    resume: u32,
    /// Where its frame starts in the stack.
    base: Reg,
    dst: Dst,
}

struct Handler {
    pc: usize,
    base: usize,
    depth: usize,
}

impl<'h> Machine<'h> {
    pub fn new(program: &Program) -> Self {
        let world = World::new(program);
        Self {
            code: Code::new(program.0.functions.len()),
            stack: Vec::new(),
            pc: HALT,
            base: 0,
            frames: Vec::new(),
            handlers: Vec::new(),
            suspended: Vec::new(),
            caught: None,
            members: MemberCache::default(),
            builtins: FxHashMap::default(),
            scratch: Vec::new(),
            limits: Limits::default(),
            steps_left: u64::MAX,
            debt_allowed: SWEEP_BYTES,
            host: Host {
                output: BufWriter::with_capacity(0, Box::new(std::io::sink())),
                flushes_lines: false,
                error_output: Box::new(std::io::sink()),
                args: Vec::new(),
                grants_files: false,
                grants_environment: false,
                variables: world.heap.map(Default::default()),
                functions: Vec::new(),
            },
            world,
        }
    }

    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
        self.debt_allowed = limits.memory.map_or(SWEEP_BYTES, |_| 0);
        self.world.metered = limits.steps.is_some() || limits.memory.is_some();
        self.forget_code();
    }

    /// Drops the bytecode, which depends on the limits and the host's functions.
    pub fn forget_code(&mut self) {
        self.code = Code::new(self.world.program.0.functions.len());
        self.rewind();
    }

    /// Readies the machine for a call from the host, even if a host function has panicked in the last.
    pub fn rewind(&mut self) {
        (self.pc, self.base) = (HALT, 0);
        self.frames.clear();
        self.handlers.clear();
        self.suspended.clear();
        self.steps_left = self.limits.steps.unwrap_or(u64::MAX);
    }

    /// Runs a function to its end, from the host or in the middle of an instruction. `args` starts with `me`.
    pub fn call(&mut self, function: FunctionId, args: &[Val]) -> Outcome<Val> {
        let (pc, base, depth, handlers) = (self.pc, self.base, self.frames.len(), self.handlers.len());
        let callee = self.top();
        self.enter(function, args, HALT, Dst(self.code.origin(pc).top.0))?;
        self.suspended.push(pc);
        let outcome = if pc == HALT { self.interpret(handlers) } else { with_stack_room(|| self.interpret(handlers)) };
        if outcome.is_err() {
            self.clear_stack(callee);
        }
        self.suspended.pop();
        self.frames.truncate(depth);
        self.handlers.truncate(handlers);
        (self.pc, self.base) = (pc, base);
        outcome.map(|()| mem::take(&mut self.stack[callee]))
    }

    /// Runs until a return to [`HALT`], or a failure that no handler after the first `outer_handlers` takes.
    fn interpret(&mut self, outer_handlers: usize) -> Outcome<()> {
        loop {
            self.run_fast();
            if self.pc == HALT {
                return Ok(());
            }
            let Err(mut failure) = self.run_slow() else { continue };
            failure.trace.get_or_insert_with(|| self.trace());
            let is_handled = failure.runs_handlers() && self.handlers.len() > outer_handlers;
            let Some(handler) = self.handlers.pop_if(|_| is_handled) else { return Err(failure) };
            self.clear_stack(handler.base + self.code.origin(handler.pc).top.0.index());
            self.frames.truncate(handler.depth);
            (self.pc, self.base, self.caught) = (handler.pc, handler.base, Some(failure));
        }
    }

    /// Starts a call whose result goes to `dst`, after which the running frame goes on at `resume`.
    fn enter(&mut self, function: FunctionId, args: &[Val], resume: usize, dst: Dst) -> Outcome<()> {
        let entry = self.entry(function)?;
        if args.len() != entry.params as usize {
            let name = self.world.program.0.function(function).name();
            return Err(Failure::script(wrong_arity(name, entry.params - 1, args.len().saturating_sub(1))));
        }
        let callee = self.top();
        let end = callee + entry.top.0.index();
        if self.frames.len() >= self.limits.call_depth || end > MAX_STACK {
            return Err(too_deep(self.frames.len()));
        }
        if end > self.stack.len() {
            // Growing by less than the vector does leaves the rest of its pages untouched.
            let len = (end + self.stack.len() / 8 + 256).min(MAX_STACK);
            self.reserve((len - self.stack.len()) * size_of::<Val>())?;
            self.stack.resize(len, Val::NULL);
        }
        self.stack[callee..][..args.len()].clone_from_slice(args);
        self.frames.push(Frame { resume: resume as u32, base: Reg::new(self.base), dst });
        (self.pc, self.base) = (entry.pc as usize, callee);
        Ok(())
    }

    /// A function's bytecode, which is generated at its first call.
    fn entry(&mut self, id: FunctionId) -> Outcome<Entry> {
        if let Some(entry) = self.code.entry(id) {
            return Ok(entry);
        }
        let program = self.world.program.clone();
        let function = program.0.function(id);
        let body = super::codegen::generate(&mut self.world, function);
        self.code.install(id, body).map_err(|flaw| Failure::script(format!("cannot run `{}`: {flaw}", function.name())))
    }

    /// The end of the running frame.
    fn top(&self) -> usize {
        self.base + self.code.origin(self.pc).top.0.index()
    }

    /// Drops the values from `start` to the end of the running frame.
    fn clear_stack(&mut self, start: usize) {
        let end = self.top().max(start);
        self.stack[start..end].fill(Val::NULL);
    }

    fn trace(&self) -> Trace {
        let mut suspended = self.suspended.iter().rev();
        let callers = self.frames.iter().rev().map(|frame| match frame.resume as usize {
            HALT => suspended.next().copied().unwrap_or(HALT),
            resume => resume - 1,
        });
        let calls = std::iter::once(self.pc).chain(callers).filter(|&pc| pc != HALT).map(|pc| self.code.origin(pc));
        let calls: Vec<_> = calls.map(|origin| (origin.function, origin.pos)).take(Trace::MAX_CALLS).collect();
        Trace { depth: self.frames.len().max(calls.len()), calls }
    }

    /// Counts a loop trip or a call.
    fn step(&mut self) -> Outcome<()> {
        let Some(left) = self.steps_left.checked_sub(1) else {
            let message = format!("the program exceeded its limit of {} steps", self.limits.steps.unwrap_or(u64::MAX));
            return Err(Failure::new(RuntimeErrorKind::StepLimit, message));
        };
        self.steps_left = left;
        self.reserve(0)
    }

    /// Asks for memory before allocating it. No collection may be borrowed for writing meanwhile.
    #[inline]
    pub fn reserve(&mut self, bytes: usize) -> Outcome<()> {
        self.world.heap.charge(bytes);
        if self.world.heap.debt.get() > self.debt_allowed { self.measure(bytes) } else { Ok(()) }
    }

    pub fn reserve_string(&mut self, bytes: usize) -> Outcome<()> {
        self.reserve(bytes)?;
        match bytes {
            ..=MAX_STRING_BYTES => Ok(()),
            _ => Err(Failure::script(format!("a string may not be longer than {MAX_STRING_BYTES} bytes"))),
        }
    }

    /// Frees what finished frames still hold, as a return does not. Then checks the memory in use, with `wanted`
    /// bytes more, against the limit.
    #[cold]
    fn measure(&mut self, wanted: usize) -> Outcome<()> {
        let top = self.top();
        self.stack[top..].fill(Val::NULL);
        let Some(limit) = self.limits.memory else {
            self.world.heap.debt.set(0);
            self.debt_allowed = SWEEP_BYTES.max(size_of_val(&self.stack[..]));
            return Ok(());
        };
        let strings: usize = self.stack.iter().filter_map(Val::as_text).map(Text::footprint).sum();
        let frames = size_of_val(&self.stack[..]) + size_of_val(&self.frames[..]) + size_of_val(&self.handlers[..]);
        let Some(room) = limit.checked_sub((self.world.heap.measure() + strings + frames).saturating_add(wanted))
        else {
            let message = format!("the program exceeded its limit of {limit} bytes of memory");
            return Err(Failure::new(RuntimeErrorKind::MemoryLimit, message));
        };
        self.world.heap.debt.set(0);
        // The floor keeps the time spent here in proportion to what the program allocates.
        self.debt_allowed = room.max(limit / 16);
        Ok(())
    }
}

#[cold]
fn too_deep(depth: usize) -> Box<Failure> {
    Failure::new(RuntimeErrorKind::DepthLimit, format!("calls are nested too deeply (more than {depth})"))
}

/// Runs code that recurses on the native stack, on a new piece of stack if this one is nearly used up.
pub(super) fn with_stack_room<T>(action: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, action)
}
