//! Makes the reads of slots SSA.
//!
//! A slot is a register that is assigned many times, and Hakorune's LLVM back ends read such a register wrongly. So
//! each store also goes to a register of its own, and reads take those, through phis. Only a handler still reads
//! the slot itself, since any store may have been the last before the failure, and those back ends never get there.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::formats::mir_json::instruction::{Const, Instruction};
use crate::formats::mir_json::schema::{Block, BlockNumber, Register};

/// The most slots times blocks. The phis can come to that many, so a wider function keeps its plain reads.
const MAX_WIDTH: usize = 1 << 20;

/// A block's place in the list, which is not its number.
type Place = usize;

struct Renamer<'a, 'b> {
    blocks: &'b mut [Block<Instruction<'a>>],
    next_register: Register,
    predecessors: Vec<Vec<Place>>,
    is_handler: Vec<bool>,
    /// The register of a block's last store to a slot.
    stored: FxHashMap<(Place, Register), Register>,
    /// The register that has a slot's value as a block starts.
    at_start: FxHashMap<(Place, Register), Register>,
    /// The entries of `at_start` whose register nothing defines yet.
    undefined: Vec<(Place, Register)>,
}

/// The registers from `next_register` on are free.
pub(super) fn rename(blocks: &mut [Block<Instruction>], slots: &BTreeSet<Register>, next_register: Register) {
    if slots.is_empty() || slots.len() * blocks.len() > MAX_WIDTH {
        return;
    }
    let mut renamer = Renamer::new(blocks, next_register);
    for place in 0..renamer.blocks.len() {
        renamer.rename_block(place, slots);
    }
    renamer.define_starts();
}

impl<'a, 'b> Renamer<'a, 'b> {
    fn new(blocks: &'b mut [Block<Instruction<'a>>], next_register: Register) -> Self {
        let places: FxHashMap<BlockNumber, Place> = blocks.iter().map(|block| block.id).zip(0..).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        let mut is_handler = vec![false; blocks.len()];
        for (place, block) in blocks.iter().enumerate() {
            match block.instructions.last() {
                Some(Instruction::Jump { target, hakoc }) => {
                    predecessors[places[target]].push(place);
                    if let Some(protection) = hakoc {
                        is_handler[places[&protection.handler]] = true;
                    }
                }
                Some(Instruction::Branch { then, otherwise, .. }) => {
                    predecessors[places[then]].push(place);
                    if otherwise != then {
                        predecessors[places[otherwise]].push(place);
                    }
                }
                _ => {}
            }
        }
        Self {
            blocks,
            next_register,
            predecessors,
            is_handler,
            stored: Default::default(),
            at_start: Default::default(),
            undefined: Default::default(),
        }
    }

    fn rename_block(&mut self, place: Place, slots: &BTreeSet<Register>) {
        for mut instruction in std::mem::take(&mut self.blocks[place].instructions) {
            match &mut instruction {
                Instruction::Copy { dst: slot, src, .. } if slots.contains(slot) => {
                    // Through a copy, no phi reads another of its block.
                    let dst = self.fresh();
                    self.blocks[place].instructions.push(Instruction::Copy { dst, src: *src, hakoc: None });
                    self.stored.insert((place, *slot), dst);
                }
                Instruction::Copy { src, .. } if slots.contains(src) => *src = self.latest(place, *src),
                _ => {}
            }
            self.blocks[place].instructions.push(instruction);
        }
    }

    /// The register with a slot's value after the part of a block that has been renamed.
    fn latest(&mut self, place: Place, slot: Register) -> Register {
        if let Some(&register) = self.stored.get(&(place, slot)).or(self.at_start.get(&(place, slot))) {
            return register;
        }
        let register = self.fresh();
        self.at_start.insert((place, slot), register);
        self.undefined.push((place, slot));
        register
    }

    fn define_starts(&mut self) {
        let mut definitions: Vec<Vec<_>> = self.blocks.iter().map(|_| Vec::new()).collect();
        while let Some((place, slot)) = self.undefined.pop() {
            let dst = self.at_start[&(place, slot)];
            let definition = match self.predecessors[place].clone()[..] {
                _ if self.is_handler[place] => Instruction::Copy { dst, src: slot, hakoc: None },
                [] => Instruction::Const { dst, value: Const::null(), hakoc: None },
                [only] => Instruction::Copy { dst, src: self.latest(only, slot), hakoc: None },
                ref several => {
                    let incoming = several.iter().map(|&from| (self.latest(from, slot), self.blocks[from].id));
                    Instruction::Phi { dst, incoming: incoming.collect() }
                }
            };
            definitions[place].push(definition);
        }
        for (block, definitions) in self.blocks.iter_mut().zip(definitions) {
            let phis = block.instructions.iter().take_while(|first| matches!(first, Instruction::Phi { .. })).count();
            block.instructions.splice(phis..phis, definitions);
        }
    }

    fn fresh(&mut self) -> Register {
        self.next_register += 1;
        self.next_register - 1
    }
}
