//! The command line, built on the library's public interface alone.

mod args;
mod depfile;
mod executable;
mod failure;
mod foreign;
mod formatting;
#[cfg(target_os = "linux")]
mod huge_heap;
mod input;
mod listing;
mod measuring;
mod output;
mod replace;
mod script;
#[cfg(unix)]
mod signals;
mod testing;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;

use clap::CommandFactory;
use clap::error::ErrorKind;
use hakoc::{Bundle, Compiler, Input, Observer, Program, Timings, Vm};

use self::args::{Args, Emit, Format};
use self::failure::{Failure, is_styled};
use self::input::CommandLineSources;
use self::listing::{Listing, Subject};

const NO_ENTRY: &str =
    "nothing to run: the program has no `Main.main`, no top-level statements and no top-level `main`";

pub fn main() -> ExitCode {
    let code = match executable::run_embedded() {
        Some(outcome) => outcome.unwrap_or_else(|failure| failure.report(Format::Text)),
        None => {
            let parsed = script::parse(std::env::args_os().collect());
            let args = parsed.unwrap_or_else(|error| foreign::advise(error, Args::command()).exit());
            execute(&args).unwrap_or_else(|failure| failure.report(args.format))
        }
    };
    #[cfg(unix)]
    signals::end_if_received();
    code.into()
}

/// Gives the exit code.
fn execute(args: &Args) -> Result<u8, Failure> {
    if let Some(fault) = args.unmet_request() {
        usage_error(fault);
    }
    if args.lsp {
        let was_shut_down = crate::editor::serve(io::stdin().lock(), io::stdout().lock()).map_err(Failure::Output)?;
        return Ok(u8::from(!was_shut_down));
    }
    if args.fmt {
        return formatting::run(args);
    }
    if args.run_tests {
        return testing::run(&mut compiler(args, CommandLineSources::default()), args);
    }
    match args.json_path() {
        Some(path) => on_json(&path.to_string_lossy(), &input::read_text(path)?, args),
        None => on_files(args),
    }
}

/// What to list as the compiler goes, if the command asks for something that comes before MIR.
fn subject(args: &Args) -> Option<Subject> {
    match args.emit() {
        Some(stage) if stage < Emit::Mir => Some(Subject::Stage(stage)),
        _ => args.explain.then_some(Subject::Loops(args.format)),
    }
}

/// Whether the command works on one linked program, and not on any number of files.
fn needs_program(args: &Args) -> bool {
    subject(args).is_none() && (args.runs() || args.writes_program())
}

/// The process is about to end, which frees the compiler faster than dropping it would.
fn compiler(args: &Args, sources: CommandLineSources) -> ManuallyDrop<Compiler> {
    ManuallyDrop::new(Compiler::new().options(args.options()).sources(sources))
}

fn on_files(args: &Args) -> Result<u8, Failure> {
    let mut sources = CommandLineSources::default();
    let paths = if needs_program(args) { args.paths.clone() } else { sources.expand(&args.paths)? };
    #[cfg(target_os = "linux")]
    if sources.are_large() {
        huge_heap::open(paths.len());
    }
    let mut compiler = compiler(args, sources);
    let inputs: Vec<_> = paths.iter().map(|path| Input::File(path)).collect();
    on_inputs(&mut compiler, &inputs, args)
}

fn on_json(name: &str, text: &str, args: &Args) -> Result<u8, Failure> {
    if args.mir_json_file.is_some() || Program::is_mir_json(text) {
        return on_mir_json(name, text, args);
    }
    on_inputs(&mut compiler(args, CommandLineSources::default()), &[Input::ProgramJson { name, text }], args)
}

fn on_mir_json(name: &str, text: &str, args: &Args) -> Result<u8, Failure> {
    if subject(args).is_some() {
        usage_error("MIR JSON holds no stage before `mir`");
    }
    let program = Program::from_mir_json(name, text)?;
    prepare_outputs(args, [].into_iter())?;
    if let Some(path) = &args.emit_exe {
        executable::write(path, &Bundle::of_mir_json(name, text))?;
        return Ok(0);
    }
    if needs_program(args) { use_program(&program, args) } else { Ok(0) }
}

fn on_inputs(compiler: &mut Compiler, inputs: &[Input], args: &Args) -> Result<u8, Failure> {
    if needs_program(args) {
        let &[input] = inputs else {
            usage_error("only one program can run; put its arguments after `--`, or use --check");
        };
        return on_program(compiler, input, args);
    }
    if let Some(subject) = subject(args) {
        let stdout = io::stdout();
        Listing::new(subject, is_styled(&stdout), BufWriter::new(stdout.lock())).run(compiler, inputs)?;
    } else {
        check(compiler, inputs, args)?;
    }
    prepare_outputs(args, compiler.dependencies())?;
    Ok(0)
}

fn check(compiler: &mut Compiler, inputs: &[Input], args: &Args) -> Result<(), Failure> {
    let outcome = timed(args, |observer| compiler.check(inputs, observer));
    failure::tell_all(args.format, compiler.warnings());
    outcome?;
    if args.deny_warnings && !compiler.warnings().is_empty() {
        return Err(Failure::DeniedWarnings);
    }
    Ok(())
}

fn on_program(compiler: &mut Compiler, input: Input, args: &Args) -> Result<u8, Failure> {
    if let Some(path) = &args.emit_exe {
        let bundle = compiler.bundle(input)?;
        prepare_outputs(args, compiler.dependencies())?;
        executable::write(path, &bundle)?;
        return Ok(0);
    }
    if std::env::var_os("NYASH_JOINIR_DEBUG").is_some_and(|value| value == "1") {
        explain_on_standard_error(compiler, input, args)?;
    }
    let program = timed(args, |observer| compiler.compile(input, observer))?;
    prepare_outputs(args, compiler.dependencies())?;
    use_program(&program, args)
}

fn explain_on_standard_error(compiler: &mut Compiler, input: Input, args: &Args) -> Result<(), Failure> {
    let stderr = io::stderr();
    let listing = Listing::new(Subject::Loops(args.format), is_styled(&stderr), BufWriter::new(stderr));
    match listing.run(compiler, &[input]) {
        // The program runs whether or not anyone reads standard error.
        Err(Failure::Output(_)) => Ok(()),
        outcome => outcome,
    }
}

/// Refuses outputs that would harm what was read, and then writes the depfile.
fn prepare_outputs<'a>(args: &'a Args, sources: impl Iterator<Item = &'a Path>) -> Result<(), Failure> {
    let outputs = args.outputs();
    let Some(target) = outputs.first() else { return Ok(()) };
    let inputs: Vec<_> = args.json_path().into_iter().chain(sources).collect();
    // A program's arguments often name the files that it reads.
    let others =
        args.gate.as_deref().filter(|_| !args.accept).into_iter().chain(args.program_args.iter().map(Path::new));
    output::check(&outputs, inputs.iter().copied().chain(others))?;
    args.dep_info.as_ref().map_or(Ok(()), |path| depfile::write(path, target, inputs.into_iter()))
}

fn usage_error(message: &str) -> ! {
    Args::command().error(ErrorKind::ArgumentConflict, message).exit()
}

/// Compiles, and reports the stages' times if asked to.
fn timed<T>(args: &Args, compile: impl FnOnce(Option<&mut dyn Observer>) -> T) -> T {
    if !args.time_passes {
        return compile(None);
    }
    let mut timings = Timings::start();
    let result = compile(Some(&mut timings));
    failure::tell(args.format, &timings, || timings.to_string());
    result
}

fn use_program(program: &Program, args: &Args) -> Result<u8, Failure> {
    if let Some(path) = &args.emit_mir_json {
        output::write(path, |out| program.write_mir_json(out))?;
        return Ok(0);
    }
    let Some(stage) = args.emit().filter(|&stage| stage < Emit::Optimized) else { return run(program, args) };
    let listing = |out: &mut dyn Write| match stage {
        Emit::Bytecode => write!(out, "{}", program.bytecode()),
        Emit::Dot => write!(out, "{}", program.dot()),
        _ => write!(out, "{}", program.mir()),
    };
    replace::fill(io::stdout().lock(), &listing).map_err(Failure::Output)?;
    Ok(0)
}

fn run(program: &Program, args: &Args) -> Result<u8, Failure> {
    if !program.has_entry() {
        failure::tell(args.format, &serde_json::json!({ "message": NO_ENTRY }), || format!("warning: {NO_ENTRY}\n"));
    }
    let vm =
        Vm::new(program).output(io::stdout().lock()).flush_lines(io::stdout().is_terminal()).error_output(io::stderr());
    let (vm, baseline) = measuring::prepare(with_access(vm, args), args)?;
    let mut vm = ManuallyDrop::new(if args.emit().is_some() { vm.keep_compilations() } else { vm });
    #[cfg(unix)]
    signals::forward_to(vm.interrupter());
    let outcome = vm.run();
    let compilations = vm.take_compilations();
    let listing = |out: &mut dyn Write| {
        compilations.iter().try_for_each(|compiled| {
            let text = if args.emit() == Some(Emit::Clif) { &compiled.clif } else { &compiled.optimized };
            write!(out, "\n{}\n{text}", compiled.title)
        })
    };
    let listed = replace::fill(io::stdout().lock(), &listing);
    let profiled = measuring::write_profile(&vm, args);
    let code = measuring::judge(&vm, args, baseline, outcome)?;
    listed.map_err(Failure::Output)?;
    profiled?;
    Ok(code)
}

/// Gives a VM the arguments, the limits and the grants of the command line.
fn with_access<'h>(vm: Vm<'h>, args: &Args) -> Vm<'h> {
    vm.args(&args.program_args).limits(args.limits()).jit(args.jit()).grant_files().grant_environment()
}
