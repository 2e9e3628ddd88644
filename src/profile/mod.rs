//! What was measured of a running program, as reports and as the files that other tools read.

mod costs;
mod cpu;
mod heap;
mod ledger;

pub use costs::{BaselineError, Comparison, Cost, Costs};
pub use cpu::CpuProfile;
pub(crate) use cpu::Sampler;
pub use heap::HeapProfile;
pub(crate) use ledger::Ledger;

use crate::base::Pos;
use crate::link::{FunctionId, ProgramData};

/// How many rows a report has.
const ROWS: usize = 10;

/// What stands for the function of a block that the VM has allocated for itself.
const VM_ITSELF: &str = "<the VM's stack>";

/// A call under way, by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Frame {
    function: String,
    /// `path:line`, unless the program has no source.
    line: Option<String>,
}

impl Frame {
    fn of(program: &ProgramData, &(id, pos): &(FunctionId, Pos)) -> Self {
        let function = program.function(id);
        let line = function.source().map(|source| format!("{}:{}", source.path().display(), source.line_column(pos).0));
        Self { function: function.name().to_string(), line }
    }
}

impl std::fmt::Display for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.function)?;
        self.line.iter().try_for_each(|line| write!(f, " ({line})"))
    }
}

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}
