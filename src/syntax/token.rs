//! Tokens and their kinds.

use std::ops::Range;

use super::precedence::Precedence;
use crate::base::{Constant, Pos, Symbol, known};

macro_rules! token_kinds {
    ($($kind:ident = $description:literal),* $(,)?) => {
        /// What a token is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Kind { $(#[doc = $description] $kind),* }

        impl Kind {
            pub(super) const COUNT: usize = [$(Self::$kind),*].len();

            /// The token as an error message names it.
            pub(super) fn describe(self) -> &'static str {
                match self { $(Self::$kind => $description),* }
            }
        }
    };
}

token_kinds! {
    // Words, up to `Name`.
    Break = "`break`", Continue = "`continue`", Else = "`else`", False = "`false`", If = "`if`",
    Local = "`local`", Loop = "`loop`", Match = "`match`", Me = "`me`", New = "`new`", Null = "`null`",
    Return = "`return`", True = "`true`", Using = "`using`", And = "`and`", Or = "`or`", Not = "`not`",
    Name = "a name",
    Number = "a number", String = "a string",
    OpenParen = "`(`", CloseParen = "`)`", OpenBracket = "`[`", CloseBracket = "`]`",
    OpenBrace = "`{`", CloseBrace = "`}`", OpenMap = "`%{`",
    Comma = "`,`", Semicolon = "`;`", Colon = "`:`", Path = "`::`", At = "`@`", Arrow = "`=>`",
    Dot = "`.`", SafeDot = "`?.`", DotDot = "`..`",
    Assign = "`=`", PlusAssign = "`+=`", MinusAssign = "`-=`", StarAssign = "`*=`", SlashAssign = "`/=`",
    Bang = "`!`", Tilde = "`~`",
    Plus = "`+`", Minus = "`-`", Star = "`*`", Slash = "`/`", Percent = "`%`",
    Shl = "`<<`", Shr = "`>>`", Amp = "`&`", Caret = "`^`", Bar = "`|`",
    Eq = "`==`", Ne = "`!=`", Lt = "`<`", Le = "`<=`", Gt = "`>`", Ge = "`>=`",
    AmpAmp = "`&&`", BarBar = "`||`", Coalesce = "`??`", Question = "`?`", Pipe = "`|>`",
    Error = "a malformed token", End = "the end of the file",
}

/// The kind of each reserved word, in the order of their symbols, then the kind of any other word.
const KEYWORDS: [Kind; 21] = {
    use Kind::*;
    [
        And, Break, Continue, Else, False, If, Local, Loop, Match, Me, New, Not, Null, Or, Return, Me, True, Using,
        Null, Loop, Name,
    ]
};

impl Kind {
    fn of_word(word: Symbol) -> Self {
        KEYWORDS[word.index().min(KEYWORDS.len() - 1)]
    }

    /// Whether it is a name or a reserved word.
    pub fn is_word(self) -> bool {
        self <= Self::Name
    }

    /// Whether it starts an operand when it follows a contextual keyword.
    pub(super) fn starts_operand(self) -> bool {
        use Kind::*;
        matches!(self, Name | Me | Number | String | True | False | Null | New | Match | Not | Bang | Tilde | OpenParen)
    }

    /// The bracket that closes this one.
    pub fn closer(self) -> Option<Self> {
        match self {
            Self::OpenParen => Some(Self::CloseParen),
            Self::OpenBracket => Some(Self::CloseBracket),
            Self::OpenBrace | Self::OpenMap => Some(Self::CloseBrace),
            _ => None,
        }
    }

    /// How many brackets are open after this token, if `depth` are before it.
    pub fn depth_after(self, depth: usize) -> usize {
        (depth + usize::from(self.closer().is_some())).saturating_sub(self.is_closer().into())
    }

    /// Whether it closes a bracket.
    pub fn is_closer(self) -> bool {
        matches!(self, Self::CloseParen | Self::CloseBracket | Self::CloseBrace)
    }
}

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
