//! The typed SSA form.

mod cfg;
mod effects;
mod graph;
mod op;
mod types;

pub(crate) use cfg::Cfg;
pub(crate) use effects::Regions;
pub(crate) use graph::{BlockId, CallSite, Cause, End, Exit, FramesId, Graph, Inst, SiteId, TableId, Value};
pub(crate) use op::{Field, FloatOp, Helper, Made, Op};
pub(crate) use types::Type;
