//! The formatter and the language server, built on the library's public interface alone.

mod format;

pub use format::{FormatError, format};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The byte-order mark of a text, or nothing, and the rest, in which the compiler's positions count.
fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 })
}
