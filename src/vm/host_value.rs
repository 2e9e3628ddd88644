//! Values as the host sees them.

use std::collections::BTreeMap;

use super::error::{Outcome, fail};
use super::machine::{Machine, with_stack_room};
use super::value::{Kind, Map, Val};
use crate::base::limits::MAX_NESTING;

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

    pub(super) fn export(vm: &mut Machine<'_>, value: &Val) -> Outcome<Self> {
        Export { vm, bytes: 0, reserved: 0 }.value(value, 0)
    }

    pub(super) fn import(&self, vm: &mut Machine<'_>) -> Outcome<Val> {
        Ok(match self {
            Self::Null => Val::NULL,
            Self::Bool(value) => (*value).into(),
            Self::Int(value) => (*value).into(),
            Self::Float(value) => (*value).into(),
            Self::String(text) | Self::Opaque(text) => vm.string(text)?,
            Self::Array(elements) => {
                let elements =
                    with_stack_room(|| elements.iter().map(|element| element.import(vm)).collect::<Outcome<_>>())?;
                vm.world.heap.array(elements)
            }
            Self::Map(entries) => {
                let mut map = Map::with_capacity(entries.len());
                for (key, value) in entries {
                    map.insert(&vm.string(key)?, with_stack_room(|| value.import(vm))?);
                }
                vm.world.heap.map(map)
            }
        })
    }
}

/// Copies a value out. Shared parts are copied each time they occur, so the copy counts towards the memory limit.
struct Export<'m, 'h> {
    vm: &'m mut Machine<'h>,
    bytes: usize,
    reserved: usize,
}

impl Export<'_, '_> {
    fn value(&mut self, value: &Val, depth: u32) -> Outcome<Value> {
        if depth > MAX_NESTING {
            fail!("a value for the host contains itself, or is nested more than {MAX_NESTING} deep");
        }
        self.count(size_of::<Value>())?;
        Ok(if let Some(array) = value.as_array() {
            let elements = array.borrow().clone();
            let export = |element| with_stack_room(|| self.value(element, depth + 1));
            Value::Array(elements.iter().map(export).collect::<Outcome<_>>()?)
        } else if let Some(map) = value.as_map() {
            let entries = map.borrow().sorted();
            let export =
                |(key, value): &(Val, Val)| Ok((self.text(key)?, with_stack_room(|| self.value(value, depth + 1))?));
            Value::Map(entries.iter().map(export).collect::<Outcome<_>>()?)
        } else {
            match value.kind() {
                Kind::Null => Value::Null,
                Kind::Bool => Value::Bool(value.body() != 0),
                Kind::Int => Value::Int(value.body() as i64),
                Kind::Float => Value::Float(f64::from_bits(value.body())),
                Kind::String => Value::String(self.text(value)?),
                _ => Value::Opaque(self.text(value)?),
            }
        })
    }

    fn text(&mut self, value: &Val) -> Outcome<String> {
        let text = self.vm.text_of(value)?;
        let text = text.as_str().unwrap_or_default();
        self.count(text.len()).map(|()| text.to_owned())
    }

    fn count(&mut self, bytes: usize) -> Outcome<()> {
        self.bytes += bytes;
        if self.bytes > self.reserved {
            self.vm.reserve(self.bytes)?;
            self.reserved = self.bytes + self.bytes / 4 + 1024;
        }
        Ok(())
    }
}
