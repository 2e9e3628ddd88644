//! The full meaning of each instruction that the hot loop can decline.

use std::mem;

use super::Machine;
use super::cache::{Access, Answer};
use super::objects::Resolved;
use crate::base::{BinaryOp, CompareOp, Symbol, UnaryOp, nth};
use crate::vm::bytecode::{Dst, Field, Instr, Label};
use crate::vm::error::{Failure, Outcome, fail};
use crate::vm::value::Val;
use crate::vm::world::State;
use crate::vm::{library, operators};

impl Machine<'_> {
    /// Runs the instruction at `self.pc`, or starts the call that it makes.
    pub(super) fn run_slow(&mut self) -> Outcome<()> {
        let (mut args, mut dst) = (mem::take(&mut self.scratch), None);
        let frame = &self.stack[self.base..];
        self.code.instrs()[self.pc].visit(|field| match field {
            Field::Read(reg) => args.push(frame[reg.index()].clone()),
            Field::Constant(value) => args.push(value.clone()),
            Field::Write(&reg) => dst = Some(Dst(reg)),
            _ => {}
        });
        let outcome = self.perform(&mut args).and_then(|resolved| {
            match (resolved, dst) {
                (Resolved::Function(function), Some(dst)) => return self.enter(function, &args, self.pc + 1, dst),
                (Resolved::Value(value), Some(dst)) => self.stack[self.base + dst.0.index()].set(value),
                (_, None) => {}
            }
            self.pc += 1;
            Ok(())
        });
        args.clear();
        self.scratch = args;
        outcome
    }

    /// `args` holds the instruction's operands in order. If the result is a function, they are its arguments.
    #[inline(always)]
    fn perform(&mut self, args: &mut Vec<Val>) -> Outcome<Resolved> {
        let value = match self.code.instrs()[self.pc] {
            Instr::CallBuiltin { builtin, .. } => (builtin.run)(self, args)?,
            Instr::CallMethod { name, .. }
            | Instr::Length { name, .. }
            | Instr::Get { name, .. }
            | Instr::Set { name, .. }
            | Instr::Has { name, .. }
            | Instr::Push { name, .. }
            | Instr::Pop { name, .. }
            | Instr::Substring { name, .. }
            | Instr::IndexOf { name, .. } => return self.resolve_call(name, args),
            Instr::Call { with_me, function, .. } => {
                args.splice(..0, (!with_me).then_some(Val::NULL));
                return Ok(Resolved::Function(function));
            }
            Instr::CallValue { .. } => match args[0].as_function() {
                Some(function) => return Ok(Resolved::Function(nth(function.shape.get() as usize))),
                None => fail!("cannot call {}", self.describe(&args[0])),
            },
            Instr::GetField { name, .. } => return self.resolve_field(&args[0], name),
            Instr::SetField { name, .. } => self.set_field(&args[0], name, &args[1]).map(|()| Val::NULL)?,

            Instr::Add { .. } | Instr::AddK { .. } => self.binary(BinaryOp::Add, &args[0], &args[1])?,
            Instr::Sub { .. } | Instr::SubK { .. } => self.binary(BinaryOp::Sub, &args[0], &args[1])?,
            Instr::Mul { .. } | Instr::MulK { .. } => self.binary(BinaryOp::Mul, &args[0], &args[1])?,
            Instr::Div { .. } | Instr::DivK { .. } => self.binary(BinaryOp::Div, &args[0], &args[1])?,
            Instr::Rem { .. } | Instr::RemK { .. } => self.binary(BinaryOp::Rem, &args[0], &args[1])?,
            Instr::Bits { op, .. } | Instr::BitsK { op, .. } => self.binary(op, &args[0], &args[1])?,
            Instr::Unary { op: UnaryOp::Weak, .. } => self.downgrade(&args[0])?,
            Instr::IfType { when, name, to, .. } => self.jump_on_type(&args[0], name, when, to),
            Instr::With { ref fields, .. } => {
                let names: Vec<_> = fields.iter().map(|&(name, _)| name).collect();
                self.with(&args[0], &names, &args[1..])?
            }
            Instr::Rethrow { fatal, .. } => match args[0].as_failure() {
                Some(failure) => {
                    return Err(Box::new(Failure { is_fatal: failure.is_fatal || fatal, ..failure.clone() }));
                }
                None => Val::NULL,
            },
            Instr::MakeMap { .. } => library::new_map(self, args)?,
            Instr::Step {} => self.step().map(|()| Val::NULL)?,

            // The hot loop declines these only when they fail.
            Instr::If { .. } | Instr::Unary { op: UnaryOp::Not, .. } => {
                let failure = Failure::script(format!("{} is neither true nor false", self.describe(&args[0])));
                return Err(failure.help(Some("compare it with something, as in `x != null`".to_owned())));
            }
            Instr::Unary { op, .. } => fail!("cannot apply `{}` to {}", op.text(), self.describe(&args[0])),
            Instr::Compare { op: CompareOp::Lt | CompareOp::Le | CompareOp::Gt | CompareOp::Ge, .. }
            | Instr::IfLt { .. }
            | Instr::IfLe { .. }
            | Instr::IfLtK { .. }
            | Instr::IfLeK { .. }
            | Instr::IfGtK { .. }
            | Instr::IfGeK { .. } => {
                // In the order of their names, as code generation may have swapped the operands.
                let mut names = [self.describe(&args[0]), self.describe(&args[1])];
                names.sort();
                fail!("{} and {} have no order", names[0], names[1])
            }
            Instr::Make { .. } => fail!("`Option::Some` cannot hold null"),
            Instr::Payload { index, .. } => fail!("{} has no payload at index {index}", self.describe(&args[0])),
            ref instr => fail!("malformed program: `{}` cannot run here", instr.name()),
        };
        Ok(Resolved::Value(value))
    }

    fn binary(&mut self, op: BinaryOp, left: &Val, right: &Val) -> Outcome<Val> {
        if let Some(result) = operators::arithmetic(op, left, right) {
            return Ok(result);
        }
        let has_string = left.as_text().is_some() || right.as_text().is_some();
        if op == BinaryOp::Add && has_string && !left.is_null() && !right.is_null() {
            return self.concat(left, right);
        }
        let is_number = left.as_int().is_some() || left.as_float().is_some();
        if matches!(op, BinaryOp::Div | BinaryOp::Rem) && is_number && left.kind() == right.kind() {
            fail!("division by zero");
        }
        fail!("cannot apply `{}` to {} and {}", op.text(), self.describe(left), self.describe(right))
    }

    fn downgrade(&mut self, value: &Val) -> Outcome<Val> {
        if value.as_object().is_some_and(|object| object.state() == State::Dead) {
            return Err(self.use_after_fini(value));
        }
        match value.downgrade() {
            Some(weak) => self.reserve(2 * size_of::<Val>()).map(|()| weak),
            None if value.is_null() || value.weak_target().is_some() => Ok(value.clone()),
            None => fail!("cannot make a weak reference to {}", self.describe(value)),
        }
    }

    fn jump_on_type(&mut self, value: &Val, name: Symbol, when: bool, to: Label) -> Val {
        let holds = self.world.is_type(value, &self.world.names[name]);
        if let Some(object) = value.as_object() {
            self.members.put(object.shape.get(), name, Access::Type, Answer::Is(holds));
        }
        if holds == when {
            // The caller steps on by one.
            self.pc = to.target(self.pc) - 1;
        }
        Val::NULL
    }
}
