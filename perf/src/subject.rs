//! What a measurement compiles.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hakoc::{Compiler, Input, MemorySources, Options};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::corpus::{Profile, Recipe};

/// Programs to compile, in memory or on disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subject {
    /// Its name in tables.
    pub name: String,
    /// The files to start from.
    pub entries: Vec<PathBuf>,
    /// Every file, unless they are on disk.
    pub files: Option<BTreeMap<PathBuf, String>>,
}

impl Subject {
    /// One program for each seed, each of at least `bytes` bytes and in a folder of its own.
    pub fn generated(profile: Profile, seeds: impl IntoIterator<Item = u64>, bytes: usize) -> Self {
        let (mut entries, mut files) = (Vec::new(), BTreeMap::new());
        for seed in seeds {
            let (corpus, folder) = (Recipe::new(profile, seed, bytes).generate(), PathBuf::from(seed.to_string()));
            entries.push(folder.join(&corpus.entry().path));
            files.extend(corpus.files().iter().map(|file| (folder.join(&file.path), file.text.clone())));
        }
        Self { name: profile.to_string(), entries, files: Some(files) }
    }

    /// The files among `paths`, and the source files under the folders.
    pub fn on_disk(paths: &[PathBuf]) -> Result<Self> {
        let mut entries = Vec::new();
        for path in paths {
            let before = entries.len();
            for entry in WalkDir::new(path).sort_by_file_name() {
                let entry = entry?;
                if (entry.depth() == 0 || is_source(entry.path())) && entry.path().is_file() {
                    entries.push(entry.into_path());
                }
            }
            ensure!(entries.len() > before, "`{}` holds no .hako file", path.display());
        }
        let names = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy()));
        Ok(Self { name: names.join(" "), entries, files: None })
    }

    /// A cold compiler that sees these files and uses one thread.
    pub fn compiler(&self) -> Compiler {
        let compiler = Compiler::new().options(Options { jobs: Some(NonZeroUsize::MIN), ..Options::default() });
        match &self.files {
            Some(files) => {
                compiler.sources(files.iter().map(|(path, text)| (path, &**text)).collect::<MemorySources>())
            }
            None => compiler,
        }
    }

    /// The entries, as the compiler takes them.
    pub fn inputs(&self) -> Vec<Input<'_>> {
        self.entries.iter().map(|path| Input::File(path)).collect()
    }
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "hako" || ending == "nyash")
}
