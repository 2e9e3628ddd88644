//! Sends each instruction to what translates it.

use super::{Arg, Builder, values};
use crate::base::index_of;
use crate::link::Kind;
use crate::optimize::ir::{Helper, Made, Op, Type, Value};
use crate::runtime::{Types, Val};
use crate::vm::bytecode::{Instr, Operand, Operation, Reg};

impl<'a> Builder<'a> {
    pub(super) fn instr(&self) -> &'a Instr {
        &self.facts.code.instrs()[self.frame.instr_pc()]
    }

    /// Translates the instruction at hand, and moves to the next.
    pub(super) fn translate(&mut self) {
        let instr = self.instr();
        let mut args = Vec::new();
        instr.for_each_operand(|operand| {
            args.push(match operand {
                Operand::Register(register) => self.arg(register),
                Operand::Constant(value) => self.literal(value),
                Operand::Null => self.literal(&Val::NULL),
            });
        });
        let result = match *instr {
            Instr::Jump { to } => return self.jump(to),
            Instr::Return { .. } | Instr::ReturnK { .. } => return self.leave_frame(args[0].value),
            Instr::Switch { src, first, ref to } => {
                self.switch(src, first, to);
                self.null()
            }
            _ => self.compute(instr, &args),
        };
        if let Some((when, to)) = instr.conditional_jump() {
            self.jump_if(result, when, to);
        }
        self.frame.pc = self.frame.next_pc();
        if let Some(dst) = instr.result().filter(|_| self.is_reachable) {
            self.assign(dst.0, result);
            if !matches!(instr, Instr::Move { .. }) && self.frame.body.is_live_after(self.frame.pc, dst.0) {
                let had_checkpoint = self.checkpoint.is_some();
                self.speculate_on(dst.0);
                // A snapshot that was made for this check would keep the unchecked value alive for later guards.
                self.checkpoint = self.checkpoint.filter(|_| had_checkpoint);
            }
        }
    }

    fn literal(&mut self, value: &Val) -> Arg {
        let value = self.constant(value);
        self.unseen(value)
    }

    fn compute(&mut self, instr: &Instr, args: &[Arg]) -> Value {
        match *instr {
            Instr::Move { .. } | Instr::Load { .. } => return args[0].value,
            Instr::Capture { index, .. } => return self.capture(args[0].value, index),
            Instr::InitField { name, slot, .. } => return self.initialise(args, name, slot),
            Instr::SkipSet { ref table, .. } => {
                let skip = Helper::Skip(std::ptr::from_ref(&table.results).expose_provenance());
                return self.attempt(Op::Helper(skip), &values(args), self.ty(args[0].value).join(Types::INT.into()));
            }
            Instr::Release { first, last } => {
                let null = self.null();
                (first.0.index()..=last.0.index()).for_each(|index| self.assign(Reg::new(index), null));
            }
            // Which handlers are in force follows from the place, and only the interpreter runs them.
            Instr::Try { .. } | Instr::EndTry {} => {}
            _ => return self.operate(instr.operation(), args),
        }
        self.null()
    }

    fn operate(&mut self, operation: Operation, args: &[Arg]) -> Value {
        match operation {
            Operation::Binary(op) => self.binary(op, args),
            Operation::Unary(op) => self.unary(op, args),
            Operation::Compare(op) => self.compare(op, args),
            Operation::Truth => self.truth(args),
            Operation::Is(id) => self.is_of_type(args, id),
            Operation::CheckBound => self.usually(args, |builder| builder.check(args[0].value, Types::INT)),

            Operation::Call { function, with_me } => self.call_known(function, with_me, args),
            Operation::CallMethod(name) => self.call_method(name, args),
            Operation::CallValue => self.call_value(args, &self.site().shapes),
            Operation::CallBuiltin(builtin) => self.builtin(builtin, args),

            Operation::GetField(name) => self.get_field(name, args),
            Operation::SetField(name) => self.set_field(name, args),
            Operation::Admit(rule, _) => self.usually(args, |builder| builder.admit(rule, args[0].value)),
            Operation::With(names) => self.with(&names, args),
            Operation::Payload(index) => self.payload(index, args),
            Operation::Make(class) => self.instantiate(class, args),
            Operation::MakeArray => self.make(Made::Array, &values(args)),
            Operation::MakeMap if !self.site().was_diverted.get() => self.make(Made::Map, &values(args)),
            Operation::MakeClosure(function) => {
                self.make(Made::Object(Kind::Function, index_of(function) as u32), &values(args))
            }

            Operation::Step => self.attempt(Op::Step, &[], Type::NONE),
            Operation::Rethrow { .. } => self.rethrow(args),
            _ => self.perform(args),
        }
    }

    /// An instruction with one fast path, which fails only where the instruction does.
    pub(super) fn usually(&mut self, args: &[Arg], fast: impl Fn(&mut Self) -> Value) -> Value {
        self.specialise(args, &[()], false, |builder, ()| fast(builder))
    }

    /// The instruction at hand by its fast paths. `is_open` says that they do not cover all that it has been seen to do.
    pub(super) fn specialise<Case: Copy>(
        &mut self,
        args: &[Arg],
        cases: &[Case],
        is_open: bool,
        emit: impl Fn(&mut Self, Case) -> Value,
    ) -> Value {
        self.cases(cases, is_open, emit, |builder| builder.perform(args))
    }

    fn rethrow(&mut self, args: &[Arg]) -> Value {
        self.usually(args, |builder| {
            let is_failure = builder.is(args[0].value, Types::FAILURE);
            let null = builder.null();
            let is_other = builder.emit(Op::Not, &[is_failure], Types::BOOL);
            builder.require(null, is_other)
        })
    }
}
