//! What the builder learns of each variable.

use std::ops::{Index, IndexMut};

use la_arena::Idx;

use super::Tick;
use crate::base::Constant;
use crate::joinir::{Inst, LocalId};
use crate::resolve::{BindingFlags, BindingId, Bindings};

/// How a variable is used.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    pub declared: Tick,
    /// A read in a loop that assigns the variable counts as a read at the end of that loop.
    pub last_read: Tick,
    pub reads: u32,
    /// The end of the last region that listed it.
    pub(super) listed: Tick,
    /// Its first value, if that is a constant.
    pub initial: Option<Constant>,
    /// The instruction that gives it its first value.
    pub declared_by: Option<Idx<Inst>>,
    /// Its number, unless it is a temporary.
    pub(super) local: Option<LocalId>,
    /// The first instruction at which it may have or get a box or a collection.
    pub(super) holds_from: u32,
    /// Those of its binding, so that a read or a write looks at one record.
    pub(super) flags: BindingFlags,
}

impl Usage {
    pub const UNUSED: Self = Self {
        declared: Tick(0),
        last_read: Tick(0),
        reads: 0,
        listed: Tick(0),
        initial: None,
        declared_by: None,
        local: None,
        holds_from: u32::MAX,
        flags: BindingFlags::empty(),
    };
}

/// The [`Usage`] of each variable, after one that stands for no variable.
#[derive(Debug, Default)]
pub(crate) struct Usages(Vec<Usage>);

impl Usages {
    pub(super) fn start(&mut self, bindings: &Bindings) {
        self.0.clear();
        self.0.push(Usage::UNUSED);
        self.0.extend(bindings.iter().map(|(_, binding)| Usage { flags: binding.flags, ..Usage::UNUSED }));
    }

    /// The number of variables.
    pub fn len(&self) -> usize {
        self.0.len() - 1
    }

    /// Adds that of the binding which has just been added.
    pub fn push(&mut self, usage: Usage) {
        self.0.push(usage);
    }

    /// Whether an instruction has a target is hard to predict, so this takes no branch on it.
    #[inline]
    pub(super) fn of_target(&self, target: Option<BindingId>) -> &Usage {
        &self.0[target.map_or(0, |binding| binding.index() + 1)]
    }
}

impl Index<BindingId> for Usages {
    type Output = Usage;

    #[inline]
    fn index(&self, binding: BindingId) -> &Usage {
        &self.0[binding.index() + 1]
    }
}

impl IndexMut<BindingId> for Usages {
    #[inline]
    fn index_mut(&mut self, binding: BindingId) -> &mut Usage {
        &mut self.0[binding.index() + 1]
    }
}
