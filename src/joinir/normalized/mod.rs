//! Normalized JoinIR: control as calls of continuations, data in SSA form.
//!
//! Every loop is `loop_step(env, k_exit)`. `continue` and the end of the body are a [`JpInst::TailCallFn`] of the
//! step; `break` is a [`JpInst::TailCallKont`] of `k_exit`. Continuations are static labels, so `k_exit` is a
//! property of the step and is never passed at run time.

mod lower;
mod print;
mod renaming;
mod verify;

pub(crate) use lower::normalize;

use self::renaming::Renaming;
use super::loops::LoopAnalysis;
use super::structured::LoopId;
use super::{BlockId, Graph, GraphMark, GraphPools, Op, Operand, Operands, Terminator};
use crate::base::{List, Pos};
use crate::resolve::BindingId;

/// One function, as continuations in the order of the source.
#[derive(Clone, Copy, Debug)]
pub struct Normalized<'a> {
    pub(crate) graph: Graph<'a, JpInst>,
    pub(crate) roles: &'a [Continuation],
}

/// What [`normalize`] makes of a function besides its code, and the buffers that it reuses.
#[derive(Default)]
pub(crate) struct Continuations {
    /// It has code only while the pass runs, which borrows that of the MIR.
    pools: GraphPools<JpInst>,
    roles: Vec<Continuation>,
    /// Where the function's code starts in the MIR.
    start: GraphMark,
    renaming: Renaming,
    varying: Vec<u32>,
}

impl Continuations {
    /// The function, whose code is the last in `mir`.
    pub fn with_code<'a>(&'a self, mir: &'a GraphPools<Terminator>) -> Normalized<'a> {
        let Graph { insts, positions, notes, .. } = mir.slice(self.start, mir.mark());
        Normalized { graph: Graph { insts, positions, notes, ..self.without_code() }, roles: &self.roles }
    }

    /// What the MIR still lacks of the function.
    pub fn without_code(&self) -> Graph<'_, JpInst> {
        self.pools.graph()
    }
}

/// An operation that may stand in a continuation. These are also those of MIR, so the two share their instructions.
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

impl<'a> Normalized<'a> {
    /// The continuations.
    pub fn graph(&self) -> Graph<'a, JpInst> {
        self.graph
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
