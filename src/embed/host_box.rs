//! Puts a Rust value into a box, and borrows it from there.

use std::any::TypeId;
use std::cell::{Ref, RefMut};

use super::convert::{Given, IntoValue};
use super::error::HostError;
use super::scope::Scope;
use super::value::Value;
use crate::runtime::{Failure, Outcome, Val};

/// A Rust type that programs can hold as a box. A [`BoxType`](super::BoxType) gives it its members.
pub trait HostBox: 'static {
    /// What programs call it.
    const NAME: &'static str;
}

/// Moves the value into a new box.
impl<T: HostBox> IntoValue for T {
    fn into_value(self, scope: &Scope) -> Result<Value, HostError> {
        let held = scope.give(self).and_then(|value| scope.bridge.handles.hold(&value));
        Ok(Value::Handle(held.map_err(|failure| scope.report(failure))?))
    }

    fn into_given(self, scope: &Scope) -> Given {
        Given(match scope.bridge.types.get(&TypeId::of::<T>()) {
            Some(of) => scope.cx.new_host_box(of, Box::new(self)).map_err(Into::into),
            None => Err(Failure::script(format!("the host has not given this VM the box `{}`", T::NAME))),
        })
    }
}

#[inline]
pub(super) fn borrow<'v, T: HostBox>(scope: &Scope, value: &'v Val) -> Outcome<Ref<'v, T>> {
    let content = value.as_host().and_then(|cell| cell.content.try_borrow().ok());
    let typed = content.and_then(|content| Ref::filter_map(content, |content| content.as_ref()?.downcast_ref()).ok());
    typed.ok_or_else(|| unavailable(scope, value, T::NAME))
}

#[inline]
pub(super) fn borrow_mut<'v, T: HostBox>(scope: &Scope, value: &'v Val) -> Outcome<RefMut<'v, T>> {
    let content = value.as_host().and_then(|cell| cell.content.try_borrow_mut().ok());
    let typed =
        content.and_then(|content| RefMut::filter_map(content, |content| content.as_mut()?.downcast_mut()).ok());
    typed.ok_or_else(|| unavailable(scope, value, T::NAME))
}

#[cold]
fn unavailable(scope: &Scope, value: &Val, wanted: &str) -> Box<Failure> {
    match value.as_host() {
        Some(cell) if cell.is_dead() => scope.cx.use_after_fini(value),
        Some(cell) if cell.content.try_borrow_mut().is_err() => cell.in_use(),
        _ => scope.cx.expected(&format!("an instance of the host's `{wanted}`"), value),
    }
}
