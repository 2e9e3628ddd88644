//! The checks that Normalized JoinIR and MIR share. A graph is well formed when:
//!
//! - each instruction belongs to one block, and each block ends in one terminator whose targets exist;
//! - no edge leads to the entry, and every other block has a predecessor that comes before it;
//! - an edge passes as many arguments as its target has parameters;
//! - an instruction has as many operands as its operation takes;
//! - every operand is a constant or a value whose definition dominates it;
//! - the notes are in order, and their operands are as those of instructions.

mod dominators;
mod error;

use std::ops::RangeInclusive;

pub(crate) use dominators::Dominators;
pub(crate) use error::{Fault, VerifyError};

use self::dominators::Edges;
use super::{Block, BlockId, Graph, Note, Op, Operand, OperandKind, PackedNote, Probe, Skip, Terminator, ValueId};
use crate::base::Constant;

pub(crate) fn verify_graph<Tail: Copy + Into<Terminator>>(graph: &Graph<Tail>) -> Result<(), VerifyError> {
    let claimed: usize = graph.blocks.iter().map(|block| block.insts as usize).sum();
    let past_the_end = BlockId(graph.blocks.len() as u32);
    if graph.blocks.is_empty() || claimed != graph.insts.len() {
        return Err(VerifyError { block: past_the_end, fault: Fault::MissingTerminator });
    }
    let dominators = Dominators::of(&check_edges(graph)?)?;
    let mut defined_in = Vec::with_capacity(graph.value_count());
    for block in graph.blocks() {
        defined_in.resize(defined_in.len() + block.params().len() + block.insts.len(), block.id);
    }
    let mut uses = Uses { graph, dominators, defined_in, notes: graph.notes, place: 0, next_value: 0 };
    for block in graph.blocks() {
        uses.block(&block).map_err(|fault| VerifyError { block: block.id, fault })?;
    }
    if uses.notes.is_empty() { Ok(()) } else { Err(VerifyError { block: past_the_end, fault: Fault::BadNote }) }
}

/// Checks the target and the number of arguments of every edge.
fn check_edges<Tail: Copy + Into<Terminator>>(graph: &Graph<Tail>) -> Result<Edges, VerifyError> {
    let mut edges = Edges::among(graph.blocks.len());
    for (source, block) in graph.blocks.iter().enumerate() {
        let fail = |fault| Err(VerifyError { block: BlockId(source as u32), fault });
        let terminator = block.tail.into();
        let given =
            if let Terminator::Jump(_, arguments) = terminator { arguments.get(graph.spilled).len() } else { 0 };
        for target in terminator.successors() {
            let Some(data) = graph.blocks.get(target.index()).filter(|_| target.0 > 0) else {
                return fail(Fault::BadTarget);
            };
            if data.params as usize != given {
                return fail(Fault::ArgumentCount { target, given, expected: data.params as usize });
            }
            edges.add(source, target.index());
        }
    }
    Ok(edges)
}

/// Goes through the operands of a function, block by block.
struct Uses<'a, Tail> {
    graph: &'a Graph<'a, Tail>,
    dominators: Dominators,
    /// By value.
    defined_in: Vec<BlockId>,
    /// Those that are yet to be checked.
    notes: &'a [PackedNote],
    /// How many instructions and terminators come before the block.
    place: u32,
    /// The first value of the block.
    next_value: u32,
}

impl<'a, Tail: Copy + Into<Terminator>> Uses<'a, Tail> {
    fn block(&mut self, block: &Block<'a, Tail>) -> Result<(), Fault> {
        let first_result = self.next_value + block.params().len() as u32;
        let len = block.insts.len() as u32;
        for (value, inst) in block.results() {
            let operands = self.graph.operands(inst);
            if !takes(inst.op, operands.len()) {
                return Err(Fault::OperandCount { op: inst.op, given: operands.len() });
            }
            self.operands(operands, block.id, value)?;
        }

        let end = ValueId(first_result + len);
        match (*block.tail).into() {
            Terminator::Jump(_, arguments) => self.operands(arguments.get(self.graph.spilled), block.id, end)?,
            Terminator::Branch { condition: operand, .. } | Terminator::Return(operand) => {
                self.operands(&[operand], block.id, end)?;
            }
            Terminator::Try { .. } => {}
        }

        let mut earliest = self.place;
        while let [note, later @ ..] = self.notes
            && let note = note.unpack()
            && note.place <= self.place + len
        {
            if note.place < earliest || !has_count_if_release(note) {
                return Err(Fault::BadNote);
            }
            self.operands(&[note.operand], block.id, ValueId(first_result + note.place - self.place))?;
            earliest = note.place;
            self.notes = later;
        }
        self.place += len + 1;
        self.next_value = end.0;
        Ok(())
    }

    /// Checks operands that are used in a block, just before the value `next` is defined.
    #[inline]
    fn operands(&self, operands: &[Operand], block: BlockId, next: ValueId) -> Result<(), Fault> {
        for operand in operands {
            match operand.kind() {
                OperandKind::Constant(_) => {}
                OperandKind::Binding(_) => return Err(Fault::NotRenamed),
                OperandKind::Value(value) => {
                    if value >= next || !self.dominators.dominates(self.defined_in[value.index()], block) {
                        return Err(Fault::NotDominated(value));
                    }
                }
            }
        }
        Ok(())
    }
}

fn has_count_if_release(note: Note) -> bool {
    !matches!(note.op, Op::Release(_)) || note.operand.as_constant().and_then(Constant::as_small_int).is_some()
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
