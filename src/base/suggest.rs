//! Finds the name that was probably meant.

/// Longer names are not compared, as the distance takes quadratic time.
const MAX_NAME_BYTES: usize = 128;

/// A help line that names the candidate nearest to `name`, if one is near enough to be a slip.
#[cold]
pub(crate) fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let lowercase = name.to_lowercase();
    let tolerance = name.chars().count().div_ceil(3).min(4);
    let (_, nearest) = candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= 4 * tolerance)
        .map(|candidate| (strsim::osa_distance(&lowercase, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance && distance < name.chars().count())
        .min()?;
    Some(format!("did you mean `{nearest}`?"))
}
