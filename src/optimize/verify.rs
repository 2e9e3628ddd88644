//! Checks that a graph is well formed:
//!
//! - Every operand is defined before its use on every path, and has a type that its instruction takes.
//! - A jump has an argument for each parameter. Any other way into a block is the only one.
//! - An instruction has an exit exactly if it needs one, and only snapshots and exits refer to states.

use super::ir::{BlockId, Cfg, End, Graph, Op, Type, Value};
use crate::base::index_of;
use crate::runtime::Types;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    Undefined { operand: Value, block: BlockId },
    WrongType { operand: Value, op: Op },
    WrongEdge { from: BlockId, to: BlockId },
    WrongExit(Op),
    OpenEnd(BlockId),
}

pub(super) fn verify(graph: &Graph) -> Result<(), Flaw> {
    let cfg = Cfg::of(graph);
    let mut homes = vec![None; graph.insts.len()];
    for &block in &cfg.order {
        graph[block].params.iter().for_each(|&param| homes[index_of(param)] = Some(block));
        let is_defined = |homes: &[Option<BlockId>], operand: Value| {
            let is_above = homes[index_of(operand)].is_some_and(|home| cfg.dominates(home, block));
            if is_above || graph.words(operand).is_some() { Ok(()) } else { Err(Flaw::Undefined { operand, block }) }
        };
        for &value in &graph[block].insts {
            let inst = &graph[value];
            inst.args.iter().copied().chain(inst.snapshot()).try_for_each(|operand| is_defined(&homes, operand))?;
            check_operands(graph, value)?;
            if inst.op.has_exit() != inst.exit.is_some()
                || (inst.op.has_exit() && !inst.op.is_call() && inst.snapshot().is_none())
            {
                return Err(Flaw::WrongExit(inst.op));
            }
            homes[index_of(value)] = Some(block);
        }
        graph[block].end.args().iter().try_for_each(|&operand| is_defined(&homes, operand))?;
        check_end(graph, &cfg, block)?;
    }
    Ok(())
}

fn check_operands(graph: &Graph, value: Value) -> Result<(), Flaw> {
    let op = graph[value].op;
    let slotted = Types::OBJECT | Types::FUNCTION;
    let wanted: &[Types] = match op {
        Op::Check(ty) | Op::Is(ty) if !Type::is_testable(ty.set) => &[Types::empty()],
        Op::Require => &[Types::ANY, Types::BOOL],
        Op::Int(_) | Op::CompareInts(_) | Op::Below => &[Types::INT, Types::INT],
        Op::Float(_) | Op::CompareFloats(_) => &[Types::FLOAT, Types::FLOAT],
        Op::OfFloat(_) | Op::ToInt => &[Types::FLOAT],
        Op::ToFloat | Op::Lookup(_) | Op::Arity | Op::Call(_) => &[Types::INT],
        Op::Not | Op::Select => &[Types::BOOL],
        Op::CompareChars(_) => &[Types::CHAR, Types::CHAR],
        Op::CharCode => &[Types::CHAR],
        Op::TextLength => &[Types::ASCII],
        Op::CharAt => &[Types::ASCII, Types::INT],
        Op::Shape | Op::SlotCount | Op::Load(_) => &[slotted],
        Op::Store(_) => &[Types::OBJECT],
        Op::Length | Op::Capacity | Op::Elements | Op::Push | Op::Pop => &[Types::ARRAY],
        Op::Element | Op::SetElement => &[Types::ARRAY, Types::INT, Types::INT],
        _ => &[],
    };
    for (index, &operand) in graph[value].args.iter().enumerate() {
        let is_typed = wanted.get(index).is_none_or(|&types| graph[operand].ty.is_within(types));
        if !is_typed || (graph[operand].op.is_state() && !op.is_state()) {
            return Err(Flaw::WrongType { operand, op });
        }
    }
    Ok(())
}

fn check_end(graph: &Graph, cfg: &Cfg, from: BlockId) -> Result<(), Flaw> {
    let end = &graph[from].end;
    if matches!(end, End::Unreachable) != graph[from].insts.last().is_some_and(|&last| graph[last].op == Op::Leave) {
        return Err(Flaw::OpenEnd(from));
    }
    for &to in end.successors() {
        let is_right = match end {
            End::Jump(_, args) => args.len() == graph[to].params.len(),
            _ => graph[to].params.is_empty() && cfg.predecessors(to).len() == 1,
        };
        if !is_right || (cfg.is_back_edge(from, to) && !cfg.dominates(to, from)) {
            return Err(Flaw::WrongEdge { from, to });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::BinaryOp;
    use crate::optimize::ir::Inst;

    /// A graph that adds its argument, of some type, to itself in one arm of a branch, and returns it from one arm.
    fn doubling(types: Types, returning_arm: usize) -> Result<(), Flaw> {
        let mut graph = Graph::default();
        let [entry, yes, no] = [(); 3].map(|()| graph.add_block(false));
        let argument = graph.append(entry, Inst::new(Op::Argument(0), &[], types));
        let sum = graph.append(yes, Inst::new(Op::Int(BinaryOp::Add), &[argument, argument], Types::INT));
        graph[entry].end = End::Branch(graph.plain(true), [yes, no]);
        graph[[yes, no][returning_arm]].end = End::Return(sum);
        graph[[no, yes][returning_arm]].end = End::Return(argument);
        verify(&graph)
    }

    #[test]
    fn broken_graphs_are_refused() {
        assert_eq!(doubling(Types::INT, 0), Ok(()));
        assert!(matches!(doubling(Types::INT, 1), Err(Flaw::Undefined { .. })));
        assert!(matches!(doubling(Types::NUMBER, 0), Err(Flaw::WrongType { .. })));

        let mut graph = Graph::default();
        let [entry, next] = [(); 2].map(|()| graph.add_block(false));
        assert_eq!(verify(&graph), Err(Flaw::OpenEnd(entry)));
        graph[entry].end = End::Jump(next, vec![graph.plain(true)]);
        assert_eq!(verify(&graph), Err(Flaw::WrongEdge { from: entry, to: next }));
        graph.append(entry, Inst::new(Op::Poll, &[], Type::NONE));
        assert_eq!(verify(&graph), Err(Flaw::WrongExit(Op::Poll)));
    }
}
