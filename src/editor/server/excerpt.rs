//! A declaration as a hover shows it: its header, and its comment.

use hakoc::ir::{MetadataKind, TokenKind};

use super::file::File;
use crate::editor::LINE_ENDS;
use crate::editor::comments::{block_text, line_ends, split_gap};

/// In Markdown, for the token of the declared name.
pub fn excerpt(file: &File, name: usize) -> String {
    let first = file.first_on_line(name);
    let last = end_of_header(file, name);
    let header = &file.text.code()[file.range(first).start..file.range(last).end];
    // The comment of a line is not that of the parameters and members in it.
    let is_nested = file.tokens[first..name].iter().fold(0, |depth, token| token.kind.depth_after(depth)) > 0;
    let mut comments = Vec::new();
    if !is_nested {
        comments = comments_above(file, with_runes(file, first));
        if comments.is_empty() {
            comments.extend(comment_after(file, last));
        }
    }
    let prose = Vec::from_iter(comments.into_iter().map(prose)).join("\n");
    format!("```hako\n{header}\n```\n{}", prose.trim()).trim_end().to_owned()
}

/// The last token before a body, or else on the line. A list of parameters may go over several.
fn end_of_header(file: &File, name: usize) -> usize {
    let has_parameters = file.kind_after(name) == Some(TokenKind::OpenParen);
    let (mut depth, mut has_value) = (0, false);
    let rest = file.tokens[name + 1..].iter().take_while(|token| {
        let is_listed = has_parameters && depth > 0;
        depth = token.kind.depth_after(depth);
        has_value |= token.kind == TokenKind::Assign;
        (is_listed || !token.starts_line) && (has_value || token.kind != TokenKind::OpenBrace)
    });
    name + rest.count()
}

/// The first token of the lines of runes above a token, or else that token.
fn with_runes(file: &File, mut first: usize) -> usize {
    while first > 0 && file.metadata_at(first - 1) == Some(MetadataKind::Rune) {
        first = file.first_on_line(first - 1);
    }
    first
}

/// Those that no blank line parts from a token, and that follow no code on their line.
fn comments_above(file: &File, token: usize) -> Vec<&str> {
    let mut comments = Vec::new();
    let mut follows_code = token > 0;
    for (space, comment) in split_gap(file.gap_before(token)) {
        follows_code &= !space.contains(LINE_ENDS);
        if line_ends(space).count() > 1 {
            comments.clear();
        }
        if !(follows_code || comment.is_empty() || comment.starts_with("#!")) {
            comments.push(comment);
        }
    }
    comments
}

fn comment_after(file: &File, token: usize) -> Option<&str> {
    let (space, comment) = split_gap(file.gap_before(token + 1)).next()?;
    (!space.contains(LINE_ENDS)).then_some(comment)
}

fn prose(comment: &str) -> String {
    let (text, marks) = block_text(comment).map_or((comment, &['/', '#'][..]), |text| (text, &['*']));
    Vec::from_iter(text.lines().map(|line| line.trim().trim_start_matches(marks).trim())).join("\n")
}
