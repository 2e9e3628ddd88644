//! How long variables hold their values.
//!
//! SSA forgets a variable at its last read, but a weak reference can see that it holds its value to the end of its
//! scope. So lowering notes assignments and ends of scopes beside the instructions, where they cost nothing to run.
//! A back end puts them among the instructions of only those functions in which they can be observed.

use super::{Graph, GraphBuilder, GraphPools, Inst, Operand, Operands, Terminator};
use crate::base::Pos;

impl Graph<'_, Terminator> {
    /// A copy of the function in which the notes are instructions.
    pub(crate) fn with_notes(&self) -> GraphPools<Terminator> {
        let mut pools = GraphPools::default();
        let mut copy = GraphBuilder::new(&mut pools);
        let mut notes = self.notes().peekable();
        let mut place = 0;
        let mut renumbered: Vec<Operand> = Vec::with_capacity(self.value_count());
        for block in self.blocks() {
            copy.open();
            renumbered.extend(block.params().map(|_| Operand::from(copy.param())));
            for index in 0..=block.insts.len() {
                while let Some(note) = notes.next_if(|note| note.place == place) {
                    copy.push(Inst { op: note.op, operands: Operands::one(note.operand) }, Pos::default());
                }
                place += 1;
                if let Some(&inst) = block.insts.get(index) {
                    renumbered.push(copy.push(inst, block.positions[index]).into());
                }
            }
            copy.close(*block.tail);
        }

        let renumber = |operand: Operand| operand.as_value().map_or(operand, |value| renumbered[value.index()]);
        let GraphPools { blocks, insts, spilled, .. } = &mut pools;
        let mut renumber_all = |operands: &mut Operands| {
            *operands = Operands::new(operands.get(self.spilled).iter().copied().map(renumber), spilled);
        };
        for inst in insts {
            renumber_all(&mut inst.operands);
        }
        for block in blocks {
            match &mut block.tail {
                Terminator::Jump(_, arguments) => renumber_all(arguments),
                Terminator::Branch { condition: operand, .. } | Terminator::Return(operand) => {
                    *operand = renumber(*operand);
                }
                Terminator::Try { .. } => {}
            }
        }
        pools
    }
}
