//! The table of what the free names in a program's instructions mean.

use la_arena::{Arena, Idx};
use rustc_hash::FxHashMap;

use super::builtins::Builtin;
use super::declarations::{BoxId, FunctionDef, FunctionId};
use super::kind::Kind;
use crate::base::{FileId, List, Pos, Symbol};

/// How an instruction uses a name. The same name may mean something else in each role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// As an operand.
    Value,
    /// In a bare call.
    Callee,
    /// In a call of the environment or the host.
    Extern,
    /// After `new`, or in the literal of a record or a variant.
    Constructor,
    /// In `is` or `as`.
    Type,
}

/// What a free name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    /// A box, a record, a variant, a table or a brand.
    Box(BoxId),
    Function(FunctionId),
    /// The method of the same name, called on this box itself.
    MethodOf(BoxId),
    Builtin(Builtin),
    /// The one value of a built-in type: `Void`, or a box without state.
    Constant(Kind),
    Type(TypeId),
    /// Nothing that the program or the library has. The host may bind it.
    Unbound,
}

pub(crate) type TypeId = Idx<Type>;

/// The values that a type test or a pattern takes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Type {
    pub kind: Option<Kind>,
    /// In ascending order. Their descendants count too, as do the variants of an enum.
    pub boxes: List<BoxId>,
}

/// One distinct use of a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Use {
    shard: u32,
    name: Symbol,
    file: FileId,
    role: Role,
    /// Only a bare call looks at the box around it.
    owner: Option<BoxId>,
}

impl Use {
    pub fn new(function: &FunctionDef, role: Role, name: Symbol) -> Self {
        let owner = function.owner.filter(|_| role == Role::Callee);
        Self { shard: function.shard, name, file: function.file, role, owner }
    }
}

#[derive(Default)]
pub(crate) struct Meanings {
    pub(super) of_use: FxHashMap<Use, Meaning>,
    /// A pattern goes by its position, as the other arms of its `match` bear on what its name means.
    pub(super) of_pattern: FxHashMap<(FileId, u32), TypeId>,
    types: Arena<Type>,
    type_boxes: Arena<BoxId>,
}

impl Meanings {
    pub(super) fn clear(&mut self) {
        self.of_use.clear();
        self.of_pattern.clear();
        self.types.clear();
        self.type_boxes.clear();
    }

    pub fn pattern(&self, file: FileId, pos: Pos) -> Option<TypeId> {
        self.of_pattern.get(&(file, pos.0)).copied()
    }

    /// Whether any name stands for a built-in function.
    pub fn includes(&self, builtin: Builtin) -> bool {
        self.of_use.values().any(|&meaning| meaning == Meaning::Builtin(builtin))
    }

    /// Whether any name is left for the host to bind.
    pub fn has_unbound(&self) -> bool {
        self.of_use.values().any(|&meaning| meaning == Meaning::Unbound)
    }

    /// The built-in kind and the boxes that make up a type.
    pub fn parts(&self, id: TypeId) -> (Option<Kind>, &[BoxId]) {
        let Type { kind, boxes } = self.types[id];
        (kind, &self.type_boxes[boxes])
    }

    pub(super) fn add_type(&mut self, kind: Option<Kind>, boxes: impl IntoIterator<Item = BoxId>) -> TypeId {
        let boxes = List::collect(&mut self.type_boxes, boxes);
        self.type_boxes.as_mut()[boxes.range()].sort_unstable();
        self.types.alloc(Type { kind, boxes })
    }
}
