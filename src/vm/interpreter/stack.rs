//! The frames of the calls under way. They are in vectors on the VM's heap, not on the native stack.

use crate::runtime::{Failure, Heap, HeapVec, Outcome, Stop, Trace, Val};
use crate::vm::bytecode::{Code, Dst, Entry, HALT, Reg};

/// The most registers of all frames together. It keeps their offsets within 32 bits.
const MAX_REGISTERS: usize = (1 << 30) / size_of::<Val>();
/// How many registers past the running frame may stay ready for the next calls.
const SPARE_REGISTERS: usize = 32;
/// A stack that has grown past this many registers is given back when the host gets control.
const KEPT_REGISTERS: usize = 4096;
/// How much deeper than the limit the cleanups may call that run on the way out of too deep a recursion.
const GRACE_DEPTH: usize = 1000;

/// Gives the instructions that the calls of a run are at, the outermost first. Runs are numbered from the oldest.
pub(super) type CallsOfRun<'a> = &'a dyn Fn(usize) -> Vec<usize>;

pub(super) struct Stack {
    /// Every frame that has started fits in it. What lies past the running frame is left over from finished calls.
    pub registers: HeapVec<Val>,
    /// The running instruction, and where its frame starts.
    pub pc: usize,
    pub base: usize,
    pub frames: HeapVec<Frame>,
    pub handlers: HeapVec<Handler>,
    /// The instructions that wait for a nested run, by the index of the frame that returns to [`HALT`] for each.
    suspended: HeapVec<(usize, usize)>,
    runs: HeapVec<Run>,
    /// The length of `registers` after the last sweep.
    swept_len: usize,
    /// Whether no instruction has run since then, as when native code calls the host again and again.
    pub is_swept: bool,
    /// Whether an error for too deep a recursion is on its way to a `catch`.
    pub is_overflowing: bool,
}

/// How to go on in a caller.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub resume: u32,
    /// Where its frame starts in the stack.
    pub base: Reg,
    pub dst: Dst,
    /// Whether its dead registers have been cleared, and so have those of all that called it.
    pub is_swept: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Handler {
    pub pc: usize,
    pub base: usize,
    pub depth: usize,
}

/// A frame that stands for the calls of a tier.
#[derive(Clone, Copy)]
struct Run {
    /// The number of frames up to and with it.
    depth: usize,
    /// The calls that have no frame, in this run and in those before it.
    hidden: usize,
}

/// Where a nested run was started.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pc: u32,
    base: usize,
    depth: usize,
    pub handlers: usize,
}

impl Stack {
    pub fn new(heap: &Heap) -> Self {
        Self {
            registers: HeapVec::new(heap),
            pc: HALT,
            base: 0,
            frames: HeapVec::new(heap),
            handlers: HeapVec::new(heap),
            suspended: HeapVec::new(heap),
            runs: HeapVec::new(heap),
            swept_len: 0,
            is_swept: false,
            is_overflowing: false,
        }
    }

    /// Ends every call.
    #[inline]
    pub fn rewind(&mut self) {
        if self.registers.capacity() > KEPT_REGISTERS {
            *self = Self::new(self.registers.heap());
        }
        self.release_from(0);
        self.frames.truncate(0);
        self.handlers.truncate(0);
        self.suspended.truncate(0);
        self.runs.truncate(0);
        (self.pc, self.base, self.swept_len, self.is_overflowing) = (HALT, 0, 0, false);
    }

    /// The end of the running frame.
    pub fn top(&self, code: &Code) -> usize {
        self.base + code.origin(self.pc).top.0.index()
    }

    /// How many frames there may be under a limit on the depth of calls.
    pub fn frames_allowed(&self, limit: usize) -> usize {
        limit.saturating_add(if self.is_overflowing { GRACE_DEPTH } else { 0 }).saturating_sub(hidden(&self.runs))
    }

    /// The number of calls under way.
    #[inline]
    fn depth(&self) -> usize {
        self.frames.len() + hidden(&self.runs)
    }

    /// Starts a call whose result goes to `dst`, after which the running frame goes on at `resume`.
    #[inline(always)]
    pub fn enter(
        &mut self,
        code: &Code,
        entry: Entry,
        args: &[Val],
        (resume, dst): (usize, Dst),
        limit: usize,
    ) -> Outcome<()> {
        let callee = self.top(code);
        let end = callee + entry.top.0.index();
        if self.depth() >= limit || end > self.registers.len() {
            self.make_room(end, limit)?;
        }
        self.frames.push(Frame { resume: resume as u32, base: Reg::new(self.base), dst, is_swept: false })?;
        for (register, arg) in self.registers[callee..end].iter_mut().zip(args) {
            register.set(arg.clone());
        }
        (self.pc, self.base) = (entry.pc as usize, callee);
        Ok(())
    }

    /// Makes room for a frame that ends here, unless the calls are too deep.
    #[cold]
    fn make_room(&mut self, end: usize, limit: usize) -> Outcome<()> {
        if self.frames.len() >= self.frames_allowed(limit) || end > MAX_REGISTERS {
            self.is_overflowing = true;
            return Err(Failure::too_deep(self.depth().min(limit)));
        }
        if end > self.registers.len() {
            // A sweep has to look at all that was added since the last, so that grows only as fast as it is used.
            let spare = ((end - self.swept_len.min(end)) / 4).min(4096);
            self.registers.resize((end + spare).min(MAX_REGISTERS), Val::NULL)?;
        }
        Ok(())
    }

    /// Starts a call that returns to [`HALT`], in the middle of an instruction or from the host.
    #[inline(always)]
    pub fn enter_nested(&mut self, code: &Code, entry: Entry, args: &[Val], limit: usize) -> Outcome<Mark> {
        let mark =
            Mark { pc: self.pc as u32, base: self.base, depth: self.frames.len(), handlers: self.handlers.len() };
        self.suspended.reserve(1)?;
        self.enter(code, entry, args, (HALT, Dst(code.origin(self.pc).top.0)), limit)?;
        self.suspended.push((mark.depth, mark.pc as usize))?;
        Ok(mark)
    }

    /// Ends that call, and takes the register that has its result if it returned.
    #[inline(always)]
    pub fn leave_nested(&mut self, code: &Code, mark: Mark) -> Val {
        self.suspended.pop();
        self.is_swept = false;
        self.frames.truncate(mark.depth);
        self.handlers.truncate(mark.handlers);
        (self.pc, self.base) = (mark.pc as usize, mark.base);
        let callee = self.top(code);
        std::mem::take(&mut self.registers[callee])
    }

    /// Returns from the running frame.
    pub fn leave(&mut self, result: Val) {
        if let Some(Frame { resume, base, dst, .. }) = self.frames.pop() {
            (self.pc, self.base) = (resume as usize, base.index());
            self.registers[self.base + dst.0.index()].set(result);
        }
    }

    pub fn begin_run(&mut self) -> Result<(), Stop> {
        let depth = self.frames.len();
        self.runs.push(Run { depth, hidden: hidden(&self.runs) })?;
        while self.handlers.last().is_some_and(|handler| handler.depth == depth) {
            self.handlers.pop();
        }
        Ok(())
    }

    pub fn set_run_depth(&mut self, calls: usize) {
        if let [before @ .., run] = &mut self.runs[..] {
            run.hidden = hidden(before) + calls - 1;
        }
    }

    pub fn end_run(&mut self) {
        self.runs.pop();
    }

    /// Protects the running frame with the handler at `pc`.
    pub fn protect(&mut self, pc: usize) -> Result<(), Stop> {
        self.handlers.push(Handler { pc, base: self.base, depth: self.frames.len() })
    }

    /// Goes to the innermost handler, if that is not among the first `outer`.
    pub fn unwind(&mut self, outer: usize) -> bool {
        let Some(&Handler { pc, base, depth }) = self.handlers[outer..].last() else { return false };
        self.handlers.pop();
        self.frames.truncate(depth);
        (self.pc, self.base) = (pc, base);
        true
    }

    /// Drops the values that nothing will read: those of finished calls, and those in dead registers.
    pub fn sweep(&mut self, code: &Code) {
        self.is_swept = true;
        let top = self.top(code);
        self.release_from(top);
        self.swept_len = self.registers.len();
        clear_dead(&mut self.registers[self.base..top], code, self.pc);

        let mut end = self.base;
        for depth in (0..self.frames.len()).rev() {
            let Frame { base, is_swept, .. } = self.frames[depth];
            let pc = self.pc_at(depth);
            if is_swept {
                break;
            }
            clear_dead(&mut self.registers[base.index()..end], code, pc);
            (self.frames[depth].is_swept, end) = (true, base.index());
        }
    }

    /// Drops the values of the registers from one on.
    #[inline]
    fn release_from(&mut self, first: usize) {
        self.registers.truncate(first + SPARE_REGISTERS);
        release(&mut self.registers[first..]);
    }

    /// The instruction that is running or waiting where this many frames had started.
    fn pc_at(&self, depth: usize) -> usize {
        match self.frames.get(depth).map(|frame| frame.resume as usize) {
            None => self.pc,
            Some(HALT) => self.suspended[self.suspended.partition_point(|&(own, _)| own < depth)].1,
            Some(resume) => resume - 1,
        }
    }

    /// The instructions that the calls under way are at, the outermost first.
    pub fn calls<'a>(&'a self, calls_of_run: CallsOfRun<'a>) -> impl DoubleEndedIterator<Item = usize> + Clone {
        let at_depth = move |depth| {
            let run = self.runs.binary_search_by_key(&depth, |run| run.depth).ok();
            let of_run = run.map(calls_of_run).unwrap_or_default();
            of_run.into_iter().chain(run.is_none().then(|| self.pc_at(depth)))
        };
        (0..=self.frames.len()).flat_map(at_depth).filter(|&pc| pc != HALT)
    }

    pub fn trace(&self, code: &Code, calls_of_run: CallsOfRun) -> Trace {
        let places = self.calls(calls_of_run).map(|pc| (code.origin(pc).function, code.origin(pc).pos));
        let innermost: Vec<_> = places.clone().rev().take(Trace::CALLS_AT_EACH_END).collect();
        let depth = self.depth().max(innermost.len());
        let mut outermost: Vec<_> = places.take(Trace::CALLS_AT_EACH_END.min(depth - innermost.len())).collect();
        outermost.reverse();
        Trace { innermost, outermost, depth }
    }
}

/// Drops the values of registers.
#[inline]
pub(super) fn release(registers: &mut [Val]) {
    for register in registers {
        if register.is_counted() {
            register.set(Val::NULL);
        }
    }
}

fn hidden(runs: &[Run]) -> usize {
    runs.last().map_or(0, |run| run.hidden)
}

/// The instruction at `pc` has copies of its operands.
fn clear_dead(frame: &mut [Val], code: &Code, pc: usize) {
    let origin = code.origin(pc);
    let Some(live) = code.live_registers(origin.function) else { return };
    for (index, register) in frame.iter_mut().enumerate() {
        if register.is_counted() && !live.outlasts(index, origin.point) {
            register.set(Val::NULL);
        }
    }
}
