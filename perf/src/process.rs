//! Builds, runs and times other programs.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

/// The checkout that these tools were built from.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("perf/ is in the repository")
}

pub fn command(program: impl AsRef<OsStr>, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::new(program);
    command.args(args);
    command
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start `{program}`; is it installed?"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{program}` failed ({})\n{}", output.status, complaint.trim_end());
    Ok(String::from_utf8(output.stdout)?)
}

/// The median seconds of each command. They take turns, so that a drift in the machine's speed hits all alike.
pub fn median_seconds<const N: usize>(commands: &mut [Command; N], rounds: u16) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (command, samples) in commands.iter_mut().zip(&mut samples) {
            let start = Instant::now();
            output(command)?;
            samples.push(start.elapsed().as_secs_f64());
        }
    }
    Ok(samples.map(|mut samples| {
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    }))
}

/// Builds one binary of the workspace at `root` for release, and gives its path.
pub fn build(root: &Path, selection: &[&str]) -> Result<PathBuf> {
    #[derive(Deserialize)]
    struct Message {
        executable: Option<PathBuf>,
    }
    let mut cargo = command(env::var_os("CARGO").unwrap_or("cargo".into()), ["build", "--release"]);
    cargo.args(selection).arg("--message-format=json-render-diagnostics").current_dir(root).stderr(Stdio::inherit());
    let messages: Vec<Message> = output(&mut cargo)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    messages.into_iter().find_map(|message| message.executable).context("cargo built no executable")
}

/// The choice of a `hakoc` to time.
#[derive(clap::Args)]
pub struct Hakoc {
    /// The binary to time [default: a release build of this checkout]
    #[arg(long, value_name = "FILE")]
    hakoc: Option<PathBuf>,
}

impl Hakoc {
    pub fn path(&self) -> Result<PathBuf> {
        self.hakoc.clone().map_or_else(|| build(repository(), &["--package=hakoc", "--bin=hakoc"]), Ok)
    }
}

/// The command that compiles a file to MIR on this many threads.
pub fn check(hakoc: &Path, jobs: usize, file: &Path) -> Command {
    let mut check = command(hakoc, ["--check", "--jobs", &jobs.to_string()]);
    check.arg(file);
    check
}
