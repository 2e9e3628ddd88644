//! One name for each box and function, which means the same in the whole file, and how each function gets `me`.

use foldhash::HashSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::{Symbol, index_of};
use crate::joinir::{Operand, Terminator, ValueId};
use crate::mir::json::schema::{ENTRY_NAMES, MAIN, RENAMED};
use crate::mir::{BoxDef, BoxId, Function, FunctionId, Global, MemberKind, ProgramData};
use crate::syntax::{BoxKind, FunctionKind};

pub(super) const ME: ValueId = ValueId(0);

/// The boxes that literals are made of. No box of the program may have their names.
pub(super) const ARRAY: &str = "ArrayBox";
pub(super) const MAP: &str = "MapBox";

pub(super) struct Names<'a> {
    pub program: &'a ProgramData,
    boxes: Vec<String>,
    functions: Vec<String>,
    receivers: Vec<Receiver>,
    /// The boxes with an initialiser of their own.
    initialised: FxHashSet<BoxId>,
    /// Each box's own methods. A delegate has no function.
    methods: FxHashMap<(BoxId, Symbol), Option<FunctionId>>,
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
        let parents = program.boxes.values().filter_map(|def| def.parent).collect();
        let initialisers = program.functions.values().filter(|def| def.kind == FunctionKind::Initializer);
        let mut names = Self {
            program,
            boxes: program.boxes.iter().map(|(id, def)| box_name(program, id, def)).collect(),
            functions: Vec::new(),
            receivers: program.functions.iter().map(|(id, _)| receiver(program.function(id), &parents)).collect(),
            initialised: initialisers.filter_map(|def| def.owner).collect(),
            methods: own_methods(program),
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

    /// The function that a box has or inherits as a method.
    pub fn method(&self, id: BoxId, name: &str) -> Option<FunctionId> {
        let name = self.program.names.get(name)?;
        let mut lineage = std::iter::successors(Some(id), |&id| self.program.boxes[id].parent);
        *lineage.find_map(|id| self.methods.get(&(id, name)))?
    }

    fn function_names(&self) -> Vec<String> {
        // Hakorune would take any function of these names for the entry.
        let mut taken: HashSet<String> = ENTRY_NAMES[..3].iter().map(|&name| name.to_owned()).collect();
        // Of two functions with one name the later counts, so it is the one to keep that name.
        let named = self.program.functions.iter().rev().map(|(id, def)| {
            if self.program.entry == Some(id) && self.receiver(id) != Receiver::Parameter {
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

fn box_name(program: &ProgramData, id: BoxId, def: &BoxDef) -> String {
    let name = &program.names[def.name];
    let owns_name = program.globals.get(&def.name) == Some(&Global::Box(id)) && ![ARRAY, MAP].contains(&name);
    if owns_name { name.to_owned() } else { format!("{name}{RENAMED}{}", index_of(id)) }
}

fn own_methods(program: &ProgramData) -> FxHashMap<(BoxId, Symbol), Option<FunctionId>> {
    let is_method = |id| matches!(program.function(id).def.kind, FunctionKind::Method | FunctionKind::StaticMethod);
    let members = program.boxes.iter().flat_map(|(id, def)| program.members[def.members].iter().map(move |m| (id, m)));
    let methods = members.filter_map(|(id, member)| match member.kind {
        MemberKind::Function(function) if is_method(function) => Some(((id, member.name), Some(function))),
        MemberKind::Delegate { .. } => Some(((id, member.name), None)),
        _ => None,
    });
    methods.collect()
}

fn receiver(function: Function<'_>, parents: &FxHashSet<BoxId>) -> Receiver {
    let Function { program, id, def, .. } = function;
    let Some(owner) = def.owner.filter(|_| def.kind != FunctionKind::Lambda) else {
        return if def.kind == FunctionKind::Lambda { Receiver::Parameter } else { Receiver::Unused };
    };
    let is_in_static_box = program.boxes[owner].kind == BoxKind::Static;
    let is_static = is_in_static_box || def.kind == FunctionKind::StaticMethod || program.entry == Some(id);
    if is_in_static_box && !parents.contains(&owner) {
        Receiver::Singleton(owner)
    } else if is_static && !reads_me(function) {
        Receiver::Unused
    } else {
        Receiver::Parameter
    }
}

fn reads_me(function: Function<'_>) -> bool {
    let (graph, me) = (function.graph(), Operand::from(ME));
    graph.insts.iter().any(|inst| graph.operands(inst).contains(&me))
        || graph.blocks().any(|block| match block.tail {
            Terminator::Jump(_, arguments) => graph.arguments(arguments).contains(&me),
            Terminator::Branch { condition: operand, .. } | Terminator::Return(operand) => *operand == me,
            Terminator::Try { .. } => false,
        })
}
