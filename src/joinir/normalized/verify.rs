//! Checks Normalized JoinIR: the rules of every SSA graph, and that each kind of call has its kind of target.

use super::{Continuation, JpInst, JpOp, Normalized};
use crate::joinir::verify::Fault;
use crate::joinir::{BlockId, Terminator, VerifyError, verify_graph};

impl Normalized<'_> {
    pub(crate) fn verify(&self) -> Result<(), VerifyError> {
        let graph = self.graph();
        verify_graph(&graph)?;
        let is_step = |target: BlockId| matches!(self.role(target), Continuation::LoopStep(..));
        for block in graph.blocks() {
            let mut targets = Terminator::from(*block.tail).successors();
            let fault = match (self.role(block.id), *block.tail) {
                _ if block.insts.iter().any(|inst| JpOp::new(inst.op).is_none()) => "an instruction is no JpOp",
                (Continuation::LoopStep(_, env), _) if env.fields.len() != block.params().len() => {
                    "its parameters do not match its EnvLayout"
                }
                (_, JpInst::TailCallFn(target, _)) if is_step(target) => continue,
                (_, JpInst::TailCallFn(..)) => "TailCallFn must call a loop step",
                _ if targets.any(|target| is_step(target) || target <= block.id) => {
                    "only TailCallFn may call a loop step or go back"
                }
                _ => continue,
            };
            return Err(VerifyError { block: block.id, fault: Fault::WrongContinuation(fault) });
        }
        Ok(())
    }
}
