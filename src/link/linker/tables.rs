//! Turns the declarations and functions of each file into the tables of a program.

use std::iter;
use std::ops::Range;

use la_arena::Idx;
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{Files, Findings, Import, Part};
use crate::base::{Code, FileId, List, Pos, Problem, Symbol, nth};
use crate::joinir::GraphMark;
use crate::joinir::structured::{Need, Requirement, Requirements};
use crate::link::builtins::{Builtin, YIELDING_NAMES};
use crate::link::declarations::{BoxDef, BoxId, FieldRule, FunctionDef, FunctionId, Member, MemberKind, short_name};
use crate::link::kind::Kind;
use crate::link::namespace::Item;
use crate::link::program::ProgramData;
use crate::mir::Lowered;
use crate::syntax::{BoxKind, Declaration, DeclarationKind, FunctionKind, Metadata, MetadataKind};

/// The enums that every program has: each variant's name, and whether it has a payload.
const PRELUDE: [(&str, [(&str, bool); 2]); 2] = [
    ("Option", [("Option::None", false), ("Option::Some", true)]),
    ("Result", [("Result::Ok", true), ("Result::Err", true)]),
];

/// What the checks need to know besides the program's own tables.
#[derive(Default)]
pub(super) struct Tables {
    /// By file.
    pub units: Vec<Unit>,
    pub subclasses: Vec<Subclass>,
    /// By function, in the list of its shard.
    pub requirements: Vec<List<Requirement>>,
    /// Each variant by its enum and its short name.
    variants: FxHashMap<(BoxId, Symbol), BoxId>,
    /// The name that each annotated field's type starts with, for the boxes that delegate.
    pub field_types: FxHashMap<(BoxId, Symbol), Symbol>,
    pub annotated: Vec<AnnotatedField>,
    delegating: FxHashSet<BoxId>,
    /// The default aliases that two imports of a file share, with where those stand.
    pub ambiguous_aliases: FxHashMap<(FileId, Symbol), [Pos; 2]>,
    bound_aliases: FxHashMap<(FileId, Symbol), (FileId, Pos, bool)>,
    empty_boxes: FxHashMap<Symbol, BoxId>,
    /// By name: the last box that has declared or assigned such a field. No box is opened twice.
    last_with_field: Vec<Option<BoxId>>,
    /// By shard and by its symbol: the program's symbol, once it has been needed.
    pub translations: Vec<Vec<Option<Symbol>>>,
    scratch: String,
}

/// What one file adds to the tables.
#[derive(Clone, Default)]
pub(super) struct Unit {
    pub boxes: List<BoxDef>,
    pub functions: List<FunctionDef>,
    pub script: Option<FunctionId>,
    /// Its static box, if it has just one.
    only_static: Option<BoxId>,
}

/// A field with a type.
#[derive(Clone, Copy)]
pub(super) struct AnnotatedField {
    pub member: Idx<Member>,
    pub owner: BoxId,
    pub file: FileId,
    /// The name that the type starts with.
    pub type_name: Symbol,
}

/// A box that names a parent.
#[derive(Clone, Copy)]
pub(super) struct Subclass {
    pub id: BoxId,
    pub parent: Symbol,
    pub file: FileId,
    pub pos: Pos,
}

impl Tables {
    pub fn fill(&mut self, files: &impl Files, order: &[FileId], program: &mut ProgramData, findings: &mut Findings) {
        self.clear(files.count());
        self.make_room(files, order, program);
        Filler { tables: self, program, file: None, open_box: None, open_enum: None }.add_prelude();
        for &file in order {
            Filler { tables: self, program, file: Some(file), open_box: None, open_enum: None }.add_file(file, files);
        }
        for field in self.annotated.iter().filter(|field| self.delegating.contains(&field.owner)) {
            self.field_types.insert((field.owner, program.boxes.members[field.member].name), field.type_name);
        }
        for file in (0..files.count() as u32).map(FileId) {
            program.namespace.add_imports(files.imports(file).iter().map(|import| import.file));
        }
        let prelude = PRELUDE.iter().flat_map(|(name, variants)| [*name, variants[0].0, variants[1].0]);
        let builtins = Builtin::names(Builtin::functions().chain(Builtin::constructors()));
        // A lone file has nothing to keep its declarations from.
        for text in prelude.chain(builtins).chain(Kind::spellings()).take_while(|_| order.len() > 1) {
            if let Some(name) = program.names.get(text).filter(|_| !YIELDING_NAMES.contains(&text)) {
                program.namespace.confine(name);
            }
        }
        for &file in order {
            for import in files.imports(file) {
                self.bind_alias(file, import, program, findings);
            }
        }
    }

    pub fn variant(&self, of: BoxId, short_name: Symbol) -> Option<BoxId> {
        self.variants.get(&(of, short_name)).copied()
    }

    fn clear(&mut self, files: usize) {
        self.units.clear();
        self.units.resize(files, Unit::default());
        self.subclasses.clear();
        self.requirements.clear();
        self.variants.clear();
        self.field_types.clear();
        self.annotated.clear();
        self.ambiguous_aliases.clear();
        self.bound_aliases.clear();
        self.empty_boxes.clear();
        self.delegating.clear();
        self.last_with_field.clear();
    }

    /// Sizes the large tables at once, as growing them would fill their memory twice.
    fn make_room(&mut self, files: &impl Files, order: &[FileId], program: &mut ProgramData) {
        let (mut members, mut annotations, mut functions, mut imports) = (0, 0, 0, 0);
        for &file in order {
            imports += files.imports(file).len();
            for part in files.parts(file) {
                let is_metadata = |declaration: &&Declaration| matches!(declaration.kind, DeclarationKind::Metadata(_));
                let metadata = part.declarations.iter().filter(is_metadata).count();
                members += part.declarations.len() - metadata;
                annotations += metadata;
                functions += part.functions.len();
            }
        }
        self.requirements.reserve(functions);
        self.bound_aliases.reserve(imports);
        self.annotated.reserve(annotations);
        program.reserve(members, functions);
        self.translations.resize_with(program.shards.len(), Vec::new);
        for (translations, shard) in self.translations.iter_mut().zip(&program.shards) {
            translations.clear();
            translations.resize(shard.symbols.len(), None);
        }
    }

    /// Notes that the open box has a field, and says whether that is news.
    fn note_field(&mut self, owner: BoxId, name: Symbol) -> bool {
        if self.last_with_field.len() <= name.index() {
            self.last_with_field.resize(name.index() + 1, None);
        }
        self.last_with_field[name.index()].replace(owner) != Some(owner)
    }

    /// An alias stands for the imported file's declaration of that name, or else for its only static box.
    fn bind_alias(&mut self, file: FileId, import: &Import, program: &mut ProgramData, findings: &mut Findings) {
        let &Import { file: module, alias, is_named, pos } = import;
        // The last segment of a path must not hide what the file declares itself.
        if program.namespace.own(file, alias).is_some() {
            if is_named && module != file {
                let message = format!("`{}` is also declared in this file", &program.names[alias]);
                findings.add(file, Problem::new(Code::Redeclared, pos, message).help("choose another alias"));
            }
            return;
        }
        let (first, first_pos, is_first_named) =
            *self.bound_aliases.entry((file, alias)).or_insert((module, pos, is_named));
        if first != module {
            if is_named || is_first_named {
                let message = format!("`{}` is already the alias of another module", &program.names[alias]);
                let problem = Problem::new(Code::Redeclared, pos, message).related(first_pos, "first bound here");
                findings.add(file, problem.help("give one of them another name with `as`"));
            } else {
                self.ambiguous_aliases.insert((file, alias), [first_pos, pos]);
            }
        }
        match program.namespace.own(module, alias).or(self.units[module.index()].only_static.map(Item::Box)) {
            Some(item) => program.namespace.add_alias(file, alias, item),
            None => {
                let empty = || program.boxes.defs.alloc(BoxDef::new(alias, BoxKind::Static, pos));
                let empty = *self.empty_boxes.entry(alias).or_insert_with(empty);
                program.namespace.add_empty_alias(file, alias, Item::Box(empty));
            }
        }
    }
}

struct Filler<'a> {
    tables: &'a mut Tables,
    program: &'a mut ProgramData,
    file: Option<FileId>,
    open_box: Option<BoxId>,
    open_enum: Option<BoxId>,
}

impl Filler<'_> {
    fn add_prelude(&mut self) {
        for (name, variants) in PRELUDE {
            let name = self.program.names.intern(name);
            self.add_box(name, BoxKind::Enum, Pos::default());
            for (name, has_payload) in variants {
                let [name, field] = [name, "0"].map(|text| self.program.names.intern(text));
                self.add_box(name, BoxKind::Variant, Pos::default());
                if has_payload {
                    self.add_member(field, MemberKind::Field(FieldRule::Any), Pos::default());
                }
            }
        }
    }

    fn add_file(&mut self, file: FileId, files: &impl Files) {
        let first_box = self.program.boxes.defs.len();
        let first_function = self.program.functions.len();
        for part in files.parts(file) {
            self.add_part(file, &part, files.requirements(part.shard));
        }
        let unit = &mut self.tables.units[file.index()];
        unit.boxes = List::new(first_box..self.program.boxes.defs.len());
        unit.functions = List::new(first_function..self.program.functions.len());
        let mut statics = unit.boxes.ids().filter(|&id| self.program.boxes[id].kind == BoxKind::Static);
        unit.only_static = statics.next().filter(|_| statics.next().is_none());
    }

    fn add_part(&mut self, file: FileId, part: &Part, requirements: &Requirements) {
        let shard = part.shard;
        let mut bodies = part.functions.iter().peekable();
        for (index, &Declaration { kind, name, pos }) in part.declarations.iter().enumerate() {
            if matches!(kind, DeclarationKind::Using(_) | DeclarationKind::Metadata(_)) {
                continue;
            }
            let name = self.translate(shard, name);
            let annotation = match part.declarations.get(index + 1).map(|next| next.kind) {
                Some(DeclarationKind::Metadata(Metadata { kind: MetadataKind::Type, span })) => Some(span.range()),
                _ => None,
            };
            let annotation = annotation.map(|range| self.type_name(file, range));
            match kind {
                DeclarationKind::Box(kind) => {
                    let id = self.add_box(name, kind, pos);
                    if let (BoxKind::Alias | BoxKind::Brand, Some(meaning)) = (kind, annotation) {
                        self.program.namespace.add_synonym(id, file, meaning);
                    }
                }
                DeclarationKind::Parent => {
                    self.tables.subclasses.extend(self.open_box.map(|id| Subclass { id, parent: name, file, pos }));
                }
                DeclarationKind::Field => self.add_field(name, annotation, pos),
                DeclarationKind::WeakField => self.add_member(name, MemberKind::Field(FieldRule::Weak), pos),
                DeclarationKind::Entry(value) => self.add_member(name, MemberKind::Entry(value), pos),
                DeclarationKind::Delegate(field, method) => {
                    let [field, method] = [field, method].map(|symbol| self.translate(shard, symbol));
                    self.tables.delegating.extend(self.open_box);
                    self.add_member(name, MemberKind::Delegate { field, method }, pos);
                }
                DeclarationKind::Function(kind) => {
                    let (start, end) = (GraphMark::default(), GraphMark::default());
                    let owner = self.open_box.filter(|_| !matches!(kind, FunctionKind::Free | FunctionKind::Script));
                    let def = FunctionDef { name, kind, owner, arity: 0, file, pos, shard, start, end };
                    let is_own = |lowered: &&Lowered| lowered.declaration as usize == part.first_declaration + index;
                    self.add_function(def, iter::from_fn(|| bodies.next_if(is_own)), requirements);
                }
                DeclarationKind::Using(_) | DeclarationKind::Metadata(_) => {}
            }
        }
    }

    /// A symbol of a shard as one of the program.
    fn translate(&mut self, shard: u32, symbol: Symbol) -> Symbol {
        let ProgramData { names, shards, .. } = self.program;
        let translation = &mut self.tables.translations[shard as usize][symbol.index()];
        *translation.get_or_insert_with(|| names.intern(&shards[shard as usize].symbols[symbol]))
    }

    /// The name in an annotation, without its type arguments.
    fn type_name(&mut self, file: FileId, annotation: Range<usize>) -> Symbol {
        let text = &self.program.sources[file.index()].text()[annotation];
        let name = match text.as_bytes().last() {
            Some(b']') => "ArrayBox",
            Some(b'>') => text.split('<').next().unwrap_or(text).trim_end(),
            _ => text,
        };
        self.program.names.intern(name)
    }

    /// Adds a function and its lambdas. One with errors has no MIR, but its name still counts.
    fn add_function<'l>(
        &mut self,
        def: FunctionDef,
        bodies: impl Iterator<Item = &'l Lowered>,
        requirements: &Requirements,
    ) {
        let id = nth(self.program.functions.len());
        match def.kind {
            FunctionKind::Free => self.program.namespace.declare(self.file, def.name, Item::Function(id)),
            FunctionKind::Script => self.tables.units[def.file.index()].script = Some(id),
            _ => self.add_member(def.name, MemberKind::Function(id), def.pos),
        }
        let first = self.program.functions.len();
        for &Lowered { kind, arity, pos, start, end, requirements: own, .. } in bodies {
            self.program.functions.alloc(FunctionDef { kind, arity, pos, start, end, ..def });
            self.tables.requirements.push(own);
            for requirement in &requirements.list[own.range()] {
                if let (Need::Assignable { .. }, Some(owner)) = (requirement.need, def.owner) {
                    let field = self.translate(def.shard, requirement.name);
                    if self.tables.note_field(owner, field) {
                        self.add_member(field, MemberKind::Assigned, requirement.pos);
                    }
                }
            }
        }
        if self.program.functions.len() == first {
            self.program.functions.alloc(def);
            self.tables.requirements.push(List::EMPTY);
        }
    }

    fn add_box(&mut self, name: Symbol, kind: BoxKind, pos: Pos) -> BoxId {
        let parent = self.open_enum.filter(|_| kind == BoxKind::Variant);
        let first = self.program.boxes.members.len();
        let def = BoxDef { parent, members: List::new(first..first), ..BoxDef::new(name, kind, pos) };
        let id = self.program.boxes.defs.alloc(def);
        self.program.namespace.declare(self.file, name, Item::Box(id));
        self.open_box = Some(id);
        if kind == BoxKind::Enum {
            self.open_enum = Some(id);
        }
        if let Some(parent) = parent {
            short_name(&self.program.names[name]).clone_into(&mut self.tables.scratch);
            let short = self.program.names.intern(&self.tables.scratch);
            self.program.namespace.add_short_name(self.file, short, id);
            self.tables.variants.insert((parent, short), id);
        }
        id
    }

    fn add_field(&mut self, name: Symbol, annotation: Option<Symbol>, pos: Pos) {
        if let (Some(owner), Some(file), Some(type_name)) = (self.open_box, self.file, annotation) {
            let member = nth(self.program.boxes.members.len());
            self.tables.annotated.push(AnnotatedField { member, owner, file, type_name });
        }
        self.add_member(name, MemberKind::Field(FieldRule::Any), pos);
    }

    fn add_member(&mut self, name: Symbol, kind: MemberKind, pos: Pos) {
        let Some(id) = self.open_box else { return };
        let boxes = &mut self.program.boxes;
        boxes.members.alloc(Member { name, kind, pos });
        boxes.defs[id].members = List::new(boxes.defs[id].members.range().start..boxes.members.len());
        if matches!(kind, MemberKind::Field(_)) {
            self.tables.note_field(id, name);
        }
    }
}
