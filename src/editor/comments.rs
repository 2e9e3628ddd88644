//! Takes apart a gap, which is what stands between two tokens.

use std::iter;

use super::LINE_ENDS;

/// Each comment, after the white space before it. The last pair has the rest of the white space, and no comment.
pub fn split_gap(gap: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = Some(gap);
    iter::from_fn(move || {
        let text = rest?;
        let (space, after) = text.split_at(text.len() - text.trim_ascii_start().len());
        let (comment, after) = after.split_at(comment_length(after));
        rest = (!comment.is_empty()).then_some(after);
        Some((space, comment))
    })
}

/// Whether what is typed at the end of a gap belongs to a comment.
pub fn ends_in_comment(gap: &str) -> bool {
    let mut last = "";
    let mut is_open = false;
    for (space, comment) in split_gap(gap) {
        is_open = space.is_empty() && !last.is_empty() && block_text(last).is_none();
        last = comment;
    }
    is_open
}

/// What stands between the `/*` and the `*/` of a comment that has both.
pub fn block_text(comment: &str) -> Option<&str> {
    comment.strip_prefix("/*")?.strip_suffix("*/")
}

/// Each line end in some white space, as it is spelled.
pub fn line_ends(mut space: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let from_end = &space[space.find(LINE_ENDS)?..];
        let (end, rest) = from_end.split_at(if from_end.starts_with("\r\n") { 2 } else { 1 });
        space = rest;
        Some(end)
    })
}

/// The length of the comment that starts the rest of a gap, which is 0 at its end.
fn comment_length(rest: &str) -> usize {
    let end = match rest.strip_prefix("/*") {
        Some(body) => body.find("*/").map(|length| length + "/**/".len()),
        None => rest.find(LINE_ENDS),
    };
    end.unwrap_or(rest.len())
}
