//! The compiler's only access to files.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use super::path::{folder_of, tidy};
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

    /// The [`identity`](Self::identity) of a file, given that of its folder. A store can override this to save work.
    fn identity_within(&self, path: &Path, _folder_identity: &Path) -> PathBuf {
        self.identity(path)
    }

    /// The folder where a manifest is looked for first. By default, the one that relative paths start from.
    fn working_directory(&self) -> &Path {
        Path::new("")
    }
}

/// The tidiest path of the same file. After a symbolic link, `..` does not undo the name before it.
pub(super) fn simplify(sources: &dyn Sources, path: &Path) -> PathBuf {
    let tidied = tidy(path);
    let undoes_a_name = path
        .components()
        .skip_while(|component| !matches!(component, Component::Normal(_)))
        .any(|component| component == Component::ParentDir);
    if !undoes_a_name {
        return tidied;
    }
    let identity = sources.identity(path);
    if identity == sources.identity(&tidied) { tidied } else { identity }
}

/// Where a file really is: at `path`, unless that is a symbolic link.
pub(crate) fn real_place(sources: &dyn Sources, path: &Path) -> PathBuf {
    let folder = sources.identity(folder_of(path));
    let identity = sources.identity_within(path, &folder);
    if folder_of(&identity) == folder || identity == tidy(path) {
        return path.to_owned();
    }
    // Messages and depfiles keep to relative paths where they can.
    match identity.strip_prefix(sources.identity(Path::new(""))) {
        Ok(relative) if path.is_relative() => relative.to_owned(),
        _ => identity,
    }
}

/// The files of the operating system.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileSystem;

impl Sources for FileSystem {
    /// Fails with [`io::ErrorKind::FileTooLarge`] past the size limit of a source file.
    fn read(&self, path: &Path, into: &mut Vec<u8>) -> io::Result<()> {
        let file = File::open(path)?;
        read_bounded(&file, file.metadata()?.len(), MAX_FILE_BYTES, into)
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
            Some(name) if cfg!(target_os = "linux") && path.read_link().is_err() => folder_identity.join(name),
            _ => self.identity(path),
        }
    }
}

/// Pipes and devices state a size of 0, so the limit also applies to what arrives.
pub(super) fn read_bounded(reader: impl Read, stated_size: u64, limit: usize, into: &mut Vec<u8>) -> io::Result<()> {
    if stated_size <= limit as u64 {
        huge_pages::reserve(into, stated_size as usize)?;
        if reader.take(limit as u64 + 1).read_to_end(into)? <= limit {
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
