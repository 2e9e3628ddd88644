//! The typed SSA form.

mod cfg;
mod effects;
mod graph;
mod op;
mod regions;
mod types;

pub(crate) use cfg::Cfg;
pub(crate) use graph::{BlockId, Cause, End, Exit, Graph, Inst, Value};
pub(crate) use op::{CallSite, Field, FloatOp, Helper, Made, Op, SiteId, TableId};
pub(crate) use regions::Regions;
pub(crate) use types::Type;
