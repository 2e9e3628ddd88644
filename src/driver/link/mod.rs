//! Linking: gathers what the threads compiled into the tables of a program, gives free names their meaning, and
//! checks what each function assumed of them.

mod check;
mod patterns;
mod tables;

use std::ops::Range;

use rustc_hash::FxHashSet;

use self::check::Checker;
use self::patterns::VariantIndex;
use super::loader::Loader;
use crate::base::{FileId, List, Pos, Symbol, known};
use crate::mir::{BoxDef, BoxId, FunctionId, Global, MemberKind, ProgramData};
use crate::syntax::BoxKind;

#[derive(Default)]
pub(super) struct Linker {
    /// By file.
    units: Vec<Unit>,
    /// The names that files declare. Those of the prelude come first.
    exports: Vec<(Symbol, Global)>,
    prelude: Range<usize>,
    /// Each box that names a parent.
    heirs: Vec<(BoxId, Symbol, Pos)>,
    /// By function, in the list of the worker that made it.
    requirements: Vec<Range<usize>>,
    variants: VariantIndex,
    /// The methods that need no instance, by box and name. It is filled when a call first needs it.
    static_methods: FxHashSet<(BoxId, Symbol)>,
    /// The files in view, imports before their importers.
    order: Vec<FileId>,
    /// The files being walked, each with its imports still to follow.
    walk: Vec<(FileId, Range<usize>)>,
    walks: u32,
    /// The fields of a record that a literal has not yet named.
    unnamed_fields: FxHashSet<Symbol>,
    /// The variants that a `match` has covered.
    covered: FxHashSet<BoxId>,
    scratch: String,
}

/// What one file adds to the tables.
#[derive(Clone, Default)]
struct Unit {
    exports: Range<usize>,
    heirs: Range<usize>,
    functions: Range<usize>,
    script: Option<FunctionId>,
    last_walk: u32,
    is_checked: bool,
}

impl Linker {
    #[inline(never)]
    pub fn link(&mut self, loader: &mut Loader, program: &mut ProgramData) {
        self.units.clear();
        self.units.resize(loader.files.len(), Unit::default());
        self.walks = 0;
        let inputs = (0..loader.files.iter().take_while(|file| file.is_input).count() as u32).map(FileId);
        self.view(inputs.clone(), usize::MAX, loader);
        self.fill_tables(loader, program);

        for input in inputs.clone() {
            // Most files use only what they import themselves, which spares a tree the walk from each file.
            if inputs.len() > 1 {
                self.view([input], 1, loader);
                self.name(loader, program);
                let is_covered =
                    |file: &FileId| loader.files[file.index()].is_input || self.units[file.index()].is_checked;
                if self.order.iter().all(is_covered) && Checker::passes(self, loader, program, input) {
                    continue;
                }
                self.view([input], usize::MAX, loader);
            }
            self.name(loader, program);
            self.check_view(input, loader, program);
        }
        program.entry = self.units.first().and_then(|unit| self.entry(unit, program));
    }

    /// Puts in `order` the files that `roots` reach by at most `depth` imports.
    fn view(&mut self, roots: impl IntoIterator<Item = FileId>, depth: usize, loader: &Loader) {
        self.walks += 1;
        self.order.clear();
        for root in roots {
            let mut next = Some(root);
            loop {
                if let Some(file) = next.take()
                    && std::mem::replace(&mut self.units[file.index()].last_walk, self.walks) != self.walks
                {
                    let imports =
                        if self.walk.len() < depth { loader.files[file.index()].imports.clone() } else { 0..0 };
                    self.walk.push((file, imports));
                }
                let Some((file, imports)) = self.walk.last_mut() else { break };
                next = imports.next().map(|import| loader.imports[import].file);
                if next.is_none() {
                    self.order.push(*file);
                    self.walk.pop();
                }
            }
        }
    }

    /// Makes one namespace of the files in view. A later box replaces an earlier one, a file's own aliases win
    /// in that file, and those of other files serve where nothing has the name.
    fn name(&self, loader: &Loader, program: &mut ProgramData) {
        program.globals.clear();
        program.aliases.clear();
        let exports = self.order.iter().map(|file| self.units[file.index()].exports.clone());
        for range in std::iter::once(self.prelude.clone()).chain(exports) {
            program.globals.extend(self.exports[range].iter().copied());
        }
        for &file in self.order.iter().rev() {
            for import in &loader.imports[loader.files[file.index()].imports.clone()] {
                let Some(name) = self.aliased_name(import.file, import.alias, program) else { continue };
                let Some(&target) = program.globals.get(&name) else { continue };
                program.aliases.insert((Some(file), import.alias), target);
                program.aliases.entry((None, import.alias)).or_insert(target);
            }
        }
        // An alias that stands for no box is still a name: that of a box without members.
        for import in self.order.iter().flat_map(|file| &loader.imports[loader.files[file.index()].imports.clone()]) {
            if !program.globals.contains_key(&import.alias) {
                let empty = BoxDef { name: import.alias, kind: BoxKind::Static, parent: None, members: List::EMPTY };
                program.aliases.entry((None, import.alias)).or_insert_with(|| Global::Box(program.boxes.alloc(empty)));
            }
        }
    }

    /// An alias stands for the imported file's box of that name, or else for its only static box.
    fn aliased_name(&self, file: FileId, alias: Symbol, program: &ProgramData) -> Option<Symbol> {
        let exports = self.exports[self.units[file.index()].exports.clone()].iter();
        let is_static = |global| matches!(global, Global::Box(id) if program.boxes[id].kind == BoxKind::Static);
        let mut statics = exports.clone().filter(|&&(_, global)| is_static(global));
        let found = exports.clone().find(|&&(name, _)| name == alias);
        found.or_else(|| statics.next().filter(|_| statics.next().is_none())).map(|&(name, _)| name)
    }

    /// Checks an input, and those of its imports that no other input has checked.
    fn check_view(&mut self, input: FileId, loader: &mut Loader, program: &mut ProgramData) {
        // With declarations missing, every use of them would be an error too.
        if self.order.iter().any(|file| loader.files[file.index()].damaged) {
            return;
        }
        for index in 0..self.order.len() {
            let file = self.order[index];
            let is_due = file == input || !loader.files[file.index()].is_input;
            if is_due && !std::mem::replace(&mut self.units[file.index()].is_checked, true) {
                let mut problems = Checker::problems(self, loader, program, file);
                loader.files[file.index()].problems.append(&mut problems);
            }
        }
    }

    /// The entry file's `Main.main`, else its top-level statements, else any `Main.main`, else any `main`.
    fn entry(&self, unit: &Unit, program: &ProgramData) -> Option<FunctionId> {
        let method = match program.globals.get(&known::MAIN_BOX) {
            Some(&Global::Box(id)) => {
                program.members[program.boxes[id].members].iter().rev().find_map(|member| match member.kind {
                    MemberKind::Function(function) if member.name == known::MAIN => Some(function),
                    _ => None,
                })
            }
            _ => None,
        };
        let function = match program.globals.get(&known::MAIN) {
            Some(&Global::Function(function)) => Some(function),
            _ => None,
        };
        method.filter(|&main| program.functions[main].file == FileId(0)).or(unit.script).or(method).or(function)
    }
}
