//! What the operators mean. `None` stands for operands that an operator does not take.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use super::value::{Kind, Val};
use crate::base::{BinaryOp, CompareOp, UnaryOp};

/// An operator on numbers. Only `+` mixes an integer with a float.
#[inline(always)]
pub(super) fn arithmetic(op: BinaryOp, left: &Val, right: &Val) -> Option<Val> {
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        return op.on_ints(left, right).map(Val::from);
    }
    let (left, right) = match (left.as_float(), right.as_float()) {
        (Some(left), Some(right)) => (left, right),
        (Some(left), None) if op == BinaryOp::Add => (left, right.as_int()? as f64),
        (None, Some(right)) if op == BinaryOp::Add => (left.as_int()? as f64, right),
        _ => return None,
    };
    on_floats(op, left, right).map(Val::from)
}

#[inline(always)]
pub(super) fn on_floats(op: BinaryOp, left: f64, right: f64) -> Option<f64> {
    Some(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Div if right != 0.0 => left / right,
        BinaryOp::Rem => left % right,
        _ => return None,
    })
}

/// A prefix operator other than `weak`.
#[inline(always)]
pub(super) fn unary(op: UnaryOp, value: &Val) -> Option<Val> {
    match op {
        UnaryOp::Not => Some((!truth(value)?).into()),
        UnaryOp::BitNot => Some((!value.as_int()?).into()),
        UnaryOp::Neg => match value.as_int() {
            Some(int) => Some(int.wrapping_neg().into()),
            None => Some((-value.as_float()?).into()),
        },
        UnaryOp::Weak => None,
    }
}

#[inline(always)]
pub(super) fn truth(value: &Val) -> Option<bool> {
    if let Some(truth) = value.as_bool() {
        return Some(truth);
    }
    match (value.as_int(), value.as_float()) {
        (Some(int), _) => Some(int != 0),
        (_, Some(float)) => Some(float != 0.0),
        _ => Some(!value.as_str()?.is_empty()),
    }
}

#[inline(always)]
pub(super) fn compare(op: CompareOp, left: &Val, right: &Val) -> Option<bool> {
    if matches!(op, CompareOp::Eq | CompareOp::Ne) {
        return Some(equal(left, right) == (op == CompareOp::Eq));
    }
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        return Some(op.holds(left.cmp(&right)));
    }
    std::hint::cold_path();
    if let (Some(left), Some(right)) = (left.as_float(), right.as_float()) {
        return Some(left.partial_cmp(&right).is_some_and(|order| op.holds(order)));
    }
    Some(op.holds(left.as_text()?.order(right.as_text()?)))
}

#[inline(always)]
pub(super) fn equal(left: &Val, right: &Val) -> bool {
    if left.either_by_content(right) { equal_by_content(left, right) } else { left.is_identical(right) }
}

#[inline(never)]
fn equal_by_content(left: &Val, right: &Val) -> bool {
    match (left.kind(), right.kind()) {
        (Kind::String, Kind::String) => left.as_str() == right.as_str(),
        (Kind::Int | Kind::Float, Kind::Int | Kind::Float) => numeric_order(left, right) == Some(Ordering::Equal),
        (Kind::Weak, Kind::Weak) => left.weak_target() == right.weak_target(),
        (Kind::Record, Kind::Record) | (Kind::Variant, Kind::Variant) => equal_fields(left, right),
        _ => left.is_identical(right),
    }
}

/// Compares records or variants without recursion, and each pair of shared parts once.
fn equal_fields(left: &Val, right: &Val) -> bool {
    let (mut waiting, mut seen) = (Vec::new(), FxHashSet::default());
    let mut next = Some((left.clone(), right.clone()));
    while let Some(pair) = next {
        let (Some(left), Some(right)) = (pair.0.as_object(), pair.1.as_object()) else { return false };
        if left.class() != right.class() {
            return false;
        }
        for (left, right) in left.slots().iter().zip(right.slots()).map(|(left, right)| (left.get(), right.get())) {
            if !matches!(left.kind(), Kind::Record | Kind::Variant) {
                if !equal(&left, &right) {
                    return false;
                }
            } else if seen.insert((left.body(), right.body(), right.kind())) {
                waiting.push((left, right));
            }
        }
        next = waiting.pop();
    }
    true
}

/// The exact order of two numbers of either kind.
pub(super) fn numeric_order(left: &Val, right: &Val) -> Option<Ordering> {
    let int_with_float =
        |int: i64, float: f64| Some((int as f64).partial_cmp(&float)?.then(i128::from(int).cmp(&(float as i128))));
    match (left.as_int(), right.as_int()) {
        (Some(left), Some(right)) => Some(left.cmp(&right)),
        (Some(left), None) => int_with_float(left, right.as_float()?),
        (None, Some(right)) => int_with_float(right, left.as_float()?).map(Ordering::reverse),
        (None, None) => left.as_float()?.partial_cmp(&right.as_float()?),
    }
}
