//! Tokens, as the lexer hands them to the parser.

use std::ops::Range;

use super::kind::Kind;
use super::precedence::Precedence;
use crate::base::{Constant, Pos, Symbol, known};

/// What a token is, wherever it stands.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Meaning {
    kind: Kind,
    precedence: Precedence,
    /// The bits of a word's symbol or of a literal's value.
    payload: u32,
}

impl Meaning {
    /// A name or a reserved word.
    pub fn word(word: Symbol) -> Self {
        match Kind::of_word(word) {
            Kind::Name => Self::name(word),
            reserved => Self { payload: word.0, ..reserved.into() },
        }
    }

    /// A name, even if it is spelled like a reserved word.
    pub fn name(name: Symbol) -> Self {
        Self { kind: Kind::Name, precedence: Precedence::of_name(name), payload: name.0 }
    }

    pub fn literal(kind: Kind, value: Constant) -> Self {
        Self { kind, precedence: Precedence::None, payload: value.0 }
    }
}

impl From<Kind> for Meaning {
    fn from(kind: Kind) -> Self {
        Self { kind, precedence: Precedence::of(kind), payload: known::EMPTY.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub(super) struct Token {
    pub kind: Kind,
    pub precedence: Precedence,
    /// Whether a line break stands between it and the token before.
    pub starts_line: bool,
    pub pos: Pos,
    /// The offset after its last byte.
    pub end: u32,
    payload: u32,
}

const _: () = assert!(size_of::<Token>() == 16);

impl Token {
    /// Fills a place that holds no token. It is all zeros, so that this is quick.
    pub const BLANK: Self =
        Self { kind: Kind::Break, precedence: Precedence::None, starts_line: false, pos: Pos(0), end: 0, payload: 0 };

    #[inline(always)]
    pub fn new(Meaning { kind, precedence, payload }: Meaning, range: Range<usize>, starts_line: bool) -> Self {
        Self { kind, precedence, starts_line, pos: Pos(range.start as u32), end: range.end as u32, payload }
    }

    pub fn meaning(&self) -> Meaning {
        Meaning { kind: self.kind, precedence: self.precedence, payload: self.payload }
    }

    pub fn range(&self) -> Range<usize> {
        self.pos.offset()..self.end as usize
    }

    /// The text of a word. That of a literal is no symbol.
    pub fn word(&self) -> Symbol {
        Symbol(self.payload)
    }

    /// The value of a number or a string.
    pub fn value(&self) -> Constant {
        Constant(self.payload)
    }

    /// Whether it is this contextual keyword.
    pub fn is(&self, word: Symbol) -> bool {
        self.kind == Kind::Name && self.word() == word
    }

    /// Whether it is of this kind and on the line of the token before.
    pub fn continues_with(&self, kind: Kind) -> bool {
        self.kind == kind && !self.starts_line
    }
}
