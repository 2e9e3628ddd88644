//! `--fmt`: formats files in place, or lists those that are not formatted.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread;

use hakoc::{Reader, Sources};

use super::args::{Args, STANDARD_INPUT};
use super::failure::Failure;
use super::input::CommandLineSources;
use super::output;
use crate::editor::{self, FormatError};

/// A thread has to have this many files to pay for its start.
const FILES_PER_THREAD: usize = 32;

/// The new text of a file, if there is any to write or to object to.
type Outcome = Result<Option<String>, Failure>;

/// An error in one file does not stop the others. Gives the exit code.
pub fn run(args: &Args) -> Result<u8, Failure> {
    let mut sources = CommandLineSources::default();
    let paths = sources.expand(&args.paths)?;
    let mut code = 0;
    // Two paths may lead to one file, so nothing is written until all are read.
    for (path, outcome) in paths.iter().zip(format_all(&paths, &sources, args)) {
        let done = match outcome {
            Ok(None) => Ok(()),
            Ok(Some(_)) if args.check => Err(Failure::Unformatted(path.clone())),
            Ok(Some(text)) => output::write(path, |out: &mut dyn Write| out.write_all(text.as_bytes())),
            Err(failure) => Err(failure),
        };
        if let Err(failure) = done {
            code = code.max(failure.report(args.format));
        }
    }
    Ok(code)
}

fn format_all(paths: &[PathBuf], sources: &CommandLineSources, args: &Args) -> Vec<Outcome> {
    let format_share = |share: &[PathBuf]| {
        let mut reader = Reader::default();
        Vec::from_iter(share.iter().map(|path| format_file(path, sources, &mut reader, args)))
    };
    let threads = args.options().jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let mut shares = paths.chunks(paths.len().div_ceil(threads).max(FILES_PER_THREAD));
    let own_share = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let start = |share| (share, thread::Builder::new().spawn_scoped(scope, move || format_share(share)));
        let others = Vec::from_iter(shares.map(start));
        let mut outcomes = format_share(own_share);
        for (share, started) in others {
            outcomes.extend(match started {
                Ok(thread) => thread.join().expect("formatting does not panic"),
                Err(_) => format_share(share),
            });
        }
        outcomes
    })
}

fn format_file(path: &Path, sources: &CommandLineSources, reader: &mut Reader, args: &Args) -> Outcome {
    let unreadable = |error| Failure::Read(path.to_owned(), error);
    let is_piped = path == STANDARD_INPUT;
    if !is_piped && !path.metadata().map_err(unreadable)?.is_file() {
        return Err(unreadable(io::Error::other("it is not a regular file")));
    }
    let mut bytes = Vec::new();
    sources.read(path, &mut bytes).map_err(unreadable)?;
    let text = String::from_utf8(bytes).map_err(|error| unreadable(io::Error::other(error)))?;
    match editor::format(reader, &path.to_string_lossy(), &text) {
        Ok(formatted) if formatted != text || (is_piped && !args.check) => Ok(Some(formatted)),
        Ok(_) => Ok(None),
        Err(FormatError::Syntax(errors)) => Err(Failure::Compile(errors)),
        Err(error) => Err(Failure::Format(error)),
    }
}
