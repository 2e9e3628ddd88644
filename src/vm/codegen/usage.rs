//! What instruction selection needs to know of a function's values and blocks.

use rustc_hash::FxHashMap;

use crate::joinir::{Block, Graph, Op, Operand, SlotId, Terminator};
use crate::vm::bytecode::Reg;

pub(super) struct Usage {
    /// The number of reads of each value.
    reads: Vec<u32>,
    /// The virtual register of each value: its own number, or the register of a slot that can stand in for it.
    pub homes: Vec<Reg>,
    /// The virtual register of each slot. These follow the values' own.
    pub slots: FxHashMap<SlotId, Reg>,
    pub loop_depths: Vec<u32>,
    /// Whether each block is the target of a backward jump.
    pub is_header: Vec<bool>,
}

/// The last read of a value that another block reads.
const ELSEWHERE: u32 = u32::MAX;

impl Usage {
    pub fn new(graph: Graph<'_, Terminator>, blocks: &[Block<'_, Terminator>]) -> Self {
        let values = graph.value_count();
        let mut usage = Self {
            reads: vec![0; values],
            homes: (0..values).map(Reg::new).collect(),
            slots: FxHashMap::default(),
            loop_depths: Vec::new(),
            is_header: Vec::new(),
        };
        let last_reads = usage.count_reads(graph, blocks);
        usage.forward_slots(graph, blocks, &last_reads);
        usage.find_loops(blocks);
        usage
    }

    pub fn reads(&self, operand: impl Into<Operand>) -> u32 {
        operand.into().as_value().map_or(0, |value| self.reads[value.index()])
    }

    /// Whether a virtual register is that of a value with one reader, and not a slot.
    pub fn is_read_once(&self, reg: Reg) -> bool {
        self.reads.get(reg.index()) == Some(&1)
    }

    /// Gives each value's last read, as the number of the value that it helps to compute.
    fn count_reads(&mut self, graph: Graph<'_, Terminator>, blocks: &[Block<'_, Terminator>]) -> Vec<u32> {
        let mut last_reads = vec![0; self.reads.len()];
        let mut start = 0;
        for block in blocks {
            let end = start + (block.params().len() + block.insts.len()) as u32;
            let mut read = |operands: &[Operand], at: u32| {
                for value in operands.iter().filter_map(|operand| operand.as_value()) {
                    let at = if (start..end).contains(&value.0) { at } else { ELSEWHERE };
                    self.reads[value.index()] += 1;
                    last_reads[value.index()] = at.max(last_reads[value.index()]);
                }
            };
            block.results().for_each(|(result, inst)| read(graph.operands(inst), result.0));
            read(graph.tail_operands(block.tail), end);
            start = end;
        }
        last_reads
    }

    /// Reads a loaded value straight from its slot, and computes a stored one straight into it, where that is safe.
    fn forward_slots(&mut self, graph: Graph<'_, Terminator>, blocks: &[Block<'_, Terminator>], last_reads: &[u32]) {
        let mut next_stores = FxHashMap::default();
        let mut end = self.homes.len() as u32;
        for block in blocks.iter().rev() {
            let first = end - block.insts.len() as u32;
            for (index, inst) in block.insts.iter().enumerate().rev() {
                let (Op::LoadSlot(slot) | Op::StoreSlot(slot)) = inst.op else { continue };
                let fresh = Reg::new(self.homes.len() + self.slots.len());
                let (home, at) = (*self.slots.entry(slot).or_insert(fresh), first + index as u32);
                if matches!(inst.op, Op::LoadSlot(_)) {
                    let overwritten = next_stores.get(&slot).map_or(end, |&store: &u32| store.min(end));
                    if last_reads[at as usize] <= overwritten {
                        self.homes[at as usize] = home;
                    }
                } else {
                    next_stores.insert(slot, at);
                    if let Some(value) = graph.operands(inst)[0].as_value()
                        && index > 0
                        && value.0 + 1 == at
                        && self.reads[value.index()] == 1
                    {
                        self.homes[value.index()] = home;
                    }
                }
            }
            end = first - block.params().len() as u32;
        }
    }

    /// Takes a loop to span the blocks from the target of a backward jump to the last such jump.
    fn find_loops(&mut self, blocks: &[Block<'_, Terminator>]) {
        let mut ends = vec![None; blocks.len()];
        for block in blocks {
            block
                .tail
                .successors()
                .filter(|&next| next <= block.id)
                .for_each(|next| ends[next.index()] = Some(block.id));
        }
        let mut open = Vec::new();
        for block in blocks {
            open.extend(ends[block.id.index()]);
            self.loop_depths.push(open.len() as u32);
            while open.pop_if(|end| *end <= block.id).is_some() {}
        }
        self.is_header = ends.iter().map(Option::is_some).collect();
    }
}
