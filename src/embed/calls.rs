//! Calls by name, and the conversion of their arguments and results.

use std::slice;

use super::convert::{Arguments, FromValue, IntoValue, Lent};
use super::crossing::{Export, with_room_to_drop};
use super::error::RuntimeError;
use super::scope::{Enter, Scope};
use crate::base::known;
use crate::link::Item;
use crate::runtime::{Failure, Outcome, Val};

impl Scope<'_> {
    /// As [`Vm::invoke`](super::Vm::invoke).
    pub fn invoke<R: FromValue>(&self, name: &str, args: impl Arguments) -> Result<R, RuntimeError> {
        self.enter(|scope| scope.result(&scope.call_named(name, args)?))
    }

    /// Calls a top-level function, or a method of a static box.
    pub(super) fn call_named(&self, name: &str, args: impl Arguments) -> Outcome<Val> {
        let (global, method) = name.rsplit_once('.').map_or((name, None), |(owner, method)| (owner, Some(method)));
        match (self.item(global), method) {
            (Some(Item::Function(function)), None) => {
                args.with_values(self, Val::NULL, |values| self.cx.engine.call(function, values))
            }
            (Some(Item::Box(owner)), Some(method)) => self.call_method(self.cx.singleton(owner)?, method, args),
            _ => Err(self.undeclared("function", name, global)),
        }
    }

    pub(super) fn call_method(&self, receiver: Val, name: &str, args: impl Arguments) -> Outcome<Val> {
        self.cx.with_name(name, |name| {
            // Native code that waits for this host function may count on its boxes staying alive.
            if name == known::FINI && self.is_nested {
                let failure = Failure::script("a host function cannot call `fini`");
                return Err(failure.help("call a function of the program's that does"));
            }
            args.with_values(self, receiver, |values| self.cx.call_method(name, values))
        })
    }

    /// Gives the program a value of the host's.
    #[inline]
    pub(super) fn give(&self, value: impl IntoValue) -> Outcome<Val> {
        value.into_given(self).0
    }

    /// Gives the host a value of the program's.
    #[inline]
    pub(super) fn result<R: FromValue>(&self, value: &Val) -> Outcome<R> {
        R::from_lent(Lent(value)).map_or_else(|| self.convert(value), Ok)
    }

    #[inline(never)]
    fn convert<R: FromValue>(&self, value: &Val) -> Outcome<R> {
        with_room_to_drop(self.cx, slice::from_ref(value), || {
            R::from_value(Export::with_handles(self).value(value)?).map_err(|error| Failure::script(error.to_string()))
        })
    }
}
