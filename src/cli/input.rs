//! The files that the command line names to read, and the folders of them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hakoc::{FileSystem, Sources};
use rustc_hash::FxHashMap;
use walkdir::{DirEntry, WalkDir};

use super::args::STANDARD_INPUT;
use super::failure::Failure;
use crate::editor::is_source;

/// The file system, and standard input under the path `-`.
#[derive(Default)]
pub struct CommandLineSources {
    /// A compilation may read a file twice.
    standard_input: OnceLock<io::Result<Vec<u8>>>,
    /// The inputs that are known to be regular files and no links, some with their sizes. The system need not be
    /// asked again.
    plain_files: FxHashMap<OsString, Option<u64>>,
}

impl Sources for CommandLineSources {
    fn read(&self, path: &Path, into: &mut Vec<u8>) -> io::Result<()> {
        if path != STANDARD_INPUT {
            let size = self.plain_files.get(path.as_os_str()).copied().flatten();
            if size.is_some_and(|size| read_of_size(path, size, into)) {
                return Ok(());
            }
            return FileSystem.read(path, into);
        }
        let bytes = self.standard_input.get_or_init(|| {
            let mut bytes = Vec::new();
            io::stdin().take(hakoc::limits::MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
        });
        into.extend_from_slice(bytes.as_ref().map_err(io::Error::kind)?);
        Ok(())
    }

    fn is_file(&self, path: &Path) -> bool {
        FileSystem.is_file(path)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        FileSystem.identity(path)
    }

    fn identity_within(&self, path: &Path, folder_identity: &Path) -> PathBuf {
        match path.file_name() {
            // Elsewhere, the file system may ignore the case of a name.
            Some(name) if cfg!(target_os = "linux") && self.plain_files.contains_key(path.as_os_str()) => {
                folder_identity.join(name)
            }
            _ => FileSystem.identity_within(path, folder_identity),
        }
    }
}

impl CommandLineSources {
    /// The paths, with each folder replaced by the source files under it.
    pub fn expand(&mut self, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
        let mut files = Vec::with_capacity(paths.len());
        self.plain_files.reserve(paths.len());
        for path in paths {
            if let Some(metadata) = path.symlink_metadata().ok().filter(Metadata::is_file) {
                self.plain_files.insert(path.into(), Some(metadata.len()));
            } else if path.is_dir() {
                let before = files.len();
                self.add_sources_under(path, &mut files);
                if files.len() == before {
                    return Err(Failure::Read(path.clone(), io::Error::other("the folder holds no .hako file")));
                }
                continue;
            }
            files.push(path.clone());
        }
        Ok(files)
    }

    /// Whether the expanded paths are enough source to fill huge pages.
    #[cfg(target_os = "linux")]
    pub fn are_large(&self) -> bool {
        const USUAL_FILE_BYTES: u64 = 4 << 10;
        let sizes = self.plain_files.values().map(|size| size.unwrap_or(USUAL_FILE_BYTES));
        sizes.fold(0, u64::saturating_add) >= 512 << 10
    }

    fn add_sources_under(&mut self, folder: &Path, files: &mut Vec<PathBuf>) {
        // Links may form cycles, and very many paths to one folder, so only the first link to a folder is followed.
        let mut linked = HashSet::from([FileSystem.identity(folder)]);
        let is_new = |entry: &DirEntry| {
            let is_linked_folder = entry.depth() > 0 && entry.path_is_symlink() && entry.file_type().is_dir();
            !is_linked_folder || linked.insert(FileSystem.identity(entry.path()))
        };
        let walk =
            WalkDir::new(folder).follow_links(true).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
        for entry in walk.into_iter().filter_entry(is_new) {
            match entry {
                Ok(entry) if is_source(entry.path()) && !entry.file_type().is_dir() => {
                    if entry.file_type().is_file() && !entry.path_is_symlink() {
                        self.plain_files.insert(entry.path().into(), None);
                    }
                    files.push(entry.into_path());
                }
                Ok(_) => {}
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    // What may hide a source file is passed on, to be reported among the other files' errors.
                    let path = error.path().unwrap_or(folder);
                    let is_denied =
                        error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::PermissionDenied);
                    if is_denied || is_source(path) || !path.is_symlink() {
                        files.push(path.to_owned());
                    }
                }
            }
        }
    }
}

/// Appends a small file with one call, and says whether it has the expected size. If not, it appends nothing.
fn read_of_size(path: &Path, size: u64, into: &mut Vec<u8>) -> bool {
    // Zeroing the room for a larger one would cost more than the call that this saves.
    if !(1..=64 << 10).contains(&size) {
        return false;
    }
    let start = into.len();
    let size = size as usize;
    into.resize(start + size + 1, 0);
    let is_whole = File::open(path).and_then(|mut file| file.read(&mut into[start..])).is_ok_and(|read| read == size);
    into.truncate(if is_whole { start + size } else { start });
    is_whole
}

pub fn read_text(path: &Path) -> Result<String, Failure> {
    let text = if path == STANDARD_INPUT { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(path) };
    text.map_err(|error| Failure::Read(path.to_owned(), error))
}

#[test]
fn a_file_that_changes_its_size_after_expansion_is_read_whole() {
    let folder = tempfile::tempdir().unwrap();
    let paths = [folder.path().join("main.hako")];
    std::fs::write(&paths[0], "print(12)").unwrap();
    let mut sources = CommandLineSources::default();
    assert!(sources.expand(&paths).is_ok());
    for text in ["print(12)", "print(1)", "print(12345)", ""] {
        std::fs::write(&paths[0], text).unwrap();
        let mut bytes = Vec::new();
        sources.read(&paths[0], &mut bytes).unwrap();
        assert_eq!(bytes, text.as_bytes());
    }
}
