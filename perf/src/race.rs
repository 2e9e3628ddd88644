//! `cargo perf race`: whole-process times beside those of other compilers and interpreters.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use clap::{ValueEnum, value_parser};

use crate::chart::{self, Bar, Panel};
use crate::corpus::{MAX_DEPTH, Profile, Recipe, Size, Twin};
use crate::process::{Hakoc, check, command, median_seconds, output, repository};
use crate::table::Table;
use crate::workloads::Workload;

/// The command's arguments.
#[derive(clap::Args)]
pub struct Args {
    /// Hold only this race
    #[arg(long, value_name = "RACE")]
    only: Option<Race>,
    /// Also write the results as an SVG bar chart
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// How often each command runs [default: 11 to compile, 3 to run]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    rounds: Option<u16>,
    /// The seed of the program to compile
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Its size
    #[arg(long, default_value = "11MB")]
    size: ByteSize,
    /// Its deepest nesting
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(MAX_DEPTH)))]
    depth: Option<u32>,
    #[command(flatten)]
    hakoc: Hakoc,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Race {
    /// Compile a generated program and its twins
    Compile,
    /// Run the applications, the workloads and their twins
    Run,
}

/// Prints a table for each race.
pub fn run(args: &Args) -> Result<()> {
    let hakoc = args.hakoc.path()?;
    let mut panels = Vec::new();
    if args.only != Some(Race::Run) {
        panels.push(race_compilers(&hakoc, args)?);
    }
    if args.only != Some(Race::Compile) {
        let rounds = args.rounds.unwrap_or(3);
        panels.push(race_programs(&hakoc, "applications", [HAKOC, INTERPRETER, LUA, LUAJIT, NODE], rounds)?);
        panels.push(race_programs(&hakoc, "workloads", [HAKOC, INTERPRETER, LUA, LUAJIT], rounds)?);
    }
    let Some(path) = &args.chart else { return Ok(()) };
    fs::write(path, chart::svg(&panels).to_string()).with_context(|| format!("cannot write `{}`", path.display()))
}

fn race_compilers(hakoc: &Path, args: &Args) -> Result<Panel> {
    const NAMES: [&str; 5] = ["hakoc, 2 threads", "hakoc, 1 thread", "LuaJIT", "luac 5.4", "tcc"];
    const FIRST_PEER: usize = 2;
    let size = Size::Bytes(args.size.as_u64().try_into()?);
    let corpus = Recipe { profile: Profile::Mixed, seed: args.seed, size, depth: args.depth }.generate();
    let folder = tempfile::tempdir()?;
    let entry = corpus.write(folder.path())?;
    for twin in [Twin::Lua, Twin::C] {
        corpus.twin(twin).context("the profile has no twins")?.write(folder.path())?;
    }
    let peer = |program, args: [&str; 2]| {
        let mut peer = command(program, args);
        peer.current_dir(&folder);
        peer
    };
    let mut commands = [
        check(hakoc, 2, &entry),
        check(hakoc, 1, &entry),
        peer("luajit", ["-e", "assert(loadfile('main.lua'))"]),
        peer("luac5.4", ["-p", "main.lua"]),
        peer("tcc", ["-c", "main.c"]),
    ];
    let seconds = median_seconds(&mut commands, args.rounds.unwrap_or(11))?;

    let (text, fastest) = (&corpus.entry().text, seconds[FIRST_PEER..].iter().copied().fold(f64::INFINITY, f64::min));
    let title = format!("Time to compile {} lines ({:.1} MB)", text.lines().count(), text.len() as f64 / 1e6);
    let mut table = Table::new(["compiler", "ms", "÷ fastest peer"]);
    for (name, time) in NAMES.into_iter().zip(seconds) {
        table.row(name, [milliseconds(time), ratio(time, fastest)]);
    }
    println!("{title}\n\n{table}");
    Ok(Panel { title, bars: bars(&NAMES, &seconds, FIRST_PEER) })
}

/// Who runs a program: a name, a command that is hakoc's if it is empty, its flags, and the ending of its file.
type Runner = (&'static str, &'static str, &'static [&'static str], &'static str);

const HAKOC: Runner = ("hakoc", "", &[], "hako");
const INTERPRETER: Runner = ("hakoc --jit off", "", &["--jit=off"], "hako");
const LUA: Runner = ("Lua 5.4", "lua5.4", &[], "lua");
const LUAJIT: Runner = ("LuaJIT", "luajit", &[], "lua");
const NODE: Runner = ("Node", "node", &[], "js");

/// The first runner's time is compared with each of the others'.
fn race_programs<const N: usize>(hakoc: &Path, folder: &str, runners: [Runner; N], rounds: u16) -> Result<Panel> {
    let (names, ratios) = (runners.map(|runner| runner.0), runners.map(|runner| format!("÷ {}", runner.0)));
    let mut table = Table::new(["program", "hakoc ms"].into_iter().chain(ratios[1..].iter().map(String::as_str)));
    let mut row = |name: &str, seconds: [f64; N]| {
        let others = seconds[1..].iter().map(|&other| ratio(seconds[0], other));
        table.row(name, std::iter::once(milliseconds(seconds[0])).chain(others));
    };
    let mut results = Vec::new();
    for Workload { name, .. } in Workload::in_folder(folder)? {
        let path = |ending| repository().join("perf").join(folder).join(format!("{name}.{ending}"));
        let mut commands = runners.map(|(_, program, flags, ending)| {
            let mut runner = command(if program.is_empty() { hakoc } else { Path::new(program) }, flags);
            runner.arg(path(ending));
            runner
        });
        ensure!(output(&mut commands[0])? == fs::read_to_string(path("out"))?, "hakoc's output for `{name}` is wrong");
        let seconds = median_seconds(&mut commands, rounds)?;
        row(&name, seconds);
        results.push(seconds);
    }
    let mean = |nth: usize| (results.iter().map(|seconds| seconds[nth].ln()).sum::<f64>() / results.len() as f64).exp();
    let means = std::array::from_fn(mean);
    row("geometric mean", means);

    let title = format!("Time to run one of {} {folder} (geometric mean)", results.len());
    println!("{title}\n\n{table}");
    Ok(Panel { title, bars: bars(&names, &means, runners.iter().filter(|runner| runner.1.is_empty()).count()) })
}

fn bars(names: &[&'static str], seconds: &[f64], first_peer: usize) -> Vec<Bar> {
    let bar = |nth| Bar { label: names[nth], milliseconds: seconds[nth] * 1e3, is_highlighted: nth < first_peer };
    (0..names.len()).map(bar).collect()
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.0}", seconds * 1e3)
}

fn ratio(own: f64, other: f64) -> String {
    format!("{:.2}", own / other)
}
