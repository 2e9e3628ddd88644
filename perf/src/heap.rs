//! `cargo perf heap`: where a compilation allocates.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result};
use hakoc::Stage;

use crate::allocations::{Allocated, StageAllocations};
use crate::subject::Subject;
use crate::table::Table;

/// Enough to get from the allocator, through a collection, to the stage that uses it.
const BACKTRACE_FRAMES: usize = 24;

/// The command's arguments.
#[derive(clap::Args)]
pub struct Args {
    /// Source files, and folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Where to write the profile
    #[arg(long, value_name = "FILE", default_value = "dhat-heap.json")]
    out: PathBuf,
}

/// Compiles twice, cold and then warm. The global allocator has to be [`dhat::Alloc`].
pub fn run(args: &Args) -> Result<()> {
    let subject = Subject::on_disk(&args.paths)?;
    // dhat does not return a failure to write.
    File::create(&args.out).with_context(|| format!("cannot write `{}`", args.out.display()))?;
    let (mut compiler, inputs) = (subject.compiler(), subject.inputs());
    let profiler = dhat::Profiler::builder().file_name(&args.out).trim_backtraces(Some(BACKTRACE_FRAMES)).build();
    let mut compile =
        || StageAllocations::during(Allocated::seen_by_dhat, |observer| compiler.check(&inputs, Some(observer)));
    let ((cold, verdict), (warm, _)) = (compile(), compile());
    drop(profiler);

    let mut table = Table::new(["stage", "cold blocks", "cold bytes", "warm blocks", "warm bytes"]);
    let stages = Stage::ALL.map(|stage| (stage.to_string(), cold[stage], warm[stage]));
    for (name, cold, warm) in stages.into_iter().chain([("total".to_owned(), cold.total(), warm.total())]) {
        table.row(name, [cold.blocks, cold.bytes, warm.blocks, warm.bytes]);
    }
    print!("{table}");
    if let Err(errors) = verdict {
        eprintln!("\nThe figures include the reporting of {} error(s), which `hakoc --check` shows.", errors.len());
    }
    Ok(())
}
