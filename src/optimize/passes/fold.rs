//! Replaces an instruction by what the constants and the types of its operands make of it.

use std::cmp::Ordering;

use crate::base::{BinaryOp, CompareOp};
use crate::link::Builtin;
use crate::optimize::ir::{FloatOp, Graph, Helper, Inst, Made, Op, Value};
use crate::runtime::layout::{char_code, text_length};
use crate::runtime::{Types, Val, operators};

pub(super) enum Folded {
    /// It stays, perhaps as a simpler instruction.
    Kept,
    Same(Value),
    /// It is a guard that cannot pass.
    Fails,
}

pub(super) fn fold(graph: &mut Graph, value: Value) -> Folded {
    if let Some(simpler) = reduce(graph, value) {
        graph[value] = Inst { position: graph[value].position, ..simpler };
    }
    if let Some(constant) = evaluate(graph, &graph[value]) {
        return Folded::Same(graph.plain(constant));
    }
    let Inst { op, ref args, ty, .. } = graph[value];
    match op {
        Op::Check(wanted) | Op::Assume(wanted) if graph[args[0]].ty.is_within(wanted) => Folded::Same(args[0]),
        Op::Check(_) if ty.is_none() => Folded::Fails,
        Op::Require => match graph.as_bool(args[1]) {
            Some(true) => Folded::Same(args[0]),
            Some(false) => Folded::Fails,
            None => Folded::Kept,
        },
        Op::Select if let Some(condition) = graph.as_bool(args[0]) => Folded::Same(args[if condition { 1 } else { 2 }]),
        Op::Not if graph[args[0]].op == Op::Not => Folded::Same(graph[args[0]].args[0]),
        Op::Int(BinaryOp::Add | BinaryOp::Sub) if graph.as_int(args[1]) == Some(0) => Folded::Same(args[0]),
        Op::Int(BinaryOp::Mul | BinaryOp::Div) if graph.as_int(args[1]) == Some(1) => Folded::Same(args[0]),
        _ => Folded::Kept,
    }
}

/// The result, if it is a constant.
fn evaluate(graph: &Graph, inst: &Inst) -> Option<Val> {
    let int = |index: usize| graph.as_int(inst.args[index]);
    let float = |index: usize| graph.as_float(inst.args[index]);
    let ty = |index: usize| graph[inst.args[index]].ty;
    let words = |index: usize| graph.words(inst.args[index]);
    Some(match inst.op {
        Op::Int(op) => op.on_ints(int(0)?, int(1)?)?.into(),
        Op::Float(op) => operators::on_floats(op, float(0)?, float(1)?)?.into(),
        Op::OfFloat(FloatOp::Neg) => (-float(0)?).into(),
        Op::ToFloat => (int(0)? as f64).into(),
        Op::Not => (!graph.as_bool(inst.args[0])?).into(),
        Op::CompareInts(op) if inst.args[0] == inst.args[1] => op.holds(Ordering::Equal).into(),
        Op::CompareInts(op) => op.holds(int(0)?.cmp(&int(1)?)).into(),
        Op::CompareFloats(op) => op.holds(float(0)?.partial_cmp(&float(1)?)?).into(),
        Op::Below => (int(0)?.cast_unsigned() < int(1)?.cast_unsigned()).into(),
        Op::Identical if !ty(0).set.intersects(ty(1).set) => false.into(),
        Op::Identical => (words(0)? == words(1)?).into(),
        Op::Is(wanted) if ty(0).is_within(wanted) => true.into(),
        Op::Is(wanted) if ty(0).meet(wanted).is_none() => false.into(),
        Op::Lookup(table) => i64::from(*graph.tables[table].get(int(0)? as usize)?).into(),
        Op::TextLength if ty(0).is_within(Types::ASCII) => text_length(words(0)?).into(),
        Op::CharCode => char_code(words(0)?).into(),
        Op::Shape if !graph.states_change || !ty(0).set.contains(Types::INSTANCE) => i64::from(ty(0).shape?).into(),
        Op::SlotCount if matches!(graph[inst.args[0]].op, Op::New(Made::Object(..))) => {
            graph[inst.args[0]].args.len().into()
        }
        _ => return None,
    })
}

/// A simpler instruction with the same result.
fn reduce(graph: &Graph, value: Value) -> Option<Inst> {
    let Inst { op, ref args, ty, .. } = graph[value];
    let are = |types: Types| args.iter().all(|&arg| graph[arg].ty.is_within(types));
    let op = match op {
        Op::Equal | Op::Identical if are(Types::INT) => Op::CompareInts(CompareOp::Eq),
        Op::Equal if are(Types::FLOAT) => Op::CompareFloats(CompareOp::Eq),
        Op::Equal if graph[args[0]].ty.compares_by_bits_with(graph[args[1]].ty) => Op::Identical,
        Op::Helper(Helper::Compare(op)) if are(Types::CHAR) => Op::CompareChars(op),
        Op::Not if let Op::CompareInts(op) = graph[args[0]].op => {
            return Some(Inst::new(Op::CompareInts(op.inverted_if(true)), &graph[args[0]].args, ty));
        }
        // A constant goes to the right, where machines take one.
        Op::Int(BinaryOp::Add | BinaryOp::Mul) if graph.words(args[0]).is_some() && graph.words(args[1]).is_none() => {
            return Some(Inst::new(op, &[args[1], args[0]], ty));
        }
        Op::Helper(Helper::Builtin(Builtin::Substring)) if takes_one_char(graph, args) => {
            if graph[args[0]].ty.is_within(Types::ASCII) {
                return Some(Inst::new(Op::CharAt, &args[..2], Types::CHAR));
            }
            return Some(Inst {
                op: Op::Helper(Helper::Builtin(Builtin::CharAt)),
                args: args[..2].to_vec(),
                ..graph[value].clone()
            });
        }
        _ => return None,
    };
    Some(Inst::new(op, args, ty))
}

/// Whether these are the operands of `text.substring(at, at + 1)`.
fn takes_one_char(graph: &Graph, args: &[Value]) -> bool {
    let &[text, from, to] = args else { return false };
    let [(first, start), (second, end)] = [from, to].map(|position| base_and_offset(graph, position));
    let is_typed =
        graph[text].ty.is_within(Types::STRING) && [from, to].iter().all(|&at| graph[at].ty.set == Types::INT);
    is_typed && first == second && start.wrapping_add(1) == end
}

/// An integer as a value, or none, plus a constant.
pub(super) fn base_and_offset(graph: &Graph, value: Value) -> (Option<Value>, i64) {
    let mut base = graph.root(value);
    let mut offset = 0_i64;
    while let (Op::Int(op @ (BinaryOp::Add | BinaryOp::Sub)), &[left, right]) = (graph[base].op, &graph[base].args[..])
        && let Some(sum) = graph.as_int(right).and_then(|step| op.on_ints(offset, step))
    {
        (base, offset) = (graph.root(left), sum);
    }
    graph.as_int(base).map_or((Some(base), offset), |constant| (None, constant.wrapping_add(offset)))
}
