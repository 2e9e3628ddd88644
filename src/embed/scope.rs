//! The running program, as a host function reaches it.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::convert::{Arguments, FromValue, HostError, IntoValue, Lent};
use super::crossing::Export;
use super::error::RuntimeError;
use super::handles::Handles;
use crate::base::{FileId, did_you_mean, known};
use crate::link::{Item, Meaning};
use crate::runtime::{Context, Failure, Heap, HostType, Outcome, Val};
use crate::syntax::BoxKind;

/// What all the scopes of a VM share.
pub(super) struct Bridge {
    pub handles: Handles,
    pub types: FxHashMap<TypeId, Rc<HostType>>,
    /// The calls under way from host functions into the program.
    depth: Cell<usize>,
}

impl Bridge {
    pub fn new(heap: &Heap) -> Self {
        Self { handles: Handles::new(heap), types: FxHashMap::default(), depth: Cell::new(0) }
    }
}

/// A host function's way back into the program that has called it. To get one, take `&Scope` as the first parameter.
///
/// What runs through it counts towards the limits of the call that is under way. An error that no `catch` could
/// receive, such as a limit or `exit`, ends that call even if the host function ignores it.
pub struct Scope<'a> {
    pub(super) cx: Context<'a>,
    pub(super) bridge: &'a Bridge,
    /// Whether the program has called the host, and not the other way round.
    is_nested: bool,
    /// The last that the host was told of.
    failure: RefCell<Option<Box<Failure>>>,
}

/// A way into a program: `&mut Vm`, or `&Scope` inside a host function.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait Access: Enter {}

pub(super) trait Enter {
    fn enter<T>(self, action: impl FnOnce(&Scope) -> Outcome<T>) -> Result<T, RuntimeError>;
}

impl Access for &Scope<'_> {}

impl Enter for &Scope<'_> {
    fn enter<T>(self, action: impl FnOnce(&Scope) -> Outcome<T>) -> Result<T, RuntimeError> {
        struct Leave<'a>(&'a Cell<usize>);

        impl Drop for Leave<'_> {
            fn drop(&mut self) {
                self.0.update(|depth| depth - 1);
            }
        }

        let (cx, depth) = (self.cx, &self.bridge.depth);
        let attempt = || {
            self.check_not_ended()?;
            cx.meter.poll()?;
            cx.meter.spend(1)?;
            // Host boxes can call each other without any frame of the program's between them.
            if depth.get() >= cx.call_depth.get() {
                return Err(Failure::too_deep(depth.get()));
            }
            depth.update(|depth| depth + 1);
            let _leave = Leave(depth);
            let result = cx.heap.with_stack_room(|| action(self));
            cx.host.flush()?;
            result
        };
        attempt().map_err(|failure| self.report(failure))
    }
}

impl<'a> Scope<'a> {
    #[inline]
    pub(super) fn new(cx: Context<'a>, bridge: &'a Bridge, is_nested: bool) -> Self {
        Self { cx, bridge, is_nested, failure: RefCell::new(None) }
    }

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
        let name = self.cx.intern(name);
        // Native code that waits for this host function may count on its boxes staying alive.
        if name == known::FINI && self.is_nested {
            let failure = Failure::script("a host function cannot call `fini`");
            return Err(failure.help("call a function of the program's that does"));
        }
        args.with_values(self, receiver, |values| self.cx.call_method(name, values))
    }

    /// The value of a top-level function or a static box.
    pub(super) fn global(&self, name: &str) -> Outcome<Val> {
        let meaning = match self.item(name) {
            Some(Item::Function(function)) => Meaning::Function(function),
            Some(Item::Box(id)) if self.cx.program().boxes[id].kind == BoxKind::Static => Meaning::Box(id),
            _ => return Err(self.undeclared("function or static box", name, name)),
        };
        Ok(self.cx.global(meaning)?.unwrap_or_default())
    }

    /// What a name means in the entry file.
    pub(super) fn item(&self, name: &str) -> Option<Item> {
        let program = self.cx.program();
        program.namespace.find(FileId::default(), program.names.get(name)?)
    }

    #[cold]
    fn undeclared(&self, what: &str, name: &str, global: &str) -> Box<Failure> {
        let help = did_you_mean(global, self.cx.program().declared_names());
        Failure::script(format!("the program has no {what} `{name}`")).maybe_help(help)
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
        R::from_value(Export::with_handles(self).value(value)?).map_err(|error| Failure::script(error.to_string()))
    }

    /// Tells the host of a failure, and keeps it in case that comes back.
    #[cold]
    pub(super) fn report(&self, failure: Box<Failure>) -> RuntimeError {
        let error = RuntimeError::new(Failure::clone(&failure), self.cx.program());
        if self.check_not_ended().is_ok() {
            self.failure.replace(Some(failure));
        }
        error
    }

    /// An error that the host only passes on keeps its kind and its calls.
    #[cold]
    pub(super) fn failure_of(&self, error: HostError) -> Box<Failure> {
        match (error.downcast_ref::<RuntimeError>(), &*self.failure.borrow()) {
            (Some(error), Some(failure)) if error.message == failure.message => failure.clone(),
            _ => Failure::script(error.to_string()),
        }
    }

    /// Fails if the program has met an error that ends it.
    #[inline]
    pub(super) fn check_not_ended(&self) -> Outcome<()> {
        match &*self.failure.borrow() {
            Some(failure) if failure.is_fatal || !failure.runs_handlers() => Err(failure.clone()),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}
