//! The kinds of tokens.

use crate::base::Symbol;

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
    pub(super) fn of_word(word: Symbol) -> Self {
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
