//! What a function assumes about names outside it. The linker checks these, so functions lower independently.

use crate::base::{List, Pos, Symbol};

#[derive(Default)]
pub(crate) struct Requirements {
    pub list: Vec<Requirement>,
    /// The names of variables, kept to suggest one for a free name that turns out to be unknown.
    pub variable_names: Vec<Symbol>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Requirement {
    pub need: Need,
    pub name: Symbol,
    pub pos: Pos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// The name is a box, a table or a function. If it looks like a variable, these are the function's.
    Value(List<Symbol>),
    /// The name is a variable, as it is assigned; but it is not. These are the function's.
    Variable(List<Symbol>),
    /// The name can be called.
    Callable,
    /// The dotted name is a function of the library, or else one of the host's.
    Extern,
    /// The name is tested for with `is` or `as`. No value is of a type that nothing declares.
    Type,
    /// The field of `me` can be assigned.
    Assignable {
        /// Whether the value is known to be neither `null` nor a weak reference.
        is_strong: bool,
    },
    /// The name, if the program declares it, is a box that `new` can create.
    Instantiable,
    /// The name is a variant with this many values in its payload.
    Variant(u32),
    /// The name is a record or a variant with exactly the fields that follow, this many.
    Record(u32),
    /// A field of the record or of the pattern before it.
    Field,
    /// The patterns that follow, up to `EndMatch`, cover every case. Literals are left out.
    Match {
        /// Whether an arm without a guard takes any value.
        has_default: bool,
    },
    /// The name is a type, or a variant with this many values in its payload.
    Pattern {
        bindings: u32,
        is_guarded: bool,
    },
    EndMatch,
}

impl Requirements {
    pub fn clear(&mut self) {
        self.list.clear();
        self.variable_names.clear();
    }
}
