//! The files that the command line names: inputs, folders of them, and outputs.

use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hakoc::{FileSystem, Sources};
use walkdir::WalkDir;

use super::failure::Failure;

const STANDARD_INPUT: &str = "-";

/// The file system, and standard input under the path `-`.
#[derive(Default)]
pub struct CommandLineSources {
    /// A compilation may read a file twice.
    standard_input: OnceLock<io::Result<Vec<u8>>>,
}

impl Sources for CommandLineSources {
    fn read(&self, path: &Path, into: &mut Vec<u8>) -> io::Result<()> {
        if path != STANDARD_INPUT {
            return FileSystem.read(path, into);
        }
        let bytes = self.standard_input.get_or_init(|| {
            let mut bytes = Vec::new();
            io::stdin().take(hakoc::limits::MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
        });
        into.extend_from_slice(bytes.as_ref().map_err(io::Error::kind)?);
        Ok(())
    }

    fn is_file(&self, path: &Path) -> bool {
        FileSystem.is_file(path)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        FileSystem.identity(path)
    }
}

/// The paths, with each folder replaced by the source files under it.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in WalkDir::new(path).sort_by_file_name() {
            // What cannot be listed is passed on, to be reported among the other files' errors.
            let (file, is_source) = match entry {
                Ok(entry) => {
                    let is_source =
                        entry.path().extension().is_some_and(|ending| ending == "hako" || ending == "nyash");
                    (entry.path().to_owned(), is_source && !entry.file_type().is_dir())
                }
                Err(error) => (error.path().unwrap_or(path).to_owned(), true),
            };
            files.extend(is_source.then_some(file));
        }
        if files.len() == before {
            return Err(Failure::Read(path.clone(), io::Error::other("the folder holds no .hako file")));
        }
    }
    Ok(files)
}

pub fn read_text(path: &Path) -> Result<String, Failure> {
    let text = if path == STANDARD_INPUT { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(path) };
    text.map_err(|error| Failure::Read(path.to_owned(), error))
}

/// Writes a file whole or not at all.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let fill = |file: &std::fs::File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out).and_then(|()| out.flush())
    };
    let replace = || {
        // A device or a pipe, such as /dev/stdout, cannot be replaced; a link is followed.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return fill(&std::fs::File::create(path)?);
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let create = |temporary: &Path| std::fs::File::create_new(temporary);
        let temporary = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
        fill(temporary.as_file())?;
        temporary.persist(path).map(drop).map_err(|error| error.error)
    };
    replace().map_err(|error| Failure::Write(path.to_owned(), error))
}

/// Writes `target: inputs…`, and an empty rule for each input so that deleting one does not stop Make.
pub fn write_depfile<'a>(path: &Path, target: &Path, inputs: impl Iterator<Item = &'a Path>) -> Result<(), Failure> {
    write_whole(path, |out| {
        let inputs: Vec<_> = inputs.filter(|&input| input != STANDARD_INPUT).map(escape).collect::<io::Result<_>>()?;
        write!(out, "{}:", escape(target)?)?;
        inputs.iter().try_for_each(|input| write!(out, " {input}"))?;
        writeln!(out)?;
        inputs.iter().try_for_each(|input| write!(out, "\n{input}:\n"))
    })
}

/// A path as Make and Ninja read it.
fn escape(path: &Path) -> io::Result<String> {
    let text = path.to_str().filter(|text| !text.contains(['\n', '\r', '\t', ';', '|', '=']));
    let text = text.ok_or_else(|| io::Error::other(format!("a depfile cannot name {path:?}")))?;
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            ' ' | '#' | ':' => {
                // Backslashes count only before these, where they have to be doubled.
                let backslashes = escaped.len() - escaped.trim_end_matches('\\').len();
                escaped.extend(std::iter::repeat_n('\\', backslashes + 1));
            }
            '$' => escaped.push('$'),
            _ => {}
        }
        escaped.push(character);
    }
    Ok(escaped)
}
