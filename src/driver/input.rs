//! What a compilation starts from.

use std::path::Path;

/// A file to start from.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// The file at a path, in the compiler's [`Sources`](crate::Sources).
    File(&'a Path),
    /// Text that is at hand. Its name appears in errors, and imports are looked for beside it.
    Text {
        /// The path to show for it.
        name: &'a str,
        /// Hakorune source, as a file would hold it.
        text: &'a str,
    },
    /// Program JSON v0, as Hakorune's self-hosted compiler emits it. Errors point into the JSON.
    ProgramJson {
        /// The path to show for it.
        name: &'a str,
        /// The whole document.
        text: &'a str,
    },
}
