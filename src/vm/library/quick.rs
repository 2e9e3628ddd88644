//! The common cases of the most used built-ins, for the hot loop. `None` leaves the call to the full method.
//!
//! These cannot fail, so they allocate only in small amounts, which the next step checks against the memory limit.

use crate::base::BinaryOp;
use crate::vm::operators::arithmetic;
use crate::vm::value::{Heap, Map, Val};

/// The most bytes or elements that are allocated here at once.
const SMALL: usize = 1024;

#[inline(always)]
pub(in crate::vm) fn length(receiver: &Val) -> Option<Val> {
    if let Some(array) = receiver.as_array() {
        return Some(array.try_borrow().ok()?.len().into());
    }
    match receiver.as_text() {
        Some(text) => Some(text.len().into()),
        None => Some(receiver.as_map()?.try_borrow().ok()?.len().into()),
    }
}

#[inline(always)]
pub(in crate::vm) fn get(receiver: &Val, key: &Val) -> Option<Val> {
    if let Some(element) = index(key).and_then(|index| receiver.element(index)) {
        return Some(element);
    }
    let map = receiver.as_map().filter(|_| Map::is_key(key))?;
    Some(map.try_borrow().ok()?.get(key).cloned().unwrap_or_default())
}

#[inline(always)]
pub(in crate::vm) fn has(receiver: &Val, key: &Val) -> Option<Val> {
    let map = receiver.as_map().filter(|_| Map::is_key(key))?;
    Some(map.try_borrow().ok()?.get(key).is_some().into())
}

#[inline(always)]
pub(in crate::vm) fn set(heap: &Heap, receiver: &Val, key: &Val, value: &Val) -> Option<Val> {
    if let Some(array) = receiver.as_array() {
        let (index, value) = (index(key)?, value.clone());
        let old = array.try_borrow_mut().ok()?.get_mut(index)?.replace(value);
        drop(old);
        return Some(Val::NULL);
    }
    let mut map = receiver.as_map().filter(|_| Map::is_key(key))?.try_borrow_mut().ok()?;
    heap.charge(Some(map.growth(key)).filter(|&bytes| bytes <= SMALL)?);
    map.insert(key, value.clone());
    Some(Val::NULL)
}

#[inline(never)]
pub(in crate::vm) fn map<'a>(heap: &Heap, entries: impl ExactSizeIterator<Item = (&'a Val, &'a Val)>) -> Option<Val> {
    let mut map = Map::with_capacity(entries.len());
    for (key, value) in entries {
        map.insert(Map::is_key(key).then_some(key)?, value.clone());
    }
    Some(heap.map(map))
}

#[inline(always)]
pub(in crate::vm) fn push(heap: &Heap, receiver: &Val, value: &Val) -> Option<Val> {
    let mut array = receiver.as_array()?.try_borrow_mut().ok()?;
    if array.len() == array.capacity() {
        std::hint::cold_path();
        heap.charge((array.len() < SMALL).then(|| size_of_val(&array[..]) + 4 * size_of::<Val>())?);
    }
    array.push(value.clone());
    Some(Val::NULL)
}

#[inline(always)]
pub(in crate::vm) fn pop(receiver: &Val) -> Option<Val> {
    let mut array = receiver.as_array()?.try_borrow_mut().ok()?;
    let last = array.last_mut()?.replace(Val::NULL);
    array.pop();
    Some(last)
}

#[inline(always)]
pub(in crate::vm) fn substring(heap: &Heap, receiver: &Val, from: &Val, to: &Val) -> Option<Val> {
    let (text, from, to) = (receiver.as_text()?, index(from)?, index(to)?);
    heap.charge(to.checked_sub(from).filter(|&len| len <= SMALL)?);
    Some(text.slice(from, to))
}

/// `substring(at, at + 1)`.
#[inline(always)]
pub(in crate::vm) fn char(receiver: &Val, at: &Val) -> Option<Val> {
    Some(receiver.as_text()?.char(index(at)?))
}

#[inline(always)]
pub(in crate::vm) fn index_of(receiver: &Val, needle: &Val) -> Option<Val> {
    Some(super::find(receiver.as_text()?, needle.as_str()?.as_bytes(), 0).into())
}

/// `+` on numbers, or on a string and a string or an integer.
#[inline(never)]
pub(in crate::vm) fn add(heap: &Heap, left: &Val, right: &Val) -> Option<Val> {
    let Some(left) = left.as_text() else { return arithmetic(BinaryOp::Add, left, right) };
    let digits = right.as_int().map(Val::digits);
    let right = digits.as_ref().unwrap_or(right).as_text()?;
    left.join_in_place(right).or_else(|| {
        heap.charge(Some(left.joined_capacity(right)).filter(|&bytes| bytes <= SMALL)?);
        Some(left.join(right))
    })
}

#[inline(always)]
fn index(value: &Val) -> Option<usize> {
    usize::try_from(value.as_int()?).ok()
}
