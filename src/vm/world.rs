//! What a program's names mean in one VM: classes, singletons and constants, each built when first needed.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::library;
use super::value::{Heap, Kind, Object, Val};
use crate::base::{Constant, ConstantKind, Interner, Symbol, index_of, nth};
use crate::joinir::{Operand, Terminator, ValueId};
use crate::mir::{BoxId, Function, FunctionId, Global, MemberKind, Program};
use crate::syntax::{BoxKind, FunctionKind};

/// The operand that is `me` in every function.
pub(super) const ME: ValueId = ValueId(0);

/// The state of an object, kept in the top bits of its shape so that every cache misses on an unusual one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Alive,
    /// A singleton whose initialisers have not started.
    Pending,
    Finalising,
    Dead,
}

const STATE_SHIFT: u32 = 30;

impl Object {
    pub fn class(&self) -> BoxId {
        nth((self.shape.get() & ((1 << STATE_SHIFT) - 1)) as usize)
    }

    pub fn state(&self) -> State {
        [State::Alive, State::Pending, State::Finalising, State::Dead][(self.shape.get() >> STATE_SHIFT) as usize]
    }

    pub fn set_state(&self, state: State) {
        self.shape.set(index_of(self.class()) as u32 | (state as u32) << STATE_SHIFT);
    }
}

/// A box with what it inherits.
pub(super) struct Class {
    pub kind: Kind,
    pub fields: FxHashMap<Symbol, FieldDef>,
    pub methods: FxHashMap<Symbol, Method>,
    /// The name of each slot.
    pub slot_names: Vec<Symbol>,
    /// The slots of a new object, with the initialisers that are constants.
    pub template: Vec<Val>,
    /// Whether each slot has an initialiser.
    pub has_default: Vec<bool>,
    /// What runs before `birth`, in order.
    pub setup: Vec<Setup>,
    singleton: Option<Val>,
}

#[derive(Clone, Copy)]
pub(super) enum FieldDef {
    Stored(u32),
    Weak(u32),
    Getter(FunctionId),
    /// The slot holds the value. The next holds `true` once it does, `false` while it is computed, or a failure.
    Once(u32, FunctionId),
}

#[derive(Clone, Copy)]
pub(super) enum Method {
    Function(FunctionId),
    Delegate { field: Symbol, method: Symbol },
}

#[derive(Clone, Copy)]
pub(super) enum Setup {
    Initialise(u32, FunctionId),
    /// Reads a `birth_once` property.
    Force(Symbol),
}

pub(super) struct World {
    pub program: Program,
    /// The names in bytecode and classes.
    pub names: Interner,
    /// The host's functions, by name.
    pub bindings: FxHashMap<String, usize>,
    /// Whether code counts its steps.
    pub metered: bool,
    classes: Vec<Option<Box<Class>>>,
    functions: FxHashMap<FunctionId, Val>,
    /// Long literals, by shard, so that each is in memory once.
    literals: FxHashMap<(u32, Symbol), Val>,
    parents: OnceCell<FxHashSet<BoxId>>,
    pub heap: Heap,
}

impl World {
    pub fn new(program: &Program) -> Self {
        Self {
            program: program.clone(),
            names: Interner::default(),
            bindings: FxHashMap::default(),
            metered: false,
            classes: std::iter::repeat_with(|| None).take(program.0.boxes.len()).collect(),
            functions: FxHashMap::default(),
            literals: FxHashMap::default(),
            parents: OnceCell::new(),
            heap: Heap::default(),
        }
    }

    /// The value of a constant in a function, unless it is a name that means nothing.
    pub fn constant(&mut self, function: Function<'_>, constant: Constant) -> Option<Val> {
        Some(match constant.kind(function.symbols()) {
            ConstantKind::Null => Val::NULL,
            ConstantKind::Bool(value) => value.into(),
            ConstantKind::Int(value) => value.into(),
            ConstantKind::Float(value) => value.into(),
            ConstantKind::String(text) if text.len() <= size_of::<Val>() => text.into(),
            ConstantKind::String(text) => {
                self.literals.entry((function.def.shard, constant.as_string()?)).or_insert_with(|| text.into()).clone()
            }
            ConstantKind::Global(name) => match function.program.global(function.def.file, name) {
                Some(Global::Box(id)) => self.singleton(id),
                Some(Global::Function(id)) => {
                    let make = || self.heap.object(Kind::Function, index_of(id) as u32, 0, |_| Val::NULL);
                    self.functions.entry(id).or_insert_with(make).clone()
                }
                None => library::global(name)?,
            },
        })
    }

    /// The value that a box's name stands for.
    pub fn singleton(&mut self, id: BoxId) -> Val {
        match self.program.0.boxes[id].kind {
            BoxKind::Table => return Val::plain(Kind::Table, index_of(id) as u64),
            BoxKind::Brand => return Val::plain(Kind::Brand, index_of(id) as u64),
            _ => {}
        }
        if let Some(singleton) = &self.class(id).singleton {
            return singleton.clone();
        }
        let class = self.built(id);
        let singleton = self.instantiate(id, class);
        if let Some(object) = singleton.as_object().filter(|_| !class.setup.is_empty()) {
            object.set_state(State::Pending);
        }
        self.class(id).singleton.insert(singleton).clone()
    }

    #[inline(always)]
    pub fn instantiate(&self, id: BoxId, class: &Class) -> Val {
        let template = &class.template[..];
        self.heap.object(class.kind, index_of(id) as u32, template.len(), |slot| template[slot].clone())
    }

    /// The box whose singleton is the only `me` that a function can have.
    pub fn constant_me(&self, function: Function<'_>) -> Option<BoxId> {
        let boxes = &self.program.0.boxes;
        let parents = self.parents.get_or_init(|| boxes.values().filter_map(|def| def.parent).collect());
        let owner = function.def.owner.filter(|_| function.def.kind != FunctionKind::Lambda)?;
        (boxes[owner].kind == BoxKind::Static && !parents.contains(&owner)).then_some(owner)
    }

    pub fn class(&mut self, id: BoxId) -> &mut Class {
        let class = self.classes[index_of(id)].take().unwrap_or_else(|| Box::new(self.build_class(id)));
        self.classes[index_of(id)].insert(class)
    }

    /// The class of an object or of an instruction, which was built before either.
    #[inline(always)]
    pub fn built(&self, id: BoxId) -> &Class {
        self.classes[index_of(id)].as_deref().expect("a class is built before its first use")
    }

    /// A box and those that it derives from.
    pub fn lineage(&self, id: BoxId) -> impl Iterator<Item = BoxId> {
        std::iter::successors(Some(id), |&id| self.program.0.boxes[id].parent)
    }

    pub fn box_name(&self, id: BoxId) -> &str {
        &self.program.0.names[self.program.0.boxes[id].name]
    }

    /// The name of a value's type, for messages.
    pub fn type_name(&self, value: &Val) -> &str {
        match (value.as_object(), value.kind()) {
            (Some(object), _) => self.box_name(object.class()),
            (_, Kind::Table | Kind::Brand) => self.box_name(nth(value.body() as usize)),
            (_, kind) => library::type_names(kind)[0],
        }
    }

    /// Whether a value is of the named type, box, enum or variant.
    pub fn is_type(&self, value: &Val, name: &str) -> bool {
        match value.as_object() {
            Some(object) => self.lineage(object.class()).map(|id| self.box_name(id)).any(|own| {
                own.strip_suffix(name).is_some_and(|qualifier| qualifier.is_empty() || qualifier.ends_with("::"))
            }),
            None => library::type_names(value.kind()).contains(&name),
        }
    }

    fn build_class(&mut self, id: BoxId) -> Class {
        let program = self.program.clone();
        let program = &*program.0;
        let mut class = Class::new(program.boxes[id].kind);
        let (mut initialisers, mut forced) = (Vec::new(), Vec::new());
        let lineage: Vec<_> = self.lineage(id).collect();
        for member in lineage.iter().rev().flat_map(|&id| &program.members[program.boxes[id].members]) {
            let mut intern = |name| self.names.intern(&program.names[name]);
            let name = intern(member.name);
            match member.kind {
                MemberKind::Field => drop(class.stored_slot(name)),
                MemberKind::WeakField => {
                    let slot = class.stored_slot(name);
                    class.fields.insert(name, FieldDef::Weak(slot));
                }
                MemberKind::Delegate { field, method } => {
                    class.methods.insert(name, Method::Delegate { field: intern(field), method: intern(method) });
                }
                MemberKind::Function(function) => match program.functions[function].kind {
                    FunctionKind::Getter => drop(class.fields.insert(name, FieldDef::Getter(function))),
                    FunctionKind::Initializer => initialisers.push((class.stored_slot(name), function)),
                    kind @ (FunctionKind::Once | FunctionKind::BirthOnce) => {
                        let slot = class.add_slot(name);
                        class.add_slot(name);
                        class.fields.insert(name, FieldDef::Once(slot, function));
                        forced.extend((kind == FunctionKind::BirthOnce).then_some(Setup::Force(name)));
                    }
                    _ => drop(class.methods.insert(name, Method::Function(function))),
                },
                MemberKind::Entry(_) => {}
            }
        }
        // A constant goes into the template, unless an initialiser before it could tell.
        let (mut is_watched, mut computed) = (false, FxHashSet::default());
        for (slot, id) in initialisers {
            let function = program.function(id);
            class.has_default[slot as usize] = true;
            let literal = returned_literal(function).filter(|_| !is_watched && !computed.contains(&slot));
            match literal.and_then(|literal| self.constant(function, literal)) {
                Some(value) => class.template[slot as usize] = value,
                None => {
                    is_watched |= reads_me(function);
                    computed.insert(slot);
                    class.setup.push(Setup::Initialise(slot, id));
                }
            }
        }
        class.setup.append(&mut forced);
        class
    }
}

impl Class {
    fn new(kind: BoxKind) -> Self {
        Self {
            kind: match kind {
                BoxKind::Record => Kind::Record,
                BoxKind::Variant => Kind::Variant,
                _ => Kind::Instance,
            },
            fields: FxHashMap::default(),
            methods: FxHashMap::default(),
            slot_names: Vec::new(),
            template: Vec::new(),
            has_default: Vec::new(),
            setup: Vec::new(),
            singleton: None,
        }
    }

    /// The slot of a stored field, which is added if the box does not have it.
    pub fn stored_slot(&mut self, name: Symbol) -> u32 {
        if let Some(&(FieldDef::Stored(slot) | FieldDef::Weak(slot))) = self.fields.get(&name) {
            return slot;
        }
        let slot = self.add_slot(name);
        self.fields.insert(name, FieldDef::Stored(slot));
        slot
    }

    fn add_slot(&mut self, name: Symbol) -> u32 {
        self.slot_names.push(name);
        self.has_default.push(false);
        self.template.push(Val::NULL);
        self.template.len() as u32 - 1
    }

    pub fn function(&self, name: Symbol) -> Option<FunctionId> {
        if let Some(&Method::Function(function)) = self.methods.get(&name) { Some(function) } else { None }
    }
}

/// The literal that a function returns, if it does nothing else.
fn returned_literal(function: Function<'_>) -> Option<Constant> {
    let entry = function.graph().blocks().next().filter(|entry| entry.insts.is_empty())?;
    let Terminator::Return(result) = entry.tail else { return None };
    result.as_constant().filter(|constant| constant.as_global().is_none())
}

/// Whether a function may reach its object, as `me` or, in a static box, by a name.
fn reads_me(function: Function<'_>) -> bool {
    let graph = function.graph();
    let is_static = function.def.owner.is_some_and(|owner| function.program.boxes[owner].kind == BoxKind::Static);
    let has_me = |operands: &[Operand]| operands.contains(&ME.into());
    is_static || graph.blocks().len() > 1 || graph.insts.iter().any(|inst| has_me(graph.operands(inst)))
}
