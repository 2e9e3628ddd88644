//! The code of the built-ins, whose signatures stand in the table of `link::builtins`.
//!
//! A method gets its receiver as the first argument. A built-in that fails has changed nothing, unless it does I/O.
//! Copying is charged for where it allocates; other work in proportion to an argument goes on the meter.

mod arguments;
mod arrays;
mod assertions;
mod buffers;
mod common;
mod console;
mod document;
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
mod timers;
mod toml;
mod toml_cost;

pub(super) use json::text_of_document;
pub(super) use maps::map_of;
pub(super) use strings::find;

use super::context::Context;
use super::failure::{Failure, Outcome, RuntimeErrorKind, Stop};
use super::heap::Val;
use crate::link::{Builtin, Effects, builtin_table};

type Implementation = fn(Context, &[Val]) -> Outcome<Val>;

macro_rules! implementations {
    ($($form:ident $receivers:tt { $(#[$doc:meta] $id:ident $names:tt $arity:tt -> $result:tt $effects:tt $code:path;)* })*) => {
        static IMPLEMENTATIONS: &[Implementation] = &[$($($code,)*)*];
    };
}
builtin_table!(implementations);

impl Builtin {
    pub fn check_arity(self, name: &str, given: usize) -> Outcome<()> {
        self.arity_fault(name, given).map_or(Ok(()), |fault| Err(Failure::script(fault)))
    }

    /// Whether a call that has failed may be made again, as nothing outside the heap has a part in it.
    pub fn may_be_retried(self) -> bool {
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
        let result = IMPLEMENTATIONS[builtin as usize](self, args)?;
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
