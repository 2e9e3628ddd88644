//! What one VM's compiled code shares, and the ways into it and out of it.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;
use std::rc::Rc;

use super::record::{BYTES_PER_CALL, CompiledCall, FAILED, MachineCode, Record};
use crate::base::{index_of, nth};
use crate::link::FunctionId;
use crate::optimize::{MAX_INLINE_DEPTH, MAX_REGISTERS};
use crate::runtime::layout::{FreeList, MapOffsets, Words};
use crate::runtime::{Failure, Outcome, Runtime, RuntimeErrorKind, STACK_RED_ZONE, Val};
use crate::vm::Running;
use crate::vm::bytecode::Reg;

/// Compiled code leaves this much of the stack, so that the interpreter can take over without a new piece.
const STACK_RESERVE: usize = STACK_RED_ZONE + (64 << 10);
const MAX_STACK_ROOM: usize = 4 << 20;
/// With less, it is not worth entering.
const MIN_STACK_ROOM: usize = 1 << 10;

/// How to call a function.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Entry {
    pub code: MachineCode,
    pub params: u64,
}

/// It does not move while it has code.
pub(super) struct Machine {
    /// By function.
    entries: Box<[Cell<Entry>]>,
    /// Code that makes calls exits if its frame ends below this address.
    stack_limit: Cell<usize>,
    /// How much of the stack is to stay unused, while there is a run.
    stack_floor: Cell<usize>,
    /// The interpreter that has started the newest run.
    running: Cell<*const ()>,
    /// For each run, the record that has last called out.
    runs: RefCell<Vec<Option<NonNull<Record>>>>,
    /// Why the code is returning [`FAILED`]. There is no failure if it has handed its frames back.
    failure: Cell<Option<Box<Failure>>>,
    /// Compiled frames cannot be unwound, so a host's panic passes them as a failure.
    panic: Cell<Option<Box<dyn Any + Send>>>,
    /// The state of the generator that makes guards fail in tests.
    random_state: Cell<u64>,
    /// The address of the detour, once there is code.
    pub detour: Cell<usize>,
    pub runtime: Rc<Runtime>,
}

/// Where compiled code finds what it shares.
#[derive(Clone, Copy)]
pub(super) struct Addresses {
    pub machine: usize,
    pub entries: usize,
    pub stack_limit: usize,
    pub signals: usize,
    pub position: usize,
    pub steps_left: usize,
    pub detour: usize,
    pub free_list: FreeList,
    pub map: MapOffsets,
    /// Only if guards are to fail at random.
    pub random_state: Option<usize>,
}

impl Machine {
    pub fn new(runtime: Rc<Runtime>, seed: u64) -> Self {
        let entry = |arity: u32| Cell::new(Entry { code: interpret, params: u64::from(arity) + 1 });
        Self {
            entries: runtime.program().functions.values().map(|def| entry(def.arity)).collect(),
            stack_limit: Cell::new(0),
            stack_floor: Cell::new(0),
            running: Cell::new(std::ptr::null()),
            runs: RefCell::default(),
            failure: Cell::new(None),
            panic: Cell::new(None),
            random_state: Cell::new(seed),
            detour: Cell::new(0),
            runtime,
        }
    }

    pub fn addresses(&self, fails_guards: bool) -> Addresses {
        let meter = &self.runtime.meter;
        Addresses {
            machine: std::ptr::from_ref(self).expose_provenance(),
            entries: self.entries.as_ptr().expose_provenance(),
            stack_limit: self.stack_limit.as_ptr().expose_provenance(),
            signals: meter.signals.pending.as_ptr().expose_provenance(),
            position: meter.signals.position.as_ptr().expose_provenance(),
            steps_left: meter.steps_left.as_ptr().expose_provenance(),
            detour: self.detour.as_ptr().expose_provenance(),
            map: self.runtime.heap.map_offsets(),
            free_list: self.runtime.heap.free_list(),
            random_state: fails_guards.then(|| self.random_state.as_ptr().expose_provenance()),
        }
    }

    pub fn entry(&self, function: FunctionId) -> Entry {
        self.entries[index_of(function)].get()
    }

    /// Makes calls of a function go to this code, or without any to the interpreter.
    pub fn set_code(&self, function: FunctionId, code: Option<MachineCode>) {
        self.entries[index_of(function)].update(|entry| Entry { code: code.unwrap_or(interpret), ..entry });
    }

    /// How much of the stack compiled code may take from here on, if that is enough to start. MachineCode without
    /// calls needs only its own frame, for which there is always room.
    pub fn stack_room(&self, running: &Running, makes_calls: bool) -> Option<usize> {
        let left = stacker::remaining_stack()?;
        if self.runs.borrow().is_empty() {
            let most = self.runtime.heap.limit().map_or(MAX_STACK_ROOM, |limit| MAX_STACK_ROOM.min(limit / 8));
            self.stack_floor.set(left.saturating_sub(most).max(STACK_RESERVE));
        }
        // The inlined calls of the last function that is checked take no stack, nor do those of a leaf that it calls.
        let calls = running.depth_left().checked_sub(2 * (MAX_INLINE_DEPTH + 1))?;
        if !makes_calls {
            return Some(0);
        }
        let room = left.checked_sub(self.stack_floor.get())?.min(calls.saturating_mul(BYTES_PER_CALL));
        (room >= MIN_STACK_ROOM).then_some(room)
    }

    /// Runs code in the place of the interpreter's running frame, whose registers it takes.
    ///
    /// # Safety
    /// The code must be this machine's, compiled for the running `Tick` with these registers as its arguments.
    pub unsafe fn enter(&self, running: &Running, code: MachineCode, registers: &[Reg], room: usize) -> Outcome<()> {
        #[repr(C)]
        struct Call(Record, [MaybeUninit<Words>; MAX_REGISTERS]);

        let mut call = Call(Record::of_interpreter(), [const { MaybeUninit::uninit() }; MAX_REGISTERS]);
        let mut places = call.1.iter_mut();
        running.begin_run(registers, |value| {
            if let Some(place) = places.next() {
                place.write(Words::leak(value));
            }
        })?;
        let record = NonNull::from(&mut call).cast::<Record>();
        let outer_limit = self.stack_limit.replace(record.addr().get().saturating_sub(room));
        let outer_running = self.running.replace(std::ptr::from_ref(running).cast());
        self.runs.borrow_mut().push(None);
        self.restrict_growth();
        // SAFETY: as the caller vouches. Compiled code has no use for its function's number.
        let head = unsafe { code(record, 0) };
        self.runtime.heap.allow_growth(true);
        self.runs.borrow_mut().pop();
        self.running.set(outer_running);
        self.stack_limit.set(outer_limit);

        // SAFETY: the code has given a value with its count.
        running.end_run((head != FAILED).then(|| unsafe { Words { head, body: call.0.result }.into_value() }));
        if head != FAILED {
            return Ok(());
        }
        let failure = self.failure.take();
        if let Some(panic) = self.panic.take() {
            resume_unwind(panic);
        }
        failure.map_or(Ok(()), Err)
    }

    /// Makes the next check of the stack in this run fail.
    pub fn exit_at_next_call(&self) {
        self.stack_limit.set(usize::MAX);
    }

    /// Under a limit on steps the heap grows only in the interpreter's slow path, which charges for large blocks.
    fn restrict_growth(&self) {
        self.runtime.heap.allow_growth(self.runtime.meter.limit.get().is_none());
    }

    /// # Safety
    /// Compiled code must be running, and the result must not outlast the call that it is making.
    #[inline(always)]
    pub unsafe fn running(&self) -> &Running<'_> {
        // SAFETY: `enter` has set it from a reference that lasts while the code runs.
        unsafe { &*self.running.get().cast() }
    }

    /// Lets the interpreter or the runtime work for compiled code. It keeps a failure for [`Self::take_failure`].
    ///
    /// # Safety
    /// Compiled code must be running. `caller` must be the newest record that is making a call, if there is one.
    #[inline]
    pub unsafe fn call_out<T>(
        &self,
        caller: NonNull<Record>,
        action: impl FnOnce(&Running) -> Outcome<T>,
    ) -> Option<T> {
        // SAFETY: as the caller vouches.
        let (running, calls) = unsafe { (self.running(), Record::calls(caller)) };
        if let Some(newest) = self.runs.borrow_mut().last_mut() {
            *newest = Some(caller);
        }
        running.set_run_depth(calls.max(1));
        self.runtime.heap.allow_growth(true);
        let outcome = catch_unwind(AssertUnwindSafe(|| action(running).map_err(|failure| running.traced(failure))));
        self.restrict_growth();
        let outcome = outcome.unwrap_or_else(|panic| {
            self.panic.set(Some(panic));
            Err(Failure::new(RuntimeErrorKind::Interrupted, "the host has panicked"))
        });
        outcome.map_err(|failure| self.fail(failure)).ok()
    }

    pub fn fail(&self, failure: Box<Failure>) {
        self.failure.set(Some(failure));
    }

    pub fn take_failure(&self) -> Option<Box<Failure>> {
        self.failure.take()
    }

    /// The instructions that the calls of a run are at, the outermost first. The run must be waiting in a call out.
    pub fn calls(&self, run: usize) -> Vec<usize> {
        let Some(newest) = self.runs.borrow()[run] else { return Vec::new() };
        // SAFETY: other code than a run's own gets control only through `call_out`, which has set the record.
        let mut calls: Vec<_> =
            unsafe { Record::chain(newest) }.flat_map(|(_, site)| site.calls.iter().rev().copied()).collect();
        calls.reverse();
        calls
    }
}

impl CompiledCall {
    /// # Safety
    /// The site's code must be running.
    pub unsafe fn machine(&self) -> &Machine {
        // SAFETY: a machine outlives its code.
        unsafe { &*std::ptr::with_exposed_provenance(self.machine) }
    }
}

/// Stands in for the code of a function that has none.
///
/// # Safety
/// Compiled code must call it with its own record, which has the site and the arguments.
pub(super) unsafe extern "C" fn interpret(record: NonNull<Record>, function: u64) -> u64 {
    // SAFETY: as the caller vouches.
    unsafe {
        let site = record.as_ref().site.unwrap_unchecked().as_ref();
        let args = Record::args(record, site.args);
        let result = site.machine().call_out(record, |running| running.hand_over(nth(function as usize), args));
        args.fill(Val::NULL);
        Record::give(record, result)
    }
}
