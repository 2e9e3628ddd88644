//! The MIR that one thread makes, before it is linked.

use crate::base::{Interner, List, Pos};
use crate::joinir::structured::Requirement;
use crate::joinir::{GraphMark, GraphPools, Terminator};
use crate::syntax::FunctionKind;

/// The functions' blocks, with the symbols that they use. Aligned so that two shards share no cache line.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Shard {
    pub symbols: Interner,
    pub pools: GraphPools<Terminator>,
}

impl Shard {
    pub fn clear(&mut self) {
        self.symbols.reset();
        self.pools.clear();
    }
}

/// A function in a shard.
#[derive(Clone)]
pub(crate) struct Lowered {
    /// Its own declaration, or for a lambda that of the function around it.
    pub declaration: u32,
    pub kind: FunctionKind,
    pub arity: u32,
    pub pos: Pos,
    pub start: GraphMark,
    pub end: GraphMark,
    pub requirements: List<Requirement>,
}
