//! Writes what stands between two tokens: white space and comments.

use std::iter;

use super::indentation::Levels;
use crate::editor::LINE_ENDS;

const INDENT: &str = "  ";
const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

pub struct Gap<'a> {
    pub text: &'a str,
    pub starts_file: bool,
    pub ends_file: bool,
}

impl Gap<'_> {
    /// `is_spaced` counts if the gap has neither a comment nor a line end.
    pub fn write(&self, out: &mut String, is_spaced: bool, levels: Levels) {
        if matches!(self.text, "" | " ") {
            if is_spaced {
                out.push(' ');
            }
            return;
        }
        let mut rest = self.text;
        loop {
            let is_first = rest.len() == self.text.len();
            let (space, after) = rest.split_at(rest.len() - rest.trim_ascii_start().len());
            let comment = &after[..comment_length(after)];
            rest = &after[comment.len()..];

            if is_first && self.starts_file {
                // A `#!` that came to the very start would turn the file into a script.
                if comment.starts_with("#!") {
                    out.push_str(space);
                }
            } else if comment.is_empty() && self.ends_file {
                out.extend(line_ends(space).take(1));
            } else if space.contains(LINE_ENDS) {
                out.extend(line_ends(space).take(2));
                out.extend(iter::repeat_n(INDENT, if comment.is_empty() { levels.token } else { levels.comments }));
            } else if !comment.is_empty() {
                // Comments at the ends of lines are often aligned.
                out.extend(iter::repeat_n(' ', space.len().max(1)));
            } else if is_spaced || !is_first {
                out.push(' ');
            }

            if comment.is_empty() {
                return;
            }
            out.push_str(comment.trim_end_matches(BLANKS));
        }
    }
}

/// The length of the comment that starts the rest of a gap, which is 0 at its end.
fn comment_length(rest: &str) -> usize {
    let end = match rest.strip_prefix("/*") {
        Some(body) => body.find("*/").map(|length| length + "/**/".len()),
        None => rest.find(LINE_ENDS),
    };
    end.unwrap_or(rest.len())
}

/// Each line end in some white space, as it is spelled.
fn line_ends(mut space: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let from_end = &space[space.find(LINE_ENDS)?..];
        let (end, rest) = from_end.split_at(if from_end.starts_with("\r\n") { 2 } else { 1 });
        space = rest;
        Some(end)
    })
}
