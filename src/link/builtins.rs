//! The one table of built-in functions, constructors and methods.
//!
//! A row is `Id [names] (arity) -> [result kinds] [effects] code;`. A method's arity leaves out its receiver, which
//! its code gets as the first argument. An empty list of kinds stands for any. Linking and code generation read
//! the signatures, and `runtime::library` expands the same table for the code.

use std::ops::RangeInclusive;

use bitflags::bitflags;

use super::kind::{Kind, Kinds};

macro_rules! builtin_table {
    ($expand:ident) => {
        $expand! {
            Function [] {
                Print ["print", "println", "env.console.log", "env.console.println", "nyash.console.log"]
                    (0..=1) -> [Null] [IO CALLS] console::print;
                Error ["error", "env.error", "env.console.error"] (1..=1) -> [Null] [IO CALLS] console::error;
                Warn ["env.console.warn"] (1..=1) -> [Null] [IO CALLS] console::warn;
                ReadLine ["env.console.readLine"] (0..=0) -> [String Null] [ENVIRONMENT IO] console::read_line;
                Exit ["exit", "env.exit"] (0..=1) -> [Null] [IO] process::exit;
                Panic ["panic"] (1..=1) -> [Null] [CALLS] process::panic;
                Assert ["assert"] (1..=2) -> [Null] [CALLS] assertions::assert;
                AssertEq ["assert_eq"] (2..=2) -> [Null] [CALLS] assertions::assert_eq;
                EnvGet ["env.get"] (1..=1) -> [String Null] [ENVIRONMENT] process::variable;
                EnvSet ["env.set"] (2..=2) -> [Null] [ENVIRONMENT CALLS] process::set_variable;
                EnvArgs ["env.args"] (0..=0) -> [Array] [] process::arguments;
                Now ["env.now_ms", "env.time.now_ms"] (0..=0) -> [Int] [CLOCK] process::now_ms;
                ReadFile ["env.file.read"] (1..=1) -> [String Null] [FILES IO] files::read_path;
                MirLog ["__mir__.log", "__mir__.mark"] (0..=usize::MAX) -> [Null] [] common::null;
            }
            Constructor [] {
                NewArray ["ArrayBox"] (0..=0) -> [Array] [] arrays::new;
                NewMap ["MapBox"] (0..=0) -> [Map] [] maps::new;
                NewString ["StringBox"] (0..=1) -> [String] [] common::new_string;
                NewInt ["IntegerBox"] (0..=1) -> [Int] [] common::new_integer;
                NewFloat ["FloatBox"] (0..=1) -> [Float] [] common::new_float;
                NewBool ["BoolBox"] (0..=1) -> [Bool] [] common::new_bool;
                NewNull ["NullBox", "VoidBox"] (0..=0) -> [Null] [] common::null;
                NewFile ["FileBox"] (0..=0) -> [File] [] files::new;
            }
            Method [String] {
                StringLength ["length", "len", "size"] (0..=0) -> [Int] [] strings::length;
                StringIsEmpty ["isEmpty"] (0..=0) -> [Bool] [] strings::is_empty;
                Substring ["substring", "substr"] (1..=2) -> [String] [] strings::substring;
                CharAt ["charAt"] (1..=1) -> [String] [] strings::char_at;
                StringIndexOf ["indexOf", "find"] (1..=2) -> [Int] [] strings::index_of;
                LastIndexOf ["lastIndexOf"] (1..=2) -> [Int] [] strings::last_index_of;
                StringContains ["contains"] (1..=1) -> [Bool] [] strings::contains;
                StartsWith ["startsWith"] (1..=1) -> [Bool] [] strings::starts_with;
                EndsWith ["endsWith"] (1..=1) -> [Bool] [] strings::ends_with;
                StringEquals ["equals"] (1..=1) -> [Bool] [] strings::equals;
                Concat ["concat"] (1..=1) -> [String] [CALLS] strings::concat;
                Replace ["replace"] (2..=2) -> [String] [] strings::replace;
                Split ["split"] (1..=1) -> [Array] [] strings::split;
                Trim ["trim"] (0..=0) -> [String] [] strings::trim;
                ToUpper ["toUpper", "toUpperCase"] (0..=0) -> [String] [] strings::to_upper;
                ToLower ["toLower", "toLowerCase"] (0..=0) -> [String] [] strings::to_lower;
                ParseInteger ["toInteger"] (0..=0) -> [Int Null] [] strings::to_integer;
                ParseFloat ["toFloat"] (0..=0) -> [Float Null] [] strings::to_float;
            }
            Method [Int Float] {
                ToInteger ["toInteger"] (0..=0) -> [Int] [] numbers::to_integer;
                ToFloat ["toFloat"] (0..=0) -> [Float] [] numbers::to_float;
            }
            Method [Array] {
                ArrayLength ["length", "len", "size"] (0..=0) -> [Int] [] arrays::length;
                ArrayIsEmpty ["isEmpty"] (0..=0) -> [Bool] [] arrays::is_empty;
                ArrayGet ["get", "[]"] (1..=1) -> [] [] arrays::get;
                ArraySet ["set", "[]="] (2..=2) -> [Null] [MUTATES] arrays::set;
                Push ["push"] (1..=1) -> [Null] [MUTATES] arrays::push;
                Insert ["insert"] (2..=2) -> [Null] [MUTATES] arrays::insert;
                Pop ["pop"] (0..=0) -> [] [MUTATES] arrays::pop;
                ArrayRemove ["remove"] (1..=1) -> [] [MUTATES] arrays::remove;
                ArrayClear ["clear"] (0..=0) -> [Null] [MUTATES] arrays::clear;
                Reverse ["reverse"] (0..=0) -> [Null] [MUTATES] arrays::reverse;
                Sort ["sort"] (0..=0) -> [Null] [MUTATES] arrays::sort;
                Slice ["slice"] (1..=2) -> [Array] [] arrays::slice;
                ArrayContains ["contains"] (1..=1) -> [Bool] [] arrays::contains;
                ArrayIndexOf ["indexOf"] (1..=1) -> [Int] [] arrays::index_of;
                Join ["join"] (1..=1) -> [String] [CALLS] arrays::join;
            }
            Method [Map] {
                MapSize ["size", "len", "length"] (0..=0) -> [Int] [] maps::size;
                MapIsEmpty ["isEmpty"] (0..=0) -> [Bool] [] maps::is_empty;
                MapGet ["get", "[]", "getField"] (1..=1) -> [] [CALLS] maps::get;
                MapHas ["has"] (1..=1) -> [Bool] [CALLS] maps::has;
                MapSet ["set", "[]=", "setField"] (2..=2) -> [Null] [MUTATES CALLS] maps::set;
                MapDelete ["delete", "remove"] (1..=1) -> [Null] [MUTATES CALLS] maps::delete;
                MapClear ["clear"] (0..=0) -> [Null] [MUTATES] maps::clear;
                Keys ["keys"] (0..=0) -> [Array] [] maps::keys;
                Values ["values"] (0..=0) -> [Array] [] maps::values;
            }
            Method [Table] {
                TableLength ["length", "len", "size"] (0..=0) -> [Int] [] common::table_length;
                TableGet ["get", "[]"] (1..=1) -> [Int] [] common::table_get;
            }
            Method [Brand] {
                Unwrap ["unwrap"] (1..=1) -> [] [] common::unwrap;
            }
            Method [Weak] {
                Upgrade ["weak_to_strong"] (0..=0) -> [] [SEES_DEATHS] common::upgrade;
                IsAlive ["is_alive", "isAlive"] (0..=0) -> [Bool] [SEES_DEATHS] common::is_alive;
            }
            Method [File] {
                FileOpen ["open"] (1..=2) -> [Int] [FILES IO] files::open;
                FileExists ["exists"] (1..=1) -> [Bool] [FILES IO] files::exists;
                FileRead ["read"] (0..=0) -> [String Null] [IO] files::read;
                FileReadBytes ["readBytes"] (0..=0) -> [Array Null] [IO] files::read_bytes;
                FileWrite ["write"] (1..=1) -> [Int] [IO CALLS] files::write;
                FileWriteBytes ["writeBytes"] (1..=1) -> [Int] [IO] files::write_bytes;
                FileClose ["close"] (0..=0) -> [Null] [IO] files::close;
                FileFini ["fini"] (0..=0) -> [Null] [IO] files::fini;
            }
            Method [Console] {
                ConsoleLog ["log", "println"] (1..=1) -> [Null] [IO CALLS] console::tagged_log;
                ConsoleWarn ["warn"] (1..=1) -> [Null] [IO CALLS] console::tagged_warn;
                ConsoleError ["error"] (1..=1) -> [Null] [IO CALLS] console::tagged_error;
                ConsoleClear ["clear"] (0..=0) -> [Null] [] common::null;
                ConsoleReadLine ["readLine"] (0..=0) -> [String Null] [ENVIRONMENT IO] console::read_line;
            }
            Method [Math] {
                Sqrt ["sqrt"] (1..=1) -> [Float] [] numbers::sqrt;
                Sin ["sin"] (1..=1) -> [Float] [] numbers::sin;
                Cos ["cos"] (1..=1) -> [Float] [] numbers::cos;
                Tan ["tan"] (1..=1) -> [Float] [] numbers::tan;
                Exp ["exp"] (1..=1) -> [Float] [] numbers::exp;
                Log ["log"] (1..=1) -> [Float] [] numbers::log;
                Pow ["pow"] (2..=2) -> [Float] [] numbers::pow;
                Floor ["floor"] (1..=1) -> [Int] [] numbers::floor;
                Ceil ["ceil"] (1..=1) -> [Int] [] numbers::ceil;
                Round ["round"] (1..=1) -> [Int] [] numbers::round;
                Abs ["abs"] (1..=1) -> [Int Float] [] numbers::abs;
                Min ["min"] (2..=2) -> [Int Float] [] numbers::min;
                Max ["max"] (2..=2) -> [Int Float] [] numbers::max;
                Pi ["pi", "getPi"] (0..=0) -> [Float] [] numbers::pi;
            }
            Method [Path] {
                PathJoin ["join"] (2..=2) -> [String] [] paths::join;
                Dirname ["dirname"] (1..=1) -> [String] [] paths::dirname;
                Basename ["basename"] (1..=1) -> [String] [] paths::basename;
                Extname ["extname"] (1..=1) -> [String] [] paths::extname;
                IsAbsolute ["isAbs"] (1..=1) -> [Bool] [] paths::is_absolute;
                Normalize ["normalize"] (1..=1) -> [String] [] paths::normalize;
            }
            Method [Time] {
                TimeNow ["now_ms", "now"] (0..=0) -> [Int] [CLOCK] process::now_ms;
            }
            Method [] {
                ToString ["toString", "to_string"] (0..=0) -> [String] [CALLS] common::to_string;
                Is ["is"] (1..=1) -> [Bool] [] common::is;
                As ["as"] (1..=1) -> [] [] common::cast;
            }
        }
    };
}
pub(crate) use builtin_table;

bitflags! {
    /// What a built-in may do besides reading its arguments, allocating and failing.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Effects: u8 {
        /// Changes its receiver.
        const MUTATES = 1;
        /// Runs the program's code, such as a box's `toString`.
        const CALLS = 1 << 1;
        /// Acts outside the VM: on the output, on a file, or by ending the run.
        const IO = 1 << 2;
        /// Reads the clock.
        const CLOCK = 1 << 3;
        /// Needs the grant of files.
        const FILES = 1 << 4;
        /// Needs the grant of the environment.
        const ENVIRONMENT = 1 << 5;
        /// Can tell whether a value has been freed.
        const SEES_DEATHS = 1 << 6;
    }
}

/// How a built-in is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Function,
    Constructor,
    Method,
}

pub(crate) struct Signature {
    form: Form,
    receivers: Kinds,
    /// Its name, and other spellings of it.
    pub names: &'static [&'static str],
    pub arity: RangeInclusive<usize>,
    pub result: Kinds,
    pub effects: Effects,
}

const fn listed_or_any(kinds: &[Kind]) -> Kinds {
    if kinds.is_empty() { Kinds::ANY } else { Kinds::of(kinds) }
}

macro_rules! kinds {
    ([$($kind:ident)*]) => { listed_or_any(&[$(Kind::$kind),*]) };
}

macro_rules! signatures {
    ($($form:ident $receivers:tt {
        $($id:ident $names:tt ($arity:expr) -> $result:tt [$($effect:ident)*] $code:path;)*
    })*) => {
        /// A function, constructor or method of the library.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Builtin {
            $($($id,)*)*
        }

        /// In the order of the ids.
        static SIGNATURES: &[(Builtin, Signature)] = &[$($((Builtin::$id, Signature {
            form: Form::$form,
            receivers: kinds!($receivers),
            names: &$names,
            arity: $arity,
            result: kinds!($result),
            effects: Effects::empty()$(.union(Effects::$effect))*,
        }),)*)*];
    };
}
builtin_table!(signatures);

impl Builtin {
    #[inline]
    pub fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize].1
    }

    /// The inverse of `as`.
    #[inline]
    pub fn numbered(number: u16) -> Self {
        SIGNATURES[usize::from(number)].0
    }

    pub fn name(self) -> &'static str {
        self.signature().names[0]
    }

    pub fn is_named(self, name: &str) -> bool {
        self.signature().names.contains(&name)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        SIGNATURES.iter().map(|&(builtin, _)| builtin)
    }

    /// The functions, those of `env` and the like under their dotted names.
    pub fn functions() -> impl Iterator<Item = Self> {
        Self::all().filter(|builtin| builtin.signature().form == Form::Function)
    }

    pub fn constructors() -> impl Iterator<Item = Self> {
        Self::all().filter(|builtin| builtin.signature().form == Form::Constructor)
    }

    pub fn methods(kind: Kind) -> impl Iterator<Item = Self> {
        Self::all().filter(move |builtin| builtin.is_method_of(kind))
    }

    pub fn is_method_of(self, kind: Kind) -> bool {
        self.signature().form == Form::Method && self.signature().receivers.contains(kind)
    }

    /// Every spelling of these built-ins.
    pub fn names<'a>(builtins: impl Iterator<Item = Self>) -> impl Iterator<Item = &'a str> {
        builtins.flat_map(|builtin| builtin.signature().names).copied()
    }
}
