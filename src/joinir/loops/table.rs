//! The map from promoted variables to their carriers.

use crate::resolve::BindingId;

/// Maps a variable to the carrier that it was promoted to. It is keyed by identity, never by name.
///
/// A variable that several tests read has a carrier for each. They form a chain, in which each carrier maps to the
/// next, and a test has the link before its own carrier as its key.
#[derive(Clone, Debug, Default)]
pub struct PromotionTable {
    promoted: Vec<Option<BindingId>>,
    /// The keys in use, so that clearing does not take time for every variable.
    originals: Vec<BindingId>,
}

impl PromotionTable {
    /// Notes a promotion, in the place of any earlier one of the same variable.
    pub(crate) fn record(&mut self, original: BindingId, promoted: BindingId) {
        if self.promoted.len() <= original.index() {
            self.promoted.resize(original.index() + 1, None);
        }
        if self.promoted[original.index()].replace(promoted).is_none() {
            self.originals.push(original);
        }
    }

    /// The first carrier of a variable, or the carrier that follows another.
    #[inline]
    pub fn resolve(&self, original: BindingId) -> Option<BindingId> {
        self.promoted.get(original.index()).copied().flatten()
    }

    /// Each key with its carrier.
    pub fn iter(&self) -> impl Iterator<Item = (BindingId, BindingId)> {
        self.originals.iter().filter_map(|&original| Some((original, self.resolve(original)?)))
    }

    pub(crate) fn clear(&mut self) {
        for original in self.originals.drain(..) {
            self.promoted[original.index()] = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(pairs: &[(usize, usize)]) -> PromotionTable {
        let mut table = PromotionTable::default();
        pairs.iter().for_each(|&(from, to)| table.record(BindingId::from_index(from), BindingId::from_index(to)));
        table
    }

    fn resolve(table: &PromotionTable, index: usize) -> Option<usize> {
        table.resolve(BindingId::from_index(index)).map(BindingId::index)
    }

    #[test]
    fn starts_empty_and_clears() {
        assert_eq!(resolve(&table(&[]), 5), None);
        let mut table = table(&[(5, 10)]);
        table.clear();
        assert_eq!((resolve(&table, 5), table.iter().count()), (None, 0));
    }

    #[test]
    fn resolves_what_was_recorded() {
        let table = table(&[(5, 10), (6, 11)]);
        assert_eq!([4, 5, 6, 10].map(|index| resolve(&table, index)), [None, Some(10), Some(11), None]);
    }

    #[test]
    fn a_later_promotion_overwrites() {
        let table = table(&[(5, 10), (5, 12)]);
        assert_eq!((resolve(&table, 5), table.iter().count()), (Some(12), 1));
    }
}
