//! Maps.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::mem::offset_of;
use std::ptr::NonNull;

use super::block::Header;
use super::collections::HeapVec;
use super::container::Container;
use super::dense::Dense;
use super::table::{FEW, Table};
use super::value::Val;
use super::{Heap, Stop};
use crate::link::Kind;

/// A map that has lost most of its keys keeps this much room until it is walked, as it may well be filled again.
pub(crate) const MOST_KEPT_PLACES: usize = 1 << 17;

/// Where things are in the cell of a map.
#[derive(Clone, Copy)]
pub(crate) struct MapOffsets {
    pub dense_first: usize,
    pub dense_len: usize,
    pub len: usize,
}

#[repr(C)]
struct MapCell {
    head: Container,
    map: RefCell<Map>,
}

impl Val {
    #[inline(always)]
    pub fn as_map(&self) -> Option<&RefCell<Map>> {
        // SAFETY: the kind gives the cell's type, and `self` keeps it alive.
        self.is(Kind::Map).then(|| unsafe { &self.cell::<MapCell>().as_ref().map })
    }
}

impl Heap {
    pub fn map_offsets(&self) -> MapOffsets {
        let sample = RefCell::new(Map::new(self));
        let map = offset_of!(MapCell, map) + sample.as_ptr().addr() - std::ptr::from_ref(&sample).addr();
        MapOffsets {
            dense_first: map + offset_of!(Map, dense.first),
            dense_len: map + offset_of!(Map, dense.len),
            len: map + offset_of!(Map, len),
        }
    }

    #[inline(always)]
    pub fn map(&self, map: Map) -> Result<Val, Stop> {
        let cell = self.allocate(size_of::<MapCell>())?;
        // SAFETY: the block has room for the cell, all of which is written.
        unsafe {
            let place = cell.cast::<MapCell>().as_ptr();
            (&raw mut (*place).head.word).write(0.into());
            (&raw mut (*place).head.len).write(0.into());
            (&raw mut (*place).map).write(RefCell::new(map));
            Ok(Val::adopt(Kind::Map, cell))
        }
    }
}

/// Visits the values of a map, unless it is being changed.
///
/// # Safety
/// The cell must be that of a live map.
pub(super) unsafe fn for_each_value(cell: NonNull<Header>, visit: &mut impl FnMut(&Val)) {
    // SAFETY: as the caller vouches.
    if let Ok(map) = unsafe { cell.cast::<MapCell>().as_ref() }.map.try_borrow() {
        map.dense.iter().flatten().chain(map.sparse.iter().map(|(_, value)| value)).for_each(visit);
    }
}

/// Moves the values out of a map, and frees its storage.
///
/// # Safety
/// The cell must be that of a map which nothing will use again.
#[inline(never)]
pub(super) unsafe fn drain(cell: NonNull<Header>, mut take: impl FnMut(Val)) {
    // SAFETY: the map is read once.
    let mut map = unsafe { (&raw const (*cell.cast::<MapCell>().as_ptr()).map).read() }.into_inner();
    map.dense.iter_mut().filter_map(Option::take).for_each(&mut take);
    map.sparse.drain(|(_, value)| take(value));
}

/// A map whose keys are text. Its methods take a key as a string or as the integer that it spells.
///
/// A key that spells an integer is stored as one, so integer keys are never formatted. The order of
/// storage is not visible to a program.
pub(crate) struct Map {
    /// The values of the smallest integer keys, where at least a quarter of those were once in use.
    dense: Dense,
    sparse: Table,
    len: usize,
}

impl Map {
    #[inline]
    pub fn new(heap: &Heap) -> Self {
        Self { dense: Dense::EMPTY, sparse: Table::new(heap), len: 0 }
    }

    #[inline]
    pub fn with_capacity(heap: &Heap, capacity: usize) -> Result<Self, Stop> {
        Ok(Self { dense: Dense::EMPTY, sparse: Table::with_capacity(heap, capacity)?, len: 0 })
    }

    /// Gives an empty map room for so many keys.
    #[inline(always)]
    pub fn make_room(&mut self, capacity: usize) -> Result<(), Stop> {
        self.sparse.make_room(capacity)
    }

    /// Whether a value can serve as a key without being converted to text.
    #[inline(always)]
    pub fn is_key(value: &Val) -> bool {
        matches!(value.kind(), Kind::Int | Kind::String)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn dense_index(&self, key: &Val) -> Option<usize> {
        small_integer(key, self.dense.len())
    }

    #[inline(always)]
    pub fn get(&self, key: &Val) -> Option<&Val> {
        match self.dense_index(key) {
            Some(index) => self.dense[index].as_ref(),
            None => self.search(key),
        }
    }

    /// A small map with names for keys serves as a record, so that case has a way of its own.
    #[inline(never)]
    fn search(&self, key: &Val) -> Option<&Val> {
        match &self.sparse {
            Table::Few(list) if key.is_name() => {
                list.iter().find(|entry| entry.0.is_identical(key)).map(|entry| &entry.1)
            }
            _ => self.search_any(key),
        }
    }

    #[inline(never)]
    fn search_any(&self, key: &Val) -> Option<&Val> {
        let number = spelled_integer(key);
        let key = number.as_ref().unwrap_or(key);
        match self.dense_index(key) {
            Some(index) => self.dense[index].as_ref(),
            None => self.sparse.get(key),
        }
    }

    /// After a failure, the map is as it was.
    #[inline(always)]
    pub fn insert(&mut self, key: &Val, value: Val) -> Result<(), Stop> {
        let Some(index) = self.dense_index(key) else { return self.search_and_insert(key, value) };
        self.insert_dense(index, value);
        Ok(())
    }

    #[inline(always)]
    fn insert_dense(&mut self, index: usize, value: Val) {
        self.len += usize::from(self.dense[index].replace(value).is_none());
    }

    #[inline(never)]
    fn search_and_insert(&mut self, key: &Val, value: Val) -> Result<(), Stop> {
        if let Table::Few(list) = &mut self.sparse
            && key.is_name()
        {
            if let Some(entry) = list.iter_mut().find(|entry| entry.0.is_identical(key)) {
                entry.1.set(value);
                return Ok(());
            }
            if list.len() < list.capacity().min(FEW) {
                self.len += 1;
                return list.push((key.clone(), value));
            }
        }
        self.insert_any(key, value)
    }

    #[inline(never)]
    fn insert_any(&mut self, key: &Val, value: Val) -> Result<(), Stop> {
        let number = spelled_integer(key);
        let key = number.as_ref().unwrap_or(key);
        if let Some(index) = self.dense_index(key) {
            self.insert_dense(index, value);
        } else if let Some(stored) = self.sparse.get_mut(key) {
            stored.set(value);
        } else {
            let places = self.sparse.places();
            self.sparse.add(key.clone(), value)?;
            self.len += 1;
            // Looking only when the table has grown keeps that amortised.
            if key.is(Kind::Int) && self.sparse.places() > places {
                self.extend_dense();
            }
        }
        Ok(())
    }

    /// Moves integer keys out of the hash table, up to the highest power of two of which a quarter are in use.
    #[cold]
    fn extend_dense(&mut self) {
        let mut by_width = [0_usize; u64::BITS as usize + 1];
        for key in self.sparse.iter().filter_map(|(key, _)| key.as_int()) {
            by_width[(u64::BITS - key.leading_zeros()) as usize] += 1;
        }
        let in_dense = self.len - self.sparse.len();
        let mut below = 0;
        let mut best = None;
        for width in 0..=(4 * self.len).ilog2() {
            below += by_width[width as usize];
            if by_width[width as usize] > 0 && 4 * (in_dense + below) >= 1 << width {
                best = Some((1 << width, below));
            }
        }
        let Some((end, count)) = best else { return };
        let Ok(rest) = Table::with_capacity(self.sparse.heap(), self.sparse.len() - count) else { return };
        if self.dense.extend_to(rest.heap(), end).is_ok() {
            std::mem::replace(&mut self.sparse, rest).drain(|(key, value)| match small_integer(&key, end) {
                Some(index) => self.dense[index] = Some(value),
                None => self.sparse.add(key, value).expect("the table was made with room"),
            });
        }
    }

    /// A large map that has lost most of its keys first moves to less memory. After a failure, it is as it was.
    #[inline]
    pub fn remove(&mut self, key: &Val) -> Result<(), Stop> {
        if self.places() > MOST_KEPT_PLACES {
            self.trim()?;
        }
        let number = spelled_integer(key);
        let key = number.as_ref().unwrap_or(key);
        let was_there = match self.dense_index(key) {
            Some(index) => self.dense[index].take().is_some(),
            None => self.sparse.remove(key),
        };
        self.len -= usize::from(was_there);
        Ok(())
    }

    #[inline]
    fn places(&self) -> usize {
        self.dense.len() + self.sparse.places()
    }

    /// Moves to less memory if most of it is unused.
    #[inline]
    pub fn trim(&mut self) -> Result<(), Stop> {
        if self.places() > 16 * (self.len + 4) { self.shrink() } else { Ok(()) }
    }

    #[cold]
    fn shrink(&mut self) -> Result<(), Stop> {
        let mut smaller = Table::with_capacity(self.sparse.heap(), self.len)?;
        self.entries().try_for_each(|(key, value)| smaller.add(key, value.clone()))?;
        self.dense = Dense::EMPTY;
        self.sparse = smaller;
        Ok(())
    }

    /// The entries in the order of storage, with their keys as they are stored.
    fn entries(&self) -> impl Iterator<Item = (Val, &Val)> {
        let dense = (0_i64..).zip(self.dense.iter()).filter_map(|(key, value)| Some((key.into(), value.as_ref()?)));
        dense.chain(self.sparse.iter().map(|(key, value)| (key.clone(), value)))
    }

    /// The entries, with their keys as strings and in the order of those.
    pub fn sorted(&self) -> Result<HeapVec<(Val, Val)>, Stop> {
        let heap = self.sparse.heap();
        let mut entries = HeapVec::with_capacity(heap, self.len)?;
        for (key, value) in self.entries() {
            entries.push((key.as_int().map_or(Ok(key), |number| heap.digits(number))?, value.clone()))?;
        }
        entries.sort_unstable_by(|a, b| a.0.as_text().zip(b.0.as_text()).map_or(Ordering::Equal, |(a, b)| a.order(b)));
        Ok(entries)
    }

    /// The bytes of the keys that are strings.
    pub fn key_bytes(&self) -> usize {
        self.sparse.iter().map(|(key, _)| key.as_str().map_or(0, str::len)).sum()
    }
}

/// A key as an index below `end`.
#[inline(always)]
fn small_integer(key: &Val, end: usize) -> Option<usize> {
    (key.as_int()?.cast_unsigned() < end as u64).then_some(key.body() as usize)
}

/// The integer whose decimal form is exactly this string.
#[inline(always)]
fn spelled_integer(key: &Val) -> Option<Val> {
    let text = key.as_str().filter(|text| text.len() <= "-9223372036854775808".len())?;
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
        let heap = Heap::default();
        for range in [3, 12, 200, 5000] {
            let mut map = Map::new(&heap);
            let mut model = BTreeMap::new();
            let mut state = 1_i64;
            for step in 0..30_000_i64 {
                state = state * 48271 % 2_147_483_647;
                let number = state / 64 % range - 2;
                let text = match state % 8 {
                    0 => format!("0{number}"),
                    1 => format!("a key that is not short {number}"),
                    _ => number.to_string(),
                };
                let key = if state % 8 > 4 { number.into() } else { heap.string(&text).unwrap() };
                assert_eq!(map.get(&key).and_then(Val::as_int), model.get(&text).copied());
                if state / 8 % 4 == 0 || step > 4000 {
                    map.remove(&key).unwrap();
                    model.remove(&text);
                } else {
                    map.insert(&key, step.into()).unwrap();
                    model.insert(text, step);
                }
                assert_eq!(map.len(), model.len());
            }
            let entries = map.sorted().unwrap();
            let entries = entries.iter().map(|(key, value)| (key.as_str().unwrap(), value.as_int().unwrap()));
            assert!(entries.eq(model.iter().map(|(key, &value)| (key.as_str(), value))));
        }
    }
}
