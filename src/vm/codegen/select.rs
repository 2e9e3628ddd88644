//! Chooses the bytecode for each MIR instruction.

use super::usage::Usage;
use super::{Draft, DraftBlock, Line};
use crate::base::{BinaryOp, Pos, Symbol, did_you_mean};
use crate::joinir::{Block, BlockId, Inst, Op, Operand, OperandKind, Skip, Terminator, ValueId};
use crate::mir::{BoxId, Function, Global};
use crate::vm::bytecode::{CharTable, Dst, Instr, Label, Reg, Source, Top};
use crate::vm::library::{Builtin, internal};
use crate::vm::probe;
use crate::vm::value::Val;
use crate::vm::world::{ME, World};

/// Stands for the size of the frame until registers are allocated.
pub(super) const TOP: Top = Top(Reg::new(0));

/// How many constants that loops need in registers are loaded on entry instead.
const MAX_HOISTED: usize = 8;

pub(super) struct Selector<'a> {
    pub world: &'a mut World,
    pub function: Function<'a>,
    pub blocks: &'a [Block<'a, Terminator>],
    pub usage: Usage,
    /// The box whose singleton `me` is, if it can be no other. Callers then need not pass it.
    pub constant_me: Option<BoxId>,
    reads_me: bool,
    locals: std::ops::Range<usize>,
    hoisted: Vec<(Val, Reg)>,
    registers: usize,
    pub block: DraftBlock,
    pub pos: Pos,
}

pub(super) fn select(world: &mut World, function: Function<'_>) -> Draft {
    let blocks: Vec<_> = function.graph().blocks().collect();
    let usage = Usage::new(function.graph(), &blocks);
    let first = (usage.homes.len() + usage.slots.len()).max(function.arity() + 1);
    let locals = function
        .graph()
        .insts
        .iter()
        .filter_map(|inst| if let Op::Hold(local) = inst.op { Some(local.0 as usize + 1) } else { None });
    let slots = first..first + locals.max().unwrap_or(0);
    let params = function.arity() + 1;
    let mut selector = Selector {
        constant_me: world.constant_me(function),
        world,
        function,
        blocks: &blocks,
        usage,
        reads_me: false,
        locals: slots.clone(),
        hoisted: Vec::new(),
        registers: slots.end.max(params),
        block: DraftBlock::default(),
        pos: function.def.pos,
    };
    let mut drafts = Vec::with_capacity(blocks.len() + 1);
    drafts.push(DraftBlock::default());
    drafts.extend(blocks.iter().map(|block| selector.block(block)));
    drafts[0] = selector.prologue(params);
    let pinned = if function.program.exact_lifetimes { slots } else { 0..0 };
    Draft { blocks: drafts, registers: selector.registers, params, pinned }
}

pub(super) fn label(block: BlockId) -> Label {
    Label::to_block(block.index() + 1)
}

impl<'a> Selector<'a> {
    fn prologue(&mut self, params: usize) -> DraftBlock {
        self.pos = self.function.def.pos;
        if self.world.metered {
            self.emit(Instr::Step {});
        }
        for (index, capture) in (0..).zip(self.blocks[0].params().skip(params)) {
            self.emit(Instr::Capture { dst: self.dst(capture), closure: Reg::new(0), index });
        }
        if let Some(owner) = self.constant_me.filter(|_| self.reads_me) {
            let value = self.world.singleton(owner);
            self.emit(Instr::Load { dst: self.dst(ME), value });
        }
        for (value, reg) in std::mem::take(&mut self.hoisted) {
            self.emit(Instr::Load { dst: Dst(reg), value });
        }
        self.emit(Instr::Jump { to: label(BlockId(0)) });
        std::mem::take(&mut self.block)
    }

    fn block(&mut self, block: &Block<'a, Terminator>) -> DraftBlock {
        self.block.loop_depth = self.usage.loop_depths[block.id.index()];
        self.block.lines.reserve(block.insts.len() + 2);
        if self.world.metered && self.usage.is_header[block.id.index()] {
            self.pos = block.positions.first().copied().unwrap_or(self.pos);
            self.emit(Instr::Step {});
        }
        let exit = self.plan_exit(block);
        for ((result, inst), &pos) in block.results().zip(block.positions).take(exit.unfused) {
            self.pos = pos;
            self.inst(result, inst);
        }
        self.exit(block, exit);
        std::mem::take(&mut self.block)
    }

    fn inst(&mut self, result: ValueId, inst: &'a Inst) {
        let (dst, operands) = (self.dst(result), self.operands(inst));
        match inst.op {
            Op::Copy => self.assign(dst, operands[0]),
            Op::Unary(op) => {
                let src = self.reg(operands[0]);
                self.emit(Instr::Unary { op, dst, src });
            }
            Op::Binary(op) => self.binary(op, dst, operands[0], operands[1]),
            Op::Compare(op) => {
                let [left, right] = self.regs(operands);
                self.emit(Instr::Compare { op, dst, left, right });
            }

            Op::LoadSlot(slot) => self.copy(dst, Source::Reg(self.usage.slots[&slot])),
            Op::StoreSlot(slot) => self.assign(Dst(self.usage.slots[&slot]), operands[0]),
            Op::GetField(name) => {
                let (name, object) = (self.name(name), self.reg(operands[0]));
                self.emit(Instr::GetField { dst, name, object, cache: Default::default() });
            }
            Op::SetField(name) => {
                let (name, [object, src]) = (self.name(name), self.regs(operands));
                self.emit(Instr::SetField { name, object, src, cache: Default::default() });
            }
            Op::GetIndex => self.call_method(dst, "[]", operands),
            Op::SetIndex => self.call_method(dst, "[]=", operands),

            Op::CallMethod(name) => self.call_method(dst, self.text(name), operands),
            Op::CallParent(name) => self.call_parent(dst, self.text(name), operands),
            Op::CallName(name) => self.call_name(dst, self.text(name), operands),
            Op::CallExtern(name) => self.call_extern(dst, self.text(name), operands),
            Op::CallValue => {
                let args = self.sources(operands);
                self.emit(Instr::CallValue { dst, top: TOP, args });
            }

            Op::New(name) => self.construct(dst, self.text(name), operands),
            Op::Allocate(name) => self.allocate(dst, self.text(name)),
            Op::NewRecord(name) => self.construct_record(dst, self.text(name), operands),
            Op::With => self.with(dst, operands),
            Op::NewMap => {
                let entries = self.sources(operands);
                self.emit(Instr::MakeMap { dst, entries });
            }
            Op::NewArray => {
                let elements = self.sources(operands);
                self.emit(Instr::MakeArray { dst, elements });
            }
            Op::NewClosure(offset) => {
                let captures = self.sources(operands);
                self.emit(Instr::MakeClosure { dst, function: self.function.lambda(offset).id, captures });
            }

            Op::Hold(local) => self.assign(Dst(Reg::new(self.locals.start + local.0 as usize)), operands[0]),
            Op::Release(first) => {
                for reg in self.locals.clone().skip(first.0 as usize) {
                    self.assign(Dst(Reg::new(reg)), Operand::NULL);
                }
            }
            Op::CheckBound => self.call_builtin(dst, &internal::CAST, Some("IntegerBox".into()), operands),
            Op::IsType(name) | Op::IsCase(name) => {
                self.call_builtin(dst, &internal::IS, Some(self.type_name(name).into()), operands)
            }
            Op::Cast(name) => self.call_builtin(dst, &internal::CAST, Some(self.type_name(name).into()), operands),
            Op::Tag => self.call_builtin(dst, &internal::TAG, None, operands),
            Op::Payload(index) => {
                let src = self.reg(operands[0]);
                self.emit(Instr::Payload { dst, src, index });
            }

            Op::EndTry => self.emit(Instr::EndTry {}),
            Op::Caught => self.call_builtin(dst, &internal::CAUGHT, None, operands),
            Op::FailureMessage => self.call_builtin(dst, &internal::MESSAGE, None, operands),
            Op::Rethrow | Op::RethrowFatal => {
                let src = self.reg(operands[0]);
                self.emit(Instr::Rethrow { fatal: inst.op == Op::RethrowFatal, src });
            }
            Op::NoMatch => self.call_builtin(dst, &internal::NO_MATCH, None, operands),

            Op::Probe(probe) => {
                let args = self.sources(operands);
                self.emit(Instr::Probe { probe, dst, args });
            }
            Op::Skip(Skip::InSet) => {
                let [position, limit, text] = self.regs(operands);
                let (index, set) = (self.source(operands[3]), self.sources(&operands[4..]));
                let results = probe::tabulate(crate::joinir::Probe::InSet, &set).unwrap_or([0; 256]);
                self.emit(Instr::SkipSet { dst, position, limit, text, table: Box::new(CharTable { index, results }) });
            }
            Op::Skip(Skip::Same) => {
                let args = self.sources(operands);
                self.emit(Instr::SkipSame { dst, args });
            }
        }
        let has_no_result =
            matches!(inst.op, Op::StoreSlot(_) | Op::SetField(_) | Op::EndTry | Op::Rethrow | Op::RethrowFatal);
        if has_no_result && self.usage.reads(result) > 0 {
            self.emit(Instr::Load { dst, value: Val::NULL });
        }
    }

    fn binary(&mut self, op: BinaryOp, dst: Dst, mut left: Operand, mut right: Operand) {
        if op == BinaryOp::Mul && left.as_constant().is_some() {
            (left, right) = (right, left);
        }
        let left = self.reg(left);
        let instr = match (op, self.source(right)) {
            (BinaryOp::Add, Source::Reg(right)) => Instr::Add { dst, left, right },
            (BinaryOp::Sub, Source::Reg(right)) => Instr::Sub { dst, left, right },
            (BinaryOp::Mul, Source::Reg(right)) => Instr::Mul { dst, left, right },
            (BinaryOp::Div, Source::Reg(right)) => Instr::Div { dst, left, right },
            (BinaryOp::Rem, Source::Reg(right)) => Instr::Rem { dst, left, right },
            (_, Source::Reg(right)) => Instr::Bits { op, dst, left, right },
            (BinaryOp::Add, Source::Constant(right)) => Instr::AddK { dst, left, right },
            (BinaryOp::Sub, Source::Constant(right)) => Instr::SubK { dst, left, right },
            (BinaryOp::Mul, Source::Constant(right)) => Instr::MulK { dst, left, right },
            (BinaryOp::Div, Source::Constant(right)) => Instr::DivK { dst, left, right },
            (BinaryOp::Rem, Source::Constant(right)) => Instr::RemK { dst, left, right },
            (_, Source::Constant(right)) => Instr::BitsK { op, dst, left, right },
        };
        self.emit(instr);
    }

    pub fn emit(&mut self, instr: Instr) {
        self.block.lines.push(Line { instr, pos: self.pos });
    }

    /// Calls a built-in with the operands, and then `last` if there is one.
    pub fn call_builtin(&mut self, dst: Dst, builtin: &'static Builtin, last: Option<Val>, operands: &[Operand]) {
        let args = operands.iter().map(|&operand| self.source(operand)).chain(last.map(Source::Constant)).collect();
        self.emit(Instr::CallBuiltin { dst, builtin, args });
    }

    /// Raises an error if control gets here, as the language finds a missing name only then.
    pub fn fail(&mut self, dst: Dst, message: &str, help: Option<String>) {
        let args = [Some(message), help.as_deref()].into_iter().flatten().map(|text| Source::Constant(text.into()));
        self.emit(Instr::CallBuiltin { dst, builtin: &internal::FAIL, args: args.collect() });
    }

    /// Suggests a global name, or one of `others`.
    pub fn suggest(&self, name: &str, others: impl Iterator<Item = &'static str>) -> Option<String> {
        let program = self.function.program;
        did_you_mean(
            name,
            program.globals.keys().map(|&global| &program.names[global]).chain(others.map(|name| name as &str)),
        )
    }

    pub fn assign(&mut self, dst: Dst, operand: Operand) {
        let source = self.source(operand);
        self.copy(dst, source);
    }

    pub fn copy(&mut self, dst: Dst, source: Source) {
        match source {
            Source::Reg(src) if src == dst.0 => {}
            Source::Reg(src) => self.emit(Instr::Move { dst, src }),
            Source::Constant(value) => self.emit(Instr::Load { dst, value }),
        }
    }

    pub fn temporary(&mut self) -> Reg {
        self.registers += 1;
        Reg::new(self.registers - 1)
    }

    pub fn dst(&self, value: ValueId) -> Dst {
        Dst(self.usage.homes[value.index()])
    }

    pub fn operands(&self, inst: &'a Inst) -> &'a [Operand] {
        self.function.graph().operands(inst)
    }

    pub fn source(&mut self, operand: Operand) -> Source {
        match operand.kind() {
            OperandKind::Value(value) => {
                self.reads_me |= value == ME;
                Source::Reg(self.usage.homes[value.index()])
            }
            OperandKind::Constant(constant) => {
                Source::Constant(self.world.constant(self.function, constant).unwrap_or_else(|| {
                    let name = constant.as_global().map_or("", |name| self.text(name));
                    let dst = Dst(self.temporary());
                    self.fail(dst, &format!("unknown name `{name}`"), self.suggest(name, std::iter::empty()));
                    Val::NULL
                }))
            }
            OperandKind::Binding(_) => unreachable!("MIR has no variables"),
        }
    }

    pub fn sources(&mut self, operands: &[Operand]) -> Box<[Source]> {
        operands.iter().map(|&operand| self.source(operand)).collect()
    }

    /// An operand in a register.
    pub fn reg(&mut self, operand: Operand) -> Reg {
        let value = match self.source(operand) {
            Source::Reg(reg) => return reg,
            Source::Constant(value) => value,
        };
        if let Some(&(_, reg)) = self.hoisted.iter().find(|(hoisted, _)| hoisted.is_identical(&value)) {
            return reg;
        }
        let reg = self.temporary();
        if self.block.loop_depth > 0 && self.hoisted.len() < MAX_HOISTED {
            self.hoisted.push((value, reg));
        } else {
            self.emit(Instr::Load { dst: Dst(reg), value });
        }
        reg
    }

    /// The first operands, in registers.
    pub fn regs<const N: usize>(&mut self, operands: &[Operand]) -> [Reg; N] {
        std::array::from_fn(|index| self.reg(operands[index]))
    }

    pub fn text(&self, symbol: Symbol) -> &'a str {
        &self.function.symbols()[symbol]
    }

    /// A symbol of the function as one of the VM.
    pub fn name(&mut self, symbol: Symbol) -> Symbol {
        self.world.names.intern(self.text(symbol))
    }

    pub fn global(&self, name: &str) -> Option<Global> {
        self.function.program.global(self.function.def.file, name)
    }

    /// The name of a type, with an alias resolved.
    pub fn type_name(&self, symbol: Symbol) -> &'a str {
        let program = self.function.program;
        match self.global(self.text(symbol)) {
            Some(Global::Box(id)) => &program.names[program.boxes[id].name],
            _ => self.text(symbol),
        }
    }
}
