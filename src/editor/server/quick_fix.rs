//! Edits for the diagnostics whose help names the right spelling.

use std::ops::Range;
use std::path::Path;

use hakoc::{Code, Diagnostic};
use serde_json::json;

use super::diagnostics::describe;
use super::protocol::{Answer, InRange};
use super::workspace::Workspace;
use crate::editor::LINE_ENDS;

pub fn code_actions(workspace: &mut Workspace, InRange { text_document, range }: InRange) -> Answer {
    let path = workspace.path_of(&text_document.uri);
    let text = workspace.text(&path)?;
    let (start, end) = (text.offset(range.start), text.offset(range.end));
    let mut actions = Vec::new();
    for diagnostic in workspace.check(std::slice::from_ref(&path), None) {
        if diagnostic.location.as_ref().is_some_and(|at| Path::new(&at.path) == path)
            && let Some((wrong, right)) = fix(&diagnostic, text.code())
            && wrong.start <= end
            && start <= wrong.end
        {
            let partner = closing_quote(text.code(), wrong.end, right);
            let edits = Vec::from_iter([wrong].into_iter().chain(partner).map(|bytes| text.edit(bytes, right)));
            actions.push(json!({
                "title": format!("Change to `{right}`"),
                "kind": "quickfix",
                "isPreferred": true,
                "diagnostics": [describe(&diagnostic, &text)],
                "edit": { "changes": { &text.uri: edits } },
            }));
        }
    }
    Ok(actions.into())
}

/// The bytes that are wrong, and what belongs there.
fn fix<'a>(diagnostic: &'a Diagnostic, code: &str) -> Option<(Range<usize>, &'a str)> {
    let span = diagnostic.location.as_ref()?.span.range();
    let help = diagnostic.help.as_ref()?.lines().next()?;
    if diagnostic.code == Code::StrayCharacter {
        return Some((span, quotations(help).next().unwrap_or(" ")));
    }
    let quoted = quotations(help).next()?;
    if help.starts_with("did you mean") {
        return Some((misspelled(diagnostic, span, code, quoted)?, quoted));
    }
    if matches!(quoted, "+= 1" | "-= 1") {
        // It points at the second sign.
        let operand = code.get(..span.start.checked_sub(1)?)?.trim_end_matches([' ', '\t']);
        return Some((operand.len()..span.end, if quoted == "+= 1" { " += 1" } else { " -= 1" }));
    }
    // Other advice is a pattern to follow, and no text to paste.
    let is_called = code.get(span.end..)?.starts_with('(');
    let right = quoted.strip_suffix("(…)").filter(|_| is_called).unwrap_or(quoted);
    let right = right.strip_suffix(" { … }").filter(|header| header.ends_with("()")).unwrap_or(right);
    let name = right.trim_start_matches("me.").trim_start_matches("new ").trim_start_matches("else ");
    let is_name = name.trim_end_matches("()").split(": ").flat_map(str::chars).all(unicode_ident::is_xid_continue);
    (help.ends_with(&format!("write `{quoted}`")) && is_name).then_some((span, right))
}

/// The partner of a wrong quote, which would be hidden in a string once that is mended.
fn closing_quote(code: &str, from: usize, right: &str) -> Option<Range<usize>> {
    let wrong = match right {
        "\"" => ['“', '”', '＂'],
        "'" => ['‘', '’', '＇'],
        _ => return None,
    };
    let line = code[from..].split(LINE_ENDS).next()?.split(right).next()?;
    line.match_indices(wrong).next().map(|(at, quote)| from + at..from + at + quote.len())
}

/// A diagnostic points at one token, but its message quotes the whole name, such as `env.gte` or `Color::Gren`.
fn misspelled(diagnostic: &Diagnostic, span: Range<usize>, code: &str, right: &str) -> Option<Range<usize>> {
    let is_joint = |next: char| matches!(next, '.' | ':' | '/' | '-');
    let is_part = |next: char| is_joint(next) || unicode_ident::is_xid_continue(next);
    let start = code.get(..span.start)?.trim_end_matches(is_part).len();
    let end = code.len() - code.get(span.end..)?.trim_start_matches(is_part).len();
    let quoted = quotations(&diagnostic.message);
    let candidates = quoted.flat_map(|name| [name, name.rsplit(is_joint).next().unwrap_or(name)]);
    let written = candidates.filter(|name| *name != right).flat_map(|name| code[start..end].match_indices(name));
    let (at, name) = written.min_by_key(|&(at, name)| {
        (strsim::osa_distance(&name.to_lowercase(), &right.to_lowercase()), (start + at).abs_diff(span.start))
    })?;
    Some(start + at..start + at + name.len())
}

/// What stands in backquotes.
fn quotations(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}
