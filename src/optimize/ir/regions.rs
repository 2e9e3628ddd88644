//! The parts of the heap that the optimiser tells apart.

use bitflags::{Flags, bitflags};

use crate::base::Symbol;

bitflags! {
    /// Parts of the heap. Each of the other bits stands for the fields of some names.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(crate) struct Regions: u64 {
        /// The length, the capacity and the storage of arrays.
        const LENGTHS = 1;
        const ELEMENTS = 1 << 1;
        const MAPS = 1 << 2;
        /// Whether boxes are alive.
        const STATES = 1 << 3;
        const _ = !0;
    }
}

impl Regions {
    pub fn field(name: Symbol) -> Self {
        let named = Self::FLAGS.len() - 1;
        Self::from_bits_retain(1 << (named + name.index() % (u64::BITS as usize - named)))
    }
}
