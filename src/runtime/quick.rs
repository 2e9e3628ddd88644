//! The common cases of the most used built-ins, for an engine to inline.
//!
//! `None` leaves the call to the full method, and then nothing has changed.

use super::display::simple_text;
use super::heap::{Map, Val};
use super::state::Runtime;
use super::{library, operators};
use crate::base::BinaryOp;

#[inline(always)]
pub(crate) fn length(receiver: &Val) -> Option<Val> {
    if let Some(array) = receiver.as_array() {
        return Some(array.len().into());
    }
    match receiver.as_text() {
        Some(text) => Some(text.len().into()),
        None => Some(receiver.as_map()?.try_borrow().ok()?.len().into()),
    }
}

/// Whether a value is a key as it is, and so short that hashing it is no work to charge for.
#[inline(always)]
fn is_light_key(key: &Val) -> bool {
    Map::is_key(key) && (!key.is_counted() || key.as_str().is_some_and(|text| text.len() < 256))
}

/// A negative index turns into one that is past every array's end.
#[inline(always)]
pub(crate) fn get(receiver: &Val, key: &Val) -> Option<Val> {
    if let Some(array) = receiver.as_array() {
        return array.get(key.as_int()? as usize);
    }
    let map = receiver.as_map().filter(|_| is_light_key(key))?;
    Some(map.try_borrow().ok()?.get(key).cloned().unwrap_or_default())
}

#[inline(always)]
pub(crate) fn element(receiver: &Val, at: &Val, offset: i32) -> Option<Val> {
    receiver.as_array()?.get(at.as_int()?.wrapping_add(offset.into()) as usize)
}

#[inline(always)]
pub(crate) fn has(receiver: &Val, key: &Val) -> Option<Val> {
    let map = receiver.as_map().filter(|_| is_light_key(key))?;
    Some(map.try_borrow().ok()?.get(key).is_some().into())
}

#[inline(always)]
pub(crate) fn set(receiver: &Val, key: &Val, value: &Val) -> Option<Val> {
    if let Some(array) = receiver.as_array() {
        array.replace(key.as_int()? as usize, value)?;
        return Some(Val::NULL);
    }
    let mut map = receiver.as_map().filter(|_| is_light_key(key))?.try_borrow_mut().ok()?;
    map.insert(key, value.clone()).ok()?;
    Some(Val::NULL)
}

#[inline(always)]
pub(crate) fn delete(receiver: &Val, key: &Val) -> Option<Val> {
    let mut map = receiver.as_map().filter(|_| is_light_key(key))?.try_borrow_mut().ok()?;
    map.remove(key).ok()?;
    Some(Val::NULL)
}

#[inline(never)]
pub(crate) fn map<'a>(runtime: &Runtime, entries: impl ExactSizeIterator<Item = (&'a Val, &'a Val)>) -> Option<Val> {
    let made = runtime.heap.map(Map::new(&runtime.heap)).ok()?;
    let mut map = made.as_map()?.borrow_mut();
    map.make_room(entries.len()).ok()?;
    for (key, value) in entries {
        if !is_light_key(key) {
            return None;
        }
        map.insert(key, value.clone()).ok()?;
    }
    drop(map);
    Some(made)
}

#[inline(always)]
pub(crate) fn push(runtime: &Runtime, receiver: &Val, value: &Val) -> Option<Val> {
    receiver.as_array()?.push(&runtime.heap, value.clone()).ok()?;
    Some(Val::NULL)
}

#[inline(always)]
pub(crate) fn pop(receiver: &Val) -> Option<Val> {
    receiver.as_array().filter(|array| !array.is_sparse())?.pop()
}

#[inline(always)]
pub(crate) fn substring(runtime: &Runtime, receiver: &Val, from: &Val, to: &Val) -> Option<Val> {
    receiver.as_text()?.slice(&runtime.heap, index(from)?, index(to)?).ok()
}

/// `substring(at, at + 1)`.
#[inline(always)]
pub(crate) fn char(receiver: &Val, at: &Val) -> Option<Val> {
    Some(receiver.as_text()?.char(index(at)?))
}

#[inline(always)]
pub(crate) fn index_of(runtime: &Runtime, receiver: &Val, needle: &Val) -> Option<Val> {
    library::find(&runtime.meter, receiver.as_text()?, needle.as_str()?.as_bytes(), 0).ok().map(Val::from)
}

/// `+` on numbers, or on a string and a string, an integer or a boolean.
#[inline(never)]
pub(crate) fn add(runtime: &Runtime, left: &Val, right: &Val) -> Option<Val> {
    let heap = &runtime.heap;
    match (left.as_text(), right.as_text()) {
        (Some(left), Some(right)) => left.join(heap, right).ok(),
        (Some(left), None) => left.join(heap, simple_text(heap, right)?.ok()?.as_text()?).ok(),
        (None, Some(right)) => simple_text(heap, left)?.ok()?.as_text()?.join(heap, right).ok(),
        (None, None) => operators::arithmetic(BinaryOp::Add, left, right),
    }
}

#[inline(always)]
fn index(value: &Val) -> Option<usize> {
    usize::try_from(value.as_int()?).ok()
}
