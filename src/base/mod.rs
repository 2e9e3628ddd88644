//! What every stage shares: symbols, constants, pooled lists, positions, diagnostics and limits.

mod code;
mod constant;
pub(crate) mod cores;
mod diagnostic;
pub(crate) mod huge_pages;
pub mod limits;
mod list;
mod operator;
mod render;
mod source;
mod suggest;
mod symbol;

pub use code::Code;
pub use constant::{Constant, ConstantKind};
pub(crate) use constant::{PAYLOAD_BITS, PAYLOAD_MASK};
pub use diagnostic::{Diagnostic, Diagnostics};
pub(crate) use diagnostic::{Problem, wrong_arity};
pub use list::List;
pub(crate) use list::{index_of, nth};
pub use operator::{BinaryOp, CompareOp, UnaryOp};
pub use render::Label;
pub(crate) use render::{Report, ReportKind, indent, numbered, separated, shortened};
pub use source::{FileId, Location, Pos, Source, Span};
pub(crate) use suggest::did_you_mean;
pub(crate) use symbol::known;
pub use symbol::{Interner, Symbol};
