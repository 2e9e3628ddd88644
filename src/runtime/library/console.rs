//! Printing, and reading lines.

use std::io::{self, BufRead};

use super::files;
use crate::runtime::context::{Context, Stream};
use crate::runtime::failure::Outcome;
use crate::runtime::heap::{HeapVec, Val};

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
    let (mut stdin, mut line) = (io::stdin().lock(), HeapVec::new(&cx.heap));
    while line.last() != Some(&b'\n') {
        if files::patiently(cx, "read", || stdin.fill_buf().map(<[u8]>::is_empty))? {
            break;
        }
        // The buffer is not empty, so this reads nothing.
        let available = stdin.fill_buf().unwrap_or_default();
        let len = memchr::memchr(b'\n', available).map_or(available.len(), |at| at + 1);
        line.extend_from_slice(&available[..len])?;
        stdin.consume(len);
    }
    files::decode(&line)?.lines().next().map_or(Ok(Val::NULL), |line| Ok(cx.heap.string(line)?))
}
