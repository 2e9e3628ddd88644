//! `RandomBox`, and `MathBox.random`.

use std::cell::RefMut;

use fastrand::Rng;

use super::numbers;
use crate::runtime::context::Context;
use crate::runtime::failure::{Outcome, fail};
use crate::runtime::heap::{HeapVec, TextBuilder, Val};

fn generator(args: &[Val]) -> RefMut<'_, Rng> {
    args[0].as_random().expect("the receiver's kind chose this method").borrow_mut()
}

pub(super) fn unseeded(_: Context, _: &[Val]) -> Outcome<Val> {
    Ok(fastrand::f64().into())
}

pub(super) fn new(cx: Context, _: &[Val]) -> Outcome<Val> {
    Ok(cx.heap.random(Rng::new())?)
}

pub(super) fn seed(cx: Context, args: &[Val]) -> Outcome<Val> {
    generator(args).seed(cx.int(&args[1])?.cast_unsigned());
    Ok(Val::NULL)
}

pub(super) fn next(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok(generator(args).f64().into())
}

pub(super) fn next_float(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok((numbers::float(cx, &args[1])? * generator(args).f64()).into())
}

pub(super) fn next_int(cx: Context, args: &[Val]) -> Outcome<Val> {
    let end = cx.int(&args[1])?;
    if end <= 0 {
        fail!("no integer is at least 0 and below {end}");
    }
    Ok(generator(args).i64(0..end).into())
}

pub(super) fn int_between(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (least, most) = (cx.int(&args[1])?, cx.int(&args[2])?);
    if least > most {
        fail!("no integer is at least {least} and at most {most}");
    }
    Ok(generator(args).i64(least..=most).into())
}

pub(super) fn boolean(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok(generator(args).bool().into())
}

pub(super) fn probability(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok((numbers::float(cx, &args[1])? > generator(args).f64()).into())
}

pub(super) fn string(cx: Context, args: &[Val]) -> Outcome<Val> {
    let length = cx.count(&args[1])?;
    let (mut text, mut generator, mut count) = (TextBuilder::with_capacity(&cx.heap, length)?, generator(args), 0);
    for _ in 0..length {
        cx.meter.tally(&mut count)?;
        text.push(generator.alphanumeric().encode_utf8(&mut [0; 4]))?;
    }
    Ok(text.finish()?)
}

pub(super) fn choice(cx: Context, args: &[Val]) -> Outcome<Val> {
    let array = cx.array(&args[1])?;
    Ok(generator(args).choice(0..array.len()).and_then(|index| array.get(index)).unwrap_or_default())
}

pub(super) fn shuffle(cx: Context, args: &[Val]) -> Outcome<Val> {
    let array = cx.array(&args[1])?;
    cx.meter.spend_on_elements(array.len())?;
    let mut elements = HeapVec::with_capacity(&cx.heap, array.len())?;
    array.iter().try_for_each(|element| elements.push(element))?;
    generator(args).shuffle(&mut elements);
    Ok(cx.heap.array(elements.into_iter())?)
}
