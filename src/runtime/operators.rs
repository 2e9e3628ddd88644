//! What the operators mean. The functions give `None` for operands that they do not take at once; the methods of a
//! [`Context`] take any, and word the errors.

use super::context::Context;
use super::equality::equal;
use super::failure::{Failure, Outcome, Stop, fail};
use super::heap::{FileState, Val};
use super::objects::State;
use super::state::Runtime;
use crate::base::{BinaryOp, CompareOp, UnaryOp, index_of};
use crate::link::{Kind, TypeId};

/// An operator on numbers. Only `+` mixes an integer with a float.
#[inline(always)]
pub(crate) fn arithmetic(op: BinaryOp, left: &Val, right: &Val) -> Option<Val> {
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        return op.on_ints(left, right).map(Val::from);
    }
    let (left, right) = match (left.as_float(), right.as_float()) {
        (Some(left), Some(right)) => (left, right),
        (Some(left), None) if op == BinaryOp::Add => (left, right.as_int()? as f64),
        (None, Some(right)) if op == BinaryOp::Add => (left.as_int()? as f64, right),
        _ => return None,
    };
    on_floats(op, left, right).map(Val::from)
}

#[inline(always)]
pub(crate) fn on_floats(op: BinaryOp, left: f64, right: f64) -> Option<f64> {
    Some(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Div if right != 0.0 => left / right,
        BinaryOp::Rem => left % right,
        _ => return None,
    })
}

/// A prefix operator other than `weak`.
#[inline(always)]
pub(crate) fn unary(op: UnaryOp, value: &Val) -> Option<Val> {
    match op {
        UnaryOp::Not => Some((!truth(value)?).into()),
        UnaryOp::BitNot => Some((!value.as_int()?).into()),
        UnaryOp::Neg => match value.as_int() {
            Some(int) => Some(int.wrapping_neg().into()),
            None => Some((-value.as_float()?).into()),
        },
        UnaryOp::Weak => None,
    }
}

#[inline(always)]
pub(crate) fn truth(value: &Val) -> Option<bool> {
    if let Some(truth) = value.as_bool() {
        return Some(truth);
    }
    match (value.as_int(), value.as_float()) {
        (Some(int), _) => Some(int != 0),
        (_, Some(float)) => Some(float != 0.0),
        _ => Some(!value.as_str()?.is_empty()),
    }
}

#[inline(always)]
pub(crate) fn compare(runtime: &Runtime, op: CompareOp, left: &Val, right: &Val) -> Result<Option<bool>, Stop> {
    if matches!(op, CompareOp::Eq | CompareOp::Ne) {
        return Ok(Some(equal(runtime, left, right)? == (op == CompareOp::Eq)));
    }
    if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
        return Ok(Some(op.holds(left.cmp(&right))));
    }
    std::hint::cold_path();
    if let (Some(left), Some(right)) = (left.as_float(), right.as_float()) {
        return Ok(Some(left.partial_cmp(&right).is_some_and(|order| op.holds(order))));
    }
    let (Some(first), Some(second)) = (left.as_text(), right.as_text()) else { return Ok(None) };
    if left.is_counted() {
        runtime.meter.spend_on_bytes(first.as_str().len().min(second.as_str().len()))?;
    }
    Ok(Some(op.holds(first.order(second))))
}

fn conversion_help(left: &Val, right: &Val) -> Option<String> {
    let are_mixed = matches!((left.kind(), right.kind()), (Kind::Int, Kind::Float) | (Kind::Float, Kind::Int));
    are_mixed.then(|| "convert the integer with `.toFloat()`".to_owned())
}

impl Context<'_> {
    pub fn binary(self, op: BinaryOp, left: &Val, right: &Val) -> Outcome<Val> {
        if let Some(result) = arithmetic(op, left, right) {
            return Ok(result);
        }
        let has_string = left.as_text().is_some() || right.as_text().is_some();
        if op == BinaryOp::Add && has_string && !left.is_null() && !right.is_null() {
            return self.concat(left, right);
        }
        let is_number = left.is(Kind::Int) || left.is(Kind::Float);
        if matches!(op, BinaryOp::Div | BinaryOp::Rem) && is_number && left.kind() == right.kind() {
            fail!("division by zero");
        }
        let message = format!("cannot apply `{}` to {} and {}", op.text(), self.describe(left), self.describe(right));
        let takes_floats = on_floats(op, 1.0, 1.0).is_some();
        Err(Failure::script(message).maybe_help(conversion_help(left, right).filter(|_| takes_floats)))
    }

    pub fn unary(self, op: UnaryOp, value: &Val) -> Outcome<Val> {
        match op {
            UnaryOp::Weak => self.downgrade(value),
            UnaryOp::Not => Ok((!self.truth(value)?).into()),
            _ => match unary(op, value) {
                Some(result) => Ok(result),
                None => fail!("cannot apply `{}` to {}", op.text(), self.describe(value)),
            },
        }
    }

    fn downgrade(self, value: &Val) -> Outcome<Val> {
        if value.is_dead() {
            return Err(self.use_after_fini(value));
        }
        match self.heap.downgrade(value)? {
            Some(weak) => Ok(weak),
            None if value.is_null() || value.is(Kind::Weak) => Ok(value.clone()),
            None => fail!("cannot make a weak reference to {}", self.describe(value)),
        }
    }

    pub fn truth(self, value: &Val) -> Outcome<bool> {
        truth(value).ok_or_else(|| {
            let failure = Failure::script(format!("{} is neither true nor false", self.describe(value)));
            failure.help("compare it with something, as in `x != null`")
        })
    }

    pub fn compare(self, op: CompareOp, left: &Val, right: &Val) -> Outcome<bool> {
        compare(&self, op, left, right)?.ok_or_else(|| self.no_order(left, right))
    }

    #[cold]
    pub(super) fn no_order(self, left: &Val, right: &Val) -> Box<Failure> {
        // In the order of their names, as code generation may have swapped the operands.
        let mut names = [self.describe(left), self.describe(right)];
        names.sort();
        Failure::script(format!("{} and {} have no order", names[0], names[1])).maybe_help(conversion_help(left, right))
    }

    pub fn cast(self, value: &Val, id: TypeId) -> Outcome<Val> {
        if self.is_type(value, id) {
            return Ok(value.clone());
        }
        let (kind, boxes) = self.program().meanings.parts(id);
        match boxes.first().map(|&id| self.program().box_name(id)).or(kind.map(Kind::name)) {
            Some(name) => Err(self.expected(&format!("`{name}`"), value)),
            None => Err(self.expected("a value of a type that nothing declares", value)),
        }
    }

    pub fn check_bound(self, value: &Val) -> Outcome<()> {
        if !value.is(Kind::Int) {
            fail!("a range needs integers, not {}", self.describe(value));
        }
        Ok(())
    }

    /// A variant's payload. Any other value is its own.
    pub fn payload(self, value: &Val, index: u32) -> Outcome<Val> {
        payload(value, index)
            .ok_or_else(|| Failure::script(format!("{} has no payload at index {index}", self.describe(value))))
    }

    /// A variant's place among those of its enum.
    pub fn tag(self, value: &Val) -> Outcome<Val> {
        let variant = value.declaration().filter(|_| value.is(Kind::Variant));
        let tag = variant.and_then(|id| index_of(id).checked_sub(index_of(self.program().boxes[id].parent?) + 1));
        tag.map(Val::from).ok_or_else(|| self.expected("an enum variant", value))
    }

    /// The error of a `match` that has no arm for a value.
    pub fn no_match(self, value: &Val) -> Outcome<Val> {
        if !matches!(value.kind(), Kind::Bool | Kind::Int | Kind::Float | Kind::String) {
            let message = format!("no arm of this `match` takes {}", self.describe(value));
            return Err(Failure::script(message).maybe_help(self.pitfall(value)));
        }
        fail!("no arm of this `match` takes `{}`", self.text_of(value)?.as_str().unwrap_or_default())
    }
}

#[inline(always)]
pub(crate) fn payload(value: &Val, index: u32) -> Option<Val> {
    match value.as_object() {
        Some(variant) if value.is(Kind::Variant) => Some(variant.slots().get(index as usize)?.get()),
        _ => Some(value.clone()),
    }
}

impl Val {
    /// Whether it is a box or a file whose `fini` has run.
    pub(super) fn is_dead(&self) -> bool {
        self.as_object().is_some_and(|object| object.state() == State::Dead)
            || self.as_file().is_some_and(|file| matches!(*file.borrow(), FileState::Dead))
            || self.as_host().is_some_and(|cell| cell.is_dead())
    }
}
