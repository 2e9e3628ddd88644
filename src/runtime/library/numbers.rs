//! Conversions between numbers, and `MathBox`.

use std::cmp::Ordering;

use crate::link::Kind;
use crate::runtime::context::Context;
use crate::runtime::equality::strict_numeric_order;
use crate::runtime::failure::{Outcome, fail};
use crate::runtime::heap::Val;

#[inline]
pub(super) fn float(cx: Context, number: &Val) -> Outcome<f64> {
    number.as_float().or(number.as_int().map(|int| int as f64)).ok_or_else(|| cx.expected("a number", number))
}

/// A number as an integer, by a way of rounding.
fn whole(cx: Context, number: &Val, round: fn(f64) -> f64) -> Outcome<Val> {
    if number.is(Kind::Int) {
        return Ok(number.clone());
    }
    let rounded = round(float(cx, number)?);
    // The largest integer is no float, but the one after it is.
    if !(i64::MIN as f64..-(i64::MIN as f64)).contains(&rounded) {
        fail!("cannot make a 64-bit integer of {rounded:?}");
    }
    Ok((rounded as i64).into())
}

pub(super) fn to_integer(cx: Context, args: &[Val]) -> Outcome<Val> {
    whole(cx, &args[0], f64::trunc)
}

pub(super) fn to_float(cx: Context, args: &[Val]) -> Outcome<Val> {
    float(cx, &args[0]).map(Val::from)
}

macro_rules! of_one_float {
    ($($name:ident: $function:path),*) => {$(
        pub(super) fn $name(cx: Context, args: &[Val]) -> Outcome<Val> {
            Ok($function(float(cx, &args[1])?).into())
        }
    )*};
}
of_one_float!(sqrt: f64::sqrt, sin: f64::sin, cos: f64::cos, tan: f64::tan, exp: f64::exp, log: f64::ln);

pub(super) fn pow(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(float(cx, &args[1])?.powf(float(cx, &args[2])?).into())
}

pub(super) fn floor(cx: Context, args: &[Val]) -> Outcome<Val> {
    whole(cx, &args[1], f64::floor)
}

pub(super) fn ceil(cx: Context, args: &[Val]) -> Outcome<Val> {
    whole(cx, &args[1], f64::ceil)
}

/// A half goes away from zero.
pub(super) fn round(cx: Context, args: &[Val]) -> Outcome<Val> {
    whole(cx, &args[1], f64::round)
}

pub(super) fn abs(cx: Context, args: &[Val]) -> Outcome<Val> {
    match args[1].as_int() {
        Some(i64::MIN) => fail!("the absolute value of {} is no 64-bit integer", i64::MIN),
        Some(int) => Ok(int.abs().into()),
        None => Ok(float(cx, &args[1])?.abs().into()),
    }
}

/// As `minimum` and `maximum` of IEEE 754: NaN wins, and -0.0 is below zero.
fn extreme(cx: Context, args: &[Val], wanted: Ordering) -> Outcome<Val> {
    float(cx, &args[1]).and(float(cx, &args[2]))?;
    Ok(match strict_numeric_order(&args[1], &args[2]) {
        Some(order) => args[if order == wanted { 1 } else { 2 }].clone(),
        None => f64::NAN.into(),
    })
}

pub(super) fn min(cx: Context, args: &[Val]) -> Outcome<Val> {
    extreme(cx, args, Ordering::Less)
}

pub(super) fn max(cx: Context, args: &[Val]) -> Outcome<Val> {
    extreme(cx, args, Ordering::Greater)
}

pub(super) fn pi(_: Context, _: &[Val]) -> Outcome<Val> {
    Ok(std::f64::consts::PI.into())
}
