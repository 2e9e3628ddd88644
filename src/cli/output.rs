//! Where the name of an output leads, and which names are refused.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::args::STANDARD_INPUT;
use super::failure::Failure;
use super::replace::{self, fill};
use super::script::is_script;

const STANDARD_OUTPUT: &str = "-";
/// The endings of source files and manifests.
const SOURCE_EXTENSIONS: [&str; 3] = ["hako", "nyash", "toml"];
/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// Refuses outputs that would harm a source, one of the `inputs`, or each other. Call it before writing any of them.
pub fn check<'a>(outputs: &[&Path], inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
    if outputs.is_empty() {
        return Ok(());
    }
    let as_file = |input: &'a Path| if input == STANDARD_INPUT { Path::new("/dev/stdin") } else { input };
    let inputs: Vec<_> = inputs.into_iter().map(as_file).collect();
    let mut taken = Vec::new();
    for &name in outputs {
        let destination = Destination::of(name).map_err(|error| Failure::Write(name.to_owned(), error))?;
        if let Some(reason) = objection(name, &destination, &inputs, &taken) {
            return Err(Failure::Write(name.to_owned(), io::Error::other(reason)));
        }
        taken.push(destination);
    }
    Ok(())
}

/// Writes an output: a file whole or not at all, and anything else at its end. `content` may be called twice.
pub fn write(name: &Path, content: impl Fn(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let failure = |error| Failure::Write(name.to_owned(), error);
    match Destination::of(name).map_err(failure)? {
        Destination::StandardOutput => fill(io::stdout().lock(), &content).map_err(Failure::Output),
        Destination::StandardError => fill(io::stderr().lock(), &content).map_err(failure),
        Destination::Stream(path) => {
            File::options().append(true).open(path).and_then(|file| fill(file, &content)).map_err(failure)
        }
        Destination::File(path) => replace::replace(&path, &content).map_err(failure),
    }
}

/// Lets whoever may read a written output run it too, if it is a file.
pub fn make_executable(name: &Path) -> Result<(), Failure> {
    let change_mode = || match Destination::of(name)? {
        #[cfg(unix)]
        Destination::File(path) => {
            use std::os::unix::fs::PermissionsExt;

            let mode = path.metadata()?.permissions().mode();
            std::fs::set_permissions(path, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))
        }
        _ => Ok(()),
    };
    change_mode().map_err(|error| Failure::Write(name.to_owned(), error))
}

#[derive(PartialEq, Eq)]
enum Destination {
    StandardOutput,
    StandardError,
    /// A device, a pipe or an open descriptor.
    Stream(PathBuf),
    /// A regular file, or the place for a new one, by a path without links.
    File(PathBuf),
}

impl Destination {
    /// Follows links one at a time, since `canonicalize` would go through a descriptor to the file behind it.
    fn of(name: &Path) -> io::Result<Self> {
        if name == STANDARD_OUTPUT {
            return Ok(Self::StandardOutput);
        }
        if name.is_dir() || name.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let own_descriptors = Path::new("/dev/fd").canonicalize().unwrap_or_default();
        let mut path = std::path::absolute(name)?;
        for _ in 0..=MAX_LINKS {
            let (Some(folder), Some(file)) = (path.parent(), path.file_name()) else {
                return Err(io::ErrorKind::IsADirectory.into());
            };
            let folder = folder.canonicalize()?;
            let place = folder.join(file);
            if folder == own_descriptors {
                return Ok(match file.to_str() {
                    Some("1") => Self::StandardOutput,
                    Some("2") => Self::StandardError,
                    _ => Self::Stream(place),
                });
            }
            if folder.starts_with("/proc") {
                return Ok(Self::Stream(place));
            }
            match place.read_link() {
                Ok(target) => path = folder.join(target),
                Err(_) if place.exists() && !place.is_file() => return Ok(Self::Stream(place)),
                Err(_) => return Ok(Self::File(place)),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }

    fn path(&self) -> &Path {
        match self {
            Self::StandardOutput => Path::new("/dev/stdout"),
            Self::StandardError => Path::new("/dev/stderr"),
            Self::Stream(path) | Self::File(path) => path,
        }
    }

    /// Whether writing one would replace the other. Streams only grow, so they can be shared.
    fn collides_with(&self, other: &Self) -> bool {
        let replaces = matches!(self, Self::File(_)) || matches!(other, Self::File(_));
        replaces && (self == other || is_same_file(self.path(), other.path()))
    }
}

/// Why an output may not be written, if it may not.
fn objection(name: &Path, destination: &Destination, inputs: &[&Path], taken: &[Destination]) -> Option<String> {
    let path = destination.path();
    if let Some(input) = inputs.iter().find(|input| is_same_file(path, input)) {
        return Some(format!("it is the input `{}`", input.display()));
    }
    if taken.iter().any(|other| other.collides_with(destination)) {
        return Some("another output goes to the same file".into());
    }
    if !matches!(destination, Destination::File(_)) {
        return None;
    }
    if has_source_name(name) || has_source_name(path) || is_script(path) || is_linked_to_source(path) {
        return Some("an output may not be a source file or a manifest; is the output's name missing?".into());
    }
    replace::check_writable(path).err().map(|error| error.to_string())
}

fn has_source_name(path: &Path) -> bool {
    path.extension().is_some_and(|ending| SOURCE_EXTENSIONS.iter().any(|source| ending.eq_ignore_ascii_case(source)))
}

/// Whether a file is a hard link of a source nearby. Nothing short of searching the disk finds all of a file's names.
fn is_linked_to_source(file: &Path) -> bool {
    if !file.metadata().is_ok_and(|metadata| replace::has_other_names(&metadata)) {
        return false;
    }
    let folders = [file.parent().unwrap_or(file), Path::new(".")];
    let mut entries = folders.into_iter().flat_map(|folder| WalkDir::new(folder).same_file_system(true)).flatten();
    entries.any(|entry| has_source_name(entry.path()) && is_same_file(file, entry.path()))
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    // The comparison opens both, which would block on a pipe.
    a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
}
