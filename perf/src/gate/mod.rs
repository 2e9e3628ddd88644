//! `cargo perf gate`: fails when the code runs more instructions or allocates more often than its baseline.
//!
//! Counts are comparable only under the same conditions. On another machine, the baseline's code is taken from git,
//! built and measured afresh.

mod baseline;
mod compare;
mod conditions;
mod history;
pub mod measure;
mod reference;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use self::baseline::Baseline;
use self::compare::{Comparison, Counts};
use self::conditions::Conditions;
use self::history::Code;
use self::measure::{Plan, Row};
use self::reference::Reference;
use crate::process::repository;

/// The command's arguments.
#[derive(clap::Args)]
pub struct Args {
    /// Compile these files and folders, in place of the generated programs and the workloads
    #[arg(long, value_name = "PATH", num_args = 1..)]
    corpus: Vec<PathBuf>,
    /// The counts to compare with [default: perf/baseline.json]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Make the present counts the baseline
    #[arg(long)]
    accept: bool,
}

/// Prints a table for each stage, and fails on a regression.
pub fn run(args: &Args) -> Result<()> {
    ensure!(
        !args.accept || args.corpus.is_empty() || args.baseline.is_some(),
        "give `--baseline FILE` for the counts of your own corpus"
    );
    let path = args.baseline.clone().unwrap_or_else(|| repository().join("perf/baseline.json"));
    let baseline = if args.accept { None } else { Some(Baseline::read(&path)?) };
    let plan = if args.corpus.is_empty() { Plan::standard()? } else { Plan::for_corpus(&args.corpus)? };
    let conditions = Conditions::present(&plan)?;

    let Some(baseline) = baseline else {
        let accepted = Baseline::new(Code::of_working_tree(repository())?, conditions, plan.measure(repository())?);
        accepted.write(&path)?;
        print!("{}", Counts(&accepted.rows));
        println!("Wrote {}. Commit the code as it is now, for other machines to rebuild.", path.display());
        return Ok(());
    };
    let differences = conditions.differences(&baseline.conditions);
    let is_same_code = || Ok(baseline.code == Code::of_working_tree(repository())?);
    let reference = if args.baseline.is_none() && !args.corpus.is_empty() {
        Reference::for_new_corpus(is_same_code()?)?
    } else {
        Reference::for_baseline(&differences, is_same_code)?
    };
    let rows = plan.measure(repository())?;
    match reference {
        Reference::Recorded => {
            let note = if differences.inputs { ", though the inputs have changed since" } else { "" };
            println!("Comparing with the recorded counts{note}.\n");
            judge(&baseline.rows, &rows)
        }
        Reference::Rebuilt => {
            let commit = baseline.code.find_commit(repository())?;
            println!("Comparing with the baseline's code, from commit {commit}, measured here on these inputs.\n");
            let folder = history::check_out(repository(), &commit)?;
            judge(&plan.measure(&folder).context("cannot measure the baseline's code")?, &rows)
        }
        Reference::Nothing => {
            print!("{}", Counts(&rows));
            println!(
                "Nothing was compared: the code and the inputs are the baseline's, and it differs only in {}.",
                differences.setting.join(", ")
            );
            Ok(())
        }
    }
}

fn judge(before: &[Row], after: &[Row]) -> Result<()> {
    let comparison = Comparison::new(before, after);
    print!("{comparison}");
    let failures = comparison.failures();
    ensure!(
        failures.is_empty(),
        "the gate failed\n  {}\nIf that is intended, run the same command with `--accept`.",
        failures.join("\n  ")
    );
    println!("The gate passed.");
    Ok(())
}
