//! Chooses the bytecode for each MIR instruction.

use super::usage::Usage;
use super::{Bindings, Draft, DraftBlock, Line};
use crate::base::{BinaryOp, Constant, Pos, Symbol, did_you_mean, known};
use crate::joinir::{Block, BlockId, Inst, LocalId, Op, Operand, OperandKind, Probe, Skip, Terminator, ValueId};
use crate::link::{BoxId, Builtin, Function, Kind, ME, TypeId};
use crate::runtime::{Runtime, Stop, Val, probe};
use crate::syntax::FunctionKind;
use crate::vm::bytecode::{CharTable, Dst, Instr, Label, Rare, Reg, RegOrConst, Top};

/// Stands for the size of the frame until registers are allocated.
pub(super) const TOP: Top = Top(Reg::new(0));

/// How many constants that loops need in registers are loaded on entry instead.
const MAX_HOISTED: usize = 8;

pub(super) struct Selector<'a> {
    pub runtime: &'a Runtime,
    pub bindings: Bindings<'a>,
    pub function: Function<'a>,
    pub blocks: &'a [Block<'a, Terminator>],
    pub usage: Usage,
    /// The box whose singleton `me` is, if it can be no other. Callers then need not pass it.
    pub constant_me: Option<BoxId>,
    reads_me: bool,
    /// The variables that hold values, in order, and the register of the first.
    locals: Vec<LocalId>,
    first_local: usize,
    /// Why a constant could not be made. Selection goes on without it, and fails at the end.
    refusal: Option<Stop>,
    hoisted: Vec<(Val, Reg)>,
    registers: usize,
    pub block: DraftBlock,
    pub pos: Pos,
}

pub(super) fn select(runtime: &Runtime, bindings: Bindings, function: Function<'_>) -> Result<Draft, Stop> {
    let blocks: Vec<_> = function.graph().blocks().collect();
    let usage = Usage::new(function.graph(), &blocks);
    let (params, locals) = (function.arity() + 1, held_locals(function));
    let first_local = (usage.homes.len() + usage.slots.len()).max(params);
    let pinned = first_local..first_local + locals.len();
    let mut selector = Selector {
        constant_me: function.sole_receiver(),
        runtime,
        bindings,
        function,
        blocks: &blocks,
        usage,
        reads_me: false,
        locals,
        first_local,
        refusal: None,
        hoisted: Vec::new(),
        registers: pinned.end,
        block: DraftBlock::default(),
        pos: function.def.pos,
    };
    let mut drafts = Vec::with_capacity(blocks.len() + 1);
    drafts.push(DraftBlock::default());
    drafts.extend(blocks.iter().map(|block| selector.block(block)));
    drafts[0] = selector.prologue(params);
    selector.refusal.map_or(Ok(Draft { blocks: drafts, registers: selector.registers, params, pinned }), Err)
}

fn held_locals(function: Function<'_>) -> Vec<LocalId> {
    let held = |inst: &Inst| if let Op::Hold(local) = inst.op { Some(local) } else { None };
    let mut locals: Vec<_> = function.graph().insts.iter().filter_map(held).collect();
    locals.sort_unstable();
    locals.dedup();
    locals
}

pub(super) fn label(block: BlockId) -> Label {
    Label::to_block(block.index() + 1)
}

impl<'a> Selector<'a> {
    fn prologue(&mut self, params: usize) -> DraftBlock {
        self.pos = self.function.def.pos;
        if self.counts_steps() {
            self.emit(Instr::Step {});
        }
        self.release(LocalId(0), u32::MAX);
        for (index, capture) in (0..).zip(self.blocks[0].params().skip(params)) {
            self.emit(Instr::Capture { dst: self.dst(capture), closure: Reg::new(0), index });
        }
        if let Some(owner) = self.constant_me.filter(|_| self.reads_me) {
            let value = self.singleton(owner);
            self.emit(Instr::Load { dst: self.dst(ME), value });
        } else if self.reads_me && matches!(self.function.def.kind, FunctionKind::Free | FunctionKind::Script) {
            // The caller passes no `me`, so the register has what an earlier call left.
            self.emit(Instr::Load { dst: self.dst(ME), value: Val::NULL });
        }
        for (value, reg) in std::mem::take(&mut self.hoisted) {
            self.emit(Instr::Load { dst: Dst(reg), value });
        }
        self.emit(Instr::Jump { to: label(BlockId(0)) });
        std::mem::take(&mut self.block)
    }

    fn block(&mut self, block: &Block<'a, Terminator>) -> DraftBlock {
        self.block.loop_depth = self.usage.loop_depths[block.id.index()];
        self.block.is_header = self.usage.is_header[block.id.index()];
        self.block.lines.reserve(block.insts.len() + 2);
        if self.counts_steps() && self.block.is_header {
            self.pos = block.positions.first().copied().unwrap_or(self.pos);
            self.emit(Instr::Step {});
        }
        self.measure_start(block);
        let exit = self.plan_exit(block);
        for (index, (result, inst)) in block.results().enumerate().take(exit.unfused) {
            self.pos = block.positions[index];
            self.inst(result, inst);
            self.measure_after(block, index);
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

            Op::LoadSlot(slot) => self.copy(dst, RegOrConst::Reg(self.usage.slots[&slot])),
            Op::StoreSlot(slot) => self.assign(Dst(self.usage.slots[&slot]), operands[0]),
            Op::GetField(name) => {
                let (name, object) = (self.name(name), self.reg(operands[0]));
                self.emit(Instr::GetField { dst, name, object, cache: Default::default() });
            }
            Op::SetField(name) => {
                let (name, [object, src]) = (self.name(name), self.regs(operands));
                self.emit(Instr::SetField { name, object, src, cache: Default::default() });
            }
            Op::GetIndex => self.call_method(dst, known::GET_INDEX, operands),
            Op::SetIndex => self.call_method(dst, known::SET_INDEX, operands),

            Op::CallMethod(name) => self.call_method(dst, self.name(name), operands),
            Op::CallParent(name) => self.call_parent(dst, self.name(name), operands),
            Op::CallName(name) => self.call_name(dst, name, operands),
            Op::CallExtern(name) => self.call_extern(dst, name, operands),
            Op::CallValue => {
                let args = self.sources(operands);
                self.emit(Instr::CallValue { dst, top: TOP, args });
            }

            Op::New(name) => self.construct(dst, name, operands),
            Op::Allocate(name) => self.allocate(dst, name),
            Op::NewRecord(name) => self.construct_record(dst, name, operands),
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

            Op::Hold(local) => {
                let register = self.first_local + self.locals.partition_point(|&other| other < local);
                self.assign(Dst(Reg::new(register)), operands[0]);
            }
            Op::Release(first) => {
                self.release(first, operands[0].as_constant().and_then(Constant::as_small_int).unwrap_or(0));
            }

            Op::IsType(name) | Op::Cast(name) if self.tests_host_box(inst.op) => {
                let builtin = if inst.op == Op::IsType(name) { Builtin::Is } else { Builtin::As };
                let args = self.sources(&[operands[0], Constant::string(name).into()]);
                self.emit(Instr::CallBuiltin { builtin, dst, args });
            }
            Op::IsType(_) | Op::IsCase(_) => {
                let ((of, kind), src) = (self.tested_type(inst.op), self.reg(operands[0]));
                self.emit(Instr::Is { kind, dst, src, of });
            }
            Op::Cast(_) => self.rare(Rare::Cast(self.tested_type(inst.op).0), dst, operands),
            Op::CheckBound => {
                let src = self.reg(operands[0]);
                self.emit(Instr::CheckBound { src });
            }
            Op::Tag => self.rare(Rare::Tag, dst, operands),
            Op::Payload(_) if self.function.binds_whole_value(self.pos) => self.assign(dst, operands[0]),
            Op::Payload(index) => {
                let src = self.reg(operands[0]);
                self.emit(Instr::Payload { dst, src, index });
            }

            Op::EndTry => self.emit(Instr::EndTry {}),
            Op::Caught => self.rare(Rare::Caught, dst, operands),
            Op::FailureMessage => self.rare(Rare::Message, dst, operands),
            Op::Rethrow | Op::RethrowFatal => {
                let src = self.reg(operands[0]);
                self.emit(Instr::Rethrow { fatal: inst.op == Op::RethrowFatal, src });
            }
            Op::NoMatch => self.rare(Rare::NoMatch, dst, operands),

            Op::Probe(probe) => {
                let args = self.sources(operands);
                self.emit(Instr::Probe { probe, dst, args });
            }
            Op::Skip(Skip::InSet) => {
                let [position, limit, text] = self.regs(operands);
                let (index, set) = (self.source(operands[3]), self.source(operands[4]));
                let results = probe::tabulate(Probe::InSet, |_| set.as_constant()).unwrap_or([0; 256]);
                self.emit(Instr::SkipSet { dst, position, limit, text, table: Box::new(CharTable { index, results }) });
            }
        }
        let has_no_result = matches!(
            inst.op,
            Op::StoreSlot(_) | Op::SetField(_) | Op::CheckBound | Op::EndTry | Op::Rethrow | Op::RethrowFatal
        );
        if has_no_result && self.usage.reads(result) > 0 {
            self.emit(Instr::Load { dst, value: Val::NULL });
        }
    }

    fn binary(&mut self, op: BinaryOp, dst: Dst, left: Operand, right: Operand) {
        let left = self.reg(left);
        let instr = match (op, self.source(right)) {
            (BinaryOp::Add, RegOrConst::Reg(right)) => Instr::Add { dst, left, right },
            (BinaryOp::Sub, RegOrConst::Reg(right)) => Instr::Sub { dst, left, right },
            (BinaryOp::Mul, RegOrConst::Reg(right)) => Instr::Mul { dst, left, right },
            (BinaryOp::Div, RegOrConst::Reg(right)) => Instr::Div { dst, left, right },
            (BinaryOp::Rem, RegOrConst::Reg(right)) => Instr::Rem { dst, left, right },
            (_, RegOrConst::Reg(right)) => Instr::Bits { op, dst, left, right },
            (BinaryOp::Add, RegOrConst::Constant(right)) => Instr::AddK { dst, left, right },
            (BinaryOp::Sub, RegOrConst::Constant(right)) => Instr::SubK { dst, left, right },
            (BinaryOp::Mul, RegOrConst::Constant(right)) => Instr::MulK { dst, left, right },
            (BinaryOp::Div, RegOrConst::Constant(right)) => Instr::DivK { dst, left, right },
            (BinaryOp::Rem, RegOrConst::Constant(right)) => Instr::RemK { dst, left, right },
            (_, RegOrConst::Constant(right)) => Instr::BitsK { op, dst, left, right },
        };
        self.emit(instr);
    }

    pub fn emit(&mut self, instr: Instr) {
        self.block.lines.push(Line { instr, pos: self.pos, point: 0 });
    }

    fn counts_steps(&self) -> bool {
        self.runtime.meter.limit.get().is_some()
    }

    fn release(&mut self, first: LocalId, count: u32) {
        let [start, end] = [first.0, first.0.saturating_add(count)]
            .map(|bound| self.first_local + self.locals.partition_point(|local| local.0 < bound));
        if start < end {
            self.emit(Instr::Release { first: Dst(Reg::new(start)), last: Dst(Reg::new(end - 1)) });
        }
    }

    pub fn rare(&mut self, op: Rare, dst: Dst, operands: &[Operand]) {
        let args = self.sources(operands);
        self.emit(Instr::Rare { op, dst, args });
    }

    /// Raises an error if control gets here, as the language finds a missing name only then.
    pub fn fail(&mut self, dst: Dst, message: &str, help: Option<String>) {
        let (heap, texts) = (&self.runtime.heap, [Some(message), help.as_deref()].into_iter().flatten());
        let args = texts.map(|text| RegOrConst::Constant(self.made(heap.string(text)).unwrap_or_default())).collect();
        self.emit(Instr::Rare { op: Rare::Fail, dst, args });
    }

    /// Suggests a declared name, or one of `others`.
    pub fn suggest(&self, name: &str, others: impl Iterator<Item = &'a str>) -> Option<String> {
        did_you_mean(name, self.function.program.declared_names().chain(others))
    }

    /// What the runtime has made, if it could.
    pub fn made<T>(&mut self, outcome: Result<T, Stop>) -> Option<T> {
        outcome.map_err(|stop| self.refusal = Some(stop)).ok()
    }

    pub fn singleton(&mut self, id: BoxId) -> Val {
        self.made(self.runtime.singleton(id)).unwrap_or_default()
    }

    /// The type that the instruction at hand tests for, and its built-in part.
    pub fn tested_type(&self, op: Op) -> (TypeId, Option<Kind>) {
        let id = self.function.tested_type(op, self.pos);
        (id, self.function.program.meanings.parts(id).0)
    }

    /// The host's boxes share one kind, so such a test goes by name.
    pub fn tests_host_box(&self, op: Op) -> bool {
        matches!(op, Op::IsType(name) | Op::Cast(name) if self.runtime.is_host_name(self.text(name)))
    }

    pub fn assign(&mut self, dst: Dst, operand: Operand) {
        let source = self.source(operand);
        self.copy(dst, source);
    }

    pub fn copy(&mut self, dst: Dst, source: RegOrConst) {
        match source {
            RegOrConst::Reg(src) if src == dst.0 => {}
            RegOrConst::Reg(src) => self.emit(Instr::Move { dst, src }),
            RegOrConst::Constant(value) => self.emit(Instr::Load { dst, value }),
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

    pub fn source(&mut self, operand: Operand) -> RegOrConst {
        match operand.kind() {
            OperandKind::Value(value) => {
                self.reads_me |= value == ME;
                RegOrConst::Reg(self.usage.homes[value.index()])
            }
            OperandKind::Constant(constant) => {
                let value = self.made(self.runtime.constant(self.function, constant)).unwrap_or(Some(Val::NULL));
                RegOrConst::Constant(value.unwrap_or_else(|| {
                    let name = constant.as_global().map_or("", |name| self.text(name));
                    let dst = Dst(self.temporary());
                    self.fail(dst, &format!("unknown name `{name}`"), self.suggest(name, std::iter::empty()));
                    Val::NULL
                }))
            }
            OperandKind::Binding(_) => unreachable!("MIR has no variables"),
        }
    }

    pub fn sources(&mut self, operands: &[Operand]) -> Box<[RegOrConst]> {
        operands.iter().map(|&operand| self.source(operand)).collect()
    }

    /// An operand in a register.
    pub fn reg(&mut self, operand: Operand) -> Reg {
        let value = match self.source(operand) {
            RegOrConst::Reg(reg) => return reg,
            RegOrConst::Constant(value) => value,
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
    pub fn name(&self, symbol: Symbol) -> Symbol {
        self.runtime.intern(self.text(symbol))
    }
}
