//! Normalized JoinIR: control as calls of continuations, data in SSA form.
//!
//! Every loop is `loop_step(env, k_exit)`. `continue` and the end of the body are a [`JpInst::TailCallFn`] of the
//! step; `break` is a [`JpInst::TailCallKont`] of `k_exit`. Continuations are static labels, so `k_exit` is a
//! property of the step and is never passed at run time.

mod lower;
mod print;
mod renaming;
mod verify;

pub(crate) use lower::{NormalizeBuffers, normalize};

use super::loops::LoopAnalysis;
use super::structured::LoopId;
use super::{BlockId, Graph, GraphPools, Op, Operand, Operands, Terminator};
use crate::base::{List, Pos};
use crate::resolve::BindingId;

/// One function, as continuations in the order of the source.
#[derive(Debug, Default)]
pub struct Normalized {
    pub(crate) pools: GraphPools<JpInst>,
    pub(crate) roles: Vec<Continuation>,
}

/// An operation that may stand in a continuation. These are also those of MIR, so that lowering copies them whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JpOp(Op);

impl JpOp {
    /// The operation, unless normalization removes it: a copy only renames a value, and lifetimes become notes.
    #[inline]
    pub fn new(op: Op) -> Option<Self> {
        match op {
            Op::Copy | Op::Hold(_) | Op::Release(_) => None,
            _ => Some(Self(op)),
        }
    }
}

impl From<JpOp> for Op {
    #[inline]
    fn from(op: JpOp) -> Self {
        op.0
    }
}

/// The instruction that ends a continuation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JpInst {
    /// Calls a loop's step with its next environment.
    TailCallFn(BlockId, Operands),
    /// Calls a loop's `k_exit` or a join, with the values that differ between its callers.
    TailCallKont(BlockId, Operands),
    /// Tests a value, which stands at a position, and calls the first continuation if it is true, else the second.
    If(Operand, Pos, [BlockId; 2]),
    /// Calls the first continuation; a failure before the matching `EndTry` calls the second.
    Try([BlockId; 2]),
    /// Leaves the function.
    Return(Operand),
}

/// What a continuation is for.
#[derive(Clone, Copy, Debug)]
pub enum Continuation {
    /// One trip of a loop. Its parameters are the environment.
    LoopStep(LoopId, EnvLayout),
    /// What follows a loop.
    Exit(LoopId),
    /// The function's entry, an arm, a handler, or the place where several of them meet.
    Plain,
}

/// The variables that a loop's step takes, in order: those that the loop assigns and that are read again.
#[derive(Clone, Copy, Debug)]
pub struct EnvLayout {
    /// A list of [`LoopAnalysis::variables`].
    pub fields: List<BindingId>,
}

impl EnvLayout {
    /// The variable of each of the step's parameters, and so of each argument of a call of it.
    #[inline]
    pub fn variables(self, loops: &LoopAnalysis) -> &[BindingId] {
        &loops.variables[self.fields]
    }
}

impl Normalized {
    /// The continuations.
    pub fn graph(&self) -> Graph<'_, JpInst> {
        self.pools.graph()
    }

    /// What a continuation is for.
    pub fn role(&self, continuation: BlockId) -> Continuation {
        self.roles[continuation.index()]
    }
}

impl From<JpInst> for Terminator {
    #[inline]
    fn from(tail: JpInst) -> Self {
        match tail {
            JpInst::TailCallFn(target, arguments) | JpInst::TailCallKont(target, arguments) => {
                Self::Jump(target, arguments)
            }
            JpInst::If(condition, pos, [then, otherwise]) => Self::Branch { condition, then, otherwise, pos },
            // With these two out of the way, one branch does for a table of jumps.
            JpInst::Try([body, handler]) => {
                std::hint::cold_path();
                Self::Try { body, handler }
            }
            JpInst::Return(value) => {
                std::hint::cold_path();
                Self::Return(value)
            }
        }
    }
}
