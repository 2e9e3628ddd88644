//! Integer division. By a constant it is a multiplication, as Granlund and Montgomery describe in "Division by
//! Invariant Integers using Multiplication".

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};

use super::Lowering;
use crate::base::BinaryOp;

impl Lowering<'_> {
    /// The quotient or the remainder. The divisor is not zero.
    pub(super) fn divide(
        &mut self,
        op: BinaryOp,
        left: ir::Value,
        right: ir::Value,
        constant: Option<i64>,
    ) -> ir::Value {
        let Some(divisor) = constant.filter(|&divisor| divisor > 1) else {
            return if op == BinaryOp::Rem { self.builder.ins().srem(left, right) } else { self.quotient(left, right) };
        };
        let quotient = self.quotient_by(left, divisor.cast_unsigned());
        if op == BinaryOp::Div {
            return quotient;
        }
        let whole = match divisor.cast_unsigned().is_power_of_two() {
            true => self.builder.ins().ishl_imm_u(quotient, i64::from(divisor.ilog2())),
            false => self.builder.ins().imul(quotient, right),
        };
        self.builder.ins().isub(left, whole)
    }

    /// The processor would trap on the lowest integer over -1, which wraps here.
    fn quotient(&mut self, left: ir::Value, right: ir::Value) -> ir::Value {
        let negates = self.builder.ins().icmp_imm_s(IntCC::Equal, right, -1);
        let one = self.word(1);
        let negated = self.builder.ins().ineg(left);
        let divisor = self.builder.ins().select(negates, one, right);
        let dividend = self.builder.ins().select(negates, negated, left);
        self.builder.ins().sdiv(dividend, divisor)
    }

    fn quotient_by(&mut self, left: ir::Value, divisor: u64) -> ir::Value {
        let sign = self.builder.ins().sshr_imm_u(left, 63);
        if divisor.is_power_of_two() {
            // A shift rounds down, so a negative dividend is first raised by one less than the divisor.
            let bias = self.builder.ins().ushr_imm_u(sign, i64::from(64 - divisor.ilog2()));
            let raised = self.builder.ins().iadd(left, bias);
            return self.builder.ins().sshr_imm_u(raised, i64::from(divisor.ilog2()));
        }
        let (factor, shift) = reciprocal(divisor);
        let word = self.word(factor);
        let mut high = self.builder.ins().smulhi(left, word);
        if factor.cast_signed() < 0 {
            high = self.builder.ins().iadd(high, left);
        }
        let rounded_down = self.builder.ins().sshr_imm_u(high, i64::from(shift));
        self.builder.ins().isub(rounded_down, sign)
    }
}

/// The smallest factor, with its shift beyond 64 bits, whose error is too small to change any quotient.
fn reciprocal(divisor: u64) -> (u64, u32) {
    let factor = |shift: u32| (1_u128 << (64 + shift)) / u128::from(divisor) + 1;
    let is_exact = |&shift: &u32| factor(shift) * u128::from(divisor) - (1 << (64 + shift)) <= 2 << shift;
    let shift = (0..divisor.ilog2()).find(is_exact).unwrap_or(divisor.ilog2());
    (factor(shift) as u64, shift)
}
