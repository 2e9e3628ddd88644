//! The parts that instructions are made of.

use std::cell::Cell;

use crate::base::{BinaryOp, CompareOp, Symbol, UnaryOp};
use crate::joinir::Probe;
use crate::link::{BoxId, Builtin, FieldRule, FunctionId, Kind, TypeId};
use crate::runtime::Val;

pub(super) const INSTR_BYTES: usize = 32;

/// A register that is read, as its distance in bytes from the start of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reg(u32);

impl Reg {
    pub const fn new(index: usize) -> Self {
        Self((index * size_of::<Val>()) as u32)
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.bytes() / size_of::<Val>()
    }

    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.0 as usize
    }
}

/// A register that is written, after all of the instruction's reads.
#[derive(Clone, Copy)]
pub(crate) struct Dst(pub Reg);

/// The first register past a frame, where the frame of a callee starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Top(pub Reg);

/// Where a jump goes: a block during code generation, and then a distance from the jump.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Label(i32);

impl Label {
    /// Distances count words, as a processor scales by that much for free.
    const WORDS: isize = (INSTR_BYTES / size_of::<u64>()) as isize;

    pub fn to_block(block: usize) -> Self {
        Self(block as i32)
    }

    pub fn block(self) -> usize {
        self.0 as usize
    }

    pub fn between(from: usize, to: usize) -> Self {
        Self((to.wrapping_sub(from) as isize * Self::WORDS) as i32)
    }

    pub fn target(self, from: usize) -> usize {
        from.wrapping_add_signed(self.words() / Self::WORDS)
    }

    #[inline(always)]
    pub fn words(self) -> isize {
        self.0 as isize
    }
}

/// A number of instructions to pass over, within a block.
#[derive(Clone, Copy)]
pub(crate) struct Over(pub u32);

/// The start of a function or of one of its loops. It is the same in every version of the function's bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Header(pub u32);

impl Header {
    pub const ENTRY: Self = Self(0);
}

/// An operand in a list.
#[derive(Clone)]
pub(crate) enum RegOrConst {
    Reg(Reg),
    Constant(Val),
}

impl RegOrConst {
    pub fn as_constant(&self) -> Option<&Val> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }
}

/// The shape that a field access last met, and the field's slot and rule in it.
#[derive(Clone)]
pub(crate) struct FieldCache(pub Cell<(u32, u32, FieldRule)>);

impl Default for FieldCache {
    fn default() -> Self {
        Self(Cell::new((u32::MAX, 0, FieldRule::Any)))
    }
}

/// A promoted test of one character against constants, worked out for every ASCII character.
#[derive(Clone)]
pub(crate) struct CharTable {
    /// Where the character is, or for a skip, its offset from the position.
    pub index: RegOrConst,
    /// The result for each byte: 0 or 1, or a position or -1. Bytes beyond ASCII have 0.
    pub results: [i16; 256],
}

/// An operation that is too rare for a fast path. Each entry lists its operands.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rare {
    /// `message` or `message, help`: raises an error.
    Fail,
    /// `value`
    NoMatch,
    Caught,
    /// `failure`
    Message,
    /// `variant`
    Tag,
    /// `value`
    Cast(TypeId),
    /// `arguments…`: calls the host's function of this number.
    Host(u32),
    /// `object`: runs its initialisers.
    SetUp,
    /// `parent, me, arguments…`, where the parent has no function of this name.
    CallParent(Symbol),
}

/// One field of an instruction, for the passes that treat all instructions alike.
pub(crate) enum Field<'a> {
    Read(&'a Reg),
    Write(&'a Reg),
    Top(&'a Top),
    Label(&'a Label),
    Over(Over),
    Constant(&'a Val),
    Name(Symbol),
    Function(FunctionId),
    Box(BoxId),
    Type(TypeId),
    Rare(Rare),
    Text(&'static str),
    Number(i64),
}

/// A field that code generation fills in late.
pub(crate) enum Patch<'a> {
    Reg(&'a mut Reg),
    Top(&'a mut Top),
    Label(&'a mut Label),
}

pub(super) trait Fields {
    fn visit<'a>(&'a self, _: &mut impl FnMut(Field<'a>)) {}
    fn patch(&mut self, _: &mut impl FnMut(Patch<'_>)) {}
}

macro_rules! fields {
    ($($type:ty: |$this:ident| $field:expr $(, $patch:expr)?;)*) => {$(
        impl Fields for $type {
            #[inline(always)]
            fn visit<'a>(&'a self, visit: &mut impl FnMut(Field<'a>)) {
                let $this = self;
                visit($field)
            }

            $(fn patch(&mut self, patch: &mut impl FnMut(Patch<'_>)) {
                let $this = self;
                patch($patch)
            })?
        }
    )*};
}

fields! {
    Reg: |reg| Field::Read(reg), Patch::Reg(reg);
    Dst: |dst| Field::Write(&dst.0), Patch::Reg(&mut dst.0);
    Top: |top| Field::Top(top), Patch::Top(top);
    Label: |label| Field::Label(label), Patch::Label(label);
    Header: |header| Field::Number(header.0.into());
    Over: |over| Field::Over(*over);
    Val: |value| Field::Constant(value);
    Symbol: |name| Field::Name(*name);
    FunctionId: |function| Field::Function(*function);
    BoxId: |id| Field::Box(*id);
    u32: |number| Field::Number((*number).into());
    i32: |number| Field::Number((*number).into());
    bool: |flag| Field::Text(if *flag { "yes" } else { "no" });
    UnaryOp: |op| Field::Text(op.text());
    BinaryOp: |op| Field::Text(op.text());
    CompareOp: |op| Field::Text(op.text());
    TypeId: |id| Field::Type(*id);
    Rare: |rare| Field::Rare(*rare);
    Builtin: |builtin| Field::Text(builtin.name());
    FieldRule: |rule| Field::Text(match rule {
        FieldRule::Any => "any",
        FieldRule::Weak => "weak",
        FieldRule::NotNull => "not null",
        FieldRule::Exact(exact) => exact.name(),
    });
    Probe: |probe| Field::Text(match probe {
        Probe::InSet => "in",
        Probe::Find => "find",
        Probe::Compare(op) | Probe::FindCompare(op) => op.text(),
    });
}

impl Fields for FieldCache {}

impl Fields for Cell<u32> {}

impl Fields for Option<Kind> {}

impl Fields for RegOrConst {
    #[inline(always)]
    fn visit<'a>(&'a self, visit: &mut impl FnMut(Field<'a>)) {
        match self {
            Self::Reg(reg) => reg.visit(visit),
            Self::Constant(value) => value.visit(visit),
        }
    }

    fn patch(&mut self, patch: &mut impl FnMut(Patch<'_>)) {
        if let Self::Reg(reg) = self {
            reg.patch(patch);
        }
    }
}

impl<Key: Fields> Fields for (Key, RegOrConst) {
    fn visit<'a>(&'a self, visit: &mut impl FnMut(Field<'a>)) {
        self.0.visit(visit);
        self.1.visit(visit);
    }

    fn patch(&mut self, patch: &mut impl FnMut(Patch<'_>)) {
        self.1.patch(patch);
    }
}

impl Fields for Box<CharTable> {
    fn visit<'a>(&'a self, visit: &mut impl FnMut(Field<'a>)) {
        self.index.visit(visit);
    }

    fn patch(&mut self, patch: &mut impl FnMut(Patch<'_>)) {
        self.index.patch(patch);
    }
}

impl<T: Fields> Fields for Box<[T]> {
    #[inline(always)]
    fn visit<'a>(&'a self, visit: &mut impl FnMut(Field<'a>)) {
        self.iter().for_each(|item| item.visit(visit));
    }

    fn patch(&mut self, patch: &mut impl FnMut(Patch<'_>)) {
        self.iter_mut().for_each(|item| item.patch(patch));
    }
}
