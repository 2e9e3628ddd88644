//! Interned text: names, string literals and the digits of wide numbers.

use std::hash::Hasher;
use std::ops::{Index, Range};
use std::sync::LazyLock;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

/// A piece of text in an [`Interner`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub(crate) u32);

impl Symbol {
    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }
}

macro_rules! known_symbols {
    ($($name:ident = $text:literal),* $(,)?) => {
        /// The symbols that every interner starts with.
        #[allow(dead_code, reason = "keywords are reached through their index")]
        pub(crate) mod known {
            use super::Symbol;

            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Order { $($name),* }

            $(pub const $name: Symbol = Symbol(Order::$name as u32);)*
            pub(super) const TEXTS: &[&str] = &[$($text),*];
        }
    };
}

known_symbols! {
    // Reserved words, in the order of `syntax::kind::KEYWORDS`.
    AND = "and", BREAK = "break", CONTINUE = "continue", ELSE = "else", FALSE = "false", IF = "if",
    LOCAL = "local", LOOP = "loop", MATCH = "match", ME = "me", NEW = "new", NOT = "not", NULL = "null",
    OR = "or", RETURN = "return", THIS = "this", TRUE = "true", USING = "using", VOID = "void", WHILE = "while",
    // Words that may start a special statement or expression. The parser looks closer at those up to `WEAK`.
    AWAIT = "await", BOX = "box", CATCH = "catch", CHECK = "check", CLASS = "class", CLEANUP = "cleanup", CONST = "const",
    DEF = "def", ELIF = "elif", ELSEIF = "elseif", ELSIF = "elsif", EXTERNCALL = "externcall", FINI = "fini",
    FN = "fn", FOR = "for", FROM = "from", FUNC = "func", FUNCTION = "function", GLOBAL = "global", GUARD = "guard",
    IMPORT = "import", INCLUDE = "include", LET = "let", NOWAIT = "nowait", OUTBOX = "outbox", STATIC = "static",
    STRUCT = "struct", THROW = "throw", TRY = "try", VAR = "var", WEAK = "weak",
    // Words with a meaning in some positions only.
    AS = "as", BIRTH = "birth", BIRTH_ONCE = "birth_once", BRAND = "brand", BY = "by",
    DELEGATE = "delegate", ENSURES = "ensures", ENUM = "enum", EXPOSES = "exposes", EXTENDS = "extends",
    FINALLY = "finally", FLOW = "flow", GET = "get", IN = "in", INIT = "init", INTERFACE = "interface",
    INVARIANT = "invariant", IS = "is", METHOD = "method", ONCE = "once", OVERRIDE = "override",
    PRIVATE = "private", PUBLIC = "public", RAW = "r", RECORD = "record", REQUIRES = "requires", RUNE = "rune",
    TRANSITION = "transition", TYPE = "type", USES = "uses", WILDCARD = "_", WITH = "with",
    // Names that later stages look for.
    ARRAY_PATTERN = "[..]", GET_INDEX = "[]", SET = "set", SET_INDEX = "[]=", HAS = "has", MAP_PATTERN = "{..}", SLICE = "slice",
    TO_STRING = "toString", TO_STRING_ALIAS = "to_string",
    EMPTY = "", ENV = "env", HOSTBRIDGE = "hostbridge", INDEX_OF = "indexOf", LENGTH = "length",
    MAIN = "main", MAIN_BOX = "Main", MIR = "__mir__", SOME = "Option::Some", SUBSTRING = "substring",
}

/// Gives equal texts equal [`Symbol`]s. Index it with a symbol to get the text back.
#[derive(Clone)]
pub struct Interner {
    text: String,
    /// Symbol `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    /// Each symbol with half of its hash, so that growing never reads the text.
    table: HashTable<(Symbol, u32)>,
}

impl Default for Interner {
    fn default() -> Self {
        // A copy takes a small part of the time that hashing the known symbols does.
        static KNOWN: LazyLock<Interner> = LazyLock::new(|| {
            let mut interner =
                Interner { text: String::with_capacity(1024), bounds: vec![0], table: HashTable::with_capacity(200) };
            interner.reset();
            interner
        });
        KNOWN.clone()
    }
}

impl Interner {
    pub(crate) fn without_known_symbols() -> Self {
        Self { text: String::new(), bounds: vec![0], table: HashTable::new() }
    }

    /// Forgets all but the known symbols, and keeps the capacity.
    pub(crate) fn reset(&mut self) {
        if self.len() == known::TEXTS.len() {
            return;
        }
        self.text.clear();
        self.bounds.clear();
        self.bounds.push(0);
        self.table.clear();
        for text in known::TEXTS {
            self.intern(text);
        }
    }

    /// Makes room for this many more symbols.
    pub(crate) fn reserve(&mut self, symbols: usize) {
        self.text.reserve(16 * symbols);
        self.bounds.reserve(symbols);
        self.table.reserve(symbols, |&(_, hash)| widen(hash));
    }

    pub(crate) fn intern(&mut self, text: &str) -> Symbol {
        let hash = short_hash(text);
        self.find(text, hash).unwrap_or_else(|| self.insert(text, hash))
    }

    #[inline(always)]
    fn find(&self, text: &str, hash: u32) -> Option<Symbol> {
        let same = |&(symbol, other): &(Symbol, u32)| {
            other == hash && self.text.as_bytes()[range(&self.bounds, symbol)] == *text.as_bytes()
        };
        self.table.find(widen(hash), same).map(|&(symbol, _)| symbol)
    }

    #[inline(never)]
    fn insert(&mut self, text: &str, hash: u32) -> Symbol {
        let symbol = Symbol(self.len() as u32);
        self.text.push_str(text);
        self.bounds.push(self.text.len() as u32);
        self.table.insert_unique(widen(hash), (symbol, hash), |&(_, hash)| widen(hash));
        symbol
    }

    /// The symbol of `text`, if it has one.
    pub fn get(&self, text: &str) -> Option<Symbol> {
        self.find(text, short_hash(text))
    }

    pub(crate) fn len(&self) -> usize {
        self.bounds.len() - 1
    }
}

impl Index<Symbol> for Interner {
    type Output = str;

    #[inline]
    fn index(&self, symbol: Symbol) -> &str {
        &self.text[range(&self.bounds, symbol)]
    }
}

fn range(bounds: &[u32], symbol: Symbol) -> Range<usize> {
    bounds[symbol.index()] as usize..bounds[symbol.index() + 1] as usize
}

#[inline(always)]
fn short_hash(text: &str) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish() as u32
}

/// The table takes its bucket from the low bits of a hash and its tag from the high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
