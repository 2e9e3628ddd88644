//! Specialises operators and type tests.

use super::{Arg, Builder, values};
use crate::base::{BinaryOp, CompareOp, UnaryOp, index_of};
use crate::link::TypeId;
use crate::optimize::ir::{FloatOp, Helper, Op, Type, Value};
use crate::runtime::{BOX_MASK, Types};
use crate::syntax::BoxKind;
use crate::vm::bytecode::Operation;
use crate::vm::{Answer, Query};

/// The types of the two operands of a fast path.
type Pair = [Types; 2];

const INTS: Pair = [Types::INT; 2];
const FLOATS: Pair = [Types::FLOAT; 2];

impl Arg {
    /// Whether it may be of a type. Of code that has never run, integers are expected.
    pub(super) fn may_be(self, types: Types) -> bool {
        types.intersects(if self.seen.is_empty() { Types::INT } else { self.seen })
    }
}

fn seen_among(pairs: &[Pair], args: &[Arg]) -> Vec<Pair> {
    pairs.iter().copied().filter(|[left, right]| args[0].may_be(*left) && args[1].may_be(*right)).collect()
}

impl Builder<'_> {
    fn check_pair(&mut self, args: &[Arg], [left, right]: Pair) -> [Value; 2] {
        [self.check(args[0].value, left), self.check(args[1].value, right)]
    }

    pub(super) fn binary(&mut self, op: BinaryOp, args: &[Arg]) -> Value {
        let pairs: &[Pair] = match op {
            BinaryOp::Add => &[INTS, FLOATS, [Types::INT, Types::FLOAT], [Types::FLOAT, Types::INT]],
            BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div => &[INTS, FLOATS],
            _ => &[INTS],
        };
        let has_more = match op {
            BinaryOp::Add => args.iter().any(|arg| arg.seen.intersects(Types::STRING)),
            BinaryOp::Rem => args[0].seen.contains(Types::FLOAT),
            _ => false,
        };
        let is_text = op == BinaryOp::Add && args.iter().any(|arg| self.ty(arg.value).is_within(Types::STRING));
        let ty = if is_text { Types::STRING } else { Types::STRING | Types::NUMBER };
        let emit = |builder: &mut Self, pair| {
            let operands = builder.check_pair(args, pair);
            if pair == INTS { builder.on_ints(op, operands) } else { builder.on_floats(op, operands) }
        };
        self.cases(&seen_among(pairs, args), has_more, emit, |builder| builder.help(Helper::Binary(op), args, ty))
    }

    fn on_ints(&mut self, op: BinaryOp, [left, mut right]: [Value; 2]) -> Value {
        if matches!(op, BinaryOp::Div | BinaryOp::Rem) && self.graph.as_int(right).is_none_or(|divisor| divisor == 0) {
            right = self.require_ints(right, right, CompareOp::Ne, 0);
        }
        self.emit(Op::Int(op), &[left, right], Types::INT)
    }

    fn on_floats(&mut self, op: BinaryOp, operands: [Value; 2]) -> Value {
        let [left, right] = operands.map(|operand| self.as_float(operand));
        if op == BinaryOp::Div {
            let is_divisor = self.compare_float(right, CompareOp::Ne, 0.0);
            let null = self.null();
            self.require(null, is_divisor);
        }
        self.emit(Op::Float(op), &[left, right], Types::FLOAT)
    }

    /// An integer or a float, as a float.
    pub(super) fn as_float(&mut self, number: Value) -> Value {
        if self.ty(number).set == Types::INT { self.emit(Op::ToFloat, &[number], Types::FLOAT) } else { number }
    }

    pub(super) fn compare_float(&mut self, left: Value, op: CompareOp, right: f64) -> Value {
        let right = self.graph.plain(right);
        self.emit(Op::CompareFloats(op), &[left, right], Types::BOOL)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, args: &[Arg]) -> Value {
        let operands: &[Types] = match op {
            UnaryOp::Not => {
                let truth = self.truth(args);
                return self.emit(Op::Not, &[truth], Types::BOOL);
            }
            UnaryOp::Neg => &[Types::INT, Types::FLOAT],
            UnaryOp::BitNot => &[Types::INT],
            UnaryOp::Weak => &[],
        };
        let cases: Vec<_> = operands.iter().copied().filter(|&types| args[0].may_be(types)).collect();
        self.specialise(args, &cases, false, |builder, types| {
            let value = builder.check(args[0].value, types);
            if types == Types::FLOAT {
                return builder.emit(Op::OfFloat(FloatOp::Neg), &[value], Types::FLOAT);
            }
            let minuend = builder.int(if op == UnaryOp::Neg { 0 } else { -1 });
            builder.on_ints(BinaryOp::Sub, [minuend, value])
        })
    }

    pub(super) fn truth(&mut self, args: &[Arg]) -> Value {
        let seen = if args[0].seen.is_empty() { Types::BOOL } else { args[0].seen };
        let cases = [Types::BOOL, Types::INT, Types::FLOAT, Types::STRING];
        let cases: Vec<_> = cases.into_iter().filter(|&types| seen.intersects(types)).collect();
        let emit = |builder: &mut Self, types| match (types, builder.check(args[0].value, types)) {
            (Types::BOOL, value) => value,
            (Types::FLOAT, value) => builder.compare_float(value, CompareOp::Ne, 0.0),
            (_, value) => {
                let falsehood = if types == Types::INT { builder.int(0) } else { builder.empty_string() };
                let is_false = builder.emit(Op::Identical, &[value, falsehood], Types::BOOL);
                builder.emit(Op::Not, &[is_false], Types::BOOL)
            }
        };
        let otherwise = |builder: &mut Self| builder.perform_as(Operation::Truth, args);
        self.cases(&cases, false, emit, otherwise)
    }

    pub(super) fn empty_string(&mut self) -> Value {
        self.constant(&self.facts.runtime.heap.string("").unwrap_or_default())
    }

    pub(super) fn compare(&mut self, op: CompareOp, args: &[Arg]) -> Value {
        if matches!(op, CompareOp::Eq | CompareOp::Ne) {
            let equal = self.equal(args);
            return if op == CompareOp::Eq { equal } else { self.emit(Op::Not, &[equal], Types::BOOL) };
        }
        let has_texts = args.iter().any(|arg| arg.seen.intersects(Types::STRING - Types::CHAR));
        let emit = |builder: &mut Self, pair| {
            let operands = builder.check_pair(args, pair);
            let op = match pair {
                INTS => Op::CompareInts(op),
                FLOATS => Op::CompareFloats(op),
                _ => Op::CompareChars(op),
            };
            builder.emit(op, &operands, Types::BOOL)
        };
        let cases = seen_among(&[INTS, FLOATS, [Types::CHAR; 2]], args);
        self.cases(&cases, has_texts, emit, |builder| builder.help(Helper::Compare(op), args, Types::BOOL))
    }

    fn equal(&mut self, args: &[Arg]) -> Value {
        let mut operands = values(args);
        let pair = [args[0].seen, args[1].seen];
        if self.facts.trusts_feedback && [INTS, FLOATS].contains(&pair) {
            operands = self.check_pair(args, pair).into();
        }
        match [operands[0], operands[1]].map(|operand| self.ty(operand)) {
            [left, right] if left.compares_by_bits_with(right) => self.emit(Op::Identical, &operands, Types::BOOL),
            _ => self.attempt(Op::Equal, &operands, Types::BOOL),
        }
    }

    pub(super) fn is_of_type(&mut self, args: &[Arg], id: TypeId) -> Value {
        let program = self.facts.runtime.program();
        let value = args[0].value;
        let (kind, boxes) = program.meanings.parts(id);
        let built_in = kind.map_or(Type::NONE, |kind| Types::of_kind(kind).into());
        match *boxes {
            [] => return self.is(value, built_in),
            [only] if kind.is_none() && matches!(program.boxes[only].kind, BoxKind::Variant | BoxKind::Record) => {
                return self.is(value, Type::shaped(program.boxes[only].kind.value_kind(), index_of(only) as u32));
            }
            _ => {}
        }
        let Some(table) = self.table(Query::Is(id), |answer| matches!(answer, Some(Answer::Is(true))).into()) else {
            return self.perform(args);
        };
        let is_object = self.is(value, Types::OBJECT);
        let other = self.branch(is_object);
        let object = self.emit(Op::Assume(Types::OBJECT.into()), &[value], self.ty(value).meet(Types::OBJECT.into()));
        let operands = [self.emit(Op::Shape, &[object], Types::INT), self.int(BOX_MASK.into())];
        let class = self.on_ints(BinaryOp::BitAnd, operands);
        let operands = [self.emit(Op::Lookup(table), &[class], Types::INT), self.int(0)];
        let holds = self.emit(Op::CompareInts(CompareOp::Ne), &operands, Types::BOOL);
        let of_object = self.suspend(vec![holds]);
        self.join(other);
        let holds = self.is(value, built_in);
        let of_other = self.suspend(vec![holds]);
        self.join_results(of_object.into_iter().chain(of_other))
    }
}
