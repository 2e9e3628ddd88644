//! The operators, which keep their identity from the AST to the VM.

use std::cmp::Ordering;

macro_rules! operators {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] $variant),*
        }

        impl $name {
            /// Every operator of this kind.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The operator as it is written.
            pub fn text(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),*
                }
            }
        }
    };
}

operators! {
    /// A prefix operator.
    UnaryOp { Neg = "-", Not = "!", BitNot = "~", Weak = "weak" }
}

operators! {
    /// An arithmetic or bitwise operator.
    BinaryOp {
        Add = "+", Sub = "-", Mul = "*", Div = "/", Rem = "%",
        Shl = "<<", Shr = ">>", BitAnd = "&", BitXor = "^", BitOr = "|",
    }
}

operators! {
    /// A comparison.
    CompareOp { Eq = "==", Ne = "!=", Lt = "<", Le = "<=", Gt = ">", Ge = ">=" }
}

impl BinaryOp {
    /// The result on two integers, or `None` for a division by zero.
    #[inline(always)]
    pub fn on_ints(self, left: i64, right: i64) -> Option<i64> {
        Some(match self {
            Self::Add => left.wrapping_add(right),
            Self::Sub => left.wrapping_sub(right),
            Self::Mul => left.wrapping_mul(right),
            Self::Div | Self::Rem if right == 0 => return None,
            Self::Div => left.wrapping_div(right),
            Self::Rem => left.wrapping_rem(right),
            Self::Shl => left.wrapping_shl(right as u32),
            Self::Shr => left.wrapping_shr(right as u32),
            Self::BitAnd => left & right,
            Self::BitXor => left ^ right,
            Self::BitOr => left | right,
        })
    }
}

impl CompareOp {
    /// Whether the comparison holds for operands in this order.
    #[inline(always)]
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
        }
    }

    /// The opposite comparison if `invert` is set. It is the opposite only for operands that have an order.
    pub fn inverted_if(self, invert: bool) -> Self {
        match self {
            _ if !invert => self,
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }

    /// The comparison that means the same when the operands change places.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
        }
    }
}
