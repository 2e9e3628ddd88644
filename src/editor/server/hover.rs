//! Describes what is under the cursor: a declaration, a built-in or a loop.

use std::path::Path;

use hakoc::ir::TokenKind;
use hakoc::{BuiltinForm, LibraryEntry, Observer, Stages};
use serde_json::{Value, json};

use super::excerpt::excerpt;
use super::file::File;
use super::protocol::{Answer, AtPosition};
use super::target::Cursor;
use super::workspace::Workspace;

pub fn hover(workspace: &mut Workspace, at: AtPosition) -> Answer {
    let cursor = Cursor::new(workspace, &at)?;
    let Some(token) = cursor.token() else { return Ok(Value::Null) };
    let file = &cursor.file;
    let markdown = if let Some(report) = loop_report(workspace, &cursor, token) {
        format!("```text\n{}\n```", report.trim_end())
    } else {
        cursor.check(workspace);
        match cursor.target(workspace) {
            Some(target) if let Some(pos) = target.pos() => {
                let declaring = File::read(workspace, target.path)?;
                declaring.token_starting_at(pos).map_or_else(String::new, |name| excerpt(&declaring, name))
            }
            Some(module) => format!("`{}`", module.path.display()),
            None => builtins(file, token),
        }
    };
    if markdown.is_empty() {
        return Ok(Value::Null);
    }
    Ok(json!({ "contents": { "kind": "markdown", "value": markdown }, "range": file.text.range(file.range(token)) }))
}

/// Each built-in that a token may mean. The type of a receiver is not known before the program runs.
fn builtins(file: &File, token: usize) -> String {
    let name = file.spelling(token);
    let qualifier = file.qualifier(token);
    let with_name = |form, name: &str| {
        Vec::from_iter(LibraryEntry::all().filter(|entry| entry.form == form && entry.names.contains(&name)))
    };
    let mut entries = with_name(BuiltinForm::Function, &format!("{qualifier}{name}"));
    if entries.is_empty() {
        entries = with_name(if file.is_member(token) { BuiltinForm::Method } else { BuiltinForm::Constructor }, name);
    }
    let describe = |entry: &LibraryEntry| {
        let start = match entry.form {
            BuiltinForm::Constructor => "new ".to_owned(),
            BuiltinForm::Method if !entry.receivers.is_empty() => entry.receivers.join("/") + ".",
            _ => String::new(),
        };
        format!("`{start}{}{}`: {}", entry.names[0], entry.parameters, entry.meaning)
    };
    Vec::from_iter(entries.iter().map(describe)).join("\n\n")
}

/// What `--explain` says of the loop that a token starts.
fn loop_report(workspace: &mut Workspace, cursor: &Cursor, token: usize) -> Option<String> {
    if cursor.file.tokens[token].kind != TokenKind::Loop && cursor.file.spelling(token) != "for" {
        return None;
    }
    // A range is reported at its index.
    let starts = cursor.file.tokens[token..].iter().take(2).map(|token| token.span.start).collect();
    let mut search = LoopSearch { path: &cursor.path, starts, report: None };
    workspace.check(std::slice::from_ref(&cursor.path), Some(&mut search));
    search.report
}

struct LoopSearch<'a> {
    path: &'a Path,
    starts: Vec<u32>,
    report: Option<String>,
}

impl Observer for LoopSearch<'_> {
    fn function(&mut self, stages: &Stages) {
        if self.report.is_none() && stages.source.path() == self.path {
            let found =
                stages.loop_reports().into_iter().find(|found| self.starts.contains(&found.location.span.start));
            self.report = found.map(|report| report.render(false));
        }
    }
}
