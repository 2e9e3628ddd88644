//! The methods of every value, and those of weak references, tables, brands and boxed primitives.

use super::numbers;
use crate::link::{Kind, Member, MemberKind};
use crate::runtime::context::Context;
use crate::runtime::equality::equal;
use crate::runtime::failure::{Failure, Outcome, fail};
use crate::runtime::heap::Val;

pub(super) fn null(_: Context, _: &[Val]) -> Outcome<Val> {
    Ok(Val::NULL)
}

pub(super) fn to_string(cx: Context, args: &[Val]) -> Outcome<Val> {
    cx.text_of(&args[0])
}

pub(super) fn is_null(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok(args[0].is_null().into())
}

pub(super) fn not(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok((args[0].as_bool() == Some(false)).into())
}

pub(super) fn equals(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (left, right) = (&args[0], &args[1]);
    let shared = left.declaration().filter(|&id| left.is(Kind::Instance) && right.declaration() == Some(id));
    let Some(id) = shared else { return Ok(equal(&cx, left, right)?.into()) };
    if right.is_dead() {
        return Err(cx.use_after_fini(right));
    }
    for &(_, slot) in cx.stored_fields(id)?.iter() {
        if !equal(&cx, &cx.heap.slot(left, slot), &cx.heap.slot(right, slot))? {
            return Ok(false.into());
        }
    }
    Ok(true.into())
}

/// A literal name is resolved when the program is linked. Any other means what it would in the calling file.
fn has_type(cx: Context, value: &Val, name: &Val) -> Outcome<bool> {
    let (program, name) = (cx.program(), cx.name_text(name)?);
    let (kind, boxes) = program.computed_type(cx.engine.current_file()?, name);
    if let Some(cell) = value.as_host() {
        return Ok(boxes.is_empty() && cell.is_instance_of(name));
    }
    let holds = cx.is_among(value, (kind, &boxes));
    if holds && program.has_merged_files && boxes.iter().filter(|&&id| program.box_name(id) == name).count() > 1 {
        let message = format!("several types are named `{name}`, and MIR JSON does not say which one this file means");
        return Err(Failure::script(message).help("write the name as a literal"));
    }
    Ok(holds)
}

pub(super) fn is(cx: Context, args: &[Val]) -> Outcome<Val> {
    has_type(cx, &args[0], &args[1]).map(Val::from)
}

pub(super) fn cast(cx: Context, args: &[Val]) -> Outcome<Val> {
    if !has_type(cx, &args[0], &args[1])? {
        return Err(cx.expected(&format!("`{}`", cx.str(&args[1])?), &args[0]));
    }
    Ok(args[0].clone())
}

fn target(weak: &Val) -> Option<Val> {
    weak.upgrade().filter(|target| !target.is_dead())
}

pub(super) fn upgrade(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok(target(&args[0]).unwrap_or_default())
}

pub(super) fn is_alive(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok(target(&args[0]).is_some().into())
}

fn entries<'a>(cx: Context<'a>, table: &Val) -> &'a [Member] {
    table.declaration().map_or(&[], |id| cx.runtime.program().boxes.members_of(id))
}

pub(super) fn table_length(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(entries(cx, &args[0]).len().into())
}

pub(super) fn table_get(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (index, entries) = (cx.int(&args[1])?, entries(cx, &args[0]));
    match usize::try_from(index).ok().and_then(|index| entries.get(index)) {
        Some(&Member { kind: MemberKind::Entry(entry), .. }) => Ok(i64::from(entry).into()),
        _ => fail!("index {index} is out of range for `{}`, of length {}", cx.type_name(&args[0]), entries.len()),
    }
}

pub(super) fn unwrap(_: Context, args: &[Val]) -> Outcome<Val> {
    Ok(args[1].clone())
}

/// The box of a primitive is the primitive, and without an argument its zero.
fn boxed(cx: Context, args: &[Val], zero: Val) -> Outcome<Val> {
    match args.first() {
        Some(given) if given.kind() != zero.kind() => Err(cx.expected(&cx.describe(&zero), given)),
        given => Ok(given.cloned().unwrap_or(zero)),
    }
}

pub(super) fn new_string(cx: Context, args: &[Val]) -> Outcome<Val> {
    boxed(cx, args, cx.heap.string("")?)
}

pub(super) fn new_integer(cx: Context, args: &[Val]) -> Outcome<Val> {
    boxed(cx, args, 0_i64.into())
}

pub(super) fn new_float(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(args.first().map_or(Ok(0.0), |number| numbers::float(cx, number))?.into())
}

pub(super) fn new_bool(cx: Context, args: &[Val]) -> Outcome<Val> {
    boxed(cx, args, false.into())
}
