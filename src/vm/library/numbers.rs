//! Conversions between numbers, and `MathBox`.

use std::cmp::Ordering;

use super::{Builtin, builtin};
use crate::vm::error::Outcome;
use crate::vm::machine::Machine;
use crate::vm::operators::numeric_order;
use crate::vm::value::Val;

pub(super) static NUMBER: &[Builtin] =
    &[builtin(&["toInteger"], 0..=0, to_integer), builtin(&["toFloat"], 0..=0, to_float)];

pub(super) static MATH: &[Builtin] = &[
    builtin(&["sqrt"], 1..=1, |vm, args| Ok(float(vm, &args[1])?.sqrt().into())),
    builtin(&["sin"], 1..=1, |vm, args| Ok(float(vm, &args[1])?.sin().into())),
    builtin(&["cos"], 1..=1, |vm, args| Ok(float(vm, &args[1])?.cos().into())),
    builtin(&["tan"], 1..=1, |vm, args| Ok(float(vm, &args[1])?.tan().into())),
    builtin(&["exp"], 1..=1, |vm, args| Ok(float(vm, &args[1])?.exp().into())),
    builtin(&["log"], 1..=1, |vm, args| Ok(float(vm, &args[1])?.ln().into())),
    builtin(&["pow"], 2..=2, |vm, args| Ok(float(vm, &args[1])?.powf(float(vm, &args[2])?).into())),
    builtin(&["floor"], 1..=1, |vm, args| whole(vm, &args[1], f64::floor)),
    builtin(&["ceil"], 1..=1, |vm, args| whole(vm, &args[1], f64::ceil)),
    builtin(&["round"], 1..=1, |vm, args| whole(vm, &args[1], f64::round)),
    builtin(&["abs"], 1..=1, |vm, args| match args[1].as_int() {
        Some(int) => Ok(int.wrapping_abs().into()),
        None => Ok(float(vm, &args[1])?.abs().into()),
    }),
    builtin(&["min"], 2..=2, |vm, args| extreme(vm, args, Ordering::Less)),
    builtin(&["max"], 2..=2, |vm, args| extreme(vm, args, Ordering::Greater)),
    builtin(&["pi", "getPi"], 0..=0, |_, _| Ok(std::f64::consts::PI.into())),
];

fn float(vm: &Machine<'_>, number: &Val) -> Outcome<f64> {
    number.as_float().or(number.as_int().map(|int| int as f64)).ok_or_else(|| vm.expected("a number", number))
}

/// A number as an integer, by a way of rounding. A float out of range gives the nearest integer there is.
fn whole(vm: &Machine<'_>, number: &Val, round: fn(f64) -> f64) -> Outcome<Val> {
    Ok(if number.as_int().is_some() { number.clone() } else { (round(float(vm, number)?) as i64).into() })
}

fn extreme(vm: &Machine<'_>, args: &[Val], wanted: Ordering) -> Outcome<Val> {
    float(vm, &args[1]).and(float(vm, &args[2]))?;
    Ok(args[if numeric_order(&args[2], &args[1]) == Some(wanted) { 2 } else { 1 }].clone())
}

/// A string that spells no integer gives `null`.
pub(super) fn to_integer(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    match args[0].as_str() {
        Some(text) => Ok(text.trim().parse::<i64>().map(Val::from).unwrap_or_default()),
        None => whole(vm, &args[0], f64::trunc),
    }
}

/// A string that spells no number gives `null`.
pub(super) fn to_float(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    match args[0].as_str() {
        Some(text) => {
            Ok(text.trim().parse::<f64>().ok().filter(|number| number.is_finite()).map(Val::from).unwrap_or_default())
        }
        None => float(vm, &args[0]).map(Val::from),
    }
}
