//! `cargo perf gate`: fails when the code runs more instructions or allocates more often than its baseline.
//!
//! Counts are comparable only under the same conditions. Where those of the baseline do not hold, its code is taken
//! from git, built and measured afresh.

mod baseline;
mod compare;
mod conditions;
mod history;
pub mod measure;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use self::baseline::Baseline;
use self::compare::Comparison;
use self::conditions::Conditions;
use self::history::Code;
use self::measure::{Plan, Row};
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
        print!("{}", Comparison::new(&accepted.rows, &accepted.rows));
        println!("Wrote {}. Commit the code as it is now, for other machines to rebuild.", path.display());
        return Ok(());
    };
    let rows = plan.measure(repository())?;
    let reference = comparable_rows(baseline, &conditions, &plan, &rows)?;
    let comparison = Comparison::new(&reference, &rows);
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

/// The counts of the baseline's code under the present conditions.
fn comparable_rows(baseline: Baseline, conditions: &Conditions, plan: &Plan, present: &[Row]) -> Result<Vec<Row>> {
    let differences = conditions.differences(&baseline.conditions);
    if differences.is_empty() {
        return Ok(baseline.rows);
    }
    eprintln!("The baseline's counts do not apply here: it differs in {}.", differences.join(", "));
    if baseline.code == Code::of_working_tree(repository())? {
        eprintln!("Its code is the present code, so nothing can have regressed.");
        return Ok(present.to_vec());
    }
    let commit = baseline.code.find_commit(repository())?;
    eprintln!("Measuring its code, from commit {commit}.");
    plan.measure(&history::check_out(repository(), &commit)?).context("cannot measure the baseline's code")
}
