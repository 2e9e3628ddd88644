//! Binds calls to their callees, and inlines those that are small or often called.

use std::rc::Rc;

use super::{Arg, Builder, Flow, Frame, values};
use crate::base::{CompareOp, Symbol, index_of, known, nth};
use crate::link::{BoxId, Builtin, FunctionId, Kind, Method};
use crate::optimize::ir::{CallSite, Cause, Exit, Op, SiteId, Type, Value};
use crate::runtime::Types;
use crate::vm::bytecode::{Operation, Reg, Shapes};
use crate::vm::{Answer, Query};

/// The most calls that are inlined within each other.
pub(crate) const MAX_INLINE_DEPTH: usize = 7;
/// A callee of this many instructions takes no more room than its call.
const TINY: usize = 10;
const MAX_INLINED_CALLEE: usize = 60;
const MAX_INLINED_IN_ALL: usize = 400;
/// How often a call must be made, for each start of the unit, for a callee to be inlined that is not tiny.
const OFTEN: f32 = 0.2;
/// With more callees than this, only those with a fair share of the calls and a tiny body get a case of their own.
const FEW_CALLEES: usize = 3;
const FAIR_SHARE: f32 = 0.15;

#[derive(Clone, Copy)]
enum Callee {
    Builtin(Kind, Builtin),
    /// A member of a box, with its share of the calls.
    Member(BoxId, Answer, f32),
    /// The method of whatever box the receiver is of.
    ByTable,
}

impl Builder<'_> {
    /// Leaves the instruction at hand to the runtime.
    pub(super) fn perform(&mut self, args: &[Arg]) -> Value {
        self.perform_as(self.instr().operation(), args)
    }

    pub(super) fn perform_as(&mut self, operation: Operation, args: &[Arg]) -> Value {
        let ty = match operation {
            Operation::Compare(_) | Operation::Truth | Operation::Is(_) => Types::BOOL,
            _ => Types::ANY,
        };
        self.emit_call(Op::Perform, operation, &values(args), ty)
    }

    fn emit_call(&mut self, op: fn(SiteId) -> Op, operation: Operation, args: &[Value], ty: Types) -> Value {
        let pc = self.frame.instr_pc();
        let is_protected = self.callers.iter().any(|(caller, _)| !caller.handlers.is_empty())
            || !self.frame.flow.handlers(self.facts.code, pc).is_empty();
        let snapshot = is_protected.then(|| self.snapshot(pc));
        let calls = self.callers.iter().map(|(caller, _)| caller.pc).chain([pc]).collect();
        let site = self.graph.sites.alloc(CallSite { calls, operation });
        let result = self.emit(op(site), args, ty);
        self.graph[result].exit = Some(Exit::new(Cause::Failure, snapshot));
        result
    }

    fn takes(&self, function: FunctionId, args: usize) -> bool {
        self.facts.runtime.program().function(function).arity() + 1 == args
    }

    pub(super) fn call_known(&mut self, function: FunctionId, with_me: bool, args: &[Arg]) -> Value {
        let runtime = self.facts.runtime;
        if !self.takes(function, args.len()) {
            return self.perform(args);
        }
        let mut receiver = None;
        if let Some(owner) = runtime.program().function(function).sole_receiver().filter(|_| !with_me) {
            let Ok(singleton) = runtime.singleton(owner) else { return self.perform(args) };
            receiver = Some((owner, self.constant(&singleton)));
        }
        self.usually(args, |builder| {
            if let Some((owner, singleton)) = receiver {
                builder.check_box(singleton, owner);
            }
            builder.call(function, &values(args), 1.0)
        })
    }

    pub(super) fn call_method(&mut self, name: Symbol, args: &[Arg]) -> Value {
        self.call_method_of(name, args, &self.site().shapes)
    }

    fn call_method_of(&mut self, name: Symbol, args: &[Arg], shapes: &Shapes) -> Value {
        let (callees, is_open) = self.callees(name, args, shapes);
        let emit = |builder: &mut Self, callee| {
            let mut args = args.to_vec();
            match callee {
                Callee::Builtin(kind, builtin) => {
                    args[0].value = builder.check(args[0].value, Types::of_kind(kind));
                    args[0].seen &= Types::of_kind(kind);
                    builder.builtin(builtin, &args)
                }
                Callee::Member(id, answer, share) => {
                    args[0].value = builder.check_box(args[0].value, id);
                    builder.call_member(id, name, answer, &mut args, share)
                }
                Callee::ByTable => builder.call_by_table(name, &mut args),
            }
        };
        let otherwise = |builder: &mut Self| builder.perform_as(Operation::CallMethod(name), args);
        self.cases(&callees, is_open, emit, otherwise)
    }

    /// The fast paths for the receivers that a call has had, and whether it has had others.
    fn callees(&mut self, name: Symbol, args: &[Arg], shapes: &Shapes) -> (Vec<Callee>, bool) {
        let runtime = self.facts.runtime;
        let (boxes, mut is_open) = self.boxes_seen(args[0], shapes);
        let mut callees = Vec::new();
        for kind in (args[0].seen - Types::OBJECT).kinds() {
            match runtime.builtin_method(kind, name).filter(|own| own.signature().arity.contains(&(args.len() - 1))) {
                Some(builtin) => callees.push(Callee::Builtin(kind, builtin)),
                None => is_open = true,
            }
        }
        if !args[0].seen.intersects(Types::OBJECT) {
            return (callees, is_open);
        }
        let mut needs_table = boxes.is_empty() || (shapes.has_more.get() && self.ty(args[0].value).shape.is_none());
        is_open |= needs_table;
        for &(id, share) in &boxes {
            match Query::Call(name).of_box(runtime, id) {
                Some(Answer::Function(function)) if !self.takes(function, args.len()) => is_open = true,
                Some(Answer::Function(function))
                    if boxes.len() > FEW_CALLEES
                        && self.has_tables()
                        && (share < FAIR_SHARE || self.flow(function).is_none_or(|flow| flow.warm_size > TINY)) =>
                {
                    needs_table = true;
                }
                Some(answer @ Answer::Function(_)) => callees.push(Callee::Member(id, answer, share)),
                // Only the first step to a part is followed, as a chain of parts may be a circle.
                Some(answer) if std::ptr::eq(shapes, &self.site().shapes) => {
                    callees.push(Callee::Member(id, answer, share))
                }
                _ => is_open = true,
            }
        }
        callees.extend((needs_table && self.has_tables()).then_some(Callee::ByTable));
        (callees, is_open)
    }

    fn call_member(&mut self, id: BoxId, name: Symbol, answer: Answer, args: &mut [Arg], share: f32) -> Value {
        let runtime = self.facts.runtime;
        let (field, slot) = match (answer, runtime.method(id, name)) {
            (Answer::Function(function), _) => return self.call(function, &values(args), share),
            (Answer::Delegate(slot, _), Some(Method::Delegate { field, .. })) => (field, slot.into()),
            (Answer::Slot(slot, _), _) if name != known::GET_INDEX && name != known::SET_INDEX => (name, slot),
            _ => return self.perform_as(Operation::CallMethod(name), args),
        };
        let holder = self.check_slot_of(id, args[0].value, slot);
        let part = self.load(holder, slot, Some(field));
        let shapes = &self.site().part_shapes;
        if let Answer::Delegate(_, method) = answer {
            args[0] = Arg { value: part, seen: Types::OBJECT };
            return self.call_method_of(method, args, shapes);
        }
        args[0] = Arg { value: self.check(part, Types::FUNCTION), seen: Types::FUNCTION };
        self.call_value(args, shapes)
    }

    fn call_by_table(&mut self, name: Symbol, args: &mut [Arg]) -> Value {
        let program = self.facts.runtime.program();
        let params = args.len();
        let entry = |answer| match answer {
            Some(Answer::Function(function)) if program.function(function).arity() + 1 == params => {
                index_of(function) as i32
            }
            _ => -1,
        };
        let table = self.table(Query::Call(name), entry).expect("the case was chosen for a program with tables");
        let (object, function) = self.look_up(args[0].value, table);
        args[0].value = object;
        let function = self.require_ints(function, function, CompareOp::Ge, 0);
        self.call_indirectly(function, &values(args))
    }

    pub(super) fn call_value(&mut self, args: &[Arg], shapes: &Shapes) -> Value {
        let known = self.ty(args[0].value).shape.filter(|_| self.ty(args[0].value).is_within(Types::FUNCTION));
        let seen = known.map_or_else(|| shapes.shares(), |function| vec![(function, 1.0)]);
        let functions = self.facts.runtime.program().functions.len();
        let mut cases: Vec<_> = (seen.iter().map(|&(function, share)| (nth(function as usize), share)))
            .filter(|&(function, _)| index_of(function) < functions && self.takes(function, args.len()))
            .filter(|&(_, share)| seen.len() <= FEW_CALLEES || share >= FAIR_SHARE)
            .map(Some)
            .collect();
        // The lambdas that a higher-order function gets change with its callers, so there is always a way for others.
        cases.push(None);
        let emit = |builder: &mut Self, case: Option<(FunctionId, f32)>| {
            let mut args = values(args);
            args[0] = builder.check(args[0], Types::FUNCTION);
            if let Some((function, share)) = case {
                args[0] = builder.check(args[0], Type::shaped(Kind::Function, index_of(function) as u32));
                return builder.call(function, &args, share);
            }
            let function = builder.emit(Op::Shape, &args[..1], Types::INT);
            let params = builder.emit(Op::Arity, &[function], Types::INT);
            let function = builder.require_ints(function, params, CompareOp::Eq, args.len() as i64);
            builder.call_indirectly(function, &args)
        };
        self.cases(&cases, false, emit, |builder| builder.perform_as(Operation::CallValue, args))
    }

    fn call_indirectly(&mut self, function: Value, args: &[Value]) -> Value {
        self.emit_call(Op::Call, Operation::CallValue, &[&[function], args].concat(), Types::ANY)
    }

    /// Calls a function that takes these arguments, on a share of the visits to the instruction at hand.
    pub(super) fn call(&mut self, function: FunctionId, args: &[Value], share: f32) -> Value {
        let frequency = self.frequency() * share;
        if let Some(frame) = self.frame_to_inline(function, args, frequency) {
            return self.inline(frame, args);
        }
        let function = self.int(index_of(function) as i64);
        self.call_indirectly(function, args)
    }

    fn flow(&mut self, function: FunctionId) -> Option<Rc<Flow>> {
        self.flows.entry(function).or_insert_with(|| Flow::of(self.facts.code, function).map(Rc::new)).clone()
    }
}

impl<'a> Builder<'a> {
    fn frame_to_inline(&mut self, function: FunctionId, args: &[Value], frequency: f32) -> Option<Frame<'a>> {
        let flow = self.flow(function)?;
        let body = self.facts.code.observed(function)?;
        let is_own = |other: &FunctionId| *other == function;
        let copies =
            self.callers.iter().map(|(caller, _)| caller.function).chain([self.frame.function]).filter(is_own).count();
        // A callee with a loop gains little, unless it calls a lambda that is known here.
        let passes_lambda =
            args[1..].iter().any(|&arg| self.ty(arg).set == Types::FUNCTION && self.ty(arg).shape.is_some());
        let largest = match (copies, flow.has_loops() && !passes_lambda) {
            _ if frequency < OFTEN && !passes_lambda => TINY,
            (0, false) => MAX_INLINED_CALLEE,
            (0, true) | (1, false) => MAX_INLINED_CALLEE / 3,
            _ => 0,
        };
        let room = if flow.warm_size <= TINY { 2 * MAX_INLINED_IN_ALL } else { MAX_INLINED_IN_ALL };
        let is_worth_it = flow.warm_size <= largest && self.inlined_size + flow.warm_size <= room && copies < 2;
        let has_run = self.facts.code.count(body.range().start) > 0;
        if !is_worth_it || !has_run || !self.facts.trusts_feedback || self.callers.len() == MAX_INLINE_DEPTH {
            return None;
        }
        self.inlined_size += flow.warm_size;
        let mut frame = Frame::new(self.facts.code, function, flow, body.range(), self.null())?;
        (frame.weight, frame.is_cold) = (frame.weight * frequency, self.graph[self.block].is_cold);
        Some(frame)
    }

    fn inline(&mut self, mut frame: Frame<'a>, args: &[Value]) -> Value {
        frame.registers[..args.len()].copy_from_slice(args);
        self.callers.push(self.frame_at(self.frame.instr_pc(), self.instr().result().map(|dst| dst.0)));
        let caller = std::mem::replace(&mut self.frame, frame);
        let misses = self.misses.take();
        let start = self.frame.pc;
        self.frame.pc += 1;
        let body = self.frame.body;
        (0..args.len())
            .map(Reg::new)
            .filter(|&param| body.is_live_after(start, param))
            .for_each(|param| self.speculate_on(param));
        self.frame.pc = start;
        self.run_frame();
        let callee = std::mem::replace(&mut self.frame, caller);
        self.callers.pop();
        self.misses = misses;
        self.join_results(callee.returns)
    }
}
