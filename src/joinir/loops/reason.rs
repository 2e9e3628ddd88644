//! Why a test was not promoted.

use serde::Serialize;

/// Why a test was not promoted. When the promoters disagree, the last in this order is the one reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub enum Reason {
    /// The test is no comparison of a variable.
    NotAComparison,
    /// The variable comes from neither `substring` nor `indexOf`.
    NotFromScan,
    /// A character is compared with neither a string literal nor another character.
    NotALiteral,
    /// No argument of `indexOf` is a body-local.
    NoBodyLocalArgument,
    /// A position is compared with `==`.
    EqualityOnPosition,
    /// The variable is assigned inside an expression or in protected code.
    Unstable,
}

impl Reason {
    /// The reason in words.
    pub fn message(self) -> &'static str {
        match self {
            Self::NotAComparison => "the test is not a plain comparison of a body-local",
            Self::NotFromScan => "the variable is initialised by neither `substring()` nor `indexOf()`",
            Self::NotALiteral => "the character is compared with neither a string literal nor another character",
            Self::NoBodyLocalArgument => "`indexOf()` does not depend on a LoopBodyLocal",
            Self::EqualityOnPosition => "the position is compared with `==`",
            Self::Unstable => "the variable is assigned inside an expression, or under `catch` or `cleanup`",
        }
    }

    /// The rewrite that would make the test promotable.
    pub fn rewrite(self) -> &'static str {
        match self {
            Self::NotAComparison => "put the character or its position in a local, and compare that in the condition",
            Self::NotFromScan => "for a scan, write `local ch = s.substring(p, p + 1)` and test `ch`",
            Self::NotALiteral => "compare with literals, or write `local pos = allowed.indexOf(ch)` and test `pos < 0`",
            Self::NoBodyLocalArgument => {
                "search for a character that the trip keeps in a local, or move the call out of the loop"
            }
            Self::EqualityOnPosition => "write `pos < 0` for `pos == -1`",
            Self::Unstable => "assign to a second variable, and leave this one as it was declared",
        }
    }
}
