//! Printing, and reading lines.

use std::io;

use super::files;
use crate::runtime::context::{Context, Stream};
use crate::runtime::failure::Outcome;
use crate::runtime::heap::Val;

/// A value as `print` shows it.
pub(super) fn shown(cx: Context, value: &Val) -> Outcome<Val> {
    if value.is_null() { Ok(cx.heap.string("null")?) } else { cx.text_of(value) }
}

fn write(cx: Context, stream: Stream, prefix: &str, value: Option<&Val>) -> Outcome<Val> {
    let text = value.map(|value| shown(cx, value)).transpose()?;
    cx.host.write_line(stream, [prefix, text.as_ref().map_or(Ok(""), |text| cx.scanned(text))?])?;
    Ok(Val::NULL)
}

pub(super) fn print(cx: Context, args: &[Val]) -> Outcome<Val> {
    write(cx, Stream::Output, "", args.first())
}

pub(super) fn error(cx: Context, args: &[Val]) -> Outcome<Val> {
    write(cx, Stream::Errors, "[error] ", args.first())
}

pub(super) fn warn(cx: Context, args: &[Val]) -> Outcome<Val> {
    write(cx, Stream::Errors, "[warn] ", args.first())
}

pub(super) fn tagged_log(cx: Context, args: &[Val]) -> Outcome<Val> {
    write(cx, Stream::Output, "[Console LOG] ", args.get(1))
}

pub(super) fn tagged_warn(cx: Context, args: &[Val]) -> Outcome<Val> {
    write(cx, Stream::Output, "[Console WARN] ", args.get(1))
}

pub(super) fn tagged_error(cx: Context, args: &[Val]) -> Outcome<Val> {
    write(cx, Stream::Output, "[Console ERROR] ", args.get(1))
}

/// The next line of the standard input without its ending, or `null` at the end.
pub(super) fn read_line(cx: Context, _: &[Val]) -> Outcome<Val> {
    cx.host.flush()?;
    files::next_line(cx, &mut io::stdin().lock(), &mut cx.input_lines.borrow_mut())
}
