//! The command line's grammar.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgGroup, Parser, ValueEnum};
use hakoc::{Options, Route};

/// Compiles and runs Hakorune programs.
#[derive(Parser)]
#[command(version, group(ArgGroup::new("action").args(["emit", "explain", "dump_ast", "dump_mir", "emit_mir_json"])))]
pub struct Args {
    /// The program, or `-` for standard input; with --check or --explain, any files and folders
    #[arg(value_name = "PATH", required_unless_present = "mir_json_file")]
    pub paths: Vec<PathBuf>,

    /// Arguments for the program's `main`
    #[arg(last = true, value_name = "ARGS")]
    pub program_args: Vec<String>,

    /// Build MIR for every function, and run nothing
    #[arg(long)]
    pub check: bool,

    /// Print a stage, and run nothing
    #[arg(long, value_name = "STAGE")]
    pub emit: Option<Emit>,

    /// Report each loop's analysis and promotions, and run nothing
    #[arg(long)]
    pub explain: bool,

    /// Run the IR verifiers
    #[arg(long)]
    pub verify: bool,

    /// The way from Structured JoinIR to MIR
    #[arg(long, default_value = "normalized")]
    route: RouteName,

    /// Turn the promotion of loop tests off
    #[arg(long)]
    no_promote: bool,

    /// Make a loop test that cannot be promoted an error
    #[arg(long, conflicts_with = "no_promote")]
    strict_loops: bool,

    /// The most threads to compile on [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Print the time and the node count of each stage to standard error; compiles on one thread
    #[arg(long)]
    pub time_passes: bool,

    /// The format of errors and reports
    #[arg(long, default_value = "text")]
    pub format: Format,

    /// Write the files that were read as a Make or Ninja depfile
    #[arg(long, value_name = "OUT", conflicts_with = "mir_json_file")]
    pub dep_info: Option<PathBuf>,

    /// Write the program as MIR JSON, and run nothing
    #[arg(long, value_name = "OUT")]
    pub emit_mir_json: Option<PathBuf>,

    /// Take the program from a MIR JSON file
    #[arg(long, value_name = "IN", conflicts_with_all = ["paths", "explain", "dump_ast", "time_passes"])]
    pub mir_json_file: Option<PathBuf>,

    /// The same as --emit ast
    #[arg(long)]
    dump_ast: bool,

    /// The same as --emit mir
    #[arg(long)]
    dump_mir: bool,

    /// `vm` or `mir`; both mean hakoc's VM
    #[arg(long, value_name = "NAME", value_parser = backend)]
    backend: Option<()>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Emit {
    Ast,
    Bindings,
    Structured,
    Normalized,
    Mir,
    Bytecode,
    Dot,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum RouteName {
    Normalized,
    Structured,
}

fn backend(name: &str) -> Result<(), String> {
    match name {
        "vm" | "mir" => Ok(()),
        _ => Err(format!(
            "hakoc has no `{name}` back end; use `vm`, or write `--emit-mir-json OUT` and give that file to the back end"
        )),
    }
}

impl Args {
    pub fn emit(&self) -> Option<Emit> {
        self.emit.or(self.dump_ast.then_some(Emit::Ast)).or(self.dump_mir.then_some(Emit::Mir))
    }

    pub fn options(&self) -> Options {
        let route = match self.route {
            RouteName::Normalized => Route::Normalized,
            RouteName::Structured => Route::Structured,
        };
        Options {
            route,
            promote: !self.no_promote,
            strict_loops: self.strict_loops,
            verify: self.verify,
            jobs: self.jobs,
        }
    }
}
