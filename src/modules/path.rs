//! Operations on the text of a path.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

/// Drops every `.`, and every `..` together with the name before it.
pub(super) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match (component, tidied.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => {
                tidied.pop();
            }
            _ => tidied.push(component),
        }
    }
    tidied
}

/// Whether [`tidy`] surely has nothing to drop. This is far quicker than taking the path apart.
pub(super) fn is_tidy(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    let starts_plainly = |rest: &[u8]| !matches!(rest, [] | [b'.' | b'/', ..]);
    cfg!(unix)
        && !bytes.starts_with(b".")
        && memchr::memchr_iter(b'/', bytes).all(|at| starts_plainly(&bytes[at + 1..]))
}

/// As [`Path::join`], with one allocation and not two.
pub(super) fn joined(folder: &Path, name: impl AsRef<OsStr>) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.as_ref().len());
    path.extend([folder.as_os_str(), name.as_ref()]);
    path
}

/// The folder that holds a file; empty for a bare file name.
pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// Whether a tidy path is `folder` or something below it.
pub(super) fn lies_in(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|rest| rest.components().all(|step| matches!(step, Component::Normal(_))))
}

/// Whether a name ends as the name of a source file does.
pub(super) fn has_source_extension(name: &str) -> bool {
    name.ends_with(".hako") || name.ends_with(".nyash")
}
