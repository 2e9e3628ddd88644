//! From the target of a `using` to a file.

use std::collections::HashSet;
use std::iter;
use std::path::{Path, PathBuf};

use super::manifest::Manifest;
use super::path::{folder_of, has_source_extension};
use super::{Places, Sources};
use crate::base::{Diagnostic, did_you_mean};

/// The built-in boxes need no import, so this name brings in no file.
const STANDARD_LIBRARY: &str = "nyashstd";
/// The folders of a project that are searched before its `[using] paths`.
const DEFAULT_SEARCH_PATHS: [&str; 3] = ["apps", "lib", ""];

/// The import rules of one project.
#[derive(Debug, Default)]
pub(crate) struct Imports {
    manifest: Manifest,
}

/// Why a `using` leads to no file.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Unresolved {
    /// The places that were tried, in order. A line may be a path or a short phrase.
    pub looked: Vec<String>,
    /// A help line that names a similar module.
    pub suggestion: Option<String>,
}

impl Imports {
    /// The rules of a manifest, or those of a project without one.
    pub fn read(places: &mut Places, manifest: Option<&Path>) -> Result<Self, Diagnostic> {
        let manifest = manifest.map(|path| Manifest::read(places, path)).transpose()?;
        Ok(Self { manifest: manifest.unwrap_or_default() })
    }

    /// The manifests that were read.
    pub fn files(&self) -> &[PathBuf] {
        &self.manifest.files
    }

    /// The modules and aliases that can be imported by name, without a search.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let Manifest { aliases, modules, .. } = &self.manifest;
        modules.keys().chain(aliases.keys()).map(String::as_str).chain([STANDARD_LIBRARY])
    }

    /// The file that `using target` means in the file `importer`, or `None` for the standard library.
    /// The sources are not asked about a path that `is_loaded`.
    pub fn resolve(
        &self,
        places: &mut Places,
        importer: &Path,
        target: &str,
        is_loaded: impl Fn(&Path) -> bool,
    ) -> Result<Option<PathBuf>, Unresolved> {
        let sources = places.sources;
        let name = self.follow_aliases(target)?;
        let candidates = match self.manifest.modules.get(name) {
            Some(file) => vec![file.clone()],
            None if name == STANDARD_LIBRARY => return Ok(None),
            None if is_path(name) => self.candidates_for_path(sources, importer, name),
            None => self.candidates_for_name(sources, importer, name),
        };
        let mut tried = Vec::new();
        for candidate in candidates {
            let path = places.simplify(candidate);
            if is_loaded(&path) || places.has_file(&path) {
                return Ok(Some(path));
            }
            tried.push(path);
        }
        Err(self.unresolved(name, &tried))
    }

    fn follow_aliases<'a>(&'a self, target: &'a str) -> Result<&'a str, Unresolved> {
        let aliases = &self.manifest.aliases;
        let mut name = target;
        // A chain with more links than there are aliases has met one of them twice.
        for _ in 0..=aliases.len() {
            match aliases.get(name) {
                Some(next) if next != name => name = next,
                _ => return Ok(name),
            }
        }
        Err(Unresolved { looked: vec![format!("the aliases, which form a cycle through `{name}`")], suggestion: None })
    }

    fn candidates_for_path(&self, sources: &dyn Sources, importer: &Path, path: &str) -> Vec<PathBuf> {
        let folders = [folder_of(importer), self.project_folder(sources)];
        let completed = (!has_source_extension(path)).then(|| format!("{path}.hako"));
        let spellings = || iter::once(path).chain(completed.as_deref());
        folders.iter().flat_map(|folder| spellings().map(|spelling| folder.join(spelling))).collect()
    }

    fn candidates_for_name(&self, sources: &dyn Sources, importer: &Path, name: &str) -> Vec<PathBuf> {
        let file_in = |folder: &Path, name: &str| folder.join(name.replace('.', "/") + ".hako");
        let under_longest_root = name.rmatch_indices('.').find_map(|(dot, _)| {
            let root = self.manifest.roots.get(&name[..dot])?;
            Some(file_in(root, name[dot..].trim_start_matches('.')))
        });
        if let Some(file) = under_longest_root {
            return vec![file];
        }
        let defaults = DEFAULT_SEARCH_PATHS.map(|folder| self.project_folder(sources).join(folder));
        let search_paths = defaults.iter().chain(&self.manifest.search_paths).map(PathBuf::as_path);
        iter::once(folder_of(importer)).chain(search_paths).map(|folder| file_in(folder, name)).collect()
    }

    fn project_folder<'a>(&'a self, sources: &'a dyn Sources) -> &'a Path {
        self.files().first().map_or(sources.working_directory(), |manifest| folder_of(manifest))
    }

    #[cold]
    fn unresolved(&self, name: &str, tried: &[PathBuf]) -> Unresolved {
        let Manifest { files, modules, .. } = &self.manifest;
        let is_unknown_name = !is_path(name) && !modules.contains_key(name);
        let manifest = files.first().filter(|_| is_unknown_name);
        let mut looked = Vec::from_iter(manifest.map(|path| format!("the modules of {}", path.display())));
        let mut seen = HashSet::new();
        looked.extend(tried.iter().map(|path| path.display().to_string()).filter(|place| seen.insert(place.clone())));
        Unresolved { looked, suggestion: is_unknown_name.then(|| did_you_mean(name, self.names())).flatten() }
    }
}

fn is_path(target: &str) -> bool {
    target.starts_with('.') || target.contains(std::path::is_separator) || has_source_extension(target)
}
