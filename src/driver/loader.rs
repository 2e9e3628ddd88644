//! Follows imports from the inputs, compiling each wave of newly found files as a batch.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::input::Input;
use super::observer::{Stage, Watch};
use super::threads::{Batch, Pool};
use super::worker::Settings;
use crate::base::limits::{MAX_ERRORS_PER_FILE, MAX_PROGRAM_BYTES};
use crate::base::{Code, Diagnostic, FileId, Pos, Problem, Source};
use crate::link::{Import, ProgramData};
use crate::modules::{self, PathMap, Place, Places, ProjectId, Projects, Shelf, Sources, Unresolved};
use crate::syntax::{DeclarationKind, Locator, default_alias};

#[derive(Default)]
pub(super) struct Loader {
    pub pool: Pool,
    pub files: Vec<File>,
    pub imports: Vec<Import>,
    /// Each file under every path that it has been asked for by, and under its identity. Filled on first need.
    by_path: PathMap<FileId>,
    projects: Projects,
    /// The files that were looked for in vain, some more than once.
    pub absent: Vec<PathBuf>,
    /// Where files go while many inputs are being loaded.
    shelf: Option<Shelf>,
    total_bytes: usize,
}

#[derive(Default)]
pub(super) struct File {
    /// The input that it is, or that led to it. Its manifest applies.
    root: FileId,
    /// That manifest's project, if this is an input and an import has needed it.
    project: Option<ProjectId>,
    /// Where it really is, if its path is a symbolic link.
    link_target: Option<PathBuf>,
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

impl File {
    fn real_place<'a>(&'a self, source: &'a Source) -> &'a Path {
        self.link_target.as_deref().unwrap_or(source.path())
    }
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
        self.projects = Projects::default();
        self.total_bytes = 0;
        let places = &mut Places::new(sources);
        self.add_inputs(inputs, places, program);

        let mut compiled = 0;
        let mut counted_bytes = 0;
        while compiled < self.files.len() {
            watch.finished(Stage::Load, self.total_bytes - std::mem::replace(&mut counted_bytes, self.total_bytes));
            let wave = compiled..self.files.len();
            let mut next_part = self.pool.parts.len();
            compiled = wave.end;
            let files = wave.clone().map(|index| (FileId(index as u32), self.files[index].is_input));
            self.pool.compile(Batch { files, sources: &program.sources, shards: &mut program.shards, settings }, watch);
            for file in wave.map(|index| FileId(index as u32)) {
                let count = self.pool.parts[next_part..].iter().take_while(|part| part.task.file == file).count();
                self.take_in(file, next_part..next_part + count, places, program);
                next_part += count;
            }
        }
        self.absent = std::mem::take(&mut places.absent);
        watch.finished(Stage::Load, 0);
    }

    pub fn makes_weak(&self) -> bool {
        self.pool.parts.iter().any(|part| part.makes_weak)
    }

    pub fn is_stored(&self, file: usize) -> bool {
        self.files[file].is_stored
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Path> {
        self.projects.manifests()
    }

    /// The `[env]` table of the manifest that governs `entry`, which becomes a dependency of the last compilation.
    pub fn environment(&mut self, sources: &dyn Sources, entry: &Path) -> Result<Vec<(String, String)>, Diagnostic> {
        let mut places = Places::new(sources);
        let environment = self.projects.environment(&mut places, entry);
        self.absent.append(&mut places.absent);
        environment
    }

    fn add_inputs(&mut self, inputs: &[Input], places: &mut Places, program: &mut ProgramData) {
        if inputs.len() >= Shelf::MIN_FILES {
            self.shelf = Some(Shelf::default());
            self.by_path.reserve(2 * inputs.len());
        }
        for &input in inputs {
            let file = match input {
                Input::File(path) if inputs.len() > 1 => self.find_or_add(path, None, places, program),
                _ => self.add(input, None, places.sources, program),
            };
            self.files[file.index()].is_input = true;
        }
        if let Some(mut shelf) = self.shelf.take() {
            shelf.close(&mut program.sources);
        }
    }

    /// Reads a file. One that cannot be read counts as empty.
    fn add(&mut self, input: Input, root: Option<FileId>, sources: &dyn Sources, program: &mut ProgramData) -> FileId {
        let id = FileId(self.files.len() as u32);
        let source = program.add_source();
        if let Some(shelf) = &mut self.shelf {
            shelf.lend(source);
        }
        let mut outcome = match input {
            Input::File(path) => modules::load(sources, path, source),
            Input::Text { name, text } | Input::ProgramJson { name, text } => {
                modules::load_text(name.as_ref(), text, source)
            }
        };
        source.is_program_json = matches!(input, Input::ProgramJson { .. });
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
        if let Some(shelf) = &mut self.shelf {
            shelf.put(id, &mut program.sources);
        }
        let is_stored = matches!(input, Input::File(_));
        let failure = outcome.err().map(Box::new);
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
        places: &mut Places,
        program: &mut ProgramData,
    ) -> FileId {
        if let Some(&file) = self.by_path.get(path.as_os_str()) {
            return file;
        }
        let Place { identity, link_target } = places.of_file(path);
        let file = match self.by_path.get(identity.as_os_str()) {
            Some(&file) => file,
            None => {
                let file = self.add(Input::File(path), root, places.sources, program);
                self.files[file.index()].link_target = link_target;
                self.by_path.insert(identity.into(), file);
                file
            }
        };
        self.by_path.insert(path.into(), file);
        file
    }

    /// Notes what came of a file, and adds the files that it imports.
    fn take_in(&mut self, file: FileId, parts: Range<usize>, places: &mut Places, program: &mut ProgramData) {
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
                let target = &symbols[declaration.name];
                let pos = declaration.pos;
                let is_named = symbols[alias] != *default_alias(target);
                let alias = program.names.intern(&symbols[alias]);
                if let Some(path) = self.resolve(file, target, pos, places, &program.sources) {
                    let imported = self.find_or_add(&path, Some(self.files[file.index()].root), places, program);
                    self.imports.push(Import { file: imported, alias, is_named, pos });
                }
            }
        }
        let state = &mut self.files[file.index()];
        state.parts = parts;
        state.imports = first_import..self.imports.len();
    }

    /// The file that a `using` means, if it means one.
    fn resolve(
        &mut self,
        file: FileId,
        target: &str,
        pos: Pos,
        places: &mut Places,
        texts: &[Source],
    ) -> Option<PathBuf> {
        let project = self.project_of(file, places, texts);
        let is_hopeless = self.files[file.index()].problems.len() >= MAX_ERRORS_PER_FILE;
        if !is_hopeless && let Some(imports) = self.projects.imports(project) {
            let is_loaded = |path: &Path| {
                self.by_path.get(path.as_os_str()).is_some_and(|file| self.files[file.index()].failure.is_none())
            };
            let importer = self.files[file.index()].real_place(&texts[file.index()]);
            match imports.resolve(places, importer, target, is_loaded) {
                Ok(path) => return path,
                Err(unresolved) => self.files[file.index()].problems.push(missing_module(target, pos, unresolved)),
            }
        }
        self.files[file.index()].damaged = true;
        None
    }

    /// The project whose manifest applies to a file.
    fn project_of(&mut self, file: FileId, places: &mut Places, texts: &[Source]) -> ProjectId {
        let root = self.files[file.index()].root;
        if let Some(project) = self.files[root.index()].project {
            return project;
        }
        // A lone input is located only now, so that a program without imports asks for nothing but its text.
        if self.by_path.is_empty() && self.files[root.index()].is_stored {
            let Place { identity, link_target } = places.of_file(texts[root.index()].path());
            self.files[root.index()].link_target = link_target;
            self.by_path.insert(identity.into(), root);
        }
        let entry = self.files[root.index()].real_place(&texts[root.index()]);
        let (project, fault) = self.projects.find(places, entry);
        if let Some(fault) = fault {
            self.files[file.index()].failure = Some(Box::new(fault));
        }
        self.files[root.index()].project = Some(project);
        project
    }

    pub fn warn_of_unreachable_code(&mut self) {
        for part in &self.pool.parts {
            let warning = |&pos| {
                Problem::new(Code::Unreachable, pos, "this code cannot be reached")
                    .help("it follows a `return`, a `break` or a `continue`")
            };
            self.files[part.task.file.index()].problems.extend(part.unreachable.iter().map(warning));
        }
    }

    /// Every error and warning, by file and position.
    pub fn diagnostics(&mut self, program: &ProgramData, all: &mut Vec<Diagnostic>) {
        let mut locator = None;
        for (file, source) in self.files.iter_mut().zip(&program.sources) {
            all.extend(file.failure.take().map(|failure| *failure));
            file.problems.sort_by_key(|problem| (problem.code.is_warning(), problem.pos));
            file.problems.dedup_by_key(|problem| (problem.pos, problem.code));
            if file.problems.len() > MAX_ERRORS_PER_FILE {
                note_further_warnings(&mut file.problems[MAX_ERRORS_PER_FILE - 1]);
            }
            for problem in file.problems.drain(..).take(MAX_ERRORS_PER_FILE) {
                let locate = |pos| locator.get_or_insert_with(Locator::default).locate(source, pos);
                all.push(Diagnostic::of_problem(problem, locate));
            }
        }
    }
}

/// Errors have to be mended before anything runs, but warnings that are not shown might never be seen.
#[cold]
fn note_further_warnings(last_shown: &mut Problem) {
    if last_shown.code.is_warning() {
        let note = format!("this file has more warnings; only the first {MAX_ERRORS_PER_FILE} are shown");
        last_shown.help = Some(last_shown.help.take().map_or(note.clone(), |help| format!("{help}\n{note}")));
    }
}

#[cold]
fn missing_module(target: &str, pos: Pos, Unresolved { looked, suggestion }: Unresolved) -> Problem {
    let looked = format!("looked in {}", looked.join(", "));
    let help = match suggestion {
        Some(nearest) => format!("{nearest}\n{looked}"),
        None => looked,
    };
    Problem::new(Code::UnresolvedImport, pos, format!("cannot find the module `{target}`")).help(help)
}
