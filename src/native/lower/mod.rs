//! Translates an optimised graph to Cranelift's IR, one instruction at a time.

mod arithmetic;
mod calls;
mod counts;
mod detour;
mod division;
mod exits;
mod held;
mod maps;
mod objects;
mod published;
mod sampling;
mod strings;
mod types;
mod values;

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{
    self, InstBuilder, InstructionData, JumpTableData, MemFlagsData, StackSlotData, StackSlotKind,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;

pub(super) use self::detour::lower_detour;
use self::held::Held;
use self::published::Published;
use super::exits::ExitMap;
use super::machine::Addresses;
use super::record::{CompiledCall, Record};
use crate::base::index_of;
use crate::optimize::Hoisting;
use crate::optimize::ir::{self as graph, BlockId, Cfg, End, Graph, Op, Value};
use crate::runtime::Position;

const TRUSTED: MemFlagsData = MemFlagsData::trusted();

pub(super) struct Job {
    pub graph: Graph,
    pub hoisting: Hoisting,
    pub addresses: Addresses,
    /// The address of the code's count of misses.
    pub misses: usize,
}

/// What code has the addresses of.
#[derive(Default)]
#[expect(clippy::vec_box, reason = "they must not move")]
pub(super) struct Attachments {
    sites: Vec<Box<CompiledCall>>,
    exits: Vec<Box<ExitMap>>,
    tables: Vec<Box<[i32]>>,
}

struct Lowering<'a> {
    graph: &'a Graph,
    addresses: Addresses,
    misses: usize,
    builder: FunctionBuilder<'a>,
    attachments: Attachments,
    blocks: Vec<Option<ir::Block>>,
    held: Vec<Held>,
    /// The block of each distinct exit. They are filled in last.
    exits: Vec<(graph::Exit, ir::Block)>,
    signatures: FxHashMap<(CallConv, usize), ir::SigRef>,
    record: ir::StackSlot,
    record_bytes: usize,
    /// The caller's record. MachineCode that makes calls has it in its own, which spares a register.
    caller: Option<ir::Value>,
    is_cold: bool,
    /// That of the last instruction. Only code that takes samples has any.
    line: Option<Position>,
    published: Published,
    /// What has been published at the end of each block so far.
    published_at_ends: Vec<Published>,
    /// By value: whether it is likely to be new, and so to be freed by its release.
    is_fresh: Vec<bool>,
    is_only_replaced: Vec<bool>,
}

pub(super) fn lower(
    job: &Job,
    isa: &dyn TargetIsa,
    function: &mut ir::Function,
    context: &mut FunctionBuilderContext,
) -> Attachments {
    let graph = &job.graph;
    let cfg = Cfg::of(&job.graph);
    function.signature = detour::signature(isa.default_call_conv(), 2);
    let mut builder = FunctionBuilder::new(function, context);
    let record = builder.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 4));
    let mut lowering = Lowering {
        graph,
        addresses: job.addresses,
        misses: job.misses,
        builder,
        attachments: Attachments { tables: graph.tables.values().cloned().collect(), ..Attachments::default() },
        blocks: vec![None; graph.blocks.len()],
        held: vec![Held::default(); graph.insts.len()],
        exits: Vec::new(),
        signatures: FxHashMap::default(),
        record,
        record_bytes: size_of::<Record>(),
        caller: None,
        is_cold: false,
        line: None,
        published: Published::AT_ENTRY,
        published_at_ends: Vec::new(),
        is_fresh: counts::fresh_values(graph, &cfg),
        is_only_replaced: objects::only_replaced(graph, &cfg),
    };
    cfg.order.iter().for_each(|&block| lowering.declare(block));
    lowering.begin(graph.makes_calls(&cfg.order));
    cfg.order.iter().for_each(|&block| lowering.fill(&cfg, block));
    lowering.fill_exits();

    let Lowering { mut builder, attachments, record_bytes, .. } = lowering;
    builder.func.sized_stack_slots[record].size = record_bytes as u32;
    builder.seal_all_blocks();
    builder.finalize(isa.frontend_config());
    attachments
}

impl Lowering<'_> {
    fn declare(&mut self, id: BlockId) {
        self.is_cold = self.graph[id].is_cold && id != self.graph.entry();
        let block = self.new_block();
        self.blocks[index_of(id)] = Some(block);
        for &param in &self.graph[id].params {
            self.held[index_of(param)] = self.add_params(block, self.graph[param].ty);
        }
    }

    fn block(&self, id: BlockId) -> ir::Block {
        self.blocks[index_of(id)].expect("every block that can be reached is declared")
    }

    fn new_block(&mut self) -> ir::Block {
        if self.is_cold { self.cold_block() } else { self.builder.create_block() }
    }

    fn cold_block(&mut self) -> ir::Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    fn fill(&mut self, cfg: &Cfg, id: BlockId) {
        let graph = self.graph;
        self.is_cold = graph[id].is_cold && id != graph.entry();
        if id != graph.entry() {
            self.builder.switch_to_block(self.block(id));
        }
        let earlier = cfg.predecessors(id).iter().filter_map(|&from| self.published_at_ends.get(cfg.rank(from)));
        self.published = earlier.copied().reduce(Published::meet).unwrap_or(Published::AT_ENTRY);
        for (index, &value) in graph[id].insts.iter().enumerate() {
            self.publish_position(&graph[id].insts[index..]);
            self.fail_at_random(value);
            self.held[index_of(value)] = self.inst(value);
        }
        if let End::Jump(target, _) = graph[id].end {
            self.publish_jump(cfg, id, target);
        }
        self.published_at_ends.push(self.published);
        match graph[id].end {
            End::Unreachable => {}
            End::Jump(target, ref args) => {
                let pairs = args.iter().zip(&graph[target].params);
                let words: Vec<_> =
                    pairs.flat_map(|(&arg, &param)| self.convert(arg, graph[param].ty).words()).collect();
                self.jump(self.block(target), &words);
            }
            End::Branch(condition, [yes, no]) => {
                let condition = self.boolean(condition);
                if graph[yes].is_unlikely {
                    self.branch(condition, self.block(yes), self.block(no));
                } else {
                    self.branch_mostly(condition, self.block(yes), self.block(no));
                }
            }
            End::Switch(index, ref table, ref targets) => self.switch(index, table, targets),
            End::Return(result) => self.give_back(result),
        }
    }

    fn inst(&mut self, value: Value) -> Held {
        let graph::Inst { op, ref args, ty, .. } = self.graph[value];
        match op {
            Op::Constant(_) | Op::Param | Op::Replaced => unreachable!("{op:?} stands in no block"),
            Op::Snapshot(_) | Op::Virtual(_) | Op::Keep => Held::default(),
            Op::Assume(_) | Op::Pin => self.convert(args[0], ty),
            Op::Check(wanted) => {
                self.check(args[0], wanted, value);
                self.convert(args[0], ty)
            }
            Op::Require => {
                let holds = self.boolean(args[1]);
                self.guard(holds, value);
                self.convert(args[0], ty)
            }
            Op::Leave | Op::Poll | Op::CheckStack | Op::Step => self.limit(value),
            Op::Is(wanted) => Held::body(self.is(args[0], wanted)),
            Op::Identical => Held::body(self.identical(args[0], args[1])),
            Op::Equal => Held::body(self.equal(value)),
            Op::TextLength | Op::CharAt | Op::CharCode | Op::CompareChars(_) => self.on_text(op, args),
            Op::Argument(_) | Op::Arity | Op::Helper(_) | Op::Call(_) | Op::Perform(_) => self.on_record(value),
            Op::Int(_)
            | Op::Float(_)
            | Op::OfFloat(_)
            | Op::ToFloat
            | Op::ToInt
            | Op::Not
            | Op::Select
            | Op::CompareInts(_)
            | Op::CompareFloats(_)
            | Op::Below
            | Op::Lookup(_) => self.on_numbers(value),
            Op::Shape
            | Op::SlotCount
            | Op::Load(_)
            | Op::Store(_)
            | Op::Length
            | Op::Capacity
            | Op::Elements
            | Op::Element
            | Op::SetElement
            | Op::Push
            | Op::Pop
            | Op::New(_) => self.on_heap(value),
            Op::Retain | Op::Release => {
                if op == Op::Retain {
                    self.retain(args[0])
                } else {
                    self.release(args[0])
                }
                Held::default()
            }
        }
    }

    fn switch(&mut self, index: Value, table: &[usize], targets: &[BlockId]) {
        let index = self.body(index);
        let outside = self.block(targets[targets.len() - 1]);
        let is_within = self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThan, index, table.len() as i64);
        self.go_on_if(is_within, outside);
        let index = self.builder.ins().ireduce(I32, index);
        let blocks: Vec<_> = table.iter().map(|&entry| self.block(targets[entry])).collect();
        let calls: Vec<_> = blocks.into_iter().map(|block| self.builder.func.dfg.block_call(block, &[])).collect();
        let table = self.builder.create_jump_table(JumpTableData::new(calls[0], &calls));
        self.builder.ins().br_table(index, table);
    }

    fn jump(&mut self, target: ir::Block, words: &[ir::Value]) {
        let args: Vec<_> = words.iter().map(|&word| ir::BlockArg::Value(word)).collect();
        self.builder.ins().jump(target, &args);
    }

    fn branch(&mut self, condition: ir::Value, yes: ir::Block, no: ir::Block) {
        self.builder.ins().brif(condition, yes, &[], no, &[]);
    }

    /// Cranelift puts the second target of a branch first, so the likely one has to be that.
    fn branch_mostly(&mut self, condition: ir::Value, yes: ir::Block, no: ir::Block) {
        let opposite = self.negate(condition);
        self.branch(opposite, no, yes);
    }

    /// Whether a word is zero.
    fn negate(&mut self, condition: ir::Value) -> ir::Value {
        let dfg = &self.builder.func.dfg;
        match dfg.value_def(condition).inst().map(|inst| dfg.insts[inst]) {
            Some(InstructionData::IntCompare { cond, args, .. }) => {
                self.builder.ins().icmp(cond.complement(), args[0], args[1])
            }
            Some(InstructionData::FloatCompare { cond, args, .. }) => {
                self.builder.ins().fcmp(cond.complement(), args[0], args[1])
            }
            _ => self.builder.ins().icmp_imm_u(IntCC::Equal, condition, 0),
        }
    }

    /// Goes on in a new block where a word is not zero.
    fn go_on_if(&mut self, condition: ir::Value, otherwise: ir::Block) {
        let next = self.new_block();
        if self.builder.func.layout.is_cold(otherwise) {
            self.branch(condition, next, otherwise);
        } else {
            self.branch_mostly(condition, next, otherwise);
        }
        self.builder.switch_to_block(next);
    }

    fn word(&mut self, word: impl TryInto<u64, Error: std::fmt::Debug>) -> ir::Value {
        self.builder.ins().iconst(I64, word.try_into().expect("addresses have 64 bits").cast_signed())
    }

    fn flag(&mut self, flag: bool) -> ir::Value {
        self.builder.ins().iconst(I8, i64::from(flag))
    }

    fn load(&mut self, address: ir::Value, offset: usize) -> ir::Value {
        self.builder.ins().load(I64, TRUSTED, address, offset as i32)
    }

    fn load32(&mut self, address: ir::Value, offset: usize) -> ir::Value {
        self.builder.ins().uload32(TRUSTED, address, offset as i32)
    }

    fn store(&mut self, word: ir::Value, address: ir::Value, offset: usize) {
        self.builder.ins().store(TRUSTED, word, address, offset as i32);
    }

    /// Adds to an integer of a type in memory, and gives the sum.
    fn add_in_place(&mut self, ty: ir::Type, address: ir::Value, offset: usize, amount: i64) -> ir::Value {
        let old = self.builder.ins().load(ty, TRUSTED, address, offset as i32);
        let sum = self.builder.ins().iadd_imm_s(old, amount);
        self.store(sum, address, offset);
        sum
    }
}
