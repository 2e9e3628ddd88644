//! MIR: SSA with block parameters, and the two routes that lead to it.

mod from_structured;
mod shard;

pub(crate) use from_structured::lower_structured;
pub(crate) use shard::{Lowered, Shard};

use crate::joinir::{BlockData, Graph, GraphPools, Terminator};

/// Appends a function to the MIR of a thread. Continuations are static labels, so those of Normalized JoinIR
/// become blocks one for one.
#[inline(never)]
pub(crate) fn append<Tail: Copy + Into<Terminator>>(graph: Graph<Tail>, out: &mut GraphPools<Terminator>) {
    let blocks = graph.blocks.iter();
    out.blocks.extend(blocks.map(|&BlockData { params, insts, tail }| BlockData { params, insts, tail: tail.into() }));
    out.insts.extend_from_slice(graph.insts);
    out.positions.extend_from_slice(graph.positions);
    out.spilled.extend_from_slice(graph.spilled);
    out.notes.extend_from_slice(graph.notes);
}

#[cfg(test)]
mod tests;
