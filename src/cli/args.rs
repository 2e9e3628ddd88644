//! The command line's grammar.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Parser, ValueEnum};
use hakoc::{Jit, Limits, Options, Route};

use super::foreign;

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

const ACTIONS: &str = "Instead of running";
const COMPILING: &str = "Compiling";
const RUNNING: &str = "Running";
const MEASURING: &str = "Measuring a run";
const REPORTS: &str = "Reports";
const COMPATIBILITY: &str = "For scripts that call `hakorune`";

/// Compiles and runs Hakorune programs.
#[derive(Default, Parser)]
#[cfg_attr(test, derive(Debug, PartialEq))]
#[command(version)]
#[command(group(ArgGroup::new("action").args(["emit", "explain", "dump_ast", "dump_mir", "emit_mir_json", "emit_exe"])))]
#[command(group(ArgGroup::new("json").args(["json_file", "ny_parser_pipe", "mir_json_file"]).multiple(true)))]
#[command(group(ArgGroup::new("checking").args(["check", "verify"]).multiple(true)))]
#[command(group(ArgGroup::new("measure").args(["cpu_profile", "heap_profile", "gate"])
    .conflicts_with_all(["action", "check", "verify", "run_tests", "fmt"])))]
pub struct Args {
    /// The program, or `-` for standard input; with --check, --verify, --explain, --fmt or --run-tests, any files and folders
    #[arg(value_name = "PATH", required_unless_present_any = ["json", "lsp", "program_args"])]
    pub paths: Vec<PathBuf>,

    /// Arguments for the program's `main`
    #[arg(last = true, value_name = "ARGS")]
    pub program_args: Vec<String>,

    /// Build MIR for every function
    #[arg(long, help_heading = ACTIONS)]
    pub check: bool,

    /// As --check, and run the IR verifiers
    #[arg(long, help_heading = ACTIONS)]
    verify: bool,

    /// With --check or --verify, fail if there is a warning
    #[arg(long, requires = "checking", conflicts_with_all = ["action", "run_tests"], help_heading = ACTIONS)]
    pub deny_warnings: bool,

    /// Print a stage; the last two run the program first
    #[arg(long, value_name = "STAGE", help_heading = ACTIONS)]
    emit: Option<Emit>,

    /// Report each loop's analysis and promotions
    #[arg(long, help_heading = ACTIONS)]
    pub explain: bool,

    /// Write the program as MIR JSON
    #[arg(long, value_name = "OUT", help_heading = ACTIONS)]
    pub emit_mir_json: Option<PathBuf>,

    /// Write an executable that holds the program and hakoc's runtime
    #[arg(long, value_name = "OUT", help_heading = ACTIONS)]
    #[arg(conflicts_with_all = ["max_memory", "max_steps", "jit", "time_passes", "program_args"])]
    pub emit_exe: Option<PathBuf>,

    /// Run the `test_*` functions
    #[arg(long, help_heading = ACTIONS)]
    #[arg(conflicts_with_all = ["action", "json", "check", "verify", "time_passes", "dep_info"])]
    pub run_tests: bool,

    /// Run only the tests whose name contains this
    #[arg(long, value_name = "TEXT", requires = "run_tests", help_heading = ACTIONS)]
    pub test_filter: Option<String>,

    /// Format the files in place; with --check, only name those that would change
    #[arg(long, help_heading = ACTIONS)]
    #[arg(conflicts_with_all = ["action", "json", "verify", "deny_warnings", "run_tests", "time_passes", "dep_info"])]
    #[arg(conflicts_with = "program_args")]
    pub fmt: bool,

    /// Serve an editor over standard input and output, by the Language Server Protocol
    #[arg(long, exclusive = true, help_heading = ACTIONS)]
    pub lsp: bool,

    /// Take the program from a file of Program JSON v0 or MIR JSON
    #[arg(long, value_name = "IN", conflicts_with = "paths", help_heading = COMPILING)]
    json_file: Option<PathBuf>,

    /// The same from standard input
    #[arg(long, conflicts_with = "paths", help_heading = COMPILING)]
    ny_parser_pipe: bool,

    /// Take the program from a MIR JSON file
    #[arg(long, value_name = "IN", help_heading = COMPILING)]
    #[arg(conflicts_with_all = ["paths", "json_file", "ny_parser_pipe", "explain", "dump_ast", "time_passes"])]
    pub mir_json_file: Option<PathBuf>,

    /// The most threads to compile on [default: one for each core]
    #[arg(short, long, value_name = "N", help_heading = COMPILING)]
    jobs: Option<NonZeroUsize>,

    /// The way from Structured JoinIR to MIR
    #[arg(long, value_enum, default_value_t, help_heading = COMPILING)]
    route: RouteName,

    /// Turn the promotion of loop tests off
    #[arg(long, help_heading = COMPILING)]
    no_promote: bool,

    /// Make a loop test that cannot be promoted an error
    #[arg(long, conflicts_with = "no_promote", help_heading = COMPILING)]
    strict_loops: bool,

    /// Run the IR verifiers, and go on
    #[arg(long, help_heading = COMPILING)]
    verify_each: bool,

    /// The most memory for the program's values and frames, such as `64MB` or `1GiB`
    #[arg(long, value_name = "SIZE", value_parser = |size: &str| parse_size::parse_size(size), help_heading = RUNNING)]
    max_memory: Option<u64>,

    /// The most steps: loop trips, calls, and the work of built-ins
    #[arg(long, value_name = "N", help_heading = RUNNING)]
    max_steps: Option<u64>,

    /// When to compile for the machine: what is hot; never; or as early as possible, for tests
    #[arg(long, value_name = "WHEN", value_enum, default_value_t, help_heading = RUNNING)]
    jit: JitName,

    /// Sample the call stacks, and write them folded, or as a flame graph if OUT ends in `.svg`
    #[arg(long, value_name = "OUT", help_heading = MEASURING)]
    pub cpu_profile: Option<PathBuf>,

    /// Record the allocations, and write them as DHAT's JSON
    #[arg(long, value_name = "OUT", help_heading = MEASURING)]
    pub heap_profile: Option<PathBuf>,

    /// Count the costs, and fail if one is over 2% above the baseline's
    #[arg(long, value_name = "BASELINE", conflicts_with = "max_steps", help_heading = MEASURING)]
    pub gate: Option<PathBuf>,

    /// Make the costs the gate's baseline
    #[arg(long, requires = "gate", help_heading = MEASURING)]
    pub accept: bool,

    /// The format of errors and reports
    #[arg(long, value_enum, default_value_t, help_heading = REPORTS)]
    pub format: Format,

    /// Print the time and the node count of each stage to standard error; compiles on one thread
    #[arg(long, help_heading = REPORTS)]
    pub time_passes: bool,

    /// Write the files that were read as a Make or Ninja depfile
    #[arg(long, value_name = "OUT", conflicts_with = "mir_json_file", help_heading = REPORTS)]
    pub dep_info: Option<PathBuf>,

    /// The same as --emit ast
    #[arg(long, help_heading = COMPATIBILITY)]
    dump_ast: bool,

    /// The same as --emit mir
    #[arg(long, help_heading = COMPATIBILITY)]
    dump_mir: bool,

    /// `vm` or `mir`; both mean hakoc's VM
    #[arg(long, value_name = "NAME", value_parser = foreign::backend, help_heading = COMPATIBILITY)]
    backend: Option<()>,

    /// Changes nothing
    #[arg(long, help_heading = COMPATIBILITY)]
    dev: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Emit {
    Ast,
    Bindings,
    Structured,
    Normalized,
    Mir,
    Bytecode,
    Dot,
    Optimized,
    Clif,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
enum JitName {
    #[default]
    Auto,
    Off,
    Always,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
enum RouteName {
    #[default]
    Normalized,
    Structured,
}

impl Args {
    /// The command line that is only a program's path.
    pub fn of_program(path: impl Into<PathBuf>) -> Self {
        Self { paths: vec![path.into()], ..Self::default() }
    }

    pub fn emit(&self) -> Option<Emit> {
        self.emit.or(self.dump_ast.then_some(Emit::Ast)).or(self.dump_mir.then_some(Emit::Mir))
    }

    /// The JSON file that holds the program, if it is not source.
    pub fn json_path(&self) -> Option<&Path> {
        let pipe = self.ny_parser_pipe.then_some(Path::new(STANDARD_INPUT));
        self.json_file.as_deref().or(self.mir_json_file.as_deref()).or(pipe)
    }

    /// Whether the command ends by running the program.
    pub fn runs(&self) -> bool {
        !(self.check || self.verify || self.explain || self.fmt || self.run_tests || self.writes_program())
    }

    /// Whether the command prints a stage, or stores the program.
    pub fn writes_program(&self) -> bool {
        self.emit().is_some_and(|stage| stage < Emit::Optimized)
            || self.emit_mir_json.is_some()
            || self.emit_exe.is_some()
    }

    /// What is wrong if the command would not do something that its line asks for. The conflicts above cannot express
    /// these cases, and clap waives a `requires` when the required flag is in a conflict.
    pub fn unmet_request(&self) -> Option<&'static str> {
        let lists_native_code = matches!(self.emit, Some(Emit::Optimized | Emit::Clif));
        if lists_native_code && !self.runs() {
            Some("`--emit optimized` and `--emit clif` need a run of the program")
        } else if self.test_filter.is_some() && !self.run_tests {
            Some("`--test-filter` has no effect without `--run-tests`")
        } else if self.accept && self.gate.is_none() {
            Some("`--accept` has no effect without `--gate`")
        } else if self.deny_warnings && !self.check && !self.verify {
            Some("`--deny-warnings` has no effect without `--check`")
        } else {
            None
        }
    }

    /// Every file that the command is asked to write, the depfile last.
    pub fn outputs(&self) -> Vec<&Path> {
        let named = [&self.emit_mir_json, &self.emit_exe, &self.cpu_profile, &self.heap_profile].into_iter().flatten();
        named.chain(self.gate.iter().filter(|_| self.accept)).chain(&self.dep_info).map(PathBuf::as_path).collect()
    }

    pub fn jit(&self) -> Jit {
        match self.jit {
            JitName::Auto => Jit::Auto,
            JitName::Off => Jit::Off,
            JitName::Always => Jit::Always,
        }
    }

    pub fn limits(&self) -> Limits {
        let memory = self.max_memory.map(|bytes| usize::try_from(bytes).unwrap_or(usize::MAX));
        Limits { steps: self.max_steps, memory, ..Limits::default() }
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
            verify: self.verify || self.verify_each,
            jobs: self.jobs,
        }
    }
}

#[test]
fn a_lone_path_means_the_same_without_the_parser() {
    assert_eq!(Args::of_program("main.hako"), Args::parse_from(["hakoc", "main.hako"]));
}
