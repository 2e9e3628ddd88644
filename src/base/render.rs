//! Shows a message on its source lines, as rustc does.

use std::borrow::Cow;
use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use super::Location;

/// A message may quote the program, which can be of any length.
const MAX_MESSAGE_BYTES: usize = 2000;

/// A second place that bears on an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Label {
    /// Where it is.
    pub location: Location,
    /// What it has to do with the error.
    pub message: String,
}

#[derive(Clone, Copy)]
pub(crate) enum ReportKind {
    Error,
    Warning,
    Note,
}

/// What compile errors, runtime errors and loop reports have in common.
pub(crate) struct Report<'a> {
    pub kind: ReportKind,
    pub code: Option<&'a str>,
    pub message: &'a str,
    pub location: Option<&'a Location>,
    /// Places in the same file as `location`.
    pub related: &'a [Label],
    pub notes: &'a [String],
    pub help: Option<&'a str>,
}

impl<'a> Report<'a> {
    pub fn render(&self, styled: bool) -> String {
        let level = match self.kind {
            ReportKind::Error => Level::ERROR,
            ReportKind::Warning => Level::WARNING,
            ReportKind::Note => Level::NOTE,
        };
        let title = level.primary_title(shorten(self.message));
        let mut group = Group::with_title(match self.code {
            Some(code) => title.id(code),
            None => title,
        });
        if let Some(location) = self.location {
            group = self.show_source(group, location);
        }
        let notes = self.notes.iter().map(|note| Level::NOTE.message(shorten(note)));
        let help = self.help.map(|help| Level::HELP.message(shorten(help)));
        let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group.elements(notes).elements(help)]) + "\n"
    }

    fn show_source(&self, group: Group<'a>, primary: &'a Location) -> Group<'a> {
        let mut marks = vec![(primary, AnnotationKind::Primary, None)];
        marks.extend(
            self.related.iter().map(|label| (&label.location, AnnotationKind::Context, Some(shorten(&label.message)))),
        );
        marks.sort_by_key(|(location, ..)| location.span.start);

        // The renderer counts columns itself, which it cannot in an excerpt whose start is cut off.
        if marks.iter().any(|(location, ..)| location.is_cut()) {
            let origin = Origin::path(&primary.path).line(primary.line as usize).char_column(primary.column as usize);
            return group.element(origin).elements(marks.into_iter().map(|(location, kind, label)| {
                let snippet = Snippet::source(&location.excerpt).line_start(location.line as usize);
                snippet.annotation(kind.span(location.highlight.clone()).label(label))
            }));
        }

        // Lines without marks are left empty: the renderer folds them away, unless there is just one.
        let first_line = marks[0].0.line;
        let mut text = String::new();
        let mut line = first_line;
        let mut line_start = 0;
        let mut annotations = Vec::new();
        for (location, kind, label) in marks {
            match location.line - std::mem::replace(&mut line, location.line) {
                // A later excerpt of one line is at least as long.
                0 => text.truncate(line_start),
                2 => text.extend(["\n", &location.line_before, "\n"]),
                gap => text.extend(std::iter::repeat_n('\n', gap as usize)),
            }
            line_start = text.len();
            text.push_str(&location.excerpt);
            annotations.push(
                kind.span(line_start + location.highlight.start..line_start + location.highlight.end).label(label),
            );
        }
        group
            .element(Snippet::source(text).path(&primary.path).line_start(first_line as usize).annotations(annotations))
    }
}

fn shorten(message: &str) -> Cow<'_, str> {
    shortened(message, MAX_MESSAGE_BYTES)
}

/// At most so many bytes of a text, with an ellipsis in place of the rest.
pub(crate) fn shortened(text: &str, max_bytes: usize) -> Cow<'_, str> {
    match text.floor_char_boundary(max_bytes) {
        end if end == text.len() => text.into(),
        end => format!("{}…", &text[..end]).into(),
    }
}

/// Writes items with a separator between them.
pub(crate) fn separated<T: fmt::Display>(
    f: &mut fmt::Formatter,
    items: impl IntoIterator<Item = T>,
    separator: &str,
) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        if index > 0 {
            f.write_str(separator)?;
        }
        item.fmt(f)
    })
}

/// Writes two spaces for each level.
pub(crate) fn indent(f: &mut fmt::Formatter, depth: usize) -> fmt::Result {
    const SPACES: &str = "                                ";
    for _ in 0..2 * depth / SPACES.len() {
        f.write_str(SPACES)?;
    }
    f.write_str(&SPACES[..2 * depth % SPACES.len()])
}

/// Writes a number with a prefix, as in `v7`. Listings are full of these, and it is quicker than `write!`.
pub(crate) fn numbered(f: &mut fmt::Formatter, prefix: &str, number: usize) -> fmt::Result {
    f.write_str(prefix)?;
    f.write_str(itoa::Buffer::new().format(number))
}
