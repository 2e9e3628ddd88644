//! The objects of a program's boxes: their slots, their singletons and their states.

use std::cell::{Cell, OnceCell, RefCell};

use super::class::{Class, Setup};
use super::failure::Stop;
use super::heap::{HeapMap, HeapVec, Object, Val};
use super::state::Runtime;
use crate::base::{Constant, Symbol, index_of, nth};
use crate::joinir::Terminator;
use crate::link::{BoxId, Field, FieldRule, Function, FunctionId, Kind, MemberKind, TypeId};
use crate::syntax::{BoxKind, FunctionKind};

/// The state of an object, kept in the top bits of its shape so that every cache misses on an unusual one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Alive,
    /// A singleton whose initialisers have yet to run.
    Pending,
    Finalising,
    Dead,
}

const STATE_SHIFT: u32 = 30;
/// The bits of a shape that are its box.
pub(crate) const BOX_MASK: u32 = (1 << STATE_SHIFT) - 1;

impl BoxKind {
    /// The kind of the objects of such a box.
    pub(crate) fn value_kind(self) -> Kind {
        match self {
            Self::Record => Kind::Record,
            Self::Variant => Kind::Variant,
            _ => Kind::Instance,
        }
    }
}

impl Object {
    #[inline(always)]
    pub fn class(&self) -> BoxId {
        nth((self.shape().get() & BOX_MASK) as usize)
    }

    pub fn state(&self) -> State {
        [State::Alive, State::Pending, State::Finalising, State::Dead][(self.shape().get() >> STATE_SHIFT) as usize]
    }

    pub(super) fn set_state(&self, state: State) {
        self.shape().set(index_of(self.class()) as u32 | (state as u32) << STATE_SHIFT);
    }
}

impl Val {
    /// The box that the value is of, or the table or brand that it is.
    pub fn declaration(&self) -> Option<BoxId> {
        match self.kind() {
            Kind::Table | Kind::Brand => Some(nth(self.body() as usize)),
            _ => self.as_object().map(Object::class),
        }
    }

    #[inline(always)]
    pub fn function(&self) -> Option<FunctionId> {
        self.as_function().map(|closure| nth(closure.shape().get() as usize))
    }
}

#[inline(always)]
pub(crate) fn admits(rule: FieldRule, value: &Val) -> bool {
    match rule {
        FieldRule::Any => true,
        FieldRule::Weak => value.is_null() || value.is(Kind::Weak),
        FieldRule::NotNull => !value.is_null(),
        FieldRule::Exact(exact) => value.as_int().is_some_and(|value| exact.holds(value)),
    }
}

impl Runtime {
    #[inline(always)]
    pub fn class(&self, id: BoxId) -> Result<&Class, Stop> {
        match self.classes[index_of(id)].get() {
            Some(class) => Ok(class),
            None => self.build_class(id),
        }
    }

    /// A new object, whose first slots have what `given` gives for them.
    #[inline(always)]
    pub fn instantiate(&self, id: BoxId, given: impl Fn(usize) -> Option<Val>) -> Result<Val, Stop> {
        let class = self.class(id)?;
        let field = |slot| given(slot).unwrap_or_else(|| class.first_value(slot));
        self.heap.object(class.kind, index_of(id) as u32, class.slots.get(), field)
    }

    /// The value that a box's name stands for.
    pub fn singleton(&self, id: BoxId) -> Result<Val, Stop> {
        match self.program().boxes[id].kind {
            BoxKind::Table => return Ok(Val::plain(Kind::Table, index_of(id) as u64)),
            BoxKind::Brand => return Ok(Val::plain(Kind::Brand, index_of(id) as u64)),
            _ => {}
        }
        let class = self.class(id)?;
        if let Some(singleton) = class.singleton.get() {
            return Ok(singleton.clone());
        }
        let singleton = self.instantiate(id, |_| None)?;
        if let Some(object) = singleton.as_object().filter(|_| !class.setup.is_empty()) {
            object.set_state(State::Pending);
        }
        Ok(class.singleton.get_or_init(|| singleton).clone())
    }

    /// A field of the layout, or one that has been added to the box.
    pub fn field(&self, id: BoxId, name: Symbol) -> Option<Field> {
        self.program().boxes.field(id, name).or_else(|| {
            let added = self.classes[index_of(id)].get()?.added.borrow();
            Some(Field::Stored(*added.get(&name)?, FieldRule::Any))
        })
    }

    /// Gives a box one more field. The objects that exist keep it in an annex.
    pub(super) fn add_field(&self, id: BoxId, name: Symbol) -> Result<u32, Stop> {
        let class = self.class(id)?;
        class.added.borrow_mut().insert(name, class.slots.get())?;
        Ok(class.slots.replace(class.slots.get() + 1))
    }

    /// The names and slots of the stored fields, in the order of the slots.
    pub(super) fn stored_fields(&self, id: BoxId) -> Result<HeapVec<(Symbol, u32)>, Stop> {
        let mut fields = HeapVec::new(&self.heap);
        let mut count = 0;
        let added = self.class(id)?.added.borrow();
        for name in self.program().boxes.all_members(id).map(|member| member.name).chain(added.keys().copied()) {
            self.meter.tally(&mut count)?;
            if let Some(Field::Stored(slot, _)) = self.field(id, name) {
                fields.push((name, slot))?;
            }
        }
        fields.sort_unstable_by_key(|&(_, slot)| slot);
        fields.dedup();
        Ok(fields)
    }

    /// Whether a record or a variant has fields, and they go by names and not by their places.
    pub fn has_named_fields(&self, id: BoxId) -> bool {
        let program = self.program();
        program.boxes.members_of(id).first().is_some_and(|first| &program.names[first.name] != "0")
    }

    pub fn slot_count(&self, id: BoxId) -> Result<u32, Stop> {
        Ok(self.class(id)?.slots.get())
    }

    pub fn is_type(&self, value: &Val, id: TypeId) -> bool {
        self.is_among(value, self.program().meanings.parts(id))
    }

    /// Whether a value is of a built-in kind, or of one of some boxes in ascending order.
    pub(super) fn is_among(&self, value: &Val, (kind, boxes): (Option<Kind>, &[BoxId])) -> bool {
        match value.as_object() {
            Some(object) => self.derives_from(object.class(), boxes),
            None => kind == Some(value.kind()),
        }
    }

    /// Whether a box is one of some boxes in ascending order, or derives from one.
    pub fn derives_from(&self, id: BoxId, boxes: &[BoxId]) -> bool {
        self.program().boxes.lineage(id).any(|id| boxes.binary_search(&id).is_ok())
    }

    #[cold]
    #[inline(never)]
    fn build_class(&self, id: BoxId) -> Result<&Class, Stop> {
        let def = &self.program().boxes[id];
        let mut class = Class {
            kind: def.kind.value_kind(),
            slots: Cell::new(def.slots),
            added: RefCell::new(HeapMap::new(&self.heap)),
            template: HeapVec::new(&self.heap),
            setup: HeapVec::new(&self.heap),
            singleton: OnceCell::new(),
        };
        if class.kind == Kind::Instance {
            self.plan_setup(id, &mut class)?;
        }
        Ok(self.classes[index_of(id)].get_or_init(|| Box::new(class)))
    }

    /// The initialisers run from the first ancestor's on, and then the `birth_once` properties.
    fn plan_setup(&self, id: BoxId, class: &mut Class) -> Result<(), Stop> {
        let program = self.program();
        let lineage: Vec<_> = program.boxes.lineage(id).collect();
        let members = lineage.iter().rev().flat_map(|&id| program.boxes.members_of(id));
        self.meter.spend_on_elements(members.clone().count())?;
        let functions = members.filter_map(|member| match member.kind {
            MemberKind::Function(function) => Some(program.function(function)),
            _ => None,
        });

        // A constant goes into the template, unless an initialiser before it could tell.
        let mut is_watched = false;
        let mut computed = HeapMap::new(&self.heap);
        for function in functions.clone().filter(|function| function.def.kind == FunctionKind::Initializer) {
            let name = function.def.name;
            // A property of that name may have taken the field's place.
            let Some(Field::Stored(slot, rule)) = program.boxes.field(id, name) else { continue };
            let literal = returned_literal(function).filter(|_| !is_watched && computed.get(&slot).is_none());
            let literal = literal.map_or(Ok(None), |literal| self.constant(function, literal))?;
            if let Some(value) = literal.filter(|value| admits(rule, value)) {
                class.template.resize(class.template.len().max(slot as usize + 1), Val::NULL)?;
                class.template[slot as usize] = value;
            } else {
                // A static box can also be reached by its name.
                is_watched |= function.reads_me() || program.boxes[id].kind == BoxKind::Static;
                computed.insert(slot, ())?;
                class.setup.push(Setup::Initialise { name, slot, rule, function: function.id })?;
            }
        }
        let mut forced = functions.filter(|function| function.def.kind == FunctionKind::BirthOnce);
        forced.try_for_each(|function| class.setup.push(Setup::Force(function.def.name)))
    }
}

/// The literal that a function returns, if it does nothing else.
fn returned_literal(function: Function<'_>) -> Option<Constant> {
    let entry = function.graph().blocks().next().filter(|entry| entry.insts.is_empty())?;
    let Terminator::Return(result) = entry.tail else { return None };
    result.as_constant().filter(|constant| constant.as_global().is_none())
}
