//! The table behind `MapBox`.

#![deny(unsafe_code)]

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{BY_CONTENT, Kind, Val};

/// A map whose keys are text. Its methods take a key as a string or as the integer that it spells.
///
/// A key that spells an integer is stored as one, so integer keys are never formatted. The hash is seeded, and no
/// order that depends on it is visible to a program.
#[derive(Default)]
pub(in crate::vm) struct Map {
    /// The values of the smallest integer keys, where at least a quarter of those were once in use.
    dense: Box<[Option<Val>]>,
    hashed: HashTable<(Val, Val)>,
    len: usize,
    seed: RandomState,
}

impl Map {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { hashed: HashTable::with_capacity(capacity), ..Self::default() }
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
        let has_room = self.hashed.len() < self.hashed.capacity() || self.dense_index(key).is_some();
        if has_room || self.get(key).is_some() { 0 } else { (self.len + 4) * size_of::<(Val, Val)>() }
    }

    pub fn footprint(&self) -> usize {
        size_of_val(&*self.dense) + self.hashed.allocation_size()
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
            None => self.hashed.find(hash(&self.seed, key), |entry| same(&entry.0, key)).map(|entry| &entry.1),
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
        let code = hash(&self.seed, key);
        if let Some(entry) = self.hashed.find_mut(code, |entry| same(&entry.0, key)) {
            return entry.1.set(value);
        }
        let was_full = self.hashed.len() == self.hashed.capacity();
        self.hashed.insert_unique(code, (key.clone(), value), |entry| hash(&self.seed, &entry.0));
        self.len += 1;
        if was_full {
            self.extend_dense();
        }
    }

    /// Moves integer keys out of the hash table, if enough of the next ones are in use.
    #[cold]
    fn extend_dense(&mut self) {
        let end = (2 * self.len).next_power_of_two();
        let count = self.hashed.iter().filter(|(key, _)| small_integer(key, end).is_some()).count();
        if count == 0 || 4 * count < end - self.dense.len() {
            return;
        }
        let mut dense = std::mem::take(&mut self.dense).into_vec();
        dense.reserve_exact(end - dense.len());
        dense.resize(end, None);
        for (key, value) in self.hashed.extract_if(|(key, _)| small_integer(key, end).is_some()) {
            dense[key.body as usize] = Some(value);
        }
        self.dense = dense.into();
        self.hashed.shrink_to_fit(|entry| hash(&self.seed, &entry.0));
    }

    pub fn remove(&mut self, key: &Val) {
        let number = spelled_integer(key);
        let key = number.as_ref().unwrap_or(key);
        let was_there = match self.dense_index(key) {
            Some(index) => self.dense[index].take().is_some(),
            None => {
                let entry = self.hashed.find_entry(hash(&self.seed, key), |entry| same(&entry.0, key));
                entry.map(|entry| entry.remove()).is_ok()
            }
        };
        self.len -= usize::from(was_there);
    }

    /// The entries, with their keys as strings and in the order of those.
    pub fn sorted(&self) -> Vec<(Val, Val)> {
        let text = |key: &Val| key.as_int().map_or_else(|| key.clone(), Val::digits);
        let dense = (0..).zip(&self.dense).filter_map(|(key, value)| Some((Val::digits(key), value.clone()?)));
        let mut entries: Vec<_> =
            dense.chain(self.hashed.iter().map(|(key, value)| (text(key), value.clone()))).collect();
        entries.sort_unstable_by(|a, b| a.0.as_text().zip(b.0.as_text()).map_or(Ordering::Equal, |(a, b)| a.order(b)));
        entries
    }

    /// Every value that the map holds, be it a key.
    pub(super) fn contents(&self) -> impl Iterator<Item = &Val> {
        self.dense.iter().flatten().chain(self.hashed.iter().flat_map(|(key, value)| [key, value]))
    }

    /// Takes the values out, and gives the memory back.
    pub fn drain(&mut self, mut take: impl FnMut(Val)) {
        self.len = 0;
        std::mem::take(&mut self.dense).into_iter().flatten().for_each(&mut take);
        std::mem::take(&mut self.hashed).into_iter().for_each(|(_, value)| take(value));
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

#[inline(always)]
fn long_text(key: &Val) -> Option<&str> {
    if key.tag() & BY_CONTENT == 0 { None } else { key.as_str() }
}

#[inline(always)]
fn hash(seed: &RandomState, key: &Val) -> u64 {
    let mut hasher = seed.build_hasher();
    match long_text(key) {
        Some(text) => hasher.write(text.as_bytes()),
        None => hasher.write_u128(u128::from(key.head.get()) << 64 | u128::from(key.body)),
    }
    // One more fold, as a single one leaves patterns in runs of integers.
    seed.hash_one(hasher.finish())
}

#[inline(always)]
fn same(stored: &Val, key: &Val) -> bool {
    stored.head == key.head
        && (stored.body == key.body || long_text(key).is_some_and(|_| stored.as_str() == key.as_str()))
}
