//! A function's blocks, with values, slots and constants in registers and block parameters as phis.

use rustc_hash::FxHashMap;

use super::fold::Folded;
use super::names::{Names, Receiver};
use super::slots;
use crate::base::{CompareOp, ConstantKind, Symbol};
use crate::formats::mir_json::instruction::{Const, Instruction, Literal, NewboxHint, Protection};
use crate::formats::mir_json::schema::{self, BlockNumber, FunctionExtension, Param, Register};
use crate::joinir::{Block, Op, Operand, OperandKind, SlotId, Terminator, ValueId};
use crate::link::{Function, ME, Meaning, Role};

pub(super) struct Writer<'a> {
    pub names: &'a Names<'a>,
    pub function: Function<'a>,
    pub folded: Folded,
    /// Registers are numbered as they are met.
    values: Vec<Option<Register>>,
    slots: FxHashMap<SlotId, Register>,
    registers: Register,
    /// The inputs of each phi so far.
    incoming: FxHashMap<Register, Vec<(Register, BlockNumber)>>,
    /// The instructions of the block at hand.
    pub out: Vec<Instruction<'a>>,
}

pub(super) fn translate<'a>(names: &'a Names<'a>, function: Function<'a>) -> schema::Function<'a, Instruction<'a>> {
    let graph = function.graph();
    let def = function.def;
    let blocks: Vec<_> = graph.blocks().collect();
    let mut writer = Writer {
        names,
        function,
        folded: Folded::new(graph, &blocks),
        values: vec![None; graph.value_count()],
        slots: FxHashMap::default(),
        registers: 0,
        incoming: FxHashMap::default(),
        out: Vec::new(),
    };
    let me = names.receiver(function.id) == Receiver::Parameter;
    let params = blocks[0].params().skip(usize::from(!me)).map(|param| Param::Register(writer.home(param))).collect();
    schema::Function {
        name: names.function(function.id).into(),
        params: Some(params),
        metadata: None,
        hakoc: Some(FunctionExtension {
            name: function.program.names[def.name].into(),
            kind: def.kind,
            owner: def.owner.map(|owner| names.of_box(owner).into()),
            me,
            captures: blocks[0].params().len() as u32 - def.arity - 1,
        }),
        blocks: writer.blocks(&blocks),
    }
}

impl<'a> Writer<'a> {
    fn blocks(mut self, blocks: &[Block<'a, Terminator>]) -> Vec<schema::Block<Instruction<'a>>> {
        // With this assignment beside its own, no reader takes a slot for an SSA value.
        for inst in self.function.graph().insts {
            if let Op::LoadSlot(slot) | Op::StoreSlot(slot) = inst.op
                && !self.slots.contains_key(&slot)
            {
                let register = self.constant(ConstantKind::Null);
                self.slots.insert(slot, register);
            }
        }
        let mut written: Vec<_> = blocks.iter().filter_map(|block| self.block(block, blocks)).collect();
        for instruction in written.iter_mut().flat_map(|block| &mut block.instructions) {
            if let Instruction::Phi { dst, incoming } = instruction {
                *incoming = self.incoming.remove(dst).unwrap_or_default();
            }
        }
        slots::rename(&mut written, &self.slots.into_values().collect(), self.registers);
        written
    }

    fn block(
        &mut self,
        block: &Block<'a, Terminator>,
        blocks: &[Block<'a, Terminator>],
    ) -> Option<schema::Block<Instruction<'a>>> {
        let tail = self.folded.tail(block.id)?;
        let graph = self.function.graph();
        self.out.reserve(2 * block.insts.len() + 2);
        for param in block.params() {
            if block.id.0 > 0 && self.folded.keeps(param) {
                let dst = self.home(param);
                self.out.push(Instruction::Phi { dst, incoming: Vec::new() });
            }
        }
        for ((value, inst), &pos) in block.results().zip(block.positions) {
            if self.folded.keeps(value) {
                self.inst(value, inst.op, graph.operands(inst), pos);
            }
        }
        let last = match tail {
            Terminator::Jump(target, arguments) => {
                self.pass(block, &blocks[target.index()], graph.arguments(&arguments));
                Instruction::Jump { target: target.0, hakoc: None }
            }
            Terminator::Branch { condition, then, otherwise, .. } => {
                Instruction::Branch { cond: self.register(condition), then: then.0, otherwise: otherwise.0 }
            }
            Terminator::Try { body, handler } => {
                Instruction::Jump { target: body.0, hakoc: Some(Protection { handler: handler.0 }) }
            }
            Terminator::Return(result) => Instruction::Ret { value: Some(self.register(result)) },
        };
        self.out.push(last);
        Some(schema::Block { id: block.id.0, instructions: std::mem::take(&mut self.out) })
    }

    /// Gives the target's phis their inputs. No phi reads another of its block, so their order does not matter.
    fn pass(&mut self, source: &Block<'a, Terminator>, target: &Block<'a, Terminator>, arguments: &[Operand]) {
        let first = target.params().next().map_or(0, |param| param.0);
        let params = first..first + target.params().len() as u32;
        for (param, &argument) in target.params().zip(arguments) {
            if !self.folded.keeps(param) {
                continue;
            }
            let mut input = self.register(argument);
            if self.folded.operand(argument).as_value().is_some_and(|value| value != param && params.contains(&value.0))
            {
                let dst = self.fresh();
                self.out.push(Instruction::Copy { dst, src: std::mem::replace(&mut input, dst), hakoc: None });
            }
            let phi = self.home(param);
            self.incoming.entry(phi).or_default().push((input, source.id.0));
        }
    }

    pub fn fresh(&mut self) -> Register {
        self.registers += 1;
        self.registers - 1
    }

    /// The register that a value is defined in.
    pub fn home(&mut self, value: ValueId) -> Register {
        let register = self.values[value.index()].unwrap_or_else(|| self.fresh());
        *self.values[value.index()].insert(register)
    }

    pub fn slot(&self, slot: SlotId) -> Register {
        self.slots[&slot]
    }

    /// A register that holds the operand from here on.
    pub fn register(&mut self, operand: Operand) -> Register {
        match (self.folded.operand(operand).kind(), self.names.receiver(self.function.id)) {
            (OperandKind::Value(ME), Receiver::Singleton(owner)) => self.global(self.names.of_box(owner)),
            (OperandKind::Value(ME), Receiver::Unused) => self.constant(ConstantKind::Null),
            (OperandKind::Value(value), _) => self.home(value),
            (OperandKind::Constant(constant), _) => match constant.as_global() {
                Some(name) => self.global(self.resolved(Role::Value, name)),
                None => self.constant(constant.kind(self.function.symbols())),
            },
            (OperandKind::Binding(_), _) => unreachable!("MIR has no variables"),
        }
    }

    pub fn registers(&mut self, operands: &[Operand]) -> Vec<Register> {
        operands.iter().map(|&operand| self.register(operand)).collect()
    }

    pub fn constant(&mut self, constant: ConstantKind<'a>) -> Register {
        let value = match constant {
            ConstantKind::Null => Const::null(),
            ConstantKind::Bool(value) => return self.boolean(value),
            ConstantKind::Int(value) => Const::named("i64", Literal::Int(value)),
            ConstantKind::Float(value) if value.is_finite() => Const::named("f64", Literal::Float(value)),
            ConstantKind::Float(value) => Const::named("f64", Literal::Text(value.to_string().into())),
            ConstantKind::String(text) => Const::string(text),
            ConstantKind::Global(name) => return self.global(name),
        };
        let dst = self.fresh();
        self.out.push(Instruction::Const { dst, value, hakoc: None });
        dst
    }

    /// Hakorune's LLVM back ends read a `bool` constant as 0, and its VM would print an integer as one. A comparison
    /// is right in all three.
    fn boolean(&mut self, value: bool) -> Register {
        let zero = self.constant(ConstantKind::Int(0));
        let dst = self.fresh();
        let operation = CompareOp::Eq.inverted_if(!value).text().into();
        self.out.push(Instruction::Compare { dst, operation, lhs: zero, rhs: zero });
        dst
    }

    pub fn global(&mut self, name: &'a str) -> Register {
        let dst = self.fresh();
        let hakoc = Some(NewboxHint::Global);
        self.out.push(Instruction::Newbox { dst, name: name.into(), args: Vec::new(), hakoc });
        dst
    }

    /// A free name as the file has it.
    pub fn resolved(&self, role: Role, name: Symbol) -> &'a str {
        match self.function.meaning(role, name) {
            Meaning::Box(id) => self.names.of_box(id),
            Meaning::Function(id) => self.names.function(id),
            _ => &self.function.symbols()[name],
        }
    }
}
