//! `TOMLBox`, a document as those of `json` are.

use toml::de::{DeTable, DeValue};

use super::json;
use super::json_text::MAX_DEPTH;
use crate::link::Kind;
use crate::runtime::context::Context;
use crate::runtime::failure::{Failure, Outcome, RuntimeErrorKind, fail};
use crate::runtime::heap::{Map, Val};

/// What the parser may take outside the heap for each byte of text.
const BYTES_PER_BYTE: usize = 192;
/// The same for each character that may open a table or an array, in memory and again on the stack.
const BYTES_PER_LEVEL: usize = 2 << 10;
/// The parser limits brackets and the parts of a key to 80 each, and one may stand within the other.
const MAX_LEVELS: usize = 82 * 82;

pub(super) fn new(cx: Context, _: &[Val]) -> Outcome<Val> {
    json::document(cx, Kind::Toml, cx.heap.map(Map::new(&cx.heap))?)
}

pub(super) fn parse(cx: Context, args: &[Val]) -> Outcome<Val> {
    let text = cx.str(&args[1])?;
    cx.meter.spend_on_elements(text.len())?;
    let levels = memchr::memchr3_iter(b'.', b'[', b'{', text.as_bytes()).count();
    let stack = (256 << 10) + BYTES_PER_LEVEL * levels.min(MAX_LEVELS);
    let tree = BYTES_PER_BYTE.saturating_mul(text.len()).saturating_add(BYTES_PER_LEVEL.saturating_mul(levels));
    let _working_space = cx.heap.reserve(tree.saturating_add(stack))?;
    let parsed = match stacker::maybe_grow(stack, stack, || read(cx, text)) {
        Ok(contents) => Ok(contents),
        Err(failure) if failure.kind == RuntimeErrorKind::Script => Err(format!("malformed TOML: {}", failure.message)),
        Err(failure) => return Err(failure),
    };
    let is_well_formed = parsed.is_ok();
    json::load(cx, &args[0], parsed)?;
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
    let mut found = json::contents(&args[0]);
    for key in cx.name_text(&args[1])?.split_terminator('.') {
        found = json::part(cx, &found, &cx.heap.string(key)?)?.unwrap_or_default();
    }
    json::copy(cx, &found)
}
