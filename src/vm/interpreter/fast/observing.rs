//! Collects feedback.

use super::HotLoop;
use crate::runtime::{Types, Val};
use crate::vm::bytecode::{Instr, Site};
use crate::vm::interpreter::cache::{Answer, Query};
use crate::vm::interpreter::registers::Place;

impl HotLoop<'_> {
    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn observe(&self, at: Place, site: &Site) -> Place {
        // SAFETY: the verifier has checked the registers of the site, and that an instruction follows.
        unsafe {
            site.count.set(site.count.get().saturating_add(1));
            for (register, types) in &site.watched {
                types.set(types.get() | Types::of(at.get(*register)));
            }
            if let Some(receiver) = site.receiver {
                self.observe_shape(site, at.get(receiver), at.next().pc.as_ref());
            }
            at.next()
        }
    }

    #[inline(never)]
    fn observe_shape(&self, site: &Site, receiver: &Val, instr: &Instr) {
        let Some(object) = receiver.as_object().or(receiver.as_function()) else { return };
        // A function's number is no shape of a box, so only calls of functions note it.
        if receiver.as_function().is_some() == matches!(instr, Instr::CallValue { .. }) {
            site.shapes.note(object.shape().get());
        }
        let name = match *instr {
            Instr::CallMethod { name, .. } => name,
            _ if let Some((name, _)) = instr.likely_builtin() => name,
            _ => return,
        };
        let slot = match self.members.get(object.shape().get(), Query::Call(name)) {
            Answer::Slot(slot, _) => slot as usize,
            Answer::Delegate(slot, _) => slot.into(),
            _ => return,
        };
        let part = object.slots().get(slot).map(|slot| slot.get()).unwrap_or_default();
        if let Some(part) = part.as_object().or(part.as_function()) {
            site.part_shapes.note(part.shape().get());
        }
    }
}
