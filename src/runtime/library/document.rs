//! What `JSONBox`, `JsonNodeBox` and `TOMLBox` are made of.
//!
//! A document keeps its contents as *plain values*: `null`, booleans, numbers, strings, arrays and maps. Its arrays
//! and maps never reach the program, which gets copies.

use super::maps;
use crate::link::{BoxId, Kind, short_name};
use crate::runtime::context::Context;
use crate::runtime::failure::{Outcome, fail};
use crate::runtime::heap::{Map, Object, Val};

/// How many arrays and maps may be open at once. It is the most that `serde_json` reads.
pub(super) const MAX_DEPTH: usize = 127;

// The slots of a document.
const CONTENTS: usize = 0;
const ERROR: usize = 1;

fn object(document: &Val) -> &Object {
    document.as_document().expect("the value's kind chose this function")
}

pub(super) fn new(cx: Context, kind: Kind, contents: Val) -> Outcome<Val> {
    let slots = [contents, cx.heap.string("")?];
    Ok(cx.heap.object(kind, 0, slots.len() as u32, |slot| slots[slot].clone())?)
}

pub(super) fn contents(document: &Val) -> Val {
    object(document).slots()[CONTENTS].get()
}

pub(super) fn error(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok(object(&args[0]).slots()[ERROR].get())
}

/// Gives a document what a parser made of a text.
pub(super) fn load(cx: Context, document: &Val, parsed: Result<Val, String>) -> Outcome<()> {
    let error = cx.heap.string(parsed.as_ref().err().map_or("", String::as_str))?;
    object(document).slots()[CONTENTS].set(parsed.unwrap_or_default());
    object(document).slots()[ERROR].set(error);
    Ok(())
}

pub(super) fn checked_key<'v>(cx: Context, key: &'v Val) -> Outcome<&'v Val> {
    cx.meter.spend_on_bytes(key.as_str().map_or(0, str::len))?;
    if Map::is_key(key) { Ok(key) } else { Err(cx.expected("a string or an integer", key)) }
}

/// A member of an object, or an element of an array, whose index may be digits.
pub(super) fn part(cx: Context, whole: &Val, key: &Val) -> Outcome<Option<Val>> {
    let key = checked_key(cx, key)?;
    if let Some(map) = whole.as_map() {
        return Ok(map.borrow().get(key).cloned());
    }
    let index = key.as_int().or_else(|| key.as_str()?.parse().ok()).and_then(|index| usize::try_from(index).ok());
    Ok(whole.as_array().zip(index).and_then(|(array, index)| array.get(index)))
}

/// Checks that an array or a map may stand inside so many others.
pub(super) fn check_depth(depth: usize) -> Outcome<()> {
    if depth >= MAX_DEPTH {
        fail!("cannot make JSON: the value contains itself, or is nested more than {MAX_DEPTH} deep");
    }
    Ok(())
}

/// A plain value that shares no array or map with this one.
pub(super) fn copy(cx: Context, value: &Val) -> Outcome<Val> {
    Copier { cx, copied: 0 }.value(value, 0)
}

struct Copier<'a> {
    cx: Context<'a>,
    copied: usize,
}

impl Copier<'_> {
    fn value(&mut self, value: &Val, depth: usize) -> Outcome<Val> {
        let cx = self.cx;
        cx.meter.tally(&mut self.copied)?;
        match value.kind() {
            Kind::Null | Kind::Bool | Kind::Int | Kind::Float | Kind::String => Ok(value.clone()),
            Kind::Json | Kind::JsonNode | Kind::Toml => self.value(&contents(value), depth),
            _ => {
                check_depth(depth)?;
                cx.heap.with_stack_room(|| self.container(value, depth + 1))
            }
        }
    }

    /// `depth` is that of its parts.
    fn container(&mut self, value: &Val, depth: usize) -> Outcome<Val> {
        if let Some(array) = value.as_array() {
            return self.array(array.iter(), depth);
        }
        if let Some(map) = value.as_map() {
            let mut copy = Map::new(&self.cx.heap);
            for (key, member) in maps::entries(self.cx, &map.borrow())? {
                copy.insert(&key, self.value(&member, depth)?)?;
            }
            return Ok(self.cx.heap.map(copy)?);
        }
        match (value.kind(), value.as_object()) {
            (Kind::Record, Some(record)) => self.fields(record, depth),
            (Kind::Variant, Some(variant)) => self.variant(variant, variant.class(), depth),
            _ => fail!("cannot make JSON: it has no form for {}", self.cx.describe(value)),
        }
    }

    fn array(&mut self, elements: impl Iterator<Item = Val>, depth: usize) -> Outcome<Val> {
        let cx = self.cx;
        let copy = cx.heap.array_with_room(elements.size_hint().0)?;
        for element in elements {
            cx.array(&copy)?.push(&cx.heap, self.value(&element, depth)?)?;
        }
        Ok(copy)
    }

    fn fields(&mut self, object: &Object, depth: usize) -> Outcome<Val> {
        let cx = self.cx;
        let mut copy = Map::new(&cx.heap);
        for (member, field) in cx.program().boxes.members_of(object.class()).iter().zip(object.slots()) {
            copy.insert(&cx.heap.string(&cx.program().names[member.name])?, self.value(&field.get(), depth)?)?;
        }
        Ok(cx.heap.map(copy)?)
    }

    /// It takes the form that serde gives an enum.
    fn variant(&mut self, variant: &Object, id: BoxId, depth: usize) -> Outcome<Val> {
        let cx = self.cx;
        let name = cx.program().box_name(id);
        let tag = cx.heap.string(short_name(name))?;
        let payload = match (name, variant.slots()) {
            ("Option::None", []) => return Ok(Val::NULL),
            ("Option::Some", [only]) => return self.value(&only.get(), depth),
            (_, []) => return Ok(tag),
            _ if cx.has_named_fields(id) => self.fields(variant, depth + 1)?,
            (_, [only]) => self.value(&only.get(), depth)?,
            (_, several) => self.array(several.iter().map(|field| field.get()), depth + 1)?,
        };
        maps::map_of(cx, &[tag, payload])
    }
}
