//! What a VM keeps while it measures a program.

use std::rc::Rc;

use crate::profile::{Ledger, Sampler};

/// A VM measures one thing, so that no measure disturbs another.
#[derive(Default)]
pub(super) enum Profiler {
    #[default]
    None,
    Cpu {
        _sampler: Sampler,
    },
    Heap(Rc<Ledger>),
    Costs(Rc<Ledger>),
}

impl Profiler {
    /// Whether it has to see each allocation where the program makes it, which only the interpreter shows.
    pub fn needs_interpreter(&self) -> bool {
        matches!(self, Self::Heap(_) | Self::Costs(_))
    }
}
