//! One file's tokens, declarations and variables, by position.

use std::ops::Range;
use std::path::Path;

use hakoc::ir::{BoxKind, Declaration, DeclarationKind, Lexeme, Metadata, MetadataKind, Pos, TokenKind};
use hakoc::{Mention, Reader};

use super::positions::Text;
use super::protocol::Refusal;
use super::workspace::Workspace;

pub struct File {
    pub text: Text,
    pub tokens: Vec<Lexeme>,
    pub declarations: Vec<Declaration>,
    metadata: Vec<Metadata>,
    /// Those in the functions without syntax errors, in the order of the text.
    pub mentions: Vec<Mention>,
}

impl File {
    pub fn read(workspace: &Workspace, path: &Path) -> Result<Self, Refusal> {
        workspace.text(path).map(Self::of)
    }

    pub fn of(text: Text) -> Self {
        let mut reader = Reader::default();
        let syntax = reader.read(&text.uri, &text.content);
        let mentions = reader.mentions(&text.content);
        Self { text, tokens: syntax.tokens, declarations: syntax.declarations, metadata: syntax.metadata, mentions }
    }

    /// The index of the token under a cursor. Just after a word, that word counts.
    pub fn token_at(&self, offset: usize) -> Option<usize> {
        let touched = self.tokens.partition_point(|token| token.span.range().end < offset);
        let is_hit = |&index: &usize| {
            self.tokens.get(index).is_some_and(|token| {
                let range = token.span.range();
                range.contains(&offset) || (range.end == offset && token.kind.is_word())
            })
        };
        (touched..touched + 2).find(is_hit)
    }

    pub fn token_starting_at(&self, pos: Pos) -> Option<usize> {
        self.tokens.binary_search_by_key(&pos.0, |token| token.span.start).ok()
    }

    pub fn start(&self, token: usize) -> Pos {
        Pos(self.tokens[token].span.start)
    }

    pub fn range(&self, token: usize) -> Range<usize> {
        self.tokens[token].span.range()
    }

    /// The bytes of the token that starts at a position, or none of them.
    pub fn range_at(&self, pos: Pos) -> Range<usize> {
        self.token_starting_at(pos).map_or(pos.0 as usize..pos.0 as usize, |token| self.range(token))
    }

    pub fn spelling(&self, token: usize) -> &str {
        self.text.code().get(self.range(token)).unwrap_or_default()
    }

    pub fn kind_before(&self, token: usize) -> Option<TokenKind> {
        Some(self.tokens[token.checked_sub(1)?].kind)
    }

    pub fn kind_after(&self, token: usize) -> Option<TokenKind> {
        Some(self.tokens.get(token + 1)?.kind)
    }

    /// The white space and the comments before a token, or after the last.
    pub fn gap_before(&self, token: usize) -> &str {
        let start = token.checked_sub(1).map_or(0, |before| self.range(before).end);
        let end = self.tokens.get(token).map_or(self.text.code().len(), |token| token.span.range().start);
        self.text.code().get(start..end).unwrap_or_default()
    }

    pub fn first_on_line(&self, token: usize) -> usize {
        self.tokens[..=token].iter().rposition(|token| token.starts_line).unwrap_or(0)
    }

    /// The brackets that are open before a token, the innermost first.
    pub fn open_brackets(&self, token: usize) -> impl Iterator<Item = usize> {
        let mut closed = 0;
        (0..token).rev().filter(move |&before| {
            let kind = self.tokens[before].kind;
            closed += usize::from(kind.is_closer());
            let is_opener = kind.closer().is_some();
            let is_closed = closed > 0;
            closed -= usize::from(is_opener && is_closed);
            is_opener && !is_closed
        })
    }

    /// The kind of the metadata that a token is in.
    pub fn metadata_at(&self, token: usize) -> Option<MetadataKind> {
        let start = self.tokens.get(token)?.span.start;
        let last = self.metadata[..self.metadata.partition_point(|metadata| metadata.span.start <= start)].last()?;
        (start < last.span.end).then_some(last.kind)
    }

    /// Whether a `.`, a `?.` or a `::` stands before a token.
    pub fn is_member(&self, token: usize) -> bool {
        matches!(self.kind_before(token), Some(TokenKind::Dot | TokenKind::SafeDot | TokenKind::Path))
    }

    /// The words and dots that lead up to a token, as in `env.console.`.
    pub fn qualifier(&self, token: usize) -> String {
        let mut first = token;
        while first >= 2 && self.is_member(first) && self.tokens[first - 2].kind.is_word() {
            first -= 2;
        }
        (first..token).map(|part| self.spelling(part)).collect()
    }

    pub fn mention(&self, token: usize) -> Option<Mention> {
        let found = self.mentions.binary_search_by_key(&self.start(token), |mention| mention.pos);
        found.ok().map(|index| self.mentions[index])
    }

    pub fn mentions_of(&self, declared: Pos) -> impl Iterator<Item = &Mention> {
        self.mentions.iter().filter(move |mention| mention.declared == declared)
    }

    /// The token that names the type in whose braces a token stands, or will stand.
    pub fn owner(&self, token: usize) -> Option<usize> {
        use BoxKind::*;
        let before = self.start(token.checked_sub(1)?);
        let has_braces = |declaration: &&Declaration| {
            matches!(declaration.kind, DeclarationKind::Box(Instance | Static | Interface | Record | Enum))
                && declaration.pos < before
        };
        let name = self.token_starting_at(self.declarations.iter().rfind(has_braces)?.pos)?;
        // Other brackets do not count, so that a stray one does not end the type.
        let mut depth = 0;
        for passed in &self.tokens[name..token] {
            match passed.kind {
                TokenKind::OpenBrace | TokenKind::OpenMap => depth += 1,
                TokenKind::CloseBrace if depth <= 1 => return None,
                TokenKind::CloseBrace => depth -= 1,
                _ => {}
            }
        }
        (depth > 0).then_some(name)
    }
}
