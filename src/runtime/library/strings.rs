//! The methods of strings. Positions count characters.

use std::ops::Range;

use crate::base::BinaryOp;
use crate::runtime::context::Context;
use crate::runtime::failure::{Outcome, Stop, fail};
use crate::runtime::heap::{Text, TextBuilder, Val};
use crate::runtime::meter::Meter;

/// The position of `needle` at or after `from`, or -1.
#[inline]
pub(in crate::runtime) fn find(meter: &Meter, text: Text<'_>, needle: &[u8], from: usize) -> Result<i64, Stop> {
    /// Up to this far, a plain loop beats setting up a vector search.
    const NEAR: usize = 16;
    let start = text.byte_of(from);
    let rest = &text.as_str().as_bytes()[start..];
    let found = match needle {
        [] => (from <= text.len()).then_some(0),
        [byte] if rest.len() <= NEAR => rest.iter().position(|other| other == byte),
        _ => find_far(meter, rest, needle)?,
    };
    Ok(found.map_or(-1, |offset| text.position_of(start + offset) as i64))
}

#[inline(never)]
fn find_far(meter: &Meter, haystack: &[u8], needle: &[u8]) -> Result<Option<usize>, Stop> {
    let found = match needle {
        [byte] => memchr::memchr(*byte, haystack),
        _ if needle.len() > haystack.len() => return Ok(None),
        _ => memchr::memmem::find(haystack, needle),
    };
    meter.spend_on_bytes(found.map_or(haystack.len(), |offset| offset + needle.len()))?;
    Ok(found)
}

/// A position, from an integer, its digits or `null`. A negative one is the start.
fn position(cx: Context, argument: &Val) -> Outcome<usize> {
    let position = match argument.as_int() {
        None if argument.is_null() => Some(0),
        None if argument.as_text().is_some() => cx.scanned(argument)?.trim().parse().ok(),
        position => position,
    };
    let position = position.ok_or_else(|| cx.expected("an integer", argument))?;
    Ok(usize::try_from(position.max(0)).unwrap_or(usize::MAX))
}

fn position_or(cx: Context, argument: Option<&Val>, default: usize) -> Outcome<usize> {
    argument.map_or(Ok(default), |argument| position(cx, argument))
}

/// Where a part that was cut out of `whole` stands in it.
fn place_of(part: &str, whole: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

pub(super) fn length(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.text(&args[0])?.len().into())
}

pub(super) fn is_empty(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.str(&args[0])?.is_empty().into())
}

pub(super) fn substring(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (text, from) = (cx.text(&args[0])?, position(cx, &args[1])?);
    Ok(match args.get(2) {
        Some(to) => text.slice(&cx.heap, from, position(cx, to)?)?,
        None => text.part(&cx.heap, text.byte_of(from)..text.as_str().len())?,
    })
}

pub(super) fn char_at(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.text(&args[0])?.char(usize::try_from(cx.int(&args[1])?).unwrap_or(usize::MAX)))
}

pub(super) fn code_point_at(cx: Context, args: &[Val]) -> Outcome<Val> {
    let character = cx.str(&char_at(cx, args)?)?.chars().next();
    Ok(character.map_or(Val::NULL, |character| i64::from(u32::from(character)).into()))
}

pub(super) fn from_code_point(cx: Context, args: &[Val]) -> Outcome<Val> {
    let code = cx.int(&args[0])?;
    let Some(character) = u32::try_from(code).ok().and_then(char::from_u32) else {
        fail!("no character has the code point {code}")
    };
    Ok(cx.heap.string(character.encode_utf8(&mut [0; 4]))?)
}

pub(super) fn index_of(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(find(&cx.meter, cx.text(&args[0])?, cx.str(&args[1])?.as_bytes(), position_or(cx, args.get(2), 0)?)?.into())
}

pub(super) fn last_index_of(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (text, needle) = (cx.text(&args[0])?, cx.scanned(&args[1])?);
    let bytes = text.as_str().as_bytes();
    let end = (text.byte_of(position_or(cx, args.get(2), usize::MAX)?) + needle.len()).min(bytes.len());
    let found = memchr::memmem::rfind(&bytes[..end], needle.as_bytes());
    cx.meter.spend_on_bytes(end - found.unwrap_or(0))?;
    Ok(found.map_or(-1, |at| text.position_of(at) as i64).into())
}

pub(super) fn contains(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok((find(&cx.meter, cx.text(&args[0])?, cx.str(&args[1])?.as_bytes(), 0)? >= 0).into())
}

pub(super) fn starts_with(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.str(&args[0])?.starts_with(cx.scanned(&args[1])?).into())
}

pub(super) fn ends_with(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.str(&args[0])?.ends_with(cx.scanned(&args[1])?).into())
}

pub(super) fn concat(cx: Context, args: &[Val]) -> Outcome<Val> {
    cx.binary(BinaryOp::Add, &args[0], &args[1])
}

pub(super) fn replace(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (text, from, to) = (cx.scanned(&args[0])?, cx.scanned(&args[1])?, cx.str(&args[2])?);
    let mut matches = text.match_indices(from).peekable();
    if matches.peek().is_none() {
        return Ok(args[0].clone());
    }
    let (mut result, mut copied, mut count) = (TextBuilder::with_capacity(&cx.heap, text.len())?, 0, 0);
    for (at, _) in matches {
        cx.meter.tally(&mut count)?;
        result.push(&text[copied..at])?;
        result.push(to)?;
        copied = at + from.len();
    }
    result.push(&text[copied..])?;
    Ok(result.finish()?)
}

/// An empty separator splits into characters.
pub(super) fn split(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (text, whole, separator) = (cx.text(&args[0])?, cx.scanned(&args[0])?, cx.scanned(&args[1])?);
    let part = |part| text.part(&cx.heap, place_of(part, whole));
    match separator.as_bytes() {
        [] => cx.strings(whole.split_inclusive(|_| true).map(part)),
        &[byte] => cx.strings(whole.split(char::from(byte)).map(part)),
        _ => cx.strings(whole.split(separator).map(part)),
    }
}

pub(super) fn trim(cx: Context, args: &[Val]) -> Outcome<Val> {
    let text = cx.text(&args[0])?;
    let kept = text.as_str().trim();
    cx.meter.spend_on_bytes(text.as_str().len() - kept.len())?;
    Ok(text.part(&cx.heap, place_of(kept, text.as_str()))?)
}

/// The case of a letter may depend on those around it, so the standard library converts the text as a whole.
fn convert(cx: Context, text: &Val, conversion: fn(&str) -> String) -> Outcome<Val> {
    let text = cx.scanned(text)?;
    // No character's other case takes more than three times its bytes, and a short text needs no account.
    let most = if text.is_ascii() { text.len() } else { 4 * text.len() };
    let _copy = if most > 1024 { Some(cx.heap.reserve(most)?) } else { None };
    Ok(cx.heap.string(&conversion(text))?)
}

pub(super) fn to_upper(cx: Context, args: &[Val]) -> Outcome<Val> {
    convert(cx, &args[0], str::to_uppercase)
}

pub(super) fn to_lower(cx: Context, args: &[Val]) -> Outcome<Val> {
    convert(cx, &args[0], str::to_lowercase)
}

/// So many copies of a piece, between two texts.
fn repeated(cx: Context, before: &str, piece: &str, times: usize, after: [&str; 2]) -> Outcome<Val> {
    let times = if piece.is_empty() { 0 } else { times };
    let bytes = piece.len().saturating_mul(times).saturating_add(before.len() + after[0].len() + after[1].len());
    let (mut result, mut count) = (TextBuilder::with_capacity(&cx.heap, bytes)?, 0);
    result.push(before)?;
    for _ in 0..times {
        cx.meter.tally(&mut count)?;
        result.push(piece)?;
    }
    after.into_iter().try_for_each(|text| result.push(text))?;
    Ok(result.finish()?)
}

pub(super) fn repeat(cx: Context, args: &[Val]) -> Outcome<Val> {
    repeated(cx, "", cx.str(&args[0])?, cx.count(&args[1])?, ["", ""])
}

/// Pads the receiver, which is one of the two texts. The last copy of the filler is cut to fit.
fn pad(cx: Context, args: &[Val], before: &str, after: &str) -> Outcome<Val> {
    let space = cx.heap.string(" ")?;
    let filler = cx.text(args.get(2).unwrap_or(&space))?;
    let missing = usize::try_from(cx.int(&args[1])?).unwrap_or(0).saturating_sub(cx.text(&args[0])?.len());
    if missing == 0 || filler.len() == 0 {
        return Ok(args[0].clone());
    }
    let cut = &filler.as_str()[..filler.byte_of(missing % filler.len())];
    repeated(cx, before, filler.as_str(), missing / filler.len(), [cut, after])
}

pub(super) fn pad_start(cx: Context, args: &[Val]) -> Outcome<Val> {
    pad(cx, args, "", cx.str(&args[0])?)
}

pub(super) fn pad_end(cx: Context, args: &[Val]) -> Outcome<Val> {
    pad(cx, args, cx.str(&args[0])?, "")
}

/// A string that spells no 64-bit integer gives `null`.
pub(super) fn to_integer(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.scanned(&args[0])?.trim().parse::<i64>().map(Val::from).unwrap_or_default())
}

/// A string that spells no finite number gives `null`.
pub(super) fn to_float(cx: Context, args: &[Val]) -> Outcome<Val> {
    let number = cx.scanned(&args[0])?.trim().parse::<f64>().ok();
    Ok(number.filter(|number| number.is_finite()).map(Val::from).unwrap_or_default())
}
