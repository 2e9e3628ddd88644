//! Loop analysis and carrier promotion.
//!
//! The analysis never decides whether a loop compiles. Lowering takes a loop's carriers and promotions from it. Its
//! features and conditions serve only reports, and are worked out only for those.

mod analysis;
mod condition_env;
mod describe;
mod promote;
mod reason;
mod report;
mod schedule;
mod table;

use bitflags::bitflags;
use la_arena::Arena;
use serde::Serialize;

pub(crate) use analysis::{Context, analyze};
pub use condition_env::ConditionEnv;
pub use reason::Reason;
pub(crate) use report::Subject;
pub use report::{ConditionReport, LoopReport, PromotionReport, StepReport, VariableReport};
pub use schedule::{Step, StepKind};
pub use table::PromotionTable;

use super::structured::{Condition, LoopId};
use crate::base::{List, Pos, index_of, nth};
use crate::resolve::BindingId;

/// What is known of the loops of one function. Index an arena with a [`List`].
#[derive(Debug, Default)]
pub struct LoopAnalysis {
    loops: Arena<LoopInfo>,
    /// The items of every list of variables.
    pub variables: Arena<BindingId>,
    /// The header, break and continue conditions of all loops.
    pub conditions: Arena<LoopCondition>,
    /// The variables of those conditions.
    pub condition_variables: Arena<ConditionVariable>,
    /// What promotion made of them.
    pub results: Arena<PromotionResult>,
    /// The carrier of each promoted variable.
    pub promotions: PromotionTable,
    buffers: analysis::Buffers,
}

/// What the analysis found in one loop.
#[derive(Clone, Copy, Debug)]
pub struct LoopInfo {
    /// What its own body contains, leaving inner loops aside.
    pub features: LoopFeatures,
    /// What it carries from trip to trip and out.
    pub carriers: CarrierInfo,
    /// Its header condition, then its break and continue conditions in order.
    pub conditions: List<LoopCondition>,
}

bitflags! {
    /// What a loop's own body contains.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct LoopFeatures: u8 {
        /// A `break`.
        const BREAK = 1;
        /// A `continue`.
        const CONTINUE = 1 << 1;
        /// An `if` that changes a carrier and lets the trip go on.
        const IF_UPDATE = 1 << 2;
        /// Promotion skips the trips that only advance an index.
        const SKIPS_AHEAD = 1 << 3;
    }
}

/// The shapes that loops are described by. A loop may have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Pattern {
    /// Simple: none of the others.
    P1,
    /// With `break`.
    P2,
    /// If-sum: a carrier changes under a condition.
    P3,
    /// With `continue`.
    P4,
}

impl LoopFeatures {
    /// The shape guard: the patterns that these features make.
    pub fn patterns(self) -> impl Iterator<Item = Pattern> {
        let shapes = [(Self::BREAK, Pattern::P2), (Self::IF_UPDATE, Pattern::P3), (Self::CONTINUE, Pattern::P4)];
        let is_simple = !self.intersects(Self::BREAK | Self::IF_UPDATE | Self::CONTINUE);
        let present = shapes.into_iter().filter(move |&(feature, _)| self.contains(feature));
        is_simple.then_some(Pattern::P1).into_iter().chain(present.map(|(_, pattern)| pattern))
    }
}

/// The variables that a loop carries.
#[derive(Clone, Copy, Debug)]
pub struct CarrierInfo {
    /// Those that it assigns and that are read again, in it or after it.
    pub carried: List<BindingId>,
    /// Those of them that are read after it.
    pub exit_line: ExitLine,
}

/// The carriers whose last values leave a loop through `k_exit`.
#[derive(Clone, Copy, Debug)]
pub struct ExitLine(pub List<BindingId>);

/// A condition that decides whether a loop or a trip goes on.
#[derive(Clone, Copy, Debug)]
pub struct LoopCondition {
    /// What it decides.
    pub kind: ConditionRole,
    /// Its position.
    pub pos: Pos,
    /// The variables that it reads.
    pub scope: LoopConditionScope,
    /// One result for each part of it that reads body-locals, unless promotion is off.
    pub results: List<PromotionResult>,
}

/// What a [`LoopCondition`] decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ConditionRole {
    /// Whether a trip starts.
    Header,
    /// Whether a `break` runs.
    Break,
    /// Whether a `continue` runs.
    Continue,
}

/// The variables of a condition, once each.
#[derive(Clone, Copy, Debug)]
pub struct LoopConditionScope(pub List<ConditionVariable>);

/// A variable of a condition.
#[derive(Clone, Copy, Debug)]
pub struct ConditionVariable {
    /// The variable.
    pub binding: BindingId,
    /// Where it stands with respect to the loop.
    pub scope: VariableScope,
}

/// Where a variable stands with respect to a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum VariableScope {
    /// The loop carries it.
    LoopParam,
    /// It is declared outside, and the loop's step does not take it.
    OuterLocal,
    /// Each trip declares it anew.
    LoopBodyLocal,
}

/// What promotion made of a test on body-locals.
#[derive(Clone, Copy, Debug)]
pub enum PromotionResult {
    /// The test became a probe of the string's bytes.
    Promoted {
        /// The promoter that recognised it.
        by: Promoter,
        /// The variable that it was written on.
        original: BindingId,
        /// The variable that holds the probe's result. A boolean carrier is true when the trip goes on.
        carrier: BindingId,
    },
    /// The test stays as written, which is no error.
    CannotPromote {
        /// What kept the promoters from taking it.
        reason: Reason,
        /// Its body-locals.
        vars: List<BindingId>,
    },
}

/// The shapes of tests that can be promoted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Promoter {
    /// A character from `substring`, compared with literals for equality.
    Trim,
    /// A position from `indexOf` on a body-local, compared by order or with `!=`.
    DigitPos,
    /// two characters from `substring`, compared with each other.
    TwoChars,
    /// A character from `substring`, compared with literals by order.
    Range,
}

impl LoopAnalysis {
    /// What is known of a loop.
    pub fn info(&self, id: LoopId) -> &LoopInfo {
        &self.loops[nth(index_of(id))]
    }

    /// What the reads of a condition stand for.
    #[inline]
    pub fn condition_env(&self, condition: Condition) -> ConditionEnv<'_> {
        ConditionEnv::new(condition, &self.promotions)
    }
}
