//! Remembers what a name means for a shape. The slow path fills it, and the fast path reads it.

use crate::base::{Symbol, index_of, known};
use crate::link::{BoxId, Builtin, Field, FieldRule, FunctionId, Kind, Method, TypeId};
use crate::runtime::{Runtime, State, Val};
use crate::syntax::BoxKind;

/// What is asked of a value.
#[derive(Clone, Copy)]
pub(crate) enum Query {
    Call(Symbol),
    /// A method of a value that is no object. Its kind stands for the shape.
    Builtin(Symbol),
    Read(Symbol),
    /// An assignment to an instance's field, or `with` on a record's.
    Write(Symbol),
    With(Symbol),
    Is(TypeId),
}

#[derive(Clone, Copy)]
pub(crate) enum Answer {
    Unknown,
    Slot(u32, FieldRule),
    /// A `once` property, whose value is in this slot if the next holds `true`.
    Once(u32),
    /// A method, or a computed property.
    Function(FunctionId),
    /// Forwards a call to this method of the value in a slot.
    Delegate(u16, Symbol),
    Builtin(Builtin),
    Is(bool),
}

const LINES: usize = 512;

/// One table for all call sites, so a site that meets many shapes is as fast as one that meets a single shape.
pub(super) struct MemberCache(Box<[(u64, Answer); LINES]>);

impl Default for MemberCache {
    fn default() -> Self {
        Self(Box::new([(0, Answer::Unknown); LINES]))
    }
}

impl MemberCache {
    #[inline(always)]
    pub fn get(&self, shape: u32, query: Query) -> Answer {
        let (line, key) = locate(shape, query);
        if self.0[line].0 == key { self.0[line].1 } else { Answer::Unknown }
    }

    /// Gives the answer for a value, and keeps it. A box that is not simply alive has none.
    pub fn learn(&mut self, runtime: &Runtime, value: &Val, query: Query) -> Answer {
        let (shape, query) = match (value.as_object(), query) {
            (Some(object), _) if object.state() == State::Alive => (object.shape().get(), query),
            (None, Query::Call(name)) => (value.kind() as u32, Query::Builtin(name)),
            _ => return Answer::Unknown,
        };
        let (line, key) = locate(shape, query);
        if self.0[line].0 != key || matches!(self.0[line].1, Answer::Unknown) {
            self.0[line] = (key, work_out(runtime, value, query));
        }
        self.0[line].1
    }
}

fn work_out(runtime: &Runtime, value: &Val, query: Query) -> Answer {
    let answer = match (value.as_object(), query) {
        (Some(object), _) => query.of_box(runtime, object.class()),
        (None, Query::Builtin(name)) => runtime.builtin_method(value.kind(), name).map(Answer::Builtin),
        (None, _) => None,
    };
    answer.unwrap_or(Answer::Unknown)
}

impl Query {
    /// The answer for the objects of a box, while they are alive.
    pub fn of_box(self, runtime: &Runtime, id: BoxId) -> Option<Answer> {
        let stored = |name| match runtime.field(id, name)? {
            Field::Stored(slot, rule) => Some(Answer::Slot(slot, rule)),
            _ => None,
        };
        let kind = runtime.program().boxes[id].kind;
        match self {
            // `fini` does more than run the method.
            Self::Call(known::FINI) | Self::Builtin(_) => None,
            Self::Call(name) => match runtime.method(id, name) {
                Some(Method::Function(function)) => Some(Answer::Function(function)),
                Some(Method::Delegate { field, method }) => {
                    let Answer::Slot(slot, _) = stored(field)? else { return None };
                    Some(Answer::Delegate(slot.try_into().ok()?, method))
                }
                // The field may hold a function.
                None => stored(name),
            },
            Self::Read(name) => Some(match runtime.field(id, name)? {
                Field::Stored(slot, rule) => Answer::Slot(slot, rule),
                Field::Getter(function) => Answer::Function(function),
                Field::Once(slot, _) => Answer::Once(slot),
            }),
            Self::Write(name) => stored(name).filter(|_| kind.value_kind() == Kind::Instance),
            Self::With(name) => stored(name).filter(|_| kind == BoxKind::Record),
            Self::Is(of) => Some(Answer::Is(runtime.derives_from(id, runtime.program().meanings.parts(of).1))),
        }
    }
}

#[inline(always)]
fn locate(shape: u32, query: Query) -> (usize, u64) {
    let (subject, sort) = match query {
        Query::Call(name) => (name.index(), 0),
        Query::Builtin(name) => (name.index(), 1),
        Query::Read(name) => (name.index(), 2),
        Query::Write(name) => (name.index(), 3),
        Query::With(name) => (name.index(), 4),
        Query::Is(id) => (index_of(id), 5),
    };
    let query = subject * 7 + sort;
    ((query + shape as usize * 73) % LINES, u64::from(shape) << 32 | query as u64)
}
