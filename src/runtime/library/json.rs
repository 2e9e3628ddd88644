//! `JSONBox` and `JsonNodeBox`, and what `TOMLBox` shares with them.
//!
//! A document keeps its contents as plain values. Its arrays and maps never reach the program, which gets copies.

use super::{json_text, maps};
use crate::link::Kind;
use crate::runtime::context::Context;
use crate::runtime::equality::equal;
use crate::runtime::failure::{Failure, Outcome, fail};
use crate::runtime::heap::{Map, Object, Val};

// The slots of a document.
const CONTENTS: usize = 0;
const ERROR: usize = 1;

fn object(document: &Val) -> &Object {
    document.as_document().expect("the value's kind chose this function")
}

pub(super) fn contents(document: &Val) -> Val {
    object(document).slots()[CONTENTS].get()
}

pub(super) fn document(cx: Context, kind: Kind, contents: Val) -> Outcome<Val> {
    let slots = [contents, cx.heap.string("")?];
    Ok(cx.heap.object(kind, 0, slots.len() as u32, |slot| slots[slot].clone())?)
}

/// Gives a document what a parser made of a text.
pub(super) fn load(cx: Context, document: &Val, parsed: Result<Val, String>) -> Outcome<()> {
    let error = cx.heap.string(parsed.as_ref().err().map_or("", String::as_str))?;
    object(document).slots()[CONTENTS].set(parsed.unwrap_or_default());
    object(document).slots()[ERROR].set(error);
    Ok(())
}

pub(in crate::runtime) fn text_of_document(cx: Context, document: &Val) -> Outcome<Val> {
    json_text::write(cx, &contents(document))
}

/// A copy that shares no array or map with the value, and holds only what JSON can.
pub(super) fn copy(cx: Context, value: &Val) -> Outcome<Val> {
    if matches!(value.kind(), Kind::Null | Kind::Bool | Kind::Int | Kind::Float | Kind::String) {
        return Ok(value.clone());
    }
    json_text::parse(cx, cx.str(&json_text::write(cx, value)?)?)?.map_err(Failure::script)
}

fn checked_key<'v>(cx: Context, key: &'v Val) -> Outcome<&'v Val> {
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

pub(super) fn new(cx: Context, args: &[Val]) -> Outcome<Val> {
    let text = args.first().map_or(Ok("{}"), |text| cx.str(text))?;
    document(cx, Kind::Json, json_text::parse(cx, text)?.map_err(Failure::script)?)
}

pub(super) fn parse(cx: Context, args: &[Val]) -> Outcome<Val> {
    load(cx, &args[0], json_text::parse(cx, cx.str(&args[1])?)?)?;
    Ok(args[0].clone())
}

pub(super) fn error(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok(object(&args[0]).slots()[ERROR].get())
}

pub(super) fn root(cx: Context, args: &[Val]) -> Outcome<Val> {
    document(cx, Kind::JsonNode, contents(&args[0]))
}

pub(super) fn get(cx: Context, args: &[Val]) -> Outcome<Val> {
    copy(cx, &part(cx, &contents(&args[0]), &args[1])?.unwrap_or_default())
}

pub(super) fn has(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(part(cx, &contents(&args[0]), &args[1])?.is_some().into())
}

pub(super) fn set(cx: Context, args: &[Val]) -> Outcome<Val> {
    let whole = contents(&args[0]);
    let Some(map) = whole.as_map() else { fail!("cannot set a member: this `JSONBox` holds no object") };
    let (key, member) = (checked_key(cx, &args[1])?, copy(cx, &args[2])?);
    map.borrow_mut().insert(key, member)?;
    Ok(Val::NULL)
}

pub(super) fn equals(cx: Context, args: &[Val]) -> Outcome<Val> {
    if !args[1].is(Kind::Json) {
        return Ok(false.into());
    }
    Ok(equal(&cx, &text_of_document(cx, &args[0])?, &text_of_document(cx, &args[1])?)?.into())
}

pub(super) fn stringify(cx: Context, args: &[Val]) -> Outcome<Val> {
    text_of_document(cx, &args[0])
}

pub(super) fn keys(cx: Context, args: &[Val]) -> Outcome<Val> {
    let whole = contents(&args[0]);
    if whole.is(Kind::Map) { maps::keys(cx, &[whole]) } else { Ok(cx.heap.array_with_room(0)?) }
}

pub(super) fn to_value(cx: Context, args: &[Val]) -> Outcome<Val> {
    copy(cx, &contents(&args[0]))
}

pub(super) fn kind(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.heap.string(match contents(&args[0]).kind() {
        Kind::Bool => "bool",
        Kind::Int => "int",
        Kind::Float => "real",
        Kind::String => "string",
        Kind::Array => "array",
        Kind::Map => "object",
        _ => "null",
    })?)
}

pub(super) fn child(cx: Context, args: &[Val]) -> Outcome<Val> {
    document(cx, Kind::JsonNode, part(cx, &contents(&args[0]), &args[1])?.unwrap_or_default())
}

pub(super) fn size(_: Context, args: &[Val]) -> Outcome<Val> {
    let whole = contents(&args[0]);
    let members = whole.as_map().map_or(0, |map| map.borrow().len());
    Ok(whole.as_array().map_or(members, |array| array.len()).into())
}

/// What a node is, or has as its member `value`, if that is of the fallback's kind.
fn scalar_or(cx: Context, node: &Val, fallback: Val) -> Outcome<Val> {
    let whole = contents(node);
    let found = part(cx, &whole, &cx.heap.string("value")?)?.unwrap_or(whole);
    Ok(if found.kind() == fallback.kind() { found } else { fallback })
}

pub(super) fn as_string(cx: Context, args: &[Val]) -> Outcome<Val> {
    scalar_or(cx, &args[0], cx.heap.string("")?)
}

pub(super) fn as_int(cx: Context, args: &[Val]) -> Outcome<Val> {
    scalar_or(cx, &args[0], 0_i64.into())
}

pub(super) fn as_bool(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok((contents(&args[0]).as_bool() == Some(true)).into())
}
