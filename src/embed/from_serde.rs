//! Writes a Rust value as a [`Value`].

use std::collections::BTreeMap;

use serde::ser::{self, Serialize, Serializer};

use super::value::{Nesting, Record, Value, ValueError, integer};

impl Value {
    /// Converts from a serde type. A struct becomes a record, an enum's value a variant, a tuple an array, and `None`
    /// becomes `null`.
    ///
    /// # Errors
    /// An integer does not fit 64 bits with a sign, a map's key is not like a string or an integer, or the value
    /// contains itself or is nested too deeply.
    pub fn from_serde(value: &(impl Serialize + ?Sized)) -> Result<Self, ValueError> {
        value.serialize(Writer(Nesting::default()))
    }
}

impl ser::Error for ValueError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

type Written = Result<Value, ValueError>;

#[derive(Clone, Copy)]
struct Writer(Nesting);

impl Writer {
    fn part(self, part: &(impl Serialize + ?Sized)) -> Written {
        self.0.deeper(|nesting| part.serialize(Self(nesting)))
    }

    fn fields(self, name: String, wrap: fn(Box<Record>) -> Value) -> Fields {
        Fields { writer: self, record: Record { name, fields: Vec::new() }, wrap }
    }

    fn variant(self, of: &str, name: &str) -> Fields {
        self.fields(format!("{of}::{name}"), Value::Variant)
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty) $convert:expr;)*) => {$(
        fn $method(self, value: $type) -> Written {
            ($convert)(value)
        }
    )*};
}

impl Serializer for Writer {
    type Ok = Value;
    type Error = ValueError;
    type SerializeSeq = Elements;
    type SerializeTuple = Elements;
    type SerializeTupleStruct = Elements;
    type SerializeTupleVariant = Fields;
    type SerializeMap = Entries;
    type SerializeStruct = Fields;
    type SerializeStructVariant = Fields;

    scalars! {
        serialize_bool(bool) |value| Ok(Value::Bool(value));
        serialize_i8(i8) |value| integer(value).map(Value::Int);
        serialize_i16(i16) |value| integer(value).map(Value::Int);
        serialize_i32(i32) |value| integer(value).map(Value::Int);
        serialize_i64(i64) |value| integer(value).map(Value::Int);
        serialize_i128(i128) |value| integer(value).map(Value::Int);
        serialize_u8(u8) |value| integer(value).map(Value::Int);
        serialize_u16(u16) |value| integer(value).map(Value::Int);
        serialize_u32(u32) |value| integer(value).map(Value::Int);
        serialize_u64(u64) |value| integer(value).map(Value::Int);
        serialize_u128(u128) |value| integer(value).map(Value::Int);
        serialize_f32(f32) |value: f32| Ok(Value::Float(value.into()));
        serialize_f64(f64) |value| Ok(Value::Float(value));
        serialize_char(char) |value: char| Ok(Value::String(value.into()));
        serialize_str(&str) |text: &str| Ok(text.into());
        serialize_bytes(&[u8]) |bytes: &[u8]| Ok(Value::Array(bytes.iter().map(|&byte| Value::Int(byte.into())).collect()));
        serialize_unit_struct(&'static str) |_| Ok(Value::Null);
    }

    fn serialize_unit(self) -> Written {
        Ok(Value::Null)
    }

    fn serialize_none(self) -> Written {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.part(value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written {
        self.part(value)
    }

    fn serialize_unit_variant(self, of: &str, _: u32, name: &str) -> Written {
        self.variant(of, name).finish()
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, of: &str, _: u32, name: &str, value: &T) -> Written {
        let mut variant = self.variant(of, name);
        variant.add("0".to_owned(), value)?;
        variant.finish()
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Elements, ValueError> {
        Ok(Elements { writer: self, elements: Vec::new() })
    }

    fn serialize_tuple(self, _: usize) -> Result<Elements, ValueError> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Elements, ValueError> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_variant(self, of: &str, _: u32, name: &str, _: usize) -> Result<Fields, ValueError> {
        Ok(self.variant(of, name))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Entries, ValueError> {
        Ok(Entries { writer: self, entries: BTreeMap::new(), key: String::new() })
    }

    fn serialize_struct(self, name: &str, _: usize) -> Result<Fields, ValueError> {
        Ok(self.fields(name.to_owned(), Value::Record))
    }

    fn serialize_struct_variant(self, of: &str, _: u32, name: &str, _: usize) -> Result<Fields, ValueError> {
        Ok(self.variant(of, name))
    }
}

struct Elements {
    writer: Writer,
    elements: Vec<Value>,
}

macro_rules! sequences {
    ($($trait:ident $method:ident),*) => {$(
        impl ser::$trait for Elements {
            type Ok = Value;
            type Error = ValueError;

            fn $method<T: Serialize + ?Sized>(&mut self, element: &T) -> Result<(), ValueError> {
                self.elements.push(self.writer.part(element).map_err(|error| error.inside(self.elements.len()))?);
                Ok(())
            }

            fn end(self) -> Written {
                Ok(Value::Array(self.elements))
            }
        }
    )*};
}

sequences!(SerializeSeq serialize_element, SerializeTuple serialize_element, SerializeTupleStruct serialize_field);

struct Entries {
    writer: Writer,
    entries: BTreeMap<String, Value>,
    /// That of the value which comes next.
    key: String,
}

impl ser::SerializeMap for Entries {
    type Ok = Value;
    type Error = ValueError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), ValueError> {
        self.key = match self.writer.part(key)? {
            Value::String(text) => text,
            Value::Int(number) => number.to_string(),
            Value::Bool(truth) => truth.to_string(),
            Value::Variant(variant) if variant.fields.is_empty() => variant.short_name().to_owned(),
            other => return Err(ValueError::expected("a string or an integer as a map's key", other)),
        };
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), ValueError> {
        let value = self.writer.part(value).map_err(|error| error.inside(&self.key))?;
        self.entries.insert(std::mem::take(&mut self.key), value);
        Ok(())
    }

    fn end(self) -> Written {
        Ok(Value::Map(self.entries))
    }
}

struct Fields {
    writer: Writer,
    record: Record,
    wrap: fn(Box<Record>) -> Value,
}

impl Fields {
    fn add(&mut self, name: String, value: &(impl Serialize + ?Sized)) -> Result<(), ValueError> {
        let value = self.writer.part(value).map_err(|error| error.inside(&name))?;
        self.record.fields.push((name, value));
        Ok(())
    }

    fn finish(self) -> Written {
        Ok((self.wrap)(Box::new(self.record)))
    }
}

impl ser::SerializeTupleVariant for Fields {
    type Ok = Value;
    type Error = ValueError;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), ValueError> {
        self.add(self.record.fields.len().to_string(), value)
    }

    fn end(self) -> Written {
        self.finish()
    }
}

macro_rules! structs {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Fields {
            type Ok = Value;
            type Error = ValueError;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<(), ValueError> {
                self.add(name.to_owned(), value)
            }

            fn end(self) -> Written {
                self.finish()
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);
