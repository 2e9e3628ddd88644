//! Between the compiler's byte offsets and the protocol's lines and UTF-16 columns.

use std::cell::OnceCell;
use std::ops;
use std::sync::Arc;

use serde_json::{Value, json};

use super::protocol::{Position, Range};
use crate::editor::{LINE_ENDS, split_mark};

/// A file as the client sees it. Offsets count from after a byte-order mark, but columns count the mark.
pub struct Text {
    pub uri: String,
    pub content: Arc<str>,
    line_starts: OnceCell<Vec<usize>>,
}

impl Text {
    pub fn new(uri: String, content: Arc<str>) -> Self {
        Self { uri, content, line_starts: OnceCell::new() }
    }

    /// The text that offsets count in.
    pub fn code(&self) -> &str {
        split_mark(&self.content).1
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let Some(&start) = self.line_starts().get(line) else { return self.code().len() };
        let (mut offset, mut column) = (start, 0);
        for next in self.content[start..].chars().take_while(|next| !LINE_ENDS.contains(next)) {
            column += next.len_utf16();
            if column > character {
                break;
            }
            offset += next.len_utf8();
        }
        offset.saturating_sub(self.mark_length())
    }

    pub fn range(&self, bytes: ops::Range<usize>) -> Range {
        Range { start: self.position(bytes.start), end: self.position(bytes.end) }
    }

    pub fn location(&self, bytes: ops::Range<usize>) -> Value {
        json!({ "uri": self.uri, "range": self.range(bytes) })
    }

    pub fn edit(&self, bytes: ops::Range<usize>, replacement: &str) -> Value {
        json!({ "range": self.range(bytes), "newText": replacement })
    }

    fn position(&self, offset: usize) -> Position {
        let offset = self.content.floor_char_boundary(offset + self.mark_length());
        let line = self.line_starts().partition_point(|&start| start <= offset) - 1;
        Position { line, character: self.content[self.line_starts()[line]..offset].encode_utf16().count() }
    }

    fn mark_length(&self) -> usize {
        split_mark(&self.content).0.len()
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.content.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }
}
