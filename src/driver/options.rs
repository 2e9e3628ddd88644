//! The choices that a caller has in how to compile.

use std::num::NonZeroUsize;

/// How to compile. The default is what the command line does without flags.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The way from Structured JoinIR to MIR.
    pub route: Route,
    /// Whether loop tests are promoted.
    pub promote: bool,
    /// Whether a loop test that cannot be promoted is an error.
    pub strict_loops: bool,
    /// Whether the IR verifiers run. Debug builds always run them.
    pub verify: bool,
    /// The most threads to use; `None` is one for each core. The result is the same for any number.
    pub jobs: Option<NonZeroUsize>,
}

impl Default for Options {
    fn default() -> Self {
        Self { route: Route::Normalized, promote: true, strict_loops: false, verify: false, jobs: None }
    }
}

/// The way from Structured JoinIR to MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Through Normalized JoinIR.
    Normalized,
    /// Directly, with every variable in a slot: the plain reference that tests compare against.
    Structured,
}
