//! Promoted character tests and skips. Each gives up on operands that it does not expect, and never fails.

use super::heap::{Text, Val};
use super::meter::Meter;
use crate::joinir::Probe;

/// The ASCII character at an index, or with a `null` index, the one that is the whole text.
#[inline(always)]
pub(crate) fn char_at(text: &Val, index: &Val) -> Option<u8> {
    match index.as_int() {
        Some(index) => tail(text.as_text()?, index).first().copied().filter(u8::is_ascii),
        None => text.as_ascii_char().filter(|_| index.is_null()),
    }
}

/// The bytes from a position on. A negative one has none.
#[inline(always)]
fn tail(text: Text<'_>, position: i64) -> &[u8] {
    text.as_str().as_bytes().get(text.byte_of(usize::try_from(position).unwrap_or(usize::MAX))..).unwrap_or_default()
}

/// The result of a probe on the operands that `operand` gives by their index.
#[inline(never)]
pub(crate) fn run<'a>(meter: &Meter, probe: Probe, operand: impl Fn(usize) -> Option<&'a Val>) -> Option<Val> {
    on_char(meter, probe, char_at(operand(0)?, operand(1)?)?, |index| operand(index + 2))
}

#[inline(always)]
fn on_char<'a>(meter: &Meter, probe: Probe, char: u8, rest: impl Fn(usize) -> Option<&'a Val>) -> Option<Val> {
    let find = || {
        let (haystack, from) = (rest(0)?.as_text()?, rest(1)?);
        let from = if from.is_null() { 0 } else { usize::try_from(from.as_int()?).ok()? };
        super::library::find(meter, haystack, &[char], from).ok()
    };
    Some(match probe {
        Probe::InSet => rest(0)?.as_str()?.as_bytes().contains(&char).into(),
        Probe::Compare(op) => op.holds(char.cmp(&char_at(rest(0)?, rest(1)?)?)).into(),
        Probe::Find => find()?.into(),
        Probe::FindCompare(op) => op.holds(find()?.cmp(&rest(2)?.as_int()?)).into(),
    })
}

/// A probe's result for each character, if `rest` gives the operands after the character.
pub(crate) fn tabulate<'a>(probe: Probe, rest: impl Fn(usize) -> Option<&'a Val>) -> Option<[i16; 256]> {
    /// Longer haystacks are searched when the probe runs, which keeps code generation linear.
    const MAX_BYTES: usize = 256;
    let constant = |index| rest(index).filter(|value| value.as_str().is_none_or(|text| text.len() <= MAX_BYTES));
    let meter = Meter::default();
    let mut results = [0; 256];
    for char in 0..128 {
        results[usize::from(char)] = on_char(&meter, probe, char, constant)?.body() as i16;
    }
    Some(results)
}

/// The position after the run of characters that have a result in `table`.
#[inline(always)]
pub(crate) fn skip_set(meter: &Meter, [position, limit, text, offset]: [&Val; 4], table: &[i16; 256]) -> Option<Val> {
    let (position, bytes) = (position.as_int()?, run_of(position, limit, text, offset)?);
    let len = bytes.iter().position(|&byte| table[usize::from(byte)] == 0).unwrap_or(bytes.len());
    meter.spend_on_run(len);
    Some(position.checked_add(len as i64)?.into())
}

/// The bytes that a skip may pass. It stops at the first that is not ASCII, so each counts as a character.
#[inline(always)]
fn run_of<'a>(position: &Val, limit: &Val, text: &'a Val, offset: &Val) -> Option<&'a [u8]> {
    let position = position.as_int()?;
    let limit = limit.as_int()?;
    let bytes = tail(text.as_text()?, position.checked_add(offset.as_int()?)?);
    Some(&bytes[..bytes.len().min(usize::try_from(limit.saturating_sub(position)).ok()?)])
}
