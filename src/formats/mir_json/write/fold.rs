//! Sees a function without its promoted tests.
//!
//! A probe may always give `null` and a skip may always stay where it is, after which the ordinary operations run.
//! So both are folded to that, along with the tests of their results and the blocks that only a result leads to.

use crate::base::{CompareOp, Constant};
use crate::joinir::{Block, BlockId, Graph, Op, Operand, Operands, Terminator, ValueId};

pub(super) struct Folded {
    /// What stands for each value, which is the value itself if it is kept.
    values: Vec<Operand>,
    /// How control leaves each block, if it gets there.
    tails: Vec<Option<Terminator>>,
}

impl Folded {
    pub fn new(graph: Graph<'_, Terminator>, blocks: &[Block<'_, Terminator>]) -> Self {
        let values = (0..graph.value_count() as u32).map(|value| ValueId(value).into()).collect();
        let mut folded = Self { values, tails: vec![None; blocks.len()] };
        for (value, inst) in blocks.iter().flat_map(Block::results) {
            let is_null = |&operand: &Operand| folded.operand(operand) == Operand::NULL;
            folded.values[value.index()] = match (inst.op, graph.operands(inst)) {
                (Op::Probe(_), _) => Operand::NULL,
                (Op::Skip(_), &[position, ..]) => position,
                (Op::Compare(op @ (CompareOp::Eq | CompareOp::Ne)), operands) if operands.iter().all(is_null) => {
                    Constant::bool(op == CompareOp::Eq).into()
                }
                _ => continue,
            };
        }
        // A definition is reached before its uses, so one step leads to what finally stands for a value.
        for (block, sole_source) in folded.reach(blocks) {
            if let Some(Terminator::Jump(_, arguments)) = sole_source.and_then(|source| folded.tail(source)) {
                for (param, &argument) in block.params().zip(graph.arguments(&arguments)) {
                    folded.values[param.index()] = folded.operand(argument);
                }
            }
            for (value, _) in block.results() {
                folded.values[value.index()] = folded.operand(folded.values[value.index()]);
            }
        }
        folded
    }

    pub fn operand(&self, operand: Operand) -> Operand {
        operand.as_value().map_or(operand, |value| self.values[value.index()])
    }

    pub fn keeps(&self, value: ValueId) -> bool {
        self.values[value.index()] == value.into()
    }

    pub fn tail(&self, block: BlockId) -> Option<Terminator> {
        self.tails[block.index()]
    }

    /// Gives the blocks in the order in which they are reached, each with the source of its edge if it has only one.
    fn reach<'a, 'b>(
        &mut self,
        blocks: &'a [Block<'b, Terminator>],
    ) -> Vec<(&'a Block<'b, Terminator>, Option<BlockId>)> {
        let mut order = vec![(&blocks[0], None)];
        let mut places = vec![None; blocks.len()];
        let mut next = 0;
        while let Some(&(block, _)) = order.get(next) {
            next += 1;
            let tail = self.decided(*block.tail);
            self.tails[block.id.index()] = Some(tail);
            for target in tail.successors() {
                match *places[target.index()].get_or_insert(order.len()) {
                    place if place < order.len() => order[place].1 = None,
                    _ => order.push((&blocks[target.index()], Some(block.id))),
                }
            }
        }
        order
    }

    fn decided(&self, tail: Terminator) -> Terminator {
        let Terminator::Branch { condition, then, otherwise, .. } = tail else { return tail };
        match self.operand(condition).as_constant() {
            Some(Constant::TRUE) => Terminator::Jump(then, Operands::NONE),
            Some(Constant::FALSE) => Terminator::Jump(otherwise, Operands::NONE),
            _ => tail,
        }
    }
}
