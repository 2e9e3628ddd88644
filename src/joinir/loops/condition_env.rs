//! What the variables of a condition stand for once promotion is done.

use super::PromotionTable;
use crate::joinir::Operand;
use crate::joinir::structured::{Condition, ConditionKind};
use crate::resolve::BindingId;

/// The variables that one condition reads. A promoted test still names its variable, whose value may never be
/// built; lowering finds the carrier here.
#[derive(Clone, Copy)]
pub struct ConditionEnv<'a> {
    condition: Condition,
    promotions: &'a PromotionTable,
}

impl<'a> ConditionEnv<'a> {
    #[inline]
    pub(super) fn new(condition: Condition, promotions: &'a PromotionTable) -> Self {
        Self { condition, promotions }
    }

    /// The variable that stands for `binding`: itself if the condition reads it directly, else its carrier.
    #[inline]
    pub fn lookup(&self, binding: BindingId) -> Option<BindingId> {
        match self.condition {
            Condition { kind: ConditionKind::Test(_, tested, _), promoted_as: Some(key), .. }
                if tested == binding.into() =>
            {
                self.promotions.resolve(key)
            }
            _ => Some(binding),
        }
    }

    /// The operand that the condition really reads for this one.
    #[inline]
    pub(crate) fn resolve(&self, operand: Operand) -> Operand {
        operand.as_binding().and_then(|binding| self.lookup(binding)).map_or(operand, Operand::from)
    }
}
