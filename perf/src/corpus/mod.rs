//! Seeded Hakorune programs for benchmarks and differential tests.
//!
//! Every program of a [`Recipe`] is valid, ends quickly without an error, and prints digests of what it computes.
//! It gives the same text on every machine. Each [`Profile`] is a weighted grammar in `grammars/`.
//! [`Namesakes`] is a generator of its own, which also knows what its programs print.
//!
//! ```
//! use hakoc_perf::corpus::{Profile, Recipe, Twin};
//!
//! let corpus = Recipe::new(Profile::Mixed, 7, 10_000).generate();
//! assert!(corpus.entry().text.len() >= 10_000);
//! assert_eq!(corpus.twin(Twin::Lua).unwrap().path, "main.lua");
//! ```

mod grammar;
mod namesakes;
mod profile;
mod program;
mod scope;
#[cfg(test)]
mod tests;
mod writer;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use namesakes::Namesakes;
pub use profile::{Profile, Twin};
pub(crate) use program::FUNCTIONS_PER_MODULE;

/// The deepest nesting that a recipe gets. Lua refuses twins that nest much deeper.
pub const MAX_DEPTH: u32 = 150;

/// A program whose values change their types after its code is hot. It prints digests, and may end with an error.
pub fn drifting(seed: u64) -> String {
    let grammar = grammar::Grammar::parse(&[include_str!("grammars/drifting.txt")]);
    let mut writer = writer::Writer::new(&grammar, seed, 4);
    for rule in ["prelude", "first", "second", "third", "fourth", "rounds"] {
        writer.lines(rule, &[]);
    }
    writer.text
}

/// What to generate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// The kind of code.
    pub profile: Profile,
    /// Chooses one program among those of the profile.
    pub seed: u64,
    /// How much code.
    pub size: Size,
    /// The deepest nesting, if not that of the profile.
    pub depth: Option<u32>,
}

/// Where a program ends. It has at least one generated function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// After the function that reaches this many bytes.
    Bytes(usize),
    /// After this many generated functions.
    Functions(usize),
}

impl Recipe {
    /// A program of at least `bytes` bytes, at the profile's own depth.
    pub fn new(profile: Profile, seed: u64, bytes: usize) -> Self {
        Self { profile, seed, size: Size::Bytes(bytes), depth: None }
    }

    /// Writes the program.
    pub fn generate(self) -> Corpus {
        let (files, functions) = program::write(self, None);
        Corpus { recipe: self, files, functions }
    }
}

/// A generated file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// The path within the program's folder, with `/` between names.
    pub path: String,
    /// The contents.
    pub text: String,
}

impl File {
    /// Writes the file under `folder`, and gives its path there.
    pub fn write(&self, folder: &Path) -> Result<PathBuf> {
        let path = folder.join(&self.path);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, &self.text))
            .with_context(|| format!("cannot write `{}`", path.display()))?;
        Ok(path)
    }
}

/// A generated program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Corpus {
    recipe: Recipe,
    files: Vec<File>,
    functions: usize,
}

impl Corpus {
    /// The file to compile and run: `main.hako`.
    pub fn entry(&self) -> &File {
        &self.files[0]
    }

    /// The entry, then the modules and manifests, which only [`Profile::Modules`] has.
    pub fn files(&self) -> &[File] {
        &self.files
    }

    /// Writes every file under `folder`, and gives the path of the entry.
    pub fn write(&self, folder: &Path) -> Result<PathBuf> {
        self.files.iter().try_for_each(|file| file.write(folder).map(drop))?;
        Ok(folder.join(&self.entry().path))
    }

    /// How many functions were generated, apart from those that call them and print.
    pub fn functions(&self) -> usize {
        self.functions
    }

    /// The same program, statement for statement, if the profile [has twins](Profile::has_twins).
    /// It prints the same lines.
    pub fn twin(&self, twin: Twin) -> Option<File> {
        let recipe = Recipe { size: Size::Functions(self.functions), ..self.recipe };
        recipe.profile.has_twins().then(|| program::write(recipe, Some(twin)).0.swap_remove(0))
    }
}
