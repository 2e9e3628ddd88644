//! Selects the way out of a block: fuses tests into jumps, and threads jumps through blocks that only test.

use super::select::{Selector, label};
use crate::base::{CompareOp, Constant, Pos, UnaryOp};
use crate::joinir::{Block, BlockId, Inst, Op, Operand, Probe, Terminator, ValueId};
use crate::runtime::probe;
use crate::vm::bytecode::{CharTable, Dst, Instr, Label, Reg, RegOrConst};

/// How many blocks a jump is threaded through.
const MAX_HOPS: usize = 8;

/// How a block ends.
pub(super) struct Ending {
    /// The number of instructions that come before it; the rest are part of it.
    pub unfused: usize,
    test: Option<Test>,
}

/// A two-way choice on an operand's truth.
#[derive(Clone, Copy)]
struct Test {
    condition: Operand,
    yes: BlockId,
    no: BlockId,
    pos: Pos,
}

impl<'a> Selector<'a> {
    pub fn plan_exit(&self, block: &Block<'a, Terminator>) -> Ending {
        let (mut unfused, test) = self.final_test(block, MAX_HOPS);
        if let Some(test) = test
            && let Some(inst) = self.sole_use_of(block, unfused, test.condition)
            && matches!(inst.op, Op::Compare(_) | Op::IsType(_) | Op::IsCase(_))
            && !self.tests_host_box(inst.op)
        {
            unfused -= 1 + usize::from(self.guarded_probe(block, unfused - 1).is_some());
        }
        Ending { unfused, test }
    }

    /// The test that a block ends in or jumps to, and the number of instructions before the negations that it absorbs.
    fn final_test(&self, block: &Block<'a, Terminator>, hops: usize) -> (usize, Option<Test>) {
        let mut len = block.insts.len();
        let mut test = match block.tail {
            &Terminator::Branch { condition, then, otherwise, pos } => {
                Test { condition, yes: then, no: otherwise, pos }
            }
            Terminator::Jump(target, arguments) => {
                let arguments = self.function.graph().arguments(arguments);
                match (arguments, hops.checked_sub(1).and_then(|hops| self.test_of_parameter(*target, hops))) {
                    (&[condition], Some(test)) => Test { condition, ..test },
                    _ => return (len, None),
                }
            }
            _ => return (len, None),
        };
        while let Some(inst) = self.sole_use_of(block, len, test.condition)
            && inst.op == Op::Unary(UnaryOp::Not)
        {
            len -= 1;
            test = Test { condition: self.operands(inst)[0], yes: test.no, no: test.yes, pos: block.positions[len] };
        }
        (len, Some(test))
    }

    /// The test of a block that does nothing but test its one parameter.
    fn test_of_parameter(&self, id: BlockId, hops: usize) -> Option<Test> {
        let block = &self.blocks[id.index()];
        if block.params().len() != 1 || block.insts.len() > 1 || self.usage.is_header[id.index()] {
            return None;
        }
        let (param, (len, test)) = (block.params().next()?, self.final_test(block, hops));
        test.filter(|test| len == 0 && test.condition == param.into() && self.usage.reads(param) == 1)
    }

    /// The last of a block's first `len` instructions, if its result is `operand` and has no other reader.
    fn sole_use_of(&self, block: &Block<'a, Terminator>, len: usize, operand: Operand) -> Option<&'a Inst> {
        let (result, inst) = nth_result(block, len.checked_sub(1)?)?;
        (operand == result.into() && self.usage.reads(result) == 1).then_some(inst)
    }

    /// The probe whose result the instruction at `index` compares with `null`.
    fn guarded_probe(&self, block: &Block<'a, Terminator>, index: usize) -> Option<(ValueId, Probe, &'a [Operand])> {
        let (guard, (result, inst)) = (&block.insts[index], nth_result(block, index.checked_sub(1)?)?);
        let Op::Probe(probe) = inst.op else { return None };
        let is_guard = guard.op == Op::Compare(CompareOp::Eq) && self.operands(guard) == [result.into(), Operand::NULL];
        is_guard.then(|| (result, probe, self.operands(inst)))
    }

    pub fn exit(&mut self, block: &Block<'a, Terminator>, exit: Ending) {
        if let Some(test) = exit.test {
            return self.branch(block, exit.unfused, test);
        }
        match block.tail {
            Terminator::Jump(target, arguments) => self.jump(*target, self.function.graph().arguments(arguments)),
            &Terminator::Try { body, handler } => {
                self.emit(Instr::Try { handler: label(handler) });
                self.jump(body, &[]);
            }
            &Terminator::Return(result) => match self.source(result) {
                RegOrConst::Reg(src) => self.emit(Instr::Return { src }),
                RegOrConst::Constant(value) => self.emit(Instr::ReturnK { value }),
            },
            Terminator::Branch { .. } => unreachable!("a branch is a test"),
        }
    }

    /// Assigns the parameters as if at once: those that are also arguments are saved first.
    fn jump(&mut self, target: BlockId, arguments: &[Operand]) {
        let params = || self.blocks[target.index()].params();
        let first = params().next().map_or(0, |param| param.0);
        let mut moves = Vec::with_capacity(arguments.len());
        for (param, &argument) in params().zip(arguments) {
            let mut source = self.source(argument);
            if argument.as_value().is_some_and(|value| (first..param.0).contains(&value.0)) {
                let saved = self.temporary();
                self.copy(Dst(saved), source);
                source = RegOrConst::Reg(saved);
            }
            moves.push((self.dst(param), source));
        }
        moves.into_iter().for_each(|(dst, source)| self.copy(dst, source));
        self.emit(Instr::Jump { to: label(target) });
    }

    fn branch(&mut self, block: &Block<'a, Terminator>, unfused: usize, test: Test) {
        let (to, fused) = (label(test.yes), block.insts.get(unfused));
        self.pos = block.positions.get(unfused).copied().unwrap_or(test.pos);
        let instr = match fused.map(|inst| (inst.op, self.operands(inst))) {
            Some((Op::Probe(_), _)) => return self.branch_on_probe(block, unfused, test),
            Some((Op::Compare(op), operands)) => self.compare(op, operands[0], operands[1], to),
            Some((op @ (Op::IsType(_) | Op::IsCase(_)), operands)) => {
                let (of, kind) = self.tested_type(op);
                Instr::IfType { when: true, kind, src: self.reg(operands[0]), of, to }
            }
            _ => match test.condition.as_constant() {
                Some(Constant::TRUE) => return self.jump(test.yes, &[]),
                Some(Constant::FALSE) => return self.jump(test.no, &[]),
                _ => Instr::If { when: true, src: self.reg(test.condition), to },
            },
        };
        self.emit(instr);
        self.jump(test.no, &[]);
    }

    fn compare(&mut self, mut op: CompareOp, mut left: Operand, mut right: Operand, to: Label) -> Instr {
        if left.as_constant().is_some() {
            (op, left, right) = (op.mirrored(), right, left);
        }
        let (left, when) = (self.reg(left), op != CompareOp::Ne);
        match (op, self.source(right)) {
            (CompareOp::Eq | CompareOp::Ne, RegOrConst::Reg(right)) => Instr::IfEq { when, left, right, to },
            (CompareOp::Lt, RegOrConst::Reg(right)) => Instr::IfLt { when, left, right, to },
            (CompareOp::Le, RegOrConst::Reg(right)) => Instr::IfLe { when, left, right, to },
            (CompareOp::Gt, RegOrConst::Reg(right)) => Instr::IfLt { when, left: right, right: left, to },
            (CompareOp::Ge, RegOrConst::Reg(right)) => Instr::IfLe { when, left: right, right: left, to },
            (CompareOp::Eq | CompareOp::Ne, RegOrConst::Constant(right)) => Instr::IfEqK { when, left, right, to },
            (CompareOp::Lt, RegOrConst::Constant(right)) => Instr::IfLtK { when, left, right, to },
            (CompareOp::Le, RegOrConst::Constant(right)) => Instr::IfLeK { when, left, right, to },
            (CompareOp::Gt, RegOrConst::Constant(right)) => Instr::IfGtK { when, left, right, to },
            (CompareOp::Ge, RegOrConst::Constant(right)) => Instr::IfGeK { when, left, right, to },
        }
    }

    /// `guard` goes to the real calls if the probe at `index` has no result, and else on with that result.
    fn branch_on_probe(&mut self, block: &Block<'a, Terminator>, index: usize, guard: Test) {
        let (result, probe, operands) = self.guarded_probe(block, index + 1).expect("planned as a guarded probe");
        let (dst, args) = (self.dst(result), self.sources(operands));
        let table = probe::tabulate(probe, |index| args.get(index + 2)?.as_constant())
            .map(|results| CharTable { index: args[1].clone(), results });
        let hit = &self.blocks[guard.no.index()];
        let test = match self.final_test(hit, MAX_HOPS) {
            (0, Some(test)) if test.condition == result.into() && self.usage.reads(result) == 2 => Some(test),
            _ => None,
        };
        let text = |selector: &mut Self| -> Reg { selector.reg(operands[0]) };
        let instr = match (test.filter(|_| probe != Probe::Find), table) {
            (Some(Test { yes, no, .. }), Some(table)) => {
                Instr::IfChar { text: text(self), table: Box::new(table), yes: label(yes), no: label(no) }
            }
            (Some(Test { yes, no, .. }), None) => Instr::IfProbe { probe, yes: label(yes), no: label(no), args },
            (None, Some(table)) if probe == Probe::Find => {
                Instr::FindChar { dst, text: text(self), table: Box::new(table), found: label(guard.no) }
            }
            (None, _) => {
                self.emit(Instr::Probe { probe, dst, args });
                self.compare(CompareOp::Ne, result.into(), Operand::NULL, label(guard.no))
            }
        };
        self.emit(instr);
        self.jump(guard.yes, &[]);
    }
}

fn nth_result<'a>(block: &Block<'a, Terminator>, index: usize) -> Option<(ValueId, &'a Inst)> {
    let (first, _) = block.results().next()?;
    Some((ValueId(first.0 + index as u32), block.insts.get(index)?))
}
