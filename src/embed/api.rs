//! The functions and boxes that a host offers to programs.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use super::function::{Function, HostFunction, HostMethod};
use super::host_box::HostBox;
use crate::link::HostNames;
use crate::runtime::{HostMember, fail};

/// Functions and boxes for one VM. `'h` is the lifetime of what the closures borrow.
///
/// ```
/// use hakoc::{Compiler, HostApi, Vm};
///
/// let api = HostApi::new().function("twice", |n: i64| 2 * n);
/// let program = Compiler::new().host_names(api.names()).compile_str("answer.hako", "return twice(21)")?;
/// assert_eq!(Vm::new(&program).host_api(api).evaluate::<i64>()?, 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct HostApi<'h> {
    pub(super) functions: Vec<(String, Function<'h>)>,
    pub(super) boxes: Vec<Definition<'h>>,
}

impl<'h> HostApi<'h> {
    /// No functions and no boxes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a function for bare calls and `externcall`, or one with a dotted name such as `app.log`. It takes
    /// the place of a built-in of that name, but not of a function that the program declares.
    #[must_use]
    pub fn function<Shape>(mut self, name: &str, function: impl HostFunction<'h, Shape>) -> Self {
        self.functions.push((name.to_owned(), function.erase(name.to_owned())));
        self
    }

    /// Adds a box.
    #[must_use]
    pub fn host_box<T>(mut self, of: BoxType<'h, T>) -> Self {
        self.boxes.push(of.definition);
        self
    }

    /// What [`Compiler::host_names`](crate::Compiler::host_names) has to know.
    pub fn names(&self) -> HostNames {
        HostNames {
            functions: self.functions.iter().map(|(name, _)| name.clone()).collect(),
            boxes: self.boxes.iter().map(|definition| definition.name.to_owned()).collect(),
        }
    }
}

/// The members of a [`HostBox`].
pub struct BoxType<'h, T> {
    definition: Definition<'h>,
    of: PhantomData<fn(T)>,
}

pub(super) struct Definition<'h> {
    pub name: &'static str,
    pub rust_type: TypeId,
    pub has_drop: bool,
    pub constructor: Function<'h>,
    pub members: Vec<Member<'h>>,
    pub static_methods: Vec<Member<'h>>,
}

pub(super) type Member<'h> = (HostMember, String, Function<'h>);

impl<T: HostBox> Default for BoxType<'_, T> {
    fn default() -> Self {
        let definition = Definition {
            name: T::NAME,
            rust_type: TypeId::of::<T>(),
            has_drop: std::mem::needs_drop::<T>(),
            constructor: Box::new(|_, _| fail!("the host's `{}` has no constructor", T::NAME)),
            members: Vec::new(),
            static_methods: Vec::new(),
        };
        Self { definition, of: PhantomData }
    }
}

impl<'h, T: HostBox> BoxType<'h, T> {
    /// A box without members.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what `new` does.
    #[must_use]
    pub fn constructor<Shape>(mut self, function: impl HostFunction<'h, Shape>) -> Self {
        self.definition.constructor = function.erase(format!("new {}", T::NAME));
        self
    }

    /// Adds a method that is called on the box's name, as in `Db.open()`.
    #[must_use]
    pub fn static_method<Shape>(mut self, name: &str, function: impl HostFunction<'h, Shape>) -> Self {
        let function = function.erase(format!("{}.{name}", T::NAME));
        let method: Function = Box::new(move |scope, args| function(scope, &args[1..]));
        self.definition.static_methods.push((HostMember::Method, name.to_owned(), method));
        self
    }

    /// Adds a method. `toString` gives the box's text, `get` and `set` serve indexing, and `fini` runs before
    /// the program's `fini()` drops the Rust value.
    #[must_use]
    pub fn method<Shape>(self, name: &str, method: impl HostMethod<'h, T, Shape>) -> Self {
        self.member(HostMember::Method, name, method)
    }

    /// Adds a property that can be read. The closure takes no arguments.
    #[must_use]
    pub fn property<Shape>(self, name: &str, getter: impl HostMethod<'h, T, Shape>) -> Self {
        self.member(HostMember::Getter, name, getter)
    }

    /// Lets a property be assigned. The closure takes the value.
    #[must_use]
    pub fn setter<Shape>(self, name: &str, setter: impl HostMethod<'h, T, Shape>) -> Self {
        self.member(HostMember::Setter, name, setter)
    }

    fn member<Shape>(mut self, sort: HostMember, name: &str, method: impl HostMethod<'h, T, Shape>) -> Self {
        self.definition.members.push((sort, name.to_owned(), method.erase(format!("{}.{name}", T::NAME))));
        self
    }
}

impl fmt::Debug for HostApi<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HostApi").field(&self.names()).finish()
    }
}

impl<T> fmt::Debug for BoxType<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BoxType").field(&self.definition.name).finish()
    }
}
