//! Turns the declarations and functions of each file into the tables of a program.

use std::iter;

use super::patterns::short_name;
use super::{Linker, Unit};
use crate::base::{FileId, List, Symbol, nth};
use crate::driver::loader::Loader;
use crate::driver::worker::Lowered;
use crate::joinir::GraphMark;
use crate::mir::{BoxDef, BoxId, FunctionDef, FunctionId, Global, Member, MemberKind, ProgramData};
use crate::syntax::{BoxKind, DeclarationKind, FunctionKind};

/// The enums that every program has: each variant's name, and whether it has a payload.
const PRELUDE: [(&str, [(&str, bool); 2]); 2] = [
    ("Option", [("Option::None", false), ("Option::Some", true)]),
    ("Result", [("Result::Ok", true), ("Result::Err", true)]),
];

impl Linker {
    pub(super) fn fill_tables(&mut self, loader: &Loader, program: &mut ProgramData) {
        self.exports.clear();
        self.heirs.clear();
        self.requirements.clear();
        self.variants.clear();
        self.static_methods.clear();
        let mut tables = Tables { linker: self, program, open_box: None, open_enum: None };
        tables.add_prelude();
        for index in 0..tables.linker.order.len() {
            tables.add_file(tables.linker.order[index], loader);
        }
    }
}

struct Tables<'a> {
    linker: &'a mut Linker,
    program: &'a mut ProgramData,
    open_box: Option<BoxId>,
    open_enum: Option<BoxId>,
}

impl Tables<'_> {
    fn add_prelude(&mut self) {
        for (name, variants) in PRELUDE {
            let name = self.program.names.intern(name);
            self.add_box(name, BoxKind::Enum);
            for (name, has_payload) in variants {
                let [name, field] = [name, "0"].map(|text| self.program.names.intern(text));
                self.add_box(name, BoxKind::Variant);
                if has_payload {
                    self.add_member(field, MemberKind::Field);
                }
            }
        }
        self.linker.prelude = 0..self.linker.exports.len();
    }

    fn add_file(&mut self, file: FileId, loader: &Loader) {
        let (first_export, first_heir) = (self.linker.exports.len(), self.linker.heirs.len());
        let (first_function, mut script) = (self.program.functions.len(), None);
        for part in &loader.pool.parts[loader.files[file.index()].parts.clone()] {
            let (worker, shard) = (&loader.pool.workers[part.worker], part.worker);
            let mut functions = worker.pipeline.functions[part.functions.clone()].iter().peekable();
            for index in part.declarations.clone() {
                let declaration = worker.declarations[index];
                let ProgramData { names, shards, .. } = &mut *self.program;
                let mut translate = |symbol: Symbol| names.intern(&shards[shard].symbols[symbol]);
                let name = translate(declaration.name);
                match declaration.kind {
                    DeclarationKind::Box(kind) => self.add_box(name, kind),
                    DeclarationKind::Parent => {
                        self.linker.heirs.extend(self.open_box.map(|heir| (heir, name, declaration.pos)))
                    }
                    DeclarationKind::Field => self.add_member(name, MemberKind::Field),
                    DeclarationKind::WeakField => self.add_member(name, MemberKind::WeakField),
                    DeclarationKind::Entry(value) => self.add_member(name, MemberKind::Entry(value)),
                    DeclarationKind::Delegate(field, method) => {
                        let delegate = MemberKind::Delegate { field: translate(field), method: translate(method) };
                        self.add_member(name, delegate);
                    }
                    DeclarationKind::Function(kind) => {
                        let (start, end, pos) = (GraphMark::default(), GraphMark::default(), declaration.pos);
                        let def = FunctionDef {
                            name,
                            kind,
                            owner: None,
                            arity: 0,
                            file,
                            pos,
                            shard: shard as u32,
                            start,
                            end,
                        };
                        let id = self.add_function(
                            def,
                            iter::from_fn(|| functions.next_if(|lowered| lowered.declaration == index)),
                        );
                        script = script.or((kind == FunctionKind::Script).then_some(id));
                    }
                    DeclarationKind::Using(_) | DeclarationKind::Metadata(_) => {}
                }
            }
        }
        let unit = &mut self.linker.units[file.index()];
        *unit = Unit {
            exports: first_export..self.linker.exports.len(),
            heirs: first_heir..self.linker.heirs.len(),
            functions: first_function..self.program.functions.len(),
            script,
            ..*unit
        };
    }

    /// Adds a function and its lambdas. One with errors has no MIR, but its name still counts.
    fn add_function<'l>(&mut self, mut def: FunctionDef, bodies: impl Iterator<Item = &'l Lowered>) -> FunctionId {
        def.owner = self.open_box.filter(|_| !matches!(def.kind, FunctionKind::Free | FunctionKind::Script));
        let first = self.program.functions.len();
        for &Lowered { kind, arity, pos, start, end, ref requirements, .. } in bodies {
            self.program.functions.alloc(FunctionDef { kind, arity, pos, start, end, ..def });
            self.linker.requirements.push(requirements.clone());
        }
        if self.program.functions.len() == first {
            self.program.functions.alloc(def);
            self.linker.requirements.push(0..0);
        }
        match def.kind {
            FunctionKind::Free => self.linker.exports.push((def.name, Global::Function(nth(first)))),
            FunctionKind::Script => {}
            _ => self.add_member(def.name, MemberKind::Function(nth(first))),
        }
        nth(first)
    }

    fn add_box(&mut self, name: Symbol, kind: BoxKind) {
        let (parent, first) = (self.open_enum.filter(|_| kind == BoxKind::Variant), self.program.members.len());
        let id = self.program.boxes.alloc(BoxDef { name, kind, parent, members: List::new(first..first) });
        self.linker.exports.push((name, Global::Box(id)));
        self.open_box = Some(id);
        match kind {
            BoxKind::Enum => self.open_enum = Some(id),
            BoxKind::Variant => {
                let scratch = &mut self.linker.scratch;
                short_name(&self.program.names[name]).clone_into(scratch);
                let short = self.program.names.intern(scratch);
                parent.inspect(|&parent| self.linker.variants.add(parent, short, id));
            }
            _ => {}
        }
    }

    fn add_member(&mut self, name: Symbol, kind: MemberKind) {
        if let Some(id) = self.open_box {
            self.program.members.alloc(Member { name, kind });
            let members = &mut self.program.boxes[id].members;
            *members = List::new(members.range().start..self.program.members.len());
        }
    }
}
