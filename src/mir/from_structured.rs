//! The reference route: Structured JoinIR straight to MIR, with every variable in a slot.
//!
//! It relies on no liveness and makes no block parameters, so tests compare the canonical route against it.

use crate::base::{List, Pos};
use crate::joinir::loops::LoopAnalysis;
use crate::joinir::structured::{Block, Condition, ConditionKind, Node, Structured};
use crate::joinir::{BlockId, GraphBuilder, GraphPools, Inst, Op, Operand, OperandKind, Operands, SlotId, Terminator};
use crate::resolve::BindingId;

#[inline(never)]
pub(crate) fn lower_structured(function: &Structured, analysis: &LoopAnalysis, out: &mut GraphPools<Terminator>) {
    let results = vec![Operand::NULL; function.insts.len()];
    let mut lowering = Lowering {
        function,
        analysis,
        graph: GraphBuilder::new(out),
        results,
        loops: Vec::new(),
        cleanups: Vec::new(),
    };
    lowering.graph.open();
    let params: Vec<_> = function.params.iter().map(|&binding| (binding, lowering.graph.param())).collect();
    for (binding, value) in params {
        lowering.store(binding, value.into(), Pos::default());
    }
    for (local, value) in function.held_params() {
        lowering.graph.note(Op::Hold(local), value.into());
    }
    lowering.block(function.body);
}

/// The blocks that jump to a place which has no block yet.
type Label = Vec<BlockId>;

struct Lowering<'a> {
    function: &'a Structured,
    /// Only for the carriers of promoted tests.
    analysis: &'a LoopAnalysis,
    graph: GraphBuilder<'a, Terminator>,
    results: Vec<Operand>,
    /// The header and the exit of each enclosing loop.
    loops: Vec<(BlockId, Label)>,
    cleanups: Vec<Label>,
}

impl Lowering<'_> {
    fn block(&mut self, block: Block) {
        let function = self.function;
        for &node in &function.nodes[block] {
            match node {
                _ if !self.graph.is_open() => return,
                Node::Run(insts) => self.run(insts),
                Node::Sequence(block) => self.block(block),
                Node::If(id) => {
                    let mut end = Label::new();
                    for arm in &function.arms[function.ifs[id].arms] {
                        let next = self.enter_if(arm.condition, true);
                        self.block(arm.body);
                        end.extend(self.jump(BlockId::PENDING));
                        self.place(next);
                    }
                    self.block(function.ifs[id].otherwise);
                    self.place(end);
                }
                Node::Loop(id) => {
                    self.run(function.loops[id].entry);
                    self.jump(self.block_after(1));
                    let header = self.graph.open();
                    self.run(function.loops[id].release);
                    let exit = self.enter_if(function.loops[id].condition, true);
                    self.loops.push((header, exit));
                    self.block(function.loops[id].body);
                    self.jump(header);
                    let exit = self.loops.pop().map(|(_, exit)| exit);
                    self.place(exit.unwrap_or_default());
                }
                Node::Try(id) => {
                    let protected = function.tries[id];
                    let start =
                        self.graph.close(Terminator::Try { body: self.block_after(1), handler: BlockId::PENDING });
                    self.graph.open();
                    self.cleanups.extend(protected.has_cleanup.then(Label::new));
                    self.block(protected.body);
                    let mut end = self.cleanups.pop_if(|_| protected.has_cleanup).unwrap_or_default();
                    end.extend(self.jump(BlockId::PENDING));
                    self.place(vec![start]);
                    self.block(protected.handler);
                    self.place(end);
                }
                Node::Break => {
                    let jump = self.jump(BlockId::PENDING);
                    self.loops.last_mut().expect("in a loop").1.extend(jump);
                }
                Node::Leave => {
                    let jump = self.jump(BlockId::PENDING);
                    self.cleanups.last_mut().expect("in protected code").extend(jump);
                }
                Node::Continue => {
                    self.jump(self.loops.last().expect("in a loop").0);
                }
                Node::Return(value) => {
                    let value = self.load(value, Pos::default());
                    self.graph.close(Terminator::Return(value));
                }
            }
        }
    }

    fn run(&mut self, insts: List<Inst>) {
        let function = self.function;
        for (index, id) in insts.range().zip(insts.ids()) {
            let pos = function.pos(id);
            let operands: Vec<_> = function.operands(id).iter().map(|&operand| self.load(operand, pos)).collect();
            self.results[index] = match function.insts[id].op {
                Op::Copy => operands[0],
                op @ (Op::Hold(_) | Op::Release(_)) => {
                    self.graph.note(op, operands[0]);
                    Operand::NULL
                }
                op => {
                    let operands = Operands::new(operands.into_iter(), &mut self.graph.pools.spilled);
                    self.graph.push(Inst { op, operands }, pos).into()
                }
            };
            if let Some(target) = function.target(id) {
                self.store(target, self.results[index], pos);
                if let Some(local) = function.holder(index, Some(target)) {
                    self.graph.note(Op::Hold(local), self.results[index]);
                }
            }
        }
    }

    /// Goes on where the condition's truth is `wanted`, and gives the jumps that are taken where it is not.
    fn enter_if(&mut self, condition: Condition, wanted: bool) -> Label {
        let wanted = wanted != condition.negated;
        let (terms, all_are) = match condition.kind {
            ConditionKind::All(terms) => (terms, true),
            ConditionKind::Any(terms) => (terms, false),
            ConditionKind::Test(setup, value, pos) => {
                self.block(setup);
                if !self.graph.is_open() {
                    return Label::new();
                }
                let value = self.analysis.condition_env(condition).resolve(value);
                let condition = self.load(value, pos);
                let next = self.block_after(1);
                let (then, otherwise) = if wanted { (next, BlockId::PENDING) } else { (BlockId::PENDING, next) };
                let branch = self.graph.close(Terminator::Branch { condition, then, otherwise, pos });
                self.graph.open();
                return vec![branch];
            }
        };
        let not_all = self.function.conditions[terms].iter().flat_map(|&term| self.enter_if(term, all_are)).collect();
        if wanted == all_are {
            return not_all;
        }
        let all = self.jump(BlockId::PENDING).into_iter().collect();
        self.place(not_all);
        all
    }

    fn load(&mut self, operand: Operand, pos: Pos) -> Operand {
        match operand.kind() {
            OperandKind::Value(value) => self.results[value.index()],
            OperandKind::Binding(binding) => {
                self.graph.push(Inst { op: Op::LoadSlot(SlotId::of(binding)), operands: Operands::NONE }, pos).into()
            }
            OperandKind::Constant(_) => operand,
        }
    }

    fn store(&mut self, binding: BindingId, value: Operand, pos: Pos) {
        self.graph.push(Inst { op: Op::StoreSlot(SlotId::of(binding)), operands: Operands::one(value) }, pos);
    }

    fn block_after(&self, distance: u32) -> BlockId {
        BlockId(self.graph.current().0 + distance)
    }

    fn jump(&mut self, target: BlockId) -> Option<BlockId> {
        self.graph.is_open().then(|| self.graph.close(Terminator::Jump(target, Operands::NONE)))
    }

    fn place(&mut self, label: Label) {
        if label.is_empty() {
            return;
        }
        self.jump(self.block_after(1));
        let here = self.graph.open();
        for block in label {
            match self.graph.tail(block) {
                Terminator::Branch { then: target @ BlockId::PENDING, .. }
                | Terminator::Branch { otherwise: target, .. }
                | Terminator::Try { handler: target, .. }
                | Terminator::Jump(target, _) => *target = here,
                Terminator::Return(_) => {}
            }
        }
    }
}
