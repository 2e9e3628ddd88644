//! Finds the name that was probably meant.

/// Longer names are not compared, as the distance takes quadratic time.
const MAX_NAME_BYTES: usize = 128;

/// A help line that names the candidate nearest to `name`, if one is near enough to be a slip.
#[cold]
pub(crate) fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let length = name.chars().count();
    let letters = Letters::of(name);
    let tolerance = length.div_ceil(3).min(4).min(length.saturating_sub(1));
    let lowercase = name.to_lowercase();
    let (_, nearest) = candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= 4 * tolerance)
        .filter(|candidate| Letters::of(candidate).fewest_edits_to(&letters) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&lowercase, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()?;
    Some(format!("did you mean `{nearest}`?"))
}

/// How often a name has each letter. Comparing these rules most candidates out in linear time.
struct Letters([u8; 32]);

impl Letters {
    /// Characters with the same low bits count as one, which also folds ASCII case.
    fn of(name: &str) -> Self {
        let mut counts = [0_u8; 32];
        name.chars().for_each(|character| counts[character as usize % 32] += 1);
        Self(counts)
    }

    /// An edit changes at most two counts.
    fn fewest_edits_to(&self, other: &Self) -> usize {
        self.0.iter().zip(other.0).map(|(own, other)| usize::from(own.abs_diff(other))).sum::<usize>().div_ceil(2)
    }
}
