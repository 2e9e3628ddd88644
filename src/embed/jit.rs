//! The host's choices about native code.

use std::rc::Rc;

use crate::runtime::Runtime;
use crate::vm::Tier;

/// When a [`Vm`](super::Vm) compiles code for the machine. A program cannot tell the difference.
///
/// Without the `native` feature, or where the machine or the system does not allow it, all three interpret.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Jit {
    /// Hot functions and loops, on a second thread if there is a second core.
    #[default]
    Auto,
    /// Never.
    Off,
    /// Whatever runs for the second time, on the calling thread. This is slow, and is for tests.
    Always,
}

/// One piece of code that a VM has compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compilation {
    /// Which function it is, or which loop.
    pub title: String,
    /// Its typed SSA form after the optimiser.
    pub optimized: String,
    /// That in Cranelift's IR.
    pub clif: String,
}

#[derive(Default)]
pub(super) struct Tiering {
    pub jit: Jit,
    pub keeps_compilations: bool,
    pub failing_guards: Option<u64>,
    #[cfg(feature = "native")]
    native: Option<Rc<crate::native::Native>>,
}

#[cfg(feature = "native")]
impl Tiering {
    /// A new tier without any code, if one is wanted.
    pub fn restart(&mut self, runtime: &Rc<Runtime>) -> Option<Rc<dyn Tier>> {
        use crate::native::{Native, Settings};
        let (keeps_listings, failing_guards) = (self.keeps_compilations, self.failing_guards);
        let settings = Settings { is_eager: self.jit == Jit::Always, keeps_listings, failing_guards };
        self.native = (self.jit != Jit::Off).then(|| Rc::new(Native::new(runtime.clone(), settings)));
        Some(self.native.clone()?)
    }

    pub fn take_compilations(&self) -> Vec<Compilation> {
        let listings = self.native.iter().flat_map(|native| native.listings.take());
        listings
            .map(|crate::native::Listing { title, optimized, clif }| Compilation { title, optimized, clif })
            .collect()
    }
}

#[cfg(not(feature = "native"))]
impl Tiering {
    pub fn restart(&mut self, _: &Rc<Runtime>) -> Option<Rc<dyn Tier>> {
        None
    }

    pub fn take_compilations(&self) -> Vec<Compilation> {
        Vec::new()
    }
}
