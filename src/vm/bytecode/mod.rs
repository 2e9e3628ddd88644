//! Register bytecode: the instructions, and the store that holds those of every function generated so far.

mod instr;
mod listing;
mod verify;

pub(super) use instr::{CharTable, Dst, Field, Instr, Label, Over, Reg, Source, Top};

use crate::base::{Pos, index_of, nth};
use crate::mir::FunctionId;

/// The place of the one [`Instr::Halt`], to which a call from outside the interpreter returns.
pub(super) const HALT: usize = 0;

/// The bytecode of a VM. Only [`Code::install`] adds to it, so all of it has been verified.
pub(super) struct Code {
    instrs: Vec<Instr>,
    origins: Vec<Origin>,
    entries: Vec<Entry>,
}

/// What only slow paths need to know of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub function: FunctionId,
    pub pos: Pos,
    pub top: Top,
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
    pub positions: Vec<Pos>,
    pub top: Top,
    pub params: u32,
}

impl Code {
    pub fn new(functions: usize) -> Self {
        let origin = Origin { function: nth(0), pos: Pos::default(), top: Entry::MISSING.top };
        Self { instrs: vec![Instr::Halt {}], origins: vec![origin], entries: vec![Entry::MISSING; functions] }
    }

    /// Adds a function's body, unless it breaks a rule that the interpreter relies on.
    pub fn install(&mut self, function: FunctionId, mut body: Body) -> Result<Entry, verify::Flaw> {
        verify::verify(&body, self.instrs.len())?;
        let entry = Entry { pc: self.instrs.len() as u32, top: body.top, params: body.params };
        self.entries[index_of(function)] = entry;
        self.origins.extend(body.positions.iter().map(|&pos| Origin { function, pos, top: body.top }));
        self.instrs.append(&mut body.instrs);
        Ok(entry)
    }

    pub fn entry(&self, function: FunctionId) -> Option<Entry> {
        Some(self.entries[index_of(function)]).filter(|entry| entry.params != Entry::MISSING.params)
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
