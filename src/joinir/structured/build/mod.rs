//! Lowers the AST of one function. This file holds the builder's state: runs, variables and regions.

mod call;
mod expr;
mod lifetime;
mod pattern;
mod protect;
mod stmt;
mod surroundings;

use la_arena::Idx;

use self::surroundings::{Enclosing, Locals};
use super::{Arm, Block, Condition, If, Need, Node, Region, Requirement, Requirements, Site, Structured, Tick, Usage};
use crate::base::{Interner, List, Pos, Symbol, known, nth};
use crate::joinir::{Op, Operand, Operands, SlotId, ValueId};
use crate::resolve::{Binding, BindingFlags, BindingId, Bindings};
use crate::syntax::ast::{self, Ast, ExprId, NameId};

/// What the builder keeps for a function and its lambdas, and reuses for the next.
#[derive(Default)]
pub(crate) struct BuildBuffers {
    /// The function and the lambdas found so far, each with its captures.
    queue: Vec<(Idx<ast::Function>, List<BindingId>)>,
    /// How many of them are built.
    built: usize,
    captures: Vec<BindingId>,
    clock: Tick,
    variable_names: Option<List<Symbol>>,
    // Stacks of what is still open.
    nodes: Vec<Node>,
    arms: Vec<Arm>,
    conditions: Vec<Condition>,
    operands: Vec<Operand>,
    chain: Vec<ExprId>,
    written: Vec<BindingId>,
    enclosing: Vec<Enclosing>,
}

impl BuildBuffers {
    /// Starts on a function. Each call of [`build`] then lowers it or the next of its lambdas.
    pub fn start(&mut self, root: Idx<ast::Function>, bindings: &Bindings, out: &mut Structured) {
        self.queue.clear();
        self.queue.push((root, List::EMPTY));
        self.captures.clear();
        self.built = 0;
        self.clock = Tick(1);
        self.variable_names = None;
        out.usage.start(bindings);
    }

    /// The function that [`build`] will lower next.
    pub fn next(&self) -> Option<Idx<ast::Function>> {
        self.queue.get(self.built).map(|&(function, _)| function)
    }
}

pub(crate) struct Inputs<'a> {
    pub ast: &'a Ast,
    pub bindings: &'a mut Bindings,
    pub symbols: &'a mut Interner,
    pub requirements: &'a mut Requirements,
    pub scratch: &'a bumpalo::Bump,
}

/// Lowers the next function in the queue, and says whether it makes a weak reference.
#[inline(never)]
pub(crate) fn build(inputs: Inputs, buffers: &mut BuildBuffers, out: &mut Structured) -> bool {
    let Inputs { ast, bindings, symbols, requirements, scratch } = inputs;
    let (function, captures) = buffers.queue[buffers.built];
    out.clear();
    let mut builder = Builder {
        first_requirement: requirements.list.len(),
        ast,
        bindings,
        symbols,
        requirements,
        scratch,
        locals: Locals::default(),
        open: buffers,
        out,
        run_start: 0,
        result: None,
        piped: None,
        outermost_loop: None,
        scans: false,
        makes_weak: false,
    };
    builder.function(ast.functions[function], captures);
    builder.open.built += 1;
    builder.makes_weak
}

struct Builder<'a> {
    ast: &'a Ast,
    bindings: &'a mut Bindings,
    symbols: &'a mut Interner,
    requirements: &'a mut Requirements,
    scratch: &'a bumpalo::Bump,
    locals: Locals,
    open: &'a mut BuildBuffers,
    out: &'a mut Structured,
    first_requirement: usize,
    /// The first instruction that is in no run yet.
    run_start: usize,
    /// Where the innermost block expression keeps its value.
    result: Option<BindingId>,
    /// The call on the right of a `|>`, and the argument that it gets first.
    piped: Option<(ExprId, Operand)>,
    /// The first instruction of the outermost loop that is open.
    outermost_loop: Option<u32>,
    /// What [`Loop::scans`](super::Loop::scans) will be for the innermost loop.
    scans: bool,
    makes_weak: bool,
}

/// A region whose end is not yet known.
#[derive(Clone, Copy)]
struct OpenRegion {
    start: Tick,
    first_written: usize,
}

impl Builder<'_> {
    fn function(&mut self, function: ast::Function, captures: List<BindingId>) {
        self.out.params.extend(function.params.ids().filter_map(|name| self.bindings.of(name)));
        self.out.params.extend(&self.open.captures[captures.range()]);
        self.out.body = self.block(|builder| {
            for index in 0..builder.out.params.len() {
                let param = builder.out.params[index];
                let usage = &mut builder.out.usage[param];
                *usage = Usage { declared: builder.open.clock, flags: usage.flags, ..Usage::UNUSED };
                builder.number(param);
                builder.mark_holder(param);
                if builder.is_pinned(param) {
                    builder.emit(Op::StoreSlot(SlotId::of(param)), Operands::one(param.into()), function.pos);
                }
            }
            builder.unreleased(&builder.ast.stmts[function.body]);
            if !matches!(builder.open.nodes.last(), Some(Node::Return(_))) {
                builder.node(Node::Return(Operand::NULL));
            }
        });
        self.open.written.clear();
    }

    // Instructions and nodes.

    #[inline]
    fn emit(&mut self, op: Op, operands: Operands, pos: Pos) -> Operand {
        self.out.push(op, operands, None, pos)
    }

    /// Emits an instruction on the open operands from `base` on.
    #[inline(always)]
    fn emit_open(&mut self, op: Op, base: usize, pos: Pos) -> Operand {
        let operands = Operands::new(self.open.operands[base..].iter().copied(), &mut self.out.spilled);
        self.open.operands.truncate(base);
        self.emit(op, operands, pos)
    }

    /// Makes a run of the instructions that are in none yet, if there are any.
    #[inline]
    fn take_run(&mut self) -> Option<Node> {
        let end = self.out.insts.len();
        let start = std::mem::replace(&mut self.run_start, end);
        (start < end).then(|| Node::Run(List::new(start..end)))
    }

    #[inline]
    fn end_run(&mut self) {
        if let Some(run) = self.take_run() {
            self.open.nodes.push(run);
        }
    }

    #[inline]
    fn node(&mut self, node: Node) {
        self.end_run();
        self.open.nodes.push(node);
    }

    /// What `fill` emits as a block of its own, and what it returns.
    #[inline(always)]
    fn block_with<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        self.end_run();
        let base = self.open.nodes.len();
        let result = fill(self);
        (self.close_block(base), result)
    }

    /// Makes a block of the open nodes from `base` on. Most blocks are one run, which never has to be among those.
    #[inline]
    fn close_block(&mut self, base: usize) -> Block {
        let first = self.out.nodes.len();
        List::take(&mut self.out.nodes, &mut self.open.nodes, base);
        if let Some(run) = self.take_run() {
            self.out.nodes.alloc(run);
        }
        List::new(first..self.out.nodes.len())
    }

    #[inline]
    fn block(&mut self, fill: impl FnOnce(&mut Self)) -> Block {
        self.block_with(fill).0
    }

    fn require(&mut self, need: Need, name: Symbol, pos: Pos) {
        self.requirements.list.push(Requirement { need, name, pos });
    }

    // Regions.

    #[inline]
    fn tick(&mut self) -> Tick {
        self.open.clock.0 += 1;
        self.open.clock
    }

    #[inline]
    fn open_region(&mut self) -> OpenRegion {
        OpenRegion { start: self.tick(), first_written: self.open.written.len() }
    }

    /// Reduces the writes since the region's start to its outer variables, once each. They stay on the
    /// stack as writes of the enclosing region.
    #[inline]
    fn close_region(&mut self, OpenRegion { start, first_written }: OpenRegion) -> Region {
        let end = self.tick();
        let written = &mut self.open.written;
        let mut kept = first_written;
        for index in first_written..written.len() {
            let binding = written[index];
            let usage = &mut self.out.usage[binding];
            written[kept] = binding;
            kept += usize::from((usage.declared < start) & (usage.listed != end));
            usage.listed = end;
        }
        written.truncate(kept);
        Region { assigned: List::collect(&mut self.out.assigned, written[first_written..].iter().copied()), start, end }
    }

    /// Emits an `If`. `arms` adds its arms with [`Self::arm`] and gives the block for when none holds.
    #[inline]
    fn conditional(&mut self, arms: impl FnOnce(&mut Self) -> Block) {
        let region = self.open_region();
        let base = self.open.arms.len();
        let otherwise = arms(self);
        let arms = List::take(&mut self.out.arms, &mut self.open.arms, base);
        let region = self.close_region(region);
        let id = self.out.ifs.alloc(If { arms, otherwise, region });
        self.node(Node::If(id));
    }

    #[inline]
    fn arm(&mut self, condition: Condition, body: impl FnOnce(&mut Self)) {
        let body = self.block(body);
        self.open.arms.push(Arm { condition, body });
    }

    /// Emits an `If` of one arm.
    fn when(&mut self, condition: impl FnOnce(&mut Self) -> Condition, body: impl FnOnce(&mut Self)) {
        self.conditional(|builder| {
            let condition = condition(builder);
            builder.arm(condition, body);
            List::EMPTY
        });
    }

    /// The condition that one instruction's result is true.
    fn holds(&mut self, op: Op, operands: Operands, pos: Pos) -> Condition {
        let (setup, value) = self.block_with(|builder| builder.emit(op, operands, pos));
        Condition::test(setup, value, pos)
    }

    // Variables.

    /// The variable that a declaration names.
    #[inline]
    fn variable(&self, name: NameId) -> BindingId {
        self.bindings.of(name).expect("a declaration makes a variable")
    }

    #[inline]
    fn is_pinned(&self, binding: BindingId) -> bool {
        self.out.usage[binding].flags.contains(BindingFlags::PINNED)
    }

    /// Makes a variable live in a slot.
    fn pin(&mut self, binding: BindingId) {
        self.bindings.pin(binding);
        self.out.usage[binding].flags = self.bindings[binding].flags;
    }

    /// A nameless variable with a first value.
    fn temporary(&mut self, value: impl Into<Operand>, pos: Pos) -> BindingId {
        let flags = BindingFlags::REASSIGNED;
        let binding = self.bindings.add(Binding { name: known::EMPTY, pos, flags });
        self.out.usage.push(Usage { flags, ..Usage::UNUSED });
        self.initialise(binding, value.into(), pos);
        binding
    }

    #[inline]
    fn read(&mut self, binding: BindingId, pos: Pos) -> Operand {
        self.read_at(binding, |_| pos)
    }

    /// The same, where the position takes a look-up that few reads need.
    #[inline(always)]
    fn read_at(&mut self, binding: BindingId, pos: impl FnOnce(&Self) -> Pos) -> Operand {
        let usage = &mut self.out.usage[binding];
        usage.last_read = self.open.clock;
        usage.reads += 1;
        if usage.flags.intersects(BindingFlags::PINNED | BindingFlags::VOLATILE) {
            return self.read_now(binding, pos(self));
        }
        binding.into()
    }

    /// Reads a variable into a value, which later assignments cannot change.
    #[cold]
    #[inline(never)]
    fn read_now(&mut self, binding: BindingId, pos: Pos) -> Operand {
        if self.is_pinned(binding) {
            self.emit(Op::LoadSlot(SlotId::of(binding)), Operands::NONE, pos)
        } else {
            self.emit(Op::Copy, Operands::one(binding.into()), pos)
        }
    }

    #[inline]
    fn declare(&mut self, binding: BindingId, value: Operand, pos: Pos) {
        self.number(binding);
        self.initialise(binding, value, pos);
    }

    #[inline(always)]
    fn initialise(&mut self, binding: BindingId, value: Operand, pos: Pos) {
        if self.is_pinned(binding) {
            self.store_pinned(binding, value, pos);
        } else {
            self.store(binding, value, pos);
        }
        let usage = &mut self.out.usage[binding];
        usage.declared = self.open.clock;
        usage.initial = value.as_constant();
        usage.declared_by = Some(nth(self.out.insts.len() - 1));
    }

    #[inline(always)]
    fn assign(&mut self, binding: BindingId, value: impl Into<Operand>, pos: Pos) {
        if self.is_pinned(binding) {
            return self.store_pinned(binding, value.into(), pos);
        }
        self.open.written.push(binding);
        self.store(binding, value.into(), pos);
    }

    /// Gives a value to a variable that is not pinned. The instruction that has just made the value can do that.
    #[inline(always)]
    fn store(&mut self, binding: BindingId, value: Operand, pos: Pos) {
        if self.may_be_container(value) {
            self.mark_holder(binding);
        }
        let next = self.out.sites.len();
        if self.run_start < next
            && value == ValueId(next as u32 - 1).into()
            && let Site { target: target @ None, .. } = &mut self.out.sites[next - 1]
        {
            *target = Some(binding);
        } else {
            self.out.push(Op::Copy, Operands::one(value), Some(binding), pos);
        }
    }
}
