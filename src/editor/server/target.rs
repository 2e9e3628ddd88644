//! What a token refers to.

use std::path::{Path, PathBuf};

use hakoc::ir::{BoxKind, DeclarationKind, FunctionKind, Pos, TokenKind};
use hakoc::{Definition, FileScope, Source};

use super::file::File;
use super::protocol::{AtPosition, Refusal};
use super::workspace::Workspace;

/// The file and the offset that a request is about.
pub struct Cursor {
    pub path: PathBuf,
    pub file: File,
    pub offset: usize,
}

impl Cursor {
    pub fn new(workspace: &Workspace, at: &AtPosition) -> Result<Self, Refusal> {
        let path = workspace.path_of(&at.text_document.uri);
        let file = File::read(workspace, &path)?;
        Ok(Self { offset: file.text.offset(at.position), path, file })
    }

    pub fn token(&self) -> Option<usize> {
        self.file.token_at(self.offset)
    }

    /// Compiles the file with its imports.
    pub fn check(&self, workspace: &mut Workspace) {
        workspace.check(std::slice::from_ref(&self.path), None);
    }

    /// The file's scope in the last compilation.
    pub fn scope<'a>(&self, workspace: &'a Workspace) -> Option<FileScope<'a>> {
        workspace.compiler().scopes().find(|scope| scope.source().path() == self.path)
    }

    pub fn target<'a>(&self, workspace: &'a Workspace) -> Option<Target<'a>> {
        Target::of(&self.file, self.token()?, &self.scope(workspace)?)
    }
}

/// A declaration, or a file as a whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Target<'a> {
    pub path: &'a Path,
    pub what: What<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum What<'a> {
    Module,
    Variable(Pos),
    /// A box, a function or a member, with its name.
    Declared(Pos, &'a str),
}

impl<'a> Target<'a> {
    pub fn of(file: &File, token: usize, scope: &FileScope<'a>) -> Option<Self> {
        let module = |source: &'a Source| Self { path: source.path(), what: What::Module };
        if let Some(mention) = file.mention(token) {
            return Some(Self { path: scope.source().path(), what: What::Variable(mention.declared) });
        }
        if let Some((.., source)) = scope.imports().find(|&(pos, ..)| pos == file.start(token)) {
            return Some(module(source));
        }
        let Definition { name, place, .. } = definition(file, token, scope)?;
        match place {
            Some((source, pos)) => Some(Self { path: source.path(), what: What::Declared(pos, name) }),
            // An alias of a file without a box of that name.
            None => scope.imports().find(|&(_, alias, _)| alias == name).map(|(.., source)| module(source)),
        }
    }

    /// The position of its name.
    pub fn pos(self) -> Option<Pos> {
        match self.what {
            What::Module => None,
            What::Variable(pos) | What::Declared(pos, _) => Some(pos),
        }
    }
}

fn definition<'a>(file: &File, token: usize, scope: &FileScope<'a>) -> Option<Definition<'a>> {
    let name = file.spelling(token);
    let is_called = file.kind_after(token) == Some(TokenKind::OpenParen);
    let member_of = |owner| {
        let namesakes = scope.members(owner).into_iter().filter(|member| member.name == name);
        // A field and a method may have one name.
        namesakes.min_by_key(|member| is_method(member) != is_called)
    };
    if !file.tokens[token].kind.is_word() {
        None
    } else if file.is_member(token) {
        member_of(receiver(file, token, scope)?)
    } else if names_own_member(file, token) {
        // The fields of a variant stand in its enum.
        member_of(braced(file, token, scope).filter(is_variant).or_else(|| owner(file, token, scope))?)
    } else if is_key(file, token) {
        member_of(braced(file, token, scope)?)
    } else {
        let own = if is_called { bare_methods(file, token, scope) } else { Vec::new() };
        let mut nearer = scope.pattern(file.start(token)).chain(own);
        nearer.find(|found| found.name == name && found.place.is_some()).or_else(|| named(file, token, scope))
    }
}

/// The methods that can be called at a token without a receiver.
pub fn bare_methods<'a>(file: &File, token: usize, scope: &FileScope<'a>) -> Vec<Definition<'a>> {
    let Some(owner) = owner(file, token, scope) else { return Vec::new() };
    let needs_no_instance = |member: &Definition| match owner.kind {
        DeclarationKind::Box(BoxKind::Static) => is_method(member),
        _ => matches!(member.kind, DeclarationKind::Function(FunctionKind::StaticMethod)),
    };
    scope.members(owner).into_iter().filter(needs_no_instance).collect()
}

/// The box before the `.` or `::` that precedes a token, if it is `me` or is named.
pub fn receiver<'a>(file: &File, token: usize, scope: &FileScope<'a>) -> Option<Definition<'a>> {
    let receiver = token.checked_sub(2)?;
    if file.is_member(receiver) || file.mention(receiver).is_some() {
        return None;
    }
    named(file, receiver, scope)
}

fn named<'a>(file: &File, token: usize, scope: &FileScope<'a>) -> Option<Definition<'a>> {
    match file.tokens[token].kind {
        TokenKind::Me => owner(file, token, scope),
        TokenKind::Name => scope.definition(file.spelling(token)),
        _ => None,
    }
}

/// The type in whose declaration a token stands, unless a later one has taken its name.
fn owner<'a>(file: &File, token: usize, scope: &FileScope<'a>) -> Option<Definition<'a>> {
    let name = file.owner(token)?;
    scope.definition(file.spelling(name)).filter(|owner| owner.place.is_some_and(|(_, pos)| pos == file.start(name)))
}

/// The record or the variant that is named before the braces around a token.
fn braced<'a>(file: &File, token: usize, scope: &FileScope<'a>) -> Option<Definition<'a>> {
    let name = file.open_brackets(token).next()?.checked_sub(1)?;
    definition(file, name, scope)
        .filter(|found| is_variant(found) || matches!(found.kind, DeclarationKind::Box(BoxKind::Record)))
}

fn is_method(member: &Definition) -> bool {
    matches!(member.kind, DeclarationKind::Function(FunctionKind::Method | FunctionKind::StaticMethod))
}

fn is_variant(found: &Definition) -> bool {
    matches!(found.kind, DeclarationKind::Box(BoxKind::Variant))
}

/// Whether a token starts an entry such as `size: 1`, and is not the middle of `a ? b : c`.
fn is_key(file: &File, token: usize) -> bool {
    use TokenKind::*;
    file.kind_after(token) == Some(Colon)
        && match file.kind_before(token) {
            Some(OpenBrace | Comma) => true,
            Some(Name | Me | Number | String | True | False | Null) => file.tokens[token].starts_line,
            kind => kind.is_some_and(TokenKind::is_closer),
        }
}

/// Whether a token declares a member, or is the field of a `delegate`.
fn names_own_member(file: &File, token: usize) -> bool {
    let declares = |kind| match kind {
        DeclarationKind::Function(kind) => !matches!(kind, FunctionKind::Free | FunctionKind::Script),
        DeclarationKind::Box(kind) => kind == BoxKind::Variant,
        DeclarationKind::WeakField | DeclarationKind::Delegate(..) => true,
        // The payload of a variant has fields without names, at the positions of their types.
        DeclarationKind::Field => file.metadata_at(token).is_none(),
        _ => false,
    };
    let is_delegated_to = file.kind_after(token).is_some() && file.spelling(token + 1) == "exposes";
    is_delegated_to || file.declarations.iter().any(|found| found.pos == file.start(token) && declares(found.kind))
}
