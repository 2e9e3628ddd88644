//! The time since a VM was made, and since its timers were reset. A *moment* is in nanoseconds from the former.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use super::failure::Stop;
use super::heap::{Heap, HeapMap};

pub(super) struct Clock {
    start: Instant,
    latest: Cell<u64>,
    /// The moment of each timer's last reset, by the moment at which it was made.
    resets: RefCell<HeapMap<u64, u64>>,
}

impl Clock {
    pub fn new(heap: &Heap) -> Self {
        Self { start: Instant::now(), latest: Cell::new(0), resets: RefCell::new(HeapMap::new(heap)) }
    }

    /// The present, but later than any moment given before, so that it can stand for a timer.
    pub fn unique_moment(&self) -> u64 {
        self.latest.set((self.start.elapsed().as_nanos() as u64).max(self.latest.get() + 1));
        self.latest.get()
    }

    pub fn elapsed(&self, timer: u64) -> Duration {
        let since = self.resets.borrow().get(&timer).copied().unwrap_or(timer);
        self.start.elapsed().saturating_sub(Duration::from_nanos(since))
    }

    pub fn reset(&self, timer: u64) -> Result<(), Stop> {
        self.resets.borrow_mut().insert(timer, self.unique_moment())?;
        Ok(())
    }
}
