//! Runs the tests of files and folders, and reports on them as `cargo test` does.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use hakoc::{Code, Compiler, Diagnostic, FileSystem, Program, RuntimeError, Sources, Test, Vm};
use serde::Serialize;

use super::args::{Args, Format};
use super::failure::{self, Failure, is_styled};
use super::input::CommandLineSources;

/// How much of what a test prints is kept for its report.
const KEPT_OUTPUT_BYTES: usize = 64 << 10;

/// Gives the exit code.
pub fn run(compiler: &mut Compiler, args: &Args) -> Result<u8, Failure> {
    let mut paths = CommandLineSources::default().expand(&args.paths)?;
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(FileSystem.identity(path)));
    let mut report = Report { format: args.format, failures: Vec::new(), totals: Totals::default() };
    let written = report.on_files(compiler, paths.iter().map(AsRef::as_ref), args);
    match written {
        // A reader that has gone away must not turn a failure, or an unfinished run, into a success.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(1),
        Err(error) => Err(Failure::Output(error)),
        Ok(()) => Ok(u8::from(!report.totals.is_success())),
    }
}

struct Report {
    format: Format,
    failures: Vec<Verdict>,
    totals: Totals,
}

#[derive(Default, Serialize)]
struct Totals {
    passed: usize,
    failed: usize,
    ignored: usize,
    filtered_out: usize,
    /// Files that do not compile.
    broken_files: usize,
}

#[derive(Serialize)]
struct Verdict {
    path: String,
    test: String,
    outcome: Outcome,
    output: String,
    error: Option<RuntimeError>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Passed,
    Failed,
    Ignored,
}

impl Totals {
    fn is_success(&self) -> bool {
        self.failed == 0 && self.broken_files == 0
    }
}

impl Report {
    fn on_files<'a>(
        &mut self,
        compiler: &mut Compiler,
        paths: impl Iterator<Item = &'a Path>,
        args: &Args,
    ) -> io::Result<()> {
        let start = Instant::now();
        for path in paths {
            match compiler.compile_file(path) {
                Ok(program) => {
                    failure::tell_all(self.format, &replaced_methods(compiler, &program));
                    self.on_program(path, &program, args)?;
                }
                Err(errors) => {
                    failure::tell_all(self.format, &errors);
                    self.totals.broken_files += 1;
                }
            }
        }
        self.write(&self.totals, || self.failure_details() + &self.summary(start.elapsed().as_secs_f64()))
    }

    fn on_program(&mut self, path: &Path, program: &Program, args: &Args) -> io::Result<()> {
        let filter = args.test_filter.as_deref().unwrap_or_default();
        let (tests, others): (Vec<_>, Vec<_>) = program.tests().partition(|test| test.name().contains(filter));
        self.totals.filtered_out += others.len();
        if !tests.is_empty() {
            self.progress(&format!("\nrunning {} of {}\n", counted(tests.len(), "test"), path.display()))?;
        }
        for test in tests {
            // The name comes first, so that it shows which test hangs.
            self.progress(&format!("test {} ... ", test.name()))?;
            let verdict = judge(path, program, &test, args);
            let (count, word) = match verdict.outcome {
                Outcome::Passed => (&mut self.totals.passed, "ok"),
                Outcome::Failed => (&mut self.totals.failed, "FAILED"),
                Outcome::Ignored => (&mut self.totals.ignored, "ignored, it has parameters"),
            };
            *count += 1;
            self.write(&verdict, || format!("{word}\n"))?;
            if verdict.error.is_some() {
                self.failures.push(verdict);
            }
        }
        Ok(())
    }

    fn failure_details(&self) -> String {
        if self.failures.is_empty() {
            return String::new();
        }
        let mut details = String::new();
        let mut names = String::new();
        for Verdict { path, test, output, error, .. } in &self.failures {
            details += &format!("---- {test} ({path}) ----\n{output}");
            details.extend(error.as_ref().map(|error| error.render(is_styled(&io::stdout())) + "\n"));
            names += &format!("    {test} ({path})\n");
        }
        format!("\nfailures:\n\n{details}failures:\n{names}")
    }

    fn summary(&self, seconds: f64) -> String {
        let Totals { passed, failed, ignored, filtered_out, broken_files } = self.totals;
        let result = if self.totals.is_success() { "ok" } else { "FAILED" };
        let mut counts = format!("{passed} passed; {failed} failed; {ignored} ignored; {filtered_out} filtered out");
        if broken_files > 0 {
            counts += &format!("; {} did not compile", counted(broken_files, "file"));
        }
        format!("\ntest result: {result}. {counts}; finished in {seconds:.2}s\n")
    }

    /// Writes text that the JSON report has no line for.
    fn progress(&self, text: &str) -> io::Result<()> {
        if self.format == Format::Text { print_now(text) } else { Ok(()) }
    }

    fn write(&self, data: &impl Serialize, text: impl FnOnce() -> String) -> io::Result<()> {
        print_now(&failure::spell(self.format, data, text))
    }
}

/// The warnings that a method of the entry file replaces another. If that one is a test, it never runs.
fn replaced_methods(compiler: &Compiler, program: &Program) -> Vec<Diagnostic> {
    let entry = program.sources()[0].path();
    let is_in_entry = |warning: &&Diagnostic| warning.location.as_ref().is_some_and(|at| Path::new(&at.path) == entry);
    compiler
        .warnings()
        .iter()
        .filter(|warning| warning.code == Code::ReplacedMethod)
        .filter(is_in_entry)
        .cloned()
        .collect()
}

fn judge(path: &Path, program: &Program, test: &Test, args: &Args) -> Verdict {
    let mut output = Tail::default();
    let (outcome, error) = if test.needs_arguments() {
        (Outcome::Ignored, None)
    } else {
        let mut vm = super::with_access(Vm::new(program), args).output(&mut output).error_output(io::stderr());
        let error = vm.run_test(test).err();
        (if error.is_some() { Outcome::Failed } else { Outcome::Passed }, error)
    };
    Verdict { path: path.display().to_string(), test: test.name(), outcome, output: output.text(), error }
}

fn print_now(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The end of what is written to it, so that a test that prints without end does not fill the memory.
#[derive(Default)]
struct Tail {
    bytes: std::collections::VecDeque<u8>,
    is_cut: bool,
}

impl Tail {
    fn text(self) -> String {
        let notice = if self.is_cut { "(earlier output is left out)\n" } else { "" };
        notice.to_owned() + &String::from_utf8_lossy(&Vec::from(self.bytes))
    }
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.extend(bytes);
        let excess = self.bytes.len().saturating_sub(KEPT_OUTPUT_BYTES);
        self.bytes.drain(..excess);
        self.is_cut |= excess > 0;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
