//! Guards, the checks of limits, and the blocks in which code leaves. Guards with the same exit share one.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self, InstBuilder};

use super::calls::ARGS;
use super::held::Held;
use super::{Lowering, TRUSTED};
use crate::native::exits::{self, Saved};
use crate::optimize::ir::{Cause, Exit, Graph, Op, Value};

impl Lowering<'_> {
    /// Takes an instruction's exit if a word is zero.
    pub(super) fn guard(&mut self, holds: ir::Value, inst: Value) {
        let exit = self.exit_of(inst);
        self.go_on_if(holds, exit);
    }

    fn exit_of(&mut self, inst: Value) -> ir::Block {
        self.exit_block(self.graph[inst].exit.as_ref().expect("the verifier has checked that it has an exit"))
    }

    fn exit_block(&mut self, exit: &Exit) -> ir::Block {
        if let Some(&(_, block)) = self.exits.iter().rev().find(|(other, _)| other == exit) {
            return block;
        }
        let block = self.cold_block();
        self.exits.push((exit.clone(), block));
        block
    }

    pub(super) fn limit(&mut self, inst: Value) -> Held {
        match self.graph[inst].op {
            Op::Poll => self.poll(inst),
            Op::CheckStack => {
                let address = self.word(self.addresses.stack_limit);
                let end = self.builder.ins().get_stack_pointer(I64);
                let limit = self.load(address, 0);
                let has_room = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, end, limit);
                self.guard(has_room, inst);
            }
            Op::Step => {
                let address = self.word(self.addresses.steps_left);
                let left = self.load(address, 0);
                self.guard(left, inst);
                let left = self.builder.ins().iadd_imm_s(left, -1);
                self.store(left, address, 0);
            }
            _ => {
                let exit = self.exit_of(inst);
                self.jump(exit, &[]);
            }
        }
        Held::default()
    }

    fn poll(&mut self, inst: Value) {
        let exit = self.exit_of(inst);
        if self.line.is_some() {
            return self.sample(Some(exit));
        }
        let next = self.new_block();
        let pending = self.pending_signals();
        self.branch(pending, exit, next);
        self.builder.switch_to_block(next);
    }

    pub(super) fn pending_signals(&mut self) -> ir::Value {
        let address = self.word(self.addresses.signals);
        self.builder.ins().atomic_load(I8, TRUSTED, address)
    }

    /// In the mode for tests, one guard in sixteen fails before it has looked at anything.
    pub(super) fn fail_at_random(&mut self, inst: Value) {
        const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
        let exit = self.graph[inst].exit.as_ref().filter(|exit| exit.cause != Cause::Failure);
        let Some((random_state, exit)) = self.addresses.random_state.zip(exit) else { return };
        let (address, multiplier) = (self.word(random_state), self.word(MULTIPLIER));
        let state = self.load(address, 0);
        let state = self.builder.ins().imul(state, multiplier);
        let state = self.builder.ins().iadd_imm_s(state, 1);
        self.store(state, address, 0);
        let throw = self.builder.ins().ushr_imm_u(state, 60);
        let exit = self.exit_block(&Exit { cause: Cause::Planned, ..exit.clone() });
        self.go_on_if(throw, exit);
    }

    pub(super) fn fill_exits(&mut self) {
        for (exit, block) in std::mem::take(&mut self.exits) {
            self.builder.switch_to_block(block);
            let description = Box::new(self.save(&exit));
            let args = [self.word(std::ptr::from_ref(&*description).expose_provenance()), self.record(), self.caller()];
            self.attachments.exits.push(description);
            let code = self.address(exits::exit as *const ());
            let head = self.call(code, &args);
            self.builder.ins().return_(&[head]);
        }
    }

    /// Stores the words that an exit needs, and describes them.
    fn save(&mut self, exit: &Exit) -> exits::ExitMap {
        let graph = self.graph;
        let mut values = exit.owned.clone();
        let mut virtuals = Vec::new();
        let registers = exit.snapshot.map_or(&[][..], |snapshot| &graph[snapshot].args);
        registers.iter().for_each(|&value| collect(graph, value, &mut values, &mut virtuals));

        let record = self.record();
        let mut offset = ARGS;
        let mut saved = Vec::new();
        for &value in &values {
            let head = self.known_head(value);
            let body = self.known_body(value);
            let words = [head.is_none().then(|| self.head(value)), body.is_none().then(|| self.storable_body(value))];
            for word in words.into_iter().flatten() {
                self.store(word, record, offset);
                offset += size_of::<u64>();
            }
            saved.push(Saved { head, body, is_owned: exit.owned.contains(&value) });
        }
        self.record_bytes = self.record_bytes.max(offset);

        let index =
            |value: &Value| values.iter().chain(&virtuals).position(|other| other == value).expect("all was collected");
        let describe = |&object: &Value| match graph[object].op {
            Op::Virtual(made) => (made, graph[object].args.iter().map(index).collect()),
            op => unreachable!("{op:?} is no virtual object"),
        };
        let frames = match exit.snapshot.map(|snapshot| graph[snapshot].op) {
            Some(Op::Snapshot(frames)) => graph.frames[frames].clone(),
            _ => Vec::new(),
        };
        exits::ExitMap {
            machine: self.addresses.machine,
            misses: self.misses,
            cause: exit.cause,
            saved,
            virtuals: virtuals.iter().map(describe).collect(),
            frames,
            registers: registers.iter().map(index).collect(),
        }
    }
}

/// Lists a value once, and a virtual object after its parts. The rounds of the optimiser bound how deep those nest.
fn collect(graph: &Graph, value: Value, values: &mut Vec<Value>, virtuals: &mut Vec<Value>) {
    if !graph[value].op.is_state() {
        if !values.contains(&value) {
            values.push(value);
        }
    } else if !virtuals.contains(&value) {
        graph[value].args.iter().for_each(|&part| collect(graph, part, values, virtuals));
        virtuals.push(value);
    }
}
