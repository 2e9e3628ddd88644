//! The shape that Normalized JoinIR and MIR share: blocks with parameters, in SSA form.

use std::ops::Range;
use std::slice;

use super::{Inst, Note, Op, Operand, Operands, PackedNote, ValueId};
use crate::base::Pos;
use crate::base::huge_pages::{self, Guess};

/// A block, by its place in its function. The entry is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

impl BlockId {
    /// The target of a jump whose block has not been made yet.
    pub(crate) const PENDING: Self = Self(u32::MAX);

    /// The block's place in its function's tables, from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How control leaves a block of MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terminator {
    /// Goes to a block, assigning all of its parameters at once.
    Jump(BlockId, Operands),
    /// Goes to one of two blocks without parameters, by the truth of a value.
    Branch {
        /// The value tested. One that has no truth, such as `null`, is a runtime error.
        condition: Operand,
        /// Where to go if it is true.
        then: BlockId,
        /// Where to go if it is false.
        otherwise: BlockId,
        /// The position of the condition.
        pos: Pos,
    },
    /// Goes to `body`. Until the matching `EndTry`, a runtime error goes to `handler`, which comes after
    /// every block of the body. No `Return` stands between a `Try` and its `EndTry`.
    Try {
        /// The protected code.
        body: BlockId,
        /// The code that a failure goes to.
        handler: BlockId,
    },
    /// Leaves the function with a value.
    Return(Operand),
}

impl Terminator {
    /// The blocks that control may go to.
    pub fn successors(self) -> impl Iterator<Item = BlockId> {
        let targets = match self {
            Self::Jump(target, _) => [Some(target), None],
            Self::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Self::Try { body, handler } => [Some(body), Some(handler)],
            Self::Return(_) => [None, None],
        };
        targets.into_iter().flatten()
    }
}

/// A block as it is stored. Its instructions and value numbers follow those of the block before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockData<Tail> {
    pub params: u32,
    pub insts: u32,
    pub tail: Tail,
}

/// The pools of one or more functions.
#[derive(Debug)]
pub(crate) struct GraphPools<Tail> {
    pub blocks: Vec<BlockData<Tail>>,
    pub insts: Vec<Inst>,
    /// The position of each instruction.
    pub positions: Vec<Pos>,
    /// Operand lists that are too long to stand inline. A function indexes them from its own start.
    pub spilled: Vec<Operand>,
    pub notes: Vec<PackedNote>,
}

impl<Tail> Default for GraphPools<Tail> {
    fn default() -> Self {
        Self { blocks: Vec::new(), insts: Vec::new(), positions: Vec::new(), spilled: Vec::new(), notes: Vec::new() }
    }
}

/// A place in each of the [`GraphPools`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GraphMark {
    blocks: u32,
    insts: u32,
    spilled: u32,
    notes: u32,
}

impl<Tail> GraphPools<Tail> {
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.insts.clear();
        self.positions.clear();
        self.spilled.clear();
        self.notes.clear();
    }

    /// Makes room for the functions of this much source, if it is dense code. Most of a compilation's fresh memory
    /// is here, and growing step by step would fill much of it twice.
    pub fn reserve_for_source(&mut self, bytes: usize, guess: Guess) {
        huge_pages::expect(&mut self.blocks, bytes / 44, guess);
        huge_pages::expect(&mut self.insts, bytes / 22, guess);
        huge_pages::expect(&mut self.positions, bytes / 22, guess);
        huge_pages::expect(&mut self.spilled, bytes / 22, guess);
        huge_pages::expect(&mut self.notes, bytes / 72, guess);
    }

    /// Exchanges the *code* of two sets of pools: the instructions with their positions and notes, which are the same
    /// whatever the blocks end in.
    pub fn swap_code<Other>(&mut self, other: &mut GraphPools<Other>) {
        std::mem::swap(&mut self.insts, &mut other.insts);
        std::mem::swap(&mut self.positions, &mut other.positions);
        std::mem::swap(&mut self.notes, &mut other.notes);
    }

    /// Drops the code after a mark.
    pub fn truncate_code(&mut self, mark: GraphMark) {
        self.insts.truncate(mark.insts as usize);
        self.positions.truncate(mark.insts as usize);
        self.notes.truncate(mark.notes as usize);
    }

    /// The present end of the pools.
    pub fn mark(&self) -> GraphMark {
        GraphMark {
            blocks: self.blocks.len() as u32,
            insts: self.insts.len() as u32,
            spilled: self.spilled.len() as u32,
            notes: self.notes.len() as u32,
        }
    }

    /// The function between two marks.
    pub fn slice(&self, start: GraphMark, end: GraphMark) -> Graph<'_, Tail> {
        let insts = start.insts as usize..end.insts as usize;
        Graph {
            blocks: &self.blocks[start.blocks as usize..end.blocks as usize],
            insts: &self.insts[insts.clone()],
            positions: &self.positions[insts],
            spilled: &self.spilled[start.spilled as usize..end.spilled as usize],
            notes: &self.notes[start.notes as usize..end.notes as usize],
        }
    }

    /// Just the instructions of that function, and the pool of their operands.
    #[inline(always)]
    pub fn instructions(&self, start: GraphMark, end: GraphMark) -> (&[Inst], &[Operand]) {
        (&self.insts[start.insts as usize..end.insts as usize], &self.spilled[start.spilled as usize..])
    }

    /// The pools as one function.
    pub fn graph(&self) -> Graph<'_, Tail> {
        self.slice(GraphMark::default(), self.mark())
    }
}

/// One function's blocks. Every block but the entry has a predecessor that comes before it, and values are
/// numbered in order: a block's parameters, then the result of each of its instructions.
#[derive(Clone, Copy, Debug)]
pub struct Graph<'a, Tail> {
    pub(crate) blocks: &'a [BlockData<Tail>],
    pub(crate) insts: &'a [Inst],
    pub(crate) positions: &'a [Pos],
    pub(crate) spilled: &'a [Operand],
    pub(crate) notes: &'a [PackedNote],
}

/// One block of a [`Graph`].
#[derive(Clone, Debug)]
pub struct Block<'a, Tail> {
    /// Its place in the function.
    pub id: BlockId,
    params: Range<u32>,
    /// Its instructions.
    pub insts: &'a [Inst],
    /// The position of each instruction.
    pub positions: &'a [Pos],
    /// How control leaves it.
    pub tail: &'a Tail,
}

impl<'a, Tail> Block<'a, Tail> {
    /// The values that a jump to this block assigns. Those of the entry are the function's parameters.
    pub fn params(&self) -> impl ExactSizeIterator<Item = ValueId> + use<Tail> {
        self.params.clone().map(ValueId)
    }

    /// Each instruction with its result.
    pub fn results(&self) -> impl Iterator<Item = (ValueId, &'a Inst)> + use<'a, Tail> {
        (self.params.end..).map(ValueId).zip(self.insts)
    }
}

impl<'a, Tail> Graph<'a, Tail> {
    /// The blocks, in order.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block<'a, Tail>> + use<'a, Tail> {
        let mut insts = self.insts;
        let mut positions = self.positions;
        let mut next_value = 0;
        self.blocks.iter().enumerate().map(move |(index, data)| {
            let params = next_value..next_value + data.params;
            next_value = params.end + data.insts;
            let own = ..data.insts as usize;
            Block {
                id: BlockId(index as u32),
                params,
                insts: insts.split_off(own).unwrap_or_default(),
                positions: positions.split_off(own).unwrap_or_default(),
                tail: &data.tail,
            }
        })
    }

    /// Where variables take and let go of values that weak references may point at, in order.
    pub fn notes(&self) -> impl ExactSizeIterator<Item = Note> + use<'a, Tail> {
        self.notes.iter().map(|note| note.unpack())
    }

    /// The number of values that the function defines.
    pub fn value_count(&self) -> usize {
        self.blocks.iter().map(|block| (block.params + block.insts) as usize).sum()
    }

    /// The operands of an instruction of this function.
    pub fn operands(&self, inst: &'a Inst) -> &'a [Operand] {
        inst.operands.get(self.spilled)
    }

    /// The arguments of a jump of this function.
    pub fn arguments(&self, arguments: &'a Operands) -> &'a [Operand] {
        arguments.get(self.spilled)
    }
}

impl<'a> Graph<'a, Terminator> {
    /// The operands that a terminator of this function reads.
    #[inline]
    pub(crate) fn tail_operands(&self, tail: &'a Terminator) -> &'a [Operand] {
        match tail {
            Terminator::Jump(_, arguments) => self.arguments(arguments),
            Terminator::Branch { condition: operand, .. } | Terminator::Return(operand) => slice::from_ref(operand),
            Terminator::Try { .. } => &[],
        }
    }
}

/// Appends one function to [`GraphPools`], block by block.
pub(crate) struct GraphBuilder<'a, Tail> {
    pub pools: &'a mut GraphPools<Tail>,
    /// The number of block parameters so far.
    params: u32,
    /// The number of instructions of other functions.
    earlier_insts: u32,
    /// Where the instructions of the open block start.
    first_inst: usize,
    /// The number of parameters of the block being filled. There is no such block in unreachable code.
    open: Option<u32>,
}

impl<'a, Tail> GraphBuilder<'a, Tail> {
    /// Empties the pools for a new function.
    pub fn new(pools: &'a mut GraphPools<Tail>) -> Self {
        pools.clear();
        Self::after_code(pools)
    }

    /// Starts a function whose [code](GraphPools::swap_code) follows what the pools have. The rest is emptied.
    pub fn after_code(pools: &'a mut GraphPools<Tail>) -> Self {
        pools.blocks.clear();
        pools.spilled.clear();
        Self { earlier_insts: pools.insts.len() as u32, pools, params: 0, first_inst: 0, open: None }
    }

    #[inline]
    fn inst_count(&self) -> u32 {
        self.pools.insts.len() as u32 - self.earlier_insts
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// The block being filled, or else the next to be opened.
    #[inline]
    pub fn current(&self) -> BlockId {
        BlockId(self.pools.blocks.len() as u32)
    }

    #[inline]
    pub fn next_value(&self) -> ValueId {
        ValueId(self.params + self.inst_count())
    }

    #[inline]
    pub fn open(&mut self) -> BlockId {
        self.open = Some(0);
        self.first_inst = self.pools.insts.len();
        self.current()
    }

    /// Adds a parameter to the open block, which has no instruction yet.
    #[inline]
    pub fn param(&mut self) -> ValueId {
        let value = self.next_value();
        self.params += 1;
        self.open = self.open.map(|params| params + 1);
        value
    }

    #[inline]
    pub fn push(&mut self, inst: Inst, pos: Pos) -> ValueId {
        let value = self.next_value();
        self.pools.insts.push(inst);
        self.pools.positions.push(pos);
        value
    }

    /// Adds a [`Note`] after the instructions so far.
    #[inline]
    pub fn note(&mut self, op: Op, operand: Operand) {
        let place = self.inst_count() + self.current().0;
        self.pools.notes.push(PackedNote::new(Note { place, op, operand }));
    }

    /// Ends the open block.
    #[inline]
    pub fn close(&mut self, tail: Tail) -> BlockId {
        let block = self.current();
        let insts = (self.pools.insts.len() - self.first_inst) as u32;
        self.pools.blocks.push(BlockData { params: self.open.take().unwrap_or(0), insts, tail });
        block
    }

    /// The tail of a finished block, whose targets may still have to be filled in.
    #[inline]
    pub fn tail(&mut self, block: BlockId) -> &mut Tail {
        &mut self.pools.blocks[block.index()].tail
    }
}
