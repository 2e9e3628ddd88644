//! Parses a function's instructions and says what each does.

use std::mem;

use foldhash::HashMap;
use serde_json::value::RawValue;

use super::code::{Action, Block, Code, Edge, Exit, ExitKind, Input, Phi, Step, Variable};
use super::declare::Module;
use super::definition::Definition;
use super::flaw::{Flaw, Site, describe, parse};
use crate::base::{BinaryOp, CompareOp, Constant, Interner, PAYLOAD_MASK, Symbol, UnaryOp};
use crate::formats::mir_json::instruction::{
    Call, CallHint, Const, ConstHint, ConstType, CopyHint, Instruction, LifetimeHint, Literal, Protection,
    SubtractionHint, TypeOperation, UnaryOperation, Variant, spelling,
};
use crate::formats::mir_json::schema::{self, BlockNumber, Name, Param, Register};
use crate::joinir::{LocalId, Op, ValueId};
use crate::link::FunctionId;

pub(super) struct Decoder<'a, 'm> {
    pub module: &'m Module<'m>,
    pub function: FunctionId,
    pub symbols: &'m mut Interner,
    code: Code<'a>,
    places: HashMap<BlockNumber, usize>,
    variables: HashMap<Cell, Variable>,
    /// Hakorune writes booleans as integers, but notes their type here.
    value_types: HashMap<Register, &'a RawValue>,
    site: Site<'a>,
    phis: Vec<Phi<'a>>,
    steps: Vec<Step<'a>>,
    exit: Option<Exit<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Register(Register),
    /// What `load` and `store` reach through a register.
    Memory(Register),
}

pub(super) fn decode<'a>(
    module: &Module<'_>,
    function: FunctionId,
    Definition { text, json }: &Definition<'a>,
    symbols: &mut Interner,
) -> Result<Code<'a>, Flaw<'a>> {
    let entry = json.blocks.first().ok_or_else(|| Flaw::at(text, "it has no blocks"))?.id;
    let mut places = HashMap::default();
    if let Some((block, _)) = json.blocks.iter().zip(1..).find(|&(block, at)| places.insert(block.id, at).is_some()) {
        return Err(Flaw::at(text, format!("block {} is defined twice", block.id)));
    }
    let value_types = json.metadata.as_ref().and_then(|metadata| metadata.value_types);
    let mut decoder = Decoder {
        module,
        function,
        symbols,
        code: Code { blocks: Vec::new(), params: 0, variables: Vec::new(), makes_weak: false },
        places,
        variables: HashMap::default(),
        value_types: value_types.map(|types| parse(types.get())).transpose()?.unwrap_or_default(),
        site: Site { text, block: entry, index: 0 },
        phis: Vec::new(),
        steps: Vec::new(),
        exit: None,
    };
    decoder.prologue(json, entry)?;
    for block in &json.blocks {
        decoder.site = Site { text, block: block.id, index: 0 };
        for (index, raw) in block.instructions.iter().enumerate() {
            decoder.site = Site { text: raw.get(), block: block.id, index };
            let instruction = serde_json::from_str(raw.get()).map_err(|error| describe(&error));
            let decoded = instruction.and_then(|instruction| decoder.instruction(instruction));
            decoded.map_err(|message| decoder.site.flaw(message))?;
        }
        decoder.close()?;
    }
    Ok(decoder.code)
}

impl<'a> Decoder<'a, '_> {
    fn prologue(&mut self, json: &schema::Function<'_, &RawValue>, entry: BlockNumber) -> Result<(), Flaw<'a>> {
        let first = u32::from(json.hakoc.as_ref().is_none_or(|signature| !signature.me));
        let params = json.params.as_deref().unwrap_or_default();
        self.code.params = first as usize + params.len();
        for (value, &(Param::Register(register) | Param::Object { id: register })) in (first..).zip(params) {
            self.step(Some(register), Action::Op(Op::Copy), vec![Input::Fixed(ValueId(value).into())]);
        }
        self.leave(ExitKind::Jump, &[entry]).map_err(|message| self.site.flaw(message))?;
        self.close()
    }

    fn close(&mut self) -> Result<(), Flaw<'a>> {
        let exit = self.exit.take().ok_or_else(|| self.site.flaw("the block does not end in a terminator"))?;
        let phis = mem::take(&mut self.phis);
        let steps = mem::take(&mut self.steps);
        self.code.blocks.push(Block { number: self.site.block, phis, steps, exit });
        Ok(())
    }

    fn instruction(&mut self, instruction: Instruction<'_>) -> Result<(), String> {
        use Instruction as I;
        if self.exit.is_some() {
            return Err("it comes after the block's terminator".to_owned());
        }
        match instruction {
            I::Const { dst, value, hakoc: None } => {
                let constant = self.constant(dst, value)?;
                self.step(Some(dst), Action::Op(Op::Copy), vec![constant.into()]);
            }
            // A future is its value, as a call runs at once.
            I::Copy { dst, src, hakoc: None }
            | I::RefNew { dst, box_val: src }
            | I::FutureNew { dst, value: src }
            | I::FutureSet { future: dst, value: src }
            | I::Await { dst, future: src } => self.op(dst, Op::Copy, &[src]),
            I::Load { dst, ptr } => {
                let cell = Input::Variable(self.cell(Cell::Memory(ptr)));
                self.step(Some(dst), Action::Op(Op::Copy), vec![cell]);
            }
            I::Store { ptr, value } => {
                let dst = Some(self.cell(Cell::Memory(ptr)));
                let inputs = self.inputs(&[value]);
                self.steps.push(Step { site: self.site, dst, action: Action::Op(Op::Copy), inputs });
            }

            I::Unop { dst, operation: UnaryOperation::Not, src } => self.op(dst, Op::Unary(UnaryOp::Not), &[src]),
            I::Unop { dst, operation: UnaryOperation::Neg, src }
            | I::Binop { dst, rhs: src, hakoc: Some(SubtractionHint::Neg), .. } => {
                self.op(dst, Op::Unary(UnaryOp::Neg), &[src]);
            }
            I::Unop { dst, operation: UnaryOperation::BitNot, src }
            | I::Binop { dst, rhs: src, hakoc: Some(SubtractionHint::BitNot), .. } => {
                self.op(dst, Op::Unary(UnaryOp::BitNot), &[src]);
            }
            I::Binop { dst, operation, lhs, rhs, hakoc: None } => self.binary(dst, &operation, lhs, rhs)?,
            I::Compare { dst, operation, lhs, rhs } => self.op(dst, Op::Compare(comparison(&operation)?), &[lhs, rhs]),
            I::Select { dst, cond, then_val, else_val } => {
                let inputs = self.inputs(&[cond, then_val, else_val]);
                self.step(Some(dst), Action::Select, inputs);
            }
            I::Typeop { dst, operation: TypeOperation::Check, src, target_type } => {
                self.named(Some(dst), Op::IsType, &target_type, &[src]);
            }
            I::Typeop { dst, operation: TypeOperation::Cast, src, target_type } => {
                self.named(Some(dst), Op::Cast, &target_type, &[src]);
            }

            I::FieldGet { dst, object, field } => self.named(Some(dst), Op::GetField, &field, &[object]),
            I::FieldSet { object, field, value } => self.named(None, Op::SetField, &field, &[object, value]),
            I::ArrayGet { dst, array, index } => self.op(dst, Op::GetIndex, &[array, index]),
            I::ArraySet { array, index, value } => self.op(None, Op::SetIndex, &[array, index, value]),
            I::StaticDataLoad { dst, source_name, index } => {
                self.on_global(Some(dst), Op::GetIndex, &source_name, &[index])
            }

            I::Newbox { dst, name, args, hakoc } => self.newbox(Some(dst), &name, &args, hakoc),
            I::MirCall { hakoc: Some(CallHint::Setup), .. } => {}
            I::MirCall { dst, mir_call, callee, func, args, hakoc } => {
                self.call(dst, mir_call.unwrap_or(Call { callee: callee.map(|callee| *callee), func, args }), hakoc)?;
            }
            I::Boxcall { dst, receiver, box_name, method, args } => {
                self.method(dst, box_name.as_deref(), &method, receiver, &args, None);
            }
            I::Externcall { dst, func, args } => self.call_extern(dst, &func, &args),
            I::ClosureNew { dst, function, captures } => self.closure(dst, &function, &captures)?,

            I::RecordNew { dst, name, fields } => {
                let op = Op::NewRecord(self.symbols.intern(&name));
                self.record(dst, op, &[], &fields);
            }
            I::RecordWith { dst, src, fields } => self.record(dst, Op::With, &[src], &fields),
            I::Payload { dst, src, index } => self.op(dst, Op::Payload(index), &[src]),
            I::VariantMake { dst, variant, payload } => {
                self.named(Some(dst), Op::New, &self.variant(&variant)?, payload.as_slice());
            }
            I::VariantTag { dst, value } => self.op(dst, Op::Tag, &[value]),
            I::VariantProject { dst, variant, value } => {
                self.named(None, Op::Cast, &self.variant(&variant)?, &[value]);
                self.op(dst, Op::Payload(0), &[value]);
            }

            I::WeakNew { dst, box_val } => {
                self.code.makes_weak = true;
                self.op(dst, Op::Unary(UnaryOp::Weak), &[box_val]);
            }
            I::WeakLoad { dst, weak_ref } => self.named(Some(dst), Op::CallMethod, "weak_to_strong", &[weak_ref]),
            I::Keepalive { values, hakoc: Some(LifetimeHint::Hold(local)) } if values.len() == 1 => {
                self.op(None, Op::Hold(LocalId(local)), &values);
            }
            I::Keepalive { hakoc: Some(LifetimeHint::Hold(_)), .. } => return Err("it must hold one value".to_owned()),
            I::Keepalive { hakoc: Some(LifetimeHint::Release(first, count)), .. } => {
                let count = Constant::small_int(count.min(PAYLOAD_MASK));
                self.step(None, Action::Op(Op::Release(LocalId(first))), vec![count.into()]);
            }
            // A value dies with its last use, which Hakorune's writer makes the release.
            I::Keepalive { values, hakoc: None } | I::ReleaseStrong { values } => {
                for input in self.inputs(&values) {
                    self.step(None, Action::Keep, vec![input]);
                }
            }
            I::Nop {} => {}

            I::Const { dst, hakoc: Some(ConstHint::EndTry), .. } => self.op(dst, Op::EndTry, &[]),
            I::Const { dst, hakoc: Some(ConstHint::Caught), .. } => self.op(dst, Op::Caught, &[]),
            I::Copy { dst, src, hakoc: Some(CopyHint::FailureMessage) } => self.op(dst, Op::FailureMessage, &[src]),
            I::Copy { dst, src, hakoc: Some(CopyHint::Rethrow) } => self.op(dst, Op::Rethrow, &[src]),
            I::Copy { dst, src, hakoc: Some(CopyHint::RethrowFatal) } => self.op(dst, Op::RethrowFatal, &[src]),
            I::Copy { dst, src, hakoc: Some(CopyHint::RangeBound) } => self.op(dst, Op::CheckBound, &[src]),
            I::NoMatch { src } => self.op(None, Op::NoMatch, &[src]),

            I::Phi { dst, incoming } => {
                let mut incoming: Vec<_> = incoming.iter().map(|&(src, block)| (block, self.variable(src))).collect();
                incoming.sort_by_key(|&(block, _)| block);
                let dst = self.variable(dst);
                self.phis.push(Phi { site: self.site, dst, incoming });
            }
            I::Jump { target, hakoc: None } => self.leave(ExitKind::Jump, &[target])?,
            I::Branch { cond, then, otherwise } => {
                let condition = Input::Variable(self.variable(cond));
                self.leave(ExitKind::Branch(condition), &[then, otherwise])?;
            }
            I::Jump { target, hakoc: Some(Protection { handler }) } => self.leave(ExitKind::Try, &[target, handler])?,
            I::Ret { value } => {
                let result = value.map_or(Constant::NULL.into(), |value| Input::Variable(self.variable(value)));
                self.leave(ExitKind::Return(result), &[])?;
            }
        }
        Ok(())
    }

    fn constant(&mut self, dst: Register, constant: Const<'_>) -> Result<Constant, String> {
        let (kind, value) = match constant {
            Const::Typed { kind: ConstType::Named(name) | ConstType::Handle { box_type: name, .. }, value } => {
                (Some(name), value)
            }
            Const::Bare(value) => (None, value),
        };
        let is_bool = || self.value_types.get(&dst).is_some_and(|noted| noted.get() == r#""i1""#);
        let mut float = |digits: &str| Constant::float(self.symbols.intern(digits));
        Ok(match (kind.as_deref(), value) {
            (Some("f64" | "float") | None, Literal::Float(value)) => float(&format!("{value:?}")),
            (Some("f64" | "float"), Literal::Int(value)) => float(&value.to_string()),
            (Some("f64" | "float"), Literal::Text(text)) if text.parse::<f64>().is_ok() => float(&text),
            (Some("i64" | "int"), Literal::Int(value @ (0 | 1))) if is_bool() => Constant::bool(value == 1),
            (Some("i64" | "int") | None, Literal::Int(value)) => Constant::int(value, self.symbols),
            (Some("bool" | "i1") | None, Literal::Bool(value)) => Constant::bool(value),
            (Some("bool" | "i1"), Literal::Int(value)) => Constant::bool(value != 0),
            (Some("StringBox" | "string" | "String") | None, Literal::Text(text)) => {
                Constant::string(self.symbols.intern(&text))
            }
            (Some("void"), _) | (None, Literal::Null) => Constant::NULL,
            (Some(kind), _) => return Err(format!("the value is no constant of type `{kind}`")),
        })
    }

    fn binary(&mut self, dst: Register, operation: &str, lhs: Register, rhs: Register) -> Result<(), String> {
        let op = match operation {
            "bitand" => Some(BinaryOp::BitAnd),
            "bitor" => Some(BinaryOp::BitOr),
            "bitxor" => Some(BinaryOp::BitXor),
            "and" | "or" => None,
            _ => {
                let op = BinaryOp::ALL.iter().find(|&&op| operation == op.text() || operation == spelling(op));
                Some(*op.ok_or_else(|| format!("unknown operation `{operation}`"))?)
            }
        };
        match op {
            Some(op) => self.op(dst, Op::Binary(op), &[lhs, rhs]),
            None => self.logical(dst, operation == "and", lhs, rhs),
        }
        Ok(())
    }

    /// `lhs and rhs` is `!(lhs ? !rhs : true)`, and `lhs or rhs` is `!(lhs ? false : !rhs)`.
    fn logical(&mut self, dst: Register, is_and: bool, lhs: Register, rhs: Register) {
        let [lhs, rhs] = [lhs, rhs].map(|register| Input::Variable(self.variable(register)));
        let not = Action::Op(Op::Unary(UnaryOp::Not));
        let rhs = self.temporary(not, vec![rhs]);
        let decided = Constant::bool(is_and).into();
        let choice =
            self.temporary(Action::Select, if is_and { vec![lhs, rhs, decided] } else { vec![lhs, decided, rhs] });
        self.step(Some(dst), not, vec![choice]);
    }

    fn record(&mut self, dst: Register, op: Op, first: &[Register], fields: &[(Name<'_>, Register)]) {
        let mut inputs = self.inputs(first);
        for (name, value) in fields {
            inputs.extend([Constant::string(self.symbols.intern(name)).into(), Input::Variable(self.variable(*value))]);
        }
        self.step(Some(dst), Action::Op(op), inputs);
    }

    fn variant(&self, Variant { owner, variant }: &Variant<'_>) -> Result<String, String> {
        let name = format!("{owner}::{variant}");
        if self.module.boxes.contains_key(&*name) { Ok(name) } else { Err(format!("`enum_decls` has no `{name}`")) }
    }

    fn leave(&mut self, kind: ExitKind, targets: &[BlockNumber]) -> Result<(), String> {
        let edge = |number| match self.places.get(number) {
            Some(&target) => Ok(Edge { target, arguments: Vec::new() }),
            None => Err(format!("there is no block {number}")),
        };
        self.exit = Some(Exit { site: self.site, kind, edges: targets.iter().map(edge).collect::<Result<_, _>>()? });
        Ok(())
    }

    pub fn op(&mut self, dst: impl Into<Option<Register>>, op: Op, registers: &[Register]) {
        let inputs = self.inputs(registers);
        self.step(dst.into(), Action::Op(op), inputs);
    }

    pub fn named(&mut self, dst: Option<Register>, op: fn(Symbol) -> Op, name: &str, registers: &[Register]) {
        let op = op(self.symbols.intern(name));
        self.op(dst, op, registers);
    }

    /// An operation on a global and then on `registers`.
    pub fn on_global(&mut self, dst: Option<Register>, op: Op, global: &str, registers: &[Register]) {
        let mut inputs = self.inputs(registers);
        inputs.insert(0, Constant::global(self.symbols.intern(global)).into());
        self.step(dst, Action::Op(op), inputs);
    }

    pub fn step(&mut self, dst: Option<Register>, action: Action, inputs: Vec<Input>) {
        let dst = dst.map(|dst| self.variable(dst));
        self.steps.push(Step { site: self.site, dst, action, inputs });
    }

    /// A step whose result is in no register of the file.
    pub fn temporary(&mut self, action: Action, inputs: Vec<Input>) -> Input {
        let dst = Variable(self.code.variables.len() as u32);
        self.code.variables.push(None);
        self.steps.push(Step { site: self.site, dst: Some(dst), action, inputs });
        Input::Variable(dst)
    }

    pub fn inputs(&mut self, registers: &[Register]) -> Vec<Input> {
        registers.iter().map(|&register| Input::Variable(self.variable(register))).collect()
    }

    fn variable(&mut self, register: Register) -> Variable {
        self.cell(Cell::Register(register))
    }

    fn cell(&mut self, cell: Cell) -> Variable {
        *self.variables.entry(cell).or_insert_with(|| {
            self.code.variables.push(if let Cell::Register(register) = cell { Some(register) } else { None });
            Variable(self.code.variables.len() as u32 - 1)
        })
    }
}

fn comparison(operation: &str) -> Result<CompareOp, String> {
    Ok(match operation {
        "==" | "Eq" => CompareOp::Eq,
        "!=" | "Ne" => CompareOp::Ne,
        "<" | "Lt" => CompareOp::Lt,
        "<=" | "Le" => CompareOp::Le,
        ">" | "Gt" => CompareOp::Gt,
        ">=" | "Ge" => CompareOp::Ge,
        _ => return Err(format!("unknown comparison `{operation}`")),
    })
}
