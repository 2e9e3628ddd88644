//! How values are held in registers. A word that the type fixes takes none, so boxing a value costs no instruction.

use cranelift_codegen::ir;
use cranelift_codegen::ir::types::{F64, I8, I64};

use crate::link::Kind;
use crate::optimize::ir::Type;
use crate::runtime::{Types, layout};

#[derive(Clone, Copy, Default)]
pub(super) struct Held {
    pub head: Option<ir::Value>,
    /// A float is in a register for floats, and a boolean has one byte.
    pub body: Option<ir::Value>,
}

impl Held {
    pub fn body(body: ir::Value) -> Self {
        Self { head: None, body: Some(body) }
    }

    pub fn words(self) -> impl Iterator<Item = ir::Value> {
        self.head.into_iter().chain(self.body)
    }
}

/// The head of all values of a type, if they have the same. A value of no type is never used.
pub(super) fn fixed_head(ty: Type) -> Option<u64> {
    let kind = if ty.is_none() { Kind::Null } else { ty.set.kind()? };
    (kind != Kind::String).then(|| layout::head_of(kind))
}

/// What holds the body, unless that is always zero.
pub(super) fn body_type(ty: Type) -> Option<ir::Type> {
    match ty.set {
        Types::FLOAT => Some(F64),
        Types::BOOL => Some(I8),
        set if (Types::NULL | Types::CHAR).contains(set) => None,
        _ => Some(I64),
    }
}
