//! `TOMLBox`.

use std::borrow::Cow;

use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_parser::Source;

use super::document::{self, MAX_DEPTH};
use super::toml_cost::{self, Cost};
use crate::link::Kind;
use crate::runtime::context::Context;
use crate::runtime::failure::{Failure, Outcome, RuntimeErrorKind, fail};
use crate::runtime::heap::{Map, Val};

pub(super) fn new(cx: Context, _: &[Val]) -> Outcome<Val> {
    document::new(cx, Kind::Toml, cx.heap.map(Map::new(&cx.heap))?)
}

pub(super) fn parse(cx: Context, args: &[Val]) -> Outcome<Val> {
    let text = cx.str(&args[1])?;
    cx.meter.spend_on_elements(text.len())?;
    let Cost { memory, stack } = toml_cost::of(text);
    let _working_space = cx.heap.reserve(memory.saturating_add(stack))?;
    let parsed = match stacker::maybe_grow(stack, stack, || read(cx, text)) {
        Ok(contents) => Ok(contents),
        Err(failure) if failure.kind == RuntimeErrorKind::Script => Err(format!("malformed TOML: {}", failure.message)),
        Err(failure) => return Err(failure),
    };
    let is_well_formed = parsed.is_ok();
    document::load(cx, &args[0], parsed)?;
    Ok(is_well_formed.into())
}

fn read(cx: Context, text: &str) -> Outcome<Val> {
    let table = DeTable::parse(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        Failure::script(format!("{} at line {}", error.message(), before.matches('\n').count() + 1))
    })?;
    convert(cx, &DeValue::Table(table.into_inner()), 0)
}

fn convert(cx: Context, value: &DeValue, depth: usize) -> Outcome<Val> {
    let out_of_range = || Failure::script("a number is out of range");
    Ok(match value {
        DeValue::Boolean(truth) => (*truth).into(),
        DeValue::Integer(int) => i64::from_str_radix(int.as_str(), int.radix()).map_err(|_| out_of_range())?.into(),
        DeValue::Float(float) => float.as_str().parse::<f64>().map_err(|_| out_of_range())?.into(),
        DeValue::String(text) => cx.heap.string(text)?,
        DeValue::Datetime(time) => cx.heap.string(&time.to_string())?,
        _ if depth == MAX_DEPTH => fail!("it is nested more than {MAX_DEPTH} deep"),
        DeValue::Array(elements) => {
            let array = cx.heap.array_with_room(elements.len())?;
            for element in elements.iter() {
                cx.array(&array)?.push(&cx.heap, convert(cx, element.get_ref(), depth + 1)?)?;
            }
            array
        }
        DeValue::Table(members) => {
            let mut map = Map::new(&cx.heap);
            for (key, member) in members {
                map.insert(&cx.heap.string(key.get_ref())?, convert(cx, member.get_ref(), depth + 1)?)?;
            }
            cx.heap.map(map)?
        }
    })
}

/// The empty path leads to the whole document.
pub(super) fn get(cx: Context, args: &[Val]) -> Outcome<Val> {
    let mut found = document::contents(&args[0]);
    let mut path = cx.name_text(&args[1])?;
    cx.meter.spend_on_elements(path.len())?;
    while !path.is_empty() && !found.is_null() {
        let (key, rest) = first_key(path);
        found = document::part(cx, &found, &cx.heap.string(&key)?)?.unwrap_or_default();
        path = rest;
    }
    document::copy(cx, &found)
}

/// The first key of a path, and the rest. A key may be quoted as in TOML, but has to be only if it has a dot.
fn first_key(path: &str) -> (Cow<'_, str>, &str) {
    if let Some(token) = Source::new(path).lex().next()
        && let (quoted, rest) = path.split_at(token.span().end())
        && (rest.is_empty() || rest.starts_with('.'))
        && let Ok(DeValue::String(key)) = DeValue::parse(quoted).map(Spanned::into_inner)
    {
        return (key, rest.strip_prefix('.').unwrap_or(rest));
    }
    let (key, rest) = path.split_once('.').unwrap_or((path, ""));
    (key.into(), rest)
}
