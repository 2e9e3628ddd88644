//! What compiled code calls in the runtime. Operands and results pass through the caller's record.
//!
//! # Safety
//! Every function here has one contract: compiled code of the machine calls it, with its own record, which holds the
//! operands that the function takes.

use std::ptr::NonNull;

use super::machine::{Machine, interpret};
use super::record::{FAILED, Record};
use crate::base::{BinaryOp, CompareOp};
use crate::link::Builtin;
use crate::optimize::ir::Helper;
use crate::runtime::{Context, Outcome, Position, Resolved, Runtime, Val, equal, layout, probe, quick};

/// An operation that borrows its operands, and has changed nothing if it declines. The number says which variant.
pub(super) type Attempt = unsafe extern "C" fn(&Machine, NonNull<Record>, u64) -> u64;

/// The code for a helper with this many operands, and its number.
pub(super) fn attempt_for(helper: Helper, operands: usize) -> (Attempt, u64) {
    match (helper, operands) {
        (Helper::Builtin(Builtin::MapGet), _) => (map_get, 0),
        (Helper::Builtin(Builtin::MapHas), _) => (map_has, 0),
        (Helper::Builtin(Builtin::MapSet), _) => (map_set, 0),
        (Helper::Builtin(Builtin::MapDelete), _) => (map_delete, 0),
        (Helper::Builtin(Builtin::CharAt), _) => (char_at, 0),
        (Helper::Builtin(Builtin::Substring), 3) => (substring, 0),
        (Helper::Builtin(id), _) => (builtin, (operands as u64) << 16 | id as u64),
        (Helper::Binary(BinaryOp::Add), _) => (add, 0),
        (Helper::Binary(op), _) => (binary, op as u64),
        (Helper::Compare(op), _) => (compare, op as u64),
        (Helper::Skip(table), _) => (skip, table as u64),
    }
}

/// Tries an operation's common case, and then its full meaning short of the program's code.
///
/// # Safety
/// The module's contract.
#[inline(always)]
unsafe fn attempt(
    (machine, record, operands): (&Machine, NonNull<Record>, usize),
    common: impl FnOnce(&Runtime, &[Val]) -> Option<Val>,
    full: impl FnOnce(Context, &[Val]) -> Outcome<Val>,
) -> u64 {
    // SAFETY: as the caller vouches.
    unsafe {
        let runtime = &*machine.runtime;
        let args = &*Record::args(record, operands);
        match common(runtime, args) {
            Some(result) => Record::give(record, Some(result)),
            None => attempt_in_full(machine, record, args, full),
        }
    }
}

/// # Safety
/// The module's contract.
#[inline(never)]
unsafe fn attempt_in_full(
    machine: &Machine,
    record: NonNull<Record>,
    args: &[Val],
    full: impl FnOnce(Context, &[Val]) -> Outcome<Val>,
) -> u64 {
    // SAFETY: as the caller vouches.
    unsafe { Record::give(record, machine.runtime.attempt(machine.running().host, |cx| full(cx, args))) }
}

macro_rules! attempts {
    ($($(#[$doc:meta])* $visibility:vis $name:ident($number:ident, $operands:expr) $common:expr, $full:expr;)*) => {$(
        $(#[$doc])*
        $visibility unsafe extern "C" fn $name(machine: &Machine, record: NonNull<Record>, $number: u64) -> u64 {
            // SAFETY: the module's contract.
            unsafe { attempt((machine, record, $operands as usize), $common, $full) }
        }
    )*};
}

attempts! {
    builtin(number, number >> 16) |_, _| None, |cx, args| cx.call_builtin(Builtin::numbered(number as u16), args);
    map_get(_number, 2) |_, args| quick::get(&args[0], &args[1]), |cx, args| cx.call_builtin(Builtin::MapGet, args);
    map_has(_number, 2) |_, args| quick::has(&args[0], &args[1]), |cx, args| cx.call_builtin(Builtin::MapHas, args);
    map_set(_number, 3) |_, args| quick::set(&args[0], &args[1], &args[2]), |cx, args| cx.call_builtin(Builtin::MapSet, args);
    map_delete(_number, 2) |_, args| quick::delete(&args[0], &args[1]),
        |cx, args| cx.call_builtin(Builtin::MapDelete, args);
    char_at(_number, 2) |_, args| quick::char(&args[0], &args[1]), |cx, args| cx.call_builtin(Builtin::CharAt, args);
    substring(_number, 3) |runtime, args| quick::substring(runtime, &args[0], &args[1], &args[2]),
        |cx, args| cx.call_builtin(Builtin::Substring, args);
    add(_number, 2) |runtime, args| quick::add(runtime, &args[0], &args[1]),
        |cx, args| cx.binary(BinaryOp::Add, &args[0], &args[1]);
    binary(op, 2) |_, _| None, |cx, args| cx.binary(BinaryOp::ALL[op as usize], &args[0], &args[1]);
    compare(op, 2) |_, _| None, |cx, args| cx.compare(CompareOp::ALL[op as usize], &args[0], &args[1]).map(Val::from);
    pub(super) equal_by_content(_number, 2) |_, _| None, |cx, args| Ok(equal(&cx, &args[0], &args[1])?.into());
    pub(super) make_map(parts, parts)
        |runtime, args| quick::map(runtime, args.as_chunks().0.iter().map(|[key, value]| (key, value))),
        |cx, args| cx.new_map(args);
    /// Gives an array room for this many elements.
    pub(super) make_array(room, 0) |_, _| None, |cx, _| Ok(cx.heap.array_with_room(room as usize)?);
}

unsafe extern "C" fn skip(machine: &Machine, record: NonNull<Record>, table: u64) -> u64 {
    // SAFETY: the module's contract. The table is part of the bytecode, which outlives the machine.
    unsafe {
        let args = &*Record::args(record, 4);
        let table = &*std::ptr::with_exposed_provenance(table as usize);
        let end = probe::skip_set(&machine.runtime.meter, std::array::from_fn(|index| &args[index]), table);
        Record::give(record, Some(end.unwrap_or_else(|| args[0].clone())))
    }
}

/// Makes room at the end of the array that is its operand.
pub(super) unsafe extern "C" fn grow_array(machine: &Machine, record: NonNull<Record>, _: u64) -> u64 {
    // SAFETY: the module's contract.
    let array = unsafe { Record::args(record, 1) }[0].as_array();
    array.is_some_and(|array| array.make_room_at_end(&machine.runtime.heap).is_ok()).into()
}

/// Gives the address of a new cell of a size.
pub(super) unsafe extern "C" fn allocate(machine: &Machine, _: NonNull<Record>, bytes: u64) -> u64 {
    machine.runtime.heap.bare_cell(bytes as usize).map_or(FAILED, |cell| cell.expose_provenance().get() as u64)
}

/// Frees the cell at an address, whose count has reached zero.
pub(super) unsafe extern "C" fn release(_: &Machine, _: NonNull<Record>, cell: u64) -> u64 {
    // SAFETY: the module's contract.
    unsafe { layout::release(NonNull::new_unchecked(std::ptr::with_exposed_provenance_mut(cell as usize))) };
    cell
}

/// Takes the samples that are due, for code that is at a position. The record has its parent.
pub(super) unsafe extern "C" fn sample(machine: &Machine, record: NonNull<Record>, position: u64) -> u64 {
    if machine.runtime.meter.signals.is_interrupted() {
        machine.exit_at_next_call();
    }
    let position = Position(position as u32);
    // SAFETY: the module's contract.
    unsafe {
        let caller = record.as_ref().parent.unwrap_unchecked();
        machine.call_out(caller, |running| Ok(running.take_samples(Some(position)))).is_some().into()
    }
}

/// Does the operation of the record's site, and takes the counts of its operands.
pub(super) unsafe extern "C" fn perform(record: NonNull<Record>, _: u64) -> u64 {
    // SAFETY: the module's contract. The operands are read anew after each step that may change them.
    unsafe {
        let site = record.as_ref().site.unwrap_unchecked().as_ref();
        let machine = site.machine();
        let args = || Record::args(record, site.args);
        let result = match machine.call_out(record, |running| running.perform(&site.operation, args())) {
            Some(Resolved::Function(function)) => {
                let entry = machine.entry(function);
                let number = function.into_raw().into_u32().into();
                let code = if entry.params == site.args as u64 { entry.code } else { interpret };
                return code(record, number);
            }
            Some(Resolved::Value(value)) => Some(value),
            None => None,
        };
        args().fill(Val::NULL);
        Record::give(record, result)
    }
}
