//! Sets of types: the kinds of values, with strings divided by how they are stored.

use std::fmt;

use bitflags::bitflags;

use super::heap::Val;
use crate::base::separated;
use crate::link::{Kind, Kinds};

bitflags! {
    /// A kind other than `String` has the bit of its number.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Types: u32 {
        // Wider sets come first, as a set is printed by the first names that cover it.
        const ANY = !1;
        const STRING = Self::ASCII.bits() | Self::UNICODE.bits();
        const ASCII = Self::CHAR.bits() | Self::SHORT.bits() | Self::LONG.bits();
        const OBJECT = Self::INSTANCE.bits() | Self::RECORD.bits() | Self::VARIANT.bits();

        const NULL = 1 << Kind::Null as u8;
        const BOOL = 1 << Kind::Bool as u8;
        const INT = 1 << Kind::Int as u8;
        const FLOAT = 1 << Kind::Float as u8;
        /// An ASCII string of at most one character.
        const CHAR = 1 << 29;
        /// Any other ASCII string that stands in the value.
        const SHORT = 1 << 30;
        /// An ASCII string in a buffer.
        const LONG = 1 << 31;
        /// A string that may have a character beyond ASCII.
        const UNICODE = 1 << Kind::String as u8;
        const INSTANCE = 1 << Kind::Instance as u8;
        const RECORD = 1 << Kind::Record as u8;
        const VARIANT = 1 << Kind::Variant as u8;
        const FUNCTION = 1 << Kind::Function as u8;
        const ARRAY = 1 << Kind::Array as u8;
        const MAP = 1 << Kind::Map as u8;
        const JSON = 1 << Kind::Json as u8;
        const JSON_NODE = 1 << Kind::JsonNode as u8;
        const TOML = 1 << Kind::Toml as u8;
        const WEAK = 1 << Kind::Weak as u8;
        const FAILURE = 1 << Kind::Failure as u8;
        const FILE = 1 << Kind::File as u8;
        const REGEX = 1 << Kind::Regex as u8;
        const BUFFER = 1 << Kind::Buffer as u8;
        const RANDOM = 1 << Kind::Random as u8;
        const HOST = 1 << Kind::Host as u8;
        const CONSOLE = 1 << Kind::Console as u8;
        const MATH = 1 << Kind::Math as u8;
        const PATH = 1 << Kind::Path as u8;
        const TIME = 1 << Kind::Time as u8;
        const ENCODING = 1 << Kind::Encoding as u8;
        const TABLE = 1 << Kind::Table as u8;
        const BRAND = 1 << Kind::Brand as u8;
    }
}

const _: () = assert!(Types::BRAND.bits() < Types::CHAR.bits());

impl Types {
    pub const NUMBER: Self = Self::INT.union(Self::FLOAT);
    /// The types whose values always hold a count.
    pub const COUNTED: Self = Self::OBJECT
        .union(Self::LONG)
        .union(Self::FUNCTION)
        .union(Self::ARRAY)
        .union(Self::MAP)
        .union(Self::JSON)
        .union(Self::JSON_NODE)
        .union(Self::TOML)
        .union(Self::WEAK)
        .union(Self::FAILURE)
        .union(Self::FILE)
        .union(Self::REGEX)
        .union(Self::BUFFER)
        .union(Self::RANDOM)
        .union(Self::HOST);

    #[inline(always)]
    pub fn of(value: &Val) -> Self {
        match value.as_text() {
            None => Self::from_bits_retain(1 << value.kind() as u8),
            Some(text) if !text.is_plainly_ascii() => Self::UNICODE,
            Some(_) if value.is_counted() => Self::LONG,
            Some(text) if text.as_str().len() <= 1 => Self::CHAR,
            Some(_) => Self::SHORT,
        }
    }

    pub fn of_kind(kind: Kind) -> Self {
        if kind == Kind::String { Self::STRING } else { Self::from_bits_retain(1 << kind as u8) }
    }

    pub fn of_kinds(kinds: Kinds) -> Self {
        Self::ANY.kinds().filter(|&kind| kinds.contains(kind)).map(Self::of_kind).collect()
    }

    /// The kinds that have a type in the set.
    pub fn kinds(self) -> impl Iterator<Item = Kind> {
        let unnamed = [Kind::Instance, Kind::Record, Kind::Variant, Kind::Failure, Kind::Host];
        Kind::with_names().chain(unnamed).filter(move |&kind| self.intersects(Self::of_kind(kind)))
    }

    /// The kind of all values in the set, if they have the same.
    pub fn kind(self) -> Option<Kind> {
        self.kinds().next().filter(|&kind| Self::of_kind(kind).contains(self))
    }

    pub fn may_be_counted(self) -> bool {
        self.intersects(Self::COUNTED | Self::UNICODE)
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        separated(f, self.iter_names().map(|(name, _)| name.to_lowercase()), "|")
    }
}
