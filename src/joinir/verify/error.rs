//! What a verifier can find wrong.

use crate::joinir::{BlockId, Op, ValueId};

/// What is wrong with a function, and in which block.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("block {}: {fault}", block.0)]
pub(crate) struct VerifyError {
    pub block: BlockId,
    pub fault: Fault,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("instructions stand after the last terminator")]
    MissingTerminator,
    #[error("its terminator leads to the entry or to no block")]
    BadTarget,
    #[error("no block before it leads to it")]
    Unreachable,
    #[error("it passes {given} arguments to block {}, which takes {expected}", target.0)]
    ArgumentCount { target: BlockId, given: usize, expected: usize },
    #[error("{op:?} cannot take {given} operands")]
    OperandCount { op: Op, given: usize },
    #[error("v{} is used where its definition does not dominate", .0.0)]
    NotDominated(ValueId),
    #[error("an operand still names a variable")]
    NotRenamed,
    #[error("a note is out of order, or releases a count that is no constant")]
    BadNote,
    #[error("{0}")]
    WrongContinuation(&'static str),
}
