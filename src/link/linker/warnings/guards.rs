//! Finds the suspects that a test of their receiver may keep from running, as in `if p is Conn { p.run() }`.

use rustc_hash::FxHashMap;

use super::suspect::Suspect;
use crate::joinir::{Graph, Op, Operand, Terminator};
use crate::link::declarations::FunctionId;
use crate::link::program::ProgramData;

/// The tests in one function.
#[derive(Default)]
pub(super) struct Guards {
    function: Option<FunctionId>,
    /// For each operand that is tested, the first instruction that may depend on that.
    tested: FxHashMap<Operand, usize>,
}

impl Guards {
    /// The suspects should come in the order of their functions.
    pub fn cover(&mut self, program: &ProgramData, suspect: &Suspect) -> bool {
        let graph = program.function(suspect.function).graph();
        let inst = &graph.insts[suspect.index];
        if !matches!(inst.op, Op::CallMethod(_) | Op::GetField(_)) {
            return false;
        }
        if self.function != Some(suspect.function) {
            self.function = Some(suspect.function);
            self.find(&graph);
        }
        self.tested.get(&graph.operands(inst)[0]).is_some_and(|&first| first <= suspect.index)
    }

    fn find(&mut self, graph: &Graph<Terminator>) {
        self.tested.clear();
        let mut end = 0;
        for block in graph.blocks() {
            end += block.insts.len();
            let mut note = |operand| {
                self.tested.entry(operand).or_insert(end);
            };
            for inst in block.insts {
                match (inst.op, graph.operands(inst)) {
                    (Op::IsType(_) | Op::IsCase(_), &[subject]) => note(subject),
                    // One of them is a variable that still holds its placeholder.
                    (Op::Compare(_), &[left, right]) if left.as_value().is_none() && right.as_value().is_none() => {
                        note(left);
                        note(right);
                    }
                    _ => {}
                }
            }
            if let &Terminator::Branch { condition, .. } = block.tail {
                note(condition);
            }
        }
    }
}
