//! The programs that measure the VM: small ones in `perf/workloads`, and whole ones in `perf/applications`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use hakoc::{Compiler, Limits, RuntimeErrorKind, Vm};
use serde::{Deserialize, Serialize};

use crate::process::repository;
use crate::subject::Subject;

/// What precedes the number that says how much work a workload does.
const BEFORE_SIZE: &str = "static box Config { size() { return ";

/// A program of one file. Beside it are its twin, `NAME.lua`, and its output, `NAME.out`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Workload {
    /// The name of its file, without the ending.
    pub name: String,
    /// Its source.
    pub text: String,
}

impl Workload {
    /// Every workload, by name.
    pub fn all() -> Result<Vec<Self>> {
        Self::in_folder("workloads")
    }

    /// Those in a folder of `perf`, by name.
    pub fn in_folder(folder: &str) -> Result<Vec<Self>> {
        let read = |path: PathBuf| {
            let text = fs::read_to_string(&path).with_context(|| format!("cannot read `{}`", path.display()))?;
            Ok(Self { name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), text })
        };
        Subject::on_disk(&[repository().join("perf").join(folder)])?.entries.into_iter().map(read).collect()
    }

    /// The workload at about the largest size that ends within `steps`. Cutting a run short instead would measure
    /// only its setup, and in the slower bytecode that counts steps.
    pub fn shrunk(self, steps: u64) -> Result<Self> {
        let parts = self.text.split_once(BEFORE_SIZE);
        let (head, rest) = parts.with_context(|| format!("the workload `{}` lacks `{BEFORE_SIZE}…`", self.name))?;
        let (full_size, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let full_size: u64 = full_size.parse()?;
        let sized = |size: u64| format!("{head}{BEFORE_SIZE}{size}{tail}");
        let larger = |size: u64| size + size.div_ceil(4);
        let mut size = 1;
        while larger(size) <= full_size && ends_within(steps, &self.name, &sized(larger(size)))? {
            size = larger(size);
        }
        Ok(Self { text: sized(size), name: self.name })
    }
}

fn ends_within(steps: u64, name: &str, text: &str) -> Result<bool> {
    let program = Compiler::new().compile_str(name, text)?;
    let outcome = Vm::new(&program).limits(Limits { steps: Some(steps), ..Limits::default() }).run();
    Ok(!outcome.is_err_and(|error| error.kind == RuntimeErrorKind::StepLimit))
}

#[test]
fn a_workload_shrinks_to_its_steps_and_never_grows() -> Result<()> {
    let counting =
        |size| format!("{BEFORE_SIZE}{size} }} }}\nlocal i = 0\nloop(i < Config.size()) {{ print(i)\ni = i + 1 }}");
    let shrunk = |size| Workload { name: "count".into(), text: counting(size) }.shrunk(1_000).map(|small| small.text);
    let small = shrunk(1_000_000)?;
    assert!((300..=1_000).any(|size| small == counting(size)), "{small}");
    assert_eq!(shrunk(4)?, counting(4));
    Ok(())
}
