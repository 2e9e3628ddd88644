//! What code does for a CPU profile: it says which line it is at, and takes the samples that are due when it polls or
//! returns. So a sample has the line of the moment at which it was asked for, and the callers of the same call.

use std::mem::offset_of;

use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder};

use super::Lowering;
use super::calls::Often;
use super::published::{LEAST_COST, LONGEST_SILENCE, Published};
use crate::base::BinaryOp;
use crate::native::helpers;
use crate::native::record::Record;
use crate::optimize::ir::{BlockId, Cfg, FloatOp, Graph, Op, Value};
use crate::runtime::{INTERRUPT, Position};

/// Roughly in machine instructions, of which several run in a cycle.
fn cost(op: Op) -> u32 {
    match op {
        Op::Snapshot(_) | Op::Virtual(_) | Op::Assume(_) | Op::Pin | Op::Keep | Op::Argument(_) | Op::Leave => 0,
        Op::Int(BinaryOp::Div | BinaryOp::Rem) | Op::Float(BinaryOp::Div) | Op::OfFloat(FloatOp::Sqrt) => LEAST_COST,
        Op::Equal | Op::New(_) | Op::Helper(_) | Op::Perform(_) => LEAST_COST,
        Op::Push | Op::CharAt | Op::Call(_) => 6,
        _ => 1,
    }
}

/// The line that the first of these instructions is of, and the cost of those that follow on it.
fn first_line(graph: &Graph, insts: &[Value]) -> Option<(Position, u32)> {
    let position = graph[insts[0]].position?;
    let line = insts.iter().take_while(|&&value| graph[value].position.is_none_or(|own| own == position));
    Some((position, line.map(|&value| cost(graph[value].op)).sum()))
}

/// The one line of a loop that is worth naming, if its trips need name no other.
fn only_line(graph: &Graph, cfg: &Cfg, header: BlockId) -> Option<Position> {
    let body = cfg.loop_body(header);
    let is_irregular = |&block: &BlockId| cfg.is_loop_header(block) || graph[block].is_cold;
    if graph.makes_calls(&body) || body[1..].iter().any(is_irregular) {
        return None;
    }
    let tails = body.iter().flat_map(|&block| (0..graph[block].insts.len()).map(move |at| &graph[block].insts[at..]));
    let mut lines = tails.filter_map(|insts| first_line(graph, insts)).filter(|&(_, cost)| cost >= LEAST_COST);
    let (first, _) = lines.next()?;
    let is_small = graph.ops_of(&body).map(cost).sum::<u32>() < LONGEST_SILENCE;
    (is_small && lines.all(|(other, _)| other == first)).then_some(first)
}

impl Lowering<'_> {
    /// Says that the first of these instructions is running, if its line is another than the last and worth it.
    pub(super) fn publish_position(&mut self, insts: &[Value]) {
        let Some((position, line_cost)) = first_line(self.graph, insts) else { return };
        let is_overdue = line_cost > 0 && self.published.cost_since >= LONGEST_SILENCE;
        let op = self.graph[insts[0]].op;
        // Otherwise a chain of small functions would all count with the line that starts it.
        let is_first_call = op.is_call() && !self.published.always;
        if self.published.position != Some(position) && (line_cost >= LEAST_COST || is_overdue || is_first_call) {
            self.publish(position);
        }
        self.line = Some(position);
        self.published.cost_since += cost(op);
        if op.is_call() {
            self.published = Published::AFTER_CALL;
        }
    }

    /// A loop's trips may be too small to say anything themselves. So a loop is named before it starts, and again after
    /// a line that seldom runs, which would else count for all the trips that follow.
    pub(super) fn publish_jump(&mut self, cfg: &Cfg, from: BlockId, to: BlockId) {
        let graph = self.graph;
        let Some(start) = graph[to].insts.iter().find_map(|&value| graph[value].position).or(self.line) else { return };
        if cfg.is_loop_header(to) && !cfg.is_back_edge(from, to) {
            let only = only_line(graph, cfg, to);
            self.publish(only.unwrap_or(start));
            self.published.position = only;
        } else if self.published.is_rare && !graph[to].is_cold {
            self.publish(start);
            self.published.is_rare = false;
        }
    }

    fn publish(&mut self, position: Position) {
        let address = self.word(self.addresses.position);
        let number = self.builder.ins().iconst(I32, i64::from(position.0));
        self.store(number, address, 0);
        self.published = Published::at(position, self.is_cold);
    }

    /// A sample of one of the code's own lines must be taken while its callers are still the same.
    pub(super) fn sample_before_return(&mut self) {
        if self.published.ever {
            self.sample(None);
        }
    }

    /// Takes the samples that are due. Then it goes to `exit`, if there is one and the program has been interrupted.
    pub(super) fn sample(&mut self, exit: Option<ir::Block>) {
        let line = self.line.expect("code that polls or has said anything has positions");
        let pending = self.pending_signals();
        let slow = self.cold_block();
        let next = self.new_block();
        self.branch(pending, slow, next);

        self.builder.switch_to_block(slow);
        let caller = self.caller();
        let record = self.record();
        self.store(caller, record, offset_of!(Record, parent));
        let line = self.word(line.0);
        self.call_helper(helpers::sample, line, Often::No);
        if let Some(exit) = exit {
            let pending = self.pending_signals();
            let is_interrupted = self.builder.ins().band_imm_u(pending, i64::from(INTERRUPT));
            // Cranelift would put the moves of a branch straight to `next` in the way of the hot path.
            let back = self.cold_block();
            self.branch(is_interrupted, exit, back);
            self.builder.switch_to_block(back);
        }
        self.jump(next, &[]);
        self.builder.switch_to_block(next);
    }
}
