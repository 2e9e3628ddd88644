//! Loads many small files side by side on huge pages, which spares a page fault for each of them.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use crate::base::{FileId, Source, huge_pages};

/// A shelf is rounded up to one huge page.
const SHELF_BYTES: usize = 1 << 20;
/// A larger file keeps its own buffer, so that little of a shelf stays empty.
const MAX_SHELVED_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(crate) struct Shelf {
    text: String,
    files: Vec<(FileId, Range<usize>)>,
    /// The buffer that each file passes through.
    spare: String,
}

impl Shelf {
    /// The fewest files that pay for a huge page.
    pub const MIN_FILES: usize = 128;

    /// Gives a file the buffer to be loaded into.
    pub fn lend(&mut self, source: &mut Source) {
        source.text = mem::take(&mut self.spare);
    }

    /// Takes the text of a loaded file, which is empty from now until [`Self::close`].
    pub fn put(&mut self, file: FileId, sources: &mut [Source]) {
        let bytes = sources[file.index()].text.len();
        if bytes > MAX_SHELVED_BYTES {
            return;
        }
        if bytes > self.text.capacity() - self.text.len() {
            self.close(sources);
            let mut buffer = Vec::new();
            if huge_pages::reserve(&mut buffer, SHELF_BYTES).is_err() {
                return;
            }
            self.text = String::from_utf8(buffer).expect("it is empty");
        }
        self.spare = mem::take(&mut sources[file.index()].text);
        self.files.push((file, self.text.len()..self.text.len() + bytes));
        self.text.push_str(&self.spare);
    }

    /// Gives the files their texts back.
    pub fn close(&mut self, sources: &mut [Source]) {
        let text = Arc::new(mem::take(&mut self.text));
        for (file, range) in self.files.drain(..) {
            sources[file.index()].share(Arc::clone(&text), range);
        }
    }
}
