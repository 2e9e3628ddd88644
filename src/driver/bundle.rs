//! A program together with all that its compilation read, so that it compiles again where those files are not.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::{Compiler, Input};
use crate::base::Diagnostics;
use crate::link::{HostNames, Program};
use crate::modules::Sources;

/// A program's sources and manifests, which need no file system. Errors keep their paths and positions.
///
/// ```
/// let files = hakoc::MemorySources::from_iter([("app.hako", "using lib\nreturn six()"), ("lib.hako", "six() { return 6 }")]);
/// let bundle = hakoc::Compiler::new().sources(files).bundle(hakoc::Input::File("app.hako".as_ref()))?;
/// assert_eq!(hakoc::Vm::new(&bundle.compile()?).run()?, 6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bundle(pub(super) Arc<Contents>);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Contents {
    entry: Entry,
    answers: Answers,
    host_names: HostNames,
}

#[derive(Debug, Serialize, Deserialize)]
enum Entry {
    File(PathBuf),
    Text { name: String, text: String },
    ProgramJson { name: String, text: String },
    MirJson { name: String, text: String },
}

/// What the sources told the compiler. Given the same answers, it follows every import and link the same way.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Answers {
    texts: BTreeMap<PathBuf, String>,
    files: BTreeSet<PathBuf>,
    identities: BTreeMap<PathBuf, PathBuf>,
    working_directory: PathBuf,
}

impl Compiler {
    /// Compiles an input, and keeps what was read for it.
    pub fn bundle(&mut self, input: Input) -> Result<Bundle, Diagnostics> {
        let sources = Arc::clone(&self.sources);
        let answers = Answers { working_directory: sources.working_directory().to_owned(), ..Answers::default() };
        let recorder = Arc::new(Recorder { sources: Arc::clone(&sources), answers: Mutex::new(answers) });
        self.sources = recorder.clone();
        let compiled = self.compile(input, None);
        self.sources = sources;
        compiled?;
        let entry = match input {
            Input::File(path) => Entry::File(path.to_owned()),
            Input::Text { name, text } => Entry::Text { name: name.to_owned(), text: text.to_owned() },
            Input::ProgramJson { name, text } => Entry::ProgramJson { name: name.to_owned(), text: text.to_owned() },
        };
        let answers = std::mem::take(&mut *recorder.answers());
        Ok(Bundle(Arc::new(Contents { entry, answers, host_names: self.host_names.clone() })))
    }
}

impl Bundle {
    /// A bundle of a MIR JSON file, which is not looked at before [`Self::compile`].
    pub fn of_mir_json(name: &str, text: &str) -> Self {
        let entry = Entry::MirJson { name: name.to_owned(), text: text.to_owned() };
        Self(Arc::new(Contents { entry, answers: Answers::default(), host_names: HostNames::default() }))
    }

    /// Compiles the program, with the default options.
    pub fn compile(&self) -> Result<Program, Diagnostics> {
        let input = match &self.0.entry {
            Entry::File(path) => Input::File(path),
            Entry::Text { name, text } => Input::Text { name, text },
            Entry::ProgramJson { name, text } => Input::ProgramJson { name, text },
            Entry::MirJson { name, text } => return Program::from_mir_json(name, text),
        };
        let compiler = Compiler::new().host_names(self.0.host_names.clone());
        compiler.sources(Replay(Arc::clone(&self.0))).compile(input, None)
    }
}

struct Recorder {
    sources: Arc<dyn Sources + Send>,
    answers: Mutex<Answers>,
}

impl Recorder {
    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sources for Recorder {
    fn read(&self, path: &Path, into: &mut Vec<u8>) -> io::Result<()> {
        let start = into.len();
        self.sources.read(path, into)?;
        // A file that is not UTF-8 fails the compilation, so nothing is lost.
        self.answers().texts.insert(path.to_owned(), String::from_utf8_lossy(&into[start..]).into_owned());
        Ok(())
    }

    fn is_file(&self, path: &Path) -> bool {
        let is_file = self.sources.is_file(path);
        if is_file {
            self.answers().files.insert(path.to_owned());
        }
        is_file
    }

    fn identity(&self, path: &Path) -> PathBuf {
        let identity = self.sources.identity(path);
        self.answers().identities.insert(path.to_owned(), identity.clone());
        identity
    }

    fn working_directory(&self) -> &Path {
        self.sources.working_directory()
    }
}

struct Replay(Arc<Contents>);

impl Sources for Replay {
    fn read(&self, path: &Path, into: &mut Vec<u8>) -> io::Result<()> {
        into.extend_from_slice(self.0.answers.texts.get(path).ok_or(io::ErrorKind::NotFound)?.as_bytes());
        Ok(())
    }

    fn is_file(&self, path: &Path) -> bool {
        self.0.answers.files.contains(path)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.0.answers.identities.get(path).map_or(path, PathBuf::as_path).to_owned()
    }

    fn working_directory(&self) -> &Path {
        &self.0.answers.working_directory
    }
}
