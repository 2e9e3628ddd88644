//! The way back to the interpreter.
//!
//! An exit's code only stores the words that are in registers. A description says what they are, and how the frames of
//! the interpreter are made of them.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::machine::Machine;
use super::record::{FAILED, Record};
use crate::optimize::Unit;
use crate::optimize::ir::{Cause, Made};
use crate::runtime::layout::Words;
use crate::runtime::{Context, Outcome, Val};
use crate::vm::{FrameLayout, Running};

pub(super) struct ExitMap {
    /// The address of the [`Machine`].
    pub machine: usize,
    /// The address of its code's [`Misses`].
    pub misses: usize,
    pub cause: Cause,
    /// The values that the code has, and then the objects that it has not made, each after its parts.
    pub saved: Vec<Saved>,
    pub virtuals: Vec<(Made, Vec<usize>)>,
    /// There are none for a failure that only passes through.
    pub frames: Vec<FrameLayout>,
    /// The value of each of their registers.
    pub registers: Vec<usize>,
}

/// The words that are not given here are the next in the record.
pub(super) struct Saved {
    pub head: Option<u64>,
    pub body: Option<u64>,
    pub is_owned: bool,
}

/// How often the guesses of some code have been wrong.
pub(super) struct Misses {
    pub unit: Unit,
    pub count: Cell<u32>,
    /// How many of those were guards that had been hoisted.
    pub hoisted: Cell<u32>,
}

/// Leaves compiled code for good, and gives what that is to return.
///
/// # Safety
/// The code must be at this exit, and have stored its words in its record.
pub(super) unsafe extern "C" fn exit(exit: &ExitMap, record: NonNull<Record>, caller: NonNull<Record>) -> u64 {
    // SAFETY: as the caller vouches. The machine and the counts outlive the code.
    unsafe {
        let machine: &Machine = &*std::ptr::with_exposed_provenance(exit.machine);
        let values = exit.take_values(record);
        let failure = machine.take_failure();
        if exit.frames.is_empty() || failure.as_ref().is_some_and(|failure| !failure.runs_handlers()) {
            if let Some(failure) = failure {
                machine.fail(failure);
            }
            return FAILED;
        }
        let is_outermost = caller.as_ref().site.is_none();
        let result = machine.call_out(caller, |running| {
            exit.count(running);
            let values = exit.with_virtuals(running.context(), values)?;
            // Nothing but the frames may keep a value alive while they run.
            let registers: Vec<_> = exit.registers.iter().map(|&index| values[index].clone()).collect();
            drop(values);
            if !is_outermost {
                return running.finish(&exit.frames, registers.into_iter(), failure).map(Some);
            }
            running.resume(&exit.frames, registers.into_iter())?;
            failure.map_or(Ok(None), Err)
        });
        Record::give(caller, result.flatten())
    }
}

impl ExitMap {
    /// # Safety
    /// As for [`exit`].
    unsafe fn take_values(&self, record: NonNull<Record>) -> Vec<Val> {
        // SAFETY: the code has stored a word for each that is missing here, and holds a count of each owned value.
        unsafe {
            let mut next = (&raw const (*record.as_ptr()).args).cast::<u64>();
            let mut word = |known: Option<u64>| {
                known.unwrap_or_else(|| {
                    next = next.add(1);
                    next.sub(1).read()
                })
            };
            let value = |saved: &Saved| {
                let value = ManuallyDrop::new(Words { head: word(saved.head), body: word(saved.body) }.into_value());
                if saved.is_owned { ManuallyDrop::into_inner(value) } else { Val::clone(&value) }
            };
            self.saved.iter().map(value).collect()
        }
    }

    fn with_virtuals(&self, cx: Context, mut values: Vec<Val>) -> Outcome<Vec<Val>> {
        for (made, parts) in &self.virtuals {
            let part = |nth: usize| values[parts[nth]].clone();
            let object = match *made {
                Made::Object(kind, shape) => cx.heap.object(kind, shape, parts.len() as u32, part)?,
                Made::Array => cx.heap.array((0..parts.len()).map(part))?,
                Made::Map => cx.new_map(&(0..parts.len()).map(part).collect::<Vec<_>>())?,
            };
            values.push(object);
        }
        Ok(values)
    }

    /// # Safety
    /// The exit's code must be live.
    unsafe fn count(&self, running: &Running) {
        if matches!(self.cause, Cause::Guess | Cause::Hoisted) {
            // SAFETY: the counts outlive the code.
            let misses: &Misses = unsafe { &*std::ptr::with_exposed_provenance(self.misses) };
            misses.count.update(|count| count.saturating_add(1));
            misses.hoisted.update(|count| count.saturating_add((self.cause == Cause::Hoisted).into()));
            running.note_miss(misses.unit.function, misses.unit.header);
        }
    }
}
