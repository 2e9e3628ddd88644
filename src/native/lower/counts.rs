//! Reference counts.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder};

use super::Lowering;
use super::calls::Often;
use crate::base::index_of;
use crate::native::helpers;
use crate::optimize::ir::{Cfg, End, Graph, Inst, Op, Value};
use crate::runtime::{Types, layout};

/// By value: whether it may be one that this code has made, or been given as a result.
pub(super) fn fresh_values(graph: &Graph, cfg: &Cfg) -> Vec<bool> {
    let is_made = |inst: &Inst| matches!(inst.op, Op::New(_) | Op::Helper(_) | Op::Call(_) | Op::Pop);
    let mut is_fresh: Vec<_> = graph.insts.values().map(is_made).collect();
    for &block in &cfg.order {
        if let End::Jump(target, args) = &graph[block].end {
            for (&param, &arg) in graph[*target].params.iter().zip(args) {
                is_fresh[index_of(param)] |= is_fresh[index_of(graph.root(arg))];
            }
        }
    }
    is_fresh
}

impl Lowering<'_> {
    pub(super) fn is_counted(&mut self, head: ir::Value) -> ir::Value {
        let bit = self.builder.ins().band_imm_u(head, i64::from(layout::COUNTED));
        self.builder.ins().icmp_imm_u(IntCC::NotEqual, bit, 0)
    }

    pub(super) fn retain(&mut self, value: Value) {
        self.with_cell(value, Self::increment);
    }

    pub(super) fn release(&mut self, value: Value) {
        let is_last = if self.is_fresh[index_of(self.graph.root(value))] { Often::Yes } else { Often::No };
        self.with_cell(value, |lowering, cell| lowering.decrement(cell, is_last));
    }

    pub(super) fn retain_words(&mut self, head: ir::Value, body: ir::Value) {
        self.if_counted(head, |lowering| lowering.increment(body));
    }

    pub(super) fn release_words(&mut self, head: ir::Value, body: ir::Value) {
        self.if_counted(head, |lowering| lowering.decrement(body, Often::No));
    }

    /// Does something with a value's cell, if it has one.
    fn with_cell(&mut self, value: Value, action: impl FnOnce(&mut Self, ir::Value)) {
        if !self.graph.may_be_counted(value) {
            return;
        }
        let cell = self.body(value);
        if self.graph.words(value).is_some() || self.graph[value].ty.is_within(Types::COUNTED) {
            return action(self, cell);
        }
        let head = self.head(value);
        self.if_counted(head, |lowering| action(lowering, cell));
    }

    fn if_counted(&mut self, head: ir::Value, action: impl FnOnce(&mut Self)) {
        let is_counted = self.is_counted(head);
        let done = self.new_block();
        self.go_on_if(is_counted, done);
        action(self);
        self.jump(done, &[]);
        self.builder.switch_to_block(done);
    }

    fn increment(&mut self, cell: ir::Value) {
        self.add_in_place(I32, cell, layout::COUNT, 1);
    }

    fn decrement(&mut self, cell: ir::Value, is_last: Often) {
        let left = self.add_in_place(I32, cell, layout::COUNT, -1);
        let last = self.cold_block();
        let done = self.new_block();
        self.branch(left, done, last);
        self.builder.switch_to_block(last);
        self.call_helper(helpers::release, cell, is_last);
        self.jump(done, &[]);
        self.builder.switch_to_block(done);
    }
}
