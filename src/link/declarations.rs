//! What a program declares: its functions, its boxes and their members.

use la_arena::Idx;

use crate::base::{FileId, List, Pos, Symbol};
use crate::joinir::GraphMark;
use crate::syntax::{BoxKind, FunctionKind};

pub(crate) type FunctionId = Idx<FunctionDef>;
/// A box, record, enum, variant, table or brand.
pub(crate) type BoxId = Idx<BoxDef>;

/// A function's entry block takes `me` first, which is meaningless outside a box and is the function value
/// itself in a lambda; then its arguments; then, in a lambda, its captures.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FunctionDef {
    pub name: Symbol,
    pub kind: FunctionKind,
    /// The box that it stands in, at any depth of lambdas.
    pub owner: Option<BoxId>,
    /// The number of arguments, without `me` and captures.
    pub arity: u32,
    pub file: FileId,
    pub pos: Pos,
    pub shard: u32,
    pub start: GraphMark,
    pub end: GraphMark,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BoxDef {
    /// A variant's name is qualified, as in `Option::Some`.
    pub name: Symbol,
    pub kind: BoxKind,
    pub pos: Pos,
    /// The box that it derives from, or a variant's enum, which its variants directly follow. Parents form no cycle.
    pub parent: Option<BoxId>,
    /// Its own members in source order. Of two methods with one name, the later counts.
    pub members: List<Member>,
    /// The number of slots of an instance, the inherited ones first.
    pub slots: u32,
    /// The number of boxes that name it as their parent.
    pub children: u32,
}

impl BoxDef {
    pub fn new(name: Symbol, kind: BoxKind, pos: Pos) -> Self {
        Self { name, kind, pos, parent: None, members: List::EMPTY, slots: 0, children: 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub name: Symbol,
    pub kind: MemberKind,
    pub pos: Pos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemberKind {
    /// A stored field. Those of a variant are its payload, in order.
    Field(FieldRule),
    /// A field that a method assigns. It gets a slot unless the box has a field of that name.
    Assigned,
    /// A method, a property or a field's initialiser; its [`FunctionKind`] says which.
    Function(FunctionId),
    /// Forwards calls to `method` of the value in `field`.
    Delegate { field: Symbol, method: Symbol },
    /// The next element of a `static const` table. It has no name.
    Entry(u16),
}

/// What may be written to a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldRule {
    Any,
    /// A weak reference or `null`.
    Weak,
    /// Anything but `null`, as in `Option::Some`.
    NotNull,
    /// An integer in the range of a type.
    Exact(IntType),
}

/// An exact numeric type, such as `u8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IntType(u8);

/// Integers have 64 bits and a sign, so the widest unsigned types end where the signed ones do.
const INT_TYPES: [(&str, i64, i64); 10] = [
    ("i8", i8::MIN as i64, i8::MAX as i64),
    ("i16", i16::MIN as i64, i16::MAX as i64),
    ("i32", i32::MIN as i64, i32::MAX as i64),
    ("i64", i64::MIN, i64::MAX),
    ("isize", i64::MIN, i64::MAX),
    ("u8", 0, u8::MAX as i64),
    ("u16", 0, u16::MAX as i64),
    ("u32", 0, u32::MAX as i64),
    ("u64", 0, i64::MAX),
    ("usize", 0, i64::MAX),
];

impl IntType {
    pub fn named(name: &str) -> Option<Self> {
        INT_TYPES.iter().position(|entry| entry.0 == name).map(|index| Self(index as u8))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        INT_TYPES.iter().map(|entry| entry.0)
    }

    /// Whether it leaves some integers out. Only such a type is checked; the others annotate, like `String`.
    pub fn is_narrow(self) -> bool {
        !self.holds(i64::MIN)
    }

    pub fn name(self) -> &'static str {
        INT_TYPES[usize::from(self.0)].0
    }

    #[inline(always)]
    pub fn holds(self, value: i64) -> bool {
        self.range().contains(&value)
    }

    #[inline(always)]
    pub fn range(self) -> std::ops::RangeInclusive<i64> {
        let (_, min, max) = INT_TYPES[usize::from(self.0)];
        min..=max
    }
}

/// A variant's name without its enum: `Some`, of `Option::Some`. Any other name stays as it is.
pub(crate) fn short_name(name: &str) -> &str {
    name.rsplit_once("::").map_or(name, |(_, short)| short)
}
