//! Renames a variable, unless that would change what any name means.

use hakoc::ir::TokenKind;
use hakoc::{Mention, Reader};
use serde_json::json;

use super::file::File;
use super::positions::Text;
use super::protocol::{Answer, AtPosition, Refusal, Rename};
use super::target::Cursor;
use super::workspace::Workspace;

pub fn prepare(workspace: &Workspace, at: AtPosition) -> Answer {
    let cursor = Cursor::new(workspace, &at)?;
    Ok(json!(cursor.file.text.range(cursor.file.range_at(variable(&cursor)?.pos))))
}

pub fn rename(workspace: &Workspace, Rename { at, new_name }: Rename) -> Answer {
    let cursor = Cursor::new(workspace, &at)?;
    let file = &cursor.file;
    let ranges = Vec::from_iter(file.mentions_of(variable(&cursor)?.declared).map(|named| file.range_at(named.pos)));
    let tokens = Reader::default().read("", &new_name).tokens;
    if !matches!(tokens[..], [only] if only.kind == TokenKind::Name && only.span.range() == (0..new_name.len())) {
        return Err(Refusal::failed(format!("`{new_name}` cannot be the name of a variable")));
    }

    let mut renamed = file.text.code().to_owned();
    for range in ranges.iter().rev() {
        renamed.replace_range(range.clone(), &new_name);
    }
    if !bindings(file).eq(bindings(&File::of(Text::new(String::new(), renamed.into())))) {
        return Err(Refusal::failed(format!("`{new_name}` already has a meaning here")));
    }
    let edits = Vec::from_iter(ranges.into_iter().map(|range| file.text.edit(range, &new_name)));
    Ok(json!({ "changes": { &file.text.uri: edits } }))
}

fn variable(cursor: &Cursor) -> Result<Mention, Refusal> {
    let Some(variable) = cursor.token().and_then(|token| cursor.file.mention(token)) else {
        return Err(Refusal::failed("only a variable can be renamed, in a function that parses"));
    };
    if cursor.file.mentions_of(variable.declared).any(|mention| mention.names_field) {
        return Err(Refusal::failed("a pattern takes a field by the name of this variable"));
    }
    Ok(variable)
}

/// The token of each mention, and that of its declaration.
fn bindings(file: &File) -> impl Iterator<Item = [Option<usize>; 2]> {
    file.mentions.iter().map(|mention| [mention.pos, mention.declared].map(|pos| file.token_starting_at(pos)))
}
