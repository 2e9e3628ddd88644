//! The patterns of a `match` as they are resolved, and the buffers that this reuses.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::{Interner, List, Pos, Symbol};
use crate::joinir::structured::Requirement;
use crate::link::declarations::BoxId;
use crate::link::kind::Kind;
use crate::link::meaning::TypeId;

#[derive(Default)]
pub(super) struct PatternBuffers {
    pub cases: Vec<Case>,
    /// The enums that have every arm's variant, and those of them that the arms fit.
    pub candidates: Vec<BoxId>,
    pub fits: Vec<BoxId>,
    pub covered: FxHashSet<BoxId>,
    pub signature: String,
    pub signatures: Option<Interner>,
    /// By signature, the types of the arms, in `known_types`.
    pub known: FxHashMap<Symbol, usize>,
    pub known_types: Vec<TypeId>,
}

impl PatternBuffers {
    pub fn clear(&mut self) {
        if let Some(signatures) = &mut self.signatures {
            signatures.reset();
        }
        self.known.clear();
        self.known_types.clear();
    }
}

/// A pattern that names a type or a variant.
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub name: Symbol,
    pub pos: Pos,
    pub bindings: u32,
    pub is_guarded: bool,
    /// The fields that it binds by name, among the requirements of its `match`.
    pub fields: List<Requirement>,
    /// The name without its enum, as a symbol of the program.
    pub short: Option<Symbol>,
    /// The variant, if the name is qualified.
    pub qualified: Option<BoxId>,
    /// The type of that name, if there is one that has such parts.
    pub as_type: (Option<Kind>, Option<BoxId>),
}

impl Case {
    pub fn is_type(&self) -> bool {
        self.as_type != (None, None)
    }
}
