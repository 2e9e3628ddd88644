//! Source files, and the way from a byte offset to a line, a column and an excerpt.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::Serialize;

/// A byte offset in a source file. Nodes keep only this; the rest is worked out for errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// The text, unless it is `shared`.
    pub(crate) text: String,
    pub(crate) is_program_json: bool,
    /// The text, as a part of a buffer that holds other files too.
    shared: Option<(Arc<String>, Range<usize>)>,
    /// The line and column at every [`MARK_BYTES`], which bound the cost of a look-up even on one huge line.
    marks: OnceLock<Vec<LineColumn>>,
}

const MARK_BYTES: usize = 256;
/// An excerpt shows this much of a line on either side of the span's start.
const EXCERPT_BYTES: usize = 200;

#[derive(Clone, Copy, Debug)]
struct LineColumn(u32, u32);

/// A line ends at LF, at CR, or at the two together, which count once.
const LINE_ENDS: [char; 2] = ['\n', '\r'];

impl LineColumn {
    /// The position at the end of `text[range]`, given that at its start.
    fn after(self, text: &str, range: Range<usize>) -> Self {
        let (part, from_start) = (&text[range.clone()], &text.as_bytes()[range.start..]);
        let mut lone_returns =
            memchr::memchr_iter(b'\r', part.as_bytes()).filter(|&at| from_start.get(at + 1) != Some(&b'\n'));
        // Counting the line feeds is far quicker than visiting each.
        let lines = memchr::memchr_iter(b'\n', part.as_bytes()).count() + lone_returns.clone().count();
        match memchr::memrchr(b'\n', part.as_bytes()).max(lone_returns.next_back()) {
            Some(line_end) => Self(self.0 + lines as u32, 1 + part[line_end + 1..].chars().count() as u32),
            None => Self(self.0, self.1 + part.chars().count() as u32),
        }
    }
}

/// The last line of a text, without its line end.
fn last_line(text: &str) -> &str {
    let text = text.strip_suffix('\n').unwrap_or(text);
    let text = text.strip_suffix('\r').unwrap_or(text);
    text.rsplit_once(LINE_ENDS).map_or(text, |(_, line)| line)
}

impl Source {
    /// Empties the file for reuse under a new path.
    pub(crate) fn reset(&mut self, path: &Path) {
        self.path.clear();
        self.path.push(path);
        self.text.clear();
        self.is_program_json = false;
        self.shared = None;
        self.marks.take();
    }

    /// Makes a part of `buffer` the file's text.
    pub(crate) fn share(&mut self, buffer: Arc<String>, range: Range<usize>) {
        self.shared = Some((buffer, range));
    }

    /// The path that the file was named by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text, without a byte-order mark.
    pub fn text(&self) -> &str {
        match &self.shared {
            Some((buffer, range)) => &buffer[range.clone()],
            None => &self.text,
        }
    }

    /// The line and the column in characters of a position, both from 1.
    pub fn line_column(&self, pos: Pos) -> (u32, u32) {
        let text = self.text();
        let mark_start = |mark: usize| text.floor_char_boundary(mark * MARK_BYTES);
        let marks = self.marks.get_or_init(|| {
            let mut marks = vec![LineColumn(1, 1)];
            for mark in 0..text.len() / MARK_BYTES {
                marks.push(marks[mark].after(text, mark_start(mark)..mark_start(mark + 1)));
            }
            marks
        });
        let offset = text.floor_char_boundary(pos.offset());
        let mark = offset / MARK_BYTES;
        let LineColumn(line, column) = marks[mark].after(text, mark_start(mark)..offset);
        (line, column)
    }

    /// Describes a span so that it can be shown without the file.
    pub fn locate(&self, span: Span) -> Location {
        let text = self.text();
        let mut start = text.floor_char_boundary(span.range().start);
        if text[..start].ends_with('\r') && text[start..].starts_with('\n') {
            start -= 1;
        }
        let (line, column) = self.line_column(Pos(start as u32));
        let window_start = text.floor_char_boundary(start.saturating_sub(EXCERPT_BYTES));
        let window_end = text.floor_char_boundary(start + EXCERPT_BYTES);
        let first = text[window_start..start].rfind(LINE_ENDS).map_or(window_start, |at| window_start + at + 1);
        let last = text[start..window_end].find(LINE_ENDS).map_or(window_end, |at| start + at);
        let end = text.floor_char_boundary(span.range().end.clamp(start, last));
        Location {
            path: self.path.to_string_lossy().into_owned(),
            span,
            line,
            column,
            excerpt: text[first..last].to_owned(),
            highlight: start - first..end - first,
            line_before: last_line(&text[text.floor_char_boundary(first.saturating_sub(EXCERPT_BYTES))..first]).into(),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_line_end_counts_once() {
        for line_end in ["\n", "\r\n", "\r"] {
            // Lines of five bytes put a CRLF across some of the marks.
            let mut source = Source::default();
            source.text.push_str(&["éx", line_end].concat().repeat(600));
            for (index, (at, _)) in source.text().match_indices('x').enumerate() {
                let Location { line, column, excerpt, line_before, .. } = source.locate(Span::new(at..at + 1));
                assert_eq!((line as usize, column, excerpt.as_str()), (index + 1, 2, "éx"));
                assert_eq!(&*line_before, if index == 0 { "" } else { "éx" });
            }
        }
    }
}
