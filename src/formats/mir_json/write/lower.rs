//! Spells each operation. Hakorune's v0 loader takes the most, so its ops are used wherever they can be.

use super::body::Writer;
use super::calls::{call, method};
use super::names::Receiver;
use super::setup;
use crate::base::{Constant, ConstantKind, Pos, Symbol, UnaryOp};
use crate::formats::mir_json::instruction::{
    CallHint, Callee, Const, ConstHint, CopyHint, Instruction, LifetimeHint, NewboxHint, SubtractionHint,
    TypeOperation, spelling,
};
use crate::formats::mir_json::schema::{Name, Register};
use crate::joinir::{Op, Operand, ValueId};
use crate::link::{BoxId, Builtin, FunctionId, Kind, Meaning, Role};
use crate::syntax::BoxKind;

impl<'a> Writer<'a> {
    pub fn inst(&mut self, result: ValueId, op: Op, operands: &[Operand], pos: Pos) {
        let dst = self.home(result);
        let instruction = match op {
            Op::Copy => {
                let src = self.register(operands[0]);
                // A reader may drop the copy, but not the use.
                self.out.push(Instruction::Keepalive { values: vec![src], hakoc: None });
                copy(dst, src)
            }
            Op::Unary(op) => self.unary(dst, op, operands[0]),
            Op::Binary(op) => {
                let lhs = self.register(operands[0]);
                let rhs = self.register(operands[1]);
                Instruction::Binop { dst, operation: spelling(op).into(), lhs, rhs, hakoc: None }
            }
            Op::Compare(op) => {
                let lhs = self.register(operands[0]);
                let rhs = self.register(operands[1]);
                Instruction::Compare { dst, operation: op.text().into(), lhs, rhs }
            }

            Op::LoadSlot(slot) => copy(dst, self.slot(slot)),
            Op::StoreSlot(slot) => copy(self.slot(slot), self.register(operands[0])),
            Op::GetField(name) => self.field(dst, "getField", name, operands),
            Op::SetField(name) => self.field(dst, "setField", name, operands),
            Op::GetIndex => method(Some(dst), "get", self.registers(operands), Some(CallHint::Index)),
            Op::SetIndex => method(Some(dst), "set", self.registers(operands), Some(CallHint::Index)),

            Op::CallMethod(name) => match self.named_box(operands[0]) {
                Some(owner) => self.call_static(dst, owner, self.text(name), &operands[1..]),
                None => method(Some(dst), self.text(name), self.registers(operands), None),
            },
            Op::CallParent(name) => self.call_parent(dst, self.text(name), operands),
            Op::CallName(name) => self.call_name(dst, name, operands),
            Op::CallExtern(name) => {
                call(dst, Callee::Extern { name: self.text(name).into() }, self.registers(operands))
            }
            Op::CallValue => {
                call(dst, Callee::Value { value: self.register(operands[0]) }, self.registers(&operands[1..]))
            }

            Op::New(name) => return self.construct(dst, name, operands),
            Op::Allocate(name) => match self.function.meaning(Role::Constructor, name) {
                Meaning::Box(id) => return self.allocate(dst, id, Vec::new()),
                _ => newbox(dst, self.text(name), Vec::new(), None),
            },
            Op::NewRecord(name) => Instruction::RecordNew {
                dst,
                name: self.resolved(Role::Constructor, name).into(),
                fields: self.fields(operands),
            },
            Op::With => {
                Instruction::RecordWith { dst, src: self.register(operands[0]), fields: self.fields(&operands[1..]) }
            }
            Op::NewArray => return self.collection(dst, Kind::Array.name(), "push", operands.chunks(1)),
            Op::NewMap => return self.collection(dst, Kind::Map.name(), "set", operands.chunks(2)),
            Op::NewClosure(offset) => {
                let function = self.names.function(self.function.lambda(offset).id).into();
                Instruction::ClosureNew { dst, function, captures: self.registers(operands) }
            }

            Op::IsType(_) | Op::IsCase(_) => self.type_operation(dst, TypeOperation::Check, op, operands[0], pos),
            Op::Cast(_) => self.type_operation(dst, TypeOperation::Cast, op, operands[0], pos),
            Op::Tag => Instruction::VariantTag { dst, value: self.register(operands[0]) },
            Op::Payload(_) if self.function.binds_whole_value(pos) => copy(dst, self.register(operands[0])),
            Op::Payload(index) => Instruction::Payload { dst, src: self.register(operands[0]), index },

            Op::CheckBound => self.hinted_copy(dst, CopyHint::RangeBound, operands[0]),

            Op::Hold(local) => {
                Instruction::Keepalive { values: self.registers(operands), hakoc: Some(LifetimeHint::Hold(local.0)) }
            }
            Op::Release(first) => {
                let count = operands[0].as_constant().and_then(Constant::as_small_int).unwrap_or(0);
                Instruction::Keepalive { values: Vec::new(), hakoc: Some(LifetimeHint::Release(first.0, count)) }
            }

            Op::EndTry => Instruction::Const { dst, value: Const::null(), hakoc: Some(ConstHint::EndTry) },
            Op::Caught => Instruction::Const { dst, value: Const::null(), hakoc: Some(ConstHint::Caught) },
            Op::FailureMessage => self.hinted_copy(dst, CopyHint::FailureMessage, operands[0]),
            Op::Rethrow => self.hinted_copy(dst, CopyHint::Rethrow, operands[0]),
            Op::RethrowFatal => self.hinted_copy(dst, CopyHint::RethrowFatal, operands[0]),
            Op::NoMatch => Instruction::NoMatch { src: self.register(operands[0]) },

            Op::Probe(_) | Op::Skip(_) => unreachable!("promoted tests are folded"),
        };
        self.out.push(instruction);
    }

    /// Neither loader takes `unop`.
    fn unary(&mut self, dst: Register, op: UnaryOp, operand: Operand) -> Instruction<'a> {
        let (minuend, hint) = match (op, self.constant_of(operand)) {
            (UnaryOp::Weak, _) => return Instruction::WeakNew { dst, box_val: self.register(operand) },
            (UnaryOp::Not, _) => {
                let cond = self.register(operand);
                let [then_val, else_val] = [false, true].map(|truth| self.constant(ConstantKind::Bool(truth)));
                return Instruction::Select { dst, cond, then_val, else_val };
            }
            (UnaryOp::Neg, Some(ConstantKind::Float(value))) => {
                return copy(dst, self.constant(ConstantKind::Float(-value)));
            }
            (UnaryOp::Neg, _) => (0, SubtractionHint::Neg),
            (UnaryOp::BitNot, _) => (-1, SubtractionHint::BitNot),
        };
        let lhs = self.constant(ConstantKind::Int(minuend));
        let rhs = self.register(operand);
        Instruction::Binop { dst, operation: "-".into(), lhs, rhs, hakoc: Some(hint) }
    }

    fn hinted_copy(&mut self, dst: Register, hint: CopyHint, of: Operand) -> Instruction<'a> {
        Instruction::Copy { dst, src: self.register(of), hakoc: Some(hint) }
    }

    fn field(&mut self, dst: Register, accessor: &'a str, name: Symbol, operands: &[Operand]) -> Instruction<'a> {
        let mut registers = self.registers(operands);
        registers.insert(1, self.constant(ConstantKind::String(self.text(name))));
        method(Some(dst), accessor, registers, Some(CallHint::Field))
    }

    /// Calls a method on the value that a box's name stands for.
    fn call_static(&mut self, dst: Register, owner: BoxId, name: &'a str, arguments: &[Operand]) -> Instruction<'a> {
        // A direct call says nothing of the receiver, so it serves only the box that declares the function.
        let is_direct = |&function: &FunctionId| {
            let is_own = self.function.program.functions[function].owner == Some(owner);
            is_own && name != "fini" && self.names.receiver(function) != Receiver::Parameter
        };
        match self.names.method(owner, name).filter(is_direct) {
            Some(function) => self.call_function(dst, function, arguments),
            None => {
                let mut registers = vec![self.global(self.names.of_box(owner))];
                registers.extend(self.registers(arguments));
                method(Some(dst), name, registers, None)
            }
        }
    }

    fn call_function(&mut self, dst: Register, function: FunctionId, arguments: &[Operand]) -> Instruction<'a> {
        call(dst, Callee::Global { name: self.names.function(function).into() }, self.registers(arguments))
    }

    fn call_parent(&mut self, dst: Register, name: &'a str, operands: &[Operand]) -> Instruction<'a> {
        if let Some(function) = self.named_box(operands[0]).and_then(|parent| self.names.method(parent, name)) {
            let first = if self.names.receiver(function) == Receiver::Parameter { 1 } else { 2 };
            return self.call_function(dst, function, &operands[first..]);
        }
        let parent = operands[0].as_constant().and_then(Constant::as_global);
        let parent = parent.map_or("", |parent| self.resolved(Role::Value, parent));
        let callee = Callee::Parent { box_name: parent.into(), name: name.into() };
        call(dst, callee, self.registers(&operands[1..]))
    }

    fn call_name(&mut self, dst: Register, name: Symbol, arguments: &[Operand]) -> Instruction<'a> {
        let callee = match (self.function.meaning(Role::Callee, name), arguments) {
            (Meaning::MethodOf(owner), _) => return self.call_static(dst, owner, self.text(name), arguments),
            (Meaning::Box(_brand), &[value]) => return copy(dst, self.register(value)),
            (Meaning::Builtin(Builtin::Exit | Builtin::Panic), _) => Callee::Extern { name: self.text(name).into() },
            (Meaning::Builtin(_), _) if self.names.is_declared(self.text(name)) => {
                Callee::Extern { name: self.text(name).into() }
            }
            _ => Callee::Global { name: self.resolved(Role::Callee, name).into() },
        };
        call(dst, callee, self.registers(arguments))
    }

    /// `newbox` and then `birth`, where that is all there is to it.
    fn construct(&mut self, dst: Register, name: Symbol, arguments: &[Operand]) {
        let program = self.function.program;
        let mut args = self.registers(arguments);
        let Meaning::Box(id) = self.function.meaning(Role::Constructor, name) else {
            return self.out.push(newbox(dst, self.text(name), args, None));
        };
        let birth = self.names.method(id, "birth");
        let arity = birth.map_or(0, |birth| program.function(birth).arity());
        if program.boxes[id].kind != BoxKind::Instance || arity != args.len() {
            return self.out.push(newbox(dst, self.names.of_box(id), args, Some(NewboxHint::New)));
        }
        self.allocate(dst, id, args.clone());
        args.insert(0, dst);
        self.out.extend(birth.map(|_| method(None, "birth", args, None)));
    }

    fn allocate(&mut self, dst: Register, id: BoxId, args: Vec<Register>) {
        self.out.push(newbox(dst, self.names.of_box(id), args, None));
        self.out.extend(setup::call_of(self.names, id, dst));
    }

    fn collection(&mut self, dst: Register, name: &'a str, add: &'a str, entries: std::slice::Chunks<'_, Operand>) {
        self.out.push(newbox(dst, name, Vec::new(), None));
        for entry in entries {
            let registers = std::iter::once(dst).chain(self.registers(entry)).collect();
            self.out.push(method(None, add, registers, None));
        }
    }

    fn fields(&mut self, pairs: &[Operand]) -> Vec<(Name<'a>, Register)> {
        let field = |&[name, value]: &[Operand; 2]| {
            let name = name.as_constant().and_then(|name| name.as_string()).map_or("", |name| self.text(name));
            (name.into(), self.register(value))
        };
        pairs.as_chunks().0.iter().map(field).collect()
    }

    fn type_operation(
        &mut self,
        dst: Register,
        operation: TypeOperation,
        op: Op,
        of: Operand,
        pos: Pos,
    ) -> Instruction<'a> {
        let target_type = match (op, self.names.of_type(self.function.tested_type(op, pos))) {
            (Op::IsType(name) | Op::Cast(name), declared)
                if declared.is_empty() && self.function.program.host_names.has_box(self.text(name)) =>
            {
                self.text(name).into()
            }
            (_, declared) => declared.into(),
        };
        Instruction::Typeop { dst, operation, src: self.register(of), target_type }
    }

    /// The box that an operand is known to stand for.
    fn named_box(&self, operand: Operand) -> Option<BoxId> {
        self.function.named_box(self.folded.operand(operand))
    }

    fn constant_of(&self, operand: Operand) -> Option<ConstantKind<'a>> {
        Some(self.folded.operand(operand).as_constant()?.kind(self.function.symbols()))
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        &self.function.symbols()[symbol]
    }
}

fn copy<'a>(dst: Register, src: Register) -> Instruction<'a> {
    Instruction::Copy { dst, src, hakoc: None }
}

fn newbox(dst: Register, name: &str, args: Vec<Register>, hakoc: Option<NewboxHint>) -> Instruction<'_> {
    Instruction::Newbox { dst, name: name.into(), args, hakoc }
}
