//! Values by key: a list while there are few, then a hash table.

#![deny(unsafe_code)]

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{BY_CONTENT, Val};

/// Up to this many keys, comparing each is faster than hashing one.
const FEW: usize = 8;

/// A key and its value. A key is an integer or a string.
pub(super) type Entry = (Val, Val);

/// The hash is seeded, so a program cannot choose keys that collide.
pub(super) enum Table {
    Few(Vec<Entry>),
    Many(HashTable<Entry>, RandomState),
}

impl Default for Table {
    fn default() -> Self {
        Self::Few(Vec::new())
    }
}

impl Table {
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        match capacity {
            ..=FEW => Self::Few(Vec::with_capacity(capacity)),
            _ => Self::Many(HashTable::with_capacity(capacity), RandomState::default()),
        }
    }

    /// Whether another key would make the table grow.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        match self {
            Self::Few(list) => list.len() == list.capacity(),
            Self::Many(table, _) => table.len() == table.capacity(),
        }
    }

    pub fn footprint(&self) -> usize {
        match self {
            Self::Few(list) => list.capacity() * size_of::<Entry>(),
            Self::Many(table, _) => table.allocation_size(),
        }
    }

    #[inline(always)]
    pub fn get(&self, key: &Val) -> Option<&Val> {
        let entry = match self {
            Self::Few(list) => list.iter().find(|entry| same(&entry.0, key)),
            Self::Many(table, seed) => table.find(hash(seed, key), |entry| same(&entry.0, key)),
        };
        entry.map(|entry| &entry.1)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, key: &Val) -> Option<&mut Val> {
        let entry = match self {
            Self::Few(list) => list.iter_mut().find(|entry| same(&entry.0, key)),
            Self::Many(table, seed) => table.find_mut(hash(seed, key), |entry| same(&entry.0, key)),
        };
        entry.map(|entry| &mut entry.1)
    }

    /// Adds an entry whose key the table does not have.
    #[inline(always)]
    pub fn add(&mut self, entry: Entry) {
        match self {
            Self::Few(list) if list.len() < FEW => list.push(entry),
            Self::Few(_) => self.outgrow(entry),
            Self::Many(table, seed) => {
                table.insert_unique(hash(seed, &entry.0), entry, |entry| hash(seed, &entry.0));
            }
        }
    }

    #[cold]
    fn outgrow(&mut self, entry: Entry) {
        std::mem::replace(self, Self::with_capacity(FEW + 1)).drain(|entry| self.add(entry));
        self.add(entry);
    }

    /// Whether the key was there.
    pub fn remove(&mut self, key: &Val) -> bool {
        match self {
            Self::Few(list) => {
                list.iter().position(|entry| same(&entry.0, key)).map(|at| list.swap_remove(at)).is_some()
            }
            Self::Many(table, seed) => {
                table.find_entry(hash(seed, key), |entry| same(&entry.0, key)).map(|entry| entry.remove()).is_ok()
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        let (list, table) = match self {
            Self::Few(list) => (&list[..], None),
            Self::Many(table, _) => (&[][..], Some(table)),
        };
        list.iter().chain(table.into_iter().flatten())
    }

    #[inline]
    pub fn drain(self, take: impl FnMut(Entry)) {
        match self {
            Self::Few(list) => list.into_iter().for_each(take),
            Self::Many(table, _) => table.into_iter().for_each(take),
        }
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
