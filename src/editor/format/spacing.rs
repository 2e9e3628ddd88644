//! Whether a space stands between two tokens on one line.

use hakoc::ir::TokenKind::*;

use super::role::{Role, Word};

pub fn is_spaced(left: Word, right: Word) -> bool {
    let was_spaced = left.token.span.end < right.token.span.start;
    match (left.token.kind, right.token.kind) {
        // Without their space, these could become other tokens.
        (Number, Dot) | (DotDot, Dot | DotDot) | (Colon, Colon | Path) => return was_spaced,
        (Gt | Shr, Gt | Shr | Ge) => return was_spaced,
        // `--` is refused as another language's decrement.
        (Minus, Minus) => return true,
        (OpenBrace | OpenMap, CloseBrace) => return false,
        (OpenBrace | OpenMap, _) | (_, CloseBrace) => return true,
        _ => {}
    }
    let is_call_or_index = matches!(right.token.kind, OpenParen | OpenBracket);
    match (left.role, right.role) {
        (_, Role::Close | Role::Separator | Role::TypeEnd) => false,
        (Role::Separator, _) => true,
        (Role::Open | Role::Prefix | Role::Link, _) | (_, Role::Link) => false,
        (Role::LooseKeyword, _) if is_call_or_index => was_spaced,
        // After a block, a bracket may start a statement or a pattern.
        (Role::Close, _) if is_call_or_index && left.token.kind == CloseBrace => was_spaced,
        (Role::Operand | Role::Close | Role::TypeEnd, _) if is_call_or_index => left.token.kind == Ge,
        _ => true,
    }
}
