//! Sorting an array, by value or by a function of the program.

use std::cmp::Ordering;
use std::mem;

use super::arrays;
use crate::link::Kind;
use crate::runtime::context::Context;
use crate::runtime::equality::{numeric_order, strict_numeric_order};
use crate::runtime::failure::{Outcome, fail};
use crate::runtime::heap::{Array, HeapVec, Val};

pub(super) fn sort(cx: Context, args: &[Val]) -> Outcome<Val> {
    match args.get(1) {
        Some(order) => sort_by_function(cx, arrays::receiver(args), order)?,
        None => sort_by_value(cx, arrays::receiver(args))?,
    }
    Ok(Val::NULL)
}

/// Numbers come first, and then strings. Nothing else has an order.
fn sort_by_value(cx: Context, array: &Array) -> Outcome<()> {
    if array.len() < 2 {
        return Ok(());
    }
    let (mut are_ints, mut bytes) = (true, 0_usize);
    cx.meter.spend_on_elements(array.len())?;
    for element in array.iter() {
        are_ints &= element.is(Kind::Int);
        bytes = bytes.saturating_add(size_of::<Val>() + element.as_str().map_or(0, str::len));
        match element.kind() {
            Kind::Float if element.as_float().is_some_and(f64::is_nan) => fail!("cannot sort: NaN has no order"),
            Kind::Int | Kind::Float | Kind::String => {}
            _ => fail!("cannot sort: {} has no order, as only numbers and strings have", cx.describe(&element)),
        }
    }
    cx.meter.spend_on_bytes(bytes.saturating_mul(array.len().ilog2() as usize))?;
    if are_ints {
        array.sort_by(|a, b| (a.body() as i64).cmp(&(b.body() as i64)));
    } else {
        array.sort_by(|a, b| match (a.as_text(), b.as_text()) {
            (Some(a), Some(b)) => a.order(b),
            (None, None) => strict_numeric_order(a, b).unwrap_or(Ordering::Equal),
            (a, b) => a.is_some().cmp(&b.is_some()),
        });
    }
    Ok(())
}

/// It sorts a copy, so the function may fail, or look at the array and change it.
fn sort_by_function(cx: Context, array: &Array, order: &Val) -> Outcome<()> {
    let function = order.function().ok_or_else(|| cx.expected("a function", order))?;
    let mut count = 0;
    let mut precedes = |first: &Val, second: &Val| {
        cx.meter.tally(&mut count)?;
        let answer = cx.engine.call(function, &[order.clone(), first.clone(), second.clone()])?;
        match answer.kind() {
            Kind::Bool => Ok(answer.as_bool() == Some(true)),
            Kind::Int | Kind::Float => Ok(numeric_order(&answer, &0_i64.into()) == Some(Ordering::Less)),
            _ => Err(cx.expected("a number or a boolean from the function of `sort`", &answer)),
        }
    };
    let len = array.len();
    let (mut sorted, mut spare) = (HeapVec::with_capacity(&cx.heap, len)?, HeapVec::with_capacity(&cx.heap, len)?);
    array.iter().try_for_each(|element| sorted.push(element))?;

    // The standard library's sorts cannot stop at a failure, and may panic if the answers contradict each other.
    let mut run = 1;
    while run < len {
        for pair in sorted.chunks(2 * run) {
            let (left, right) = pair.split_at(run.min(pair.len()));
            merge(left, right, &mut spare, &mut precedes)?;
        }
        mem::swap(&mut sorted, &mut spare);
        spare.truncate(0);
        run *= 2;
    }
    if array.len() != len {
        fail!("cannot sort: the function changed the array's length");
    }
    for (index, element) in sorted.iter().enumerate() {
        array.replace(index, element);
    }
    Ok(())
}

/// Of two elements that tie, the left one goes first.
fn merge<'a>(
    mut left: &'a [Val],
    mut right: &'a [Val],
    merged: &mut HeapVec<Val>,
    precedes: &mut impl FnMut(&Val, &Val) -> Outcome<bool>,
) -> Outcome<()> {
    while !left.is_empty() && !right.is_empty() {
        let side = if precedes(&right[0], &left[0])? { &mut right } else { &mut left };
        merged.push(side[0].clone())?;
        *side = &side[1..];
    }
    Ok(left.iter().chain(right).try_for_each(|element| merged.push(element.clone()))?)
}
