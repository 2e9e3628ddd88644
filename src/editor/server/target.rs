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
    let owner = if !file.tokens[token].kind.is_word() {
        return None;
    } else if file.is_member(token) {
        receiver(file, token, scope)?
    } else if declares_member(file, token) {
        scope.definition(file.owner(token)?)?
    } else {
        return named(file, token, scope);
    };
    scope.members(owner).into_iter().find(|member| member.name == name)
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
        TokenKind::Me => scope.definition(file.owner(token)?),
        TokenKind::Name => scope.definition(file.spelling(token)),
        _ => None,
    }
}

fn declares_member(file: &File, token: usize) -> bool {
    let mut here = file.declarations.iter().filter(|declaration| declaration.pos == file.start(token));
    here.any(|declaration| {
        match declaration.kind {
        DeclarationKind::Function(kind) => !matches!(kind, FunctionKind::Free | FunctionKind::Script),
        DeclarationKind::Box(kind) => kind == BoxKind::Variant,
        DeclarationKind::WeakField | DeclarationKind::Delegate(..) => true,
        // The payload of a variant has fields without names, at the positions of their types.
        DeclarationKind::Field => !file.declarations.iter().any(|other| {
            matches!(other.kind, DeclarationKind::Metadata(metadata) if metadata.span.start == file.start(token).0)
        }),
        _ => false,
    }
    })
}
