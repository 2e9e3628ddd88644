//! Integers, floats and booleans.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};

use super::held::Held;
use super::{Lowering, TRUSTED};
use crate::base::{BinaryOp, CompareOp, index_of};
use crate::optimize::ir::{FloatOp, Inst, Op, Value};

pub(super) fn int_condition(op: CompareOp) -> IntCC {
    match op {
        CompareOp::Eq => IntCC::Equal,
        CompareOp::Ne => IntCC::NotEqual,
        CompareOp::Lt => IntCC::SignedLessThan,
        CompareOp::Le => IntCC::SignedLessThanOrEqual,
        CompareOp::Gt => IntCC::SignedGreaterThan,
        CompareOp::Ge => IntCC::SignedGreaterThanOrEqual,
    }
}

fn float_condition(op: CompareOp) -> FloatCC {
    match op {
        CompareOp::Eq => FloatCC::Equal,
        CompareOp::Ne => FloatCC::NotEqual,
        CompareOp::Lt => FloatCC::LessThan,
        CompareOp::Le => FloatCC::LessThanOrEqual,
        CompareOp::Gt => FloatCC::GreaterThan,
        CompareOp::Ge => FloatCC::GreaterThanOrEqual,
    }
}

impl Lowering<'_> {
    pub(super) fn on_numbers(&mut self, value: Value) -> Held {
        let Inst { op, ref args, ty, .. } = self.graph[value];
        if op == Op::Select {
            let condition = self.boolean(args[0]);
            let yes = self.convert(args[1], ty);
            let no = self.convert(args[2], ty);
            let mut select = |yes: Option<_>, no: Option<_>| Some(self.builder.ins().select(condition, yes?, no?));
            return Held { head: select(yes.head, no.head), body: select(yes.body, no.body) };
        }
        let operand = match op {
            Op::Float(_) | Op::OfFloat(_) | Op::ToInt | Op::CompareFloats(_) => Self::float,
            Op::Not => Self::boolean,
            _ => Self::body,
        };
        let left = operand(self, args[0]);
        let right = args.get(1).map_or(left, |&right| operand(self, right));
        let ins = self.builder.ins();
        Held::body(match op {
            Op::Int(BinaryOp::Add) => ins.iadd(left, right),
            Op::Int(BinaryOp::Sub) => ins.isub(left, right),
            Op::Int(BinaryOp::Mul) => ins.imul(left, right),
            Op::Int(op @ (BinaryOp::Div | BinaryOp::Rem)) => self.divide(op, left, right, self.graph.as_int(args[1])),
            Op::Int(BinaryOp::Shl) => ins.ishl(left, right),
            Op::Int(BinaryOp::Shr) => ins.sshr(left, right),
            Op::Int(BinaryOp::BitAnd) => ins.band(left, right),
            Op::Int(BinaryOp::BitXor) => ins.bxor(left, right),
            Op::Int(BinaryOp::BitOr) => ins.bor(left, right),
            Op::Float(BinaryOp::Add) => ins.fadd(left, right),
            Op::Float(BinaryOp::Sub) => ins.fsub(left, right),
            Op::Float(BinaryOp::Mul) => ins.fmul(left, right),
            Op::Float(BinaryOp::Div) => ins.fdiv(left, right),
            Op::OfFloat(FloatOp::Neg) => ins.fneg(left),
            Op::OfFloat(FloatOp::Abs) => ins.fabs(left),
            Op::OfFloat(FloatOp::Sqrt) => ins.sqrt(left),
            Op::ToFloat => ins.fcvt_from_sint(F64, left),
            Op::ToInt => ins.fcvt_to_sint_sat(I64, left),
            Op::Not => self.negate(left),
            Op::CompareInts(op) => ins.icmp(int_condition(op), left, right),
            Op::CompareFloats(op) => ins.fcmp(float_condition(op), left, right),
            Op::Below => ins.icmp(IntCC::UnsignedLessThan, left, right),
            Op::Lookup(table) => {
                let offset = ins.ishl_imm_u(left, i64::from(size_of::<i32>().ilog2()));
                let start = self.word(self.attachments.tables[index_of(table)].as_ptr().expose_provenance());
                let address = self.builder.ins().iadd(start, offset);
                self.builder.ins().sload32(TRUSTED, address, 0)
            }
            _ => unreachable!("{op:?} is no operation on numbers"),
        })
    }
}
