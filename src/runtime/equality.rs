//! What `==` means.

use std::cmp::Ordering;

use super::failure::Stop;
use super::heap::{HeapMap, HeapVec, Val};
use super::state::Runtime;
use crate::link::Kind;

/// Numbers, strings, records and variants compare by content, and all else by identity.
#[inline(always)]
pub(crate) fn equal(runtime: &Runtime, left: &Val, right: &Val) -> Result<bool, Stop> {
    if left.either_by_content(right) { equal_by_content(runtime, left, right) } else { Ok(left.is_identical(right)) }
}

#[inline(never)]
fn equal_by_content(runtime: &Runtime, left: &Val, right: &Val) -> Result<bool, Stop> {
    if let (Some(first), Some(second)) = (left.as_str(), right.as_str()) {
        if first.len() != second.len() || left.is_identical(right) {
            return Ok(first.len() == second.len());
        }
        runtime.meter.spend_on_bytes(first.len())?;
        return Ok(first == second);
    }
    if is_data(left) {
        // An engine does a comparison again that could not get memory at once.
        let steps = runtime.meter.steps_left.get();
        let outcome = equal_fields(runtime, left, right);
        if outcome.is_err() {
            runtime.meter.steps_left.set(steps);
        }
        return outcome;
    }
    Ok(numeric_order(left, right) == Some(Ordering::Equal))
}

fn is_data(value: &Val) -> bool {
    value.is(Kind::Record) || value.is(Kind::Variant)
}

/// Compares records or variants without recursion, and each pair of shared parts once.
///
/// A value equals itself unless it holds a NaN. Whatever has once been found equal to something holds none, and is
/// marked, so that it need not be walked to be compared with itself.
fn equal_fields(runtime: &Runtime, left: &Val, right: &Val) -> Result<bool, Stop> {
    let mut waiting = HeapVec::new(&runtime.heap);
    let mut seen = HeapMap::new(&runtime.heap);
    let mut next = Some((left.clone(), right.clone()));
    let mut count = 0;
    while let Some(pair) = next {
        let (Some(left), Some(right)) = (pair.0.as_object(), pair.1.as_object()) else { return Ok(false) };
        if left.class() != right.class() {
            return Ok(false);
        }
        let is_known = pair.0.is_identical(&pair.1) && left.is_reflexive();
        let fields = if is_known { &[] } else { left.slots() };
        for (left, right) in fields.iter().zip(right.slots()).map(|(left, right)| (left.get(), right.get())) {
            runtime.meter.tally(&mut count)?;
            if !is_data(&left) || !is_data(&right) {
                if is_data(&left) || !equal(runtime, &left, &right)? {
                    return Ok(false);
                }
            } else if seen.insert((left.body(), right.body()), left.clone())? {
                waiting.push((left, right))?;
            }
        }
        next = waiting.pop();
    }
    for object in seen.values().chain([left]).filter_map(Val::as_object) {
        object.mark_reflexive();
    }
    Ok(true)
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

/// The same, in which only a number and its copy tie: -0.0 comes before zero, and an integer before its float.
pub(super) fn strict_numeric_order(left: &Val, right: &Val) -> Option<Ordering> {
    let rank = |number: &Val| {
        number.as_float().map_or(0, |float| if float == 0.0 && float.is_sign_negative() { -1 } else { 1 })
    };
    Some(numeric_order(left, right)?.then_with(|| rank(left).cmp(&rank(right))))
}
