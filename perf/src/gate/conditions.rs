//! Everything but hakoc's code that the counts depend on.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::{env, fs};

use anyhow::Result;
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::measure::Plan;
use crate::process::{command, output, repository};

/// The lines of `/proc/cpuinfo` that decide which routines libc and memchr pick, on x86 and on Arm.
const PROCESSOR_FIELDS: [&str; 5] = ["model name", "flags", "cache size", "Features", "CPU part"];

#[derive(Debug, Serialize, Deserialize)]
pub struct Conditions(BTreeMap<String, String>);

impl Conditions {
    pub fn present(plan: &Plan) -> Result<Self> {
        let version = |program| -> Result<String> {
            let text = output(command(program, ["--version"]).current_dir(repository()))?;
            Ok(text.lines().next().unwrap_or_default().to_owned())
        };
        let conditions = [
            ("rustc", version("rustc")?),
            ("libc", version("ldd")?),
            ("valgrind", version("valgrind")?),
            ("processor", processor()?),
            ("build flags", build_flags()),
            ("inputs", inputs(plan)?),
        ];
        Ok(Self(conditions.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()))
    }

    /// The names of the conditions that were different, or not recorded.
    pub fn differences(&self, recorded: &Self) -> Vec<&str> {
        self.0.iter().filter(|&(name, value)| recorded.0.get(name) != Some(value)).map(|(name, _)| &**name).collect()
    }
}

fn processor() -> Result<String> {
    let info = fs::read_to_string("/proc/cpuinfo")?;
    let fields = PROCESSOR_FIELDS.map(|field| info.lines().find(|line| line.starts_with(field)));
    Ok(format!("{} {}", env::consts::ARCH, digest(fields)))
}

fn build_flags() -> String {
    let variables = env::vars_os().map(|(name, value)| (name.display().to_string(), value));
    let flags = variables.filter(|(name, _)| name.ends_with("RUSTFLAGS") || name.starts_with("CARGO_PROFILE_RELEASE_"));
    let mut flags = Vec::from_iter(flags.map(|(name, value)| format!("{name}={}", value.display())));
    flags.sort();
    flags.join(" ")
}

/// A digest of the plan, and of the files on disk that it leads to. Where those are matters too, since the time to
/// resolve a path grows with its length.
fn inputs(plan: &Plan) -> Result<String> {
    let mut files = Vec::new();
    for subject in plan.subjects.iter().filter(|subject| subject.files.is_none()) {
        let mut compiler = subject.compiler();
        compiler.check(&subject.inputs(), None)?;
        for path in compiler.dependencies() {
            files.push(digest((path.canonicalize()?, fs::read(path)?)));
        }
    }
    Ok(digest((serde_json::to_string(plan)?, files)))
}

fn digest(value: impl Hash) -> String {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
