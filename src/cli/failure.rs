//! Everything that ends the command early, and how it is told on standard error.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use hakoc::{Diagnostic, Diagnostics, RuntimeError, RuntimeErrorKind};
use serde::Serialize;

use super::args::Format;
use crate::editor::FormatError;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Compile(#[from] Diagnostics),
    #[error(transparent)]
    Run(#[from] RuntimeError),
    #[error("cannot read `{}`: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    #[error("cannot write `{}`: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    #[error("cannot read the program in this executable: {0}")]
    Bundle(io::Error),
    #[error("cannot start the thread that takes samples: {0}")]
    Sampler(io::Error),
    #[error("there is no baseline `{}`; `--accept` writes one", .0.display())]
    NoBaseline(PathBuf),
    #[error("the program {0}, and the gate takes only a run that exits with 0")]
    GatedRun(String),
    #[error("the argument {0:?} is not UTF-8")]
    Argument(OsString),
    #[error("there are warnings, and --deny-warnings is given")]
    DeniedWarnings,
    #[error(transparent)]
    Format(FormatError),
    #[error("`{}` is not formatted", .0.display())]
    Unformatted(PathBuf),
}

impl Failure {
    /// Tells the user, and gives the exit code.
    pub fn report(self, format: Format) -> u8 {
        match &self {
            // The reader has all that it wants.
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => return 0,
            Self::Run(error) if error.kind == RuntimeErrorKind::Output(io::ErrorKind::BrokenPipe) => return 0,
            Self::Compile(diagnostics) => tell_all(format, diagnostics),
            Self::Run(error) => tell(format, error, || error.render(is_styled(&io::stderr()))),
            _ => tell(format, &serde_json::json!({ "message": self.to_string() }), || format!("error: {self}\n")),
        }
        1
    }
}

pub fn tell_all(format: Format, diagnostics: &[Diagnostic]) {
    let styled = !diagnostics.is_empty() && is_styled(&io::stderr());
    let spelled = diagnostics.iter().map(|diagnostic| spell(format, diagnostic, || diagnostic.render(styled) + "\n"));
    // One write is quicker than many. There is nowhere left to report its failure.
    let _ = io::stderr().write_all(String::from_iter(spelled).as_bytes());
}

/// Writes to standard error.
pub fn tell(format: Format, data: &impl Serialize, text: impl FnOnce() -> String) {
    // There is nowhere left to report a failure of this.
    let _ = io::stderr().write_all(spell(format, data, text).as_bytes());
}

/// The text, or the data as one line of JSON.
pub fn spell(format: Format, data: &impl Serialize, text: impl FnOnce() -> String) -> String {
    match format {
        Format::Text => text(),
        Format::Json => serde_json::to_string(data).expect("reports have string keys") + "\n",
    }
}

/// Whether a stream is a terminal whose user wants colour.
pub fn is_styled(stream: &impl RawStream) -> bool {
    AutoStream::choice(stream) != ColorChoice::Never
}
