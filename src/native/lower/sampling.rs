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
use crate::optimize::ir::{BlockId, FloatOp, Op, Value};
use crate::runtime::{INTERRUPT, Position};

/// Saying where it is costs the code two instructions. It does so for a line of this many, and for a lesser one once
/// the longest silence has gone by.
const LEAST_COST: u32 = 16;
const LONGEST_SILENCE: u32 = 64;

/// What the code has said of its position, at some point of it.
#[derive(Clone, Copy)]
pub(super) struct Published {
    /// `None` if that depends on the way here.
    position: Option<Position>,
    cost_since: u32,
}

impl Published {
    /// Where another function has had the last word.
    pub const OUTDATED: Self = Self { position: None, cost_since: LONGEST_SILENCE };

    pub fn meet(self, other: Self) -> Self {
        let position = self.position.filter(|_| self.position == other.position);
        Self { position, cost_since: self.cost_since.max(other.cost_since) }
    }
}

/// Roughly in machine instructions, of which several run in a cycle.
fn cost(op: Op) -> u32 {
    match op {
        Op::Snapshot(_) | Op::Virtual(_) | Op::Assume(_) | Op::Pin | Op::Keep | Op::Argument(_) | Op::Leave => 0,
        Op::Int(BinaryOp::Div | BinaryOp::Rem) | Op::Float(BinaryOp::Div) | Op::OfFloat(FloatOp::Sqrt) => LEAST_COST,
        Op::Equal | Op::New(_) | Op::Helper(_) | Op::Call(_) | Op::Perform(_) => LEAST_COST,
        Op::Push | Op::CharAt => 6,
        _ => 1,
    }
}

impl Lowering<'_> {
    /// Says that the first of these instructions is running, if its line is another than the last and worth it.
    pub(super) fn publish_position(&mut self, insts: &[Value]) {
        let (graph, Published { position: old, cost_since }) = (self.graph, self.published);
        let (op, Some(new)) = (graph[insts[0]].op, graph[insts[0]].position) else { return };
        let line = insts.iter().take_while(|&&value| graph[value].position.is_none_or(|own| own == new));
        let line_cost: u32 = line.map(|&value| cost(graph[value].op)).sum();
        if old != Some(new) && (line_cost >= LEAST_COST || (line_cost > 0 && cost_since >= LONGEST_SILENCE)) {
            self.publish(new);
        }
        self.published.cost_since += cost(op);
        if op.is_call() {
            self.published = Published::OUTDATED;
        }
    }

    /// Before a jump into a loop, whose trips may be too small to say anything themselves.
    pub(super) fn publish_loop(&mut self, header: BlockId) {
        if let Some(position) = self.graph[header].insts.iter().find_map(|&value| self.graph[value].position) {
            self.publish(position);
            self.published.position = None;
        }
    }

    fn publish(&mut self, position: Position) {
        let (address, number) =
            (self.word(self.addresses.position), self.builder.ins().iconst(I32, i64::from(position.0)));
        self.store(number, address, 0);
        self.published = Published { position: Some(position), cost_since: 0 };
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
