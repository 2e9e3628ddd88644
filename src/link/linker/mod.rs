//! Gathers what the threads compiled into the tables of a program, and checks what each function assumed of its
//! free names.

mod cases;
mod check;
mod checker;
mod files;
mod inheritance;
mod loaded;
mod members;
mod patterns;
mod records;
mod resolver;
mod tables;
mod view;
mod warnings;

pub(crate) use files::{Files, Import, Part};
pub(crate) use loaded::{TypeNames, link_loaded};

use self::checker::{CheckBuffers, Checker};
use self::files::Findings;
use self::members::MemberChecker;
use self::tables::{AnnotatedField, Tables};
use self::view::View;
use self::warnings::Warnings;
use super::BoxId;
use super::declarations::{FieldRule, IntType, MemberKind};
use super::namespace::Item;
use super::program::{Entry, ProgramData};
use crate::base::{FileId, Problem, index_of, known};
use crate::joinir::structured::Requirements;

#[derive(Default)]
pub(crate) struct Linker {
    view: View,
    tables: Tables,
    buffers: CheckBuffers,
    findings: Findings,
    warnings: Warnings,
}

impl Linker {
    /// The file that declares a box of the last program, unless it is built in.
    pub fn file_of(&self, id: BoxId) -> Option<FileId> {
        let file = self.tables.units.iter().position(|unit| unit.boxes.range().contains(&index_of(id)))?;
        Some(FileId(file as u32))
    }

    #[inline(never)]
    pub fn link(&mut self, files: &impl Files, program: &mut ProgramData) {
        let Self { view, tables, buffers, findings, .. } = self;
        findings.start(files.count());
        view.order_files(files);
        tables.fill(files, view.order(), program, findings);
        inheritance::adopt_parents(&tables.subclasses, files, view, program, findings);
        for run in tables.annotated.chunk_by(|a, b| (a.file, a.type_name) == (b.file, b.type_name)) {
            let AnnotatedField { file, type_name, .. } = run[0];
            let in_view = &mut |other| view.reaches(file, other, files);
            if let (name, None) = program.underlying_type(file, &program.names[type_name], in_view)
                && let Some(exact) = IntType::named(name).filter(|exact| exact.is_narrow())
            {
                for field in run {
                    program.boxes.members[field.member].kind = MemberKind::Field(FieldRule::Exact(exact));
                }
            }
        }
        program.boxes.lay_out(&program.functions);

        buffers.clear();
        for index in 0..view.order().len() {
            let file = view.order()[index];
            // With declarations missing, every use of them would be an error too.
            if view.sees_damage(file) {
                continue;
            }
            let view_root = view.root(file);
            let unit = &tables.units[file.index()];
            let in_view = &mut |other| view.reaches(file, other, files);
            for id in unit.boxes.ids() {
                MemberChecker { program, tables, file, id, in_view, seen: &mut buffers.names, findings }.check();
            }
            for id in unit.functions.ids() {
                let own = tables.requirements[index_of(id)];
                if own.is_empty() {
                    continue;
                }
                let function = program.functions[id];
                let Requirements { list, variable_names } = files.requirements(function.shard);
                let mut checker =
                    Checker { program, tables, function, variable_names, view_root, in_view, buffers, findings };
                checker.check_all(&list[own.range()]);
            }
        }
        members::warn_of_unused_births(program, &buffers.constructed, findings);
        program.entry = entry(program, tables);
    }

    /// Adds the warnings about the code of the program that was just linked.
    #[inline(never)]
    pub fn warn(&mut self, files: &impl Files, program: &ProgramData) {
        // An error may have hidden the declaration or the write that a warning would miss.
        let is_sound = |file| !files.has_errors(file) && !self.view.sees_damage(file);
        self.warnings.find(program, &self.tables, is_sound, &mut self.findings);
    }

    /// The errors and the warnings of the last link, by file.
    pub fn findings(&mut self) -> impl Iterator<Item = (FileId, Problem)> {
        self.findings.drain()
    }
}

/// The entry file's `Main.main`, else its top-level statements, else any `Main.main`, else any `main`.
fn entry(program: &ProgramData, tables: &Tables) -> Option<Entry> {
    let namespace = &program.namespace;
    let file = FileId::default();
    let main_of = |item| match item {
        Some(Item::Box(id)) if program.boxes.method(id, known::MAIN).is_some() => Some(Entry::Main(id)),
        _ => None,
    };
    let function = match namespace.declaration(file, known::MAIN, &mut |_| true) {
        Some(Item::Function(function)) => Some(Entry::Function(function)),
        _ => None,
    };
    main_of(namespace.own(file, known::MAIN_BOX))
        .or(tables.units.first().and_then(|unit| unit.script).map(Entry::Function))
        .or(main_of(namespace.declaration(file, known::MAIN_BOX, &mut |_| true)))
        .or(function)
}
