//! Writes what stands between two tokens: white space and comments.

use std::iter;

use super::indentation::Levels;
use crate::editor::LINE_ENDS;
use crate::editor::comments::{block_text, line_ends, split_gap};

const INDENT: &str = "  ";
const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

pub struct Gap<'a> {
    pub text: &'a str,
    pub starts_file: bool,
    pub ends_file: bool,
}

impl Gap<'_> {
    /// `is_spaced` counts if the gap has no line end.
    pub fn write(&self, out: &mut String, is_spaced: bool, levels: Levels) {
        if matches!(self.text, "" | " ") {
            if is_spaced {
                out.push(' ');
            }
            return;
        }
        for (index, (space, comment)) in split_gap(self.text).enumerate() {
            let is_first = index == 0;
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
                let least = usize::from(is_spaced || block_text(comment).is_none());
                out.extend(iter::repeat_n(' ', space.len().max(least)));
            } else if is_spaced || !(is_first || space.is_empty()) {
                out.push(' ');
            }
            out.push_str(comment.trim_end_matches(BLANKS));
        }
    }
}
