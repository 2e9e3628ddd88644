//! Register bytecode: the instructions, and the store that holds those of every function generated so far.

mod instr;
mod liveness;
mod operand;
mod verify;

pub(super) use instr::Instr;
pub(super) use liveness::{LiveRegisters, Span};
pub(super) use operand::{CharTable, Dst, Field, FieldCache, Label, Over, Rare, Reg, Source, Top};

use crate::base::{Pos, index_of, nth};
use crate::link::FunctionId;

/// The place of the one [`Instr::Halt`], to which a call from outside the interpreter returns.
pub(super) const HALT: usize = 0;

/// The bytecode of a VM. Only [`Code::install`] adds to it, so all of it has been verified.
pub(super) struct Code {
    instrs: Vec<Instr>,
    origins: Vec<Origin>,
    /// By function: how the hot loop may call it, and what it has.
    entries: Vec<Entry>,
    installed: Vec<Option<Box<(Entry, LiveRegisters)>>>,
}

/// What only slow paths need to know of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub function: FunctionId,
    pub pos: Pos,
    pub top: Top,
    /// Its place in [`LiveRegisters`].
    pub point: u32,
}

/// How to call a function.
#[derive(Clone, Copy)]
pub(super) struct Entry {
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
pub(super) struct Body {
    pub instrs: Vec<Instr>,
    /// The position and the point of each.
    pub places: Vec<(Pos, u32)>,
    pub live: LiveRegisters,
    pub top: Top,
    pub params: u32,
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
        self.instrs.append(&mut body.instrs);
        self.installed[index_of(function)] = Some(Box::new((entry, body.live)));
        Ok(entry)
    }

    pub fn entry(&self, function: FunctionId) -> Option<Entry> {
        self.installed[index_of(function)].as_ref().map(|installed| installed.0)
    }

    /// Whether the hot loop may call a function. If not, each call goes by the slow path.
    pub fn set_open(&mut self, function: FunctionId, is_open: bool) {
        self.entries[index_of(function)] = self.entry(function).filter(|_| is_open).unwrap_or(Entry::MISSING);
    }

    pub fn live_registers(&self, function: FunctionId) -> Option<&LiveRegisters> {
        self.installed.get(index_of(function))?.as_ref().map(|installed| &installed.1)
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
