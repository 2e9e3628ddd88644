//! The clock, and times as text. A time is the milliseconds since 1970.

use std::time::SystemTime;

use chrono::{DateTime, NaiveDateTime};

use crate::runtime::context::Context;
use crate::runtime::failure::{Outcome, fail};
use crate::runtime::heap::Val;

const DAY: i64 = 24 * 60 * 60 * 1000;
/// What stands for the parts of a time in a pattern without `%`.
const PLACEHOLDERS: [(&str, &str); 7] =
    [("SSS", "%3f"), ("ss", "%S"), ("mm", "%M"), ("HH", "%H"), ("DD", "%d"), ("MM", "%m"), ("YYYY", "%Y")];

fn present() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}

fn time_or_present(cx: Context, argument: Option<&Val>) -> Outcome<i64> {
    argument.map_or_else(|| Ok(present()), |time| cx.int(time))
}

pub(super) fn now(_: Context, _: &[Val]) -> Outcome<Val> {
    Ok(present().into())
}

pub(super) fn add_days(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (days, time) = (cx.int(&args[1])?, time_or_present(cx, args.get(2))?);
    match days.checked_mul(DAY).and_then(|span| time.checked_add(span)) {
        Some(later) => Ok(later.into()),
        None => fail!("a time {days} days later is out of range"),
    }
}

/// The pattern as `strftime` spells it.
fn with_specifiers(pattern: &str) -> String {
    if pattern.contains('%') {
        return pattern.to_owned();
    }
    let (mut translated, mut rest) = (String::new(), pattern);
    while let Some(first) = rest.chars().next() {
        let plain = &rest[..first.len_utf8()];
        let (spelled, meant) =
            PLACEHOLDERS.into_iter().find(|(name, _)| rest.starts_with(name)).unwrap_or((plain, plain));
        translated.push_str(meant);
        rest = &rest[spelled.len()..];
    }
    translated
}

pub(super) fn format(cx: Context, args: &[Val]) -> Outcome<Val> {
    /// A specifier has two bytes, and none gives more than 40.
    const GROWTH: usize = 20;
    let (pattern, time) = (cx.name_text(&args[1])?, time_or_present(cx, args.get(2))?);
    let Some(date) = DateTime::from_timestamp_millis(time) else { fail!("the time {time} is out of range") };
    cx.meter.spend_on_elements(pattern.len())?;
    let _copy = cx.heap.reserve(2 * GROWTH * pattern.len())?;
    let mut text = String::new();
    if date.format(&with_specifiers(pattern)).write_to(&mut text).is_err() {
        fail!("the pattern of a time has an unknown `%` specifier");
    }
    Ok(cx.heap.string(&text)?)
}

pub(super) fn parse(cx: Context, args: &[Val]) -> Outcome<Val> {
    let text = cx.scanned(&args[1])?;
    if let Ok(date) = DateTime::parse_from_rfc3339(text) {
        return Ok(date.timestamp_millis().into());
    }
    match NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S") {
        Ok(date) => Ok(date.and_utc().timestamp_millis().into()),
        Err(_) => Ok(Val::NULL),
    }
}
