//! Constants packed into one word, so that they serve as operands without instructions or pools.

use std::fmt;

use super::{Interner, Symbol};

/// A packed word keeps its tag above this many bits of payload.
pub(crate) const PAYLOAD_BITS: u32 = 29;
pub(crate) const PAYLOAD_MASK: u32 = (1 << PAYLOAD_BITS) - 1;

// Tags 0 and 1 are left to the variables of `joinir::Operand`.
const INT: u32 = 2;
const WIDE_INT: u32 = 3;
const FLOAT: u32 = 4;
const STRING: u32 = 5;
const GLOBAL: u32 = 6;
const KEYWORD: u32 = 7;

/// A value known at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant(pub(crate) u32);

/// A [`Constant`], unpacked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConstantKind<'a> {
    /// `null` or `void`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// A float.
    Float(f64),
    /// A string.
    String(&'a str),
    /// A name that is no variable: a box, an alias, a table or a function. Linking gives it its meaning.
    Global(&'a str),
}

impl Constant {
    /// `null`.
    pub const NULL: Self = Self::pack(KEYWORD, 0);
    /// `false`.
    pub const FALSE: Self = Self::pack(KEYWORD, 1);
    /// `true`.
    pub const TRUE: Self = Self::pack(KEYWORD, 2);

    const fn pack(tag: u32, payload: u32) -> Self {
        Self(tag << PAYLOAD_BITS | payload)
    }

    pub(crate) const fn bool(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }

    /// `value` must fit the payload.
    pub(crate) const fn small_int(value: u32) -> Self {
        debug_assert!(value <= PAYLOAD_MASK);
        Self::pack(INT, value)
    }

    #[inline]
    pub(crate) fn int(value: i64, symbols: &mut Interner) -> Self {
        if (0..=i64::from(PAYLOAD_MASK)).contains(&value) {
            Self::small_int(value as u32)
        } else {
            Self::pack(WIDE_INT, symbols.intern(itoa::Buffer::new().format(value)).0)
        }
    }

    /// `digits` is text that parses as an `f64`.
    pub(crate) fn float(digits: Symbol) -> Self {
        Self::pack(FLOAT, digits.0)
    }

    pub(crate) fn string(text: Symbol) -> Self {
        Self::pack(STRING, text.0)
    }

    pub(crate) fn global(name: Symbol) -> Self {
        Self::pack(GLOBAL, name.0)
    }

    fn symbol_if(self, tag: u32) -> Option<Symbol> {
        (self.0 >> PAYLOAD_BITS == tag).then_some(Symbol(self.0 & PAYLOAD_MASK))
    }

    pub(crate) fn as_small_int(self) -> Option<u32> {
        (self.0 >> PAYLOAD_BITS == INT).then_some(self.0 & PAYLOAD_MASK)
    }

    pub(crate) fn as_string(self) -> Option<Symbol> {
        self.symbol_if(STRING)
    }

    pub(crate) fn as_global(self) -> Option<Symbol> {
        self.symbol_if(GLOBAL)
    }

    /// Unpacks the constant, given the symbols of its function.
    pub fn kind(self, symbols: &Interner) -> ConstantKind<'_> {
        let payload = self.0 & PAYLOAD_MASK;
        let text = || &symbols[Symbol(payload)];
        match self.0 >> PAYLOAD_BITS {
            INT => ConstantKind::Int(payload.into()),
            WIDE_INT => ConstantKind::Int(text().parse().expect("interned from an integer")),
            FLOAT => ConstantKind::Float(text().parse().expect("interned from a float")),
            STRING => ConstantKind::String(text()),
            GLOBAL => ConstantKind::Global(text()),
            _ if self == Self::NULL => ConstantKind::Null,
            _ => ConstantKind::Bool(self == Self::TRUE),
        }
    }
}

impl fmt::Display for ConstantKind<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => f.write_str(itoa::Buffer::new().format(value)),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::String(text) => write!(f, "{text:?}"),
            Self::Global(name) => write!(f, "@{name}"),
        }
    }
}
