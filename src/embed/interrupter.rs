//! Stopping a VM from outside.

use std::sync::Arc;

use crate::runtime::Signals;

/// Stops a [`Vm`](super::Vm) from any thread, or from a signal handler.
///
/// ```
/// let program = hakoc::Compiler::new().compile_str("spin.hako", "loop {}")?;
/// let mut vm = hakoc::Vm::new(&program);
/// let interrupter = vm.interrupter();
/// std::thread::spawn(move || interrupter.interrupt());
/// assert_eq!(vm.run().unwrap_err().kind, hakoc::RuntimeErrorKind::Interrupted);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Interrupter(pub(super) Arc<Signals>);

impl Interrupter {
    /// Ends the call that is under way, or else the next one, with
    /// [`RuntimeErrorKind::Interrupted`](crate::RuntimeErrorKind::Interrupted). It only sets a flag.
    pub fn interrupt(&self) {
        self.0.interrupt();
    }
}
