//! Follows imports from the inputs, compiling each wave of newly found files as a batch.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::observer::Watch;
use super::threads::{Batch, Pool};
use super::worker::Settings;
use super::{Input, Stage};
use crate::base::limits::{MAX_ERRORS_PER_FILE, MAX_PROGRAM_BYTES};
use crate::base::{Code, Diagnostic, Diagnostics, FileId, Label, Pos, Problem, Source, Symbol};
use crate::mir::ProgramData;
use crate::modules::{self, Imports, Sources, Unresolved};
use crate::syntax::{DeclarationKind, Locator};

#[derive(Default)]
pub(super) struct Loader {
    pub pool: Pool,
    pub files: Vec<File>,
    pub imports: Vec<Import>,
    /// Each file under every path that it has been asked for by, and under its identity. Filled on first need.
    by_path: FxHashMap<PathBuf, FileId>,
    /// The manifest for each input's folder, and what each manifest says, unless it is malformed.
    manifest_for: FxHashMap<PathBuf, Option<PathBuf>>,
    projects: BTreeMap<Option<PathBuf>, Option<Imports>>,
    /// The manifest that [`Self::environment`] read, unless imports had read it already.
    environment_manifest: Option<PathBuf>,
    total_bytes: usize,
}

#[derive(Default)]
pub(super) struct File {
    /// The input that it is, or that led to it. Its manifest applies.
    root: FileId,
    pub is_input: bool,
    /// Whether it is in the sources, and not given as text.
    is_stored: bool,
    pub parts: Range<usize>,
    pub imports: Range<usize>,
    /// Whether an error may have hidden some of its declarations or imports.
    pub damaged: bool,
    pub problems: Vec<Problem>,
    /// An error that is not at a position in its text.
    failure: Option<Box<Diagnostic>>,
}

pub(super) struct Import {
    pub file: FileId,
    /// A symbol of the program.
    pub alias: Symbol,
}

impl Loader {
    pub fn load(
        &mut self,
        inputs: &[Input],
        sources: &dyn Sources,
        settings: Settings,
        program: &mut ProgramData,
        watch: &mut Watch,
    ) {
        self.pool.clear();
        self.files.clear();
        self.imports.clear();
        self.by_path.clear();
        self.manifest_for.clear();
        self.projects.clear();
        self.environment_manifest = None;
        self.total_bytes = 0;
        for &input in inputs {
            let file = match input {
                Input::File(path) if inputs.len() > 1 => self.find_or_add(path, None, sources, program),
                _ => self.add(input, None, sources, program),
            };
            self.files[file.index()].is_input = true;
        }

        let (mut compiled, mut counted_bytes) = (0, 0);
        while compiled < self.files.len() {
            watch.finished(Stage::Load, self.total_bytes - std::mem::replace(&mut counted_bytes, self.total_bytes));
            let (wave, mut next_part) = (compiled..self.files.len(), self.pool.parts.len());
            compiled = wave.end;
            let files = wave.clone().map(|index| (FileId(index as u32), self.files[index].is_input));
            self.pool.compile(Batch { files, sources: &program.sources, shards: &mut program.shards, settings }, watch);
            for file in wave.map(|index| FileId(index as u32)) {
                let count = self.pool.parts[next_part..].iter().take_while(|part| part.task.file == file).count();
                self.take_in(file, next_part..next_part + count, sources, program);
                next_part += count;
            }
        }
        watch.finished(Stage::Load, 0);
    }

    pub fn makes_weak(&self) -> bool {
        self.pool.parts.iter().any(|part| part.makes_weak)
    }

    pub fn is_stored(&self, file: usize) -> bool {
        self.files[file].is_stored
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Path> {
        let for_imports = self.projects.values().flatten().flat_map(Imports::files);
        for_imports.chain(&self.environment_manifest).map(PathBuf::as_path)
    }

    /// The `[env]` table of the manifest that governs `entry`, which becomes a dependency of the last compilation.
    #[allow(dead_code)]
    pub fn environment(&mut self, sources: &dyn Sources, entry: &Path) -> Result<Vec<(String, String)>, Diagnostic> {
        let Some(manifest) = Imports::root_for(sources, &modules::real_place(sources, entry)) else {
            return Ok(Vec::new());
        };
        let variables = modules::read_environment(sources, &manifest)?;
        if !self.manifests().any(|known| known == manifest) {
            self.environment_manifest = Some(manifest);
        }
        Ok(variables)
    }

    /// Reads a file. One that cannot be read counts as empty.
    fn add(&mut self, input: Input, root: Option<FileId>, sources: &dyn Sources, program: &mut ProgramData) -> FileId {
        let id = FileId(self.files.len() as u32);
        let source = program.add_source();
        let mut outcome = match input {
            Input::File(path) => modules::load(sources, path, source),
            Input::Text { name, text } => modules::load_text(name.as_ref(), text, source),
        };
        if self.total_bytes + source.text().len() > MAX_PROGRAM_BYTES {
            let message = format!(
                "with `{}`, the source is larger than the limit of {} MiB",
                source.path().display(),
                MAX_PROGRAM_BYTES >> 20
            );
            outcome = Err(Diagnostic::new(Code::TooLarge, message, None));
            source.text = String::new();
        }
        self.total_bytes += source.text().len();
        let (is_stored, failure) = (matches!(input, Input::File(_)), outcome.err().map(Box::new));
        self.files.push(File {
            root: root.unwrap_or(id),
            is_stored,
            damaged: failure.is_some(),
            failure,
            ..File::default()
        });
        id
    }

    fn find_or_add(
        &mut self,
        path: &Path,
        root: Option<FileId>,
        sources: &dyn Sources,
        program: &mut ProgramData,
    ) -> FileId {
        // A lone input gets its identity only now, so that a program without imports needs none.
        if self.by_path.is_empty() && self.files.first().is_some_and(|file| file.is_stored) {
            self.by_path.insert(sources.identity(program.sources[0].path()), FileId(0));
        }
        if let Some(&file) = self.by_path.get(path) {
            return file;
        }
        let identity = sources.identity(path);
        let file =
            self.by_path.get(&identity).copied().unwrap_or_else(|| self.add(Input::File(path), root, sources, program));
        self.by_path.extend([(identity, file), (path.to_owned(), file)]);
        file
    }

    /// Notes what came of a file, and adds the files that it imports.
    fn take_in(&mut self, file: FileId, parts: Range<usize>, sources: &dyn Sources, program: &mut ProgramData) {
        let first_import = self.imports.len();
        for index in parts.clone() {
            let part = &mut self.pool.parts[index];
            self.files[file.index()].damaged |= part.outcome.damaged;
            self.files[file.index()].problems.append(&mut part.problems);
            let worker = part.worker;
            for declaration in part.declarations.clone() {
                let declaration = self.pool.workers[worker].declarations[declaration];
                let DeclarationKind::Using(alias) = declaration.kind else { continue };
                let symbols = &program.shards[worker].symbols;
                let alias = program.names.intern(&symbols[alias]);
                if let Some(path) =
                    self.resolve(file, &symbols[declaration.name], declaration.pos, sources, &program.sources)
                {
                    let imported = self.find_or_add(&path, Some(self.files[file.index()].root), sources, program);
                    self.imports.push(Import { file: imported, alias });
                }
            }
        }
        let state = &mut self.files[file.index()];
        (state.parts, state.imports) = (parts, first_import..self.imports.len());
    }

    /// The file that a `using` means, if it means one.
    fn resolve(
        &mut self,
        file: FileId,
        target: &str,
        pos: Pos,
        sources: &dyn Sources,
        texts: &[Source],
    ) -> Option<PathBuf> {
        let entry = &modules::real_place(sources, texts[self.files[file.index()].root.index()].path());
        let importer = modules::real_place(sources, texts[file.index()].path());
        let folder = entry.parent().unwrap_or(entry).to_owned();
        let manifest = self.manifest_for.entry(folder).or_insert_with(|| Imports::root_for(sources, entry));
        let state = &mut self.files[file.index()];
        let project = self.projects.entry(manifest.clone()).or_insert_with(|| {
            Imports::discover(sources, entry).map_err(|diagnostic| state.failure = Some(Box::new(diagnostic))).ok()
        });
        let is_hopeless = state.problems.len() >= MAX_ERRORS_PER_FILE;
        match project.as_ref().filter(|_| !is_hopeless).map(|project| project.resolve(sources, &importer, target)) {
            Some(Ok(path)) => return path,
            Some(Err(Unresolved { looked, suggestion })) => {
                let looked = format!("looked in {}", looked.join(", "));
                let problem = Problem::new(Code::UnresolvedImport, pos, format!("cannot find the module `{target}`"));
                state
                    .problems
                    .push(problem.help(suggestion.map_or(looked.clone(), |nearest| format!("{nearest}\n{looked}"))));
            }
            None => {}
        }
        state.damaged = true;
        None
    }

    /// Every error, by file and position.
    pub fn diagnostics(&mut self, program: &ProgramData) -> Result<(), Diagnostics> {
        let (mut all, mut locator) = (Vec::new(), None);
        for (file, source) in self.files.iter_mut().zip(&program.sources) {
            all.extend(file.failure.take().map(|failure| *failure));
            file.problems.sort_by_key(|problem| problem.pos);
            file.problems.dedup_by_key(|problem| (problem.pos, problem.code));
            for Problem { code, pos, message, related, help } in file.problems.drain(..).take(MAX_ERRORS_PER_FILE) {
                let mut locate = |pos| locator.get_or_insert_with(Locator::default).locate(source, pos);
                let related =
                    related.into_iter().map(|(pos, message)| Label { location: locate(pos), message }).collect();
                all.push(Diagnostic { code, message, location: Some(locate(pos)), related, help });
            }
        }
        if all.is_empty() { Ok(()) } else { Err(Diagnostics(all)) }
    }
}

#[cfg(test)]
mod tests {
    use crate::base::Code;
    use crate::{Compiler, MemorySources};

    /// The variables as `NAME=value`, and the dependencies.
    fn environment(manifest: &str, program: &str) -> Result<(Vec<String>, Vec<String>), Code> {
        let sources = MemorySources::from_iter([("p/hako.toml", manifest), ("p/src/main.hako", program)]);
        let mut compiler = Compiler::new().sources(sources.clone());
        compiler.compile_file("p/src/main.hako").unwrap();
        let variables =
            compiler.loader.environment(&sources, "p/src/main.hako".as_ref()).map_err(|error| error.code)?;
        Ok((
            variables.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            compiler.dependencies().map(|path| path.display().to_string()).collect(),
        ))
    }

    #[test]
    fn the_environment_is_read_without_the_rest_of_the_manifest() {
        let manifest = "modules.workspace.members = ['gone']\n[env]\nA = 'é'\nB = true\nC = -1_000\nD = 0x10\nE = 1.5";
        assert_eq!(environment(manifest, "").unwrap().0, ["A=é", "B=1", "C=-1000", "D=16", "E=1.5"]);
        for malformed in ["env = 1", "env.A = []", "env.A = 99999999999999999999", "[env"] {
            assert_eq!(environment(malformed, ""), Err(Code::BadManifest), "{malformed}");
        }
    }

    #[test]
    fn the_manifest_of_the_environment_is_a_dependency_once() {
        for program in ["", "using nyashstd"] {
            assert_eq!(environment("", program).unwrap().1, ["p/src/main.hako", "p/hako.toml"]);
        }
    }
}
