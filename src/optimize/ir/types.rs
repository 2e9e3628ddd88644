//! What is known of a value. It also decides how the value is held: what the type fixes takes no register.

use crate::link::Kind;
use crate::runtime::Types;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Type {
    pub set: Types,
    /// The box of an object that was alive when it was checked, or the function of a function value.
    pub shape: Option<u32>,
}

impl From<Types> for Type {
    fn from(set: Types) -> Self {
        Self { set, shape: None }
    }
}

/// The sets of several types that one comparison can test for, the narrowest first.
const TESTABLE: [Types; 4] = [Types::CHAR.union(Types::SHORT), Types::ASCII, Types::STRING, Types::OBJECT];

impl Type {
    pub const NONE: Self = Self { set: Types::empty(), shape: None };
    pub const ANY: Self = Self { set: Types::ANY, shape: None };

    pub fn shaped(kind: Kind, shape: u32) -> Self {
        Self { set: Types::of_kind(kind), shape: Some(shape) }
    }

    /// Whether a guard can test for exactly this set.
    pub fn is_testable(set: Types) -> bool {
        let is_single = set.bits().is_power_of_two() && set != Types::SHORT && set != Types::UNICODE;
        is_single || TESTABLE.contains(&set)
    }

    pub fn is_none(self) -> bool {
        self.set.is_empty()
    }

    pub fn is_within(self, other: impl Into<Self>) -> bool {
        let other = other.into();
        self.is_none() || (other.set.contains(self.set) && other.shape.is_none_or(|shape| self.shape == Some(shape)))
    }

    /// The values that are of either type.
    pub fn join(self, other: Self) -> Self {
        match (self.is_none(), other.is_none()) {
            (true, _) => other,
            (_, true) => self,
            _ if self == other => self,
            _ => (self.set | other.set).into(),
        }
    }

    /// The values that are of both types.
    pub fn meet(self, other: Self) -> Self {
        let set = self.set & other.set;
        match (self.shape, other.shape) {
            (Some(own), Some(shape)) if own != shape => Self::NONE,
            _ if set.is_empty() => Self::NONE,
            (own, shape) => Self { set, shape: own.or(shape) },
        }
    }

    pub fn may_be_counted(self) -> bool {
        self.set.may_be_counted()
    }

    /// Whether values of the two types are equal exactly if their bits are.
    pub fn compares_by_bits_with(self, other: Self) -> bool {
        let mixes_floats = |a: Self, b: Self| a.set.contains(Types::FLOAT) && b.set.intersects(Types::NUMBER);
        let share = |set: Types| self.set.intersects(set) && other.set.intersects(set);
        let by_content = [Types::LONG | Types::UNICODE, Types::RECORD, Types::VARIANT];
        !mixes_floats(self, other) && !mixes_floats(other, self) && !by_content.into_iter().any(share)
    }
}
