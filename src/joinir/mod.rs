//! JoinIR, the middle of the compiler: structured control, loop analysis, and continuations.

mod graph;
mod inst;
mod lifetimes;
pub mod loops;
pub mod normalized;
mod note;
mod print;
pub mod structured;
mod verify;

pub use graph::{Block, BlockId, Graph, Terminator};
pub(crate) use graph::{BlockData, GraphBuilder, GraphMark, GraphPools};
pub use inst::{Inst, LambdaOffset, LocalId, Op, Operand, OperandKind, Operands, Probe, Skip, SlotId, ValueId};
pub use note::Note;
pub(crate) use note::PackedNote;
pub(crate) use print::{print_block_body, print_inst, ssa_operand, ssa_operands};
pub(crate) use verify::{Dominators, VerifyError, verify_graph};
