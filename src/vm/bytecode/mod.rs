//! Register bytecode: the instructions, and the store that holds those of every function generated so far.

mod feedback;
mod instr;
mod liveness;
mod operand;
mod operation;
mod verify;

use std::ops::Range;

pub(crate) use feedback::{Shapes, Site};
pub(crate) use instr::Instr;
pub(crate) use liveness::{LiveRange, LiveRegisters};
pub(crate) use operand::{CharTable, Dst, Field, FieldCache, Header, Label, Over, Rare, Reg, RegOrConst, Top};
pub(crate) use operation::{Operand, Operation};

use crate::base::{Pos, index_of, nth};
use crate::link::FunctionId;

/// The place of the one [`Instr::Halt`], to which a call from outside the interpreter returns.
pub(crate) const HALT: usize = 0;

/// The bytecode of a VM. Only [`Code::install`] adds to it, so all of it has been verified.
pub(crate) struct Code {
    instrs: Vec<Instr>,
    origins: Vec<Origin>,
    /// By function: how the hot loop may call it, and what it has.
    entries: Vec<Entry>,
    installed: Vec<Option<Box<Installed>>>,
}

/// A function's bytecode. Both versions have the same registers, so a frame can pass from one to the other at a `Tick`.
struct Installed {
    plain: Range<usize>,
    observed: Option<Range<usize>>,
    /// Leads to the version that new calls use.
    entry: Entry,
    live: LiveRegisters,
    pinned: Vec<Reg>,
}

/// A function's bytecode with feedback: an `Observe` stands before each instruction but a `Tick`, and each block ends
/// in a jump or a return.
#[derive(Clone, Copy)]
pub(crate) struct Observed<'a> {
    code: &'a Code,
    installed: &'a Installed,
}

impl<'a> Observed<'a> {
    pub fn entry(self) -> Entry {
        self.installed.entry
    }

    pub fn range(self) -> Range<usize> {
        self.installed.observed.clone().unwrap_or_default()
    }

    pub fn tick(self, header: Header) -> Option<usize> {
        self.code.find_tick(self.range(), header)
    }

    /// The registers that are needed after the instruction at `pc` has taken its operands.
    pub fn live_after(self, pc: usize) -> impl Iterator<Item = Reg> + use<'a> {
        (0..self.entry().top.0.index()).map(Reg::new).filter(move |&register| self.is_live_after(pc, register))
    }

    pub fn is_live_after(self, pc: usize, register: Reg) -> bool {
        self.installed.live.outlasts(register.index(), self.code.origin(pc).point)
    }

    pub fn pinned(self) -> &'a [Reg] {
        &self.installed.pinned
    }
}

/// What only slow paths need to know of an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub function: FunctionId,
    pub pos: Pos,
    pub top: Top,
    /// Its place in [`LiveRegisters`].
    pub point: u32,
}

/// How to call a function.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub pc: u32,
    /// The size of its frame, which covers its parameters.
    pub top: Top,
    /// The number of its parameters, `me` included.
    pub params: u32,
}

impl Entry {
    /// No call has this many arguments, so a fast path needs no other test for a function without code.
    const MISSING: Self = Self { pc: HALT as u32, top: Top(Reg::new(0)), params: u32::MAX };
}

/// One function's finished bytecode.
pub(crate) struct Body {
    pub instrs: Vec<Instr>,
    /// The position and the point of each.
    pub places: Vec<(Pos, u32)>,
    pub live: LiveRegisters,
    pub top: Top,
    pub params: u32,
    /// The registers that hold variables to the ends of their scopes.
    pub pinned: Vec<Reg>,
    pub has_feedback: bool,
}

impl Code {
    pub fn new(functions: usize) -> Self {
        let origin = Origin { function: nth(0), pos: Pos::default(), top: Entry::MISSING.top, point: 0 };
        let installed = std::iter::repeat_with(|| None).take(functions).collect();
        Self {
            instrs: vec![Instr::Halt {}],
            origins: vec![origin],
            entries: vec![Entry::MISSING; functions],
            installed,
        }
    }

    /// Adds a function's body, unless it breaks a rule that the interpreter relies on.
    pub fn install(&mut self, function: FunctionId, mut body: Body) -> Result<Entry, verify::Flaw> {
        verify::verify(&body, self.instrs.len())?;
        let entry = Entry { pc: self.instrs.len() as u32, top: body.top, params: body.params };
        self.origins.extend(body.places.iter().map(|&(pos, point)| Origin { function, pos, top: body.top, point }));
        let range = self.instrs.len()..self.instrs.len() + body.instrs.len();
        self.instrs.append(&mut body.instrs);
        match &mut self.installed[index_of(function)] {
            Some(installed) if body.has_feedback => installed.observed = Some(range),
            place => {
                *place = Some(Box::new(Installed {
                    plain: range,
                    observed: None,
                    entry,
                    live: body.live,
                    pinned: body.pinned,
                }))
            }
        }
        Ok(entry)
    }

    /// Makes new calls use one version of a function, and gives the `Tick` there that stands for the one at `pc`.
    pub fn choose_version(&mut self, pc: usize, has_feedback: bool) -> Option<usize> {
        let (function, header) = self.tick_at(pc)?;
        let installed = self.installed[index_of(function)].as_mut()?;
        let range = if has_feedback { installed.observed.clone()? } else { installed.plain.clone() };
        installed.entry.pc = range.start as u32;
        self.set_open(function, self.entries[index_of(function)].pc as usize != HALT);
        if range.contains(&pc) { Some(pc) } else { self.find_tick(range, header) }
    }

    fn find_tick(&self, mut range: Range<usize>, header: Header) -> Option<usize> {
        range.find(|&pc| self.tick_at(pc).is_some_and(|(_, own)| own == header))
    }

    /// How to call a function, and how many instructions it has without feedback.
    pub fn plain(&self, function: FunctionId) -> Option<(Entry, usize)> {
        self.installed[index_of(function)].as_ref().map(|installed| (installed.entry, installed.plain.len()))
    }

    pub fn entry(&self, function: FunctionId) -> Option<Entry> {
        self.installed[index_of(function)].as_ref().map(|installed| installed.entry)
    }

    pub fn observed(&self, function: FunctionId) -> Option<Observed<'_>> {
        let installed =
            self.installed[index_of(function)].as_deref().filter(|installed| installed.observed.is_some())?;
        Some(Observed { code: self, installed })
    }

    /// The feedback on an instruction, if it has any.
    #[inline]
    pub fn site(&self, pc: usize) -> Option<&Site> {
        if let Instr::Observe { site } = &self.instrs[pc.checked_sub(1)?] { Some(site) } else { None }
    }

    /// How often control has passed an `Observe`, or a `Tick` before one.
    pub fn count(&self, pc: usize) -> u32 {
        self.site(pc + 1).or_else(|| self.site(pc + 2)).map_or(0, |site| site.count.get())
    }

    #[inline]
    pub fn tick_at(&self, pc: usize) -> Option<(FunctionId, Header)> {
        if let Instr::Tick { header, .. } = self.instrs[pc] { Some((self.origins[pc].function, header)) } else { None }
    }

    /// Whether the hot loop may call a function. If not, each call goes by the slow path.
    pub fn set_open(&mut self, function: FunctionId, is_open: bool) {
        self.entries[index_of(function)] = self.entry(function).filter(|_| is_open).unwrap_or(Entry::MISSING);
    }

    pub fn live_registers(&self, function: FunctionId) -> Option<&LiveRegisters> {
        self.installed.get(index_of(function))?.as_ref().map(|installed| &installed.live)
    }

    #[inline(always)]
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    #[inline(always)]
    pub fn instrs(&self) -> &[Instr] {
        &self.instrs
    }

    #[inline(always)]
    pub fn origin(&self, pc: usize) -> Origin {
        self.origins[pc]
    }
}
