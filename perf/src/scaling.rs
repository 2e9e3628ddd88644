//! `cargo perf scaling`: how the time and memory of `hakoc --check` grow with each dimension of its input.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{ValueEnum, value_parser};

use crate::corpus::{FUNCTIONS_PER_MODULE, File, Profile, Recipe, Size};
use crate::process::{Hakoc, check, command, median_seconds, output};
use crate::table::Table;

const GROWTH: usize = 10;
const MOST_RATIO: f64 = 12.0;

/// The command's arguments.
#[derive(clap::Args)]
pub struct Args {
    /// The dimensions to measure [default: all]
    dimensions: Vec<Dimension>,
    /// How often each size is timed
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    rounds: u16,
    #[command(flatten)]
    hakoc: Hakoc,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Dimension {
    Functions,
    Statements,
    Locals,
    Loops,
    Carriers,
    Files,
}

/// Prints the ratios, and fails if one is above the limit.
pub fn run(args: &Args) -> Result<()> {
    let hakoc = args.hakoc.path()?;
    let dimensions = if args.dimensions.is_empty() { Dimension::value_variants() } else { &args.dimensions };
    let mut table = Table::new(["dimension", "1×", "ms", "ms at 10×", "ratio", "MB", "MB at 10×", "ratio"]);
    let mut excessive = Vec::new();
    for &dimension in dimensions {
        let (folder, count, name) = (tempfile::tempdir()?, dimension.count(), format!("{dimension:?}").to_lowercase());
        let prepare = |count: usize| -> Result<_> {
            Ok(check(&hakoc, 1, &dimension.write(count, &folder.path().join(count.to_string()))?))
        };
        let mut commands = [prepare(count)?, prepare(count * GROWTH)?];
        let memory = [peak_megabytes(&commands[0])?, peak_megabytes(&commands[1])?];
        let time = median_seconds(&mut commands, args.rounds)?.map(|seconds| seconds * 1e3);

        let mut cells = vec![count.to_string()];
        for (resource, [small, large]) in [("time", time), ("memory", memory)] {
            cells.extend([small, large, large / small].map(|figure| format!("{figure:.1}")));
            excessive.extend((large / small > MOST_RATIO).then(|| format!("{resource} for {name}")));
        }
        table.row(name, cells);
    }
    print!("{table}");
    ensure!(excessive.is_empty(), "the ratio is above {MOST_RATIO} in {}", excessive.join(", "));
    Ok(())
}

/// GNU time does the measuring because a child's peak starts at that of its parent, and this process is large.
fn peak_megabytes(measured: &Command) -> Result<f64> {
    let report = tempfile::NamedTempFile::new()?;
    let mut time = command("time", ["--format=%M", "--output"]);
    output(time.arg(report.path()).arg(measured.get_program()).args(measured.get_args()))?;
    let kibibytes: f64 = fs::read_to_string(&report)?.trim().parse().context("`time` reported no size")?;
    Ok(kibibytes * 1024.0 / 1e6)
}

impl Dimension {
    /// The size at 1×, large enough that starting the process does not hide the growth.
    fn count(self) -> usize {
        match self {
            Self::Functions => 2_000,
            Self::Statements => 50_000,
            Self::Locals | Self::Carriers => 20_000,
            Self::Loops => 10_000,
            Self::Files => 200,
        }
    }

    /// Writes a program with `count` of this, and gives its entry.
    fn write(self, count: usize, folder: &Path) -> Result<PathBuf> {
        let generated = |profile, functions| {
            Recipe { profile, seed: 1, size: Size::Functions(functions), depth: None }.generate().write(folder)
        };
        let each = |line: fn(usize) -> String| (0..count).map(|nth| line(nth) + "\n").collect::<String>();
        let locals = || each(|nth| format!("local v{nth} = n + {nth}"));
        let uses = || each(|nth| format!("sum = sum + v{nth}"));
        let body = match self {
            Self::Functions => return generated(Profile::Mixed, count),
            Self::Files => return generated(Profile::Modules, count * FUNCTIONS_PER_MODULE),
            Self::Statements => each(|nth| match nth % 4 {
                0 => format!("if sum > {nth} {{ sum = sum - n }}"),
                _ => format!("sum = sum + n * {nth}"),
            }),
            Self::Locals => locals() + &uses(),
            Self::Loops => each(|nth| format!("i = 0\nloop(i < n) {{\nsum = sum + i * {nth}\ni = i + 1\n}}")),
            Self::Carriers => {
                let updates = each(|nth| format!("v{nth} = v{nth} + i"));
                format!("{}loop(i < n) {{\n{updates}i = i + 1\n}}\n{}", locals(), uses())
            }
        };
        let text = format!("static box Main {{\nwork(n) {{\nlocal sum = 0\nlocal i = 0\n{body}return sum\n}}\n}}\n");
        File { path: "main.hako".to_owned(), text }.write(folder)
    }
}

#[test]
fn every_dimension_gives_a_valid_program_that_grows() -> Result<()> {
    for &dimension in Dimension::value_variants() {
        let bytes = |count| -> Result<usize> {
            let folder = tempfile::tempdir()?;
            let program = hakoc::Compiler::new().compile_file(dimension.write(count, folder.path())?)?;
            Ok(program.sources().iter().map(|source| source.text().len()).sum())
        };
        assert!(bytes(100)? > 5 * bytes(10)?, "{dimension:?}");
    }
    Ok(())
}
