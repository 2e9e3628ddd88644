//! The command line of hakoc's measuring tools.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bytesize::ByteSize;
use clap::{Args, Parser, value_parser};
use hakoc_perf::corpus::{MAX_DEPTH, Profile, Recipe, Size, Twin};

/// Generated programs and measuring tools for hakoc.
#[derive(Parser)]
enum Command {
    /// Write a generated program, with main.hako as its entry
    Corpus(CorpusArgs),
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

fn main() -> Result<()> {
    match Command::parse() {
        Command::Corpus(args) => write_corpus(&args),
    }
}

fn write_corpus(args: &CorpusArgs) -> Result<()> {
    let size = args.functions.map_or(Size::Bytes(args.size.as_u64().try_into()?), Size::Functions);
    let corpus = Recipe { profile: args.profile, seed: args.seed, size, depth: args.depth }.generate();
    if args.twins {
        for twin in [Twin::Lua, Twin::C] {
            let file = corpus.twin(twin).with_context(|| format!("the profile `{}` has no twins", args.profile))?;
            write_file(&args.out, &file.path, &file.text)?;
        }
    }
    corpus.files().iter().try_for_each(|file| write_file(&args.out, &file.path, &file.text))
}

fn write_file(folder: &Path, name: &str, text: &str) -> Result<()> {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap_or(folder))
        .and_then(|()| fs::write(&path, text))
        .with_context(|| format!("cannot write `{}`", path.display()))
}
