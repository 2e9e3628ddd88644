//! JoinIR, the middle of the compiler: structured control, loop analysis, and continuations.

mod graph;
mod inst;

pub use graph::{Block, BlockId, Graph, Terminator};
pub(crate) use graph::{BlockData, GraphMark, GraphPools};
pub use inst::{Inst, LambdaOffset, Op, Operand, OperandKind, Operands, Probe, Skip, SlotId, ValueId};
