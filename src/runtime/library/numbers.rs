//! The methods of numbers, and `MathBox`.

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

pub(super) fn own_floor(cx: Context, args: &[Val]) -> Outcome<Val> {
    whole(cx, &args[0], f64::floor)
}

pub(super) fn own_ceil(cx: Context, args: &[Val]) -> Outcome<Val> {
    whole(cx, &args[0], f64::ceil)
}

fn decimals(cx: Context, argument: &Val) -> Outcome<usize> {
    const MOST: i64 = 100;
    match cx.int(argument)? {
        decimals @ 0..=MOST => Ok(decimals as usize),
        decimals => fail!("expected 0 to {MOST} decimals, found {decimals}"),
    }
}

pub(super) fn own_round(cx: Context, args: &[Val]) -> Outcome<Val> {
    /// From here on, a float has no fraction to round away.
    const ALL_WHOLE: f64 = (1_u64 << (f64::MANTISSA_DIGITS - 1)) as f64;
    let Some(wanted) = args.get(1) else { return whole(cx, &args[0], f64::round) };
    let decimals = decimals(cx, wanted)?;
    let Some(float) = args[0].as_float() else { return Ok(args[0].clone()) };
    if !float.is_finite() || float.abs() * 10_f64.powi(decimals as i32) >= ALL_WHOLE {
        return Ok(float.into());
    }
    // Scaling by ten would round once more. Formatting is exact, but takes a half to the even digit.
    let is_half = float.abs() * 2_f64.powi(decimals as i32 + 1) % 2.0 == 1.0;
    let size = if is_half { float.abs().next_up() } else { float.abs() };
    let rounded: f64 = format!("{size:.decimals$}").parse().expect("it is a float's text");
    Ok(rounded.copysign(float).into())
}

pub(super) fn to_fixed(cx: Context, args: &[Val]) -> Outcome<Val> {
    let decimals = decimals(cx, &args[1])?;
    let text = match args[0].as_int() {
        // A float would lose the last digits of a large integer.
        Some(int) => format!("{int}{}", &format!("{:.decimals$}", 0.0)[1..]),
        None => format!("{:.decimals$}", float(cx, &args[0])?),
    };
    Ok(cx.heap.string(&text)?)
}

pub(super) fn add(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.int(&args[0])?.wrapping_add(cx.int(&args[1])?).into())
}

pub(super) fn multiply(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.int(&args[0])?.wrapping_mul(cx.int(&args[1])?).into())
}

pub(super) fn is_even(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok((cx.int(&args[0])? % 2 == 0).into())
}

macro_rules! of_one_float {
    ($($name:ident: $function:path),*) => {$(
        pub(super) fn $name(cx: Context, args: &[Val]) -> Outcome<Val> {
            Ok($function(float(cx, &args[1])?).into())
        }
    )*};
}
of_one_float!(sqrt: f64::sqrt, sin: f64::sin, cos: f64::cos, tan: f64::tan, exp: f64::exp, log: f64::ln, log10: f64::log10);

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

pub(super) fn e(_: Context, _: &[Val]) -> Outcome<Val> {
    Ok(std::f64::consts::E.into())
}
