//! Values by key: a list while there are few, then a hash table.

#![deny(unsafe_code)]

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::SeedableRandomState;
use hashbrown::HashTable;

use super::collections::{HeapVec, Storage};
use super::value::Val;
use super::{Heap, Stop};

/// Up to this many keys, comparing each is faster than hashing one.
pub(super) const FEW: usize = 8;

/// A key and its value. A key is an integer or a string.
pub(super) type Entry = (Val, Val);

/// The hash is seeded, so a program cannot choose keys that collide.
pub(super) enum Table {
    Few(HeapVec<Entry>),
    Many(HashTable<Entry, Storage>, SeedableRandomState),
}

impl Table {
    #[inline]
    pub fn new(heap: &Heap) -> Self {
        Self::Few(HeapVec::new(heap))
    }

    #[inline]
    pub fn with_capacity(heap: &Heap, capacity: usize) -> Result<Self, Stop> {
        if capacity <= FEW {
            return HeapVec::with_capacity(heap, capacity).map(Self::Few);
        }
        // When a table grows depends on its seed, and what a watcher sees must be the same in every run.
        let seed = if heap.is_watched() { SeedableRandomState::fixed() } else { SeedableRandomState::random() };
        let mut table = HashTable::new_in(Storage::of(heap));
        table.try_reserve(capacity, |entry: &Entry| hash(&seed, &entry.0)).map_err(|_| heap.last_refusal())?;
        Ok(Self::Many(table, seed))
    }

    /// Gives an empty table room. This is quicker than moving one that has it.
    #[inline(always)]
    pub fn make_room(&mut self, capacity: usize) -> Result<(), Stop> {
        match self {
            Self::Few(list) if capacity <= FEW => list.reserve_exact(capacity)?,
            _ => *self = Self::with_capacity(self.heap(), capacity)?,
        }
        Ok(())
    }

    pub fn heap(&self) -> &Heap {
        match self {
            Self::Few(list) => list.heap(),
            Self::Many(table, _) => table.allocator().heap(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Few(list) => list.len(),
            Self::Many(table, _) => table.len(),
        }
    }

    /// The number of places that a walk over the table looks at.
    pub fn places(&self) -> usize {
        match self {
            Self::Few(list) => list.capacity(),
            Self::Many(table, _) => table.num_buckets(),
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

    /// Adds an entry whose key the table does not have. After a failure, the table is as it was.
    #[inline(always)]
    pub fn add(&mut self, key: Val, value: Val) -> Result<(), Stop> {
        match self {
            Self::Few(list) if list.len() < FEW => {
                // An entry that is put together before this would go through memory.
                list.reserve(1)?;
                list.push((key, value))
            }
            Self::Few(list) => {
                let larger = Self::with_capacity(list.heap(), FEW + 1)?;
                self.outgrow(larger, key, value)
            }
            Self::Many(table, seed) => {
                let rehash = |entry: &Entry| hash(seed, &entry.0);
                table.try_reserve(1, rehash).map_err(|_| table.allocator().heap().last_refusal())?;
                table.insert_unique(hash(seed, &key), (key, value), rehash);
                Ok(())
            }
        }
    }

    #[cold]
    fn outgrow(&mut self, larger: Self, key: Val, value: Val) -> Result<(), Stop> {
        let mut added = Ok(());
        std::mem::replace(self, larger).drain(|(key, value)| added = added.and(self.add(key, value)));
        added.and(self.add(key, value))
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
    pub fn drain(self, mut take: impl FnMut(Entry)) {
        match self {
            Self::Few(mut list) => {
                while let Some(entry) = list.pop() {
                    take(entry);
                }
            }
            Self::Many(table, _) => table.into_iter().for_each(take),
        }
    }
}

#[inline(always)]
fn long_text(key: &Val) -> Option<&str> {
    if key.is_counted() { key.as_str() } else { None }
}

#[inline(always)]
fn hash(seed: &SeedableRandomState, key: &Val) -> u64 {
    let mut hasher = seed.build_hasher();
    match long_text(key) {
        Some(text) => hasher.write(text.as_bytes()),
        None => hasher.write_u128(u128::from(key.head()) << 64 | u128::from(key.body())),
    }
    // One more fold, as a single one leaves patterns in runs of integers.
    seed.hash_one(hasher.finish())
}

#[inline(always)]
fn same(stored: &Val, key: &Val) -> bool {
    stored.is_identical(key) || long_text(key).is_some_and(|text| long_text(stored) == Some(text))
}
