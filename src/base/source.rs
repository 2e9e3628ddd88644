//! Source files, and the way from a byte offset to a line, a column and an excerpt.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Serialize;

/// A byte offset in a source file. Nodes keep only this; the rest is worked out for errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pos(pub u32);

impl Pos {
    pub(crate) fn offset(self) -> usize {
        self.0 as usize
    }
}

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

impl Span {
    pub(crate) fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    /// The span as a range that slices the source text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A file of a program. The entry file is the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(crate) u32);

impl FileId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A source file's path and text.
#[derive(Debug, Default)]
pub struct Source {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    /// The line and column at every [`MARK_BYTES`], which bound the cost of a look-up even on one huge line.
    marks: OnceLock<Vec<LineColumn>>,
}

const MARK_BYTES: usize = 256;
/// An excerpt shows this much of a line on either side of the span's start.
const EXCERPT_BYTES: usize = 200;

#[derive(Clone, Copy, Debug)]
struct LineColumn(u32, u32);

impl LineColumn {
    fn after(self, text: &str) -> Self {
        match memchr::memrchr(b'\n', text.as_bytes()) {
            None => Self(self.0, self.1 + text.chars().count() as u32),
            Some(last) => {
                let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count();
                Self(self.0 + lines as u32, text[last..].chars().count() as u32)
            }
        }
    }
}

impl Source {
    /// Empties the file for reuse under a new path.
    pub(crate) fn reset(&mut self, path: &Path) {
        self.path.clear();
        self.path.push(path);
        self.text.clear();
        self.marks.take();
    }

    /// The path that the file was named by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text, without a byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line and the column in characters of a position, both from 1.
    pub fn line_column(&self, pos: Pos) -> (u32, u32) {
        let text = &self.text;
        let mark_start = |mark: usize| text.floor_char_boundary(mark * MARK_BYTES);
        let marks = self.marks.get_or_init(|| {
            let mut marks = vec![LineColumn(1, 1)];
            for mark in 0..text.len() / MARK_BYTES {
                marks.push(marks[mark].after(&text[mark_start(mark)..mark_start(mark + 1)]));
            }
            marks
        });
        let offset = text.floor_char_boundary(pos.offset());
        let mark = offset / MARK_BYTES;
        let LineColumn(line, column) = marks[mark].after(&text[mark_start(mark)..offset]);
        (line, column)
    }

    /// Describes a span so that it can be shown without the file.
    pub fn locate(&self, span: Span) -> Location {
        let text = &self.text;
        let start = text.floor_char_boundary(span.range().start);
        let (line, column) = self.line_column(Pos(start as u32));
        let window_start = text.floor_char_boundary(start.saturating_sub(EXCERPT_BYTES));
        let window_end = text.floor_char_boundary(start + EXCERPT_BYTES);
        let first = text[window_start..start].rfind('\n').map_or(window_start, |at| window_start + at + 1);
        let last = text[start..window_end].find(['\r', '\n']).map_or(window_end, |at| start + at);
        let end = text.floor_char_boundary(span.range().end.clamp(start, last));
        Location {
            path: self.path.display().to_string(),
            span,
            line,
            column,
            excerpt: text[first..last].to_owned(),
            highlight: start - first..end - first,
            line_before: text[text.floor_char_boundary(first.saturating_sub(EXCERPT_BYTES))..first]
                .lines()
                .next_back()
                .unwrap_or_default()
                .into(),
        }
    }
}

/// A place in a source file, with enough of its line to show it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    /// The file's path.
    pub path: String,
    /// The bytes in the file's text.
    pub span: Span,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The line's text, cut down to the span's surroundings if it is long.
    pub excerpt: String,
    #[serde(skip)]
    pub(super) highlight: Range<usize>,
    #[serde(skip)]
    pub(super) line_before: Box<str>,
}

impl Location {
    /// Whether the excerpt starts after the start of its line.
    pub(super) fn is_cut(&self) -> bool {
        self.excerpt[..self.highlight.start].chars().count() + 1 != self.column as usize
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path, self.line, self.column)
    }
}
