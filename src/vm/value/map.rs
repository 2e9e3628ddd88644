//! The contents of a `MapBox`.

#![deny(unsafe_code)]

use std::cmp::Ordering;

use super::table::{Entry, Table};
use super::{Kind, Val};

/// A map whose keys are text. Its methods take a key as a string or as the integer that it spells.
///
/// A key that spells an integer is stored as one, so integer keys are never formatted. The order of
/// storage is not visible to a program.
#[derive(Default)]
pub(in crate::vm) struct Map {
    /// The values of the smallest integer keys, where at least a quarter of those were once in use.
    dense: Box<[Option<Val>]>,
    sparse: Table,
    len: usize,
}

impl Map {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { sparse: Table::with_capacity(capacity), ..Self::default() }
    }

    /// Whether a value can serve as a key without being converted to text.
    #[inline(always)]
    pub fn is_key(value: &Val) -> bool {
        matches!(value.kind(), Kind::Int | Kind::String)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// About how many bytes inserting a key would allocate.
    #[inline(always)]
    pub fn growth(&self, key: &Val) -> usize {
        let has_room = !self.sparse.is_full() || self.dense_index(key).is_some();
        if has_room || self.get(key).is_some() { 0 } else { (self.len + 4) * size_of::<Entry>() }
    }

    pub fn footprint(&self) -> usize {
        size_of_val(&*self.dense) + self.sparse.footprint()
    }

    #[inline(always)]
    fn dense_index(&self, key: &Val) -> Option<usize> {
        small_integer(key, self.dense.len())
    }

    #[inline(never)]
    pub fn get(&self, key: &Val) -> Option<&Val> {
        let number = spelled_integer(key);
        let key = number.as_ref().unwrap_or(key);
        match self.dense_index(key) {
            Some(index) => self.dense[index].as_ref(),
            None => self.sparse.get(key),
        }
    }

    #[inline(never)]
    pub fn insert(&mut self, key: &Val, value: Val) {
        let number = spelled_integer(key);
        let key = number.as_ref().unwrap_or(key);
        if let Some(index) = self.dense_index(key) {
            self.len += usize::from(self.dense[index].is_none());
            return self.dense[index] = Some(value);
        }
        if let Some(stored) = self.sparse.get_mut(key) {
            return stored.set(value);
        }
        let size_before = self.sparse.footprint();
        self.sparse.add((key.clone(), value));
        self.len += 1;
        // Looking only when the table has grown keeps that amortised.
        if key.kind() == Kind::Int && self.sparse.footprint() > size_before {
            self.extend_dense();
        }
    }

    /// Moves integer keys out of the hash table, if enough of the next ones are in use.
    #[cold]
    fn extend_dense(&mut self) {
        let end = (2 * self.len).next_power_of_two();
        let count = self.sparse.iter().filter(|(key, _)| small_integer(key, end).is_some()).count();
        if end <= self.dense.len() || 4 * count < end - self.dense.len() {
            return;
        }
        let mut dense = std::mem::take(&mut self.dense).into_vec();
        dense.reserve_exact(end - dense.len());
        dense.resize(end, None);
        std::mem::take(&mut self.sparse).drain(|(key, value)| match small_integer(&key, end) {
            Some(index) => dense[index] = Some(value),
            None => self.sparse.add((key, value)),
        });
        self.dense = dense.into();
    }

    pub fn remove(&mut self, key: &Val) {
        let number = spelled_integer(key);
        let key = number.as_ref().unwrap_or(key);
        let was_there = match self.dense_index(key) {
            Some(index) => self.dense[index].take().is_some(),
            None => self.sparse.remove(key),
        };
        self.len -= usize::from(was_there);
    }

    /// The entries, with their keys as strings and in the order of those.
    pub fn sorted(&self) -> Vec<(Val, Val)> {
        let text = |key: &Val| key.as_int().map_or_else(|| key.clone(), Val::digits);
        let dense = (0..).zip(&self.dense).filter_map(|(key, value)| Some((Val::digits(key), value.clone()?)));
        let mut entries: Vec<_> =
            dense.chain(self.sparse.iter().map(|(key, value)| (text(key), value.clone()))).collect();
        entries.sort_unstable_by(|a, b| a.0.as_text().zip(b.0.as_text()).map_or(Ordering::Equal, |(a, b)| a.order(b)));
        entries
    }

    /// The values, and the keys that are stored.
    pub(super) fn contents(&self) -> impl Iterator<Item = &Val> {
        self.dense.iter().flatten().chain(self.sparse.iter().flat_map(|(key, value)| [key, value]))
    }

    /// Takes the values out, and gives the memory back.
    pub fn drain(&mut self, mut take: impl FnMut(Val)) {
        self.len = 0;
        std::mem::take(&mut self.dense).into_iter().flatten().for_each(&mut take);
        std::mem::take(&mut self.sparse).drain(|(_, value)| take(value));
    }
}

/// A key as an index below `end`.
#[inline(always)]
fn small_integer(key: &Val, end: usize) -> Option<usize> {
    (key.as_int()?.cast_unsigned() < end as u64).then_some(key.body as usize)
}

/// The integer whose decimal form is exactly this string.
#[inline(always)]
fn spelled_integer(key: &Val) -> Option<Val> {
    let text = key.as_str()?;
    match text.as_bytes() {
        [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] => text.parse::<i64>().ok().map(Val::from),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_map_agrees_with_a_model_as_it_changes_form() {
        for range in [3, 12, 200, 5000] {
            let (mut map, mut model, mut state) = (Map::default(), BTreeMap::new(), 1_i64);
            for step in 0..4000_i64 {
                state = state * 48271 % 2_147_483_647;
                let number = state / 64 % range - 2;
                let text = match state % 8 {
                    0 => format!("0{number}"),
                    1 => format!("a key that is not short {number}"),
                    _ => number.to_string(),
                };
                let key = if state % 8 > 4 { number.into() } else { Val::from(text.as_str()) };
                assert_eq!(map.get(&key).and_then(Val::as_int), model.get(&text).copied());
                if state / 8 % 4 == 0 {
                    map.remove(&key);
                    model.remove(&text);
                } else {
                    map.insert(&key, step.into());
                    model.insert(text, step);
                }
                assert_eq!(map.len(), model.len());
            }
            let entries = map.sorted();
            let entries = entries.iter().map(|(key, value)| (key.as_str().unwrap(), value.as_int().unwrap()));
            assert!(entries.eq(model.iter().map(|(key, &value)| (key.as_str(), value))));
        }
    }
}
