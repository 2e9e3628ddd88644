//! MIR: SSA with block parameters, and the linked program that holds it.

mod program;

pub(crate) use program::{BoxDef, BoxId, FunctionDef, FunctionId, Global, Member, MemberKind, ProgramData, Shard};
pub use program::{Function, Program};
