//! Definition and references.

use hakoc::FileScope;
use serde_json::Value;

use super::file::File;
use super::protocol::{Answer, AtPosition, References};
use super::target::{Cursor, Target, What};
use super::workspace::Workspace;

pub fn definition(workspace: &mut Workspace, at: AtPosition) -> Answer {
    let cursor = Cursor::new(workspace, &at)?;
    cursor.check(workspace);
    let Some(target) = cursor.target(workspace) else { return Ok(Value::Null) };
    let file = File::read(workspace, target.path)?;
    Ok(file.text.location(target.pos().map_or(0..0, |pos| file.range_at(pos))))
}

pub fn references(workspace: &mut Workspace, References { at, context }: References) -> Answer {
    let cursor = Cursor::new(workspace, &at)?;
    let Some(token) = cursor.token() else { return Ok(Value::Null) };
    if let Some(variable) = cursor.file.mention(token) {
        let mentions = cursor.file.mentions_of(variable.declared);
        let wanted = mentions.filter(|mention| context.include_declaration || mention.pos != mention.declared);
        return Ok(wanted.map(|mention| cursor.file.text.location(cursor.file.range_at(mention.pos))).collect());
    }

    let mut files = workspace.all_files();
    files.insert(cursor.path.clone());
    workspace.check(&Vec::from_iter(files), None);
    let Some(target) = cursor.target(workspace) else { return Ok(Value::Null) };
    let mut locations = Vec::new();
    for scope in workspace.compiler().scopes().filter(|scope| may_refer(scope, target)) {
        let Ok(file) = File::read(workspace, scope.source().path()) else { continue };
        for token in candidates(&file, &scope, target) {
            let is_declaration = scope.source().path() == target.path && Some(file.start(token)) == target.pos();
            if Target::of(&file, token, &scope) == Some(target) && (context.include_declaration || !is_declaration) {
                locations.push(file.text.location(file.range(token)));
            }
        }
    }
    Ok(locations.into())
}

/// Spares parsing most files again.
fn may_refer(scope: &FileScope, target: Target) -> bool {
    aliases(scope, target).next().is_some()
        || matches!(target.what, What::Declared(_, name) if scope.source().text().contains(name))
}

/// The tokens that are spelled as the target may be in this file, and the targets of its imports.
fn candidates(file: &File, scope: &FileScope, target: Target) -> Vec<usize> {
    let mut spellings = Vec::from_iter(aliases(scope, target));
    if let What::Declared(_, name) = target.what {
        spellings.push(name);
    }
    let imports = Vec::from_iter(scope.imports().map(|(pos, ..)| pos));
    let is_candidate =
        |&token: &usize| spellings.contains(&file.spelling(token)) || imports.contains(&file.start(token));
    (0..file.tokens.len()).filter(is_candidate).collect()
}

/// The names under which a file imports that of the target.
fn aliases<'a>(scope: &FileScope<'a>, target: Target) -> impl Iterator<Item = &'a str> {
    scope.imports().filter(move |(.., source)| source.path() == target.path).map(|(_, alias, _)| alias)
}
