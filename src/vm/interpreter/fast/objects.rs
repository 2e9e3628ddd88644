//! The fast paths of fields, type tests and `with`.

use super::{HotLoop, likely};
use crate::base::{Symbol, index_of};
use crate::link::{Kind, TypeId};
use crate::runtime::{Val, admits};
use crate::vm::bytecode::{Dst, FieldCache, Reg, RegOrConst};
use crate::vm::interpreter::cache::{Answer, Query};
use crate::vm::interpreter::registers::Place;

impl HotLoop<'_> {
    #[inline(always)]
    pub(super) fn is_type(&self, value: &Val, of: TypeId, kind: Option<Kind>) -> Option<bool> {
        let Some(object) = value.as_object() else { return Some(kind == Some(value.kind())) };
        if let Answer::Is(holds) = self.members.get(object.shape().get(), Query::Is(of)) {
            Some(holds)
        } else {
            likely(None)
        }
    }

    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn get_field(
        &mut self,
        at: Place,
        dst: Dst,
        name: Symbol,
        src: Reg,
        cache: &FieldCache,
    ) -> Option<Place> {
        // SAFETY: the field has been copied when the result is written.
        unsafe {
            let object = likely(at.get(src).as_object())?;
            let (shape, slot, _) = cache.0.get();
            if object.shape().get() == shape {
                return Some(at.give(dst, likely(object.slots().get(slot as usize))?.get()));
            }
            self.get_other_field(at, dst, name, src, cache)
        }
    }

    /// A property, or a field of another shape than the last.
    ///
    /// # Safety
    /// The loop's contract.
    #[inline(never)]
    unsafe fn get_other_field(
        &mut self,
        at: Place,
        dst: Dst,
        name: Symbol,
        src: Reg,
        cache: &FieldCache,
    ) -> Option<Place> {
        // SAFETY: as the caller vouches.
        unsafe {
            let (receiver, object) = (at.get(src), at.get(src).as_object()?);
            let value = match self.members.get(object.shape().get(), Query::Read(name)) {
                Answer::Slot(slot, rule) => {
                    cache.0.set((object.shape().get(), slot, rule));
                    object.slots().get(slot as usize)?.get()
                }
                Answer::Once(slot) => {
                    let [value, state] = object.slots().get(slot as usize..)?.first_chunk()?;
                    (state.get().as_bool() == Some(true)).then(|| value.get())?
                }
                Answer::Function(getter) => {
                    return self.enter(at, index_of(getter), (dst, self.top(at)), 0, std::iter::once(receiver));
                }
                _ => return None,
            };
            Some(at.give(dst, value))
        }
    }

    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn set_field(
        &self,
        at: Place,
        name: Symbol,
        receiver: Reg,
        src: Reg,
        cache: &FieldCache,
    ) -> Option<Place> {
        // SAFETY: as the caller vouches.
        let (object, value) = unsafe { (likely(at.get(receiver).as_object())?, at.get(src)) };
        let (shape, mut slot, mut rule) = cache.0.get();
        if object.shape().get() != shape {
            std::hint::cold_path();
            let Answer::Slot(found, own) = self.members.get(object.shape().get(), Query::Write(name)) else {
                return None;
            };
            (slot, rule) = (found, own);
            cache.0.set((object.shape().get(), slot, rule));
        }
        likely(object.slots().get(slot as usize).filter(|_| admits(rule, value)))?.set(value.clone());
        // SAFETY: the instruction falls through.
        Some(unsafe { at.next() })
    }

    /// # Safety
    /// The loop's contract.
    #[inline(never)]
    pub(super) unsafe fn with(
        &self,
        at: Place,
        dst: Dst,
        record: Reg,
        changes: &[(Symbol, RegOrConst)],
    ) -> Option<Place> {
        // SAFETY: the operands have been copied when the result is written.
        unsafe {
            let record = at.get(record).as_object().filter(|_| at.get(record).is(Kind::Record))?;
            let made = self.runtime.instantiate(record.class(), |slot| Some(record.slots().get(slot)?.get())).ok()?;
            for (name, source) in changes {
                let Answer::Slot(slot, rule) = self.members.get(record.shape().get(), Query::With(*name)) else {
                    return None;
                };
                let value = Some(at.read(source)).filter(|value| admits(rule, value))?;
                made.as_object()?.slots().get(slot as usize)?.set(value.clone());
            }
            Some(at.give(dst, made))
        }
    }
}
