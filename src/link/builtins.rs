//! The one table of built-in functions, constructors and methods.
//!
//! A row is `Id [names] (arity) -> [result kinds] [effects] code;`. A method's arity leaves out its receiver, which
//! its code gets as the first argument. An empty list of kinds stands for any. Linking and code generation read
//! the signatures, and `runtime::library` expands the same table for the code.
//!
//! The comment above a row is its line in `docs/library.md`: the parameters, a `*` if Hakorune has no such built-in,
//! and the meaning.

#[cfg(test)]
mod manual;
mod reference;

use std::ops::RangeInclusive;

use bitflags::bitflags;
pub use reference::LibraryEntry;

use super::kind::{Kind, Kinds};
use crate::base::wrong_arity;

macro_rules! builtin_table {
    ($expand:ident) => {
        $expand! {
            Function [] {
                /// (value?) Writes a line to the output.
                Print ["print", "println", "env.console.log", "env.console.println", "nyash.console.log"]
                    (0..=1) -> [Null] [IO CALLS] console::print;
                /// (value) Writes a line to the errors, after `[error]`.
                Error ["error", "env.error", "env.console.error"] (1..=1) -> [Null] [IO CALLS] console::error;
                /// (value) Writes a line to the errors, after `[warn]`.
                Warn ["env.console.warn"] (1..=1) -> [Null] [IO CALLS] console::warn;
                /// () The next line of the input, or `null` at its end.
                ReadLine ["env.console.readLine"] (0..=0) -> [String Null] [ENVIRONMENT IO] console::read_line;
                /// (code?) Ends the program at once.
                Exit ["exit", "env.exit"] (0..=1) -> [Null] [IO] process::exit;
                /// (message) Raises a runtime error.
                Panic ["panic"] (1..=1) -> [Null] [CALLS] process::panic;
                /// (condition, message?)* Fails unless the condition holds.
                Assert ["assert"] (1..=2) -> [Null] [CALLS] assertions::assert;
                /// (left, right)* Fails unless the two have equal contents.
                AssertEq ["assert_eq"] (2..=2) -> [Null] [CALLS] assertions::assert_eq;
                /// (value)* Its whole structure, in which `1`, `1.0` and `"1"` differ.
                Inspect ["inspect"] (1..=1) -> [String] [IO] inspection::inspect;
                /// (name) An environment variable, or `null`.
                EnvGet ["env.get"] (1..=1) -> [String Null] [ENVIRONMENT] process::variable;
                /// (name, value) Sets one for this program only; `null` unsets it.
                EnvSet ["env.set"] (2..=2) -> [Null] [ENVIRONMENT CALLS] process::set_variable;
                /// () The program's arguments.
                EnvArgs ["env.args"] (0..=0) -> [Array] [] process::arguments;
                /// () The milliseconds since 1970.
                Now ["env.now_ms", "env.time.now_ms"] (0..=0) -> [Int] [CLOCK] time::now;
                /// (path) A file's text, or `null` if it cannot be opened.
                ReadFile ["env.file.read"] (1..=1) -> [String Null] [FILES IO] files::read_path;
                /// (values…) Does nothing.
                MirLog ["__mir__.log", "__mir__.mark"] (0..=usize::MAX) -> [Null] [] common::null;
            }
            Constructor [] {
                /// (size?, element?) An array. Its size and its element (`null`) are hakoc's own.
                NewArray ["ArrayBox"] (0..=2) -> [Array] [] arrays::new;
                /// () An empty map.
                NewMap ["MapBox"] (0..=0) -> [Map] [] maps::new;
                /// (text?) The string itself, or `""`.
                NewString ["StringBox"] (0..=1) -> [String] [] common::new_string;
                /// (integer?) The integer itself, or 0.
                NewInt ["IntegerBox"] (0..=1) -> [Int] [] common::new_integer;
                /// (number?) The number as a float, or 0.0.
                NewFloat ["FloatBox"] (0..=1) -> [Float] [] common::new_float;
                /// (truth?) The boolean itself, or `false`.
                NewBool ["BoolBox"] (0..=1) -> [Bool] [] common::new_bool;
                /// () `null`.
                NewNull ["NullBox", "VoidBox"] (0..=0) -> [Null] [] common::null;
                /// (path?) A box that works on the file at the path, or that waits for `open`.
                NewFile ["FileBox"] (0..=1) -> [File] [] files::new;
                /// (contents?) A JSON document, `{}` by default: of a text, which must be well-formed, or of a copy of any other value.
                NewJson ["JSONBox", "JsonDocBox"] (0..=1) -> [Json] [] json::new;
                /// () An empty TOML document.
                NewToml ["TOMLBox"] (0..=0) -> [Toml] [] toml::new;
                /// (pattern?) A regular expression. A malformed one is an error.
                NewRegex ["RegexBox"] (0..=1) -> [Regex] [] regex::new;
                /// () An empty buffer of bytes.
                NewBuffer ["BufferBox"] (0..=0) -> [Buffer] [] buffers::new;
                /// () A generator with a fresh seed. It is not for secrets.
                NewRandom ["RandomBox"] (0..=0) -> [Random] [CLOCK] random::new;
                /// () A `TimeBox` with a timer of its own, which starts now.
                NewTimer ["TimerBox"] (0..=0) -> [Time] [CLOCK] timers::new;
            }
            Method [String] {
                /// () The number of code points.
                StringLength ["length", "len", "size"] (0..=0) -> [Int] [] strings::length;
                /// () Whether it is `""`.
                StringIsEmpty ["isEmpty"] (0..=0) -> [Bool] [] strings::is_empty;
                /// (from, to?) The part between two positions.
                Substring ["substring", "substr"] (1..=2) -> [String] [] strings::substring;
                /// (position) One character, or `""`.
                CharAt ["charAt"] (1..=1) -> [String] [] strings::char_at;
                /// (position)* A character's code point, or `null`.
                CodePointAt ["codePointAt"] (1..=1) -> [Int Null] [] strings::code_point_at;
                /// (text, from?) The first position of the text, or -1.
                StringIndexOf ["indexOf", "find"] (1..=2) -> [Int] [] strings::index_of;
                /// (text, from?) The last position of the text, or -1.
                LastIndexOf ["lastIndexOf"] (1..=2) -> [Int] [] strings::last_index_of;
                /// (text) Whether the text is in it.
                StringContains ["contains"] (1..=1) -> [Bool] [] strings::contains;
                /// (text) Whether it starts with the text.
                StartsWith ["startsWith"] (1..=1) -> [Bool] [] strings::starts_with;
                /// (text) Whether it ends with the text.
                EndsWith ["endsWith"] (1..=1) -> [Bool] [] strings::ends_with;
                /// (value) The same as `+`.
                Concat ["concat"] (1..=1) -> [String] [CALLS] strings::concat;
                /// (text, replacement) A copy with every occurrence replaced.
                Replace ["replace"] (2..=2) -> [String] [] strings::replace;
                /// (separator) The parts between separators; with `""`, the characters.
                Split ["split"] (1..=1) -> [Array] [] strings::split;
                /// () A copy without white space at its ends.
                Trim ["trim"] (0..=0) -> [String] [] strings::trim;
                /// () A copy in upper case.
                ToUpper ["toUpper", "toUpperCase"] (0..=0) -> [String] [] strings::to_upper;
                /// () A copy in lower case.
                ToLower ["toLower", "toLowerCase"] (0..=0) -> [String] [] strings::to_lower;
                /// (times)* That many copies, joined.
                Repeat ["repeat"] (1..=1) -> [String] [] strings::repeat;
                /// (width, filler?)* A copy of at least that length, after spaces or the filler.
                PadStart ["padStart"] (1..=2) -> [String] [] strings::pad_start;
                /// (width, filler?)* The same, with the padding at the end.
                PadEnd ["padEnd"] (1..=2) -> [String] [] strings::pad_end;
                /// () The integer that it spells, or `null`.
                ParseInteger ["toInteger"] (0..=0) -> [Int Null] [] strings::to_integer;
                /// () The finite number that it spells, or `null`.
                ParseFloat ["toFloat"] (0..=0) -> [Float Null] [] strings::to_float;
            }
            Method [Int Float] {
                /// () The integer towards zero.
                ToInteger ["toInteger"] (0..=0) -> [Int] [] numbers::to_integer;
                /// () The nearest float.
                ToFloat ["toFloat"] (0..=0) -> [Float] [] numbers::to_float;
                /// () The integer at or below it.
                NumberFloor ["floor"] (0..=0) -> [Int] [] numbers::own_floor;
                /// () The integer at or above it.
                NumberCeil ["ceil"] (0..=0) -> [Int] [] numbers::own_ceil;
                /// (decimals?) The nearest integer, or the nearest number with so many decimals.
                NumberRound ["round"] (0..=1) -> [Int Float] [] numbers::own_round;
                /// (decimals)* Its text with exactly so many decimals, as C's `%.2f` rounds.
                ToFixed ["toFixed"] (1..=1) -> [String] [] numbers::to_fixed;
            }
            Method [Int] {
                /// (integer) The same as `+`.
                IntAdd ["add"] (1..=1) -> [Int] [] numbers::add;
                /// (integer) The same as `*`.
                IntMultiply ["multiply"] (1..=1) -> [Int] [] numbers::multiply;
                /// () Whether 2 divides it.
                IsEven ["isEven"] (0..=0) -> [Bool] [] numbers::is_even;
                /// ()* The character of this code point. Any other number is an error.
                ToChar ["toChar"] (0..=0) -> [String] [] strings::from_code_point;
            }
            Method [Bool] {
                /// () The opposite.
                BoolNot ["not"] (0..=0) -> [Bool] [] common::not;
            }
            Method [Array] {
                /// () The number of elements.
                ArrayLength ["length", "len", "size"] (0..=0) -> [Int] [] arrays::length;
                /// () Whether it has no element.
                ArrayIsEmpty ["isEmpty"] (0..=0) -> [Bool] [] arrays::is_empty;
                /// (index) An element, or `null`.
                ArrayGet ["get", "[]"] (1..=1) -> [] [] arrays::get;
                /// (index, value) Replaces an element, or appends at the length.
                ArraySet ["set", "[]="] (2..=2) -> [Null] [MUTATES] arrays::set;
                /// (value) Appends.
                Push ["push"] (1..=1) -> [Null] [MUTATES] arrays::push;
                /// (index, value) Inserts before the index.
                Insert ["insert"] (2..=2) -> [Null] [MUTATES] arrays::insert;
                /// () Takes the last element out, or gives `null`.
                Pop ["pop"] (0..=0) -> [] [MUTATES] arrays::pop;
                /// (index) Takes an element out, or gives `null`.
                ArrayRemove ["remove"] (1..=1) -> [] [MUTATES] arrays::remove;
                /// () Removes all elements.
                ArrayClear ["clear"] (0..=0) -> [Null] [MUTATES] arrays::clear;
                /// () Reverses it in place.
                Reverse ["reverse"] (0..=0) -> [Null] [MUTATES] arrays::reverse;
                /// (order?) Sorts it in place. The function `order` is hakoc's own.
                Sort ["sort"] (0..=1) -> [Null] [MUTATES CALLS] sorting::sort;
                /// (from, to?) A new array of the elements between two indexes.
                Slice ["slice"] (1..=2) -> [Array] [] arrays::slice;
                /// (value) Whether an element is `==` to the value.
                ArrayContains ["contains"] (1..=1) -> [Bool] [] arrays::contains;
                /// (value) The index of the first such element, or -1.
                ArrayIndexOf ["indexOf"] (1..=1) -> [Int] [] arrays::index_of;
                /// (separator) The texts of the elements, with the separator between them.
                Join ["join"] (1..=1) -> [String] [CALLS] arrays::join;
            }
            Method [Map] {
                /// () The number of keys.
                MapSize ["size", "len", "length"] (0..=0) -> [Int] [] maps::size;
                /// () Whether it has no key.
                MapIsEmpty ["isEmpty"] (0..=0) -> [Bool] [] maps::is_empty;
                /// (key) The key's value, or `null`; also `m.key`.
                MapGet ["get", "[]", "getField"] (1..=1) -> [] [CALLS] maps::get;
                /// (key) Whether it has the key.
                MapHas ["has"] (1..=1) -> [Bool] [CALLS] maps::has;
                /// (key, value) Gives the key a value; also `m.key = value`.
                MapSet ["set", "[]=", "setField"] (2..=2) -> [Null] [MUTATES CALLS] maps::set;
                /// (key) Removes the key.
                MapDelete ["delete", "remove"] (1..=1) -> [Null] [MUTATES CALLS] maps::delete;
                /// () Removes all keys.
                MapClear ["clear"] (0..=0) -> [Null] [MUTATES] maps::clear;
                /// () The keys, sorted as text.
                Keys ["keys"] (0..=0) -> [Array] [] maps::keys;
                /// () The values, in the order of the keys.
                Values ["values"] (0..=0) -> [Array] [] maps::values;
            }
            Method [Table] {
                /// () The number of entries of a `static const` table.
                TableLength ["length", "len", "size"] (0..=0) -> [Int] [] common::table_length;
                /// (index) An entry. An index out of range is an error.
                TableGet ["get", "[]"] (1..=1) -> [Int] [] common::table_get;
            }
            Method [Brand] {
                /// (value) The value without its brand.
                Unwrap ["unwrap"] (1..=1) -> [] [] common::unwrap;
            }
            Method [Weak] {
                /// () Its target, or `null` once that is gone.
                Upgrade ["weak_to_strong"] (0..=0) -> [] [SEES_DEATHS] common::upgrade;
                /// () Whether its target is still there.
                IsAlive ["is_alive", "isAlive"] (0..=0) -> [Bool] [SEES_DEATHS] common::is_alive;
            }
            Method [File] {
                /// (path, mode?) Opens a file, and gives 1 if it could and else 0.
                FileOpen ["open"] (1..=2) -> [Int] [FILES IO] files::open;
                /// (path?) Whether there is something at the path, or at its own.
                FileExists ["exists"] (0..=1) -> [Bool] [FILES IO] files::exists;
                /// () The rest of the text, or `null` without a file.
                FileRead ["read"] (0..=0) -> [String Null] [IO] files::read;
                /// ()* The next line without its ending, or `null` at the end.
                FileReadLine ["readLine"] (0..=0) -> [String Null] [IO] files::read_line;
                /// () The rest as bytes, or `null` without a file.
                FileReadBytes ["readBytes"] (0..=0) -> [Array Null] [IO] files::read_bytes;
                /// (value) Writes its text, or the bytes of a `BufferBox`, and gives the number of bytes.
                FileWrite ["write"] (1..=1) -> [Int] [IO CALLS] files::write;
                /// (bytes) Writes them, and gives their number.
                FileWriteBytes ["writeBytes"] (1..=1) -> [Int] [IO] files::write_bytes;
                /// () Closes the file.
                FileClose ["close"] (0..=0) -> [Null] [IO] files::close;
                /// () Closes the file and ends the box.
                FileFini ["fini"] (0..=0) -> [Null] [IO] files::fini;
            }
            Method [Console] {
                /// (value) Prints it after `[Console LOG]`.
                ConsoleLog ["log", "println"] (1..=1) -> [Null] [IO CALLS] console::tagged_log;
                /// (value) Prints it after `[Console WARN]`.
                ConsoleWarn ["warn"] (1..=1) -> [Null] [IO CALLS] console::tagged_warn;
                /// (value) Prints it after `[Console ERROR]`.
                ConsoleError ["error"] (1..=1) -> [Null] [IO CALLS] console::tagged_error;
                /// () Does nothing.
                ConsoleClear ["clear"] (0..=0) -> [Null] [] common::null;
                /// () The next line of the input, or `null` at its end.
                ConsoleReadLine ["readLine", "input"] (0..=0) -> [String Null] [ENVIRONMENT IO] console::read_line;
            }
            Method [Math] {
                /// (x) The square root.
                Sqrt ["sqrt"] (1..=1) -> [Float] [] numbers::sqrt;
                /// (radians) The sine.
                Sin ["sin"] (1..=1) -> [Float] [] numbers::sin;
                /// (radians) The cosine.
                Cos ["cos"] (1..=1) -> [Float] [] numbers::cos;
                /// (radians) The tangent.
                Tan ["tan"] (1..=1) -> [Float] [] numbers::tan;
                /// (x) e to the power of x.
                Exp ["exp"] (1..=1) -> [Float] [] numbers::exp;
                /// (x) The natural logarithm.
                Log ["log"] (1..=1) -> [Float] [] numbers::log;
                /// (x) The logarithm to base 10.
                Log10 ["log10"] (1..=1) -> [Float] [] numbers::log10;
                /// (x, y) x to the power of y.
                Pow ["pow"] (2..=2) -> [Float] [] numbers::pow;
                /// (x) The integer at or below x.
                Floor ["floor"] (1..=1) -> [Int] [] numbers::floor;
                /// (x) The integer at or above x.
                Ceil ["ceil"] (1..=1) -> [Int] [] numbers::ceil;
                /// (x) The nearest integer.
                Round ["round"] (1..=1) -> [Int] [] numbers::round;
                /// (x) The absolute value.
                Abs ["abs"] (1..=1) -> [Int Float] [] numbers::abs;
                /// (x, y) The lesser.
                Min ["min"] (2..=2) -> [Int Float] [] numbers::min;
                /// (x, y) The greater.
                Max ["max"] (2..=2) -> [Int Float] [] numbers::max;
                /// () π.
                Pi ["pi", "getPi"] (0..=0) -> [Float] [] numbers::pi;
                /// () e.
                Euler ["getE"] (0..=0) -> [Float] [] numbers::e;
                /// () A random float from 0 up to, but without, 1.
                MathRandom ["random"] (0..=0) -> [Float] [CLOCK] random::unseeded;
            }
            Method [Path] {
                /// (first, second) The two, with one `/` between them.
                PathJoin ["join"] (2..=2) -> [String] [] paths::join;
                /// (path) All but its last part.
                Dirname ["dirname"] (1..=1) -> [String] [] paths::dirname;
                /// (path) Its last part.
                Basename ["basename"] (1..=1) -> [String] [] paths::basename;
                /// (path) Its extension with the dot, or `""`.
                Extname ["extname"] (1..=1) -> [String] [] paths::extname;
                /// (path) Whether it is absolute.
                IsAbsolute ["isAbs"] (1..=1) -> [Bool] [] paths::is_absolute;
                /// (path) The path without needless `.`, `..` and `/`.
                Normalize ["normalize"] (1..=1) -> [String] [] paths::normalize;
            }
            Method [Time] {
                /// () The time: the milliseconds since 1970.
                TimeNow ["now_ms", "now"] (0..=0) -> [Int] [CLOCK] time::now;
                /// (pattern, time?) The time, by default the present, as text in UTC.
                TimeFormat ["format"] (1..=2) -> [String] [CLOCK] time::format;
                /// (days, time?) The time so many days after that one, by default the present.
                AddDays ["addDays"] (1..=2) -> [Int] [CLOCK] time::add_days;
                /// (text) The time that RFC 3339 or `YYYY-MM-DD HH:mm:ss` in UTC spells, or `null`.
                TimeParse ["parse"] (1..=1) -> [Int Null] [] time::parse;
                /// (milliseconds) Waits. Each millisecond takes 1,000 steps.
                Sleep ["sleep"] (1..=1) -> [Null] [CLOCK IO] timers::sleep;
                /// () The milliseconds since its timer started.
                Elapsed ["elapsed"] (0..=0) -> [Int] [CLOCK IO] timers::elapsed;
                /// () Starts its timer again.
                TimerReset ["reset"] (0..=0) -> [Null] [CLOCK IO] timers::reset;
            }
            Method [Random] {
                /// (integer) Starts the sequence that belongs to the integer.
                Seed ["seed"] (1..=1) -> [Null] [IO] random::seed;
                /// () A float from 0 up to, but without, 1.
                NextRandom ["next", "random"] (0..=0) -> [Float] [IO] random::next;
                /// (end) A float from 0 up to, but without, the end.
                NextFloat ["nextFloat"] (1..=1) -> [Float] [IO] random::next_float;
                /// (end) An integer from 0 up to, but without, the end.
                NextInt ["nextInt"] (1..=1) -> [Int] [IO] random::next_int;
                /// (least, most) An integer from the least to the most.
                RandInt ["randInt"] (2..=2) -> [Int] [IO] random::int_between;
                /// () `true` or `false`.
                RandBool ["randBool"] (0..=0) -> [Bool] [IO] random::boolean;
                /// (chance) `true` with a chance from 0 to 1.
                Probability ["probability"] (1..=1) -> [Bool] [IO] random::probability;
                /// (length) A string of ASCII letters and digits.
                RandString ["randString"] (1..=1) -> [String] [IO] random::string;
                /// (array) One of its elements, or `null`.
                Choice ["choice"] (1..=1) -> [] [IO] random::choice;
                /// (array) A copy in a random order.
                Shuffle ["shuffle"] (1..=1) -> [Array] [IO] random::shuffle;
            }
            Method [Json] {
                /// (text) Replaces the contents, and gives the box. Malformed text leaves `null`.
                JsonParse ["parse"] (1..=1) -> [Json] [IO] json::parse;
                /// () What was wrong with the last text, or `""`.
                JsonError ["error"] (0..=0) -> [String] [IO] document::error;
                /// () The contents as a `JsonNodeBox`.
                JsonRoot ["root"] (0..=0) -> [JsonNode] [IO] json::root;
                /// (key) A copy of a member or an element as a plain value, or `null`.
                JsonGet ["get"] (1..=1) -> [] [IO] json::get;
                /// (key, value) Gives an object a copy of the value as a member.
                JsonSet ["set"] (2..=2) -> [Null] [IO] json::set;
                /// (key) Whether there is such a member or element.
                JsonHas ["has"] (1..=1) -> [Bool] [IO] json::has;
                /// (other) Whether the other is a `JSONBox` with the same text.
                JsonEquals ["equals"] (1..=1) -> [Bool] [IO] json::equals;
            }
            Method [JsonNode] {
                /// () `null`, `bool`, `int`, `real`, `string`, `array` or `object`.
                NodeKind ["kind"] (0..=0) -> [String] [IO] json::kind;
                /// (key) The node of a member or an element; a `null` node if there is none.
                NodeGet ["get", "at"] (1..=1) -> [JsonNode] [IO] json::child;
                /// () The number of members or elements, or 0.
                NodeSize ["size"] (0..=0) -> [Int] [IO] json::size;
                /// () The string that it is or has as its member `value`, or `""`.
                NodeStr ["str"] (0..=0) -> [String] [IO] json::as_string;
                /// () The integer that it is or has as its member `value`, or 0.
                NodeInt ["int"] (0..=0) -> [Int] [IO] json::as_int;
                /// () Whether it is `true`.
                NodeBool ["bool"] (0..=0) -> [Bool] [IO] json::as_bool;
            }
            Method [Toml] {
                /// (text) Replaces the contents, and says whether the text is well-formed.
                TomlParse ["parse"] (1..=1) -> [Bool] [IO] toml::parse;
                /// ()* What was wrong with the last text, or `""`.
                TomlError ["error"] (0..=0) -> [String] [IO] document::error;
                /// (path) A copy of the value at a path such as `a.b` or `hosts."example.com"`, or `null`.
                TomlGet ["get"] (1..=1) -> [] [IO] toml::get;
            }
            Method [Json JsonNode Toml] {
                /// () The contents as JSON, with sorted keys.
                DocumentText ["stringify", "toJson"] (0..=0) -> [String] [IO] json::stringify;
                /// () The sorted keys of an object, or `[]`.
                DocumentKeys ["keys"] (0..=0) -> [Array] [IO] json::keys;
                /// ()* A copy of the contents as maps, arrays and the like.
                DocumentValue ["toValue"] (0..=0) -> [] [IO] json::to_value;
            }
            Method [Regex] {
                /// (pattern) Replaces its pattern. A malformed one is an error.
                RegexCompile ["compile"] (1..=1) -> [Null] [IO] regex::compile;
                /// () Its pattern.
                RegexPattern ["pattern"] (0..=0) -> [String] [IO] regex::pattern;
                /// (text) Whether it matches somewhere.
                RegexTest ["test", "isMatch"] (1..=1) -> [Bool] [IO] regex::test;
                /// (text) The first match, or `null`.
                RegexFind ["find"] (1..=1) -> [String Null] [IO] regex::find;
                /// (text) All matches.
                RegexFindAll ["findAll"] (1..=1) -> [Array] [IO] regex::find_all;
                /// (text)* The first match and then its groups, or `null`.
                RegexCaptures ["captures"] (1..=1) -> [Array Null] [IO] regex::captures;
                /// (text, replacement) Replaces every match; `$1` and `${name}` stand for groups.
                RegexReplace ["replace", "replaceAll"] (2..=2) -> [String] [IO] regex::replace;
                /// (text, most?) The parts between matches; at most so many, if that is above 0.
                RegexSplit ["split"] (1..=2) -> [Array] [IO] regex::split;
            }
            Method [Buffer] {
                /// () The number of bytes.
                BufferLength ["length", "len", "size"] (0..=0) -> [Int] [IO] buffers::length;
                /// (bytes) Appends them, and gives the new length.
                BufferWrite ["write", "append"] (1..=1) -> [Int] [IO] buffers::write;
                /// (count) Takes up to so many bytes off its start.
                BufferRead ["read"] (1..=1) -> [Array] [IO] buffers::read;
                /// () All bytes, which stay in it.
                BufferReadAll ["readAll"] (0..=0) -> [Array] [IO] buffers::read_all;
                /// (from, to) A new buffer of the bytes between two offsets.
                BufferSlice ["slice"] (2..=2) -> [Buffer] [IO] buffers::slice;
                /// () Removes all bytes.
                BufferClear ["clear"] (0..=0) -> [Null] [IO] buffers::clear;
                /// (integer) Appends it as one byte, and gives the new length.
                WriteU8 ["writeU8"] (1..=1) -> [Int] [IO] buffers::write_unsigned::<1>;
                /// (integer) Appends it as 2 bytes, and gives the new length.
                WriteU16 ["writeU16"] (1..=1) -> [Int] [IO] buffers::write_unsigned::<2>;
                /// (integer) Appends it as 4 bytes, and gives the new length.
                WriteU32 ["writeU32"] (1..=1) -> [Int] [IO] buffers::write_unsigned::<4>;
                /// (integer) Appends it as 8 bytes, and gives the new length.
                WriteU64 ["writeU64"] (1..=1) -> [Int] [IO] buffers::write_unsigned::<8>;
                /// (number) Appends it as a float of 4 bytes, and gives the new length.
                WriteF32 ["writeF32"] (1..=1) -> [Int] [IO] buffers::write_f32;
                /// (number) Appends it as a float of 8 bytes, and gives the new length.
                WriteF64 ["writeF64"] (1..=1) -> [Int] [IO] buffers::write_f64;
                /// (offset) The integer of one byte there.
                ReadU8 ["readU8"] (1..=1) -> [Int] [IO] buffers::read_unsigned::<1>;
                /// (offset) The integer of 2 bytes there.
                ReadU16 ["readU16"] (1..=1) -> [Int] [IO] buffers::read_unsigned::<2>;
                /// (offset) The integer of 4 bytes there.
                ReadU32 ["readU32"] (1..=1) -> [Int] [IO] buffers::read_unsigned::<4>;
                /// (offset) The integer of 8 bytes there.
                ReadU64 ["readU64"] (1..=1) -> [Int] [IO] buffers::read_unsigned::<8>;
                /// (offset) The float of 4 bytes there.
                ReadF32 ["readF32"] (1..=1) -> [Float] [IO] buffers::read_f32;
                /// (offset) The float of 8 bytes there.
                ReadF64 ["readF64"] (1..=1) -> [Float] [IO] buffers::read_f64;
            }
            Method [Encoding] {
                /// (text) Its bytes in UTF-8.
                ToUtf8 ["toUtf8Bytes"] (1..=1) -> [Array] [] encodings::to_utf8;
                /// (bytes) The text that they spell.
                FromUtf8 ["fromUtf8Bytes"] (1..=1) -> [String] [IO] encodings::from_utf8;
                /// (bytes) Them in Base64, with padding.
                Base64Encode ["base64Encode"] (1..=1) -> [String] [IO] encodings::base64_encode;
                /// (text) The bytes that its Base64 spells.
                Base64Decode ["base64Decode"] (1..=1) -> [Array] [] encodings::base64_decode;
                /// (bytes) Them in lower-case hexadecimal.
                HexEncode ["hexEncode"] (1..=1) -> [String] [IO] encodings::hex_encode;
                /// (text) The bytes that its hexadecimal spells.
                HexDecode ["hexDecode"] (1..=1) -> [Array] [] encodings::hex_decode;
            }
            Method [Console Math Path Time Json JsonNode Toml Regex Encoding] {
                /// () Does nothing, as such a box holds only memory.
                PlainFini ["fini"] (0..=0) -> [Null] [] common::null;
            }
            Method [] {
                /// () Its text.
                ToString ["toString", "to_string"] (0..=0) -> [String] [CALLS] common::to_string;
                /// (other) As `==`, but two boxes of one type are equal if their fields are `==`.
                Equals ["equals"] (1..=1) -> [Bool] [] common::equals;
                /// () Whether it is `null`.
                IsNull ["isNull"] (0..=0) -> [Bool] [] common::is_null;
                /// (type) Whether it is of the type with that name.
                Is ["is"] (1..=1) -> [Bool] [] common::is;
                /// (type) The value, or an error if it is not of that type.
                As ["as"] (1..=1) -> [] [] common::cast;
            }
        }
    };
}
pub(crate) use builtin_table;

/// The built-ins that a declaration in any file hides, since programs may have had these names before the library did.
pub(super) const YIELDING_NAMES: [&str; 10] = [
    "inspect",
    "JSONBox",
    "JsonDocBox",
    "JsonNodeBox",
    "TOMLBox",
    "RegexBox",
    "BufferBox",
    "RandomBox",
    "EncodingBox",
    "TimerBox",
];

bitflags! {
    /// What a built-in may do besides reading its arguments, allocating and failing.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Effects: u8 {
        /// Changes its receiver, an array or a map.
        const MUTATES = 1;
        /// Runs the program's code, such as a box's `toString`.
        const CALLS = 1 << 1;
        /// Acts outside the VM, as on the output or a file, or uses the state of a built-in box such as a buffer.
        const IO = 1 << 2;
        /// Reads the clock, or a seed that comes from it.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// By its name, which may have dots.
    Function,
    /// With `new`.
    Constructor,
    /// Through a value.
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
    doc: &'static str,
}

const fn listed_or_any(kinds: &[Kind]) -> Kinds {
    if kinds.is_empty() { Kinds::ANY } else { Kinds::of(kinds) }
}

macro_rules! kinds {
    ([$($kind:ident)*]) => { listed_or_any(&[$(Kind::$kind),*]) };
}

macro_rules! signatures {
    ($($form:ident $receivers:tt {
        $(#[doc = $doc:literal] $id:ident $names:tt ($arity:expr) -> $result:tt [$($effect:ident)*] $code:path;)*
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
            doc: $doc,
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

    /// What is wrong with calling it, under this name, with so many arguments.
    pub fn arity_fault(self, name: &str, given: usize) -> Option<String> {
        let arity = &self.signature().arity;
        match (*arity.start(), *arity.end()) {
            _ if arity.contains(&given) => None,
            (min, max) if min == max => Some(wrong_arity(name, min, given)),
            (min, max) => Some(wrong_arity(name, format_args!("{min} to {max}"), given)),
        }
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

    /// The method of this name that every value of a kind has.
    pub fn method(kind: Kind, name: &str) -> Option<Self> {
        Self::methods(kind).find(|builtin| builtin.is_named(name))
    }

    pub fn is_method_of(self, kind: Kind) -> bool {
        self.signature().form == Form::Method && self.signature().receivers.contains(kind)
    }

    /// Every spelling of these built-ins.
    pub fn names<'a>(builtins: impl Iterator<Item = Self>) -> impl Iterator<Item = &'a str> {
        builtins.flat_map(|builtin| builtin.signature().names).copied()
    }
}
