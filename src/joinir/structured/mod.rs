//! Structured JoinIR: `If`, `Loop`, `Try` and their exits, over straight-line runs. All sugar ends here.
//!
//! Instructions read variables directly and may assign one. An instruction's result is the value that has its
//! index. Each construct knows which outer variables it assigns, and each variable knows when it is last read;
//! that is all that SSA construction needs.

mod build;
mod print;
mod requirement;
mod usage;

use la_arena::{Arena, Idx};

pub(crate) use build::{BuildBuffers, Inputs, build};
pub(crate) use requirement::{Need, Requirement, Requirements};
pub(crate) use usage::{Usage, Usages};

use super::{Inst, LocalId, Op, Operand, Operands, ValueId};
use crate::base::{List, Pos, index_of, nth};
use crate::resolve::BindingId;

/// A sequence of nodes.
pub type Block = List<Node>;
/// A loop of a function. Loops are numbered as they end, so inner ones come first.
pub type LoopId = Idx<Loop>;

/// One function. Index an arena with an id or a [`List`].
#[derive(Debug, Default)]
pub struct Structured {
    /// `me`, the arguments, and a lambda's captures.
    pub params: Vec<BindingId>,
    /// The function's code. Control never reaches its end.
    pub body: Block,
    /// The items of every [`Block`].
    pub nodes: Arena<Node>,
    /// The items of every [`Node::Run`].
    pub insts: Arena<Inst>,
    /// Every `if` chain, `match` and short-circuit value.
    pub ifs: Arena<If>,
    /// The arms of those.
    pub arms: Arena<Arm>,
    /// The terms of compound conditions.
    pub conditions: Arena<Condition>,
    /// Every loop, inner ones first.
    pub loops: Arena<Loop>,
    /// The code under each `catch` and `cleanup`, with its handler.
    pub tries: Arena<Try>,
    /// The variables that regions assign.
    pub assigned: Arena<BindingId>,
    /// By instruction.
    pub(crate) sites: Vec<Site>,
    pub(crate) spilled: Vec<Operand>,
    /// It lasts for a function and all its lambdas.
    pub(crate) usage: Usages,
}

/// Where an instruction stands in the source, and the variable that it assigns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub pos: Pos,
    pub target: Option<BindingId>,
}

/// One step of a [`Block`].
#[derive(Clone, Copy, Debug)]
pub enum Node {
    /// Straight-line instructions.
    Run(List<Inst>),
    /// Nodes that took the place of one.
    Sequence(Block),
    /// A conditional.
    If(Idx<If>),
    /// A loop.
    Loop(LoopId),
    /// A protected region.
    Try(Idx<Try>),
    /// Leaves the innermost loop.
    Break,
    /// Starts the next trip of the innermost loop.
    Continue,
    /// Goes to the end of the innermost [`Try`] that has a cleanup.
    Leave,
    /// Leaves the function.
    Return(Operand),
}

const _: () = assert!(size_of::<Node>() == 12 && size_of::<Condition>() == 28);

/// Runs the first arm whose condition holds.
#[derive(Clone, Copy, Debug)]
pub struct If {
    /// The arms, in order.
    pub arms: List<Arm>,
    /// What runs if no condition holds.
    pub otherwise: Block,
    /// What it assigns.
    pub region: Region,
}

/// One arm of an [`If`].
#[derive(Clone, Copy, Debug)]
pub struct Arm {
    /// When it runs.
    pub condition: Condition,
    /// What it runs.
    pub body: Block,
}

/// A condition, with short circuits kept as control.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    /// What is tested.
    pub kind: ConditionKind,
    /// Whether the condition holds when the test fails.
    pub negated: bool,
    /// If promotion has put a carrier in the place of the tested variable: the key under which it recorded that.
    /// Read the tested operand through a [`ConditionEnv`](super::loops::ConditionEnv).
    pub promoted_as: Option<BindingId>,
}

/// The test of a [`Condition`].
#[derive(Clone, Copy, Debug)]
pub enum ConditionKind {
    /// Runs a block, then tests the truth of a value, which stands at a position.
    Test(Block, Operand, Pos),
    /// Whether all terms hold, up to the first that does not.
    All(List<Condition>),
    /// Whether any term holds, up to the first that does.
    Any(List<Condition>),
}

/// Repeats a body while a condition holds.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// Where it starts in the source.
    pub pos: Pos,
    /// Runs once, before the first trip. Promotion puts a skip here.
    pub entry: List<Inst>,
    /// Runs at the start of each trip: the end of the scopes of the trip before, however that was left.
    pub release: List<Inst>,
    /// Tested before each trip.
    pub condition: Condition,
    /// One trip.
    pub body: Block,
    /// What the condition and the body assign.
    pub region: Region,
    /// Whether its own body initialises a local with `substring` or `indexOf`. If not, there is nothing to promote.
    pub(crate) scans: bool,
}

/// Runs a body, and a handler if the body fails. Every other way out of the body passes an `EndTry`.
#[derive(Clone, Copy, Debug)]
pub struct Try {
    /// The protected code.
    pub body: Block,
    /// What runs after a failure.
    pub handler: Block,
    /// Whether a cleanup follows it, which makes it the target of [`Node::Leave`].
    pub has_cleanup: bool,
    /// What both blocks assign.
    pub region: Region,
}

/// The extent of a construct, and its effect on the variables around it.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// The variables that are declared before it and assigned in it.
    pub assigned: List<BindingId>,
    pub(crate) start: Tick,
    pub(crate) end: Tick,
}

/// A moment in the order of a function's code. The clock advances where a region starts or ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tick(pub u32);

impl Condition {
    pub(crate) fn new(kind: ConditionKind) -> Self {
        Self { kind, negated: false, promoted_as: None }
    }

    pub(crate) fn test(setup: Block, value: impl Into<Operand>, pos: Pos) -> Self {
        Self::new(ConditionKind::Test(setup, value.into(), pos))
    }

    pub(crate) fn negated_if(self, negate: bool) -> Self {
        Self { negated: self.negated != negate, ..self }
    }
}

impl Structured {
    /// The operands of an instruction.
    pub fn operands(&self, inst: Idx<Inst>) -> &[Operand] {
        self.insts[inst].operands.get(&self.spilled)
    }

    /// The variable that an instruction assigns.
    pub fn target(&self, inst: Idx<Inst>) -> Option<BindingId> {
        self.sites[index_of(inst)].target
    }

    /// The position of an instruction.
    pub fn pos(&self, inst: Idx<Inst>) -> Pos {
        self.sites[index_of(inst)].pos
    }

    /// The instruction that an operand is the result of.
    pub fn definition(&self, operand: Operand) -> Option<Idx<Inst>> {
        operand.as_value().map(|value| nth(value.index()))
    }

    /// The number of the variable that an instruction assigns, if that implies an [`Op::Hold`].
    #[inline]
    pub(crate) fn holder(&self, inst: usize, target: Option<BindingId>) -> Option<LocalId> {
        let usage = self.usage.of_target(target);
        if inst as u32 >= usage.holds_from { usage.local } else { None }
    }

    /// The number of each parameter, and its value in an SSA graph.
    pub(crate) fn held_params(&self) -> impl Iterator<Item = (LocalId, ValueId)> + use<> {
        (0..self.params.len() as u32).map(|index| (LocalId(index), ValueId(index)))
    }

    /// Whether a variable may be read at or after a moment.
    #[inline]
    pub(crate) fn is_live(&self, binding: BindingId, from: Tick) -> bool {
        self.usage[binding].last_read >= from
    }

    #[inline]
    pub(crate) fn push(&mut self, op: Op, operands: Operands, target: Option<BindingId>, pos: Pos) -> Operand {
        self.sites.push(Site { pos, target });
        ValueId(index_of(self.insts.alloc(Inst { op, operands })) as u32).into()
    }

    fn clear(&mut self) {
        self.params.clear();
        self.nodes.clear();
        self.insts.clear();
        self.ifs.clear();
        self.arms.clear();
        self.conditions.clear();
        self.loops.clear();
        self.tries.clear();
        self.assigned.clear();
        self.sites.clear();
        self.spilled.clear();
    }
}
