//! Where each field of a box is stored, and what each member's name means in it.
//!
//! A box lists only its own members and a look-up walks to its parents, so that a long chain of wide boxes takes
//! no more room than its source. The VM remembers what it finds.

use la_arena::Arena;
use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{BoxDef, BoxId, FieldRule, FunctionDef, FunctionId, Member, MemberKind};
use crate::base::{Symbol, index_of, known, nth};
use crate::syntax::FunctionKind;

/// The methods by which a box gives its own text, in order of preference.
pub(crate) const DISPLAY_METHODS: [&str; 4] = ["toString", "to_string", "str", "stringify"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Stored(u32, FieldRule),
    Getter(FunctionId),
    /// The slot holds the value. The next holds `true` once it does, `false` while it is computed, or a failure.
    Once(u32, FunctionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Function(FunctionId),
    Delegate { field: Symbol, method: Symbol },
}

/// The boxes of a program.
#[derive(Default)]
pub(crate) struct Boxes {
    pub defs: Arena<BoxDef>,
    pub members: Arena<Member>,
    fields: FxHashMap<(BoxId, Symbol), Field>,
    methods: FxHashMap<(BoxId, Symbol), Method>,
    /// The fields of the boxes that have children. No other name needs a walk while boxes are laid out.
    inheritable: FxHashSet<Symbol>,
    is_laid_out: Vec<bool>,
    waiting: Vec<BoxId>,
}

impl std::ops::Index<BoxId> for Boxes {
    type Output = BoxDef;

    fn index(&self, id: BoxId) -> &BoxDef {
        &self.defs[id]
    }
}

impl Boxes {
    pub fn clear(&mut self) {
        self.defs.clear();
        self.members.clear();
        self.fields.clear();
        self.methods.clear();
        self.inheritable.clear();
        self.is_laid_out.clear();
    }

    /// A box's own members.
    pub fn members_of(&self, id: BoxId) -> &[Member] {
        &self.members[self.defs[id].members]
    }

    /// A box and those that it derives from.
    pub fn lineage(&self, id: BoxId) -> impl Iterator<Item = BoxId> + Clone {
        std::iter::successors(Some(id), |&id| self.defs[id].parent)
    }

    /// The members of a box and of those that it derives from.
    pub fn all_members(&self, id: BoxId) -> impl Iterator<Item = &Member> {
        self.lineage(id).flat_map(|id| self.members_of(id))
    }

    pub fn variants(&self, of: BoxId) -> impl Iterator<Item = BoxId> + Clone + use<> {
        (index_of(of) + 1..).take(self.defs[of].children as usize).map(nth)
    }

    /// The field or property that a box has or inherits.
    pub fn field(&self, id: BoxId, name: Symbol) -> Option<Field> {
        self.lineage(id).find_map(|id| self.fields.get(&(id, name)).copied())
    }

    /// The method that a box has, inherits or delegates.
    pub fn method(&self, id: BoxId, name: Symbol) -> Option<Method> {
        let alias = match name {
            known::TO_STRING => Some(known::TO_STRING_ALIAS),
            known::TO_STRING_ALIAS => Some(known::TO_STRING),
            _ => None,
        };
        self.lineage(id).find_map(|id| self.own_method(id, name).or_else(|| self.own_method(id, alias?)))
    }

    pub fn own_method(&self, id: BoxId, name: Symbol) -> Option<Method> {
        self.methods.get(&(id, name)).copied()
    }

    /// The same, unless it is delegated.
    pub fn function(&self, id: BoxId, name: Symbol) -> Option<FunctionId> {
        if let Method::Function(function) = self.method(id, name)? { Some(function) } else { None }
    }

    /// Gives every box its slots and its tables, once all have their parents.
    pub fn lay_out(&mut self, functions: &Arena<FunctionDef>) {
        self.is_laid_out.resize(self.defs.len(), false);
        let fields = self.members.values().filter(|member| matches!(member.kind, MemberKind::Field(_))).count();
        self.fields.reserve(fields);
        self.methods.reserve(functions.values().filter(|def| def.kind != FunctionKind::Initializer).count());
        for id in (0..self.defs.len()).map(nth) {
            if let Some(parent) = self.defs[id].parent {
                self.defs[parent].children += 1;
            }
        }
        for id in (0..self.defs.len()).map(nth) {
            let mut next = Some(id);
            while let Some(id) = next.filter(|&id| !self.is_laid_out[index_of(id)]) {
                self.waiting.push(id);
                next = self.defs[id].parent;
            }
            while let Some(id) = self.waiting.pop() {
                self.lay_out_box(id, functions);
                self.is_laid_out[index_of(id)] = true;
            }
        }
    }

    fn lay_out_box(&mut self, id: BoxId, functions: &Arena<FunctionDef>) {
        let def = self.defs[id];
        self.defs[id].slots = def.parent.map_or(0, |parent| self.defs[parent].slots);
        for member in def.members.ids() {
            let Member { name, kind, .. } = self.members[member];
            match kind {
                MemberKind::Field(_) if def.name == known::SOME => self.store(id, name, FieldRule::NotNull),
                MemberKind::Field(rule) => self.store(id, name, rule),
                MemberKind::Delegate { field, method } => {
                    self.methods.insert((id, name), Method::Delegate { field, method });
                }
                MemberKind::Function(function) => match functions[function].kind {
                    FunctionKind::Initializer => self.store(id, name, FieldRule::Any),
                    FunctionKind::Getter => self.define(id, name, Field::Getter(function)),
                    FunctionKind::Once | FunctionKind::BirthOnce => {
                        let slot = self.add_slots(id, 2);
                        self.define(id, name, Field::Once(slot, function));
                    }
                    _ => {
                        self.methods.insert((id, name), Method::Function(function));
                    }
                },
                MemberKind::Assigned | MemberKind::Entry(_) => {}
            }
        }
        for member in def.members.ids() {
            let Member { name, kind, .. } = self.members[member];
            if kind == MemberKind::Assigned && self.existing(id, name).is_none() {
                self.store(id, name, FieldRule::Any);
            }
        }
    }

    /// Declares a stored field. One that is declared again keeps its slot, and its rule unless it gets another.
    fn store(&mut self, id: BoxId, name: Symbol, rule: FieldRule) {
        let field = match self.existing(id, name) {
            Some(Field::Stored(..)) if rule == FieldRule::Any => return,
            Some(Field::Stored(slot, _)) => Field::Stored(slot, rule),
            _ => Field::Stored(self.add_slots(id, 1), rule),
        };
        self.define(id, name, field);
    }

    fn existing(&self, id: BoxId, name: Symbol) -> Option<Field> {
        if self.inheritable.contains(&name) { self.field(id, name) } else { self.fields.get(&(id, name)).copied() }
    }

    fn define(&mut self, id: BoxId, name: Symbol, field: Field) {
        self.fields.insert((id, name), field);
        if self.defs[id].children > 0 {
            self.inheritable.insert(name);
        }
    }

    fn add_slots(&mut self, id: BoxId, count: u32) -> u32 {
        self.defs[id].slots += count;
        self.defs[id].slots - count
    }
}
