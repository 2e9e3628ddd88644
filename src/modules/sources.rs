//! The compiler's only access to files.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::path::{joined, tidy};
use crate::base::huge_pages;
use crate::base::limits::MAX_FILE_BYTES;

/// A store of source files and manifests.
pub trait Sources: Sync {
    /// Appends the bytes of a file to `into`.
    fn read(&self, path: &Path, into: &mut Vec<u8>) -> io::Result<()>;

    /// Whether there is a file at `path`.
    fn is_file(&self, path: &Path) -> bool;

    /// A path that is the same for all paths of one file or folder. By default, `path` without its `.` and `..`.
    fn identity(&self, path: &Path) -> PathBuf {
        tidy(path)
    }

    /// The [`identity`](Self::identity) of a file or folder, given that of the folder that it is in. A store can
    /// override this to save work.
    fn identity_within(&self, path: &Path, _folder_identity: &Path) -> PathBuf {
        self.identity(path)
    }

    /// The folder where a manifest is looked for first. By default, the one that relative paths start from.
    fn working_directory(&self) -> &Path {
        Path::new("")
    }
}

/// The files of the operating system.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileSystem;

impl Sources for FileSystem {
    /// Fails with [`io::ErrorKind::FileTooLarge`] past the size limit of a source file.
    fn read(&self, path: &Path, into: &mut Vec<u8>) -> io::Result<()> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        // Pipes, devices and the files of `/proc` state no size.
        let size = Some(metadata.len()).filter(|&size| size > 0 && metadata.is_file());
        read_bounded(&file, size, MAX_FILE_BYTES, into)
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn identity(&self, path: &Path) -> PathBuf {
        // The `.` lets the empty path stand for the working directory.
        Path::new(".").join(path).canonicalize().unwrap_or_else(|_| tidy(path))
    }

    fn identity_within(&self, path: &Path, folder_identity: &Path) -> PathBuf {
        match path.file_name() {
            // Elsewhere, the file system may ignore the case of a name, which only `identity` allows for.
            Some(name) if cfg!(target_os = "linux") && path.read_link().is_err() => joined(folder_identity, name),
            _ => self.identity(path),
        }
    }
}

/// Reads at most `limit` bytes. Knowing the size saves the call that would find the end.
pub(super) fn read_bounded(reader: impl Read, size: Option<u64>, limit: usize, into: &mut Vec<u8>) -> io::Result<()> {
    if size.is_none_or(|size| size <= limit as u64) {
        huge_pages::reserve(into, size.unwrap_or(0) as usize)?;
        if reader.take(size.unwrap_or(limit as u64 + 1)).read_to_end(into)? <= limit {
            return Ok(());
        }
    }
    Err(io::ErrorKind::FileTooLarge.into())
}

/// Files held in memory.
///
/// ```
/// use std::path::Path;
///
/// use hakoc::{MemorySources, Sources};
///
/// let sources = MemorySources::from_iter([("lib/greet.hako", "print(1)")]);
/// assert!(sources.is_file(Path::new("app/../lib/greet.hako")));
/// ```
#[derive(Clone, Debug, Default)]
pub struct MemorySources {
    files: HashMap<PathBuf, Vec<u8>>,
}

impl MemorySources {
    /// Adds a file, or replaces the one at that path.
    pub fn insert(&mut self, path: impl AsRef<Path>, text: impl Into<Vec<u8>>) {
        self.files.insert(tidy(path.as_ref()), text.into());
    }

    fn get(&self, path: &Path) -> Option<&Vec<u8>> {
        // Tidying allocates, and most paths are tidy.
        self.files.get(path).or_else(|| self.files.get(&tidy(path)))
    }
}

impl Sources for MemorySources {
    fn read(&self, path: &Path, into: &mut Vec<u8>) -> io::Result<()> {
        into.extend_from_slice(self.get(path).ok_or(io::ErrorKind::NotFound)?);
        Ok(())
    }

    fn is_file(&self, path: &Path) -> bool {
        self.get(path).is_some()
    }
}

impl<P: AsRef<Path>, T: Into<Vec<u8>>> FromIterator<(P, T)> for MemorySources {
    fn from_iter<I: IntoIterator<Item = (P, T)>>(files: I) -> Self {
        let mut sources = Self::default();
        files.into_iter().for_each(|(path, text)| sources.insert(path, text));
        sources
    }
}
