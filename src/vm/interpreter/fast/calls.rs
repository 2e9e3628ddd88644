//! The fast paths of calls and returns.

use std::mem::ManuallyDrop;

use super::{HotLoop, likely};
use crate::base::{Symbol, index_of};
use crate::link::Builtin;
use crate::runtime::Val;
use crate::vm::bytecode::{Dst, Reg, RegOrConst, Top};
use crate::vm::interpreter::cache::{Answer, Query};
use crate::vm::interpreter::registers::Place;
use crate::vm::interpreter::stack::Frame;

/// The most operands of a built-in that is called from the hot loop.
const MAX_OPERANDS: usize = 3;

impl HotLoop<'_> {
    /// Starts a call, whose parameters from `first` on are copies of `args`.
    ///
    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn enter<'v>(
        &mut self,
        at: Place,
        function: usize,
        (dst, top): (Dst, Top),
        first: usize,
        args: impl ExactSizeIterator<Item = &'v Val>,
    ) -> Option<Place> {
        let entry = *likely(self.code.entries().get(function))?;
        // SAFETY: the callee's frame is checked to fit the stack, and it has room for its parameters.
        unsafe {
            let callee = at.frame.byte_add(top.0.bytes());
            let fits = callee.addr().get() + entry.top.0.bytes() <= self.stack.end.addr().get();
            if !fits || self.frames.len() >= self.frame_room || first + args.len() != entry.params as usize {
                std::hint::cold_path();
                return None;
            }
            self.may_go_on()?;
            for (index, arg) in args.enumerate() {
                callee.add(first + index).as_mut().set(arg.clone());
            }
            let resume = at.pc.offset_from_unsigned(self.first_instr) as u32 + 1;
            let base = Reg::new(at.frame.offset_from_unsigned(self.stack.start));
            self.frames.push_unchecked(Frame { resume, base, dst, is_swept: false });
            Some(Place { pc: self.first_instr.add(entry.pc as usize), frame: callee })
        }
    }

    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn leave(&mut self, result: Val) -> Option<Place> {
        let Frame { resume, base, dst, .. } = likely(self.frames.pop())?;
        // SAFETY: a frame's record holds a place in its caller, and a register that lies in the stack.
        unsafe {
            let caller =
                Place { pc: self.first_instr.add(resume as usize), frame: self.stack.start.byte_add(base.bytes()) };
            caller.register(dst.0).set(result);
            Some(caller)
        }
    }

    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn call_method(
        &mut self,
        at: Place,
        result: (Dst, Top),
        name: Symbol,
        args: &[RegOrConst],
    ) -> Option<Place> {
        // SAFETY: as the caller vouches.
        unsafe {
            let values = args.iter().map(move |arg| at.read(arg));
            if let Some(object) = at.read(args.first()?).as_object()
                && let Answer::Function(function) = self.members.get(object.shape().get(), Query::Call(name))
            {
                return self.enter(at, index_of(function), result, 0, values);
            }
            self.call_any_method(at, result.0, name, values)
        }
    }

    /// Gives the result of a built-in's common case, or else calls whatever method the receiver has under its name.
    ///
    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn or_method<const N: usize>(
        &mut self,
        at: Place,
        result: Option<Val>,
        dst: Dst,
        name: Symbol,
        args: [Reg; N],
    ) -> Option<Place> {
        // SAFETY: as the caller vouches.
        unsafe {
            match likely(result) {
                Some(result) => Some(at.give(dst, result)),
                None => self.call_with_registers(at, dst, name, &args),
            }
        }
    }

    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    unsafe fn call_with_registers(&mut self, at: Place, dst: Dst, name: Symbol, args: &[Reg]) -> Option<Place> {
        // SAFETY: as the caller vouches.
        unsafe { self.call_any_method(at, dst, name, args.iter().map(move |&arg| at.get(arg))) }
    }

    /// # Safety
    /// The loop's contract.
    #[inline(never)]
    unsafe fn call_any_method<'v>(
        &mut self,
        at: Place,
        dst: Dst,
        name: Symbol,
        args: impl ExactSizeIterator<Item = &'v Val> + Clone,
    ) -> Option<Place> {
        let receiver = args.clone().next()?;
        let Some(object) = receiver.as_object() else {
            let Answer::Builtin(builtin) = self.members.get(receiver.kind() as u32, Query::Builtin(name)) else {
                return None;
            };
            if !builtin.signature().arity.contains(&(args.len() - 1)) {
                return None;
            }
            // SAFETY: as the caller vouches.
            return unsafe { self.call_builtin(at, dst, builtin, args) };
        };
        let part = |slot: usize| Some(object.slots().get(slot)?.get());
        let (receiver, function) = match self.members.get(object.shape().get(), Query::Call(name)) {
            Answer::Function(function) => {
                // SAFETY: as the caller vouches.
                return unsafe { self.enter(at, index_of(function), (dst, self.top(at)), 0, args) };
            }
            Answer::Slot(slot, _) => {
                part(slot as usize).and_then(|closure| Some((closure.clone(), closure.function()?)))?
            }
            Answer::Delegate(slot, method) => {
                let part = part(slot.into())?;
                let Answer::Function(function) = self.members.get(part.as_object()?.shape().get(), Query::Call(method))
                else {
                    return None;
                };
                (part, function)
            }
            _ => return None,
        };
        let args = args.enumerate().map(|(index, arg)| if index == 0 { &receiver } else { arg });
        // SAFETY: as the caller vouches.
        unsafe { self.enter(at, index_of(function), (dst, self.top(at)), 0, args) }
    }

    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn top(&self, at: Place) -> Top {
        // SAFETY: the instruction is one of the code's.
        self.code.origin(unsafe { at.pc.offset_from_unsigned(self.first_instr) }).top
    }

    /// # Safety
    /// The loop's contract.
    #[inline(never)]
    pub(super) unsafe fn call_builtin<'v>(
        &self,
        at: Place,
        dst: Dst,
        builtin: Builtin,
        args: impl ExactSizeIterator<Item = &'v Val>,
    ) -> Option<Place> {
        let count = args.len();
        if count > MAX_OPERANDS || !builtin.may_be_retried() {
            return None;
        }
        let mut borrowed = ManuallyDrop::new([Val::NULL; MAX_OPERANDS]);
        for (place, arg) in borrowed.iter_mut().zip(args) {
            // SAFETY: the copy is never dropped, and the original stays in its place until the call has returned.
            unsafe { std::ptr::write(place, arg.alias()) };
        }
        let result = self.runtime.attempt(self.host, |cx| cx.call_builtin(builtin, &borrowed[..count]))?;
        // SAFETY: as the caller vouches.
        Some(unsafe { at.give(dst, result) })
    }
}
