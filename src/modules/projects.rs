//! Which manifest governs an entry file. Each manifest is read once.

use std::iter;
use std::path::{Component, Path, PathBuf};

use super::manifest::read_environment;
use super::path::{folder_of, lies_in};
use super::{Imports, PathMap, Places};
use crate::base::Diagnostic;

/// The names of a project's manifest; the first that exists counts.
const MANIFEST_NAMES: [&str; 3] = ["hako.toml", "hakorune.toml", "nyash.toml"];

/// The projects of one compilation.
#[derive(Default)]
pub(crate) struct Projects {
    /// What each manifest says, in the order in which they were read; `None` if it is malformed.
    imports: Vec<Option<Imports>>,
    /// The manifest of each folder that was looked in, if it has one.
    manifest_in: PathMap<Option<PathBuf>>,
    /// The project of each entry file's folder.
    by_folder: PathMap<ProjectId>,
    /// The project of each manifest's identity. The empty path stands for no manifest.
    by_manifest: PathMap<ProjectId>,
    /// The manifest that [`Self::environment`] read, unless imports had read it already.
    environment_manifest: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub(crate) struct ProjectId(usize);

impl Projects {
    /// The project of the entry file whose real place is `entry`, and its manifest's fault, when it is first read.
    pub fn find(&mut self, places: &mut Places, entry: &Path) -> (ProjectId, Option<Diagnostic>) {
        let folder = folder_of(entry).as_os_str();
        if let Some(&project) = self.by_folder.get(folder) {
            return (project, None);
        }
        let manifest = self.manifest_for(places, entry);
        let identity =
            manifest.as_ref().map(|path| places.of_folder(folder_of(path)).join(path.file_name().unwrap_or_default()));
        let mut fault = None;
        let project = *self.by_manifest.entry(identity.unwrap_or_default().into()).or_insert_with(|| {
            match Imports::read(places, manifest.as_deref()) {
                Ok(imports) => self.imports.push(Some(imports)),
                Err(diagnostic) => {
                    self.imports.push(None);
                    fault = Some(diagnostic);
                }
            }
            ProjectId(self.imports.len() - 1)
        });
        self.by_folder.insert(folder.into(), project);
        (project, fault)
    }

    /// A project's import rules, unless its manifest is malformed.
    pub fn imports(&self, project: ProjectId) -> Option<&Imports> {
        self.imports[project.0].as_ref()
    }

    /// The `[env]` table of the manifest that governs `entry`. Nothing else of it is looked at.
    pub fn environment(&mut self, places: &mut Places, entry: &Path) -> Result<Vec<(String, String)>, Diagnostic> {
        let link_target = places.of_file(entry).link_target;
        let Some(manifest) = self.manifest_for(places, link_target.as_deref().unwrap_or(entry)) else {
            return Ok(Vec::new());
        };
        let variables = read_environment(places.sources, &manifest)?;
        if !self.manifests().any(|known| known == manifest) {
            self.environment_manifest = Some(manifest);
        }
        Ok(variables)
    }

    /// The manifests that were read.
    pub fn manifests(&self) -> impl Iterator<Item = &Path> {
        let for_imports = self.imports.iter().flatten().flat_map(Imports::files);
        for_imports.chain(&self.environment_manifest).map(PathBuf::as_path)
    }

    /// The working directory's manifest if `entry` lies below that, else the nearest above `entry`, else the working
    /// directory's.
    pub(super) fn manifest_for(&mut self, places: &mut Places, entry: &Path) -> Option<PathBuf> {
        let start = folder_of(entry);
        let working_directory = places.sources.working_directory();
        let identity = places.of_folder(start).to_owned();
        let current = self.manifest_in(places, working_directory);
        if current.is_some() && lies_in(&identity, places.of_folder(working_directory)) {
            return current;
        }
        // Climbing by `..` keeps a relative path relative, also above the working directory.
        let levels = 1 + identity.components().rev().take_while(|step| matches!(step, Component::Normal(_))).count();
        let folders = iter::successors(Some(start.to_owned()), |folder| Some(folder.join("..")));
        folders.take(levels).find_map(|folder| self.manifest_in(places, &folder)).or(current)
    }

    fn manifest_in(&mut self, places: &mut Places, folder: &Path) -> Option<PathBuf> {
        let manifest = self.manifest_in.entry(folder.into()).or_insert_with(|| {
            let found = MANIFEST_NAMES.iter().map(|name| folder.join(name)).find(|path| places.has_file(path))?;
            Some(places.simplify(found))
        });
        manifest.clone()
    }
}
