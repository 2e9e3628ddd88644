//! `BufferBox`, and bytes as arguments and results. Numbers are stored little-endian.

use std::cell::{Ref, RefCell};

use super::numbers;
use crate::runtime::context::Context;
use crate::runtime::failure::{Failure, Outcome, fail};
use crate::runtime::heap::{Bytes, HeapVec, Val};

/// A copy of the bytes of a string, a buffer or an array.
pub(super) fn bytes_of(cx: Context, value: &Val) -> Outcome<HeapVec<u8>> {
    if let Some(text) = value.as_str() {
        return copy_of(cx, text.as_bytes());
    }
    if let Some(buffer) = value.as_buffer() {
        return copy_of(cx, &unread(buffer));
    }
    let refusal = || Failure::script("expected an array of integers from 0 to 255");
    let elements = value.as_array().ok_or_else(refusal)?;
    cx.meter.spend_on_elements(elements.len())?;
    let mut bytes = HeapVec::with_capacity(&cx.heap, elements.len())?;
    for element in elements.iter() {
        bytes.push(element.as_int().and_then(|byte| u8::try_from(byte).ok()).ok_or_else(refusal)?)?;
    }
    Ok(bytes)
}

pub(super) fn array_of(cx: Context, bytes: &[u8]) -> Outcome<Val> {
    cx.meter.spend_on_elements(bytes.len())?;
    Ok(cx.heap.array(bytes.iter().map(|&byte| i64::from(byte).into()))?)
}

fn copy_of(cx: Context, bytes: &[u8]) -> Outcome<HeapVec<u8>> {
    cx.meter.spend_on_bytes(bytes.len())?;
    let mut copy = HeapVec::new(&cx.heap);
    copy.extend_from_slice(bytes)?;
    Ok(copy)
}

fn receiver(args: &[Val]) -> &RefCell<Bytes> {
    args[0].as_buffer().expect("the receiver's kind chose this method")
}

fn unread(buffer: &RefCell<Bytes>) -> Ref<'_, [u8]> {
    Ref::map(buffer.borrow(), |bytes| &bytes.storage[bytes.start..])
}

/// Gives the new length.
fn append(cx: Context, args: &[Val], bytes: &[u8]) -> Outcome<Val> {
    receiver(args).borrow_mut().storage.extend_from_slice(bytes)?;
    length(cx, args)
}

fn bytes_at<const N: usize>(cx: Context, args: &[Val]) -> Outcome<[u8; N]> {
    let (bytes, offset) = (unread(receiver(args)), cx.count(&args[1])?);
    match bytes.get(offset..).and_then(<[u8]>::first_chunk) {
        Some(&found) => Ok(found),
        None => fail!("offset {offset} is out of range for a {N}-byte number in a buffer of length {}", bytes.len()),
    }
}

pub(super) fn new(cx: Context, _: &[Val]) -> Outcome<Val> {
    Ok(cx.heap.buffer(HeapVec::new(&cx.heap))?)
}

pub(super) fn length(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok(unread(receiver(args)).len().into())
}

pub(super) fn write(cx: Context, args: &[Val]) -> Outcome<Val> {
    append(cx, args, &bytes_of(cx, &args[1])?)
}

pub(super) fn read(cx: Context, args: &[Val]) -> Outcome<Val> {
    let Bytes { storage, start } = &mut *receiver(args).borrow_mut();
    let end = start.saturating_add(cx.count(&args[1])?).min(storage.len());
    let taken = array_of(cx, &storage[*start..end])?;
    *start = end;
    if end > storage.len() / 2 {
        storage.copy_within(end.., 0);
        storage.truncate(storage.len() - end);
        *start = 0;
    }
    Ok(taken)
}

pub(super) fn read_all(cx: Context, args: &[Val]) -> Outcome<Val> {
    array_of(cx, &unread(receiver(args)))
}

pub(super) fn slice(cx: Context, args: &[Val]) -> Outcome<Val> {
    let bytes = unread(receiver(args));
    let clamp = |bound: &Val| cx.int(bound).map(|bound| bound.clamp(0, bytes.len() as i64) as usize);
    let (from, to) = (clamp(&args[1])?, clamp(&args[2])?);
    Ok(cx.heap.buffer(copy_of(cx, &bytes[from.min(to)..to])?)?)
}

pub(super) fn clear(cx: Context, args: &[Val]) -> Outcome<Val> {
    receiver(args).replace(Bytes { storage: HeapVec::new(&cx.heap), start: 0 });
    Ok(Val::NULL)
}

pub(super) fn write_unsigned<const N: usize>(cx: Context, args: &[Val]) -> Outcome<Val> {
    let value = cx.int(&args[1])?;
    let bytes = value.to_le_bytes();
    if value < 0 || bytes[N..].iter().any(|&byte| byte != 0) {
        fail!("{value} does not fit a `u{}`", 8 * N);
    }
    append(cx, args, &bytes[..N])
}

pub(super) fn read_unsigned<const N: usize>(cx: Context, args: &[Val]) -> Outcome<Val> {
    let mut bytes = [0; 8];
    bytes[..N].copy_from_slice(&bytes_at::<N>(cx, args)?);
    let value = u64::from_le_bytes(bytes);
    i64::try_from(value).map(Val::from).map_err(|_| Failure::script(format!("cannot make a 64-bit integer of {value}")))
}

pub(super) fn write_f32(cx: Context, args: &[Val]) -> Outcome<Val> {
    append(cx, args, &(numbers::float(cx, &args[1])? as f32).to_le_bytes())
}

pub(super) fn write_f64(cx: Context, args: &[Val]) -> Outcome<Val> {
    append(cx, args, &numbers::float(cx, &args[1])?.to_le_bytes())
}

pub(super) fn read_f32(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(f64::from(f32::from_le_bytes(bytes_at(cx, args)?)).into())
}

pub(super) fn read_f64(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(f64::from_le_bytes(bytes_at(cx, args)?).into())
}
