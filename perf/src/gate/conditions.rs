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
/// A digest of what is compiled and run, wherever it lies. Baselines of release 0.1.0 lack it.
const TEXTS: &str = "texts";
/// The same together with its paths, which count because the work of resolving one grows with its length.
const INPUTS: &str = "inputs";

#[derive(Debug, Serialize, Deserialize)]
pub struct Conditions(BTreeMap<String, String>);

/// How the present conditions differ from the recorded ones.
#[derive(Debug, PartialEq, Eq)]
pub struct Differences<'a> {
    /// Whether what is compiled and run has changed.
    pub inputs: bool,
    /// The names of the other conditions that have changed, or were not recorded.
    pub setting: Vec<&'a str>,
}

impl Conditions {
    pub fn present(plan: &Plan) -> Result<Self> {
        let version = |program| -> Result<String> {
            let text = output(command(program, ["--version"]).current_dir(repository()))?;
            Ok(text.lines().next().unwrap_or_default().to_owned())
        };
        let (inputs, texts) = input_digests(plan)?;
        let conditions = [
            ("rustc", version("rustc")?),
            ("libc", version("ldd")?),
            ("valgrind", version("valgrind")?),
            ("processor", processor()?),
            ("build flags", build_flags()),
            (INPUTS, inputs),
            (TEXTS, texts),
        ];
        Ok(Self(conditions.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()))
    }

    pub fn differences(&self, recorded: &Self) -> Differences<'_> {
        let differs = |name: &str| self.0.get(name) != recorded.0.get(name);
        let inputs = differs(if recorded.0.contains_key(TEXTS) { TEXTS } else { INPUTS });
        let others = self.0.keys().map(String::as_str).filter(|name| ![INPUTS, TEXTS].contains(name));
        let mut setting = Vec::from_iter(others.filter(|name| differs(name)));
        if !inputs && differs(INPUTS) {
            setting.push("the paths of the inputs");
        }
        Differences { inputs, setting }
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

/// The digests for [`INPUTS`] and [`TEXTS`]: of the plan, and of the files on disk that it leads to.
pub(super) fn input_digests(plan: &Plan) -> Result<(String, String)> {
    let (mut files, mut texts) = (Vec::new(), vec![digest(serde_json::to_string(&plan.workloads)?)]);
    for subject in &plan.subjects {
        if let Some(generated) = &subject.files {
            texts.extend(generated.values().map(digest));
            continue;
        }
        let mut compiler = subject.compiler();
        if let Err(errors) = compiler.check(&subject.inputs(), None) {
            eprintln!("The corpus is measured as far as it compiles; `hakoc --check` finds {} error(s).", errors.len());
        }
        for path in compiler.dependencies() {
            // A file that cannot be read is one of those errors.
            let text = fs::read(path).unwrap_or_default();
            texts.push(digest(&text));
            files.push(digest((path.canonicalize().unwrap_or_default(), text)));
        }
    }
    // Another release may find the files in another order.
    texts.sort();
    Ok((digest((serde_json::to_string(plan)?, files)), digest(texts)))
}

fn digest(value: impl Hash) -> String {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
