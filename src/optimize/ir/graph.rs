//! The blocks and instructions of one compiled unit, and the edits that passes make to them.

use std::ops::{Index, IndexMut};

use la_arena::{Arena, Idx};
use rustc_hash::FxHashMap;

use super::{CallSite, Made, Op, Regions, Type};
use crate::base::{index_of, nth};
use crate::runtime::layout::Words;
use crate::runtime::{Position, Types, Val};
use crate::vm::FrameLayout;

pub(crate) type Value = Idx<Inst>;
pub(crate) type BlockId = Idx<Block>;

/// Its first block is the entry. Blocks that cannot be reached from there mean nothing.
#[derive(Default)]
pub(crate) struct Graph {
    pub insts: Arena<Inst>,
    pub blocks: Arena<Block>,
    pub frames: Arena<Vec<FrameLayout>>,
    pub sites: Arena<CallSite>,
    pub tables: Arena<Box<[i32]>>,
    /// Whether the program calls `fini`, so that any call may end a box's life.
    pub states_change: bool,
    constants: FxHashMap<(Words, Type), Value>,
}

#[derive(Clone)]
pub(crate) struct Inst {
    pub op: Op,
    pub args: Vec<Value>,
    pub ty: Type,
    pub exit: Option<Exit>,
    /// Its line and the calls that it is inlined in, if a CPU profile needs them.
    pub position: Option<Position>,
}

/// The way out of compiled code, if an instruction cannot go on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Exit {
    pub cause: Cause,
    /// Where the interpreter goes on. A failure that no frame here would handle needs none.
    pub snapshot: Option<Value>,
    /// The values whose counts the code holds at that point.
    pub owned: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    /// The program has done what the feedback did not show.
    Guess,
    /// A guard has failed ahead of its loop, which might not have reached it.
    Hoisted,
    /// Nothing was wrong with the code: its loop has ended, or a limit is near.
    Planned,
    Failure,
}

#[derive(Default)]
pub(crate) struct Block {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub end: End,
    pub is_cold: bool,
    /// Whether the branch before it mostly goes the other way.
    pub is_unlikely: bool,
}

/// Only a jump goes to a block that has parameters or other predecessors.
#[derive(Clone, Default)]
pub(crate) enum End {
    /// The block ends in a `Leave`.
    #[default]
    Unreachable,
    Jump(BlockId, Vec<Value>),
    /// To the first block if the condition holds.
    Branch(Value, [BlockId; 2]),
    /// To the block that an integer's entry in the table counts to, and outside the table to the last.
    Switch(Value, Vec<usize>, Vec<BlockId>),
    Return(Value),
}

impl End {
    pub fn successors(&self) -> &[BlockId] {
        match self {
            Self::Jump(target, _) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
            Self::Switch(_, _, targets) => targets,
            Self::Unreachable | Self::Return(_) => &[],
        }
    }

    pub fn args(&self) -> &[Value] {
        match self {
            Self::Jump(_, args) => args,
            Self::Branch(value, _) | Self::Switch(value, ..) | Self::Return(value) => std::slice::from_ref(value),
            Self::Unreachable => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Jump(_, args) => args,
            Self::Branch(value, _) | Self::Switch(value, ..) | Self::Return(value) => std::slice::from_mut(value),
            Self::Unreachable => &mut [],
        }
    }
}

impl Inst {
    pub fn new(op: Op, args: &[Value], ty: impl Into<Type>) -> Self {
        Self { op, args: args.to_vec(), ty: ty.into(), exit: None, position: None }
    }

    pub fn snapshot(&self) -> Option<Value> {
        self.exit.as_ref()?.snapshot
    }
}

impl Exit {
    pub fn new(cause: Cause, snapshot: Option<Value>) -> Self {
        Self { cause, snapshot, owned: Vec::new() }
    }
}

impl Graph {
    pub fn entry(&self) -> BlockId {
        nth(0)
    }

    pub fn add_block(&mut self, is_cold: bool) -> BlockId {
        self.blocks.alloc(Block { is_cold, ..Block::default() })
    }

    pub fn add_param(&mut self, block: BlockId, ty: Type) -> Value {
        let param = self.insts.alloc(Inst::new(Op::Param, &[], ty));
        self[block].params.push(param);
        param
    }

    pub fn append(&mut self, block: BlockId, inst: Inst) -> Value {
        let value = self.insts.alloc(inst);
        self[block].insts.push(value);
        value
    }

    /// A value that has to outlive the compiled code.
    pub fn constant(&mut self, value: &Val, shape: Option<u32>) -> Value {
        let words = Words::of(value);
        let ty = Type { set: Types::of(value), shape };
        *self.constants.entry((words, ty)).or_insert_with(|| self.insts.alloc(Inst::new(Op::Constant(words), &[], ty)))
    }

    pub fn plain(&mut self, value: impl Into<Val>) -> Value {
        self.constant(&value.into(), None)
    }

    pub fn words(&self, value: Value) -> Option<Words> {
        if let Op::Constant(words) = self[value].op { Some(words) } else { None }
    }

    /// Of a constant it is known for sure.
    pub fn may_be_counted(&self, value: Value) -> bool {
        match self.words(value) {
            Some(words) => words.is_counted(),
            None => self[value].ty.may_be_counted(),
        }
    }

    fn body(&self, value: Value, set: Types) -> Option<u64> {
        self.words(value).filter(|_| self[value].ty.set == set).map(|words| words.body)
    }

    pub fn as_int(&self, value: Value) -> Option<i64> {
        self.body(value, Types::INT).map(u64::cast_signed)
    }

    pub fn as_float(&self, value: Value) -> Option<f64> {
        self.body(value, Types::FLOAT).map(f64::from_bits)
    }

    pub fn as_bool(&self, value: Value) -> Option<bool> {
        self.body(value, Types::BOOL).map(|body| body != 0)
    }

    /// The value that guards have narrowed this one from.
    pub fn root(&self, mut value: Value) -> Value {
        while self[value].op.is_alias() || self[value].op == Op::Replaced {
            value = self[value].args[0];
        }
        value
    }

    /// Makes `new` stand for `old`, once [`Self::commit`] has run.
    pub fn replace(&mut self, old: Value, new: Value) {
        self[old] = Inst::new(Op::Replaced, &[new], self[new].ty);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while self[value].op == Op::Replaced {
            value = self[value].args[0];
        }
        value
    }

    /// Brings an instruction's operands up to date with what has been replaced.
    pub fn refresh(&mut self, value: Value) {
        for index in 0..self[value].args.len() {
            self[value].args[index] = self.resolve(self[value].args[index]);
        }
    }

    /// Takes replaced instructions out of these blocks, and out of the operands there.
    pub fn commit(&mut self, blocks: &[BlockId]) {
        for &id in blocks {
            let mut block = std::mem::take(&mut self[id]);
            block.insts.retain(|&value| self[value].op != Op::Replaced);
            block.insts.iter().for_each(|&value| self.refresh(value));
            block.end.args_mut().iter_mut().for_each(|arg| *arg = self.resolve(*arg));
            self[id] = block;
        }
    }

    /// Visits the values that a snapshot holds, also those inside virtual objects.
    pub fn for_each_saved(&self, state: Value, visit: &mut impl FnMut(Value)) {
        let mut waiting = vec![state];
        let mut seen = Vec::new();
        while let Some(state) = waiting.pop() {
            for &arg in &self[state].args {
                if !self[arg].op.is_state() {
                    visit(arg);
                } else if !seen.contains(&arg) {
                    seen.push(arg);
                    waiting.push(arg);
                }
            }
        }
    }

    /// Drops the other parameters of these blocks, with their arguments.
    pub fn retain_params(&mut self, blocks: &[BlockId], keep: impl Fn(&Self, Value) -> bool) {
        for &block in blocks {
            if let End::Jump(target, args) = &self[block].end {
                let kept = self[*target].params.iter().zip(args).filter(|&(&param, _)| keep(self, param));
                self[block].end = End::Jump(*target, kept.map(|(_, &arg)| arg).collect());
            }
        }
        for &block in blocks {
            self[block].params = self[block].params.iter().copied().filter(|&param| keep(self, param)).collect();
        }
    }

    pub fn ops_of<'a>(&'a self, blocks: &'a [BlockId]) -> impl Iterator<Item = Op> {
        blocks.iter().flat_map(|&block| &self[block].insts).map(|&value| self[value].op)
    }

    pub fn writes_of(&self, blocks: &[BlockId]) -> Regions {
        self.ops_of(blocks).map(Op::writes).collect()
    }

    pub fn makes_calls(&self, blocks: &[BlockId]) -> bool {
        self.ops_of(blocks).any(Op::is_call)
    }

    /// Whether an instruction must run even if nothing uses its result. Making a map checks its keys.
    pub fn is_essential(&self, value: Value) -> bool {
        match self[value].op {
            Op::New(made) => made == Made::Map,
            Op::Argument(_) | Op::Keep => true,
            op => op.has_exit() || !op.writes().is_empty(),
        }
    }

    /// How often each value is an operand in these blocks.
    pub fn use_counts(&self, blocks: &[BlockId]) -> Vec<u32> {
        let mut counts = vec![0; self.insts.len()];
        for &block in blocks {
            let operands = self[block].insts.iter().flat_map(|&value| &self[value].args);
            operands.chain(self[block].end.args()).for_each(|&arg| counts[index_of(arg)] += 1);
        }
        counts
    }
}

macro_rules! index_by {
    ($($id:ty => $arena:ident: $item:ty),*) => {$(
        impl Index<$id> for Graph {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$arena[id]
            }
        }

        impl IndexMut<$id> for Graph {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$arena[id]
            }
        }
    )*};
}
index_by!(Value => insts: Inst, BlockId => blocks: Block);
