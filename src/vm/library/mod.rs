//! The built-in library. Its tables drive both dispatch and the suggestions in errors.
//!
//! A method gets its receiver as the first argument. To add one, add a row to its type's table.

mod collections;
pub(super) mod internal;
mod numbers;
pub(super) mod quick;
mod strings;
mod system;

use std::ops::RangeInclusive;

pub(super) use collections::{map_set, new_map};
pub(super) use strings::find;

use super::error::{Failure, Outcome, wrong_arity};
use super::machine::Machine;
use super::value::{Kind, Text, Val};
use super::world::State;

type Native = fn(&mut Machine<'_>, &[Val]) -> Outcome<Val>;

/// A function, method or constructor that is written in Rust.
pub(super) struct Builtin {
    /// Its name, and other spellings of it.
    pub names: &'static [&'static str],
    /// How many arguments it takes, without a receiver.
    arity: RangeInclusive<usize>,
    pub run: Native,
}

const fn builtin(names: &'static [&'static str], arity: RangeInclusive<usize>, run: Native) -> Builtin {
    Builtin { names, arity, run }
}

impl Builtin {
    pub fn takes(&self, arguments: usize) -> bool {
        self.arity.contains(&arguments)
    }

    pub fn check_arity(&self, name: &str, given: usize) -> Outcome<()> {
        match (*self.arity.start(), *self.arity.end()) {
            _ if self.takes(given) => Ok(()),
            (min, max) if min == max || max == usize::MAX => Err(Failure::script(wrong_arity(name, min, given))),
            (min, max) => Err(Failure::script(wrong_arity(name, format_args!("{min} to {max}"), given))),
        }
    }
}

/// A built-in type: the names that `is` knows it by, of which messages use the first, and its methods.
struct Type(Kind, &'static [&'static str], &'static [Builtin]);

static TYPES: &[Type] = &[
    Type(Kind::Null, &["VoidBox", "Void", "NullBox", "Null", "void", "null"], &[]),
    Type(Kind::Bool, &["BoolBox", "Bool", "Boolean", "bool"], &[]),
    Type(
        Kind::Int,
        &[
            "IntegerBox",
            "Integer",
            "Int",
            "int",
            "i8",
            "i16",
            "i32",
            "i64",
            "isize",
            "u8",
            "u16",
            "u32",
            "u64",
            "usize",
        ],
        numbers::NUMBER,
    ),
    Type(Kind::Float, &["FloatBox", "Float", "float", "f64"], numbers::NUMBER),
    Type(Kind::String, &["StringBox", "String", "string", "str"], strings::STRING),
    Type(Kind::Array, &["ArrayBox", "Array", "[]"], collections::ARRAY),
    Type(Kind::Map, &["MapBox", "Map", "%{}"], collections::MAP),
    Type(Kind::Function, &["FunctionBox", "Function"], &[]),
    Type(Kind::Weak, &["WeakRef"], WEAK),
    Type(Kind::File, &["FileBox"], system::FILE),
    Type(Kind::Console, &["ConsoleBox"], system::CONSOLE),
    Type(Kind::Math, &["MathBox"], numbers::MATH),
    Type(Kind::Path, &["PathBox"], system::PATH),
    Type(Kind::Time, &["TimeBox"], system::TIME),
    Type(Kind::Table, &["Table"], collections::TABLE),
    Type(Kind::Brand, &["Brand"], &[builtin(&["unwrap"], 1..=1, |_, args| Ok(args[1].clone()))]),
];

/// The built-in boxes without state, whose names stand for them.
const SERVICES: [Kind; 4] = [Kind::Console, Kind::Math, Kind::Path, Kind::Time];

/// The methods of every value.
static COMMON: &[Builtin] = &[
    builtin(&["toString", "to_string"], 0..=0, |vm, args| vm.text_of(&args[0])),
    builtin(&["is"], 1..=1, internal::is),
    builtin(&["as"], 1..=1, internal::cast),
];

static WEAK: &[Builtin] = &[
    builtin(&["weak_to_strong"], 0..=0, |_, args| Ok(target(&args[0]).unwrap_or_default())),
    builtin(&["is_alive", "isAlive"], 0..=0, |_, args| Ok(target(&args[0]).is_some().into())),
];

fn target(weak: &Val) -> Option<Val> {
    weak.upgrade().filter(|target| target.as_object().is_none_or(|object| object.state() != State::Dead))
}

/// What `new` can make. A box of a primitive is the primitive, or its zero if the argument is of another type.
static CONSTRUCTORS: &[Builtin] = &[
    builtin(&["ArrayBox"], 0..=0, |vm, _| Ok(vm.world.heap.array(Vec::new()))),
    builtin(&["MapBox"], 0..=0, new_map),
    builtin(&["StringBox"], 0..=1, |_, args| Ok(same_kind_or(args, "".into()))),
    builtin(&["IntegerBox"], 0..=1, |_, args| Ok(same_kind_or(args, 0_i64.into()))),
    builtin(&["FloatBox"], 0..=1, |_, args| Ok(same_kind_or(args, 0.0.into()))),
    builtin(&["BoolBox"], 0..=1, |_, args| Ok(same_kind_or(args, false.into()))),
    builtin(&["NullBox", "VoidBox"], 0..=0, |_, _| Ok(Val::NULL)),
    builtin(&["FileBox"], 0..=0, |vm, _| vm.reserve(2 * size_of::<Val>()).map(|()| Val::file())),
    builtin(&["ConsoleBox"], 0..=0, |_, _| Ok(Val::plain(Kind::Console, 0))),
    builtin(&["MathBox"], 0..=0, |_, _| Ok(Val::plain(Kind::Math, 0))),
    builtin(&["PathBox"], 0..=0, |_, _| Ok(Val::plain(Kind::Path, 0))),
    builtin(&["TimeBox"], 0..=0, |_, _| Ok(Val::plain(Kind::Time, 0))),
];

fn same_kind_or(args: &[Val], zero: Val) -> Val {
    args.first().filter(|arg| arg.kind() == zero.kind()).cloned().unwrap_or(zero)
}

fn type_of(kind: Kind) -> Option<&'static Type> {
    TYPES.iter().find(|entry| entry.0 == kind)
}

pub(super) fn type_names(kind: Kind) -> &'static [&'static str] {
    type_of(kind).map_or(&["Failure"], |entry| entry.1)
}

/// The set of kinds that a type's name stands for.
pub(super) fn kinds_named(name: &str) -> u32 {
    TYPES.iter().filter(|entry| entry.1.contains(&name)).map(|entry| entry.0.bit()).sum()
}

pub(crate) fn is_builtin_type(name: &str) -> bool {
    kinds_named(name) != 0
}

pub(super) fn methods(kind: Kind) -> impl Iterator<Item = &'static Builtin> {
    type_of(kind).into_iter().flat_map(|entry| entry.2).chain(COMMON)
}

pub(super) fn function(name: &str) -> Option<&'static Builtin> {
    system::FUNCTIONS.iter().find(|builtin| builtin.names.contains(&name))
}

pub(super) fn constructor(name: &str) -> Option<&'static Builtin> {
    CONSTRUCTORS.iter().find(|builtin| builtin.names.contains(&name))
}

/// The value of a built-in box's name.
pub(super) fn global(name: &str) -> Option<Val> {
    SERVICES.into_iter().find(|&kind| type_names(kind).contains(&name)).map(|kind| Val::plain(kind, 0))
}

/// The names of all built-in functions, dotted ones included.
pub(super) fn function_names<'a>() -> impl Iterator<Item = &'a str> {
    system::FUNCTIONS.iter().flat_map(|builtin| builtin.names).copied()
}

pub(super) fn constructor_names() -> impl Iterator<Item = &'static str> {
    CONSTRUCTORS.iter().flat_map(|builtin| builtin.names).copied()
}

/// The built-in functions that a program calls by a bare name.
pub(crate) fn builtin_functions() -> impl Iterator<Item = &'static str> {
    function_names().filter(|name| !name.contains('.'))
}

/// The built-in boxes whose names are values, as in `MathBox.sqrt(2.0)`.
pub(crate) fn builtin_boxes() -> impl Iterator<Item = &'static str> {
    SERVICES.into_iter().map(|kind| type_names(kind)[0])
}

impl Machine<'_> {
    fn int(&self, argument: &Val) -> Outcome<i64> {
        argument.as_int().ok_or_else(|| self.expected("an integer", argument))
    }

    fn text<'v>(&self, argument: &'v Val) -> Outcome<Text<'v>> {
        argument.as_text().ok_or_else(|| self.expected("a string", argument))
    }

    fn str<'v>(&self, argument: &'v Val) -> Outcome<&'v str> {
        self.text(argument).map(Text::as_str)
    }

    /// A new string, within the memory limit.
    pub(super) fn string(&mut self, text: &str) -> Outcome<Val> {
        self.reserve_string(text.len()).map(|()| text.into())
    }

    #[cold]
    fn expected(&self, what: &str, argument: &Val) -> Box<Failure> {
        Failure::script(format!("expected {what}, found {}", self.describe(argument)))
    }
}
