//! The loops and the protected stretches of one function's bytecode.

use std::ops::Range;

use crate::link::FunctionId;
use crate::runtime::Val;
use crate::vm::bytecode::{Code, Field, Instr, Reg};

/// A function with more instructions and operands than this stays in the interpreter.
const MAX_SIZE: usize = 20_000;
/// So does one with more registers.
pub(crate) const MAX_REGISTERS: usize = 200;

pub(crate) struct Flow {
    start: usize,
    /// The innermost `Try` that is in force before each instruction.
    protection: Vec<Option<usize>>,
    /// Each loop from its `Tick` to its last way back, in the order of their starts. They nest.
    loops: Vec<Range<usize>>,
    /// The number of instructions that have run, without those that only count and observe.
    pub warm_size: usize,
}

impl Flow {
    /// Whether a function is small enough for feedback to be of use.
    pub fn may_be_compiled(code: &Code, function: FunctionId) -> bool {
        code.plain(function).is_some_and(|(entry, len)| entry.top.0.index() <= MAX_REGISTERS && len <= MAX_SIZE / 2)
    }

    /// `None` if the function has no feedback, is too large, or has a flow that no source gives.
    pub fn of(code: &Code, function: FunctionId) -> Option<Self> {
        let range = code.observed(function)?.range();
        let mut edges = Vec::new();
        let mut size = 0;
        let mut warm_size = 0;
        for pc in range.clone() {
            let (Some(site), instr) = (code.site(pc), &code.instrs()[pc]) else { continue };
            warm_size += usize::from(site.count.get() > 0 && !matches!(instr, Instr::Jump { .. } | Instr::Move { .. }));
            instr.visit(|field| {
                size += 1;
                if let Field::Label(label) = field {
                    edges.push((pc, label.target(pc)));
                }
            });
        }
        let loops = find_loops(&edges).filter(|loops| loops.iter().all(|range| code.tick_at(range.start).is_some()))?;
        (size <= MAX_SIZE).then_some(Self { start: range.start, protection: protect(code, range)?, loops, warm_size })
    }

    /// The handlers in force before an instruction, the outermost first.
    pub fn handlers(&self, code: &Code, pc: usize) -> Vec<usize> {
        let tries = std::iter::successors(self.protection[pc - self.start], |&pc| self.protection[pc - self.start]);
        let mut handlers = Vec::new();
        tries.for_each(|pc| code.instrs()[pc].for_each_label(|label| handlers.insert(0, label.target(pc))));
        handlers
    }

    pub fn has_loops(&self) -> bool {
        !self.loops.is_empty()
    }

    /// The loops around an instruction, the outermost first.
    pub fn loops_around(&self, pc: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
        self.loops.iter().filter(move |range| range.contains(&pc)).cloned()
    }

    pub fn loop_at(&self, pc: usize) -> Option<Range<usize>> {
        self.loops.binary_search_by_key(&pc, |range| range.start).ok().map(|index| self.loops[index].clone())
    }

    /// The constant that a register holds throughout a loop, if the function's first block has put it there.
    pub fn constant_in_loop<'c>(&self, code: &'c Code, header: usize, register: Reg) -> Option<&'c Val> {
        let before = &code.instrs()[self.start..self.loops_around(header).next()?.end];
        let prologue = before.iter().position(|instr| matches!(instr, Instr::Jump { .. }))?;
        let last_write = before.iter().rposition(|instr| writes(instr, register))?;
        match &before[last_write] {
            Instr::Load { value, .. } if last_write < prologue => Some(value),
            _ => None,
        }
    }
}

pub(super) fn writes(instr: &Instr, register: Reg) -> bool {
    match *instr {
        Instr::Release { first, last } => (first.0..=last.0).contains(&register),
        _ => instr.result().is_some_and(|dst| dst.0 == register),
    }
}

/// `None` if a jump leads into the middle of a loop.
fn find_loops(edges: &[(usize, usize)]) -> Option<Vec<Range<usize>>> {
    let mut loops: Vec<_> = edges.iter().filter(|(from, to)| to <= from).map(|&(from, to)| to..from + 1).collect();
    loops.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
    loops.dedup_by_key(|range| range.start);
    // An inner loop may leave straight for the header of the outer one, before its own end.
    for outer in (0..loops.len()).rev() {
        let inner = loops[outer + 1..].iter().take_while(|inner| inner.start < loops[outer].end);
        loops[outer].end = inner.map(|inner| inner.end).fold(loops[outer].end, usize::max);
    }
    let enters_midway = |&(from, to): &(usize, usize)| {
        loops.iter().any(|range| range.contains(&to) && to != range.start && !range.contains(&from))
    };
    (!edges.iter().any(enters_midway)).then_some(loops)
}

/// `None` if two paths to an instruction differ in their protection, or a function returns under one.
fn protect(code: &Code, range: Range<usize>) -> Option<Vec<Option<usize>>> {
    let mut before = vec![None; range.len()];
    before[0] = Some(None);
    for pc in range.clone() {
        let (Some(outer), instr) = (before[pc - range.start], &code.instrs()[pc]) else { return None };
        let after = match instr {
            Instr::Try { .. } => Some(pc),
            Instr::EndTry {} => before[outer? - range.start]?,
            Instr::Return { .. } | Instr::ReturnK { .. } if outer.is_some() => return None,
            _ => outer,
        };
        let mut agree = true;
        let mut reach =
            |next: usize, protection| agree &= *before[next - range.start].get_or_insert(protection) == protection;
        instr.for_each_label(|label| reach(label.target(pc), outer));
        if instr.falls_through() {
            reach(pc + 1, after);
        }
        if !agree {
            return None;
        }
    }
    before.into_iter().collect()
}
