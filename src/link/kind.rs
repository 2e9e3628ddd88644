//! The built-in types, and the names that `is` and patterns know them by.

use super::declarations::IntType;

/// What a value is. The runtime's tags rely on the order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(crate) enum Kind {
    Null = 1,
    Bool,
    Int,
    Float,
    String,
    // Containers, of which the first four have slots.
    Instance,
    Record,
    Variant,
    Function,
    Array,
    Map,
    // Documents, which keep their contents in slots.
    Json,
    JsonNode,
    Toml,
    Weak,
    /// A runtime error on its way through a handler. No variable of a program holds one.
    Failure,
    File,
    Regex,
    Buffer,
    Random,
    /// A box of the host's, or its name as a value.
    Host,
    // Built-in boxes without state.
    Console,
    Math,
    Path,
    Time,
    Encoding,
    // Declarations, by their box.
    Table,
    Brand,
}

/// Messages use the first name. Array and map patterns test for the last, which no box can take.
const NAMES: [(Kind, &[&str]); 23] = [
    (Kind::Null, &["VoidBox", "Void", "NullBox", "Null", "void", "null"]),
    (Kind::Bool, &["BoolBox", "Bool", "Boolean", "bool"]),
    (Kind::Int, &["IntegerBox", "Integer", "Int", "int"]),
    (Kind::Float, &["FloatBox", "Float", "float", "f64"]),
    (Kind::String, &["StringBox", "String", "string", "str"]),
    (Kind::Array, &["ArrayBox", "Array", "[..]"]),
    (Kind::Map, &["MapBox", "Map", "{..}"]),
    (Kind::Function, &["FunctionBox", "Function"]),
    (Kind::Weak, &["WeakRef"]),
    (Kind::File, &["FileBox"]),
    (Kind::Console, &["ConsoleBox"]),
    (Kind::Math, &["MathBox"]),
    (Kind::Path, &["PathBox"]),
    (Kind::Time, &["TimeBox", "TimerBox"]),
    (Kind::Json, &["JSONBox", "JsonDocBox"]),
    (Kind::JsonNode, &["JsonNodeBox"]),
    (Kind::Toml, &["TOMLBox"]),
    (Kind::Regex, &["RegexBox"]),
    (Kind::Buffer, &["BufferBox"]),
    (Kind::Random, &["RandomBox"]),
    (Kind::Encoding, &["EncodingBox"]),
    (Kind::Table, &["Table"]),
    (Kind::Brand, &["Brand"]),
];

impl Kind {
    /// The built-in boxes without state, whose names are values, as in `MathBox.sqrt(2.0)`.
    pub const SERVICES: [Self; 5] = [Self::Console, Self::Math, Self::Path, Self::Time, Self::Encoding];

    pub fn named(name: &str) -> Option<Self> {
        match NAMES.iter().find(|(_, names)| names.contains(&name)) {
            Some(&(kind, _)) => Some(kind),
            None => IntType::named(name).map(|_| Self::Int),
        }
    }

    /// The name of a kind that no box of the program gives one.
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|&&(kind, _)| kind == self).map_or("Failure", |(_, names)| names[0])
    }

    /// Every name of every kind.
    pub fn spellings() -> impl Iterator<Item = &'static str> {
        NAMES.iter().flat_map(|(_, names)| *names).copied().chain(IntType::names())
    }

    /// The kinds that have names of their own: not instances, records, variants, failures or the host's boxes.
    pub fn with_names() -> impl Iterator<Item = Self> {
        NAMES.into_iter().map(|(kind, _)| kind)
    }
}

/// A set of kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kinds(u32);

impl Kinds {
    pub const ANY: Self = Self(u32::MAX);

    pub const fn of(kinds: &[Kind]) -> Self {
        match kinds {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u8 | Self::of(rest).0),
        }
    }

    /// Its kind, if it has just one and that has a name.
    pub fn only(self) -> Option<Kind> {
        Kind::with_names().find(|&kind| self.0 == 1 << kind as u8)
    }

    #[inline(always)]
    pub const fn contains(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u8 != 0
    }
}
