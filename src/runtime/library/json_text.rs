//! Between JSON text and plain values: `null`, booleans, numbers, strings, arrays and maps.

use std::cell::Cell;
use std::{fmt, io};

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, Serialize, SerializeMap, Serializer};

use super::{document, files, maps};
use crate::link::Kind;
use crate::runtime::context::Context;
use crate::runtime::failure::{Failure, Outcome, Stop};
use crate::runtime::heap::{HeapVec, Map, Val};

/// One conversion. A failure of the VM waits here, while an error of serde's unwinds the crate.
struct Conversion<'a> {
    cx: Context<'a>,
    failure: Cell<Option<Box<Failure>>>,
    values: Cell<usize>,
}

impl<'a> Conversion<'a> {
    fn new(cx: Context<'a>) -> Self {
        Self { cx, failure: Cell::new(None), values: Cell::new(0) }
    }

    fn keep<T, E>(&self, outcome: Result<T, impl Into<Box<Failure>>>, error: fn(&'static str) -> E) -> Result<T, E> {
        outcome.map_err(|failure| {
            self.failure.set(Some(failure.into()));
            error("the conversion has failed")
        })
    }

    fn tally(&self) -> Result<(), Stop> {
        let mut values = self.values.get();
        let tallied = self.cx.meter.tally(&mut values);
        self.values.set(values);
        tallied
    }

    fn finish<T>(&self, result: serde_json::Result<T>) -> Outcome<serde_json::Result<T>> {
        self.failure.take().map_or(Ok(result), Err)
    }
}

/// The inner error says what is wrong with the text.
pub(super) fn parse(cx: Context, text: &str) -> Outcome<Result<Val, String>> {
    cx.meter.spend_on_bytes(text.len())?;
    // The parser copies a string with escapes, and the digits of a long number.
    let _copy = cx.heap.reserve(2 * text.len())?;
    let (conversion, mut parser) = (Conversion::new(cx), serde_json::Deserializer::from_str(text));
    let parsed = cx.heap.with_stack_room(|| conversion.finish(conversion.deserialize(&mut parser)))?;
    Ok(parsed.and_then(|value| parser.end().map(|()| value)).map_err(|error| format!("malformed JSON: {error}")))
}

pub(super) fn write(cx: Context, value: &Val) -> Outcome<Val> {
    let conversion = Conversion::new(cx);
    let mut output = Output { conversion: &conversion, bytes: HeapVec::new(&cx.heap) };
    let nested = Nested { conversion: &conversion, value: value.clone(), depth: 0 };
    let written = cx.heap.with_stack_room(|| conversion.finish(serde_json::to_writer(&mut output, &nested)))?;
    written.map_err(|error| Failure::script(format!("cannot make JSON: {error}")))?;
    Ok(cx.heap.string(files::decode(&output.bytes)?)?)
}

impl<'de> DeserializeSeed<'de> for &Conversion<'_> {
    type Value = Val;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Val, D::Error> {
        self.keep(self.tally(), de::Error::custom)?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &Conversion<'_> {
    type Value = Val;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Val, E> {
        Ok(Val::NULL)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Val, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Val, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Val, E> {
        Ok(i64::try_from(value).map_or(Val::from(value as f64), Val::from))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Val, E> {
        Ok(value.into())
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Val, E> {
        self.keep(self.cx.heap.string(value), E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Val, A::Error> {
        let mut elements = HeapVec::new(&self.cx.heap);
        while let Some(element) = access.next_element_seed(self)? {
            self.keep(elements.push(element), de::Error::custom)?;
        }
        self.keep(self.cx.heap.array(elements.into_iter()), de::Error::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Val, A::Error> {
        let mut map = Map::new(&self.cx.heap);
        while let Some((key, value)) = access.next_entry_seed(self, self)? {
            self.keep(map.insert(&key, value), de::Error::custom)?;
        }
        self.keep(self.cx.heap.map(map), de::Error::custom)
    }
}

struct Output<'a> {
    conversion: &'a Conversion<'a>,
    bytes: HeapVec<u8>,
}

impl io::Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written =
            self.conversion.cx.meter.spend_on_bytes(bytes.len()).and_then(|()| self.bytes.extend_from_slice(bytes));
        self.conversion.keep(written, io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A plain value inside `depth` arrays and objects.
struct Nested<'a> {
    conversion: &'a Conversion<'a>,
    value: Val,
    depth: usize,
}

impl Serialize for Nested<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (conversion, cx) = (self.conversion, self.conversion.cx);
        conversion.keep(conversion.tally(), ser::Error::custom)?;
        let value = &self.value;
        let inner = |value| Self { conversion, value, depth: self.depth + 1 };
        if matches!(value.kind(), Kind::Array | Kind::Map) {
            conversion.keep(document::check_depth(self.depth), ser::Error::custom)?;
        }
        if let Some(array) = value.as_array() {
            return serializer.collect_seq(array.iter().map(inner));
        }
        if let Some(map) = value.as_map() {
            let mut object = serializer.serialize_map(None)?;
            for (key, member) in conversion.keep(maps::entries(cx, &map.borrow()), ser::Error::custom)? {
                object.serialize_entry(&inner(key), &inner(member))?;
            }
            return object.end();
        }
        match value.kind() {
            Kind::Bool => serializer.serialize_bool(value.body() != 0),
            Kind::Int => serializer.serialize_i64(value.body().cast_signed()),
            Kind::Float => serializer.serialize_f64(f64::from_bits(value.body())),
            Kind::String => serializer.serialize_str(value.as_str().unwrap_or_default()),
            _ => serializer.serialize_unit(),
        }
    }
}
