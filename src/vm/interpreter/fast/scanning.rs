//! The instructions of promoted tests. Where they have no answer, the code as it was written follows.

use super::HotLoop;
use crate::joinir::Probe;
use crate::runtime::{Val, probe};
use crate::vm::bytecode::{CharTable, Dst, Label, Reg, RegOrConst};
use crate::vm::interpreter::registers::Place;

/// A table's result for the character that it is about.
///
/// # Safety
/// The loop's contract.
#[inline(always)]
pub(super) unsafe fn look_up(at: Place, text: Reg, table: &CharTable) -> Option<i16> {
    // SAFETY: as the caller vouches.
    let char = unsafe { probe::char_at(at.get(text), at.read(&table.index)) }?;
    Some(table.results[usize::from(char)])
}

/// # Safety
/// The loop's contract.
#[inline(always)]
pub(super) unsafe fn find_char(at: Place, dst: Dst, text: Reg, table: &CharTable, found: Label) -> Place {
    // SAFETY: as the caller vouches.
    unsafe {
        let Some(position) = look_up(at, text, table) else { return at.give(dst, Val::NULL) };
        at.register(dst.0).set(i64::from(position).into());
        at.target(found)
    }
}

impl HotLoop<'_> {
    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn probe(&self, at: Place, probe: Probe, args: &[RegOrConst]) -> Option<Val> {
        // SAFETY: as the caller vouches.
        probe::run(&self.runtime.meter, probe, move |index| Some(unsafe { at.read(args.get(index)?) }))
    }

    /// Jumps on a probe's answer, if it has one.
    ///
    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn choose(&self, at: Place, answer: Option<bool>, yes: Label, no: Label) -> Option<Place> {
        // SAFETY: as the caller vouches.
        unsafe {
            match answer {
                Some(true) => self.jump(at, yes),
                Some(false) => self.jump(at, no),
                None => Some(at.next()),
            }
        }
    }

    /// # Safety
    /// The loop's contract.
    #[inline(always)]
    pub(super) unsafe fn skip_set(
        &self,
        at: Place,
        dst: Dst,
        [position, limit, text]: [Reg; 3],
        table: &CharTable,
    ) -> Place {
        // SAFETY: as the caller vouches.
        unsafe {
            let operands = [at.get(position), at.get(limit), at.get(text), at.read(&table.index)];
            let end = probe::skip_set(&self.runtime.meter, operands, &table.results);
            at.give(dst, end.unwrap_or_else(|| operands[0].clone()))
        }
    }
}
