//! What bounds a program's time: its steps, and the host's call to stop.

use std::cell::Cell;
use std::sync::Arc;

use super::failure::Stop;
use super::signals::Signals;

/// A built-in takes a step for this many bytes that it copies, compares or searches.
const BYTES_PER_STEP: usize = 256;
/// An element of a collection counts as this many bytes.
const ELEMENT_BYTES: usize = 16;

/// What an engine's code has to measure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measure {
    Nothing,
    Time,
    Work,
}

pub(crate) struct Meter {
    pub limit: Cell<Option<u64>>,
    pub steps_left: Cell<u64>,
    pub signals: Arc<Signals>,
    pub measure: Cell<Measure>,
}

impl Default for Meter {
    fn default() -> Self {
        Self {
            limit: Cell::new(None),
            steps_left: Cell::new(u64::MAX),
            signals: Arc::default(),
            measure: Cell::new(Measure::Nothing),
        }
    }
}

impl Meter {
    /// Gives a call from the host its steps.
    pub fn refill(&self) {
        self.steps_left.set(self.limit.get().unwrap_or(u64::MAX));
    }

    #[inline(always)]
    pub fn spend(&self, steps: u64) -> Result<(), Stop> {
        let left = self.steps_left.get().checked_sub(steps);
        self.steps_left.set(left.ok_or_else(|| Stop::Steps(self.limit.get().unwrap_or(u64::MAX)))?);
        Ok(())
    }

    /// Charges for work on text. A little is free, as part of the step that it stands in.
    #[inline(always)]
    pub fn spend_on_bytes(&self, bytes: usize) -> Result<(), Stop> {
        if bytes < BYTES_PER_STEP {
            return Ok(());
        }
        self.poll()?;
        self.spend((bytes / BYTES_PER_STEP) as u64)
    }

    /// Charges for the trips that a loop has skipped. It cannot fail, but the loop's next step then does.
    #[inline(always)]
    pub fn spend_on_run(&self, bytes: usize) {
        self.steps_left.set(self.steps_left.get().saturating_sub((bytes / BYTES_PER_STEP) as u64));
    }

    #[inline]
    pub fn spend_on_elements(&self, count: usize) -> Result<(), Stop> {
        self.spend_on_bytes(count.saturating_mul(ELEMENT_BYTES))
    }

    /// Counts one more element of a walk whose length is not known ahead.
    #[inline]
    pub fn tally(&self, count: &mut usize) -> Result<(), Stop> {
        *count += 1;
        if count.is_multiple_of(BYTES_PER_STEP / ELEMENT_BYTES) { self.spend_on_bytes(BYTES_PER_STEP) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn poll(&self) -> Result<(), Stop> {
        if self.signals.is_interrupted() { Err(Stop::Interrupted) } else { Ok(()) }
    }
}
