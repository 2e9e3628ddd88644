//! Turns a signal to stop into an interrupt of the VM, so that what the program has printed is not lost.

#![allow(unsafe_code, reason = "the safe wrappers can neither tell an ignored signal nor cut a read short")]

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};

use hakoc::Interrupter;

/// How long the VM has to notice, in case it waits on a pipe that no one reads.
const GRACE_SECONDS: u32 = 2;

static INTERRUPTER: OnceLock<Interrupter> = OnceLock::new();
static RECEIVED: AtomicI32 = AtomicI32::new(0);

/// From now on, the signals that would end the process interrupt the VM.
pub fn forward_to(interrupter: Interrupter) {
    INTERRUPTER.get_or_init(|| interrupter);
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // `nohup` and a shell's `&` ask for a signal to be ignored.
        if set_action(signal, on_stop as *const () as usize) == libc::SIG_IGN {
            set_action(signal, libc::SIG_IGN);
        }
    }
}

/// If a signal came, ends the process by it, so that a shell or `make` stops too.
pub fn end_if_received() {
    let signal = RECEIVED.load(Ordering::Relaxed);
    if signal != 0 {
        set_action(signal, libc::SIG_DFL);
        // SAFETY: it takes no pointer.
        unsafe { libc::raise(signal) };
    }
}

extern "C" fn on_stop(signal: c_int) {
    if RECEIVED.swap(signal, Ordering::Relaxed) == 0 {
        if let Some(interrupter) = INTERRUPTER.get() {
            interrupter.interrupt();
        }
        set_action(libc::SIGALRM, on_alarm as *const () as usize);
        // SAFETY: it takes no pointer.
        unsafe { libc::alarm(GRACE_SECONDS) };
    }
}

extern "C" fn on_alarm(_: c_int) {
    end_if_received();
}

/// Gives the earlier action. A read that the signal cuts short is not restarted.
fn set_action(signal: c_int, handler: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: zeroes are a valid `sigaction`, and the handlers here only use atomics and async-signal-safe calls.
    unsafe {
        let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = handler;
        libc::sigaction(signal, &action, &mut earlier);
        earlier.sa_sigaction
    }
}
