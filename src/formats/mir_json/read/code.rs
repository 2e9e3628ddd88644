//! A function between JSON and MIR: MIR's operations, still on registers that may be assigned anywhere.

use super::flaw::Site;
use crate::base::{Constant, Symbol};
use crate::formats::mir_json::instruction::CallHint;
use crate::formats::mir_json::schema::{BlockNumber, Register};
use crate::joinir::{Op, Operand};

pub(super) struct Code<'a> {
    /// The first is a prologue that nothing jumps to.
    pub blocks: Vec<Block<'a>>,
    /// The number of the entry's parameters in MIR.
    pub params: usize,
    /// The register that each variable is in the file. One that is none starts as `null`.
    pub variables: Vec<Option<Register>>,
    pub makes_weak: bool,
}

/// A register, numbered densely.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Variable(pub u32);

impl Variable {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
pub(super) enum Input {
    Variable(Variable),
    /// A constant or a parameter.
    Fixed(Operand),
}

impl From<Constant> for Input {
    fn from(constant: Constant) -> Self {
        Self::Fixed(constant.into())
    }
}

pub(super) struct Block<'a> {
    pub number: BlockNumber,
    pub phis: Vec<Phi<'a>>,
    pub steps: Vec<Step<'a>>,
    pub exit: Exit<'a>,
}

pub(super) struct Phi<'a> {
    pub site: Site<'a>,
    pub dst: Variable,
    /// Sorted by block.
    pub incoming: Vec<(BlockNumber, Variable)>,
}

pub(super) struct Step<'a> {
    pub site: Site<'a>,
    pub dst: Option<Variable>,
    pub action: Action,
    pub inputs: Vec<Input>,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Op(Op),
    /// `condition, then, otherwise`.
    Select,
    /// `receiver, arguments…`. What it means depends on where these come from.
    Method(MethodCall),
    /// `callee, arguments…`, where the callee may be a function's name.
    CallRegister,
    /// `value`: keeps it alive up to here.
    Keep,
}

#[derive(Clone, Copy)]
pub(super) struct MethodCall {
    pub name: Symbol,
    pub hint: Option<CallHint>,
    /// Whether the file says or suggests that the receiver is a built-in box.
    pub is_builtin: bool,
}

pub(super) struct Exit<'a> {
    pub site: Site<'a>,
    pub kind: ExitKind,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy)]
pub(super) enum ExitKind {
    Jump,
    Branch(Input),
    /// To the body, then to the handler.
    Try,
    Return(Input),
}

pub(super) struct Edge {
    /// An index into [`Code::blocks`].
    pub target: usize,
    /// What each phi of the target gets, all at once.
    pub arguments: Vec<Variable>,
}
