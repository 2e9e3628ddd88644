//! The kinds of program, and the grammars that they are made from.

use std::fmt;

use clap::ValueEnum;

use super::grammar::Grammar;

/// A kind of generated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Profile {
    /// Loops, branches, scanners and calls over integers and strings
    Mixed,
    /// Loops of the patterns P1 (simple), P2 (break), P3 (if-sum) and P4 (continue)
    Loops,
    /// Character scanners of every promotable shape, and near misses
    Scanners,
    /// Deeply nested blocks and parentheses
    Nesting,
    /// Loops that carry dozens of variables
    Carriers,
    /// Many small functions
    Functions,
    /// Mixed code that is mostly comments
    Comments,
    /// Mixed code in many files, with manifests
    Modules,
    /// The whole language, for differential fuzzing
    Language,
}

/// Another language that a program can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Twin {
    /// Lua 5.4 or LuaJIT.
    Lua,
    /// C99.
    C,
}

impl Profile {
    /// Every profile.
    pub fn all() -> &'static [Self] {
        Self::value_variants()
    }

    /// Whether the profile keeps to what Lua and C can say too.
    pub fn has_twins(self) -> bool {
        matches!(self, Self::Mixed | Self::Loops | Self::Nesting | Self::Carriers | Self::Functions)
    }

    pub(super) fn depth(self) -> u32 {
        if self == Self::Nesting { 40 } else { 4 }
    }

    /// The spellings of a language, then the mixed rules, then what this profile changes in them.
    pub(super) fn grammar(self, twin: Option<Twin>) -> Grammar {
        let spellings = match twin {
            None => include_str!("grammars/in_hakorune.txt"),
            Some(Twin::Lua) => include_str!("grammars/in_lua.txt"),
            Some(Twin::C) => include_str!("grammars/in_c.txt"),
        };
        let changes = match self {
            Self::Mixed => "",
            Self::Loops => include_str!("grammars/loops.txt"),
            Self::Scanners => include_str!("grammars/scanners.txt"),
            Self::Nesting => include_str!("grammars/nesting.txt"),
            Self::Carriers => include_str!("grammars/carriers.txt"),
            Self::Functions => include_str!("grammars/functions.txt"),
            Self::Comments => include_str!("grammars/comments.txt"),
            Self::Modules => include_str!("grammars/modules.txt"),
            Self::Language => include_str!("grammars/language.txt"),
        };
        Grammar::parse(&[spellings, include_str!("grammars/mixed.txt"), changes])
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
