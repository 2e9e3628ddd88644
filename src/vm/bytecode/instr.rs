//! The instruction set.

use std::cell::Cell;

use super::Site;
use super::operand::{
    CharTable, Dst, Field, FieldCache, Fields, Header, INSTR_BYTES, Label, Over, Patch, Rare, Reg, RegOrConst, Top,
};
use crate::base::{BinaryOp, CompareOp, Symbol, UnaryOp};
use crate::joinir::Probe;
use crate::link::{BoxId, Builtin, FieldRule, FunctionId, Kind, TypeId};
use crate::runtime::Val;

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* })*) => {
        /// An instruction. A name that ends in `K` has a constant for its right operand.
        #[derive(Clone)]
        #[repr(u8)]
        pub(crate) enum Instr {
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
    /// Jumps by an integer, from `first` on. On any other value it does nothing, and the plain tests follow.
    Switch { src: Reg, first: i32, to: Box<[Label]> }
    /// `kind` is the built-in part of the type.
    IfType { when: bool, kind: Option<Kind>, src: Reg, of: TypeId, to: Label }
    Is { kind: Option<Kind>, dst: Dst, src: Reg, of: TypeId }
    CheckBound { src: Reg }

    /// Calls a known function. `args` starts with `me` only if `with_me`.
    Call { with_me: bool, dst: Dst, function: FunctionId, top: Top, args: Box<[RegOrConst]> }
    /// Calls a method of the first argument.
    CallMethod { dst: Dst, name: Symbol, top: Top, args: Box<[RegOrConst]> }
    /// Calls the first argument.
    CallValue { dst: Dst, top: Top, args: Box<[RegOrConst]> }
    CallBuiltin { builtin: Builtin, dst: Dst, args: Box<[RegOrConst]> }
    Rare { op: Rare, dst: Dst, args: Box<[RegOrConst]> }
    Return { src: Reg }
    ReturnK { value: Val }
    /// Clears a run of the registers that hold variables to the ends of their scopes.
    Release { first: Dst, last: Dst }
    /// Leaves the interpreter.
    Halt {}
    /// Counts a step. Code has these only if steps are limited.
    Step {}
    /// Lets a sample be taken here. Code has these only for a CPU profile.
    Poll {}
    /// Counts the work of a block. Code has these only if work is measured.
    Count { function: FunctionId, instructions: u32 }
    /// Starts a function or a loop, in code that a tier may take over. The tier gets control when `left` is zero.
    Tick { header: Header, left: Cell<u32> }
    /// Collects feedback on the next instruction.
    Observe { site: Box<Site> }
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
    /// The same shortcut for the sum and the `Get` that read an array's element at `at + offset`.
    Element { dst: Dst, array: Reg, at: Reg, over: Over, offset: i32 }
    CharAt { dst: Dst, name: Symbol, receiver: Reg, at: Reg }
    IndexOf { dst: Dst, name: Symbol, receiver: Reg, needle: Reg }

    GetField { dst: Dst, name: Symbol, object: Reg, cache: FieldCache }
    SetField { name: Symbol, object: Reg, src: Reg, cache: FieldCache }
    /// Fails unless a field with this rule may hold the value.
    Admit { rule: FieldRule, name: Symbol, src: Reg }
    /// Gives a new object's field its first value.
    InitField { name: Symbol, object: Reg, slot: u32, src: Reg }
    /// Makes an object from its box's template, with its first slots filled in.
    Make { dst: Dst, class: BoxId, fields: Box<[RegOrConst]> }
    /// Copies a record, with the named fields replaced.
    With { dst: Dst, record: Reg, fields: Box<[(Symbol, RegOrConst)]> }
    MakeArray { dst: Dst, elements: Box<[RegOrConst]> }
    /// Takes each key before its value.
    MakeMap { dst: Dst, entries: Box<[RegOrConst]> }
    MakeClosure { dst: Dst, function: FunctionId, captures: Box<[RegOrConst]> }
    Capture { dst: Dst, closure: Reg, index: u32 }
    Payload { dst: Dst, src: Reg, index: u32 }

    /// Gives a probe's result.
    Probe { probe: Probe, dst: Dst, args: Box<[RegOrConst]> }
    /// Jumps on a probe's result, and goes on to the real calls if it has none.
    IfProbe { probe: Probe, yes: Label, no: Label, args: Box<[RegOrConst]> }
    /// `IfProbe` by a table.
    IfChar { text: Reg, table: Box<CharTable>, yes: Label, no: Label }
    /// Looks a character's position up and jumps, or gives `null` and goes on to the real calls.
    FindChar { dst: Dst, text: Reg, table: Box<CharTable>, found: Label }
    SkipSet { dst: Dst, position: Reg, limit: Reg, text: Reg, table: Box<CharTable> }
}

const _: () = assert!(size_of::<Instr>() == INSTR_BYTES);

/// The pattern of every conditional jump.
macro_rules! conditional_jump {
    ($when:ident, $to:ident) => {
        Instr::If { when: $when, to: $to, .. }
            | Instr::IfEq { when: $when, to: $to, .. }
            | Instr::IfLt { when: $when, to: $to, .. }
            | Instr::IfLe { when: $when, to: $to, .. }
            | Instr::IfEqK { when: $when, to: $to, .. }
            | Instr::IfLtK { when: $when, to: $to, .. }
            | Instr::IfLeK { when: $when, to: $to, .. }
            | Instr::IfGtK { when: $when, to: $to, .. }
            | Instr::IfGeK { when: $when, to: $to, .. }
            | Instr::IfType { when: $when, to: $to, .. }
    };
}

impl Instr {
    /// Whether the next instruction can follow this one.
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Jump { .. } | Self::Return { .. } | Self::ReturnK { .. } | Self::Halt {})
    }

    /// The register that takes its result.
    #[inline]
    pub fn result(&self) -> Option<Dst> {
        let mut result = None;
        self.visit(|field| {
            if let Field::Write(&reg) = field {
                result = Some(Dst(reg));
            }
        });
        result.filter(|_| !matches!(self, Self::Release { .. }))
    }

    /// The sense and the target of a conditional jump.
    #[inline]
    pub fn conditional_jump(&self) -> Option<(bool, Label)> {
        if let conditional_jump!(when, to) = *self { Some((when, to)) } else { None }
    }

    /// The same, to change them.
    pub fn condition(&mut self) -> Option<(&mut bool, &mut Label)> {
        if let conditional_jump!(when, to) = self { Some((when, to)) } else { None }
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
