//! Formats a document by editing only the white space that changes, so that the editor's marks and folds stay.

use std::ops::Range;

use hakoc::Reader;
use serde_json::Value;

use super::protocol::{Answer, InDocument, Refusal};
use super::workspace::Workspace;
use crate::editor::{FormatError, format};

/// A text with a syntax error gets no edit; its diagnostics say why.
pub fn edits(workspace: &Workspace, InDocument { text_document }: InDocument) -> Answer {
    let text = workspace.text(&workspace.path_of(&text_document.uri))?;
    match format(&mut Reader::default(), &text.uri, text.code()) {
        Ok(new) => Ok(changes(text.code(), &new).into_iter().map(|(bytes, space)| text.edit(bytes, space)).collect()),
        Err(FormatError::Syntax(_)) => Ok(Value::Null),
        Err(error) => Err(Refusal::failed(error.to_string())),
    }
}

/// The bytes of `old` to replace, and by what, where two texts differ in nothing but white space.
fn changes<'a>(old: &str, new: &'a str) -> Vec<(Range<usize>, &'a str)> {
    let changed = spaces(old).zip(spaces(new)).filter(|(from, to)| old[from.clone()] != new[to.clone()]);
    let narrow = |(from, to): (Range<usize>, Range<usize>)| {
        let lines = old[from.clone()].split_inclusive('\n').zip(new[to.clone()].split_inclusive('\n'));
        let kept: usize =
            lines.take_while(|(old, new)| old == new && old.ends_with('\n')).map(|(old, _)| old.len()).sum();
        (from.start + kept..from.end, &new[to.start + kept..to.end])
    };
    changed.map(narrow).collect()
}

/// The white space, if only an empty range, before each other character and at the end.
fn spaces(text: &str) -> impl Iterator<Item = Range<usize>> {
    let others = text.match_indices(|next: char| !next.is_ascii_whitespace()).chain([(text.len(), "")]);
    others.scan(0, |start, (at, other)| Some(std::mem::replace(start, at + other.len())..at))
}
