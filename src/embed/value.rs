//! Values as the host sees them.

use std::collections::BTreeMap;

use crate::base::limits::MAX_NESTING;
use crate::link::Kind;
use crate::runtime::{Context, Map, Outcome, Reservation, Val, fail};

/// A value that passes between the host and a program. It is a copy: neither side sees the other's changes.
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
    /// Any other value, such as a box or a function, as its text. A program receives it as a string.
    Opaque(String),
}

macro_rules! conversions {
    ($($variant:ident: $($type:ty),*;)*) => {$($(
        impl From<$type> for Value {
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

    pub(super) fn import(&self, cx: Context) -> Outcome<Val> {
        let (heap, part) = (&cx.heap, |value: &Self| cx.heap.with_stack_room(|| value.import(cx)));
        Ok(match self {
            Self::Null => Val::NULL,
            Self::Bool(value) => (*value).into(),
            Self::Int(value) => (*value).into(),
            Self::Float(value) => (*value).into(),
            Self::String(text) | Self::Opaque(text) => heap.string(text)?,
            Self::Array(elements) => {
                let value = heap.array_with_room(elements.len())?;
                if let Some(array) = value.as_array() {
                    for element in elements {
                        array.push(heap, part(element)?)?;
                    }
                }
                value
            }
            Self::Map(entries) => {
                let mut map = Map::with_capacity(heap, entries.len())?;
                for (key, value) in entries {
                    map.insert(&heap.string(key)?, part(value)?)?;
                }
                heap.map(map)?
            }
        })
    }
}

/// Copies values out. Shared parts are copied each time they occur, so all the copies count towards the limits,
/// for as long as this lives.
pub(super) struct Export<'a> {
    cx: Context<'a>,
    reservations: Vec<Reservation>,
    reserved: usize,
    bytes: usize,
    depth: u32,
}

impl<'a> Export<'a> {
    /// So little needs no account.
    const FREE_BYTES: usize = 4096;

    pub fn new(cx: Context<'a>) -> Self {
        Self { cx, reservations: Vec::new(), reserved: Self::FREE_BYTES, bytes: 0, depth: 0 }
    }

    pub fn value(&mut self, value: &Val) -> Outcome<Value> {
        Ok(match value.kind() {
            Kind::Null => Value::Null,
            Kind::Bool => Value::Bool(value.body() != 0),
            Kind::Int => Value::Int(value.body() as i64),
            Kind::Float => Value::Float(f64::from_bits(value.body())),
            Kind::String => Value::String(self.text(value)?),
            Kind::Array | Kind::Map if self.depth > MAX_NESTING => {
                fail!("a value for the host contains itself, or is nested more than {MAX_NESTING} deep")
            }
            Kind::Array | Kind::Map => {
                self.depth += 1;
                let copy = self.cx.runtime.heap.with_stack_room(|| self.collection(value))?;
                self.depth -= 1;
                copy
            }
            _ => Value::Opaque(self.text(value)?),
        })
    }

    fn collection(&mut self, value: &Val) -> Outcome<Value> {
        /// A B-tree allocates room for about this many entries at a time, and may leave half of it empty.
        const NODE_ENTRIES: usize = 12;
        if let Some(array) = value.as_array() {
            self.count(array.len() * size_of::<Value>())?;
            let mut elements = Vec::with_capacity(array.len());
            for element in array.iter() {
                elements.push(self.value(&element)?);
            }
            return Ok(Value::Array(elements));
        }
        let mut copy = BTreeMap::new();
        if let Some(entries) = value.as_map().map(|map| map.borrow().sorted()).transpose()? {
            self.count((2 * entries.len() + NODE_ENTRIES) * size_of::<(String, Value)>())?;
            for (key, value) in entries {
                copy.insert(self.text(&key)?, self.value(&value)?);
            }
        }
        Ok(Value::Map(copy))
    }

    fn text(&mut self, value: &Val) -> Outcome<String> {
        /// What the system's allocator takes at least.
        const OVERHEAD: usize = 32;
        let text = self.cx.text_of(value)?;
        let text = text.as_str().unwrap_or_default();
        self.count(text.len() + OVERHEAD)?;
        Ok(text.to_owned())
    }

    fn count(&mut self, bytes: usize) -> Outcome<()> {
        self.bytes += bytes;
        if self.bytes > self.reserved {
            let more = self.bytes - self.reserved + self.bytes / 16;
            self.cx.meter.spend_on_bytes(more)?;
            self.reservations.push(self.cx.heap.reserve(more)?);
            self.reserved += more;
        }
        Ok(())
    }
}
