//! Shows a message on its source lines, as rustc does.

use std::fmt;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Label, Location};

/// A message may quote the program, which can be of any length.
const MAX_MESSAGE_BYTES: usize = 2000;

#[derive(Clone, Copy)]
pub(crate) enum ReportKind {
    Error,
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
            ReportKind::Note => Level::NOTE,
        };
        let title = level.primary_title(shorten(self.message));
        let mut group = Group::with_title(match self.code {
            Some(code) => title.id(code),
            None => title,
        });
        if let Some(location) = self.location {
            // The origin stands apart because the column in a cut excerpt is not the column in the file.
            let origin = Origin::path(&location.path).line(location.line as usize);
            group = group.element(origin.char_column(location.column as usize)).elements(self.snippets(location));
        }
        let notes = self.notes.iter().map(|note| Level::NOTE.message(shorten(note)));
        let help = self.help.map(|help| Level::HELP.message(shorten(help)));
        let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group.elements(notes).elements(help)]) + "\n"
    }

    /// One snippet for each excerpt, in the order of the file.
    fn snippets(&self, primary: &'a Location) -> Vec<Snippet<'a, Annotation<'a>>> {
        let mut marks = vec![(primary, AnnotationKind::Primary.span(primary.highlight.clone()))];
        marks.extend(self.related.iter().map(|Label { location, message }| {
            (location, AnnotationKind::Context.span(location.highlight.clone()).label(shorten(message)))
        }));
        marks.sort_by_key(|(location, _)| location.span.start);
        let lines = marks.chunk_by(|(a, _), (b, _)| a.line == b.line && a.excerpt == b.excerpt);
        lines
            .map(|line| {
                let snippet = Snippet::source(&line[0].0.excerpt).line_start(line[0].0.line as usize);
                snippet.annotations(line.iter().map(|(_, mark)| mark.clone()))
            })
            .collect()
    }
}

fn shorten(text: &str) -> std::borrow::Cow<'_, str> {
    match text.floor_char_boundary(MAX_MESSAGE_BYTES) {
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
        f.write_str(if index == 0 { "" } else { separator })?;
        item.fmt(f)
    })
}
