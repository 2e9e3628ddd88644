//! Counts of what a program costs, which are the same in every run, and their comparison with a baseline.

use std::collections::BTreeMap;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::{ROWS, VM_ITSELF};
use crate::base::index_of;
use crate::link::ProgramData;

const FORMAT: &str = "hakoc costs";
const VERSION: u32 = 1;
/// By how many percent a total may grow.
const TOLERANCE: u64 = 2;

/// What one function costs, or all together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cost {
    /// Its instructions and blocks in MIR.
    pub size: u64,
    /// How many of those have run. A built-in's work on 16 bytes or one element counts as one more.
    pub work: u64,
    /// The blocks that it has allocated.
    pub allocations: u64,
    /// The bytes of those that were live when the heap was at its peak.
    pub peak_bytes: u64,
}

/// A count's name, and how to get it.
type Count = (&'static str, fn(&Cost) -> u64);

const COUNTS: [Count; 4] = [
    ("MIR size", |cost| cost.size),
    ("work", |cost| cost.work),
    ("allocations", |cost| cost.allocations),
    ("peak bytes", |cost| cost.peak_bytes),
];

/// What each function of a program has cost. Functions of one name, such as a function's lambdas, count together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Costs {
    functions: BTreeMap<String, Cost>,
}

#[derive(Serialize, Deserialize)]
struct Stored<Functions> {
    format: String,
    version: u32,
    functions: Functions,
}

/// Why a text is no baseline that can be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BaselineError {
    /// It is not JSON, or not that of a baseline.
    #[error("it is no baseline of a program's costs: {0}")]
    Malformed(String),
    /// A later hakoc has written it.
    #[error("it is in format {0}, and this hakoc reads format {VERSION}")]
    Version(u32),
}

impl Costs {
    pub(crate) fn new(program: &ProgramData, work: &[u64], ledger: &Ledger) -> Self {
        let mut functions = BTreeMap::<_, Cost>::new();
        for (id, _) in program.functions.iter() {
            let graph = program.function(id).graph();
            let cost = functions.entry(program.function(id).name().to_string()).or_default();
            cost.size += (graph.insts.len() + graph.blocks.len()) as u64;
            cost.work = cost.work.saturating_add(work.get(index_of(id)).copied().unwrap_or(0));
        }
        for (calls, account) in ledger.accounts().0 {
            let name = calls.last().map_or(VM_ITSELF.to_owned(), |&(id, _)| program.function(id).name().to_string());
            let cost = functions.entry(name).or_default();
            cost.allocations += account.total.blocks;
            cost.peak_bytes += account.at_peak.bytes;
        }
        Self { functions }
    }

    /// The functions by name.
    pub fn functions(&self) -> impl Iterator<Item = (&str, Cost)> {
        self.functions.iter().map(|(name, &cost)| (name.as_str(), cost))
    }

    fn total(&self, count: fn(&Cost) -> u64) -> u64 {
        self.functions.values().map(count).fold(0, u64::saturating_add)
    }

    /// Stores them as a baseline, which every later hakoc reads.
    pub fn write_json(&self, mut out: impl io::Write) -> io::Result<()> {
        serde_json::to_writer_pretty(
            &mut out,
            &Stored { format: FORMAT.to_owned(), version: VERSION, functions: &self.functions },
        )?;
        writeln!(out)
    }

    /// Reads a baseline.
    pub fn from_json(text: &str) -> Result<Self, BaselineError> {
        let text = text.trim_start_matches('\u{feff}');
        let malformed = |error: serde_json::Error| BaselineError::Malformed(error.to_string());
        let Stored::<Option<serde::de::IgnoredAny>> { format, version, .. } =
            serde_json::from_str(text).map_err(malformed)?;
        if format != FORMAT {
            return Err(BaselineError::Malformed(format!("its format is `{format}`")));
        }
        if version != VERSION {
            return Err(BaselineError::Version(version));
        }
        serde_json::from_str(text).map(|Stored { functions, .. }| Self { functions }).map_err(malformed)
    }

    /// Compares them with those of an earlier version of the program, on the same input.
    pub fn compare<'a>(&'a self, baseline: &'a Self) -> Comparison<'a> {
        Comparison { baseline, now: self }
    }
}

/// It displays as a table of the totals, and for each that has grown too much, one of the functions that grew.
#[derive(Clone, Copy, Debug)]
pub struct Comparison<'a> {
    baseline: &'a Costs,
    now: &'a Costs,
}

impl Comparison<'_> {
    /// Whether no total has grown by more than 2%.
    pub fn passes(&self) -> bool {
        COUNTS.iter().all(|&(_, count)| self.holds(count))
    }

    fn holds(&self, count: fn(&Cost) -> u64) -> bool {
        100 * u128::from(self.now.total(count)) <= u128::from(100 + TOLERANCE) * u128::from(self.baseline.total(count))
    }
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = |f: &mut fmt::Formatter, title: &str| {
            writeln!(f, "{:>14} {:>14} {:>9}  {title}", "baseline", "now", "change")
        };
        heading(f, "total")?;
        for (name, count) in COUNTS {
            let verdict = if self.holds(count) { String::new() } else { format!(": over {TOLERANCE}% more") };
            row(f, self.baseline.total(count), self.now.total(count), &format!("{name}{verdict}"))?;
        }
        for (title, count) in COUNTS.into_iter().filter(|&(_, count)| !self.holds(count)) {
            let before = |name: &str| self.baseline.functions.get(name).map_or(0, count);
            let grown = self
                .now
                .functions()
                .map(|(name, cost)| (name, before(name), count(&cost)))
                .filter(|&(_, old, new)| new > old);
            let mut grown: Vec<_> = grown.collect();
            grown.sort_by_key(|&(_, old, new)| std::cmp::Reverse(new - old));
            writeln!(f)?;
            heading(f, &format!("{title} of"))?;
            grown.iter().take(ROWS).try_for_each(|&(name, old, new)| row(f, old, new, name))?;
            if grown.len() > ROWS {
                writeln!(f, "{:39}  and {} more functions", "", grown.len() - ROWS)?;
            }
        }
        Ok(())
    }
}

fn row(f: &mut fmt::Formatter, old: u64, new: u64, name: &str) -> fmt::Result {
    let change = match (old, new) {
        (0, 1..) => "new".to_owned(),
        _ => format!("{:+.1}%", 100.0 * (new as f64 - old as f64) / old.max(1) as f64),
    };
    writeln!(f, "{old:>14} {new:>14} {change:>9}  {name}")
}
