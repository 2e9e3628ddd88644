//! The command line of hakoc's measuring tools.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use clap::{Args, Parser, value_parser};
use hakoc_perf::corpus::{MAX_DEPTH, Profile, Recipe, Size, Twin};
use hakoc_perf::{gate, heap, race, scaling};

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

/// Generated programs and measuring tools for hakoc.
#[derive(Parser)]
#[command(bin_name = "cargo perf")]
enum Command {
    /// Write a generated program, with main.hako as its entry
    Corpus(CorpusArgs),
    /// Profile the heap while compiling, and print the allocations of each stage
    Heap(heap::Args),
    /// Compare instruction and allocation counts with a baseline
    Gate(gate::Args),
    /// Time hakoc against Lua, LuaJIT and tcc
    Race(race::Args),
    /// Show how time and memory grow with ten times the input
    Scaling(scaling::Args),
}

#[derive(Args)]
struct CorpusArgs {
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The kind of code
    #[arg(long, default_value = "mixed")]
    profile: Profile,
    /// The same seed gives the same program
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How much source to write, such as 1KB or 100MB
    #[arg(long, default_value = "100KB")]
    size: ByteSize,
    /// How many functions to write, in place of a size
    #[arg(long, value_name = "N", conflicts_with = "size")]
    functions: Option<usize>,
    /// The deepest nesting [default: that of the profile]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(MAX_DEPTH)))]
    depth: Option<u32>,
    /// Also write the same program as main.lua and main.c
    #[arg(long)]
    twins: bool,
}

fn main() -> ExitCode {
    let Err(error) = run(Command::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Corpus(args) => write_corpus(&args),
        Command::Heap(args) => heap::run(&args),
        Command::Gate(args) => gate::run(&args),
        Command::Race(args) => race::run(&args),
        Command::Scaling(args) => scaling::run(&args),
    }
}

fn write_corpus(args: &CorpusArgs) -> Result<()> {
    let size = args.functions.map_or(Size::Bytes(args.size.as_u64().try_into()?), Size::Functions);
    let corpus = Recipe { profile: args.profile, seed: args.seed, size, depth: args.depth }.generate();
    if args.twins {
        for twin in [Twin::Lua, Twin::C] {
            let file = corpus.twin(twin).with_context(|| format!("the profile `{}` has no twins", args.profile))?;
            file.write(&args.out)?;
        }
    }
    corpus.write(&args.out).map(drop)
}
