//! The [`Compiler`]: loads files, runs the stages on threads, and links the result.

mod bundle;
#[cfg(feature = "executable")]
mod executable;
mod input;
mod link;
mod loader;
mod observer;
mod options;
mod reader;
mod scope;
mod threads;
mod timings;
mod worker;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use bundle::Bundle;
pub use input::Input;
pub use observer::{Declared, Observer, Stage, Stages};
pub use options::{Options, Route};
pub use reader::{Mention, Reader, Syntax};
pub use scope::{Definition, FileScope};
pub use timings::{StageTiming, Timings};

use self::loader::Loader;
use self::observer::Watch;
use self::worker::Settings;
use crate::base::{Diagnostic, Diagnostics};
use crate::link::{Builtin, HostNames, Linker, Program};
use crate::modules::{FileSystem, Sources};

/// Compiles programs, one after another, in buffers that it keeps.
///
/// Once it is warm, and the last [`Program`] has been dropped, it goes from source text to MIR on one thread
/// without touching the heap.
///
/// ```
/// let mut compiler = hakoc::Compiler::new();
/// let program = compiler.compile_str("answer.hako", "return 6 * 7")?;
/// assert_eq!(hakoc::Vm::new(&program).run()?, 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Compiler {
    options: Options,
    host_names: HostNames,
    sources: Arc<dyn Sources + Send>,
    loader: Loader,
    linker: Linker,
    /// The last result, whose buffers are reused unless someone still holds it.
    program: Program,
    warnings: Vec<Diagnostic>,
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new()
    }
}

impl Compiler {
    /// A compiler with the default options, which reads the file system.
    pub fn new() -> Self {
        Self {
            options: Options::default(),
            host_names: HostNames::default(),
            sources: Arc::new(FileSystem),
            loader: Loader::default(),
            linker: Linker::default(),
            program: Program::default(),
            warnings: Vec::new(),
        }
    }

    /// Uses these options.
    #[must_use]
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Lets programs use these names of a [`HostApi`](crate::HostApi) without declaring them.
    #[must_use]
    pub fn host_names(self, host_names: HostNames) -> Self {
        Self { host_names, ..self }
    }

    /// Reads files, imports and manifests from here, and from nowhere else.
    #[must_use]
    pub fn sources(self, sources: impl Sources + Send + 'static) -> Self {
        Self { sources: Arc::new(sources), ..self }
    }

    /// Compiles text and what it imports.
    pub fn compile_str(&mut self, name: &str, text: &str) -> Result<Program, Diagnostics> {
        self.compile(Input::Text { name, text }, None)
    }

    /// Compiles a file and what it imports.
    pub fn compile_file(&mut self, path: impl AsRef<Path>) -> Result<Program, Diagnostics> {
        self.compile(Input::File(path.as_ref()), None)
    }

    /// Compiles Program JSON v0 and what it imports, or loads MIR JSON, whichever `text` is.
    ///
    /// ```
    /// let json = r#"{"version":0,"kind":"Program","body":[{"type":"Return","expr":{"type":"Int","value":42}}]}"#;
    /// let program = hakoc::Compiler::new().compile_json("answer.json", json)?;
    /// assert_eq!(hakoc::Vm::new(&program).run()?, 42);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile_json(&mut self, name: &str, text: &str) -> Result<Program, Diagnostics> {
        if Program::is_mir_json(text) {
            return Program::from_mir_json(name, text);
        }
        self.compile(Input::ProgramJson { name, text }, None)
    }

    /// Compiles an input and what it imports. With an observer, it does so on the calling thread.
    pub fn compile(&mut self, input: Input, observer: Option<&mut dyn Observer>) -> Result<Program, Diagnostics> {
        self.build(&[input], false, observer)?;
        let program = Arc::get_mut(&mut self.program.0).expect("no one else holds it yet");
        if program.meanings.includes(Builtin::EnvGet) {
            let environment = self.loader.environment(&*self.sources, program.sources[0].path());
            program.environment = environment.map_err(|error| Diagnostics(vec![error]))?;
        }
        Ok(self.program.clone())
    }

    /// Builds MIR for every function of the inputs and of what they import, and checks the names of each input
    /// against its own imports. A file is compiled once, and an error in one does not stop the others.
    pub fn check(&mut self, inputs: &[Input], observer: Option<&mut dyn Observer>) -> Result<(), Diagnostics> {
        self.build(inputs, true, observer)
    }

    /// What the last compilation found that is allowed, but is unlikely to be meant. Only [`Self::check`] looks for
    /// it inside functions.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The source files and manifests that the last compilation read.
    pub fn dependencies(&self) -> impl Iterator<Item = &Path> {
        let sources = self.program.sources().iter().enumerate().filter(|&(index, _)| self.loader.is_stored(index));
        sources.map(|(_, source)| source.path()).chain(self.loader.manifests())
    }

    /// The paths at which the last compilation looked for a module or a manifest and found none, each once. A file
    /// that appears at one may change the program, so a watcher needs these besides the [`Self::dependencies`].
    pub fn absent_dependencies(&self) -> impl Iterator<Item = &Path> {
        let mut seen = HashSet::new();
        self.loader.absent.iter().map(PathBuf::as_path).filter(move |&path| seen.insert(path))
    }

    fn build(
        &mut self,
        inputs: &[Input],
        is_check: bool,
        observer: Option<&mut dyn Observer>,
    ) -> Result<(), Diagnostics> {
        if Arc::get_mut(&mut self.program.0).is_none() {
            self.program = Program::default();
        }
        let program = Arc::get_mut(&mut self.program.0).expect("no one else holds it");
        program.clear();
        if program.host_names != self.host_names {
            program.host_names = self.host_names.clone();
        }
        let mut watch = Watch(observer);
        let settings = Settings { options: self.options, is_check };
        self.loader.load(inputs, &*self.sources, settings, program, &mut watch);
        program.makes_weak = self.loader.makes_weak();
        self.linker.link(&self.loader, program);
        if is_check {
            self.linker.warn(&self.loader, program);
            self.loader.warn_of_unreachable_code();
        }
        for (file, problem) in self.linker.findings() {
            self.loader.files[file.index()].problems.push(problem);
        }
        watch.finished(Stage::Link, program.functions.len());

        self.warnings.clear();
        self.loader.diagnostics(program, &mut self.warnings);
        let errors: Vec<_> = self.warnings.extract_if(.., |diagnostic| !diagnostic.code.is_warning()).collect();
        if errors.is_empty() { Ok(()) } else { Err(Diagnostics(errors)) }
    }
}
