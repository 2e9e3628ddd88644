//! A place in the running code and its frame, read without bounds checks.
//!
//! That is sound because the verifier has checked each function's registers against its frame and its jumps against
//! its code, every frame that has started fits in the stack, and neither the code nor the stack moves while the hot
//! loop runs.

#![allow(unsafe_code, reason = "checking each register and jump makes the workloads 9% slower in the mean")]

use std::ptr::NonNull;

use crate::runtime::Val;
use crate::vm::bytecode::{Dst, Instr, Label, Over, Reg, RegOrConst};

/// An instruction, and the start of the frame that it runs in.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub pc: NonNull<Instr>,
    pub frame: NonNull<Val>,
}

impl Place {
    /// # Safety
    /// The register must be one of the instruction's. The result must not be used after that is next written.
    #[inline(always)]
    pub unsafe fn get<'a>(self, reg: Reg) -> &'a Val {
        // SAFETY: the register lies in the frame.
        unsafe { self.frame.byte_add(reg.bytes()).as_ref() }
    }

    /// # Safety
    /// As for [`Self::get`].
    #[inline(always)]
    pub unsafe fn read(self, source: &RegOrConst) -> &Val {
        match source {
            // SAFETY: as the caller vouches.
            RegOrConst::Reg(reg) => unsafe { self.get(*reg) },
            RegOrConst::Constant(value) => value,
        }
    }

    /// # Safety
    /// The register must be one of the instruction's, with no reference to it in use.
    #[inline(always)]
    pub unsafe fn register<'a>(self, reg: Reg) -> &'a mut Val {
        // SAFETY: the register lies in the frame.
        unsafe { self.frame.byte_add(reg.bytes()).as_mut() }
    }

    /// # Safety
    /// The instruction must be one that falls through.
    #[inline(always)]
    pub unsafe fn next(self) -> Self {
        // SAFETY: such an instruction is never the last of its function.
        Self { pc: unsafe { self.pc.add(1) }, ..self }
    }

    /// Writes the instruction's result, and goes on.
    ///
    /// # Safety
    /// As for [`Self::register`] and [`Self::next`].
    #[inline(always)]
    pub unsafe fn give(self, dst: Dst, value: Val) -> Self {
        // SAFETY: as the caller vouches.
        unsafe {
            self.register(dst.0).set(value);
            self.next()
        }
    }

    /// With a result, writes it and passes over the instructions that would compute it.
    ///
    /// # Safety
    /// As for [`Self::give`], and `over` must be the instruction's.
    #[inline(always)]
    pub unsafe fn shortcut(self, dst: Dst, result: Option<Val>, over: Over) -> Self {
        // SAFETY: the verifier has checked that an instruction follows those passed over.
        unsafe {
            match result {
                Some(result) => Self { pc: self.pc.add(over.0 as usize), ..self }.give(dst, result),
                None => self.next(),
            }
        }
    }

    /// [`Self::give`] for a number, which likely replaces one of its kind.
    ///
    /// # Safety
    /// The same.
    #[inline(always)]
    pub unsafe fn give_number(self, dst: Dst, value: Val) -> Self {
        // SAFETY: as the caller vouches.
        unsafe {
            self.register(dst.0).update(value);
            self.next()
        }
    }

    /// # Safety
    /// The label must be one of the instruction's.
    #[inline(always)]
    pub unsafe fn target(self, label: Label) -> Self {
        // SAFETY: the label leads to an instruction of the function.
        Self { pc: unsafe { self.pc.cast::<u64>().offset(label.words()).cast() }, ..self }
    }
}
