//! Runs the probe under callgrind.
//!
//! The probe reads a [`Plan`] and prints [`Row`]s, as JSON, and has callgrind dump its counts once for each row.
//! The probes of older commits get the same plan, so both types may gain fields but not lose any.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::corpus::Profile;
use crate::process::{build, command, output};
use crate::subject::Subject;
use crate::workloads::Workload;

const CORPUS_BYTES: usize = 60_000;
const WORKLOAD_STEPS: u64 = 100_000;
/// Keeps glibc from `rep movsb` and `rep stosb`, which callgrind counts once for each byte.
const VECTOR_COPIES_ONLY: &str =
    "glibc.cpu.x86_rep_movsb_threshold=0x40000000:glibc.cpu.x86_rep_stosb_threshold=0x40000000";

/// What to measure.
#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    /// What to compile.
    pub subjects: Vec<Subject>,
    /// What to run.
    pub workloads: Vec<Workload>,
}

/// The counts of one stage on one input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// A stage of the compiler, or `vm`.
    pub stage: String,
    /// The name of the subject or workload.
    pub input: String,
    /// Machine instructions, in a warm compiler or a new VM. The probe leaves them to callgrind.
    pub instructions: u64,
    /// Allocations of a new compiler or VM.
    pub cold_allocations: u64,
    /// Allocations of a compiler that has seen the input before.
    pub warm_allocations: Option<u64>,
}

impl Plan {
    pub(super) fn standard() -> Result<Self> {
        let subjects = Profile::all().iter().map(|&profile| Subject::generated(profile, [1], CORPUS_BYTES)).collect();
        let workloads = Workload::all()?.into_iter().map(|workload| workload.shrunk(WORKLOAD_STEPS));
        Ok(Self { subjects, workloads: workloads.collect::<Result<_>>()? })
    }

    pub(super) fn for_corpus(paths: &[PathBuf]) -> Result<Self> {
        Ok(Self { subjects: vec![Subject::on_disk(paths)?], workloads: Vec::new() })
    }

    /// Builds the probe of the checkout at `root`, and counts.
    pub(super) fn measure(&self, root: &Path) -> Result<Vec<Row>> {
        let target = format!("--target-dir={}", root.join("target").display());
        let probe = build(root, &["--package=hakoc-perf", "--bin=probe", "--features=probe", &target])?;
        let folder = tempfile::tempdir()?;
        let (plan, dumps) = (folder.path().join("plan.json"), folder.path().join("dump").display().to_string());
        fs::write(&plan, serde_json::to_vec(self)?)?;

        let mut callgrind = command("valgrind", ["--tool=callgrind", "--quiet", "--collect-atstart=no"]);
        // Variables can tune malloc and valgrind.
        callgrind.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
        callgrind.env("GLIBC_TUNABLES", VECTOR_COPIES_ONLY);
        callgrind.arg(format!("--callgrind-out-file={dumps}")).arg(probe).stdin(fs::File::open(plan)?);
        let mut rows: Vec<Row> = serde_json::from_str(&output(&mut callgrind)?)?;
        for (part, row) in (1..).zip(&mut rows) {
            let dump = fs::read_to_string(format!("{dumps}.{part}")).context("callgrind wrote too few dumps")?;
            let total = dump.lines().find_map(|line| line.strip_prefix("totals: "));
            row.instructions = total.context("callgrind's dump has no total")?.parse()?;
        }
        Ok(least_of_repeats(&rows))
    }
}

/// One row for each run of repeats, with the least of each count.
pub(super) fn least_of_repeats(rows: &[Row]) -> Vec<Row> {
    let least = |one: Row, other: Row| Row {
        instructions: one.instructions.min(other.instructions),
        cold_allocations: one.cold_allocations.min(other.cold_allocations),
        ..one
    };
    rows.chunk_by(Row::is_like).filter_map(|repeats| repeats.iter().cloned().reduce(least)).collect()
}

impl Row {
    /// Whether both measure the same thing.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.stage == other.stage && self.input == other.input
    }
}
