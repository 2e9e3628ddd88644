//! Feeds the verifiers broken IR.

use super::*;
use crate::base::{BinaryOp, Constant, List, Pos, nth};
use crate::joinir::normalized::{Continuation, EnvLayout, JpInst, Normalized};
use crate::joinir::{GraphBuilder, GraphPools, Inst, LocalId, Operands};
use crate::resolve::BindingId;

/// A block's number of parameters, its additions, and its tail.
type Spec<Tail> = (u32, Vec<[Operand; 2]>, Tail);

fn build<Tail>(blocks: Vec<Spec<Tail>>) -> GraphPools<Tail> {
    let mut pools = GraphPools::default();
    let mut builder = GraphBuilder::new(&mut pools);
    for (params, sums, tail) in blocks {
        builder.open();
        for _ in 0..params {
            builder.param();
        }
        for [left, right] in sums {
            builder.push(Inst { op: Op::Binary(BinaryOp::Add), operands: Operands::two(left, right) }, Pos(0));
        }
        builder.close(tail);
    }
    pools
}

fn v(number: u32) -> Operand {
    ValueId(number).into()
}

fn jump(target: u32, argument: u32) -> Terminator {
    Terminator::Jump(BlockId(target), Operands::one(v(argument)))
}

fn branch(then: u32, otherwise: u32) -> Terminator {
    Terminator::Branch { condition: v(0), then: BlockId(then), otherwise: BlockId(otherwise), pos: Pos(0) }
}

/// `b0(v0)` branches to `b1`, which makes v1, and `b2`, which makes v2; they meet in `b3(v3)`.
fn diamond() -> Vec<Spec<Terminator>> {
    vec![
        (1, vec![], branch(1, 2)),
        (0, vec![[v(0), v(0)]], jump(3, 1)),
        (0, vec![[v(0), Constant::TRUE.into()]], jump(3, 2)),
        (1, vec![], Terminator::Return(v(3))),
    ]
}

fn fault_after(damage: impl FnOnce(&mut Vec<Spec<Terminator>>)) -> Option<(u32, Fault)> {
    let mut blocks = diamond();
    damage(&mut blocks);
    verify_graph(&build(blocks).graph()).err().map(|error| (error.block.0, error.fault))
}

#[test]
fn accepts_well_formed_mir() {
    assert_eq!(fault_after(|_| {}), None);
    assert_eq!(fault_after(|blocks| blocks[3].2 = Terminator::Return(v(0))), None);
}

#[test]
fn definitions_must_dominate_uses() {
    let undominated = |block, value| Some((block, Fault::NotDominated(ValueId(value))));
    assert_eq!(fault_after(|blocks| blocks[3].2 = Terminator::Return(v(1))), undominated(3, 1));
    assert_eq!(fault_after(|blocks| blocks[2].2 = jump(3, 1)), undominated(2, 1));
    assert_eq!(fault_after(|blocks| blocks[1].1[0][1] = v(1)), undominated(1, 1));
    assert_eq!(fault_after(|blocks| blocks[1].1[0][1] = v(99)), undominated(1, 99));
}

#[test]
fn notes_are_checked_like_instructions() {
    // The terminators of the diamond are at places 0, 2, 4 and 5.
    let fault_with = |notes: &[(u32, Op, Operand)]| {
        let mut pools = build(diamond());
        pools.notes.extend(notes.iter().map(|&(place, op, operand)| PackedNote::new(Note { place, op, operand })));
        verify_graph(&pools.graph()).err().map(|error| (error.block.0, error.fault))
    };
    let (hold, release, one) = (Op::Hold(LocalId(0)), Op::Release(LocalId(0)), Constant::small_int(1).into());
    assert_eq!(fault_with(&[(0, hold, v(0)), (2, hold, v(1)), (5, hold, v(3)), (5, release, one)]), None);
    assert_eq!(fault_with(&[(1, hold, v(1))]), Some((1, Fault::NotDominated(ValueId(1)))));
    assert_eq!(fault_with(&[(5, hold, v(2))]), Some((3, Fault::NotDominated(ValueId(2)))));
    assert_eq!(fault_with(&[(0, hold, BindingId::from_index(0).into())]), Some((0, Fault::NotRenamed)));
    assert_eq!(fault_with(&[(0, release, v(0))]), Some((0, Fault::BadNote)));
    assert_eq!(fault_with(&[(2, hold, v(0)), (1, hold, v(0))]), Some((1, Fault::BadNote)));
    assert_eq!(fault_with(&[(6, hold, v(0))]), Some((4, Fault::BadNote)));
}

#[test]
fn a_back_edge_into_the_middle_of_a_path_breaks_dominance() {
    let go = |target| Terminator::Jump(BlockId(target), Operands::NONE);
    let blocks = vec![
        (1, vec![], branch(1, 3)),
        (0, vec![[v(0), v(0)]], go(2)),
        (0, vec![], Terminator::Return(v(1))),
        (0, vec![], go(2)),
    ];
    let error = verify_graph(&build(blocks).graph()).unwrap_err();
    assert_eq!(error, VerifyError { block: BlockId(2), fault: Fault::NotDominated(ValueId(1)) });
}

#[test]
fn argument_counts_must_match() {
    let count = |given| Fault::ArgumentCount { target: BlockId(3), given, expected: 1 };
    assert_eq!(
        fault_after(|blocks| blocks[1].2 = Terminator::Jump(BlockId(3), Operands::two(v(0), v(1)))),
        Some((1, count(2)))
    );
    assert_eq!(fault_after(|blocks| blocks[0].2 = branch(1, 3)), Some((0, count(0))));
}

#[test]
fn edges_must_lead_to_blocks_and_reach_them_all() {
    assert_eq!(fault_after(|blocks| blocks[1].2 = jump(4, 1)), Some((1, Fault::BadTarget)));
    assert_eq!(fault_after(|blocks| blocks[1].2 = jump(0, 1)), Some((1, Fault::BadTarget)));
    assert_eq!(fault_after(|blocks| blocks[0].2 = branch(1, 1)), Some((2, Fault::Unreachable)));
}

#[test]
fn every_instruction_needs_a_terminator_after_it() {
    let mut pools = build(diamond());
    pools.insts.push(pools.insts[0]);
    pools.positions.push(Pos(0));
    assert_eq!(verify_graph(&pools.graph()).unwrap_err().fault, Fault::MissingTerminator);
}

#[test]
fn operands_must_fit_the_operation() {
    let mut pools = build(diamond());
    pools.insts[0].op = Op::SetIndex;
    assert_eq!(verify_graph(&pools.graph()).unwrap_err().fault, Fault::OperandCount { op: Op::SetIndex, given: 2 });
    assert_eq!(fault_after(|blocks| blocks[1].1[0][0] = BindingId::from_index(0).into()), Some((1, Fault::NotRenamed)));
}

/// A loop whose step carries one variable.
fn normalized_fault(damage: impl FnOnce(&mut Vec<Spec<JpInst>>, &mut EnvLayout)) -> Option<String> {
    let mut env = EnvLayout { fields: List::new(0..1) };
    let mut blocks = vec![
        (1, vec![], JpInst::TailCallFn(BlockId(1), Operands::one(v(0)))),
        (1, vec![], JpInst::If(v(1), Pos(0), [BlockId(2), BlockId(3)])),
        (0, vec![[v(1), v(1)]], JpInst::TailCallFn(BlockId(1), Operands::one(v(2)))),
        (0, vec![], JpInst::Return(v(1))),
    ];
    damage(&mut blocks, &mut env);
    let roles =
        [Continuation::Plain, Continuation::LoopStep(nth(0), env), Continuation::Plain, Continuation::Exit(nth(0))];
    Normalized { graph: build(blocks).graph(), roles: &roles }.verify().err().map(|error| error.to_string())
}

#[test]
fn normalized_calls_must_suit_their_targets() {
    assert_eq!(normalized_fault(|_, _| {}), None);
    let faults = [
        normalized_fault(|_, env| env.fields = List::new(0..2)),
        normalized_fault(|blocks, _| blocks[2].2 = JpInst::TailCallFn(BlockId(3), Operands::NONE)),
        normalized_fault(|blocks, _| blocks[2].2 = JpInst::TailCallKont(BlockId(1), Operands::one(v(2)))),
        normalized_fault(|blocks, _| blocks[2].2 = JpInst::TailCallFn(BlockId(1), Operands::NONE)),
        normalized_fault(|blocks, _| blocks[3].2 = JpInst::Return(v(2))),
    ];
    let expected = [
        "block 1: its parameters do not match its EnvLayout",
        "block 2: TailCallFn must call a loop step",
        "block 2: only TailCallFn may call a loop step or go back",
        "block 2: it passes 0 arguments to block 1, which takes 1",
        "block 3: v2 is used where its definition does not dominate",
    ];
    assert_eq!(faults.map(Option::unwrap_or_default), expected);
}
