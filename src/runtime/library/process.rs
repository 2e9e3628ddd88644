//! The end of a run, the arguments and the environment.

use std::env::VarError;

use super::console;
use crate::runtime::context::Context;
use crate::runtime::failure::{Failure, Outcome, RuntimeErrorKind, fail};
use crate::runtime::heap::Val;

pub(super) fn exit(cx: Context, args: &[Val]) -> Outcome<Val> {
    let code =
        args.first().map_or(Ok(0), |code| code.as_bool().map_or_else(|| cx.int(code), |truth| Ok(truth.into())))? as u8;
    Err(Failure::new(RuntimeErrorKind::Exit(code), format!("the program called `exit({code})`")))
}

pub(super) fn panic(cx: Context, args: &[Val]) -> Outcome<Val> {
    Err(failure_with(cx, "panic: ", &args[0])?)
}

/// A failure whose message the program has given.
pub(super) fn failure_with(cx: Context, prefix: &str, message: &Val) -> Outcome<Box<Failure>> {
    let message = console::shown(cx, message)?;
    let message = cx.scanned(&message)?;
    let _copy = cx.heap.reserve(message.len())?;
    Ok(Failure::script([prefix, message].concat()))
}

/// What the program has set, else what the process has, else the manifest's default.
pub(super) fn variable(cx: Context, args: &[Val]) -> Outcome<Val> {
    let name = cx.name_text(&args[0])?;
    if let Some(value) = cx.variables.borrow().get(&args[0]) {
        return Ok(value.clone());
    }
    let default = || cx.program().environment.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone());
    let value = match std::env::var(name) {
        // The C library would take `A=b` for `A` with a value that starts with `b=`.
        Ok(value) if !name.contains('=') => Some(value),
        Err(VarError::NotUnicode(_)) => fail!("the environment variable `{name}` is not UTF-8"),
        _ => default(),
    };
    value.map_or(Ok(Val::NULL), |value| Ok(cx.heap.string(&value)?))
}

/// `null` unsets it.
pub(super) fn set_variable(cx: Context, args: &[Val]) -> Outcome<Val> {
    cx.name_text(&args[0])?;
    let value = if args[1].is_null() { Val::NULL } else { cx.text_of(&args[1])? };
    cx.variables.borrow_mut().insert(&args[0], value)?;
    Ok(Val::NULL)
}

pub(super) fn arguments(cx: Context, _: &[Val]) -> Outcome<Val> {
    cx.program_arguments()
}
