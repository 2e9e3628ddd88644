//! The table behind `MapBox`.

#![deny(unsafe_code)]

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
    entries: HashTable<(Val, Val)>,
    seed: RandomState,
}

impl Map {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { entries: HashTable::with_capacity(capacity), seed: RandomState::default() }
    }

    /// Whether a value can serve as a key without being converted to text.
    #[inline(always)]
    pub fn is_key(value: &Val) -> bool {
        matches!(value.kind(), Kind::Int | Kind::String)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether another key would make the table grow.
    pub fn is_full(&self) -> bool {
        self.entries.len() == self.entries.capacity()
    }

    /// About how many bytes growing would add.
    pub fn growth(&self) -> usize {
        self.footprint().max(4 * size_of::<(Val, Val)>())
    }

    pub fn footprint(&self) -> usize {
        self.entries.allocation_size()
    }

    #[inline(never)]
    pub fn get(&self, key: &Val) -> Option<&Val> {
        let number = spelled_integer(key);
        let key = number.as_ref().unwrap_or(key);
        self.entries.find(hash(&self.seed, key), |entry| same(&entry.0, key)).map(|entry| &entry.1)
    }

    #[inline(never)]
    pub fn insert(&mut self, key: &Val, value: Val) {
        let number = spelled_integer(key);
        let key = number.as_ref().unwrap_or(key);
        let code = hash(&self.seed, key);
        match self.entries.find_mut(code, |entry| same(&entry.0, key)) {
            Some(entry) => entry.1.set(value),
            None => drop(self.entries.insert_unique(code, (key.clone(), value), |entry| hash(&self.seed, &entry.0))),
        }
    }

    pub fn remove(&mut self, key: &Val) {
        let number = spelled_integer(key);
        let key = number.as_ref().unwrap_or(key);
        if let Ok(entry) = self.entries.find_entry(hash(&self.seed, key), |entry| same(&entry.0, key)) {
            entry.remove();
        }
    }

    /// The entries, with their keys as strings and in the order of those.
    pub fn sorted(&self) -> Vec<(Val, Val)> {
        let text = |key: &Val| key.as_int().map_or_else(|| key.clone(), Val::digits);
        let mut entries: Vec<_> = self.stored().map(|(key, value)| (text(key), value.clone())).collect();
        entries.sort_unstable_by(|a, b| a.0.as_str().cmp(&b.0.as_str()));
        entries
    }

    pub(super) fn stored(&self) -> impl Iterator<Item = &(Val, Val)> {
        self.entries.iter()
    }

    /// Takes the values out, and gives the table's memory back.
    pub fn drain(&mut self) -> impl Iterator<Item = Val> + use<> {
        std::mem::take(&mut self.entries).into_iter().map(|(_, value)| value)
    }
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
