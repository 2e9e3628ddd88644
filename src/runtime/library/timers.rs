//! Measuring time, and waiting.
//!
//! A timer is a plain value, whose body is the moment at which it was made. The `TimeBox` is the timer of moment 0.

use std::thread;
use std::time::{Duration, Instant};

use crate::link::Kind;
use crate::runtime::context::Context;
use crate::runtime::failure::Outcome;
use crate::runtime::heap::Val;

/// About what a program gets done in that time, so that a limit on steps bounds waiting as it does working.
const STEPS_PER_MILLISECOND: u64 = 1000;
/// How long an interrupt may have to wait.
const NAP: Duration = Duration::from_millis(5);

pub(super) fn new(cx: Context, _: &[Val]) -> Outcome<Val> {
    Ok(Val::plain(Kind::Time, cx.clock.unique_moment()))
}

pub(super) fn elapsed(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok((cx.clock.elapsed(args[0].body()).as_millis() as i64).into())
}

pub(super) fn reset(cx: Context, args: &[Val]) -> Outcome<Val> {
    cx.clock.reset(args[0].body())?;
    Ok(Val::NULL)
}

pub(super) fn sleep(cx: Context, args: &[Val]) -> Outcome<Val> {
    let millis = cx.count(&args[1])? as u64;
    cx.meter.spend(millis.saturating_mul(STEPS_PER_MILLISECOND))?;
    cx.host.flush()?;
    let start = Instant::now();
    while let Some(left) = Duration::from_millis(millis).checked_sub(start.elapsed()) {
        cx.meter.poll()?;
        thread::sleep(left.min(NAP));
    }
    Ok(Val::NULL)
}
