//! Translates bytecode to a graph, specialised by its feedback and with small callees inlined.
//!
//! It runs the bytecode on SSA values in the place of real ones. Code that has never run becomes an exit.

mod calls;
mod control;
mod flow;
mod guards;
mod instrs;
mod library;
mod members;
mod operators;
mod paths;
mod positions;

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

pub(crate) use calls::MAX_INLINE_DEPTH;
pub(crate) use flow::{Flow, MAX_REGISTERS};
use rustc_hash::FxHashMap;

use super::ir::{BlockId, Cause, Graph, Inst, Op, Type, Value};
use crate::base::index_of;
use crate::link::{FunctionId, Kind};
use crate::runtime::{Position, Runtime, State, Types, Val};
use crate::syntax::BoxKind;
use crate::vm::FrameLayout;
use crate::vm::bytecode::{Code, Header, Observed, Reg, Site};

/// The most instructions and operands, those of snapshots included. Allocating registers takes more than linear time.
const MAX_GRAPH_SIZE: usize = 40_000;

/// What is compiled as one piece: a function, or one loop of it, which exits where the loop ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Unit {
    pub function: FunctionId,
    pub header: Header,
}

/// What the builder may rely on.
#[derive(Clone, Copy)]
pub(crate) struct Facts<'a> {
    pub runtime: &'a Runtime,
    pub code: &'a Code,
    /// Whether the program calls `fini`.
    pub states_change: bool,
    /// If not, the feedback only picks the fast paths, and no guess leads to an exit.
    pub trusts_feedback: bool,
    /// The number for the first of the unit's positions, if it is to have any.
    pub first_position: Option<Position>,
}

/// The values of a graph's constants that are on the heap, or are strings. They must be kept for as long as its code.
pub(crate) type Literals = FxHashMap<Value, Val>;

pub(crate) struct Built {
    pub graph: Graph,
    pub literals: Literals,
    /// The registers whose values are the unit's arguments.
    pub arguments: Vec<Reg>,
    /// For each position, the instructions that its inlined calls are at.
    pub positions: Vec<Vec<usize>>,
}

/// `None` if the unit has to stay in the interpreter.
pub(crate) fn build(facts: Facts, unit: Unit) -> Option<Built> {
    let flow = Rc::new(Flow::of(facts.code, unit.function)?);
    let body = facts.code.observed(unit.function)?;
    let start = body.tick(unit.header)?;
    let region = if unit.header == Header::ENTRY { body.range() } else { flow.loop_at(start)? };
    let mut graph = Graph::default();
    graph.states_change = facts.states_change;
    let block = graph.add_block(false);
    let null = graph.plain(Val::NULL);
    let mut builder = Builder {
        facts,
        graph,
        literals: Literals::default(),
        flows: FxHashMap::default(),
        frame: Frame::new(facts.code, unit.function, flow, region, null)?,
        callers: Vec::new(),
        block,
        is_reachable: true,
        checkpoint: None,
        misses: None,
        inlined_size: 0,
        positions: Positions::default(),
    };
    let arguments = builder.take_arguments(unit.header);
    builder.run_frame();
    let size: usize = builder.graph.insts.values().map(|inst| 1 + inst.args.len()).sum();
    (size <= MAX_GRAPH_SIZE).then_some(Built {
        graph: builder.graph,
        literals: builder.literals,
        positions: builder.positions.calls,
        arguments,
    })
}

struct Builder<'a> {
    facts: Facts<'a>,
    graph: Graph,
    literals: Literals,
    flows: FxHashMap<FunctionId, Option<Rc<Flow>>>,
    frame: Frame<'a>,
    /// The frames that wait for the one being inlined, with the values of their registers.
    callers: Vec<(FrameLayout, Vec<Value>)>,
    /// Where instructions go.
    block: BlockId,
    is_reachable: bool,
    /// A snapshot since which nothing has had an effect. Guards exit to it, and the interpreter does the rest again.
    checkpoint: Option<Value>,
    /// While another way to do the instruction is left, guards branch to that. These are their branches so far.
    misses: Option<Vec<Path>>,
    inlined_size: usize,
    positions: Positions,
}

/// One call of a function, as it is being translated.
struct Frame<'a> {
    function: FunctionId,
    body: Observed<'a>,
    flow: Rc<Flow>,
    /// The instructions that belong to the unit.
    region: Range<usize>,
    /// The `Observe` of the instruction at hand, or a `Tick`.
    pc: usize,
    registers: Vec<Value>,
    /// How often the unit gets somewhere, for each count of the feedback there.
    weight: f32,
    is_cold: bool,
    /// The paths to blocks that have yet to be translated.
    waiting: BTreeMap<usize, Vec<Path>>,
    /// The block of each loop, and the registers that its parameters are for.
    headers: FxHashMap<usize, (BlockId, Vec<Reg>)>,
    returns: Vec<Path>,
}

impl<'a> Frame<'a> {
    fn new(code: &'a Code, function: FunctionId, flow: Rc<Flow>, region: Range<usize>, null: Value) -> Option<Self> {
        let body = code.observed(function)?;
        Some(Self {
            function,
            body,
            flow,
            pc: region.start,
            registers: vec![null; body.entry().top.0.index()],
            weight: 1.0 / code.count(region.start).max(1) as f32,
            region,
            is_cold: false,
            waiting: BTreeMap::new(),
            headers: FxHashMap::default(),
            returns: Vec::new(),
        })
    }

    /// The instruction at hand itself.
    fn instr_pc(&self) -> usize {
        self.pc + 1
    }

    /// The `Observe` of the next instruction.
    fn next_pc(&self) -> usize {
        self.pc + 2
    }

    /// Whether it is one loop of a frame that the interpreter has started.
    fn is_loop(&self) -> bool {
        self.region != self.body.range()
    }
}

/// A block whose end is still open, and what it brings to the place where it goes.
struct Path {
    block: BlockId,
    checkpoint: Option<Value>,
    values: Vec<Value>,
}

/// The lines that have got a number for a CPU profile.
#[derive(Default)]
struct Positions {
    calls: Vec<Vec<usize>>,
    numbers: FxHashMap<(Vec<usize>, FunctionId, u32), Position>,
}

/// An operand, and the types that it has been seen to have.
#[derive(Clone, Copy)]
struct Arg {
    value: Value,
    seen: Types,
}

fn values(args: &[Arg]) -> Vec<Value> {
    args.iter().map(|arg| arg.value).collect()
}

impl<'a> Builder<'a> {
    fn take_arguments(&mut self, header: Header) -> Vec<Reg> {
        let start = self.frame.pc;
        let body = self.frame.body;
        let flow = self.frame.flow.clone();
        let registers: Vec<_> = match header {
            Header::ENTRY => (0..body.entry().params as usize).map(Reg::new).collect(),
            _ => body.live_after(start).collect(),
        };
        let mut taken = Vec::new();
        for register in registers {
            self.frame.registers[register.index()] = match flow.constant_in_loop(self.facts.code, start, register) {
                Some(constant) => self.constant(constant),
                None => {
                    taken.push(register);
                    self.emit(Op::Argument(taken.len() as u32 - 1), &[], Type::ANY)
                }
            };
        }
        // An exit to the `Tick` itself would lead straight back here.
        self.frame.pc += 1;
        self.guard_with(Op::CheckStack, &[], Type::NONE, Cause::Planned);
        // Code that takes samples looks at the signals when it returns.
        if header == Header::ENTRY && self.facts.first_position.is_none() {
            self.guard_with(Op::Poll, &[], Type::NONE, Cause::Planned);
        }
        taken.iter().for_each(|&register| self.speculate_on(register));
        (self.frame.pc, self.checkpoint) = (start, None);
        taken
    }

    /// The feedback on the instruction at hand.
    fn site(&self) -> &'a Site {
        self.facts.code.site(self.frame.instr_pc()).expect("an `Observe` stands before each instruction")
    }

    /// How often the instruction at hand runs, for each time that the unit starts.
    fn frequency(&self) -> f32 {
        self.site().count.get() as f32 * self.frame.weight
    }

    fn ty(&self, value: Value) -> Type {
        self.graph[value].ty
    }

    fn emit(&mut self, op: Op, args: &[Value], ty: impl Into<Type>) -> Value {
        let inst = Inst { position: self.position(), ..Inst::new(op, args, ty) };
        let value = self.graph.append(self.block, inst);
        if !op.writes().is_empty() {
            self.checkpoint = None;
        }
        value
    }

    fn int(&mut self, value: i64) -> Value {
        self.graph.plain(value)
    }

    fn null(&mut self) -> Value {
        self.graph.plain(Val::NULL)
    }

    fn constant(&mut self, literal: &Val) -> Value {
        // Compiled code is discarded when a static box stops being ready, and variants have no other state.
        let is_lasting = |id| matches!(self.facts.runtime.program().boxes[id].kind, BoxKind::Static | BoxKind::Variant);
        let object = literal.as_object().filter(|object| object.state() == State::Alive && is_lasting(object.class()));
        let shape = object.map(|object| index_of(object.class())).or(literal.function().map(index_of));
        let value = self.graph.constant(literal, shape.map(|shape| shape as u32));
        if literal.is_counted() || literal.kind() == Kind::String {
            self.literals.insert(value, literal.clone());
        }
        value
    }

    /// A value that feedback says nothing of.
    fn unseen(&self, value: Value) -> Arg {
        Arg { value, seen: self.ty(value).set }
    }
}
