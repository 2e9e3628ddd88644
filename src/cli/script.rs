//! Tells hakoc's words on the command line from those of a `#!` script.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use super::args::Args;

/// Parses the command line. The words after a script's name are its own from the first that hakoc has no use for.
pub fn parse(mut words: Vec<OsString>) -> Result<Args, clap::Error> {
    // Building the parser would be a fifth of a short program's work.
    if let [_, path] = &words[..]
        && path.as_encoded_bytes().first().is_some_and(|&first| first != b'-')
    {
        return Ok(Args::of_program(path));
    }
    let mut args = match Args::try_parse_from(&words) {
        Ok(args) if args.paths.len() <= 1 || !args.runs() => args,
        doubtful => match first_argument_of_script(&words) {
            Some(index) => {
                words.insert(index, "--".into());
                Args::try_parse_from(words)?
            }
            None => doubtful?,
        },
    };
    // `#!/usr/bin/env -S hakoc --` puts the script's name after the `--`, and so gives it every word.
    if args.paths.is_empty() && args.json_path().is_none() && !args.lsp {
        args.paths.push(args.program_args.remove(0).into());
    }
    Ok(args)
}

/// The index of the first word that is neither an option nor the program, if that program is a script to run.
fn first_argument_of_script(words: &[OsString]) -> Option<usize> {
    let mut command = Args::command();
    let is_foreign = |&last: &usize| match command.try_get_matches_from_mut(&words[..=last]) {
        Ok(matches) => matches.get_raw("paths").is_some_and(|paths| paths.len() > 1),
        Err(error) => {
            matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::DisplayHelp | ErrorKind::DisplayVersion)
        }
    };
    let index = (1..words.len()).take_while(|&index| words[index] != "--").find(is_foreign)?;
    let before = Args::try_parse_from(&words[..index]).ok()?;
    (before.runs() && is_script(before.paths.first()?)).then_some(index)
}

/// Whether a file starts with `#!`.
pub fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    // Reading from a pipe would use up its text.
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}
