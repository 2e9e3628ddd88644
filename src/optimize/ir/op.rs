//! The operations. Each entry lists its operands first. Integers also stand for lengths, shapes and addresses.

use la_arena::Idx;

use super::{Regions, Type};
use crate::base::{BinaryOp, CompareOp};
use crate::link::{Builtin, Kind};
use crate::runtime::layout::Words;
use crate::vm::FrameLayout;
use crate::vm::bytecode::Operation;

pub(crate) type FramesId = Idx<Vec<FrameLayout>>;
pub(crate) type SiteId = Idx<CallSite>;
pub(crate) type TableId = Idx<Box<[i32]>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// It stands in no block.
    Constant(Words),
    /// A parameter of a block.
    Param,
    /// What the caller has handed over.
    Argument(u32),
    /// `value`: the instruction has been replaced, and stands in no block any more.
    Replaced,

    /// `value`: the value with a narrower type. It exits if the value is of another.
    Check(Type),
    /// `value`: the same, where a branch has made the test.
    Assume(Type),
    /// `value, condition`: the value. It exits unless the condition holds.
    Require,
    /// `value`: the value, where a branch has tested a condition that its users rely on.
    Pin,
    /// Always exits.
    Leave,
    /// Exits if the host wants to stop the program.
    Poll,
    /// Exits if there is no room for further calls.
    CheckStack,
    /// Counts a step. It exits if there is none left.
    Step,
    /// `values…`: the registers of the frames that an exit hands to the interpreter.
    Snapshot(FramesId),

    /// `left, right`. A divisor is not zero.
    Int(BinaryOp),
    /// `left, right`
    Float(BinaryOp),
    /// `float`
    OfFloat(FloatOp),
    /// `integer`
    ToFloat,
    /// `float`, which is in the range of integers.
    ToInt,
    /// `boolean`
    Not,
    /// `condition, yes, no`
    Select,
    /// `left, right`
    CompareInts(CompareOp),
    /// `left, right`
    CompareFloats(CompareOp),
    /// `left, right`
    CompareChars(CompareOp),
    /// `index, length`: whether the index is neither negative nor as large as the length.
    Below,
    /// `left, right`: whether they have the same bits.
    Identical,
    /// `left, right`: `==`. It exits if a limit stops the comparison.
    Equal,
    /// `value`
    Is(Type),
    /// `index`, which is within the table.
    Lookup(TableId),

    /// `text`, which is ASCII.
    TextLength,
    /// `text, index`: the character of an ASCII text, which is empty outside it.
    CharAt,
    /// `character`: 0 if it is empty, and else its byte plus 1.
    CharCode,

    /// `object`: its shape with its state, or the function of a function value.
    Shape,
    /// `object`
    SlotCount,
    /// `function`: the number of its parameters, `me` included.
    Arity,
    /// `object`
    Load(Field),
    /// `object, value, old value`
    Store(Field),
    /// `array`
    Length,
    /// `array`
    Capacity,
    /// `array`: the address of its first element.
    Elements,
    /// `array, address, index`, where the index is within the array.
    Element,
    /// `array, address, index, value, old value`
    SetElement,
    /// `array, value`. It exits if there is no memory.
    Push,
    /// `array`, which is not empty.
    Pop,
    /// `parts…`. It exits if there is no memory.
    New(Made),
    /// `parts…`: what `New` would make. Only snapshots hold it, and an exit makes it.
    Virtual(Made),

    /// `operands…`: an operation of the runtime that runs none of the program's code. It exits if that declines.
    Helper(Helper),
    /// `function, arguments…`. It takes the arguments' counts, and exits with the failure of the call.
    Call(SiteId),
    /// `operands…`: the site's operation, with its full meaning. It takes counts and exits as a call does.
    Perform(SiteId),

    /// `value`: a variable holds it up to here, which a weak reference can see.
    Keep,
    /// `value`
    Retain,
    /// `value`
    Release,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FloatOp {
    Neg,
    Abs,
    Sqrt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub slot: u32,
    /// It is empty if the field never changes.
    pub region: Regions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Made {
    /// Of a kind and a shape, with a part for each slot.
    Object(Kind, u32),
    Array,
    /// With each key before its value.
    Map,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Helper {
    Builtin(Builtin),
    Binary(BinaryOp),
    Compare(CompareOp),
    /// `position, limit, text, offset`, with the address of the table of characters to skip.
    Skip(usize),
}

pub(crate) struct CallSite {
    /// The instruction that each inlined call is at, the outermost first.
    pub calls: Vec<usize>,
    pub operation: Operation,
}

impl Op {
    /// Whether its result is its first operand.
    pub fn is_alias(self) -> bool {
        matches!(self, Self::Check(_) | Self::Assume(_) | Self::Require | Self::Pin)
    }

    pub fn is_call(self) -> bool {
        matches!(self, Self::Call(_) | Self::Perform(_))
    }

    /// Whether it only describes a state for exits, and runs no code.
    pub fn is_state(self) -> bool {
        matches!(self, Self::Snapshot(_) | Self::Virtual(_))
    }

    pub fn has_exit(self) -> bool {
        use Op::*;
        matches!(
            self,
            Check(_)
                | Require
                | Leave
                | Poll
                | CheckStack
                | Step
                | Equal
                | Push
                | New(_)
                | Helper(_)
                | Call(_)
                | Perform(_)
        )
    }
}
