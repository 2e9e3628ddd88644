//! Brings a function's control flow into the shape that MIR has, and checks it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use foldhash::HashMap;

use super::code::{Action, Block, Code, ExitKind};
use super::flaw::Flaw;
use crate::joinir::Op;

pub(super) fn arrange<'a>(code: &mut Code<'a>) -> Result<(), Flaw<'a>> {
    order(&mut code.blocks);
    move_phi_inputs_to_edges(&mut code.blocks)?;
    check_protection(&code.blocks)
}

/// Drops the blocks that control cannot reach, and gives each of the rest a predecessor before it.
/// Blocks that are in such an order stay in it.
fn order(blocks: &mut Vec<Block<'_>>) {
    let mut unplaced: Vec<_> = blocks.drain(..).map(Some).collect();
    let mut places = vec![0; unplaced.len()];
    let mut waiting = BinaryHeap::from([Reverse(0)]);
    while let Some(Reverse(next)) = waiting.pop() {
        let Some(block) = unplaced[next].take() else { continue };
        waiting.extend(block.exit.edges.iter().map(|edge| Reverse(edge.target)));
        places[next] = blocks.len();
        blocks.push(block);
    }
    blocks.iter_mut().flat_map(|block| &mut block.exit.edges).for_each(|edge| edge.target = places[edge.target]);
}

/// Phis are assigned in turn, so one that reads an earlier phi gets what that has just got.
fn move_phi_inputs_to_edges<'a>(blocks: &mut [Block<'a>]) -> Result<(), Flaw<'a>> {
    let mut edges_to = vec![Vec::new(); blocks.len()];
    for (source, block) in blocks.iter().enumerate() {
        block.exit.edges.iter().enumerate().for_each(|(index, edge)| edges_to[edge.target].push((source, index)));
    }
    for (target, edges) in edges_to.iter().enumerate() {
        let phis = mem::take(&mut blocks[target].phis);
        let mut earlier = HashMap::default();
        for (place, phi) in phis.iter().enumerate() {
            for &(source, index) in edges {
                let Block { number, exit, .. } = &mut blocks[source];
                if source == 0 || matches!(exit.kind, ExitKind::Try) {
                    return Err(phi.site.flaw("the entry and the targets of a `try` can have no phi"));
                }
                let input = phi.incoming.get(phi.incoming.partition_point(|(block, _)| block < number));
                let Some(&(_, input)) = input.filter(|(block, _)| block == number) else {
                    return Err(phi.site.flaw(format!("the phi has no value for block {number}")));
                };
                let arguments = &mut exit.edges[index].arguments;
                arguments.push(earlier.get(&input).map_or(input, |&place: &usize| arguments[place]));
            }
            earlier.insert(phi.dst, place);
        }
        blocks[target].phis = phis;
    }
    Ok(())
}

/// Checks that every way into a block has begun the same `try`s, that each ends before the function does,
/// and that protected code lies between its `try` and its handler.
fn check_protection<'a>(blocks: &[Block<'a>]) -> Result<(), Flaw<'a>> {
    /// The block whose `try` is the innermost open one.
    type Open = Option<usize>;
    let mut on_entry: Vec<Option<Open>> = vec![None; blocks.len()];
    let mut around: Vec<Open> = vec![None; blocks.len()];
    for (place, Block { steps, exit, .. }) in blocks.iter().enumerate() {
        let mut open = on_entry[place].flatten();
        if let Some(start) = open
            && !(start..blocks[start].exit.edges[1].target).contains(&place)
        {
            return Err(exit.site.flaw("protected code must come between its `try` and the handler"));
        }
        for step in steps.iter().filter(|step| matches!(step.action, Action::Op(Op::EndTry))) {
            open = around[open.ok_or_else(|| step.site.flaw("there is no `try` to end"))?];
        }
        if matches!(exit.kind, ExitKind::Return(_)) && open.is_some() {
            return Err(exit.site.flaw("it returns before an `end_try`"));
        }
        around[place] = open;
        for (index, edge) in exit.edges.iter().enumerate() {
            let open = if matches!(exit.kind, ExitKind::Try) && index == 0 { Some(place) } else { open };
            if *on_entry[edge.target].get_or_insert(open) != open {
                let number = blocks[edge.target].number;
                return Err(exit.site.flaw(format!("the ways into block {number} are not all in the same `try`")));
            }
        }
    }
    Ok(())
}
