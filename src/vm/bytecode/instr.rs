//! The instruction set.

use std::cell::Cell;

use crate::base::{BinaryOp, CompareOp, Symbol, UnaryOp};
use crate::joinir::Probe;
use crate::mir::{BoxId, FunctionId};
use crate::vm::library::Builtin;
use crate::vm::value::Val;

/// A register that is read, as its distance in bytes from the start of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::vm) struct Reg(u32);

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
pub(in crate::vm) struct Dst(pub Reg);

/// The first register past a frame, where the frame of a callee starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::vm) struct Top(pub Reg);

/// Where a jump goes: a block during code generation, and then a distance from the jump.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::vm) struct Label(i32);

impl Label {
    /// Distances count words, as a processor scales by that much for free.
    const WORDS: isize = (size_of::<Instr>() / size_of::<u64>()) as isize;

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
pub(in crate::vm) struct Over(pub u32);

/// An operand in a list.
#[derive(Clone)]
pub(in crate::vm) enum Source {
    Reg(Reg),
    Constant(Val),
}

/// The shape that a field access last met, and the field's slot in it.
#[derive(Clone)]
pub(in crate::vm) struct FieldCache(pub Cell<(u32, u32)>);

impl Default for FieldCache {
    fn default() -> Self {
        Self(Cell::new((u32::MAX, 0)))
    }
}

/// A promoted test of one character against constants, worked out for every ASCII character.
#[derive(Clone)]
pub(in crate::vm) struct CharTable {
    /// Where the character is, or for a skip, its offset from the position.
    pub index: Source,
    /// The result for each byte: 0 or 1, or a position or -1. Bytes beyond ASCII have 0.
    pub results: [i16; 256],
}

/// One field of an instruction, for the passes that treat all instructions alike.
pub(in crate::vm) enum Field<'a> {
    Read(&'a Reg),
    Write(&'a Reg),
    Top(&'a Top),
    Label(&'a Label),
    Over(Over),
    Constant(&'a Val),
    Name(Symbol),
    Function(FunctionId),
    Box(BoxId),
    Text(&'static str),
    Number(u32),
}

/// A field that code generation fills in late.
pub(in crate::vm) enum Patch<'a> {
    Reg(&'a mut Reg),
    Top(&'a mut Top),
    Label(&'a mut Label),
}

trait Fields {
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
    Over: |over| Field::Over(*over);
    Val: |value| Field::Constant(value);
    Symbol: |name| Field::Name(*name);
    FunctionId: |function| Field::Function(*function);
    BoxId: |id| Field::Box(*id);
    u32: |number| Field::Number(*number);
    bool: |flag| Field::Text(if *flag { "yes" } else { "no" });
    UnaryOp: |op| Field::Text(op.text());
    BinaryOp: |op| Field::Text(op.text());
    CompareOp: |op| Field::Text(op.text());
    &'static Builtin: |builtin| Field::Text(builtin.names[0]);
    Probe: |probe| Field::Text(match probe {
        Probe::InSet => "in",
        Probe::Find => "find",
        Probe::Compare(op) | Probe::FindCompare(op) => op.text(),
    });
}

impl Fields for FieldCache {}

impl Fields for Source {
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

impl<Key: Fields> Fields for (Key, Source) {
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

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* })*) => {
        /// An instruction. A name that ends in `K` has a constant for its right operand.
        #[derive(Clone)]
        #[repr(u8)]
        pub(in crate::vm) enum Instr {
            $($(#[$doc])* $name { $($field: $type),* }),*
        }

        impl Instr {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name { .. } => stringify!($name)),*
                }
            }

            /// Visits the fields in the order of their declaration.
            #[inline]
            pub fn visit<'a>(&'a self, mut visit: impl FnMut(Field<'a>)) {
                match self {
                    $(Self::$name { $($field),* } => { $($field.visit(&mut visit);)* })*
                }
            }

            fn patch(&mut self, mut patch: impl FnMut(Patch<'_>)) {
                match self {
                    $(Self::$name { $($field),* } => { $($field.patch(&mut patch);)* })*
                }
            }
        }
    };
}

instructions! {
    Move { dst: Dst, src: Reg }
    Load { dst: Dst, value: Val }

    Add { dst: Dst, left: Reg, right: Reg }
    Sub { dst: Dst, left: Reg, right: Reg }
    Mul { dst: Dst, left: Reg, right: Reg }
    Div { dst: Dst, left: Reg, right: Reg }
    Rem { dst: Dst, left: Reg, right: Reg }
    Bits { op: BinaryOp, dst: Dst, left: Reg, right: Reg }
    AddK { dst: Dst, left: Reg, right: Val }
    SubK { dst: Dst, left: Reg, right: Val }
    MulK { dst: Dst, left: Reg, right: Val }
    DivK { dst: Dst, left: Reg, right: Val }
    RemK { dst: Dst, left: Reg, right: Val }
    BitsK { op: BinaryOp, dst: Dst, left: Reg, right: Val }
    Unary { op: UnaryOp, dst: Dst, src: Reg }
    Compare { op: CompareOp, dst: Dst, left: Reg, right: Reg }

    Jump { to: Label }
    /// Jumps if the truth of `src` is `when`. The other conditional jumps use `when` likewise.
    If { when: bool, src: Reg, to: Label }
    IfEq { when: bool, left: Reg, right: Reg, to: Label }
    IfLt { when: bool, left: Reg, right: Reg, to: Label }
    IfLe { when: bool, left: Reg, right: Reg, to: Label }
    IfEqK { when: bool, left: Reg, right: Val, to: Label }
    IfLtK { when: bool, left: Reg, right: Val, to: Label }
    IfLeK { when: bool, left: Reg, right: Val, to: Label }
    IfGtK { when: bool, left: Reg, right: Val, to: Label }
    IfGeK { when: bool, left: Reg, right: Val, to: Label }
    /// Repeats a loop by adding `step` to an integer, if the sum is below the limit, or at it if `inclusive`.
    /// In any other case it does nothing, and the plain instructions for this follow.
    Repeat { inclusive: bool, counter: Reg, step: u32, limit: Reg, to: Label }
    RepeatK { inclusive: bool, counter: Reg, step: u32, to: Label, limit: Val }
    /// Tests for an object of the named type, or another value of one of the `kinds`.
    IfType { when: bool, src: Reg, name: Symbol, kinds: u32, to: Label }

    /// Calls a known function. `args` starts with `me` only if `with_me`.
    Call { with_me: bool, dst: Dst, function: FunctionId, top: Top, args: Box<[Source]> }
    /// Calls a method of the first argument.
    CallMethod { dst: Dst, name: Symbol, top: Top, args: Box<[Source]> }
    /// Calls the first argument.
    CallValue { dst: Dst, top: Top, args: Box<[Source]> }
    CallBuiltin { dst: Dst, builtin: &'static Builtin, args: Box<[Source]> }
    Return { src: Reg }
    ReturnK { value: Val }
    /// Clears the frame but for one register, so that weak references see its values go.
    Release { keep: Reg, top: Top }
    /// Leaves the interpreter.
    Halt {}
    /// Counts a step and checks the limits. Code has these only if there are limits.
    Step {}
    Try { handler: Label }
    EndTry {}
    /// Raises a failure again. Any other value does nothing.
    Rethrow { fatal: bool, src: Reg }

    // Method calls with a fast path for the built-in method that they usually mean.
    Length { dst: Dst, name: Symbol, receiver: Reg }
    Get { dst: Dst, name: Symbol, receiver: Reg, key: Reg }
    Set { dst: Dst, name: Symbol, receiver: Reg, key: Reg, src: Reg }
    Has { dst: Dst, name: Symbol, receiver: Reg, key: Reg }
    Push { dst: Dst, name: Symbol, receiver: Reg, src: Reg }
    Pop { dst: Dst, name: Symbol, receiver: Reg }
    Substring { dst: Dst, name: Symbol, receiver: Reg, from: Reg, to: Reg }
    /// Gives a string's character at an integer, and passes over the instructions that do so by `substring`.
    /// On other operands it does nothing.
    Char { dst: Dst, text: Reg, at: Reg, over: Over }
    IndexOf { dst: Dst, name: Symbol, receiver: Reg, needle: Reg }

    GetField { dst: Dst, name: Symbol, object: Reg, cache: FieldCache }
    SetField { name: Symbol, object: Reg, src: Reg, cache: FieldCache }
    /// Gives a new object's field its first value.
    InitField { object: Reg, slot: u32, src: Reg }
    /// Makes an object from its box's template, with these slots filled in. If `strict`, none may be `null`.
    Make { strict: bool, dst: Dst, class: BoxId, fields: Box<[(u32, Source)]> }
    /// Copies a record, with the named fields replaced.
    With { dst: Dst, record: Reg, fields: Box<[(Symbol, Source)]> }
    MakeArray { dst: Dst, elements: Box<[Source]> }
    /// Takes each key before its value.
    MakeMap { dst: Dst, entries: Box<[Source]> }
    MakeClosure { dst: Dst, function: FunctionId, captures: Box<[Source]> }
    Capture { dst: Dst, closure: Reg, index: u32 }
    Payload { dst: Dst, src: Reg, index: u32 }

    /// Gives a probe's result.
    Probe { probe: Probe, dst: Dst, args: Box<[Source]> }
    /// Jumps on a probe's result, and goes on to the real calls if it has none.
    IfProbe { probe: Probe, yes: Label, no: Label, args: Box<[Source]> }
    /// `IfProbe` by a table.
    IfChar { text: Reg, table: Box<CharTable>, yes: Label, no: Label }
    /// Looks a character's position up and jumps, or gives `null` and goes on to the real calls.
    FindChar { dst: Dst, text: Reg, table: Box<CharTable>, found: Label }
    SkipSet { dst: Dst, position: Reg, limit: Reg, text: Reg, table: Box<CharTable> }
    SkipSame { dst: Dst, args: Box<[Source]> }
}

const _: () = assert!(size_of::<Instr>() == 32);

impl Instr {
    /// Whether the next instruction can follow this one.
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Jump { .. } | Self::Return { .. } | Self::ReturnK { .. } | Self::Halt {})
    }

    /// The sense and the target of a conditional jump.
    pub fn condition(&mut self) -> Option<(&mut bool, &mut Label)> {
        match self {
            Self::If { when, to, .. }
            | Self::IfEq { when, to, .. }
            | Self::IfLt { when, to, .. }
            | Self::IfLe { when, to, .. }
            | Self::IfEqK { when, to, .. }
            | Self::IfLtK { when, to, .. }
            | Self::IfLeK { when, to, .. }
            | Self::IfGtK { when, to, .. }
            | Self::IfGeK { when, to, .. }
            | Self::IfType { when, to, .. } => Some((when, to)),
            _ => None,
        }
    }

    pub fn for_each_label(&self, mut visit: impl FnMut(Label)) {
        self.visit(|field| {
            if let Field::Label(label) = field {
                visit(*label);
            }
        });
    }

    pub fn map_labels(&mut self, mut map: impl FnMut(Label) -> Label) {
        self.patch(|field| {
            if let Patch::Label(label) = field {
                *label = map(*label);
            }
        });
    }

    /// Replaces each register, and sets the size of the frame.
    pub fn map_registers(&mut self, frame: Top, map: impl Fn(Reg) -> Reg) {
        self.patch(|field| match field {
            Patch::Reg(reg) => *reg = map(*reg),
            Patch::Top(top) => *top = frame,
            Patch::Label(_) => {}
        });
    }
}
