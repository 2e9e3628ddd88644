//! Time and node counts for each stage.

use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Observer, Stage};

/// An [`Observer`] that times each stage. Make it just before compiling. It displays as a table.
#[derive(Clone, Debug, Serialize)]
pub struct Timings {
    stages: [StageTiming; Stage::ALL.len()],
    #[serde(skip)]
    last: Instant,
}

/// What one stage took and made.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct StageTiming {
    /// The stage that was measured.
    pub stage: Stage,
    /// The time spent in it, over all functions.
    #[serde(rename = "nanoseconds", serialize_with = "nanoseconds")]
    pub time: Duration,
    /// How much it made over all functions, in a unit of its own, such as syntax nodes or instructions.
    pub nodes: usize,
}

fn nanoseconds<S: serde::Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u128(time.as_nanos())
}

impl Timings {
    /// Starts the clock.
    pub fn start() -> Self {
        Self {
            stages: Stage::ALL.map(|stage| StageTiming { stage, time: Duration::ZERO, nodes: 0 }),
            last: Instant::now(),
        }
    }

    /// The totals of one stage.
    pub fn of(&self, stage: Stage) -> StageTiming {
        self.stages[stage as usize]
    }
}

impl Observer for Timings {
    fn stage_finished(&mut self, stage: Stage, nodes: usize) {
        let now = Instant::now();
        let timing = &mut self.stages[stage as usize];
        timing.time += now - std::mem::replace(&mut self.last, now);
        timing.nodes += nodes;
    }

    fn inspects_functions(&self) -> bool {
        false
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        writeln!(f, "{:<12}{:>12}{:>12}", "stage", "ms", "nodes")?;
        for StageTiming { stage, time, nodes } in self.stages {
            writeln!(f, "{stage:<12}{:>12.3}{nodes:>12}", milliseconds(time))?;
        }
        writeln!(f, "{:<12}{:>12.3}", "total", milliseconds(self.stages.iter().map(|timing| timing.time).sum()))
    }
}
