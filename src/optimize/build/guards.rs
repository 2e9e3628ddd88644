//! Guards, and the snapshots that their exits go back to.

use super::{Arg, Builder};
use crate::base::CompareOp;
use crate::optimize::ir::{Cause, End, Exit, Op, Type, Value};
use crate::runtime::Types;
use crate::vm::FrameLayout;
use crate::vm::bytecode::Reg;

impl Builder<'_> {
    /// The frame at hand as it is at an instruction, without a register that is about to be written.
    pub(super) fn frame_at(&self, pc: usize, written: Option<Reg>) -> (FrameLayout, Vec<Value>) {
        let frame = &self.frame;
        let handlers = frame.flow.handlers(self.facts.code, pc);
        let is_needed = |&register: &Reg| Some(register) != written || !handlers.is_empty();
        let registers: Vec<_> = frame.body.live_after(pc).filter(is_needed).collect();
        let values = registers.iter().map(|register| frame.registers[register.index()]).collect();
        (FrameLayout { function: frame.function, pc, registers, handlers }, values)
    }

    pub(super) fn snapshot(&mut self, pc: usize) -> Value {
        let (layouts, values): (_, Vec<_>) = self.callers.iter().cloned().chain([self.frame_at(pc, None)]).unzip();
        let frames = self.graph.frames.alloc(layouts);
        self.emit(Op::Snapshot(frames), &values.concat(), Type::NONE)
    }

    /// Emits an instruction that may exit before it has done anything.
    pub(super) fn guard_with(&mut self, op: Op, args: &[Value], ty: impl Into<Type>, cause: Cause) -> Value {
        let snapshot = self.checkpoint.unwrap_or_else(|| self.snapshot(self.frame.pc));
        self.checkpoint = Some(snapshot);
        let value = self.emit(op, args, ty);
        self.graph[value].exit = Some(Exit::new(cause, Some(snapshot)));
        value
    }

    /// Emits work of the runtime's. Under a limit on steps, that leaves the heap's growth to the interpreter, which
    /// charges for it; and what it has charged itself must not be done again.
    pub(super) fn attempt(&mut self, op: Op, args: &[Value], ty: impl Into<Type>) -> Value {
        let counts_steps = self.facts.runtime.meter.limit.get().is_some();
        let value = self.guard_with(op, args, ty, if counts_steps { Cause::Planned } else { Cause::Guess });
        if counts_steps && matches!(op, Op::Step | Op::Equal | Op::Helper(_)) {
            self.checkpoint = None;
        }
        value
    }

    pub(super) fn leave(&mut self, cause: Cause) {
        self.guard_with(Op::Leave, &[], Type::NONE, cause);
        self.close(End::Unreachable);
    }

    /// Goes on only if a value is of a type, and gives it with that type.
    pub(super) fn check(&mut self, value: Value, ty: impl Into<Type>) -> Value {
        let ty = ty.into();
        let known = self.ty(value);
        if known.is_within(ty) {
            return value;
        }
        if self.misses.is_none() {
            return self.guard_with(Op::Check(ty), &[value], known.meet(ty), Cause::Guess);
        }
        let holds = self.is(value, ty);
        self.miss_unless(holds);
        self.emit(Op::Assume(ty), &[value], known.meet(ty))
    }

    /// Goes on only if a condition holds, and gives the value for the instructions that rely on that.
    pub(super) fn require(&mut self, value: Value, condition: Value) -> Value {
        if self.graph.as_bool(condition) == Some(true) {
            return value;
        }
        if self.misses.is_none() {
            return self.guard_with(Op::Require, &[value, condition], self.ty(value), Cause::Guess);
        }
        self.miss_unless(condition);
        self.emit(Op::Pin, &[value], self.ty(value))
    }

    pub(super) fn require_ints(&mut self, value: Value, left: Value, op: CompareOp, right: i64) -> Value {
        let right = self.int(right);
        let holds = self.emit(Op::CompareInts(op), &[left, right], Types::BOOL);
        self.require(value, holds)
    }

    pub(super) fn require_below(&mut self, value: Value, index: Value, length: Value) -> Value {
        let holds = self.emit(Op::Below, &[index, length], Types::BOOL);
        self.require(value, holds)
    }

    fn miss_unless(&mut self, condition: Value) {
        let miss = self.branch(condition);
        if let Some(misses) = &mut self.misses {
            misses.extend(miss);
        }
    }

    pub(super) fn is(&mut self, value: Value, ty: impl Into<Type>) -> Value {
        match (self.ty(value), ty.into()) {
            (known, ty) if known.is_within(ty) => self.graph.plain(true),
            (known, ty) if known.meet(ty).is_none() => self.graph.plain(false),
            (_, ty) => self.emit(Op::Is(ty), &[value], Types::BOOL),
        }
    }

    /// A register as an operand of the instruction at hand.
    pub(super) fn arg(&self, register: Reg) -> Arg {
        let value = self.frame.registers[register.index()];
        let seen = self.site().types_of(register);
        let known = self.ty(value).set;
        // A callee's feedback is that of all its callers, and may lack what this one passes.
        let seen = if seen.intersects(known) || known == Types::ANY { seen & known } else { known };
        Arg { value, seen }
    }

    /// Checks a new value at once, if it has always been of one kind. It then needs one register and no more tests.
    pub(super) fn speculate_on(&mut self, register: Reg) {
        let Arg { value, seen } = self.arg(register);
        let expected = match seen.kind().map(Types::of_kind) {
            Some(Types::STRING) if seen == Types::CHAR => Types::CHAR,
            Some(expected) => expected,
            None => return,
        };
        if self.facts.trusts_feedback {
            self.frame.registers[register.index()] = self.check(value, expected);
        }
    }
}
