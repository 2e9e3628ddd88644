//! `JSONBox` and `JsonNodeBox`, and the methods that `TOMLBox` shares with them.

use super::document::{self, checked_key, contents, copy, load, part};
use super::{json_text, maps};
use crate::link::Kind;
use crate::runtime::context::Context;
use crate::runtime::equality::equal;
use crate::runtime::failure::{Failure, Outcome, fail};
use crate::runtime::heap::Val;

pub(in crate::runtime) fn text_of_document(cx: Context, document: &Val) -> Outcome<Val> {
    json_text::write(cx, &contents(document))
}

pub(super) fn new(cx: Context, args: &[Val]) -> Outcome<Val> {
    let contents = match args.first() {
        None => maps::map_of(cx, &[])?,
        Some(text) if let Some(text) = text.as_str() => json_text::parse(cx, text)?.map_err(Failure::script)?,
        Some(value) => copy(cx, value)?,
    };
    document::new(cx, Kind::Json, contents)
}

pub(super) fn parse(cx: Context, args: &[Val]) -> Outcome<Val> {
    load(cx, &args[0], json_text::parse(cx, cx.str(&args[1])?)?)?;
    Ok(args[0].clone())
}

pub(super) fn root(cx: Context, args: &[Val]) -> Outcome<Val> {
    document::new(cx, Kind::JsonNode, contents(&args[0]))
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
    document::new(cx, Kind::JsonNode, part(cx, &contents(&args[0]), &args[1])?.unwrap_or_default())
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
