//! The code of the built-ins, whose signatures stand in the table of `link::builtins`.
//!
//! A method gets its receiver as the first argument. A built-in that fails has changed nothing, unless it does I/O.
//! Copying is charged for where it allocates; other work in proportion to an argument goes on the meter.

mod arrays;
mod assertions;
mod buffers;
mod common;
mod console;
mod encodings;
mod files;
mod inspection;
mod json;
mod json_text;
mod maps;
mod numbers;
mod paths;
mod process;
mod random;
mod regex;
mod sorting;
mod strings;
mod time;
mod toml;

pub(super) use json::text_of_document;
pub(super) use maps::map_of;
pub(super) use strings::find;

use super::context::Context;
use super::failure::{Failure, Outcome, RuntimeErrorKind, Stop};
use super::heap::{Array, Text, Val};
use super::state::Runtime;
use crate::link::{Builtin, Effects, builtin_table};

type Code = fn(Context, &[Val]) -> Outcome<Val>;

macro_rules! code {
    ($($form:ident $receivers:tt { $(#[$doc:meta] $id:ident $names:tt $arity:tt -> $result:tt $effects:tt $code:path;)* })*) => {
        static CODE: &[Code] = &[$($($code,)*)*];
    };
}
builtin_table!(code);

impl Builtin {
    pub fn check_arity(self, name: &str, given: usize) -> Outcome<()> {
        self.arity_fault(name, given).map_or(Ok(()), |fault| Err(Failure::script(fault)))
    }

    /// Whether a call that has failed may be made again, as nothing outside the heap has a part in it.
    pub fn is_repeatable(self) -> bool {
        (Effects::MUTATES | Effects::CALLS).contains(self.signature().effects)
    }
}

impl Context<'_> {
    /// The arguments must be as many as the signature says, after a receiver of its kind.
    #[inline]
    pub fn call_builtin(self, builtin: Builtin, args: &[Val]) -> Outcome<Val> {
        let signature = builtin.signature();
        if signature.effects.intersects(self.denied.get() | Effects::SEES_DEATHS) {
            self.prepare(signature.effects)?;
        }
        let result = CODE[builtin as usize](self, args)?;
        debug_assert!(signature.result.contains(result.kind()), "{builtin:?} gave {}", self.describe(&result));
        Ok(result)
    }

    fn prepare(self, effects: Effects) -> Outcome<()> {
        self.check_grants(effects)?;
        self.heap.release_stale();
        Ok(())
    }

    fn check_grants(self, effects: Effects) -> Outcome<()> {
        let denied = effects & self.denied.get();
        if !denied.is_empty() {
            let what = if denied.contains(Effects::FILES) { "files" } else { "the environment" };
            return Err(Failure::new(RuntimeErrorKind::Denied, format!("the host has not granted access to {what}")));
        }
        Ok(())
    }

    /// The program's arguments, as a new array.
    pub(super) fn program_arguments(self) -> Outcome<Val> {
        self.strings(self.host.arguments().iter().map(|argument| self.heap.string(argument)))
    }

    fn strings(self, mut strings: impl Iterator<Item = Result<Val, Stop>>) -> Outcome<Val> {
        let array = self.heap.array_with_room(0)?;
        strings.try_for_each(|string| arrays::receiver(std::slice::from_ref(&array)).push(&self.heap, string?))?;
        Ok(array)
    }
}

impl Runtime {
    #[inline]
    fn int(&self, argument: &Val) -> Outcome<i64> {
        argument.as_int().ok_or_else(|| self.expected("an integer", argument))
    }

    /// A size, a count or an offset.
    fn count(&self, argument: &Val) -> Outcome<usize> {
        let count = self.int(argument)?;
        usize::try_from(count).map_err(|_| Failure::script(format!("expected an integer of at least 0, found {count}")))
    }

    fn array<'v>(&self, argument: &'v Val) -> Outcome<&'v Array> {
        argument.as_array().ok_or_else(|| self.expected("an array", argument))
    }

    #[inline]
    fn text<'v>(&self, argument: &'v Val) -> Outcome<Text<'v>> {
        argument.as_text().ok_or_else(|| self.expected("a string", argument))
    }

    #[inline]
    fn str<'v>(&self, argument: &'v Val) -> Outcome<&'v str> {
        self.text(argument).map(Text::as_str)
    }

    /// A string all of which the built-in may look at.
    #[inline]
    fn scanned<'v>(&self, argument: &'v Val) -> Outcome<&'v str> {
        let text = self.str(argument)?;
        self.meter.spend_on_bytes(text.len())?;
        Ok(text)
    }

    /// A path or a name. Its length is bounded, as the system and messages take copies outside the heap.
    fn name_text<'v>(&self, argument: &'v Val) -> Outcome<&'v str> {
        const MAX_BYTES: usize = 64 << 10;
        match self.scanned(argument)? {
            name if name.len() <= MAX_BYTES => Ok(name),
            _ => Err(Failure::script(format!("a path or a name may have at most {MAX_BYTES} bytes"))),
        }
    }
}
