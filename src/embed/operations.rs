//! What a host can do with a handle.

use super::convert::{Arguments, FromValue, IntoValue};
use super::error::RuntimeError;
use super::handles::Handle;
use super::host_box::{HostBox, borrow, borrow_mut};
use super::scope::Access;
use crate::link::Kind;
use crate::runtime::fail;

impl Handle {
    /// Moves a value into the VM. The program sees the same array, map or host box each time it gets the handle.
    pub fn new(vm: impl Access, value: impl IntoValue) -> Result<Self, RuntimeError> {
        vm.enter(|scope| scope.bridge.handles.hold(&scope.give(value)?))
    }

    /// A top-level function or a static box. The name means what it would in the entry file.
    pub fn named(vm: impl Access, name: &str) -> Result<Self, RuntimeError> {
        vm.enter(|scope| scope.bridge.handles.hold(&scope.global(name)?))
    }

    /// Calls a function.
    pub fn call<R: FromValue>(&self, vm: impl Access, args: impl Arguments) -> Result<R, RuntimeError> {
        vm.enter(|scope| {
            let callee = scope.bridge.handles.get(self)?;
            let Some(function) = callee.function() else { fail!("cannot call {}", scope.cx.describe(&callee)) };
            scope.result(&args.with_values(scope, callee, |values| scope.cx.engine.call(function, values))?)
        })
    }

    /// Calls a method. A host function cannot call `fini`.
    pub fn call_method<R: FromValue>(
        &self,
        vm: impl Access,
        name: &str,
        args: impl Arguments,
    ) -> Result<R, RuntimeError> {
        vm.enter(|scope| scope.result(&scope.call_method(scope.bridge.handles.get(self)?, name, args)?))
    }

    /// Reads a field or a property.
    pub fn get<R: FromValue>(&self, vm: impl Access, name: &str) -> Result<R, RuntimeError> {
        vm.enter(|scope| {
            let receiver = scope.bridge.handles.get(self)?;
            scope.result(&scope.cx.with_name(name, |name| scope.cx.get_field(&receiver, name))?)
        })
    }

    /// Assigns to a field.
    pub fn set(&self, vm: impl Access, name: &str, value: impl IntoValue) -> Result<(), RuntimeError> {
        vm.enter(|scope| {
            let receiver = scope.bridge.handles.get(self)?;
            let value = scope.give(value)?;
            // Only an instance gains a field by the assignment.
            if receiver.is(Kind::Instance) {
                return scope.cx.set_field(&receiver, scope.cx.keep_name(name)?, &value);
            }
            scope.cx.with_name(name, |name| scope.cx.set_field(&receiver, name, &value))
        })
    }

    /// What `print` would show.
    pub fn text(&self, vm: impl Access) -> Result<String, RuntimeError> {
        vm.enter(|scope| scope.result(&scope.cx.text_of(&scope.bridge.handles.get(self)?)?))
    }

    /// Lends the Rust value of a host box.
    pub fn with<T: HostBox, R>(&self, vm: impl Access, action: impl FnOnce(&mut T) -> R) -> Result<R, RuntimeError> {
        vm.enter(|scope| Ok(action(&mut *borrow_mut(scope, &scope.bridge.handles.get(self)?)?)))
    }

    /// The same for reading, which is possible while a method with `&T` has the box too.
    pub fn with_ref<T: HostBox, R>(&self, vm: impl Access, action: impl FnOnce(&T) -> R) -> Result<R, RuntimeError> {
        vm.enter(|scope| Ok(action(&*borrow(scope, &scope.bridge.handles.get(self)?)?)))
    }
}
