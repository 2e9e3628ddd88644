//! One name for each box and function, which means the same in the whole file, and how each function gets `me`.

use foldhash::HashSet;
use rustc_hash::FxHashSet;

use crate::base::{FileId, index_of, known};
use crate::formats::mir_json::schema::{ALTERNATIVES, ENTRY_NAMES, MAIN, RENAMED};
use crate::link::{BoxId, Builtin, Entry, Function, FunctionId, Item, Kind, ProgramData, TypeId};
use crate::syntax::{BoxKind, FunctionKind};

pub(super) struct Names<'a> {
    pub program: &'a ProgramData,
    boxes: Vec<String>,
    functions: Vec<String>,
    receivers: Vec<Receiver>,
    /// The boxes with an initialiser of their own.
    initialised: FxHashSet<BoxId>,
    /// The function that the program starts in, unless that is delegated.
    pub entry: Option<FunctionId>,
}

/// Where a function's `me` comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Receiver {
    Parameter,
    /// It is always this static box.
    Singleton(BoxId),
    Unused,
}

impl<'a> Names<'a> {
    pub fn new(program: &'a ProgramData) -> Self {
        let initialisers = program.functions.values().filter(|def| def.kind == FunctionKind::Initializer);
        let entry = program.entry.and_then(|entry| match entry {
            Entry::Function(function) => Some(function),
            Entry::Main(id) => program.boxes.function(id, known::MAIN),
        });
        let mut names = Self {
            program,
            boxes: program.boxes.defs.iter().map(|(id, _)| box_name(program, id)).collect(),
            functions: Vec::new(),
            receivers: program.functions.iter().map(|(id, _)| receiver(program.function(id), entry)).collect(),
            initialised: initialisers.filter_map(|def| def.owner).collect(),
            entry,
        };
        names.functions = names.function_names();
        names
    }

    pub fn of_box(&self, id: BoxId) -> &str {
        &self.boxes[index_of(id)]
    }

    pub fn function(&self, id: FunctionId) -> &str {
        &self.functions[index_of(id)]
    }

    pub fn receiver(&self, id: FunctionId) -> Receiver {
        self.receivers[index_of(id)]
    }

    pub fn needs_setup(&self, id: BoxId) -> bool {
        let def = &self.program.boxes[id];
        def.kind == BoxKind::Instance && (def.parent.is_some() || self.initialised.contains(&id))
    }

    /// Whether a bare call of this name would find something of the program's. The entry file sees all of that.
    pub fn is_declared(&self, name: &str) -> bool {
        self.program.names.get(name).and_then(|name| self.program.namespace.find(FileId::default(), name)).is_some()
    }

    /// The function that a box has or inherits as a method.
    pub fn method(&self, id: BoxId, name: &str) -> Option<FunctionId> {
        self.program.boxes.function(id, self.program.names.get(name)?)
    }

    /// The boxes and the built-in type that a test takes.
    pub fn of_type(&self, id: TypeId) -> String {
        let (kind, boxes) = self.program.meanings.parts(id);
        let names = kind.map(Kind::name).into_iter().chain(boxes.iter().map(|&id| self.of_box(id)));
        names.collect::<Vec<_>>().join(ALTERNATIVES.encode_utf8(&mut [0; 4]))
    }

    fn function_names(&self) -> Vec<String> {
        // Hakorune would take any function of these names for the entry.
        let mut taken: HashSet<String> = ENTRY_NAMES[..3].iter().map(|&name| name.to_owned()).collect();
        // Of two functions with one name the later counts, so it is the one to keep that name.
        let named = self.program.functions.iter().rev().map(|(id, def)| {
            if self.entry == Some(id) && self.receiver(id) != Receiver::Parameter {
                return MAIN.to_owned();
            }
            let name = def.kind.qualify(def.owner.map(|owner| self.of_box(owner)), &self.program.names[def.name]);
            let usual = format!("{name}/{}", def.arity);
            if taken.insert(usual.clone()) { usual } else { format!("{name}{RENAMED}{}/{}", index_of(id), def.arity) }
        });
        let mut names: Vec<_> = named.collect();
        names.reverse();
        names
    }
}

/// A box keeps its name if that means it in the entry file, and nothing built in.
fn box_name(program: &ProgramData, id: BoxId) -> String {
    let name = program.box_name(id);
    let is_builtin = Kind::named(name).is_some() || Builtin::constructors().any(|builtin| builtin.is_named(name));
    let owns_name = program.namespace.find(FileId::default(), program.boxes[id].name) == Some(Item::Box(id));
    if owns_name && !is_builtin { name.to_owned() } else { format!("{name}{RENAMED}{}", index_of(id)) }
}

fn receiver(function: Function<'_>, entry: Option<FunctionId>) -> Receiver {
    let Function { program, id, def, .. } = function;
    if let Some(owner) = function.sole_receiver() {
        return Receiver::Singleton(owner);
    }
    let is_static = match def.owner {
        _ if def.kind == FunctionKind::Lambda => return Receiver::Parameter,
        None => return Receiver::Unused,
        Some(owner) => program.boxes[owner].kind == BoxKind::Static || def.kind == FunctionKind::StaticMethod,
    };
    if (is_static || entry == Some(id)) && !function.reads_me() { Receiver::Unused } else { Receiver::Parameter }
}
