//! The text of instructions, which is the same at every stage.

use std::fmt::{self, Display, Formatter};

use super::{Block, Graph, Op, Operand, OperandKind, Probe, Skip};
use crate::base::{Interner, numbered, separated};

/// An instruction without its result.
pub(crate) fn print_inst<D: Display>(
    f: &mut Formatter,
    op: Op,
    operands: &[Operand],
    symbols: &Interner,
    operand: impl Fn(Operand) -> D,
) -> fmt::Result {
    let infix = match op {
        Op::Binary(op) => Some(op.text()),
        Op::Compare(op) => Some(op.text()),
        _ => None,
    };
    if let (Some(infix), &[left, right]) = (infix, operands) {
        return write!(f, "{} {infix} {}", operand(left), operand(right));
    }
    let (mnemonic, detail): (_, Option<&dyn Display>) = match &op {
        Op::Copy => return separated(f, operands.iter().copied().map(operand), ", "),
        Op::Unary(op) => (op.text(), None),
        Op::Binary(op) => (op.text(), None),
        Op::Compare(op) => (op.text(), None),
        Op::LoadSlot(slot) => ("load slot", Some(&slot.0)),
        Op::StoreSlot(slot) => ("store slot", Some(&slot.0)),
        Op::GetField(name) => ("get .", Some(&&symbols[*name])),
        Op::SetField(name) => ("set .", Some(&&symbols[*name])),
        Op::GetIndex => ("get_index", None),
        Op::SetIndex => ("set_index", None),
        Op::CallMethod(name) => ("call .", Some(&&symbols[*name])),
        Op::CallParent(name) => ("call_parent .", Some(&&symbols[*name])),
        Op::CallName(name) => ("call ", Some(&&symbols[*name])),
        Op::CallValue => ("call_value", None),
        Op::CallExtern(name) => ("call_extern ", Some(&symbols[*name].escape_debug())),
        Op::New(name) => ("new ", Some(&&symbols[*name])),
        Op::Allocate(name) => ("allocate ", Some(&&symbols[*name])),
        Op::NewRecord(name) => ("new_record ", Some(&&symbols[*name])),
        Op::With => ("with", None),
        Op::NewArray => ("new_array", None),
        Op::NewMap => ("new_map", None),
        Op::NewClosure(offset) => ("new_closure +", Some(&offset.0)),
        Op::IsType(name) => ("is ", Some(&symbols[*name].escape_debug())),
        Op::IsCase(name) => ("is_case ", Some(&&symbols[*name])),
        Op::Cast(name) => ("as ", Some(&symbols[*name].escape_debug())),
        Op::Payload(index) => ("payload .", Some(index)),
        Op::Tag => ("tag", None),
        Op::CheckBound => ("check_bound", None),
        Op::Hold(local) => ("hold local", Some(&local.0)),
        Op::Release(local) => ("release local", Some(&local.0)),
        Op::EndTry => ("end_try", None),
        Op::Caught => ("caught", None),
        Op::FailureMessage => ("failure_message", None),
        Op::Rethrow => ("rethrow", None),
        Op::RethrowFatal => ("rethrow_fatal", None),
        Op::NoMatch => ("no_match", None),
        Op::Probe(Probe::InSet) => ("probe_in_set", None),
        Op::Probe(Probe::Compare(op)) => ("probe_compare ", Some(&op.text())),
        Op::Probe(Probe::Find) => ("probe_find", None),
        Op::Probe(Probe::FindCompare(op)) => ("probe_find ", Some(&op.text())),
        Op::Skip(Skip::InSet) => ("skip_in_set", None),
    };
    f.write_str(mnemonic)?;
    detail.map_or(Ok(()), |detail| detail.fmt(f))?;
    f.write_str(if operands.is_empty() { "" } else { " " })?;
    separated(f, operands.iter().copied().map(operand), ", ")
}

/// An operand of Normalized JoinIR or MIR.
pub(crate) fn ssa_operand(operand: Operand, symbols: &Interner) -> impl Display {
    fmt::from_fn(move |f| match operand.kind() {
        OperandKind::Value(value) => numbered(f, "v", value.index()),
        OperandKind::Binding(binding) => write!(f, "#{}", binding.index()),
        OperandKind::Constant(constant) => constant.kind(symbols).fmt(f),
    })
}

pub(crate) fn ssa_operands(operands: &[Operand], symbols: &Interner) -> impl Display {
    fmt::from_fn(move |f| separated(f, operands.iter().map(|&operand| ssa_operand(operand, symbols)), ", "))
}

/// One indented line for each instruction of a block.
pub(crate) fn print_block_body<'a, Tail>(
    f: &mut Formatter,
    graph: &Graph<'a, Tail>,
    block: &Block<'a, Tail>,
    symbols: &Interner,
) -> fmt::Result {
    block.results().try_for_each(|(value, inst)| {
        write!(f, "    {} = ", ssa_operand(value.into(), symbols))?;
        print_inst(f, inst.op, graph.operands(inst), symbols, |operand| ssa_operand(operand, symbols))?;
        f.write_str("\n")
    })
}
