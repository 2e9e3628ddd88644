//! The fast paths of operators and counting loops.

use super::{HotLoop, likely};
use crate::base::{BinaryOp, CompareOp};
use crate::runtime::{Val, operators, quick};
use crate::vm::bytecode::{Dst, Label, Reg};
use crate::vm::interpreter::registers::Place;

/// An operator on two integers or two floats.
///
/// # Safety
/// The loop's contract.
#[inline(always)]
pub(super) unsafe fn numbers(at: Place, op: BinaryOp, dst: Dst, left: &Val, right: &Val) -> Option<Place> {
    // SAFETY: the operands have been read when the result is written.
    unsafe {
        if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
            return Some(at.give_number(dst, likely(op.on_ints(left, right))?.into()));
        }
        let (left, right) = likely(left.as_float().zip(right.as_float()))?;
        Some(at.give_number(dst, likely(operators::on_floats(op, left, right))?.into()))
    }
}

impl HotLoop<'_> {
    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn add(&self, at: Place, dst: Dst, left: &Val, right: &Val) -> Option<Place> {
        // SAFETY: as the caller vouches.
        unsafe {
            if let Some(next) = numbers(at, BinaryOp::Add, dst, left, right) {
                return Some(next);
            }
            Some(at.give(dst, quick::add(self.runtime, left, right)?))
        }
    }

    #[inline(always)]
    pub(super) fn compare(&self, op: CompareOp, left: &Val, right: &Val) -> Option<bool> {
        likely(operators::compare(self.runtime, op, left, right).ok().flatten())
    }

    /// Steps a counter and repeats its loop, if it stays below the limit or, if that is inclusive, at it.
    ///
    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn repeat(
        &self,
        at: Place,
        counter: Reg,
        step: u32,
        limit: (&Val, bool),
        to: Label,
    ) -> Option<Place> {
        let (limit, is_inclusive) = limit;
        // SAFETY: the limit has been read when the counter is written.
        unsafe {
            if let (Some(count), Some(limit)) = (at.get(counter).as_int(), limit.as_int()) {
                let count = count.wrapping_add(i64::from(step));
                if count < limit || (is_inclusive && count == limit) {
                    let next = self.jump(at, to)?;
                    at.register(counter).update(count.into());
                    return Some(next);
                }
            }
            std::hint::cold_path();
            Some(at.next())
        }
    }
}
