//! The notes of where variables take and let go of their values. See `lifetimes` for their use.

use super::{LocalId, Op, Operand};

/// An [`Op::Hold`] or an [`Op::Release`] that stands beside a function's instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note {
    /// How many instructions and terminators come before it.
    pub place: u32,
    /// The hold or the release, with its variable.
    pub op: Op,
    /// The value held, or the number of variables that go out of scope.
    pub operand: Operand,
}

/// A [`Note`] as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PackedNote {
    /// Twice its place, plus 1 for a release.
    place_and_kind: u32,
    local: LocalId,
    operand: Operand,
}

const _: () = assert!(size_of::<PackedNote>() == 12);

impl PackedNote {
    #[inline]
    pub fn new(Note { place, op, operand }: Note) -> Self {
        match op {
            Op::Hold(local) => Self { place_and_kind: 2 * place, local, operand },
            Op::Release(local) => Self { place_and_kind: 2 * place + 1, local, operand },
            _ => unreachable!("a note is a hold or a release"),
        }
    }

    #[inline]
    pub fn unpack(self) -> Note {
        let op = if self.place_and_kind.is_multiple_of(2) { Op::Hold(self.local) } else { Op::Release(self.local) };
        Note { place: self.place_and_kind / 2, op, operand: self.operand }
    }
}
