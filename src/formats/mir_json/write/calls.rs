//! Makes the instructions that call a function or a method.

use crate::formats::mir_json::instruction::{ANY_BOX, Call, CallHint, Callee, Instruction};
use crate::formats::mir_json::schema::Register;

pub(super) fn call(dst: Register, callee: Callee<'_>, args: Vec<Register>) -> Instruction<'_> {
    mir_call(Some(dst), callee, args, None)
}

/// The first of `args` is the receiver.
pub(super) fn method(
    dst: Option<Register>,
    name: &str,
    mut args: Vec<Register>,
    hint: Option<CallHint>,
) -> Instruction<'_> {
    let receiver = Some(args.remove(0));
    // Without it, the llvmlite back end takes every `get` for a map's. With it, it would do the same to a field.
    let box_name = if matches!(name, "getField" | "setField") { None } else { Some(ANY_BOX.into()) };
    mir_call(dst, Callee::Method { name: name.into(), box_name, receiver }, args, hint)
}

pub(super) fn mir_call(
    dst: Option<Register>,
    callee: Callee<'_>,
    args: Vec<Register>,
    hakoc: Option<CallHint>,
) -> Instruction<'_> {
    let mir_call = Some(Call { callee: Some(callee), func: None, args });
    Instruction::MirCall { dst, mir_call, callee: None, func: None, args: Vec::new(), hakoc }
}
