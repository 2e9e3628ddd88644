//! Starts each worker on a core of its own.
//!
//! A scheduler that packs work onto few cores, as those of virtual machines may, can leave a new thread beside
//! its parent for longer than a whole compilation takes.

use std::{io, thread};

/// Starts a thread that keeps off this one's core, as suits one that is woken again and again.
pub(crate) fn spawn_elsewhere(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let home = Home::here();
    thread::Builder::new().name(name.to_owned()).spawn(move || {
        home.keep_away();
        work();
    })?;
    // The new thread may be waiting for this core, only to leave it.
    thread::yield_now();
    Ok(())
}

/// The core that the spawning thread runs on.
#[derive(Clone, Copy)]
pub(crate) struct Home(#[cfg(target_os = "linux")] usize);

#[cfg(target_os = "linux")]
impl Home {
    pub fn here() -> Self {
        Self(rustix::thread::sched_getcpu())
    }

    /// Moves the calling thread to the `nth` core after this one, and leaves it free to move again. This is
    /// only a hint, so a failure does not matter.
    pub fn move_away(self, nth: usize) {
        use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
        let Ok(allowed) = sched_getaffinity(None) else { return };
        let cores = (0..CpuSet::MAX_CPU).map(|step| (self.0 + step) % CpuSet::MAX_CPU);
        let Some(core) = cores.filter(|&core| allowed.is_set(core)).nth(nth) else { return };
        let mut target = CpuSet::new();
        target.set(core);
        let _ = sched_setaffinity(None, &target).and_then(|()| sched_setaffinity(None, &allowed));
    }

    fn keep_away(self) {
        if let Ok(mut allowed) = rustix::thread::sched_getaffinity(None) {
            allowed.unset(self.0);
            let _ = rustix::thread::sched_setaffinity(None, &allowed);
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Home {
    pub fn here() -> Self {
        Self()
    }

    pub fn move_away(self, _nth: usize) {}

    fn keep_away(self) {}
}
