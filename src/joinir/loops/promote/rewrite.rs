//! Rewrites a recognised test as `carrier = probe; if carrier == null { the code as written }`.
//!
//! An initialiser moves into the fallback when it directly precedes the probe and nothing else reads its
//! variable; the fast path then builds no string. Otherwise it stays, and the probe looks at its result.

use la_arena::Idx;

use super::shape::{CharSet, Comparison, Initializer, PositionCall};
use super::{Plan, Test};
use crate::base::{CompareOp, Constant, List, Pos, UnaryOp, index_of};
use crate::joinir::loops::analysis::LoopWalk;
use crate::joinir::loops::{Promoter, PromotionResult};
use crate::joinir::structured::{Arm, Block, Condition, ConditionKind, If, Node, Region, Tick, Usage};
use crate::joinir::{Inst, Op, Operand, Operands, Probe};
use crate::resolve::{Binding, BindingFlags, BindingId};

/// The initialisers that have moved so far, last first, and the node that the next must directly precede.
struct Moved {
    before: Option<Idx<Node>>,
    runs: [List<Inst>; 2],
    count: usize,
}

/// A new variable for the result of a probe.
struct Carrier {
    binding: BindingId,
    /// The variable that the test was written on.
    original: BindingId,
    /// What maps to it in the promotion table.
    key: BindingId,
}

impl Moved {
    fn before(node: Option<Idx<Node>>) -> Self {
        Self { before: node, runs: [List::EMPTY; 2], count: 0 }
    }

    /// The moved code in its order.
    fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        self.runs.into_iter().take(self.count).rev().map(Node::Run)
    }
}

impl LoopWalk<'_, '_> {
    pub(super) fn apply(&mut self, plan: Plan, test: Test) -> Condition {
        let mut moved = Moved::before(test.first_in);
        // Whether a true comparison makes a false carrier.
        let inverts = test.leaves_when != test.condition.negated;
        match plan {
            Plan::InSet { by, character, set, reads } => {
                let [text, index] = self.subject(character.into(), reads, &mut moved);
                let set = self.set_operand(set.inverted_if(test.leaves_when));
                let carrier = self.carrier(by, character, BindingFlags::MATCH_CARRIER);
                self.probed_test(test, carrier, Probe::InSet, &[text, index, set], &moved)
            }
            Plan::TwoChars { characters: [left, right], op } => {
                let (later, earlier) = (left.max(right), left.min(right));
                let reads = if left == right { 0 } else { 1 };
                let subjects = [later, earlier].map(|character| self.subject(character.into(), reads, &mut moved));
                let operands = if left == later { subjects } else { [subjects[1], subjects[0]] };
                let carrier = self.carrier(Promoter::TwoChars, left, BindingFlags::MATCH_CARRIER);
                self.probed_test(
                    test,
                    carrier,
                    Probe::Compare(op.inverted_if(inverts)),
                    operands.as_flattened(),
                    &moved,
                )
            }
            Plan::Position { position, call: Some(call), comparison }
                if comparison.stands_alone && self.try_move(position, 1, call.code, &mut moved) =>
            {
                self.found_test(
                    test,
                    position,
                    call,
                    Comparison { op: comparison.op.inverted_if(inverts), ..comparison },
                    moved,
                )
            }
            Plan::Position { position, call, .. } => {
                self.position_carrier(position, call);
                test.condition
            }
        }
    }

    /// The boolean carrier of a position that only its test reads. `stays` holds when the trip goes on.
    fn found_test(
        &mut self,
        test: Test,
        position: BindingId,
        call: PositionCall,
        stays: Comparison,
        mut moved: Moved,
    ) -> Condition {
        let [text, index] = self.subject(call.needle, 1, &mut moved);
        let carrier = self.carrier(Promoter::DigitPos, position, BindingFlags::FOUND_CARRIER);
        match self.found_set(call, stays) {
            Some(set) => {
                let set = self.set_operand(set);
                self.probed_test(test, carrier, Probe::InSet, &[text, index, set], &moved)
            }
            None => {
                let operands = [text, index, call.haystack, call.from, stays.right];
                self.probed_test(test, carrier, Probe::FindCompare(stays.op), &operands, &moved)
            }
        }
    }

    /// The integer carrier, which takes the place of the call when the body goes on to use the position.
    fn position_carrier(&mut self, position: BindingId, call: Option<PositionCall>) {
        let Some(call) = call else {
            let carrier = self.latest_carrier(position).unwrap_or(position);
            self.out.results.alloc(PromotionResult::Promoted { by: Promoter::DigitPos, original: position, carrier });
            return;
        };
        let Initializer { node, kept, replaced } = call.code;
        let mut moved = Moved { before: Some(node).filter(|_| kept.is_empty()), runs: [replaced; 2], count: 1 };
        let [text, index] = self.subject(call.needle, 1, &mut moved);
        let carrier = self.carrier(Promoter::DigitPos, position, BindingFlags::POSITION_CARRIER).binding;
        let pos = self.cx.bindings[position].pos;
        self.cx.function.sites[replaced.range().start].target = Some(carrier);

        let fallback = self.block_of(moved.nodes());
        let probed = self.probe(carrier, Probe::Find, &[text, index, call.haystack, call.from], fallback, pos);
        let assign = self.emit(Op::Copy, &[carrier.into()], Some(position), pos);
        self.cx.function.nodes[node] = Node::Sequence(self.block_of([Node::Run(kept), probed, Node::Run(assign)]));
    }

    /// The `text, index` by which a probe finds the character in an operand that the test reads `reads` times.
    fn subject(&mut self, character: Operand, reads: u32, moved: &mut Moved) -> [Operand; 2] {
        match character.as_binding().and_then(|binding| Some((binding, self.char_at(binding)?))) {
            Some((binding, found)) if self.try_move(binding, reads, found.code, moved) => [found.text, found.index],
            _ => {
                moved.before = None;
                [character, Operand::NULL]
            }
        }
    }

    /// Moves an initialiser into the fallback, if it can.
    fn try_move(&mut self, binding: BindingId, reads: u32, code: Initializer, moved: &mut Moved) -> bool {
        let is_adjacent = moved.before.is_some_and(|next| index_of(code.node) + 1 == index_of(next));
        let can_move = is_adjacent && self.cx.function.usage[binding].reads == reads && !self.is_reassigned(binding);
        if can_move {
            self.cx.function.nodes[code.node] = Node::Run(code.kept);
            moved.runs[moved.count] = code.replaced;
            moved.count += 1;
            // Nothing may move past what stays.
            moved.before = Some(code.node).filter(|_| code.kept.is_empty());
        }
        can_move
    }

    /// Makes a carrier, and records it.
    fn carrier(&mut self, by: Promoter, original: BindingId, flags: BindingFlags) -> Carrier {
        let carrier = self.cx.bindings.add(Binding { flags, ..self.cx.bindings[original] });
        let mut usage = Usage::UNUSED;
        usage.declared = self.region.start;
        usage.last_read = Tick(u32::MAX);
        self.cx.function.usage.push(usage);
        let key = self.latest_carrier(original).replace(carrier).unwrap_or(original);
        self.out.promotions.record(key, carrier);
        self.out.results.alloc(PromotionResult::Promoted { by, original, carrier });
        Carrier { binding: carrier, original, key }
    }

    /// The condition that tests a boolean carrier. This is the one place that gives it its sense in the
    /// fallback: it is true when the trip goes on.
    fn probed_test(
        &mut self,
        test: Test,
        Carrier { binding: carrier, original, key }: Carrier,
        probe: Probe,
        operands: &[Operand],
        moved: &Moved,
    ) -> Condition {
        let pos = self.cx.function.start_of(test.condition);
        let stays = test.condition.negated_if(test.leaves_when);
        let as_written = match stays.kind {
            ConditionKind::Test(setup, value, _) => {
                let op = if stays.negated { Op::Unary(UnaryOp::Not) } else { Op::Copy };
                [Node::Sequence(setup), Node::Run(self.emit(op, &[value], Some(carrier), pos))]
            }
            _ => {
                let [no, yes] =
                    [false, true].map(|truth| self.emit(Op::Copy, &[Constant::bool(truth).into()], Some(carrier), pos));
                let body = self.block_of([Node::Run(yes)]);
                [Node::Run(no), self.assign_if(stays, body, carrier)]
            }
        };
        let fallback = self.block_of(moved.nodes().chain(as_written));
        let probed = self.probe(carrier, probe, operands, fallback, pos);
        let condition = Condition::test(self.block_of([probed]), original, pos);
        Condition { promoted_as: Some(key), ..condition }.negated_if(test.leaves_when)
    }

    /// `carrier = probe; if carrier == null { fallback }`.
    fn probe(&mut self, carrier: BindingId, probe: Probe, operands: &[Operand], fallback: Block, pos: Pos) -> Node {
        let start = self.emit(Op::Probe(probe), operands, Some(carrier), pos).range().start;
        let failed =
            self.cx.function.push(Op::Compare(CompareOp::Eq), Operands::two(carrier.into(), Operand::NULL), None, pos);
        let setup = self.block_of([Node::Run(List::new(start..start + 2))]);
        self.assign_if(Condition::test(setup, failed, pos), fallback, carrier)
    }

    fn assign_if(&mut self, condition: Condition, body: Block, carrier: BindingId) -> Node {
        let function = &mut *self.cx.function;
        let arms = List::collect(&mut function.arms, [Arm { condition, body }]);
        let region = Region { assigned: List::collect(&mut function.assigned, [carrier]), ..self.region };
        Node::If(function.ifs.alloc(If { arms, otherwise: List::EMPTY, region }))
    }

    fn block_of(&mut self, nodes: impl IntoIterator<Item = Node>) -> Block {
        List::collect(&mut self.cx.function.nodes, nodes)
    }

    /// A run of one new instruction.
    pub(super) fn emit(&mut self, op: Op, operands: &[Operand], target: Option<BindingId>, pos: Pos) -> List<Inst> {
        let function = &mut *self.cx.function;
        let start = function.insts.len();
        let operands = Operands::new(operands.iter().copied(), &mut function.spilled);
        function.push(op, operands, target, pos);
        List::new(start..start + 1)
    }

    pub(super) fn set_operand(&mut self, set: CharSet) -> Operand {
        Constant::string(self.cx.symbols.intern(set.spell(&mut [0; 128]))).into()
    }
}
