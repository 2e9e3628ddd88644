//! The hot loop. It runs the common case of each instruction, and stops at the first that needs more.
//!
//! A fast path gives the place of the next instruction, or `None` if it declines, and then it has had no effect.
//! The heap does not grow in here: an allocation that the free lists cannot serve is declined too.
//!
//! # Safety
//! Every unsafe function of this module has the same contract, which is called *the loop's*: `at` is the place of a
//! verified instruction and of its frame, and the registers, sources and labels that are passed are that
//! instruction's.

#![allow(unsafe_code, reason = "see `registers`")]

mod arithmetic;
mod calls;
mod objects;
mod observing;
mod scanning;

use std::convert::Infallible;
use std::ops::Range;
use std::ptr::NonNull;

use super::cache::MemberCache;
use super::measures::Work;
use super::registers::Place;
use super::stack::{Frame, Handler};
use super::thread::Thread;
use crate::base::{BinaryOp, CompareOp, index_of};
use crate::link::Kind;
use crate::runtime::{HeapVec, Host, Runtime, Signals, Val, admits, equal, operators, quick};
use crate::vm::bytecode::{Code, Instr, Label, Reg};

struct HotLoop<'a> {
    runtime: &'a Runtime,
    host: &'a dyn Host,
    code: &'a Code,
    members: &'a MemberCache,
    frames: &'a mut HeapVec<Frame>,
    handlers: &'a mut HeapVec<Handler>,
    first_instr: NonNull<Instr>,
    stack: Range<NonNull<Val>>,
    /// How many frames there may be, by the limit and without allocating.
    frame_room: usize,
    signals: &'a Signals,
    work: &'a Work,
}

/// Runs from the thread's instruction, and gives the first that it cannot finish, at which it leaves the thread.
#[inline(never)]
pub(super) fn run(thread: &mut Thread, runtime: &Runtime, host: &dyn Host) -> usize {
    let Thread { code, stack, members, measures, .. } = thread;
    let first_instr = NonNull::from(code.instrs()).cast();
    let registers = NonNull::from(&mut stack.registers[..]);
    let frame_room = stack.frames_allowed(runtime.call_depth.get()).min(stack.frames.capacity());
    let frames = &mut stack.frames;
    let handlers = &mut stack.handlers;
    let signals = &*runtime.meter.signals;
    runtime.heap.allow_growth(false);
    // SAFETY: the thread stands at a verified instruction whose frame is in the stack, and each step keeps that so.
    unsafe {
        let start = registers.cast::<Val>();
        let registers = start..start.add(registers.len());
        let mut state = HotLoop {
            runtime,
            host,
            code,
            members,
            frames,
            handlers,
            first_instr,
            stack: registers,
            frame_room,
            signals,
            work: &measures.work,
        };
        let mut at = Place { pc: first_instr.add(stack.pc), frame: start.add(stack.base) };
        state.advance(&mut at);
        (stack.pc, stack.base) = (at.pc.offset_from_unsigned(first_instr), at.frame.offset_from_unsigned(start));
    }
    runtime.heap.allow_growth(true);
    stack.is_swept = false;
    stack.pc
}

/// Marks `None` as the unlikely case.
#[inline(always)]
fn likely<T>(value: Option<T>) -> Option<T> {
    if value.is_none() {
        std::hint::cold_path();
    }
    value
}

impl HotLoop<'_> {
    /// Moves `place` on until an instruction declines. Each arm leaves by its own `?`, which the compiler folds away.
    ///
    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    unsafe fn advance(&mut self, place: &mut Place) -> Option<Infallible> {
        use {BinaryOp::*, CompareOp::*};
        let runtime = self.runtime;
        loop {
            let at = *place;
            // SAFETY: every operand is the instruction's own, and each result is computed before a register is written.
            unsafe {
                *place = match *at.pc.as_ref() {
                    Instr::Move { dst, src } => at.give(dst, at.get(src).clone()),
                    Instr::Load { dst, ref value } => at.give(dst, value.clone()),
                    Instr::Release { first, last } => {
                        for index in first.0.index()..=last.0.index() {
                            at.register(Reg::new(index)).set(Val::NULL);
                        }
                        at.next()
                    }

                    Instr::Add { dst, left, right } => self.add(at, dst, at.get(left), at.get(right))?,
                    Instr::Sub { dst, left, right } => arithmetic::numbers(at, Sub, dst, at.get(left), at.get(right))?,
                    Instr::Mul { dst, left, right } => arithmetic::numbers(at, Mul, dst, at.get(left), at.get(right))?,
                    Instr::Div { dst, left, right } => arithmetic::numbers(at, Div, dst, at.get(left), at.get(right))?,
                    Instr::Rem { dst, left, right } => arithmetic::numbers(at, Rem, dst, at.get(left), at.get(right))?,
                    Instr::Bits { op, dst, left, right } => {
                        arithmetic::numbers(at, op, dst, at.get(left), at.get(right))?
                    }
                    Instr::AddK { dst, left, ref right } => self.add(at, dst, at.get(left), right)?,
                    Instr::SubK { dst, left, ref right } => arithmetic::numbers(at, Sub, dst, at.get(left), right)?,
                    Instr::MulK { dst, left, ref right } => arithmetic::numbers(at, Mul, dst, at.get(left), right)?,
                    Instr::DivK { dst, left, ref right } => arithmetic::numbers(at, Div, dst, at.get(left), right)?,
                    Instr::RemK { dst, left, ref right } => arithmetic::numbers(at, Rem, dst, at.get(left), right)?,
                    Instr::BitsK { op, dst, left, ref right } => arithmetic::numbers(at, op, dst, at.get(left), right)?,
                    Instr::Unary { op, dst, src } => at.give(dst, likely(operators::unary(op, at.get(src)))?),
                    Instr::Compare { op, dst, left, right } => {
                        at.give(dst, self.compare(op, at.get(left), at.get(right))?.into())
                    }

                    Instr::Jump { to } => self.jump(at, to)?,
                    Instr::If { when, src, to } => {
                        self.branch(at, likely(operators::truth(at.get(src)))? == when, to)?
                    }
                    Instr::IfEq { when, left, right, to } => {
                        self.branch(at, equal(runtime, at.get(left), at.get(right)).ok()? == when, to)?
                    }
                    Instr::IfEqK { when, left, ref right, to } => {
                        self.branch(at, equal(runtime, at.get(left), right).ok()? == when, to)?
                    }
                    Instr::IfLt { when, left, right, to } => {
                        self.branch(at, self.compare(Lt, at.get(left), at.get(right))? == when, to)?
                    }
                    Instr::IfLe { when, left, right, to } => {
                        self.branch(at, self.compare(Le, at.get(left), at.get(right))? == when, to)?
                    }
                    Instr::IfLtK { when, left, ref right, to } => {
                        self.branch(at, self.compare(Lt, at.get(left), right)? == when, to)?
                    }
                    Instr::IfLeK { when, left, ref right, to } => {
                        self.branch(at, self.compare(Le, at.get(left), right)? == when, to)?
                    }
                    Instr::IfGtK { when, left, ref right, to } => {
                        self.branch(at, self.compare(Gt, at.get(left), right)? == when, to)?
                    }
                    Instr::IfGeK { when, left, ref right, to } => {
                        self.branch(at, self.compare(Ge, at.get(left), right)? == when, to)?
                    }
                    Instr::Repeat { inclusive, counter, step, limit, to } => {
                        self.repeat(at, counter, step, (at.get(limit), inclusive), to)?
                    }
                    Instr::RepeatK { inclusive, counter, step, ref limit, to } => {
                        self.repeat(at, counter, step, (limit, inclusive), to)?
                    }
                    Instr::Switch { src, first, ref to } => {
                        let case =
                            at.get(src).as_int().and_then(|value| to.get(value.wrapping_sub(first.into()) as usize));
                        case.map_or(Some(at.next()), |&to| self.jump(at, to))?
                    }
                    Instr::IfType { when, kind, src, of, to } => {
                        self.branch(at, self.is_type(at.get(src), of, kind)? == when, to)?
                    }
                    Instr::Is { kind, dst, src, of } => at.give(dst, self.is_type(at.get(src), of, kind)?.into()),
                    Instr::CheckBound { src } => likely(at.get(src).is(Kind::Int).then(|| at.next()))?,

                    Instr::Call { with_me, dst, function, top, ref args } => self.enter(
                        at,
                        index_of(function),
                        (dst, top),
                        usize::from(!with_me),
                        args.iter().map(|arg| at.read(arg)),
                    )?,
                    Instr::CallMethod { dst, name, top, ref args } => self.call_method(at, (dst, top), name, args)?,
                    Instr::CallValue { dst, top, ref args } => {
                        let function = likely(at.read(args.first()?).function())?;
                        self.enter(at, index_of(function), (dst, top), 0, args.iter().map(|arg| at.read(arg)))?
                    }
                    Instr::CallBuiltin { builtin, dst, ref args } => {
                        self.call_builtin(at, dst, builtin, args.iter().map(move |arg| at.read(arg)))?
                    }
                    Instr::Return { src } => self.leave(at.register(src).replace(Val::NULL))?,
                    Instr::ReturnK { ref value } => self.leave(value.clone())?,
                    Instr::Rare { .. } | Instr::Halt {} => return None,

                    Instr::Step {} => likely(runtime.meter.spend(1).ok()).map(|()| at.next())?,
                    Instr::Poll {} => self.may_go_on().map(|()| at.next())?,
                    Instr::Count { function, instructions } => {
                        self.work.count(function, instructions, &runtime.meter);
                        at.next()
                    }
                    Instr::Tick { ref left, .. } => {
                        left.set(left.get().checked_sub(1)?);
                        at.next()
                    }
                    Instr::Observe { ref site } => self.observe(at, site),
                    Instr::Try { handler } => self.protect(at, handler)?,
                    Instr::EndTry {} => {
                        self.handlers.pop();
                        at.next()
                    }
                    Instr::Rethrow { src, .. } => (!at.get(src).is(Kind::Failure)).then(|| at.next())?,

                    Instr::Length { dst, name, receiver } => {
                        self.or_method(at, quick::length(at.get(receiver)), dst, name, [receiver])?
                    }
                    Instr::Get { dst, name, receiver, key } => {
                        self.or_method(at, quick::get(at.get(receiver), at.get(key)), dst, name, [receiver, key])?
                    }
                    Instr::Set { dst, name, receiver, key, src } => {
                        let result = quick::set(at.get(receiver), at.get(key), at.get(src));
                        self.or_method(at, result, dst, name, [receiver, key, src])?
                    }
                    Instr::Has { dst, name, receiver, key } => {
                        self.or_method(at, quick::has(at.get(receiver), at.get(key)), dst, name, [receiver, key])?
                    }
                    Instr::Push { dst, name, receiver, src } => self.or_method(
                        at,
                        quick::push(runtime, at.get(receiver), at.get(src)),
                        dst,
                        name,
                        [receiver, src],
                    )?,
                    Instr::Pop { dst, name, receiver } => {
                        self.or_method(at, quick::pop(at.get(receiver)), dst, name, [receiver])?
                    }
                    Instr::Substring { dst, name, receiver, from, to } => {
                        let result = quick::substring(runtime, at.get(receiver), at.get(from), at.get(to));
                        self.or_method(at, result, dst, name, [receiver, from, to])?
                    }
                    Instr::IndexOf { dst, name, receiver, needle } => {
                        let result = quick::index_of(runtime, at.get(receiver), at.get(needle));
                        self.or_method(at, result, dst, name, [receiver, needle])?
                    }
                    Instr::CharAt { dst, name, receiver, at: index } => {
                        self.or_method(at, quick::char(at.get(receiver), at.get(index)), dst, name, [receiver, index])?
                    }
                    Instr::Char { dst, text, at: index, over } => {
                        at.shortcut(dst, likely(quick::char(at.get(text), at.get(index))), over)
                    }
                    Instr::Element { dst, array, at: index, over, offset } => {
                        at.shortcut(dst, likely(quick::element(at.get(array), at.get(index), offset)), over)
                    }

                    Instr::GetField { dst, name, object, ref cache } => self.get_field(at, dst, name, object, cache)?,
                    Instr::SetField { name, object, src, ref cache } => self.set_field(at, name, object, src, cache)?,
                    Instr::Admit { rule, src, .. } => likely(admits(rule, at.get(src)).then(|| at.next()))?,
                    Instr::InitField { object, slot, src, .. } => {
                        at.get(object).as_object()?.slots().get(slot as usize)?.set(at.get(src).clone());
                        at.next()
                    }
                    Instr::Make { dst, class, ref fields } => {
                        let made = runtime.instantiate(class, move |slot| Some(at.read(fields.get(slot)?).clone()));
                        at.give(dst, likely(made.ok())?)
                    }
                    Instr::With { dst, record, ref fields } => self.with(at, dst, record, fields)?,
                    Instr::MakeArray { dst, ref elements } => {
                        let made = runtime.heap.array(elements.iter().map(move |source| at.read(source).clone()));
                        at.give(dst, likely(made.ok())?)
                    }
                    Instr::MakeMap { dst, ref entries } => {
                        let entries =
                            entries.as_chunks().0.iter().map(move |[key, value]| (at.read(key), at.read(value)));
                        at.give(dst, likely(quick::map(runtime, entries))?)
                    }
                    Instr::MakeClosure { dst, function, ref captures } => {
                        let capture = move |index| at.read(&captures[index]).clone();
                        let made = runtime.heap.object(
                            Kind::Function,
                            index_of(function) as u32,
                            captures.len() as u32,
                            capture,
                        );
                        at.give(dst, likely(made.ok())?)
                    }
                    Instr::Capture { dst, closure, index } => {
                        at.give(dst, at.get(closure).as_function()?.slots().get(index as usize)?.get())
                    }
                    Instr::Payload { dst, src, index } => at.give(dst, likely(operators::payload(at.get(src), index))?),

                    Instr::Probe { probe, dst, ref args } => {
                        at.give(dst, self.probe(at, probe, args).unwrap_or_default())
                    }
                    Instr::IfProbe { probe, yes, no, ref args } => {
                        self.choose(at, self.probe(at, probe, args).and_then(|result| result.as_bool()), yes, no)?
                    }
                    Instr::IfChar { text, ref table, yes, no } => {
                        self.choose(at, scanning::look_up(at, text, table).map(|result| result != 0), yes, no)?
                    }
                    Instr::FindChar { dst, text, ref table, found } => scanning::find_char(at, dst, text, table, found),
                    Instr::SkipSet { dst, position, limit, text, ref table } => {
                        self.skip_set(at, dst, [position, limit, text], table)
                    }
                };
            }
        }
    }

    /// Every loop passes here, so this is where a signal is noticed.
    ///
    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    unsafe fn jump(&self, at: Place, to: Label) -> Option<Place> {
        // SAFETY: the label is the instruction's.
        self.may_go_on().map(|()| unsafe { at.target(to) })
    }

    #[inline(always)]
    fn may_go_on(&self) -> Option<()> {
        if self.signals.any() {
            std::hint::cold_path();
            return None;
        }
        Some(())
    }

    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    unsafe fn branch(&self, at: Place, is_taken: bool, to: Label) -> Option<Place> {
        // SAFETY: a conditional jump falls through, and the label is its own.
        unsafe { if is_taken { self.jump(at, to) } else { Some(at.next()) } }
    }

    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    unsafe fn protect(&mut self, at: Place, handler: Label) -> Option<Place> {
        // SAFETY: both pointers are within what they are measured from.
        unsafe {
            let pc = at.target(handler).pc.offset_from_unsigned(self.first_instr);
            let base = at.frame.offset_from_unsigned(self.stack.start);
            self.handlers.push(Handler { pc, base, depth: self.frames.len() }).ok()?;
            Some(at.next())
        }
    }
}
