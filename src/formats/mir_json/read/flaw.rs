//! What is wrong with a file, and where.

use std::path::Path;

use serde::Deserialize;

use crate::base::{Code, Diagnostic, Source, Span, shortened};
use crate::formats::mir_json::schema::BlockNumber;

/// Messages quote the file, which may hold anything.
const MAX_MESSAGE_BYTES: usize = 300;

pub(in crate::formats::mir_json) struct Flaw<'a> {
    /// The part of the file's text at fault.
    part: Option<&'a str>,
    message: String,
    /// The function, block and instruction, innermost first.
    within: Vec<String>,
}

/// An instruction's place.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub text: &'a str,
    pub block: BlockNumber,
    pub index: usize,
}

impl<'a> Site<'a> {
    pub fn flaw(self, message: impl Into<String>) -> Flaw<'a> {
        let within = vec![format!("instruction {}", self.index), format!("block {}", self.block)];
        Flaw { within, ..Flaw::at(self.text, message) }
    }
}

impl<'a> Flaw<'a> {
    pub(super) fn general(message: impl Into<String>) -> Self {
        Self { part: None, message: message.into(), within: Vec::new() }
    }

    pub(super) fn at(part: &'a str, message: impl Into<String>) -> Self {
        Self { part: Some(part), ..Self::general(message) }
    }

    pub(super) fn in_function(mut self, name: &str) -> Self {
        self.within.push(format!("function `{name}`"));
        self
    }

    /// `text` is the whole file.
    pub fn diagnostic(self, name: &str, text: &str) -> Diagnostic {
        let location = self.part.map(|part| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            let mut source = Source::default();
            source.reset(Path::new(name));
            source.text.push_str(text);
            source.locate(Span::new(start..start + part.len()))
        });
        let within: Vec<_> = self.within.iter().rev().map(|place| shortened(place, MAX_MESSAGE_BYTES)).collect();
        let message = shortened(&self.message, MAX_MESSAGE_BYTES);
        let message = match (within.is_empty(), &location) {
            (true, Some(_)) => message.into_owned(),
            (true, None) => format!("{name}: {message}"),
            (false, _) => format!("{}: {message}", within.join(", ")),
        };
        Diagnostic::new(Code::BadMirJson, message, location)
    }
}

/// Parses a part of the file.
pub(super) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Flaw<'a>> {
    serde_json::from_str(text).map_err(|error| {
        let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let start = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
        Flaw::at(&text[start..text.ceil_char_boundary(start + 1)], describe(&error))
    })
}

/// An error without its position, which counts from the start of a part, and without a list of all that is valid.
pub(super) fn describe(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    let message = message.strip_suffix(&position).unwrap_or(&message);
    match message.strip_prefix("unknown variant ").and_then(|rest| rest.rsplit_once(", expected one of `const`")) {
        Some((op, _)) => format!("unknown op {op}"),
        None => message.to_owned(),
    }
}
