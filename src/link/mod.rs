//! Linking: what every free name means, decided once.
//!
//! Functions lower independently, and their instructions keep the names as written. The [`Linker`] lays out the
//! boxes and resolves each distinct name into a table of [`Meaning`]s, which every later stage reads. Nothing after
//! it looks a declaration up by its text.

mod builtins;
mod declarations;
mod host_names;
mod kind;
mod layout;
mod linker;
mod meaning;
mod namespace;
mod print;
mod program;
mod weak_watchers;

pub(crate) use builtins::{Builtin, Effects, builtin_table};
pub use builtins::{Form as BuiltinForm, LibraryEntry};
pub(crate) use declarations::{
    BoxDef, BoxId, FieldRule, FunctionDef, FunctionId, IntType, Member, MemberKind, short_name,
};
pub use host_names::HostNames;
pub(crate) use kind::{Kind, Kinds};
pub(crate) use layout::{DISPLAY_METHODS, Field, Method};
pub(crate) use linker::{Files, Import, Linker, Part, TypeNames, link_loaded};
pub(crate) use meaning::{Meaning, Role, TypeId};
pub(crate) use namespace::Item;
pub(crate) use program::{Entry, ME, ProgramData};
pub use program::{Function, Program};
