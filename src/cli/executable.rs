//! Writes stand-alone executables, and is their start.

use std::path::Path;
use std::{env, fs, io};

use hakoc::Bundle;

use super::args::Args;
use super::failure::Failure;
use super::output;

/// Writes a copy of this executable with the bundle in it.
pub fn write(path: &Path, bundle: &Bundle) -> Result<(), Failure> {
    if !bundle.compile()?.has_entry() {
        return Err(Failure::Write(path.to_owned(), io::Error::other(super::NO_ENTRY)));
    }
    let own_path = env::current_exe().map_err(|error| Failure::Read("hakoc".into(), error))?;
    let runtime = fs::read(&own_path).map_err(|error| Failure::Read(own_path, error))?;
    output::write(path, |out| bundle.write_executable(&runtime, out))?;
    output::make_executable(path)
}

/// Runs the program in this executable, if there is one. Every word of the command line is its own.
pub fn run_embedded() -> Option<Result<u8, Failure>> {
    let bundle = Bundle::embedded().map_err(Failure::Bundle).transpose()?;
    Some(bundle.and_then(|bundle| {
        let mut args = Args::default();
        for word in env::args_os().skip(1) {
            args.program_args.push(word.into_string().map_err(Failure::Argument)?);
        }
        super::run(&bundle.compile()?, &args)
    }))
}
