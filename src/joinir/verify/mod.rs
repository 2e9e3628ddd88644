//! The checks that Normalized JoinIR and MIR share. A graph is well formed when:
//!
//! - each instruction belongs to one block, and each block ends in one terminator whose targets exist;
//! - no edge leads to the entry, and every other block has a predecessor that comes before it;
//! - an edge passes as many arguments as its target has parameters;
//! - an instruction has as many operands as its operation takes;
//! - every operand is a constant or a value whose definition dominates it.

mod dominators;

use std::ops::RangeInclusive;

pub(crate) use dominators::Dominators;

use super::{Block, BlockId, Graph, Op, Operand, OperandKind, Probe, Skip, Terminator, ValueId};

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
    #[error("{0}")]
    WrongContinuation(&'static str),
}

pub(crate) fn verify_graph<Tail: Copy + Into<Terminator>>(graph: &Graph<Tail>) -> Result<(), VerifyError> {
    let blocks: Vec<_> = graph.blocks().collect();
    let claimed: usize = graph.blocks.iter().map(|block| block.insts as usize).sum();
    if blocks.is_empty() || claimed != graph.insts.len() {
        return Err(VerifyError { block: BlockId(blocks.len() as u32), fault: Fault::MissingTerminator });
    }
    let dominators = Dominators::new(&check_edges(graph, &blocks)?)?;
    let defined_in: Vec<BlockId> = blocks
        .iter()
        .flat_map(|block| std::iter::repeat_n(block.id, block.params().len() + block.insts.len()))
        .collect();

    for block in &blocks {
        let fail = |fault| Err(VerifyError { block: block.id, fault });
        // `user` is the instruction's own value, or none for the terminator.
        let check_use = |operand: &Operand, user: Option<ValueId>| match operand.kind() {
            OperandKind::Constant(_) => Ok(()),
            OperandKind::Binding(_) => fail(Fault::NotRenamed),
            OperandKind::Value(value) => match defined_in.get(value.index()) {
                Some(&home) if dominators.dominates(home, block.id) && user.is_none_or(|user| value < user) => Ok(()),
                _ => fail(Fault::NotDominated(value)),
            },
        };
        for (value, inst) in block.results() {
            let operands = graph.operands(inst);
            if !takes(inst.op, operands.len()) {
                return fail(Fault::OperandCount { op: inst.op, given: operands.len() });
            }
            operands.iter().try_for_each(|operand| check_use(operand, Some(value)))?;
        }
        match (*block.tail).into() {
            Terminator::Jump(_, arguments) => {
                arguments.get(graph.spilled).iter().try_for_each(|operand| check_use(operand, None))?;
            }
            Terminator::Branch { condition: operand, .. } | Terminator::Return(operand) => check_use(&operand, None)?,
            Terminator::Try { .. } => {}
        }
    }
    Ok(())
}

/// Checks every edge, and gives the predecessors of each block in ascending order.
fn check_edges<Tail: Copy + Into<Terminator>>(
    graph: &Graph<Tail>,
    blocks: &[Block<Tail>],
) -> Result<Vec<Vec<usize>>, VerifyError> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for block in blocks {
        let terminator = (*block.tail).into();
        let given =
            if let Terminator::Jump(_, arguments) = terminator { arguments.get(graph.spilled).len() } else { 0 };
        for target in terminator.successors() {
            let fault = match blocks.get(target.index()).filter(|_| target.0 > 0).map(|target| target.params().len()) {
                None => Fault::BadTarget,
                Some(expected) if expected != given => Fault::ArgumentCount { target, given, expected },
                Some(_) => {
                    predecessors[target.index()].push(block.id.index());
                    continue;
                }
            };
            return Err(VerifyError { block: block.id, fault });
        }
    }
    Ok(predecessors)
}

fn takes(op: Op, operands: usize) -> bool {
    const ANY: usize = usize::MAX;
    let counts: RangeInclusive<usize> = match op {
        Op::LoadSlot(_) | Op::Allocate(_) | Op::EndTry | Op::Caught => 0..=0,
        Op::Copy | Op::Unary(_) | Op::StoreSlot(_) | Op::GetField(_) | Op::IsType(_) | Op::Cast(_) | Op::Payload(_) => {
            1..=1
        }
        Op::IsCase(_) | Op::CheckBound | Op::Hold(_) | Op::Release(_) => 1..=1,
        Op::Tag | Op::FailureMessage | Op::Rethrow | Op::RethrowFatal | Op::NoMatch => 1..=1,
        Op::Binary(_) | Op::Compare(_) | Op::SetField(_) | Op::GetIndex => 2..=2,
        Op::SetIndex | Op::Probe(Probe::InSet) => 3..=3,
        Op::Probe(Probe::Compare(_) | Probe::Find) => 4..=4,
        Op::Probe(Probe::FindCompare(_)) | Op::Skip(Skip::InSet) => 5..=5,
        Op::Skip(Skip::Same) => 6..=6,
        Op::CallName(_) | Op::CallExtern(_) | Op::New(_) | Op::NewArray | Op::NewClosure(_) => 0..=ANY,
        Op::CallMethod(_) | Op::CallValue => 1..=ANY,
        Op::CallParent(_) => 2..=ANY,
        Op::NewRecord(_) | Op::NewMap => return operands.is_multiple_of(2),
        Op::With => return !operands.is_multiple_of(2),
    };
    counts.contains(&operands)
}

#[cfg(test)]
mod tests;
