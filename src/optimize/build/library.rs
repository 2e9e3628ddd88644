//! Specialises calls of built-ins. The simplest become instructions, and the others go straight to their code.

use super::{Arg, Builder, values};
use crate::base::{BinaryOp, CompareOp};
use crate::link::Builtin;
use crate::optimize::ir::{FloatOp, Helper, Op, Type, Value};
use crate::runtime::{Types, layout};
use crate::vm::bytecode::Operation;

/// A search in a longer text is charged for.
const MAX_TABULATED_BYTES: usize = 200;

/// The operands that a built-in has instructions for, the receiver first, and whether those can decline.
fn signatures(builtin: Builtin) -> (&'static [&'static [Types]], bool) {
    use Builtin::*;
    const ANY: Types = Types::ANY;
    match builtin {
        ArrayLength | ArrayIsEmpty | StringIsEmpty => (&[&[ANY]], false),
        ArrayGet => (&[&[ANY, Types::INT]], true),
        ArraySet => (&[&[ANY, Types::INT, ANY]], true),
        Push => (&[&[ANY, ANY]], false),
        Pop => (&[&[ANY]], true),
        MapGet | MapHas | MapDelete => (&[&[ANY, Types::INT]], false),
        MapSet => (&[&[ANY, Types::INT, ANY]], false),
        StringLength => (&[&[Types::ASCII]], false),
        CharAt => (&[&[Types::ASCII, Types::INT]], false),
        Substring => (&[&[Types::ASCII, Types::INT, Types::INT], &[Types::UNICODE, Types::INT, Types::INT]], false),
        StringIndexOf | StringContains => (&[&[Types::ASCII, Types::CHAR]], false),
        ToFloat | ToInteger => (&[&[Types::INT], &[Types::FLOAT]], false),
        Sqrt | Floor => (&[&[ANY, Types::FLOAT], &[ANY, Types::INT]], false),
        Abs => (&[&[ANY, Types::INT], &[ANY, Types::FLOAT]], false),
        Min | Max => (&[&[ANY, Types::INT, Types::INT]], false),
        _ => (&[], false),
    }
}

impl Builder<'_> {
    /// An operation of the runtime's, by the way that is enough for all that it has done here.
    pub(super) fn help(&mut self, helper: Helper, args: &[Arg], ty: Types) -> Value {
        let operation = match helper {
            Helper::Builtin(builtin) => Operation::CallBuiltin(builtin),
            _ => self.instr().operation(),
        };
        let may_retry = !matches!(helper, Helper::Builtin(builtin) if !builtin.may_be_retried());
        if may_retry && !self.site().was_diverted.get() && (self.facts.trusts_feedback || self.site().count.get() > 0) {
            self.attempt(Op::Helper(helper), &values(args), ty)
        } else {
            self.perform_as(operation, args)
        }
    }

    /// The receiver of a method has been checked.
    pub(super) fn builtin(&mut self, builtin: Builtin, args: &[Arg]) -> Value {
        let (signatures, can_decline) = signatures(builtin);
        let is_seen = |wanted: &&[Types]| {
            wanted.len() == args.len() && args.iter().zip(*wanted).all(|(arg, &types)| arg.may_be(types))
        };
        let needs_literal = matches!(builtin, Builtin::StringIndexOf | Builtin::StringContains);
        let is_possible = !needs_literal || self.short_literal(args[0].value).is_some();
        let cases: Vec<_> = signatures.iter().copied().filter(is_seen).filter(|_| is_possible).collect();
        let is_covered =
            |(nth, arg): (usize, &Arg)| cases.iter().map(|wanted| wanted[nth]).collect::<Types>().contains(arg.seen);
        let is_open = !args.iter().enumerate().all(is_covered) || (can_decline && self.site().was_declined.get());

        let emit = |builder: &mut Self, wanted: &[Types]| {
            let checked = args.iter().zip(wanted).map(|(arg, &types)| {
                // A text that is known to be in a buffer is quicker to read.
                let is_long = types == Types::ASCII && arg.seen == Types::LONG && builtin == Builtin::CharAt;
                let types = if types == Types::UNICODE { Types::STRING } else { types };
                builder.check(arg.value, if is_long { Types::LONG } else { types })
            });
            let checked: Vec<_> = checked.collect();
            builder.inline_builtin(builtin, &checked)
        };
        let ty = Types::of_kinds(builtin.signature().result);
        self.cases(&cases, is_open, emit, |builder| builder.help(Helper::Builtin(builtin), args, ty))
    }

    fn short_literal(&self, value: Value) -> Option<&str> {
        self.literals.get(&value)?.as_str().filter(|text| text.len() <= MAX_TABULATED_BYTES)
    }

    fn inline_builtin(&mut self, builtin: Builtin, args: &[Value]) -> Value {
        let (first, last) = (args[0], args[args.len() - 1]);
        let is_int = self.ty(last).set == Types::INT;
        match builtin {
            Builtin::ArrayLength => self.emit(Op::Length, args, Types::INT),
            Builtin::ArrayIsEmpty => {
                let operands = [self.emit(Op::Length, args, Types::INT), self.int(0)];
                self.emit(Op::CompareInts(CompareOp::Eq), &operands, Types::BOOL)
            }
            Builtin::ArrayGet => {
                let place = self.element(first, args[1]);
                self.emit(Op::Element, &place, Type::ANY)
            }
            Builtin::ArraySet => {
                let [array, address, index] = self.element(first, args[1]);
                let old = self.emit(Op::Element, &[array, address, index], Type::ANY);
                self.emit(Op::SetElement, &[array, address, index, last, old], Type::NONE);
                self.null()
            }
            Builtin::Push => {
                self.attempt(Op::Push, args, Type::NONE);
                self.null()
            }
            Builtin::Pop => self.pop(first),
            Builtin::MapGet | Builtin::MapHas | Builtin::MapSet | Builtin::MapDelete => {
                self.attempt(Op::Helper(Helper::Builtin(builtin)), args, Types::of_kinds(builtin.signature().result))
            }

            Builtin::StringIsEmpty => {
                let empty = self.empty_string();
                self.emit(Op::Identical, &[first, empty], Types::BOOL)
            }
            Builtin::StringLength => self.emit(Op::TextLength, args, Types::INT),
            Builtin::CharAt => self.emit(Op::CharAt, args, Types::CHAR),
            Builtin::Substring => {
                let ty = if self.ty(first).is_within(Types::ASCII) { Types::ASCII } else { Types::STRING };
                self.attempt(Op::Helper(Helper::Builtin(builtin)), args, ty)
            }
            Builtin::StringIndexOf => self.find_char(first, last),
            Builtin::StringContains => {
                let operands = [self.find_char(first, last), self.int(0)];
                self.emit(Op::CompareInts(CompareOp::Ge), &operands, Types::BOOL)
            }

            Builtin::ToFloat => self.as_float(last),
            Builtin::ToInteger | Builtin::Floor if is_int => last,
            Builtin::ToInteger => self.truncate(last),
            Builtin::Floor => {
                let whole = self.truncate(last);
                let operands = [self.as_float(whole), last];
                let is_above = self.emit(Op::CompareFloats(CompareOp::Gt), &operands, Types::BOOL);
                let operands = [whole, self.int(1)];
                let below = self.emit(Op::Int(BinaryOp::Sub), &operands, Types::INT);
                self.emit(Op::Select, &[is_above, below, whole], Types::INT)
            }
            Builtin::Sqrt => {
                let float = self.as_float(last);
                self.emit(Op::OfFloat(FloatOp::Sqrt), &[float], Types::FLOAT)
            }
            Builtin::Abs if is_int => {
                let operands = [self.int(0), self.require_ints(last, last, CompareOp::Ne, i64::MIN)];
                let negated = self.emit(Op::Int(BinaryOp::Sub), &operands, Types::INT);
                self.extreme(CompareOp::Gt, last, negated)
            }
            Builtin::Abs => self.emit(Op::OfFloat(FloatOp::Abs), &[last], Types::FLOAT),
            Builtin::Min => self.extreme(CompareOp::Lt, args[1], last),
            Builtin::Max => self.extreme(CompareOp::Gt, args[1], last),
            _ => unreachable!("`signatures` has no row for {builtin:?}"),
        }
    }

    /// The operands for reading or writing an element, whose index is checked.
    fn element(&mut self, array: Value, index: Value) -> [Value; 3] {
        let length = self.emit(Op::Length, &[array], Types::INT);
        let checked = self.require_below(index, index, length);
        let operands = [index, self.int(layout::VALUE_BYTES.ilog2().into())];
        let operands =
            [self.emit(Op::Elements, &[array], Types::INT), self.emit(Op::Int(BinaryOp::Shl), &operands, Types::INT)];
        [array, self.emit(Op::Int(BinaryOp::Add), &operands, Types::INT), checked]
    }

    /// An empty array is left to the runtime, and so is one that is due to give back its storage.
    fn pop(&mut self, array: Value) -> Value {
        let length = self.emit(Op::Length, &[array], Types::INT);
        let array = self.require_ints(array, length, CompareOp::Gt, 0);
        let operands = [length, self.int(layout::SPARSE_FACTOR as i64)];
        let operands =
            [self.emit(Op::Capacity, &[array], Types::INT), self.emit(Op::Int(BinaryOp::Mul), &operands, Types::INT)];
        let excess = self.emit(Op::Int(BinaryOp::Sub), &operands, Types::INT);
        let array = self.require_ints(array, excess, CompareOp::Le, layout::SPARSE_SLACK as i64);
        self.emit(Op::Pop, &[array], Type::ANY)
    }

    /// The position of a character in a literal, by a table.
    fn find_char(&mut self, literal: Value, char: Value) -> Value {
        let text = self.short_literal(literal).unwrap_or_default();
        let position = |byte| text.bytes().position(|other| other == byte).map_or(-1, |position| position as i32);
        let table = self.add_table(std::iter::once(0).chain((0..128).map(position)).collect());
        let code = self.emit(Op::CharCode, &[char], Types::INT);
        self.emit(Op::Lookup(table), &[code], Types::INT)
    }

    /// The range leaves out the lowest integer, which the runtime takes.
    fn truncate(&mut self, float: Value) -> Value {
        let size = self.emit(Op::OfFloat(FloatOp::Abs), &[float], Types::FLOAT);
        let fits = self.compare_float(size, CompareOp::Lt, -(i64::MIN as f64));
        let float = self.require(float, fits);
        self.emit(Op::ToInt, &[float], Types::INT)
    }

    fn extreme(&mut self, op: CompareOp, first: Value, second: Value) -> Value {
        let is_first = self.emit(Op::CompareInts(op), &[first, second], Types::BOOL);
        self.emit(Op::Select, &[is_first, first, second], Types::INT)
    }
}
