//! Remembers what a name means for a shape. The slow path fills it, and the fast path reads it.

use crate::base::Symbol;
use crate::mir::FunctionId;

/// How a name is used.
#[derive(Clone, Copy)]
pub(super) enum Access {
    Call,
    Read,
    Write,
    With,
    Type,
}

#[derive(Clone, Copy)]
pub(super) enum Answer {
    Unknown,
    Slot(u32),
    /// A `once` property, whose value is in this slot if the next holds `true`.
    Once(u32),
    /// A method, or a computed property.
    Function(FunctionId),
    /// Forwards a call to this method of the value in a slot.
    Delegate(u16, Symbol),
    Is(bool),
}

const LINES: usize = 512;

/// One table for all call sites, so a site that meets many shapes is as fast as one that meets a single shape.
pub(super) struct MemberCache(Box<[(u64, Answer); LINES]>);

impl Default for MemberCache {
    fn default() -> Self {
        Self(Box::new([(0, Answer::Unknown); LINES]))
    }
}

impl MemberCache {
    #[inline(always)]
    pub fn get(&self, shape: u32, name: Symbol, access: Access) -> Answer {
        let (line, key) = locate(shape, name, access);
        if self.0[line].0 == key { self.0[line].1 } else { Answer::Unknown }
    }

    pub fn put(&mut self, shape: u32, name: Symbol, access: Access, answer: Answer) {
        let (line, key) = locate(shape, name, access);
        self.0[line] = (key, answer);
    }
}

#[inline(always)]
fn locate(shape: u32, name: Symbol, access: Access) -> (usize, u64) {
    let query = name.index() * 5 + access as usize;
    ((query + shape as usize * 73) % LINES, u64::from(shape) << 32 | query as u64)
}
