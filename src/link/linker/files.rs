//! What the linker takes from the driver, and what it gives back.

use crate::base::limits::MAX_ERRORS_PER_FILE;
use crate::base::{FileId, Pos, Problem, Symbol};
use crate::joinir::structured::Requirements;
use crate::mir::Lowered;
use crate::syntax::Declaration;

/// The compiled files. Their ids count from 0, the inputs first.
pub(crate) trait Files {
    fn count(&self) -> usize;
    fn is_input(&self, file: FileId) -> bool;
    /// Whether an error may have hidden some of its declarations or imports.
    fn is_damaged(&self, file: FileId) -> bool;
    /// Whether a stage before the linker has found an error in it.
    fn has_errors(&self, file: FileId) -> bool;
    fn imports(&self, file: FileId) -> &[Import];
    /// In the order of the text.
    fn parts(&self, file: FileId) -> impl Iterator<Item = Part<'_>>;
    /// What the functions of a shard assume.
    fn requirements(&self, shard: u32) -> &Requirements;
}

pub(crate) struct Import {
    pub file: FileId,
    /// A symbol of the program.
    pub alias: Symbol,
    /// Whether the alias is chosen with `as`, and not the target's last segment.
    pub is_named: bool,
    pub pos: Pos,
}

/// A piece of a file, which one thread compiled.
pub(crate) struct Part<'a> {
    pub shard: u32,
    pub declarations: &'a [Declaration],
    /// The number by which `functions` refer to the first of `declarations`.
    pub first_declaration: usize,
    pub functions: &'a [Lowered],
}

/// Errors and warnings.
#[derive(Default)]
pub(super) struct Findings {
    problems: Vec<(FileId, Problem)>,
    /// By file.
    errors: Vec<usize>,
}

impl Findings {
    pub fn start(&mut self, files: usize) {
        self.problems.clear();
        self.errors.clear();
        self.errors.resize(files, 0);
    }

    /// Making an error is slow, as it looks for a name to suggest, so those that would not be shown are not made.
    pub fn wants_error(&mut self, file: FileId) -> bool {
        self.errors[file.index()] += 1;
        self.errors[file.index()] <= 4 * MAX_ERRORS_PER_FILE
    }

    pub fn add(&mut self, file: FileId, problem: Problem) {
        self.problems.push((file, problem));
    }

    pub fn drain(&mut self) -> impl Iterator<Item = (FileId, Problem)> {
        self.problems.drain(..)
    }
}
