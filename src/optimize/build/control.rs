//! Walks the blocks of a frame, and translates its jumps and returns.

use super::flow::writes;
use super::{Builder, Path};
use crate::base::BinaryOp;
use crate::optimize::ir::{BlockId, Cause, End, Op, Type, Value};
use crate::runtime::Types;
use crate::vm::bytecode::{Instr, Label, Operation, Reg, RegOrConst};

/// A block is cold if it runs on less than this share of its loop's trips, or of its function's calls.
const COLD_SHARE: f32 = 0.02;
/// The most instructions of a block that is compiled although it has never run.
const MAX_UNSEEN: usize = 8;

impl Builder<'_> {
    /// Translates the frame at hand. Jumps lead forwards or to a loop's header, so one walk in order does.
    pub(super) fn run_frame(&mut self) {
        self.wait_for(self.frame.pc);
        while let Some((pc, paths)) = self.frame.waiting.pop_first() {
            self.start_block(pc, paths);
            while self.is_reachable {
                self.translate();
            }
        }
    }

    fn wait_for(&mut self, target: usize) {
        let mut registers = vec![self.null(); self.frame.registers.len()];
        for register in self.frame.body.live_after(target) {
            registers[register.index()] = self.frame.registers[register.index()];
        }
        if let Some(path) = self.suspend(registers) {
            self.frame.waiting.entry(target).or_default().push(path);
        }
    }

    fn start_block(&mut self, pc: usize, paths: Vec<Path>) {
        let code = self.facts.code;
        self.frame.registers = self.join(paths);
        self.frame.pc = pc + usize::from(code.tick_at(pc).is_some());
        if let Some(range) = self.frame.flow.loop_at(pc) {
            let is_written = |&register: &Reg| code.instrs()[range.clone()].iter().any(|instr| writes(instr, register));
            self.start_loop(pc, self.frame.body.live_after(pc).filter(is_written).collect());
        }
        if self.graph[self.block].insts.is_empty() {
            let start =
                self.frame.flow.loops_around(pc).next_back().map_or(self.frame.region.start, |range| range.start);
            let is_rare = (code.count(pc) as f32) < COLD_SHARE * code.count(start) as f32;
            self.graph[self.block].is_cold = self.frame.is_cold || is_rare;
        }
    }

    fn start_loop(&mut self, pc: usize, carried: Vec<Reg>) {
        let header = self.graph.add_block(self.frame.is_cold);
        self.jump_with(header, &carried);
        (self.block, self.is_reachable, self.checkpoint) = (header, true, None);
        for register in &carried {
            self.frame.registers[register.index()] = self.graph.add_param(header, Type::ANY);
        }
        self.frame.headers.insert(pc, (header, carried));
        self.guard_with(Op::Poll, &[], Type::NONE, Cause::Planned);
    }

    fn jump_with(&mut self, block: BlockId, registers: &[Reg]) {
        let args = registers.iter().map(|register| self.frame.registers[register.index()]).collect();
        self.close(End::Jump(block, args));
    }

    /// Ends the current block with a jump of the instruction at hand.
    pub(super) fn jump(&mut self, label: Label) {
        let pc = self.frame.pc;
        let target = label.target(self.frame.instr_pc());
        if !self.is_reachable {
            return;
        }
        self.frame.pc = target;
        if !self.frame.region.contains(&target) {
            self.checkpoint = None;
            self.leave(Cause::Planned);
        } else if let Some((header, carried)) = self.frame.headers.get(&target).cloned() {
            self.jump_with(header, &carried);
        } else if self.facts.trusts_feedback && self.facts.code.count(target) == 0 && !self.is_short_and_plain(target) {
            self.leave(Cause::Guess);
        } else {
            self.wait_for(target);
        }
        self.frame.pc = pc;
    }

    /// Whether a block that has never run is a few plain instructions within a loop, which then goes on. That is
    /// compiled by its operands' types, which spares the loop a second compilation when the block's turn comes.
    fn is_short_and_plain(&self, start: usize) -> bool {
        let code = self.facts.code;
        for pc in (start + 1..self.frame.region.end).step_by(2).take(MAX_UNSEEN) {
            match &code.instrs()[pc] {
                Instr::Jump { to } => {
                    let is_in_loop = self
                        .frame
                        .flow
                        .loops_around(start)
                        .next_back()
                        .is_some_and(|range| range.contains(&to.target(pc)));
                    return is_in_loop && code.count(to.target(pc)) > 0;
                }
                instr if self.needs_no_feedback(instr) => {}
                _ => return false,
            }
        }
        false
    }

    fn needs_no_feedback(&self, instr: &Instr) -> bool {
        let is_collection =
            |register: Reg| [Types::ARRAY, Types::MAP].contains(&self.ty(self.frame.registers[register.index()]).set);
        match (instr, instr.operation()) {
            (Instr::Move { .. } | Instr::Load { .. }, _) | (_, Operation::Binary(_)) => true,
            (Instr::CallMethod { args, .. }, _) => {
                matches!(args.first(), Some(&RegOrConst::Reg(receiver)) if is_collection(receiver))
            }
            _ => instr.likely_builtin().is_some_and(|(_, receiver)| is_collection(receiver)),
        }
    }

    /// Jumps if the truth of a condition is `when`, and else goes on.
    pub(super) fn jump_if(&mut self, mut condition: Value, when: bool, label: Label) {
        let test = self.graph[condition].clone();
        if let Some(known) = self.graph.as_bool(condition).filter(|_| !when) {
            condition = self.graph.plain(!known);
        } else if !when {
            condition = self.emit(Op::Not, &[condition], Types::BOOL);
        }
        let rest = self.branch(condition);
        if let Some(rest) = rest.as_ref().filter(|_| self.is_reachable) {
            let is_mostly_taken = 2 * self.facts.code.count(self.frame.next_pc()) <= self.site().count.get();
            self.graph[if is_mostly_taken { rest.block } else { self.block }].is_unlikely = true;
        }
        if let Op::Is(ty) = test.op
            && when
        {
            self.emit(Op::Assume(ty), &test.args, self.ty(test.args[0]).meet(ty));
        }
        self.jump(label);
        self.join(rest);
    }

    /// Jumps by an integer, and goes on for any other value.
    pub(super) fn switch(&mut self, register: Reg, first: i32, labels: &[Label]) {
        let arg = self.arg(register);
        self.misses = (arg.seen != Types::INT || !self.facts.trusts_feedback).then(Vec::new);
        let value = self.check(arg.value, Types::INT);
        let first = self.int(first.into());
        let mut rest = self.misses.take().unwrap_or_default();
        let index = self.emit(Op::Int(BinaryOp::Sub), &[value, first], Types::INT);

        let mut targets = labels.to_vec();
        targets.sort_unstable_by_key(|label| label.words());
        targets.dedup();
        let table = labels.iter().map(|label| targets.partition_point(|other| other.words() < label.words())).collect();
        let mut ways = self.fork(targets.len() + 1, |blocks| End::Switch(index, table, blocks));
        let outside = ways.pop().flatten();
        for (way, label) in ways.into_iter().zip(targets) {
            self.join(way);
            self.jump(label);
        }
        rest.extend(outside);
        self.join(rest);
        if self.is_reachable && self.facts.trusts_feedback && self.facts.code.count(self.frame.next_pc()) == 0 {
            self.leave(Cause::Guess);
        }
    }

    pub(super) fn leave_frame(&mut self, result: Value) {
        if self.frame.is_loop() {
            self.checkpoint = None;
            return self.leave(Cause::Planned);
        }
        let null = self.null();
        self.frame.body.pinned().iter().for_each(|&register| self.assign(register, null));
        if self.callers.is_empty() {
            self.close(End::Return(result));
        } else if let Some(path) = self.suspend(vec![result]) {
            self.frame.returns.push(path);
        }
    }

    pub(super) fn assign(&mut self, register: Reg, value: Value) {
        let old = std::mem::replace(&mut self.frame.registers[register.index()], value);
        if self.ty(old).may_be_counted() && self.frame.body.pinned().contains(&register) {
            self.emit(Op::Keep, &[old], Type::NONE);
        }
    }
}
