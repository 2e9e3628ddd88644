//! Reads a Rust type from a [`Value`].

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Error, Visitor};
use serde::forward_to_deserialize_any;

use super::value::{Nesting, Record, Value, ValueError, are_alike};

impl Value {
    /// Converts to a serde type.
    ///
    /// A struct takes a record or a map. An enum takes a variant, the name of one without a payload, or a map from
    /// that name to the payload. An `Option` takes `null` and the program's `Option`.
    ///
    /// # Errors
    /// The value does not fit the type, holds a handle, or is nested too deeply.
    pub fn to_serde<'a, T: Deserialize<'a>>(&'a self) -> Result<T, ValueError> {
        T::deserialize(Reader { value: self, nesting: Nesting::default() })
    }
}

impl de::Error for ValueError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    value: &'a Value,
    nesting: Nesting,
}

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = ValueError;

    /// A variant looks as it would in JSON, which is what untagged enums and flattened structs expect.
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, ValueError> {
        let nesting = self.nesting;
        match self.value {
            Value::Null => visitor.visit_unit(),
            &Value::Bool(value) => visitor.visit_bool(value),
            &Value::Int(value) => visitor.visit_i64(value),
            &Value::Float(value) => visitor.visit_f64(value),
            Value::String(text) | Value::Opaque(text) => visitor.visit_borrowed_str(text),
            Value::Array(elements) => sequence(elements.iter(), nesting, visitor),
            Value::Map(entries) => map(entries.iter(), nesting, visitor),
            Value::Record(record) => map(record.entries(), nesting, visitor),
            Value::Variant(variant) if variant.name.starts_with("Option::") => self.deserialize_option(visitor),
            Value::Variant(variant) if variant.fields.is_empty() => visitor.visit_borrowed_str(variant.short_name()),
            Value::Variant(variant) => nesting.deeper(|nesting| {
                let entry = (variant.short_name(), Payload { variant, nesting });
                visitor.visit_map(Entries { rest: std::iter::once(entry), pending: None })
            }),
            Value::Handle(_) => Err(Error::invalid_type(de::Unexpected::Other("a box or a function"), &visitor)),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self.value.as_option() {
            Some(value) => self.nesting.deeper(|nesting| visitor.visit_some(Self { value, nesting })),
            None => visitor.visit_none(),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, ValueError> {
        self.nesting.deeper(|nesting| visitor.visit_newtype_struct(Self { nesting, ..self }))
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        self.nesting.deeper(|nesting| match self.value {
            Value::Variant(variant) => {
                visitor.visit_enum(Case(spelled_as_in(names, variant.short_name()), Payload { variant, nesting }))
            }
            Value::String(name) => visitor.visit_enum(Case(name, Self { value: &Value::Null, nesting })),
            Value::Map(entries)
                if entries.len() == 1
                    && let Some((name, value)) = entries.first_key_value() =>
            {
                visitor.visit_enum(Case(name, Self { value, nesting }))
            }
            other => Err(Error::invalid_type(de::Unexpected::Other(other.description()), &visitor)),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier
    }
}

/// The name by which serde knows a variant of the program's.
fn spelled_as_in<'a>(names: &[&'a str], name: &'a str) -> &'a str {
    if names.contains(&name) {
        return name;
    }
    names.iter().copied().find(|known| are_alike(known, name)).unwrap_or(name)
}

fn sequence<'a, V: Visitor<'a>>(
    elements: impl ExactSizeIterator<Item = &'a Value>,
    nesting: Nesting,
    visitor: V,
) -> Result<V::Value, ValueError> {
    nesting.deeper(|nesting| {
        let (len, mut access) = (elements.len(), Elements { rest: elements.enumerate(), nesting });
        let result = visitor.visit_seq(&mut access)?;
        match access.rest.len() {
            0 => Ok(result),
            left => Err(ValueError::new(format_args!("expected {} elements, found {len}", len - left))),
        }
    })
}

fn map<'a, V: Visitor<'a>>(
    entries: impl Iterator<Item = (&'a String, &'a Value)>,
    nesting: Nesting,
    visitor: V,
) -> Result<V::Value, ValueError> {
    nesting.deeper(|nesting| {
        let rest = entries.map(|(key, value)| (key.as_str(), Reader { value, nesting }));
        visitor.visit_map(Entries { rest, pending: None })
    })
}

struct Elements<I> {
    rest: I,
    nesting: Nesting,
}

impl<'a, I: ExactSizeIterator<Item = (usize, &'a Value)>> de::SeqAccess<'a> for Elements<I> {
    type Error = ValueError;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, ValueError> {
        let Some((index, value)) = self.rest.next() else { return Ok(None) };
        seed.deserialize(Reader { value, nesting: self.nesting }).map(Some).map_err(|error| error.inside(index))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

struct Entries<I: Iterator> {
    rest: I,
    /// The entry whose key has been read.
    pending: Option<I::Item>,
}

impl<'a, D: Deserializer<'a, Error = ValueError>, I: Iterator<Item = (&'a str, D)>> de::MapAccess<'a> for Entries<I> {
    type Error = ValueError;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, ValueError> {
        self.pending = self.rest.next();
        self.pending.as_ref().map(|&(key, _)| seed.deserialize(Key(key))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, ValueError> {
        let (key, value) = self.pending.take().ok_or_else(|| ValueError::new("a value is read before its key"))?;
        seed.deserialize(value).map_err(|error| error.inside(key))
    }
}

/// A map's key is text, but may stand for a number or a boolean.
struct Key<'a>(&'a str);

macro_rules! parsed_keys {
    ($($method:ident $visit:ident),*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, ValueError> {
            match self.0.parse() {
                Ok(key) => visitor.$visit(key),
                Err(_) => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'a> Deserializer<'a> for Key<'a> {
    type Error = ValueError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_borrowed_str(self.0)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }

    parsed_keys! {
        deserialize_bool visit_bool, deserialize_i8 visit_i64, deserialize_i16 visit_i64, deserialize_i32 visit_i64,
        deserialize_i64 visit_i64, deserialize_i128 visit_i64, deserialize_u8 visit_i64, deserialize_u16 visit_i64,
        deserialize_u32 visit_i64, deserialize_u64 visit_i64, deserialize_u128 visit_i64
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct identifier
        ignored_any
    }
}

/// The fields of a variant, as one value.
struct Payload<'a> {
    variant: &'a Record,
    nesting: Nesting,
}

impl<'a> Deserializer<'a> for Payload<'a> {
    type Error = ValueError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self.only_value() {
            Some(value) => value.deserialize_any(visitor),
            None if self.variant.is_positional() => self.deserialize_tuple(0, visitor),
            None => map(self.variant.entries(), self.nesting, visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value, ValueError> {
        sequence(self.variant.fields.iter().map(|(_, value)| value), self.nesting, visitor)
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple_struct map struct enum identifier ignored_any
    }
}

/// What follows the name of an enum's variant.
trait Content<'a>: Deserializer<'a, Error = ValueError> {
    /// Its value, unless it is several fields or named ones.
    fn only_value(&self) -> Option<Reader<'a>>;
}

impl<'a> Content<'a> for Reader<'a> {
    fn only_value(&self) -> Option<Reader<'a>> {
        Some(*self)
    }
}

impl<'a> Content<'a> for Payload<'a> {
    fn only_value(&self) -> Option<Reader<'a>> {
        let value = match &self.variant.fields[..] {
            [] => &Value::Null,
            [(_, value)] if self.variant.is_positional() => value,
            _ => return None,
        };
        Some(Reader { value, nesting: self.nesting })
    }
}

struct Case<'a, C>(&'a str, C);

impl<'a, C: Content<'a>> de::EnumAccess<'a> for Case<'a, C> {
    type Error = ValueError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self), ValueError> {
        Ok((seed.deserialize(Key(self.0))?, self))
    }
}

impl<'a, C: Content<'a>> de::VariantAccess<'a> for Case<'a, C> {
    type Error = ValueError;

    fn unit_variant(self) -> Result<(), ValueError> {
        Deserialize::deserialize(self.1)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value, ValueError> {
        match self.1.only_value() {
            Some(value) => seed.deserialize(value),
            None => seed.deserialize(self.1),
        }
    }

    fn tuple_variant<V: Visitor<'a>>(self, len: usize, visitor: V) -> Result<V::Value, ValueError> {
        self.1.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, _: &[&str], visitor: V) -> Result<V::Value, ValueError> {
        self.1.deserialize_any(visitor)
    }
}
