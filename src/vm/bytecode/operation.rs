//! What each instruction does, apart from where its operands and its result are.

use super::{Field, Instr, Label, Rare, Reg};
use crate::base::{BinaryOp, CompareOp, Symbol, UnaryOp};
use crate::link::{BoxId, Builtin, FieldRule, FunctionId, TypeId};
use crate::runtime::Val;

#[derive(Clone)]
pub(crate) enum Operation {
    Binary(BinaryOp),
    Unary(UnaryOp),
    Compare(CompareOp),
    Truth,
    Is(TypeId),
    CheckBound,
    Call {
        function: FunctionId,
        with_me: bool,
    },
    CallMethod(Symbol),
    CallValue,
    CallBuiltin(Builtin),
    GetField(Symbol),
    SetField(Symbol),
    Admit(FieldRule, Symbol),
    Make(BoxId),
    With(Vec<Symbol>),
    MakeArray,
    MakeMap,
    MakeClosure(FunctionId),
    Payload(u32),
    Step,
    Try(Label),
    Rethrow {
        is_fatal: bool,
    },
    Rare(Rare),
    /// The instruction of this name has no slow path.
    Other(&'static str),
}

/// Where an operand is.
#[derive(Clone, Copy)]
pub(crate) enum Operand<'a> {
    Register(Reg),
    Constant(&'a Val),
    /// The `me` of a call that passes none.
    Null,
}

impl Instr {
    /// Visits what its [`Operation`] takes.
    #[inline(always)]
    pub fn for_each_operand<'a>(&'a self, mut visit: impl FnMut(Operand<'a>)) {
        if matches!(self, Self::Call { with_me: false, .. }) {
            visit(Operand::Null);
        }
        self.visit(|field| match field {
            Field::Read(&register) => visit(Operand::Register(register)),
            Field::Constant(value) => visit(Operand::Constant(value)),
            _ => {}
        });
    }

    /// The name and the receiver of a call that has a fast path for a built-in method.
    #[inline(always)]
    pub fn likely_builtin(&self) -> Option<(Symbol, Reg)> {
        match *self {
            Self::Length { name, receiver, .. }
            | Self::Get { name, receiver, .. }
            | Self::Set { name, receiver, .. }
            | Self::Has { name, receiver, .. }
            | Self::Push { name, receiver, .. }
            | Self::Pop { name, receiver, .. }
            | Self::Substring { name, receiver, .. }
            | Self::CharAt { name, receiver, .. }
            | Self::IndexOf { name, receiver, .. } => Some((name, receiver)),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn operation(&self) -> Operation {
        match *self {
            Self::Add { .. } | Self::AddK { .. } => Operation::Binary(BinaryOp::Add),
            Self::Sub { .. } | Self::SubK { .. } => Operation::Binary(BinaryOp::Sub),
            Self::Mul { .. } | Self::MulK { .. } => Operation::Binary(BinaryOp::Mul),
            Self::Div { .. } | Self::DivK { .. } => Operation::Binary(BinaryOp::Div),
            Self::Rem { .. } | Self::RemK { .. } => Operation::Binary(BinaryOp::Rem),
            Self::Bits { op, .. } | Self::BitsK { op, .. } => Operation::Binary(op),
            Self::Unary { op, .. } => Operation::Unary(op),
            Self::Compare { op, .. } => Operation::Compare(op),
            Self::If { .. } => Operation::Truth,
            Self::IfEq { .. } | Self::IfEqK { .. } => Operation::Compare(CompareOp::Eq),
            Self::IfLt { .. } | Self::IfLtK { .. } => Operation::Compare(CompareOp::Lt),
            Self::IfLe { .. } | Self::IfLeK { .. } => Operation::Compare(CompareOp::Le),
            Self::IfGtK { .. } => Operation::Compare(CompareOp::Gt),
            Self::IfGeK { .. } => Operation::Compare(CompareOp::Ge),
            Self::IfType { of, .. } | Self::Is { of, .. } => Operation::Is(of),
            Self::CheckBound { .. } => Operation::CheckBound,

            Self::Call { function, with_me, .. } => Operation::Call { function, with_me },
            Self::CallMethod { name, .. } => Operation::CallMethod(name),
            Self::CallValue { .. } => Operation::CallValue,
            Self::CallBuiltin { builtin, .. } => Operation::CallBuiltin(builtin),
            Self::Rare { op, .. } => Operation::Rare(op),

            Self::GetField { name, .. } => Operation::GetField(name),
            Self::SetField { name, .. } => Operation::SetField(name),
            Self::Admit { rule, name, .. } => Operation::Admit(rule, name),
            Self::Make { class, .. } => Operation::Make(class),
            Self::With { ref fields, .. } => Operation::With(fields.iter().map(|&(name, _)| name).collect()),
            Self::MakeArray { .. } => Operation::MakeArray,
            Self::MakeMap { .. } => Operation::MakeMap,
            Self::MakeClosure { function, .. } => Operation::MakeClosure(function),
            Self::Payload { index, .. } => Operation::Payload(index),

            Self::Step {} => Operation::Step,
            Self::Try { handler } => Operation::Try(handler),
            Self::Rethrow { fatal, .. } => Operation::Rethrow { is_fatal: fatal },
            _ => self.likely_builtin().map_or(Operation::Other(self.name()), |(name, _)| Operation::CallMethod(name)),
        }
    }
}
