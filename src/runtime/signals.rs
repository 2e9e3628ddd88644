//! What other threads ask of a running program. An engine looks at one byte for all of it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};

pub(crate) const INTERRUPT: u8 = 1;
const SAMPLE: u8 = 2;

/// Where the program is, as far as it says so itself: a number that native code has been given, or one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Position(pub u32);

impl Position {
    /// The host has control.
    pub const IDLE: Self = Self(0);
    /// Wherever the interpreter notices the request.
    pub const INTERPRETER: Self = Self(1);
}

#[derive(Debug, Default)]
pub(crate) struct Signals {
    pub pending: AtomicU8,
    pub position: AtomicU32,
    /// The positions at which samples were asked for.
    samples: Mutex<Vec<Position>>,
}

impl Signals {
    #[inline(always)]
    pub fn any(&self) -> bool {
        self.pending.load(Ordering::Relaxed) != 0
    }

    #[inline(always)]
    pub fn is_interrupted(&self) -> bool {
        self.pending.load(Ordering::Relaxed) & INTERRUPT != 0
    }

    pub fn interrupt(&self) {
        self.pending.fetch_or(INTERRUPT, Ordering::Relaxed);
    }

    pub fn clear_interrupt(&self) {
        self.pending.fetch_and(!INTERRUPT, Ordering::Relaxed);
    }

    /// Gives the position before. Only the program's thread writes it.
    #[inline]
    pub fn move_to(&self, position: Position) -> Position {
        let before = self.position.load(Ordering::Relaxed);
        self.position.store(position.0, Ordering::Relaxed);
        Position(before)
    }

    pub fn request_sample(&self) {
        let position = Position(self.position.load(Ordering::Relaxed));
        if let (Ok(mut samples), true) = (self.samples.lock(), position != Position::IDLE) {
            samples.push(position);
            self.pending.fetch_or(SAMPLE, Ordering::Relaxed);
        }
    }

    /// The samples that are due, if there has been a request.
    #[inline]
    pub fn take_samples(&self) -> Option<Vec<Position>> {
        if self.pending.load(Ordering::Relaxed) & SAMPLE == 0 {
            return None;
        }
        let mut samples = self.samples.lock().ok()?;
        self.pending.fetch_and(!SAMPLE, Ordering::Relaxed);
        Some(std::mem::take(&mut samples))
    }
}
