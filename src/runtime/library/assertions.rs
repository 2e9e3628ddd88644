//! `assert` and `assert_eq`.

use super::inspection::{SHOWN_BYTES, parts_of, shortened, show};
use crate::link::Kind;
use crate::runtime::context::Context;
use crate::runtime::equality::equal;
use crate::runtime::failure::{Failure, Outcome};
use crate::runtime::heap::{HeapMap, HeapVec, Val};

/// How much of two long strings is shown before the place where they differ.
const LEADING_BYTES: usize = 20;

pub(super) fn assert(cx: Context, args: &[Val]) -> Outcome<Val> {
    if cx.truth(&args[0])? {
        return Ok(Val::NULL);
    }
    let Some(reason) = args.get(1) else { return Err(Failure::script("assertion failed")) };
    Err(super::process::failure_with(cx, "assertion failed: ", reason)?)
}

pub(super) fn assert_eq(cx: Context, args: &[Val]) -> Outcome<Val> {
    let Some(parts) = first_difference(cx, &args[0], &args[1])? else { return Ok(Val::NULL) };
    let sides = [show(cx, &args[0])?, show(cx, &args[1])?];
    let failure = Failure::script(format!("assertion failed: {} is not equal to {}", sides[0], sides[1]));
    let parts = match (parts.0.as_str(), parts.1.as_str()) {
        (Some(left), Some(right)) if left.len().max(right.len()) > SHOWN_BYTES => near_difference(left, right),
        _ => [show(cx, &parts.0)?, show(cx, &parts.1)?],
    };
    Err(if parts[0] == parts[1] && !parts[0].contains('…') {
        failure.help("they look alike, but a box or a function is equal only to itself, and NaN to nothing")
    } else if parts != sides {
        failure.help(&format!("the first difference is between {} and {}", parts[0], parts[1]))
    } else {
        failure
    })
}

/// Two parts that differ, if the values do. Each pair of containers is visited once, so cycles end.
fn first_difference(cx: Context, left: &Val, right: &Val) -> Outcome<Option<(Val, Val)>> {
    let (mut waiting, mut seen, mut count) = (HeapVec::new(&cx.heap), HeapMap::new(&cx.heap), 0);
    waiting.push((left.clone(), right.clone()))?;
    while let Some((left, right)) = waiting.pop() {
        cx.meter.tally(&mut count)?;
        let is_container = matches!(left.kind(), Kind::Array | Kind::Map | Kind::Record | Kind::Variant);
        let may_be_equal = if is_container && left.kind() == right.kind() {
            let is_new = seen.insert((left.body(), right.body()), ())?;
            !is_new || pair_parts(cx, &left, &right, &mut waiting)?
        } else {
            equal(cx.runtime, &left, &right)?
        };
        if !may_be_equal {
            return Ok(Some((left, right)));
        }
    }
    Ok(None)
}

/// Says whether two containers of one kind have the same shape, and if so stacks their parts, the first on top.
fn pair_parts(cx: Context, left: &Val, right: &Val, waiting: &mut HeapVec<(Val, Val)>) -> Outcome<bool> {
    let (left_parts, right_parts) = (parts_of(cx, left)?, parts_of(cx, right)?);
    if left.declaration() != right.declaration() || left_parts.len() != right_parts.len() {
        return Ok(false);
    }
    for (left, right) in left_parts.iter().zip(right_parts.iter()).rev() {
        waiting.push((left.clone(), right.clone()))?;
    }
    Ok(true)
}

/// Two strings, from shortly before the place where they differ.
fn near_difference(left: &str, right: &str) -> [String; 2] {
    let common = left.bytes().zip(right.bytes()).take_while(|(left, right)| left == right).count();
    let start = left.floor_char_boundary(common.saturating_sub(LEADING_BYTES));
    [left, right].map(|text| format!("{}{:?}", if start > 0 { "…" } else { "" }, shortened(&text[start..])))
}
