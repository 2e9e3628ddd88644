//! `EncodingBox`.

use data_encoding::{BASE64, DecodeError, Encoding, HEXLOWER_PERMISSIVE};

use super::{buffers, files};
use crate::runtime::context::Context;
use crate::runtime::failure::{Failure, Outcome};
use crate::runtime::heap::{HeapVec, Val};

fn encode(cx: Context, encoding: &Encoding, bytes: &Val) -> Outcome<Val> {
    let (bytes, mut text) = (buffers::bytes_of(cx, bytes)?, HeapVec::new(&cx.heap));
    text.resize(encoding.encode_len(bytes.len()), 0)?;
    Ok(cx.heap.string(encoding.encode_mut_str(&bytes, &mut text))?)
}

fn decode(cx: Context, encoding: &Encoding, name: &str, text: &Val) -> Outcome<Val> {
    let malformed = |error: DecodeError| Failure::script(format!("malformed {name}: {error}"));
    let (text, mut bytes) = (cx.scanned(text)?.as_bytes(), HeapVec::new(&cx.heap));
    bytes.resize(encoding.decode_len(text.len()).map_err(malformed)?, 0)?;
    let len = encoding.decode_mut(text, &mut bytes).map_err(|partial| malformed(partial.error))?;
    buffers::array_of(cx, &bytes[..len])
}

pub(super) fn to_utf8(cx: Context, args: &[Val]) -> Outcome<Val> {
    buffers::array_of(cx, cx.str(&args[1])?.as_bytes())
}

pub(super) fn from_utf8(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.heap.string(files::decode(&buffers::bytes_of(cx, &args[1])?)?)?)
}

pub(super) fn base64_encode(cx: Context, args: &[Val]) -> Outcome<Val> {
    encode(cx, &BASE64, &args[1])
}

pub(super) fn base64_decode(cx: Context, args: &[Val]) -> Outcome<Val> {
    decode(cx, &BASE64, "Base64", &args[1])
}

pub(super) fn hex_encode(cx: Context, args: &[Val]) -> Outcome<Val> {
    encode(cx, &HEXLOWER_PERMISSIVE, &args[1])
}

pub(super) fn hex_decode(cx: Context, args: &[Val]) -> Outcome<Val> {
    decode(cx, &HEXLOWER_PERMISSIVE, "hexadecimal", &args[1])
}
