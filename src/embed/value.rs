//! Values as the host sees them.

use std::collections::BTreeMap;
use std::fmt;

use super::handles::Handle;
use crate::base::limits::MAX_NESTING;
use crate::runtime::STACK_RED_ZONE;

/// A value that passes between the host and a program. But for a handle it is a copy: neither side sees the other's
/// changes.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `null` or `void`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// A float.
    Float(f64),
    /// A string.
    String(String),
    /// An `ArrayBox`.
    Array(Vec<Value>),
    /// A `MapBox`.
    Map(BTreeMap<String, Value>),
    /// A record. A program that declares none of its name receives a map.
    Record(Box<Record>),
    /// A variant. A program that does not declare its enum receives its name, or a map from that to its payload.
    Variant(Box<Record>),
    /// Any other value, such as a box or a function.
    Handle(Handle),
    /// The text that [`Vm::call`](super::Vm::call) and [`Vm::bind`](super::Vm::bind) give in place of a record, a
    /// variant or a handle. A program receives it as a string.
    Opaque(String),
}

macro_rules! conversions {
    ($($variant:ident: $($type:ty),*;)*) => {$($(
        impl From<$type> for Value {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

conversions! {
    Bool: bool;
    Int: i64, i32, u32;
    Float: f64;
    String: String, &str;
    Map: BTreeMap<String, Value>;
    Handle: Handle;
}

impl From<&Handle> for Value {
    fn from(handle: &Handle) -> Self {
        Self::Handle(handle.clone())
    }
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::Null
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(elements: Vec<T>) -> Self {
        Self::Array(elements.into_iter().map(Into::into).collect())
    }
}

impl Value {
    /// The integer, if this is one.
    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(value) = *self { Some(value) } else { None }
    }

    /// The string, if this is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The handle, if this is one.
    pub fn as_handle(&self) -> Option<&Handle> {
        if let Self::Handle(handle) = self { Some(handle) } else { None }
    }

    /// Nothing for `null` and `Option::None`, the payload of `Option::Some`, and else the value itself.
    pub(super) fn as_option(&self) -> Option<&Self> {
        match self {
            Self::Null => None,
            Self::Variant(variant) if variant.is_option() => variant.get("0"),
            _ => Some(self),
        }
    }

    /// The same by value.
    pub(super) fn into_option(self) -> Option<Self> {
        match self {
            Self::Null => None,
            Self::Variant(mut variant) if variant.is_option() => variant.fields.pop().map(|(_, payload)| payload),
            _ => Some(self),
        }
    }

    pub(super) fn description(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::String(_) | Self::Opaque(_) => "a string",
            Self::Array(_) => "an array",
            Self::Map(_) => "a map",
            Self::Record(_) => "a record",
            Self::Variant(_) => "a variant",
            Self::Handle(_) => "a box or a function",
        }
    }
}

#[inline]
pub(super) fn integer<T: TryInto<i64> + Copy + fmt::Display>(value: T) -> Result<i64, ValueError> {
    value.try_into().map_err(|_| ValueError::out_of_range(value, "i64"))
}

/// The name and the fields of a record or a variant.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Such as `Point` or `Option::Some`.
    pub name: String,
    /// In order. Those of a variant with parentheses are named `0`, `1` and so on.
    pub fields: Vec<(String, Value)>,
}

impl Record {
    /// The value of a field.
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.entries().find(|&(name, _)| name == field).map(|(_, value)| value)
    }

    pub(super) fn entries(&self) -> impl ExactSizeIterator<Item = (&String, &Value)> {
        self.fields.iter().map(|(name, value)| (name, value))
    }

    /// A variant's name without its enum.
    pub(super) fn short_name(&self) -> &str {
        crate::link::short_name(&self.name)
    }

    fn is_option(&self) -> bool {
        matches!(&*self.name, "Option::None" | "Option::Some")
    }

    pub(super) fn is_positional(&self) -> bool {
        self.fields.first().is_some_and(|(name, _)| name == "0")
    }
}

/// Whether two names of variants differ only as serde's `rename_all` makes them: in case, `_` and `-`.
pub(super) fn are_alike(first: &str, second: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|letter| !matches!(letter, '_' | '-')).map(|letter| letter.to_ascii_lowercase())
    }
    letters(first).eq(letters(second))
}

/// Why a value cannot be converted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueError(Box<Fault>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Fault {
    message: String,
    /// The fields, keys and indices that lead to it, from the inside out.
    path: Vec<String>,
}

impl ValueError {
    /// An error with this message.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Fault { message: message.to_string(), path: Vec::new() }))
    }

    #[cold]
    pub(super) fn expected(what: &str, found: Value) -> Self {
        Self::new(format_args!("expected {what}, found {}", found.description()))
    }

    #[cold]
    pub(super) fn out_of_range(value: impl fmt::Display, of: &str) -> Self {
        Self::new(format_args!("{value} does not fit `{of}`"))
    }

    pub(super) fn inside(mut self, step: impl fmt::Display) -> Self {
        self.0.path.push(step.to_string());
        self
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_STEPS: usize = 8;
        let Fault { message, path } = &*self.0;
        f.write_str(message)?;
        if path.is_empty() {
            return Ok(());
        }
        let steps: Vec<_> = path.iter().rev().take(SHOWN_STEPS).map(String::as_str).collect();
        write!(f, " (at `{}{}`)", steps.join("."), if path.len() > SHOWN_STEPS { "…" } else { "" })
    }
}

impl std::error::Error for ValueError {}

/// How deep a conversion through serde has come.
#[derive(Clone, Copy, Default)]
pub(super) struct Nesting(u32);

impl Nesting {
    pub fn deeper<T>(self, convert: impl FnOnce(Self) -> Result<T, ValueError>) -> Result<T, ValueError> {
        if self.0 > MAX_NESTING {
            let message = format_args!("the value contains itself, or is nested more than {MAX_NESTING} deep");
            return Err(ValueError::new(message));
        }
        stacker::maybe_grow(STACK_RED_ZONE, 4 * STACK_RED_ZONE, || convert(Self(self.0 + 1)))
    }
}
