//! How tightly each token binds to the operand before it.

use super::kind::Kind;
use crate::base::{Symbol, known};

/// From loose to tight. Postfix operators have one too, so that a single test ends an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    /// The token is no operator.
    None,
    Pipe,
    Conditional,
    Coalesce,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Order,
    Sum,
    Shift,
    Product,
    Postfix,
}

impl Precedence {
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Dot | Kind::SafeDot | Kind::OpenParen | Kind::OpenBracket => Self::Postfix,
            Kind::Star | Kind::Slash | Kind::Percent => Self::Product,
            Kind::Shl | Kind::Shr => Self::Shift,
            Kind::Plus | Kind::Minus => Self::Sum,
            Kind::Lt | Kind::Le | Kind::Gt | Kind::Ge => Self::Order,
            Kind::Eq | Kind::Ne => Self::Equality,
            Kind::Amp => Self::BitAnd,
            Kind::Caret => Self::BitXor,
            Kind::Bar => Self::BitOr,
            Kind::AmpAmp | Kind::And => Self::And,
            Kind::BarBar | Kind::Or => Self::Or,
            Kind::Coalesce => Self::Coalesce,
            Kind::Question => Self::Conditional,
            Kind::Pipe => Self::Pipe,
            _ => Self::None,
        }
    }

    /// A few names are postfix operators if the right tokens surround them.
    pub fn of_name(name: Symbol) -> Self {
        match name {
            known::AS | known::CATCH | known::IS | known::WITH => Self::Postfix,
            _ => Self::None,
        }
    }
}
