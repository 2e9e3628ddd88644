//! The straight-line instructions that Structured JoinIR, Normalized JoinIR and MIR share.

use crate::base::{BinaryOp, CompareOp, Constant, PAYLOAD_BITS, PAYLOAD_MASK, Symbol, UnaryOp};
use crate::resolve::BindingId;

/// A value that is defined once: the result of an instruction, or a block parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueId(pub u32);

impl ValueId {
    /// The value's place in its function's tables, from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A mutable cell of a function's frame. Slot numbers need not be dense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotId(pub u32);

impl SlotId {
    /// The slot of a variable that lives in one.
    pub(crate) fn of(binding: BindingId) -> Self {
        Self(binding.index() as u32)
    }
}

/// A named variable, by the order in which its function declares them. Inner scopes have higher numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocalId(pub u32);

/// A lambda, by how many functions it comes after the one that creates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LambdaOffset(pub u32);

/// An input of an instruction, packed into one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand(u32);

/// An [`Operand`], unpacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    /// A value.
    Value(ValueId),
    /// What a variable holds at this point. Only Structured JoinIR has these.
    Binding(BindingId),
    /// A constant.
    Constant(Constant),
}

const BINDING_TAG: u32 = 1 << PAYLOAD_BITS;

impl Operand {
    pub(crate) const NULL: Self = Self(Constant::NULL.0);
    // Two patterns that no constant has.
    const ABSENT: Self = Self(u32::MAX);
    const SPILLED_TAG: u32 = u32::MAX << (PAYLOAD_BITS - 1);

    /// Unpacks the operand.
    #[inline]
    pub fn kind(self) -> OperandKind {
        match self.0 >> PAYLOAD_BITS {
            0 => OperandKind::Value(ValueId(self.0)),
            1 => OperandKind::Binding(BindingId::from_index((self.0 & PAYLOAD_MASK) as usize)),
            _ => OperandKind::Constant(Constant(self.0)),
        }
    }

    /// The operand as a value, if it is one.
    pub fn as_value(self) -> Option<ValueId> {
        if let OperandKind::Value(value) = self.kind() { Some(value) } else { None }
    }

    /// The operand as a variable, if it is one.
    pub fn as_binding(self) -> Option<BindingId> {
        if let OperandKind::Binding(binding) = self.kind() { Some(binding) } else { None }
    }

    /// The operand as a constant, if it is one.
    pub fn as_constant(self) -> Option<Constant> {
        if let OperandKind::Constant(constant) = self.kind() { Some(constant) } else { None }
    }

    /// The operand's place in a table that has a row for each of this many values, and then for each variable.
    /// That of a constant is past the end of any such table. The kind is hard to predict, so this takes no branch.
    #[inline]
    pub(crate) fn row(self, values: u32) -> usize {
        self.0.min(self.0.wrapping_sub(BINDING_TAG - values)) as usize
    }
}

impl From<ValueId> for Operand {
    fn from(value: ValueId) -> Self {
        Self(value.0)
    }
}

impl From<BindingId> for Operand {
    fn from(binding: BindingId) -> Self {
        Self(BINDING_TAG | binding.index() as u32)
    }
}

impl From<Constant> for Operand {
    fn from(constant: Constant) -> Self {
        Self(constant.0)
    }
}

/// A list of operands. Up to two stand inline; more spill into their function's pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operands([Operand; 2]);

impl Operands {
    pub(crate) const NONE: Self = Self([Operand::ABSENT; 2]);

    pub(crate) fn one(operand: Operand) -> Self {
        Self([operand, Operand::ABSENT])
    }

    pub(crate) fn two(first: Operand, second: Operand) -> Self {
        Self([first, second])
    }

    #[inline]
    pub(crate) fn new(mut operands: impl ExactSizeIterator<Item = Operand>, pool: &mut Vec<Operand>) -> Self {
        if operands.len() <= 2 {
            return Self([(); 2].map(|()| operands.next().unwrap_or(Operand::ABSENT)));
        }
        let spilled = Self([Operand(pool.len() as u32), Operand(Operand::SPILLED_TAG | operands.len() as u32)]);
        pool.extend(operands);
        spilled
    }

    /// The operand of a list of one.
    pub(crate) fn first(self) -> Operand {
        self.0[0]
    }

    fn is_spilled(self) -> bool {
        (Operand::SPILLED_TAG..Operand::ABSENT.0).contains(&self.0[1].0)
    }

    #[inline]
    pub(crate) fn get<'a>(&'a self, pool: &'a [Operand]) -> &'a [Operand] {
        let [first, second] = self.0;
        if self.is_spilled() {
            &pool[first.0 as usize..][..(second.0 & !Operand::SPILLED_TAG) as usize]
        } else {
            &self.0[..usize::from(first != Operand::ABSENT) + usize::from(second != Operand::ABSENT)]
        }
    }

    /// The list with each operand replaced, spilling from pool `from` into pool `to`. `replace` must keep constants,
    /// because it also gets the marks that stand in unused places.
    #[inline(always)]
    pub(crate) fn map(self, replace: impl Fn(Operand) -> Operand, from: &[Operand], to: &mut Vec<Operand>) -> Self {
        if self.is_spilled() {
            // This is the rarer case, and would take the registers of the other.
            std::hint::cold_path();
            let spilled = Self([Operand(to.len() as u32), self.0[1]]);
            to.extend(self.get(from).iter().copied().map(replace));
            spilled
        } else {
            Self::two(replace(self.0[0]), replace(self.0[1]))
        }
    }
}

/// One operation on its operands. Every instruction has a result, which is `null` if it has no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    pub(crate) operands: Operands,
}

const _: () = assert!(size_of::<Inst>() == 16);

/// What an instruction does. Each entry lists its operands first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// `value`: the value itself. Normalization removes these.
    Copy,
    /// `value`: a prefix operator.
    Unary(UnaryOp),
    /// `left, right`: an arithmetic or bitwise operator.
    Binary(BinaryOp),
    /// `left, right`: a comparison.
    Compare(CompareOp),

    /// Reads a slot.
    LoadSlot(SlotId),
    /// `value`: writes a slot.
    StoreSlot(SlotId),
    /// `object`: reads a field, a property or a map's key.
    GetField(Symbol),
    /// `object, value`: writes a field or a map's key.
    SetField(Symbol),
    /// `collection, index`: reads an element.
    GetIndex,
    /// `collection, index, value`: writes an element.
    SetIndex,

    /// `receiver, arguments…`: calls a method. A static call has a global for its receiver.
    CallMethod(Symbol),
    /// `parent, me, arguments…`: calls the method of the global `parent` on `me`.
    CallParent(Symbol),
    /// `arguments…`: calls a method of the enclosing box, a top-level function, a brand or a built-in function.
    CallName(Symbol),
    /// `callee, arguments…`: calls a function value.
    CallValue,
    /// `arguments…`: calls the environment or the host, by a dotted name such as `env.get`.
    CallExtern(Symbol),

    /// `arguments…`: creates a box and runs its field initialisers and `birth`; or creates the enum variant
    /// of a name such as `Option::Some`, with its payload.
    New(Symbol),
    /// Creates a box and runs its field initialisers, but not `birth`. Only MIR JSON has these.
    Allocate(Symbol),
    /// `name, value…`: creates a record, or an enum variant with named fields. The names are constants.
    NewRecord(Symbol),
    /// `record, name, value…`: a copy of a record with some fields replaced. The names are constants.
    With,
    /// `elements…`: creates an array.
    NewArray,
    /// `key, value…`: creates a map.
    NewMap,
    /// `captures…`: creates a function value.
    NewClosure(LambdaOffset),

    /// `value`: whether it is of the named type, box, enum or variant (`Some` or `Option::Some`).
    IsType(Symbol),
    /// `value`: whether the pattern at the instruction's position takes it. The other arms bear on what the name means.
    IsCase(Symbol),
    /// `value`: the value if [`Op::IsType`] holds, else a runtime error.
    Cast(Symbol),
    /// `value`: a variant's payload at this index; any other value is its own payload.
    Payload(u32),
    /// `variant`: its place among those of its enum, from 0. Only MIR JSON has these.
    Tag,

    /// `value`: a runtime error unless it is an integer, as the bound of a range must be.
    CheckBound,

    /// `value`: the variable holds it from here on. In an SSA graph this is a [`Note`](super::Note).
    Hold(LocalId),
    /// `count`: that many variables, from this one on, go out of scope. In an SSA graph this is a note too.
    Release(LocalId),

    /// Ends the protection that the innermost `Try` began.
    EndTry,
    /// The failure that led to this handler. Reaching a handler ends its `Try`.
    Caught,
    /// `failure`: its message, for `catch`. A fatal failure is raised again instead.
    FailureMessage,
    /// `failure`: raises it again, with its first position and call stack. Any other value does nothing.
    Rethrow,
    /// `failure`: raises it again as fatal, so that `cleanup` sees it but `catch` does not.
    RethrowFatal,
    /// `value`: raises the runtime error of a `match` that has no arm for the value.
    NoMatch,

    /// A promoted character test. The result is `null` whenever the operands are not as it expects.
    Probe(Probe),
    /// A promoted run of loop trips. The result is `position` itself whenever the operands are not as it expects.
    Skip(Skip),
}

/// A test on a string's characters that builds no string, never fails and never calls user code.
///
/// `text, index` stands for the ASCII character at that index. With a `null` index, `text` must be that one
/// character. Where there is no such character, or an operand has another type, the result is `null`, and the
/// instructions that follow run the real calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// `text, index, set`: whether the character is in `set`, a constant string of ASCII characters.
    InSet,
    /// `text, index, text, index`: compares two characters.
    Compare(CompareOp),
    /// `text, index, haystack, from`: `haystack.indexOf(character, from)`.
    Find,
    /// `text, index, haystack, from, bound`: compares what [`Probe::Find`] gives with the integer `bound`.
    FindCompare(CompareOp),
}

/// Advances a loop's `position`, while it is below `limit`, over trips that would do nothing else.
///
/// The limit is an integer. `text, offset` stands for the character at `position + offset`.
/// The result is the first position at which that is no ASCII character or fails the test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    /// `position, limit, text, offset, set`: while the character is in `set`, as for [`Probe::InSet`].
    InSet,
}
