//! What the system's memory allows the tier.

/// Bytecode and Cranelift take memory that cannot be refused, so the tier ends where the system has less than this.
const HEADROOM: usize = 32 << 20;

pub(super) fn has_headroom() -> bool {
    memmap2::MmapMut::map_anon(HEADROOM).is_ok()
}

/// Whether the system limits the process's memory, so that a program could take the last of it from under the worker.
#[cfg(unix)]
pub(super) fn is_memory_limited() -> bool {
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().any(|resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: it only writes to `limit`.
        unsafe { libc::getrlimit(resource, &raw mut limit) != 0 || limit.rlim_cur != libc::RLIM_INFINITY }
    })
}

#[cfg(not(unix))]
pub(super) fn is_memory_limited() -> bool {
    false
}
