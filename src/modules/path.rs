//! Operations on the text of a path.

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
