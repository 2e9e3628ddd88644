//! Where files really are, asking the sources about each folder only once.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Sources;
use super::path::{folder_of, is_tidy, joined, tidy};

/// A map from paths as they are spelled. A `Path` would be taken apart for every hash and comparison.
pub(crate) type PathMap<T> = FxHashMap<OsString, T>;

/// The sources, as one compilation sees them.
pub(crate) struct Places<'a> {
    pub sources: &'a dyn Sources,
    /// The identity of each folder.
    folders: PathMap<PathBuf>,
    /// The files that were looked for in vain, some more than once.
    pub absent: Vec<PathBuf>,
}

/// What is behind the path of a file.
pub(crate) struct Place {
    /// The same for every path of the file.
    pub identity: PathBuf,
    /// The file's real path, if the path is a symbolic link into another folder.
    pub link_target: Option<PathBuf>,
}

impl<'a> Places<'a> {
    pub fn new(sources: &'a dyn Sources) -> Self {
        Self { sources, folders: PathMap::default(), absent: Vec::new() }
    }

    /// Whether there is a file, in a search whose result would differ if one appeared.
    pub fn has_file(&mut self, path: &Path) -> bool {
        let is_file = self.sources.is_file(path);
        if !is_file {
            self.absent.push(path.to_owned());
        }
        is_file
    }

    pub fn of_file(&mut self, path: &Path) -> Place {
        let sources = self.sources;
        let folder = self.of_folder(folder_of(path));
        let identity = sources.identity_within(path, folder);
        // A store's identities need not be paths that it can read, and then they tell of no link.
        if folder_of(&identity) == folder || identity == tidy(path) || !sources.is_file(&identity) {
            return Place { identity, link_target: None };
        }
        // Messages and depfiles keep to relative paths where they can.
        let link_target = match identity.strip_prefix(self.of_folder(Path::new(""))) {
            Ok(relative) if path.is_relative() => relative.to_owned(),
            _ => identity.clone(),
        };
        Place { identity, link_target: Some(link_target) }
    }

    /// The identity of a folder.
    pub fn of_folder(&mut self, folder: &Path) -> &Path {
        let sources = self.sources;
        if !self.folders.contains_key(folder.as_os_str()) {
            let identity = match folder.parent() {
                Some(parent) => {
                    let parent = self.folders.entry(parent.into()).or_insert_with(|| sources.identity(parent));
                    sources.identity_within(folder, parent)
                }
                None => sources.identity(folder),
            };
            self.folders.insert(folder.into(), identity);
        }
        &self.folders[folder.as_os_str()]
    }

    /// The tidiest path of the same file. After a symbolic link, `..` does not undo the name before it.
    pub fn simplify(&mut self, path: PathBuf) -> PathBuf {
        if is_tidy(&path) {
            return path;
        }
        let tidied = tidy(&path);
        let undoes_a_name = path
            .components()
            .skip_while(|component| !matches!(component, Component::Normal(_)))
            .any(|component| component == Component::ParentDir);
        if !undoes_a_name {
            return tidied;
        }
        let Some(name) = path.file_name() else { return path };
        let folder = self.of_folder(folder_of(&path)).to_owned();
        if folder == self.of_folder(folder_of(&tidied)) { tidied } else { joined(&folder, name) }
    }
}
