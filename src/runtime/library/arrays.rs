//! The methods of arrays.

use crate::runtime::context::Context;
use crate::runtime::equality::equal;
use crate::runtime::failure::{Outcome, fail};
use crate::runtime::heap::{Array, Val};

#[inline]
pub(super) fn receiver(args: &[Val]) -> &Array {
    args[0].as_array().expect("the receiver's kind chose this method")
}

/// The first argument as an index. A negative one is past the end.
fn index(cx: Context, args: &[Val]) -> Outcome<usize> {
    Ok(usize::try_from(cx.int(&args[1])?).unwrap_or(usize::MAX))
}

/// The first argument as the index of an element or of the end.
fn boundary(cx: Context, args: &[Val]) -> Outcome<usize> {
    let (index, len) = (index(cx, args)?, receiver(args).len());
    if index > len {
        fail!("index {} is out of range for an array of length {len}", cx.int(&args[1])?);
    }
    Ok(index)
}

/// Charges for moving the elements on the shorter side of an index.
fn spend_on_shift(cx: Context, array: &Array, index: usize) -> Outcome<()> {
    Ok(cx.meter.spend_on_elements(index.min(array.len().saturating_sub(index)))?)
}

pub(super) fn new(cx: Context, args: &[Val]) -> Outcome<Val> {
    let size = args.first().map_or(Ok(0), |size| cx.count(size))?;
    cx.meter.spend_on_elements(size)?;
    Ok(cx.heap.array(std::iter::repeat_n(args.get(1).cloned().unwrap_or_default(), size))?)
}

pub(super) fn length(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok(receiver(args).len().into())
}

pub(super) fn is_empty(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok((receiver(args).len() == 0).into())
}

pub(super) fn get(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(receiver(args).get(index(cx, args)?).unwrap_or_default())
}

/// At the end, it appends.
pub(super) fn set(cx: Context, args: &[Val]) -> Outcome<Val> {
    if receiver(args).replace(boundary(cx, args)?, &args[2]).is_none() {
        receiver(args).push(&cx.heap, args[2].clone())?;
    }
    Ok(Val::NULL)
}

pub(super) fn push(cx: Context, args: &[Val]) -> Outcome<Val> {
    receiver(args).push(&cx.heap, args[1].clone())?;
    Ok(Val::NULL)
}

pub(super) fn insert(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (array, index) = (receiver(args), boundary(cx, args)?);
    spend_on_shift(cx, array, index)?;
    array.insert(&cx.heap, index, args[2].clone())?;
    Ok(Val::NULL)
}

pub(super) fn pop(cx: Context, args: &[Val]) -> Outcome<Val> {
    receiver(args).trim(&cx.heap)?;
    Ok(receiver(args).pop().unwrap_or_default())
}

pub(super) fn remove(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (array, index) = (receiver(args), index(cx, args)?);
    spend_on_shift(cx, array, index)?;
    array.trim(&cx.heap)?;
    Ok(array.remove(index).unwrap_or_default())
}

pub(super) fn clear(_: Context, args: &[Val]) -> Outcome<Val> {
    receiver(args).clear();
    Ok(Val::NULL)
}

pub(super) fn reverse(cx: Context, args: &[Val]) -> Outcome<Val> {
    cx.meter.spend_on_elements(receiver(args).len())?;
    receiver(args).reverse();
    Ok(Val::NULL)
}

pub(super) fn slice(cx: Context, args: &[Val]) -> Outcome<Val> {
    let array = receiver(args);
    let clamp = |bound: &Val| cx.int(bound).map(|bound| bound.clamp(0, array.len() as i64) as usize);
    let end = args.get(2).map_or(Ok(array.len()), clamp)?;
    Ok(cx.heap.array((clamp(&args[1])?.min(end)..end).map(|index| array.get(index).unwrap_or_default()))?)
}

fn search(cx: Context, args: &[Val]) -> Outcome<Option<usize>> {
    let mut count = 0;
    for (index, element) in receiver(args).iter().enumerate() {
        cx.meter.tally(&mut count)?;
        if equal(&cx, &element, &args[1])? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

pub(super) fn contains(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(search(cx, args)?.is_some().into())
}

pub(super) fn index_of(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(search(cx, args)?.map_or(-1, |index| index as i64).into())
}

pub(super) fn join(cx: Context, args: &[Val]) -> Outcome<Val> {
    cx.join(receiver(args), cx.str(&args[1])?)
}
