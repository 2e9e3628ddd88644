//! The kinds of tokens.

use crate::base::{Pos, Symbol};

macro_rules! token_kinds {
    ($($kind:ident = $description:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(super) enum Kind { $($kind),* }

        impl Kind {
            pub const COUNT: usize = [$(Self::$kind),*].len();

            /// The token as an error message names it.
            pub fn describe(self) -> &'static str {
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
    #[inline]
    pub fn of_word(word: Symbol) -> Self {
        KEYWORDS[word.index().min(KEYWORDS.len() - 1)]
    }

    /// Whether it is a name or a reserved word.
    pub fn is_word(self) -> bool {
        self <= Self::Name
    }

    /// Whether it starts an operand when it follows a contextual keyword.
    pub fn starts_operand(self) -> bool {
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

    pub fn is_closer(self) -> bool {
        matches!(self, Self::CloseParen | Self::CloseBracket | Self::CloseBrace)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    /// Whether a line break stands between it and the token before.
    pub starts_line: bool,
    pub pos: Pos,
    /// The text of a word.
    pub word: Symbol,
    /// The value of a number or a string.
    pub value: crate::base::Constant,
}

impl Token {
    /// Whether it is this contextual keyword.
    pub fn is(&self, word: Symbol) -> bool {
        self.kind == Kind::Name && self.word == word
    }

    /// Whether it is of this kind and on the line of the token before.
    pub fn continues_with(&self, kind: Kind) -> bool {
        self.kind == kind && !self.starts_line
    }
}
