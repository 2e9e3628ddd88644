//! Where a program spends its time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;
use std::{fmt, io};

use super::{Frame, ROWS, percent};
use crate::base::cores::spawn_elsewhere;
use crate::link::ProgramData;
use crate::runtime::Signals;
use crate::vm::Calls;

const INTERVAL: Duration = Duration::from_millis(1);

/// A thread that asks for samples until this is dropped.
pub(crate) struct Sampler {
    _keeps_going: Sender<()>,
}

impl Sampler {
    pub fn start(signals: Arc<Signals>) -> io::Result<Self> {
        let (keeps_going, ended) = channel();
        spawn_elsewhere("hakoc sampler", move || {
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                signals.request_sample();
            }
        })?;
        Ok(Self { _keeps_going: keeps_going })
    }
}

/// Samples of a program's call stacks. It displays as tables of the ten hottest functions and lines.
#[derive(Clone, Debug)]
pub struct CpuProfile {
    stacks: BTreeMap<Vec<Frame>, u64>,
}

impl CpuProfile {
    pub(crate) fn new(program: &ProgramData, samples: Vec<(Calls, u64)>) -> Self {
        let mut stacks = BTreeMap::new();
        for (calls, count) in samples.into_iter().filter(|(calls, _)| !calls.is_empty()) {
            *stacks.entry(calls.iter().map(|call| Frame::of(program, call)).collect()).or_default() += count;
        }
        Self { stacks }
    }

    /// The number of samples. There is about one for each millisecond.
    pub fn samples(&self) -> u64 {
        self.stacks.values().sum()
    }

    /// A line for each stack: its functions from the outside in and the innermost one's line, with `;` between them,
    /// and the number of its samples.
    pub fn folded(&self) -> String {
        let mut lines = BTreeMap::<String, u64>::new();
        for (stack, count) in &self.stacks {
            let names =
                stack.iter().map(|frame| &frame.function).chain(stack.last().and_then(|frame| frame.line.as_ref()));
            // The format has no way to quote these.
            let names: Vec<_> =
                names.map(|name| name.replace(|char: char| char == ';' || char.is_control(), "_")).collect();
            *lines.entry(names.join(";")).or_default() += count;
        }
        lines.iter().map(|(stack, count)| format!("{stack} {count}\n")).collect()
    }

    /// Draws the stacks as SVG.
    #[cfg(feature = "flame-graph")]
    pub fn write_flame_graph(&self, out: impl io::Write) -> io::Result<()> {
        let mut options = inferno::flamegraph::Options::default();
        options.deterministic = true;
        let folded =
            if self.stacks.is_empty() { "(the run was too short for a sample) 1".to_owned() } else { self.folded() };
        inferno::flamegraph::from_lines(&mut options, folded.lines(), out)
    }

    /// For each key of a frame, the samples in which it is the innermost and those in which it is anywhere.
    fn table<'a, Key: Ord + Copy + fmt::Display>(
        &'a self,
        f: &mut fmt::Formatter,
        title: &str,
        key: fn(&'a Frame) -> Key,
    ) -> fmt::Result {
        let mut rows = BTreeMap::<Key, (u64, u64)>::new();
        for (stack, count) in &self.stacks {
            if let Some(innermost) = stack.last() {
                rows.entry(key(innermost)).or_default().0 += count;
            }
            for key in stack.iter().map(key).collect::<BTreeSet<_>>() {
                rows.entry(key).or_default().1 += count;
            }
        }
        let mut rows: Vec<_> = rows.into_iter().filter(|(_, (own, _))| *own > 0).collect();
        rows.sort_by_key(|&(_, counts)| std::cmp::Reverse(counts));
        writeln!(f, "\n   self   total  {title}")?;
        let samples = self.samples();
        rows.iter().take(ROWS).try_for_each(|(key, (own, total))| {
            writeln!(f, "{:6.1}% {:6.1}%  {key}", percent(*own, samples), percent(*total, samples))
        })
    }
}

impl fmt::Display for CpuProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.stacks.is_empty() {
            return writeln!(f, "CPU profile: the run was too short for a sample");
        }
        writeln!(f, "CPU profile: {} samples, about one for each millisecond", self.samples())?;
        self.table(f, "function", |frame| &frame.function)?;
        self.table(f, "line", |frame| frame)
    }
}
