//! The formatter and the language server, built on the library's public interface alone.

mod comments;
mod format;
mod server;

use std::path::Path;

pub use format::{FormatError, format};
pub use server::serve;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const LINE_ENDS: [char; 2] = ['\n', '\r'];

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "hako" || ending == "nyash")
}

/// The byte-order mark of a text, or nothing, and the rest, in which the compiler's positions count.
fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 })
}
