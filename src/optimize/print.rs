//! A graph as text. Blocks and values are numbered in the order in which they are printed.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;

use super::Literals;
use super::ir::{BlockId, Cause, Cfg, End, Graph, Helper, Inst, Made, Op, Type, Value};
use crate::base::{nth, separated};
use crate::link::Kind;
use crate::runtime::{Runtime, Types, Val};
use crate::vm::bytecode::Operation;

pub(crate) fn print<'a>(graph: &'a Graph, literals: &'a Literals, runtime: &'a Runtime) -> impl Display + use<'a> {
    fmt::from_fn(move |f| {
        let cfg = Cfg::of(graph);
        let values = cfg.order.iter().flat_map(|&block| graph[block].params.iter().chain(&graph[block].insts));
        let has_name = |&&value: &&Value| graph[value].op.is_state() || !graph[value].ty.is_none();
        let numbers = values.filter(has_name).copied().zip(0..).collect();
        let printer = Printer { graph, literals, runtime, cfg: &cfg, numbers };
        cfg.order.iter().try_for_each(|&block| printer.block(f, block))
    })
}

struct Printer<'a> {
    graph: &'a Graph,
    literals: &'a Literals,
    runtime: &'a Runtime,
    cfg: &'a Cfg,
    numbers: FxHashMap<Value, usize>,
}

impl Printer<'_> {
    fn block(&self, f: &mut fmt::Formatter, id: BlockId) -> fmt::Result {
        let block = &self.graph[id];
        write!(f, "  b{}(", self.cfg.rank(id))?;
        separated(f, block.params.iter().map(|&param| self.definition(param)), ", ")?;
        writeln!(f, "):{}", if block.is_cold { " cold" } else { "" })?;
        block.insts.iter().try_for_each(|&value| self.inst(f, value))?;
        let target = |&block: &BlockId| format!("b{}", self.cfg.rank(block));
        match &block.end {
            End::Unreachable => Ok(()),
            End::Jump(next, args) => writeln!(f, "    jump {}({})", target(next), self.list(args)),
            End::Branch(condition, [yes, no]) => {
                writeln!(f, "    branch {}, {}, {}", self.value(*condition), target(yes), target(no))
            }
            End::Switch(index, table, targets) => {
                write!(f, "    switch {}, [", self.value(*index))?;
                separated(f, table.iter().map(|&entry| target(&targets[entry])), ", ")?;
                writeln!(f, "], {}", target(&targets[targets.len() - 1]))
            }
            End::Return(result) => writeln!(f, "    return {}", self.value(*result)),
        }
    }

    fn inst(&self, f: &mut fmt::Formatter, value: Value) -> fmt::Result {
        let Inst { op, args, exit, .. } = &self.graph[value];
        f.write_str("    ")?;
        if self.numbers.contains_key(&value) {
            write!(f, "{} = ", self.definition(value))?;
        }
        let callee = args.first().and_then(|&callee| self.graph.as_int(callee)).filter(|_| matches!(op, Op::Call(_)));
        let args = &args[usize::from(callee.is_some())..];
        match callee {
            Some(callee) => write!(f, "Call {}", self.runtime.program().function(nth(callee as usize)).name())?,
            None => self.op(f, *op)?,
        }
        if !args.is_empty() {
            write!(f, " {}", self.list(args))?;
        }
        if let Some((cause, snapshot)) = exit.as_ref().and_then(|exit| Some((exit.cause, exit.snapshot?))) {
            write!(f, " else {}{}", self.value(snapshot), if cause == Cause::Hoisted { ", hoisted" } else { "" })?;
        }
        writeln!(f)
    }

    fn op(&self, f: &mut fmt::Formatter, op: Op) -> fmt::Result {
        let program = self.runtime.program();
        match op {
            Op::Argument(index) => write!(f, "Argument #{index}"),
            Op::Check(_) => f.write_str("Check"),
            Op::Assume(_) => f.write_str("Assume"),
            Op::Is(ty) => write!(f, "Is {}", self.ty(ty)),
            Op::Snapshot(frames) => {
                f.write_str("Snapshot [")?;
                separated(
                    f,
                    self.graph.frames[frames].iter().map(|frame| program.function(frame.function).name()),
                    " > ",
                )?;
                f.write_str("]")
            }
            Op::Int(op) => write!(f, "Int {}", op.text()),
            Op::Float(op) => write!(f, "Float {}", op.text()),
            Op::OfFloat(op) => write!(f, "{op:?}"),
            Op::CompareInts(op) => write!(f, "Int {}", op.text()),
            Op::CompareFloats(op) => write!(f, "Float {}", op.text()),
            Op::CompareChars(op) => write!(f, "Char {}", op.text()),
            Op::Lookup(_) => f.write_str("Lookup"),
            Op::Load(field) => write!(f, "Load #{}", field.slot),
            Op::Store(field) => write!(f, "Store #{}", field.slot),
            Op::New(_) => f.write_str("New"),
            Op::Virtual(Made::Object(kind, shape)) => write!(f, "Virtual {}", self.ty(Type::shaped(kind, shape))),
            Op::Virtual(made) => write!(f, "Virtual {made:?}"),
            Op::Helper(Helper::Builtin(builtin)) => write!(f, "Helper {}", builtin.name()),
            Op::Helper(Helper::Binary(op)) => write!(f, "Helper {}", op.text()),
            Op::Helper(Helper::Compare(op)) => write!(f, "Helper {}", op.text()),
            Op::Helper(Helper::Skip(_)) => f.write_str("Helper skip"),
            Op::Call(_) => f.write_str("Call"),
            Op::Perform(site) => match &self.graph.sites[site].operation {
                Operation::CallMethod(name) | Operation::GetField(name) | Operation::SetField(name) => {
                    write!(f, "Perform .{}", self.runtime.name(*name))
                }
                Operation::CallBuiltin(builtin) => write!(f, "Perform {}", builtin.name()),
                Operation::Binary(op) => write!(f, "Perform {}", op.text()),
                _ => f.write_str("Perform"),
            },
            _ => write!(f, "{op:?}"),
        }
    }

    fn definition(&self, value: Value) -> String {
        match &self.graph[value] {
            inst if inst.op.is_state() => self.value(value),
            inst => format!("{}: {}", self.value(value), self.ty(inst.ty)),
        }
    }

    fn ty(&self, ty: Type) -> String {
        let program = self.runtime.program();
        match ty.shape.map(|shape| shape as usize) {
            Some(function) if ty.set == Types::FUNCTION => program.function(nth(function)).name().to_string(),
            Some(id) => program.box_name(nth(id)).to_owned(),
            None => ty.set.to_string(),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn value(&self, value: Value) -> String {
        let Inst { op, ty, .. } = self.graph[value];
        match (op, self.literals.get(&value)) {
            (_, Some(literal)) => self.runtime.literal(literal).to_string(),
            (Op::Constant(words), None) => {
                let plain = Val::plain(ty.set.kind().unwrap_or(Kind::Null), words.body);
                self.runtime.literal(&plain).to_string()
            }
            _ => {
                let number = self.numbers.get(&value).map_or("?".to_owned(), usize::to_string);
                format!("{}{number}", if op.is_state() { "s" } else { "v" })
            }
        }
    }
}
