//! Shows the linker what the loader has compiled.

use super::loader::Loader;
use crate::base::FileId;
use crate::joinir::structured::Requirements;
use crate::link::{Files, Import, Part};

impl Files for Loader {
    fn count(&self) -> usize {
        self.files.len()
    }

    fn is_input(&self, file: FileId) -> bool {
        self.files[file.index()].is_input
    }

    fn is_damaged(&self, file: FileId) -> bool {
        self.files[file.index()].damaged
    }

    fn has_errors(&self, file: FileId) -> bool {
        !self.files[file.index()].problems.is_empty()
    }

    fn imports(&self, file: FileId) -> &[Import] {
        &self.imports[self.files[file.index()].imports.clone()]
    }

    fn parts(&self, file: FileId) -> impl Iterator<Item = Part<'_>> {
        self.pool.parts[self.files[file.index()].parts.clone()].iter().map(|part| {
            let worker = &self.pool.workers[part.worker];
            Part {
                shard: part.worker as u32,
                declarations: &worker.declarations[part.declarations.clone()],
                first_declaration: part.declarations.start,
                functions: &worker.pipeline.functions[part.functions.clone()],
            }
        })
    }

    fn requirements(&self, shard: u32) -> &Requirements {
        &self.pool.workers[shard as usize].pipeline.requirements
    }
}
