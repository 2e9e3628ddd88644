//! The methods of strings. Positions count characters.

use super::{Builtin, builtin, numbers};
use crate::vm::error::Outcome;
use crate::vm::machine::Machine;
use crate::vm::value::{Text, Val};

pub(super) static STRING: &[Builtin] = &[
    builtin(&["length", "len", "size"], 0..=0, |vm, args| Ok(vm.text(&args[0])?.len().into())),
    builtin(&["isEmpty"], 0..=0, |vm, args| Ok(vm.str(&args[0])?.is_empty().into())),
    builtin(&["substring", "substr"], 1..=2, substring),
    builtin(&["charAt"], 1..=1, char_at),
    builtin(&["indexOf", "find"], 1..=2, index_of),
    builtin(&["lastIndexOf"], 1..=2, last_index_of),
    builtin(&["contains"], 1..=1, |vm, args| Ok(vm.str(&args[0])?.contains(vm.str(&args[1])?).into())),
    builtin(&["startsWith"], 1..=1, |vm, args| Ok(vm.str(&args[0])?.starts_with(vm.str(&args[1])?).into())),
    builtin(&["endsWith"], 1..=1, |vm, args| Ok(vm.str(&args[0])?.ends_with(vm.str(&args[1])?).into())),
    builtin(&["equals"], 1..=1, |_, args| Ok((args[0].as_str() == args[1].as_str()).into())),
    builtin(&["concat"], 1..=1, |vm, args| vm.concat(&args[0], &args[1])),
    builtin(&["replace"], 2..=2, replace),
    builtin(&["split"], 1..=1, split),
    builtin(&["trim"], 0..=0, |vm, args| vm.string(vm.str(&args[0])?.trim())),
    builtin(&["toUpper", "toUpperCase"], 0..=0, |vm, args| vm.string(&vm.str(&args[0])?.to_uppercase())),
    builtin(&["toLower", "toLowerCase"], 0..=0, |vm, args| vm.string(&vm.str(&args[0])?.to_lowercase())),
    builtin(&["toInteger"], 0..=0, numbers::to_integer),
    builtin(&["toFloat"], 0..=0, numbers::to_float),
];

/// The position of `needle` at or after `from`, or -1.
#[inline]
pub(in crate::vm) fn find(text: Text<'_>, needle: &[u8], from: usize) -> i64 {
    /// Up to this far, a plain loop beats setting up a vector search.
    const NEAR: usize = 16;
    let start = text.byte_of(from);
    let rest = &text.as_str().as_bytes()[start..];
    let found = match needle {
        [] => (from <= text.len()).then_some(0),
        [byte] if rest.len() <= NEAR => rest.iter().position(|other| other == byte),
        [byte] => memchr::memchr(*byte, rest),
        _ => find_bytes(rest, needle),
    };
    found.map_or(-1, |offset| text.position_of(start + offset) as i64)
}

#[inline(never)]
fn find_bytes(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    memchr::memmem::find(haystack, needle)
}

/// A position, from an integer, its digits or `null`. A negative one is the start.
fn position(vm: &Machine<'_>, argument: &Val) -> Outcome<usize> {
    let spelled = || argument.as_str().map_or(argument.is_null().then_some(0), |text| text.trim().parse().ok());
    let position = argument.as_int().or_else(spelled).ok_or_else(|| vm.expected("an integer", argument))?;
    Ok(usize::try_from(position.max(0)).unwrap_or(usize::MAX))
}

fn position_or(vm: &Machine<'_>, argument: Option<&Val>, default: usize) -> Outcome<usize> {
    argument.map_or(Ok(default), |argument| position(vm, argument))
}

fn substring(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    let text = vm.text(&args[0])?;
    let bytes = text.as_str().len();
    let (from, to) = (position(vm, &args[1])?.min(bytes), position_or(vm, args.get(2), bytes)?.min(bytes));
    vm.reserve(to.saturating_sub(from))?;
    Ok(text.slice(from, to))
}

fn char_at(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    let text = vm.text(&args[0])?;
    Ok(usize::try_from(vm.int(&args[1])?).map_or_else(|_| "".into(), |at| text.char(at)))
}

fn index_of(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    Ok(find(vm.text(&args[0])?, vm.str(&args[1])?.as_bytes(), position_or(vm, args.get(2), 0)?).into())
}

fn last_index_of(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    let (text, needle) = (vm.text(&args[0])?, vm.str(&args[1])?);
    let bytes = text.as_str().as_bytes();
    let end = (text.byte_of(position_or(vm, args.get(2), usize::MAX)?) + needle.len()).min(bytes.len());
    Ok(memchr::memmem::rfind(&bytes[..end], needle.as_bytes()).map_or(-1, |at| text.position_of(at) as i64).into())
}

fn replace(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    let (text, from, to) = (vm.str(&args[0])?, vm.str(&args[1])?, vm.str(&args[2])?);
    let growth = match to.len().saturating_sub(from.len()) {
        0 => 0,
        each => text.matches(from).count().saturating_mul(each),
    };
    vm.reserve_string(text.len().saturating_add(growth))?;
    Ok(text.replace(from, to).as_str().into())
}

/// An empty separator splits into characters.
fn split(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    let (text, separator) = (vm.str(&args[0])?, vm.str(&args[1])?);
    let mut parts = Vec::new();
    let mut add = |part: &str| {
        if parts.len() == parts.capacity() {
            vm.reserve(2 * size_of_val(&parts[..]) + if parts.is_empty() { text.len() } else { 0 })?;
        }
        parts.push(Val::from(part));
        Outcome::Ok(())
    };
    match separator.as_bytes() {
        [] => text.split_inclusive(|_| true).try_for_each(&mut add)?,
        &[byte] => text.split(char::from(byte)).try_for_each(&mut add)?,
        _ => text.split(separator).try_for_each(&mut add)?,
    }
    Ok(vm.world.heap.array(parts))
}
