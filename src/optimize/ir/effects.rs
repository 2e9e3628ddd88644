//! What operations read and write, and so which of them may be shared, moved or dropped.

use super::{Helper, Op, Regions};
use crate::link::{Builtin, Effects, Kind};

impl Op {
    /// What its result depends on, besides its operands.
    pub fn reads(self, states_change: bool) -> Regions {
        match self {
            Self::Load(field) => field.region,
            Self::Length | Self::Capacity | Self::Elements => Regions::LENGTHS,
            Self::Element => Regions::ELEMENTS,
            Self::Helper(Helper::Builtin(Builtin::MapGet)) => Regions::MAPS,
            Self::Shape if states_change => Regions::STATES,
            _ => Regions::empty(),
        }
    }

    pub fn writes(self) -> Regions {
        match self {
            Self::Store(field) => field.region,
            Self::SetElement => Regions::ELEMENTS,
            Self::Push => Regions::LENGTHS,
            Self::Pop => Regions::LENGTHS | Regions::ELEMENTS,
            Self::Helper(Helper::Builtin(builtin)) if builtin.signature().effects.contains(Effects::MUTATES) => {
                if builtin.is_method_of(Kind::Map) {
                    Regions::MAPS
                } else {
                    Regions::LENGTHS | Regions::ELEMENTS
                }
            }
            Self::Call(_) | Self::Perform(_) => Regions::all(),
            _ => Regions::empty(),
        }
    }

    /// Whether it gives the same again, for the same operands and while what it reads is unchanged.
    pub fn is_shareable(self) -> bool {
        use Op::*;
        matches!(
            self,
            Check(_)
                | Require
                | Int(_)
                | Float(_)
                | OfFloat(_)
                | ToFloat
                | ToInt
                | Not
                | Select
                | CompareInts(_)
                | CompareFloats(_)
                | CompareChars(_)
                | Below
                | Identical
                | Is(_)
                | Lookup(_)
                | TextLength
                | CharAt
                | CharCode
                | Shape
                | SlotCount
                | Arity
                | Load(_)
                | Length
                | Capacity
                | Elements
                | Element
        )
    }
}
