//! The running program, as a host function reaches it.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::error::{HostError, RuntimeError, VmIdentity};
use super::handles::Handles;
use crate::base::{FileId, did_you_mean};
use crate::link::{Item, Meaning};
use crate::runtime::{Context, Failure, Heap, HostType, Outcome, Val};
use crate::syntax::BoxKind;

/// What all the scopes of a VM share.
pub(super) struct Bridge {
    pub handles: Handles,
    pub types: FxHashMap<TypeId, Rc<HostType>>,
    identity: VmIdentity,
    /// The calls under way from host functions into the program.
    depth: Cell<usize>,
}

impl Bridge {
    pub fn new(heap: &Heap) -> Self {
        Self {
            handles: Handles::new(heap),
            types: FxHashMap::default(),
            identity: VmIdentity::default(),
            depth: Cell::new(0),
        }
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
    pub(super) is_nested: bool,
    /// The failure that ends the program, once the host has been told of one.
    ending: RefCell<Option<Box<Failure>>>,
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
        Self { cx, bridge, is_nested, ending: RefCell::new(None) }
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
    pub(super) fn undeclared(&self, what: &str, name: &str, global: &str) -> Box<Failure> {
        let help = did_you_mean(global, self.cx.program().declared_names());
        Failure::script(format!("the program has no {what} `{name}`")).maybe_help(help)
    }

    /// Tells the host of a failure, and keeps one that the host may not ignore.
    #[cold]
    pub(super) fn report(&self, failure: Box<Failure>) -> RuntimeError {
        if failure.is_fatal || !failure.runs_handlers() {
            self.ending.borrow_mut().get_or_insert(failure.clone());
            return RuntimeError::new(*failure, self.cx.program());
        }
        RuntimeError::resumable(*failure, self.cx.program(), &self.bridge.identity)
    }

    /// An error that the host only passes on keeps its kind and its calls.
    #[cold]
    pub(super) fn failure_of(&self, error: HostError) -> Box<Failure> {
        if let Err(ending) = self.check_not_ended() {
            return ending;
        }
        let passed_on = error.downcast_ref::<RuntimeError>().and_then(|error| error.resume(&self.bridge.identity));
        passed_on.unwrap_or_else(|| Failure::script(error.to_string()))
    }

    /// Fails if the program has met an error that ends it.
    #[inline]
    pub(super) fn check_not_ended(&self) -> Outcome<()> {
        match &*self.ending.borrow() {
            Some(failure) => Err(failure.clone()),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}
