//! What code does for a CPU profile: it says which line it is at, and takes the samples that are due when it polls or
//! returns. So a sample has the line of the moment at which it was asked for, and the callers of the same call.

use std::mem::offset_of;

use cranelift_codegen::ir::types::{I8, I32};
use cranelift_codegen::ir::{self, InstBuilder};

use super::calls::Often;
use super::{Lowering, TRUSTED};
use crate::base::{BinaryOp, index_of};
use crate::native::helpers;
use crate::native::record::Record;
use crate::optimize::ir::{Op, Value};
use crate::runtime::INTERRUPT;

/// A line that takes less than this is counted with the one before it, as saying where it is would cost as much.
const LEAST_COST: u32 = 5;

/// Roughly in machine instructions.
fn cost(op: Op) -> u32 {
    match op {
        Op::Snapshot(_) | Op::Virtual(_) | Op::Assume(_) | Op::Pin | Op::Keep | Op::Argument(_) | Op::Leave => 0,
        Op::Int(BinaryOp::Div | BinaryOp::Rem) | Op::Float(BinaryOp::Div) | Op::OfFloat(_) => LEAST_COST,
        Op::Element | Op::SetElement | Op::Push | Op::CharAt | Op::Equal | Op::New(_) | Op::Helper(_) => LEAST_COST,
        Op::Call(_) | Op::Perform(_) => LEAST_COST,
        _ => 1,
    }
}

impl Lowering<'_> {
    /// Says that the first of these instructions is running, if its line is another than the last and worth it.
    pub(super) fn publish_position(&mut self, insts: &[Value]) {
        let (graph, position) = (self.graph, self.graph[insts[0]].position);
        let Some(new) = position.filter(|_| position != self.position) else { return };
        let line = insts.iter().take_while(|&&value| graph[value].position.is_none_or(|own| own == new));
        let least = if self.is_position_foreign { 1 } else { LEAST_COST };
        if line.map(|&value| cost(graph[value].op)).sum::<u32>() >= least {
            let (address, number) =
                (self.word(self.addresses.position), self.builder.ins().iconst(I32, i64::from(new.0)));
            self.store(number, address, 0);
            (self.position, self.is_position_foreign) = (position, false);
        }
    }

    /// Goes on unless the host has interrupted the program, and then goes to `exit`, if there is one.
    pub(super) fn poll(&mut self, exit: Option<ir::Block>) {
        let next = self.new_block();
        let pending = self.pending_signals();
        if let Some(function) = self.sampled_function {
            let sample = self.cold_block();
            self.branch(pending, sample, next);
            self.builder.switch_to_block(sample);
            let (caller, record, function) = (self.caller(), self.record(), self.word(index_of(function)));
            self.store(caller, record, offset_of!(Record, parent));
            self.call_helper(helpers::sample, function, Often::No);
            let pending = self.pending_signals();
            let is_interrupted = self.builder.ins().band_imm_u(pending, i64::from(INTERRUPT));
            self.branch(is_interrupted, exit.unwrap_or(next), next);
        } else {
            self.branch(pending, exit.unwrap_or(next), next);
        }
        self.builder.switch_to_block(next);
    }

    fn pending_signals(&mut self) -> ir::Value {
        let address = self.word(self.addresses.signals);
        self.builder.ins().atomic_load(I8, TRUSTED, address)
    }
}
