//! The methods of maps.

use std::cell::RefCell;

use crate::runtime::context::Context;
use crate::runtime::failure::Outcome;
use crate::runtime::heap::{HeapVec, Map, Val};

fn receiver(args: &[Val]) -> &RefCell<Map> {
    args[0].as_map().expect("the receiver's kind chose this method")
}

fn key(cx: Context, value: &Val) -> Outcome<Val> {
    let key = if Map::is_key(value) { value.clone() } else { cx.key_text(value)? };
    cx.meter.spend_on_bytes(key.as_str().map_or(0, str::len))?;
    Ok(key)
}

/// A map of the values, each key before its own.
pub(in crate::runtime) fn map_of(cx: Context, entries: &[Val]) -> Outcome<Val> {
    let mut map = Map::with_capacity(&cx.heap, entries.len() / 2)?;
    for [name, value] in entries.as_chunks().0 {
        map.insert(&key(cx, name)?, value.clone())?;
    }
    Ok(cx.heap.map(map)?)
}

pub(super) fn new(cx: Context, _: &[Val]) -> Outcome<Val> {
    map_of(cx, &[])
}

pub(super) fn size(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok(receiver(args).borrow().len().into())
}

pub(super) fn is_empty(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok((receiver(args).borrow().len() == 0).into())
}

pub(super) fn get(cx: Context, args: &[Val]) -> Outcome<Val> {
    let key = key(cx, &args[1])?;
    Ok(receiver(args).borrow().get(&key).cloned().unwrap_or_default())
}

pub(super) fn has(cx: Context, args: &[Val]) -> Outcome<Val> {
    let key = key(cx, &args[1])?;
    Ok(receiver(args).borrow().get(&key).is_some().into())
}

pub(super) fn set(cx: Context, args: &[Val]) -> Outcome<Val> {
    let key = key(cx, &args[1])?;
    receiver(args).borrow_mut().insert(&key, args[2].clone())?;
    Ok(Val::NULL)
}

pub(super) fn delete(cx: Context, args: &[Val]) -> Outcome<Val> {
    let key = key(cx, &args[1])?;
    receiver(args).borrow_mut().remove(&key)?;
    Ok(Val::NULL)
}

pub(super) fn clear(cx: Context, args: &[Val]) -> Outcome<Val> {
    receiver(args).replace(Map::new(&cx.heap));
    Ok(Val::NULL)
}

/// The keys and their values, sorted.
pub(super) fn entries(cx: Context, map: &Map) -> Outcome<HeapVec<(Val, Val)>> {
    let rounds = map.len().checked_ilog2().unwrap_or(0) as usize;
    cx.meter.spend_on_bytes((map.len() * size_of::<Val>() + map.key_bytes()).saturating_mul(rounds))?;
    Ok(map.sorted()?)
}

fn column(cx: Context, args: &[Val], pick: fn((Val, Val)) -> Val) -> Outcome<Val> {
    receiver(args).borrow_mut().trim()?;
    Ok(cx.heap.array(entries(cx, &receiver(args).borrow())?.into_iter().map(pick))?)
}

pub(super) fn keys(cx: Context, args: &[Val]) -> Outcome<Val> {
    column(cx, args, |(key, _)| key)
}

pub(super) fn values(cx: Context, args: &[Val]) -> Outcome<Val> {
    column(cx, args, |(_, value)| value)
}
