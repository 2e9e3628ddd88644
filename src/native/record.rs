//! The calling convention of compiled code.
//!
//! Each compiled function has a record in its frame, through which it passes arguments and gets the body of a result.
//! The head is returned, or [`FAILED`]. A callee takes over the counts of its arguments. The records form a chain, from
//! which the calls under way are worked out only when someone asks.

use std::cell::Cell;
use std::ptr::NonNull;

use crate::runtime::Val;
use crate::runtime::layout::Words;
use crate::vm::bytecode::Operation;

/// No value has this head.
pub(super) const FAILED: u64 = 0;

/// A frame is at least this large for each call that it has under way, so a limit on the stack also bounds their depth.
pub(super) const BYTES_PER_CALL: usize = 64;

/// Compiled code, or what stands in for it. It gets its caller's record and its own function's number.
pub(super) type MachineCode = unsafe extern "C" fn(NonNull<Record>, u64) -> u64;

#[repr(C)]
pub(super) struct Record {
    /// That of the caller. The record through which the interpreter calls has none.
    pub parent: Option<NonNull<Record>>,
    /// The call that is being made.
    pub site: Option<NonNull<CompiledCall>>,
    /// One more than the number of calls in the records before this, or 0 until that has been asked for.
    pub depth: Cell<usize>,
    pub result: u64,
    /// What a helper has returned to the detour.
    pub returned: u64,
    pub args: [Words; 0],
}

pub(super) struct CompiledCall {
    /// The address of the [`Machine`](super::machine::Machine).
    pub machine: usize,
    /// The instruction that each inlined call is at, the outermost first.
    pub calls: Vec<usize>,
    pub operation: Operation,
    pub args: usize,
}

impl Record {
    pub fn of_interpreter() -> Self {
        Self { parent: None, site: None, depth: Cell::new(0), result: 0, returned: 0, args: [] }
    }

    /// # Safety
    /// The record must have this many arguments, which nothing else uses meanwhile.
    #[inline(always)]
    pub unsafe fn args<'a>(record: NonNull<Self>, count: usize) -> &'a mut [Val] {
        // SAFETY: a value is its words.
        unsafe { std::slice::from_raw_parts_mut((&raw mut (*record.as_ptr()).args).cast(), count) }
    }

    /// Hands a result to the code that the record is of, and gives what to return to it.
    ///
    /// # Safety
    /// The record must be live.
    #[inline(always)]
    pub unsafe fn give(record: NonNull<Self>, result: Option<Val>) -> u64 {
        let Some(Words { head, body }) = result.map(Words::leak) else { return FAILED };
        // SAFETY: as the caller vouches.
        unsafe { (*record.as_ptr()).result = body };
        head
    }

    /// A record that is making a call, and those before it, each with its site.
    ///
    /// # Safety
    /// The calls must stay under way while the result is in use.
    pub unsafe fn chain<'a>(record: NonNull<Self>) -> impl Iterator<Item = (&'a Self, &'a CompiledCall)> + Clone {
        // SAFETY: the records of callers are live, and their code keeps their sites.
        let records = std::iter::successors(Some(record), |record| unsafe { record.as_ref().parent });
        // SAFETY: as above.
        records.map_while(|record| unsafe { Some((record.as_ref(), record.as_ref().site?.as_ref())) })
    }

    /// The number of calls under way, up to and with the one that a record is making. Each record is counted once.
    ///
    /// # Safety
    /// As for [`Self::chain`].
    pub unsafe fn calls(record: NonNull<Self>) -> usize {
        // SAFETY: as the caller vouches.
        let chain = unsafe { Self::chain(record) };
        let mut total = 0;
        for (record, site) in chain.clone() {
            total += site.calls.len();
            if let Some(before) = record.depth.get().checked_sub(1) {
                total += before;
                break;
            }
        }
        let mut before = total;
        for (record, site) in chain.take_while(|(record, _)| record.depth.get() == 0) {
            before -= site.calls.len();
            record.depth.set(before + 1);
        }
        total
    }
}
