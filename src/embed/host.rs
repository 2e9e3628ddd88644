//! What the host has given a VM: its outputs, its arguments and its functions.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::io::{self, BufWriter, Write};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::api::{Definition, HostApi, Member};
use super::crossing::{Export, with_room_to_drop};
use super::function::Function;
use super::scope::{Bridge, Scope};
use super::value::Value;
use crate::link::Kind;
use crate::runtime::{
    Context, Failure, Heap, Host, HostMember, HostType, Outcome, Runtime, RuntimeErrorKind, Stream, Val,
};

/// It must be dropped before its heap.
pub(super) struct Surroundings<'h> {
    pub output: RefCell<BufWriter<Box<dyn Write + 'h>>>,
    pub flushes_lines: bool,
    /// Whether anything has been printed since the last flush.
    has_output: Cell<bool>,
    pub error_output: RefCell<Box<dyn Write + 'h>>,
    pub args: Vec<String>,
    bindings: FxHashMap<String, u32>,
    functions: Vec<Function<'h>>,
    pub bridge: Bridge,
    /// A host function's. It waits while the program's calls end in good order, as other host functions may be among
    /// them, and those could catch it.
    panic: RefCell<Option<Box<dyn Any + Send>>>,
}

impl<'h> Surroundings<'h> {
    pub fn new(heap: &Heap) -> Self {
        Self {
            output: RefCell::new(BufWriter::with_capacity(0, Box::new(io::sink()))),
            flushes_lines: false,
            has_output: Cell::new(false),
            error_output: RefCell::new(Box::new(io::sink())),
            args: Vec::new(),
            bindings: FxHashMap::default(),
            functions: Vec::new(),
            bridge: Bridge::new(heap),
            panic: RefCell::new(None),
        }
    }

    pub fn bind_untyped(
        &mut self,
        runtime: &Runtime,
        name: &str,
        function: impl FnMut(&[Value]) -> Result<Value, String> + 'h,
    ) {
        let function = RefCell::new(function);
        let call = move |scope: &Scope, args: &[Val]| {
            let mut export = Export::with_text(scope.cx);
            let args = args.iter().map(|arg| export.value(arg)).collect::<Outcome<Vec<_>>>()?;
            // An argument's `toString` may have printed.
            scope.cx.host.flush()?;
            let result = function.borrow_mut()(&args);
            drop((args, export));
            result.map_err(Failure::script)?.import(scope)
        };
        self.bind(name, Box::new(call));
        self.add_path(runtime, name);
    }

    pub fn add_api(&mut self, runtime: &Runtime, api: HostApi<'h>) {
        let mut names = Vec::new();
        for (name, function) in api.functions {
            self.bind(&name, function);
            names.push(name);
        }
        for Definition { name, rust_type, has_drop, constructor, members, static_methods } in api.boxes {
            runtime.host_sees_deaths.update(|sees| sees || has_drop);
            self.bind(name, constructor);
            let mut host_type = |members: Vec<Member<'h>>, is_static| {
                let number = |(sort, name, function): Member<'h>| ((sort, runtime.intern(&name)), self.add(function));
                HostType { name: name.into(), members: members.into_iter().map(number).collect(), is_static }
            };
            runtime.add_host_name(host_type(static_methods, true));
            let of = Rc::new(host_type(members, false));
            self.bridge.types.insert(rust_type, of);
        }
        // After the boxes, as a dotted name may start with that of one.
        for name in names {
            self.add_path(runtime, &name);
        }
    }

    /// Lets a program call a function such as `app.db.open`: `app` and `app.db` become values with static members.
    fn add_path(&mut self, runtime: &Runtime, name: &str) {
        let Some((mut owner, method)) = name.rsplit_once('.') else { return };
        // Such a value would hide all the methods of the built-in box.
        if Kind::SERVICES.iter().any(|kind| name.split('.').next() == Some(kind.name())) {
            return;
        }
        let function = self.bindings[name];
        let call = self.add(Box::new(move |scope, args| scope.cx.host.call(scope.cx, function, &args[1..])));
        runtime.add_static_member(owner, (HostMember::Method, runtime.intern(method)), call);
        while let Some((outer, field)) = owner.rsplit_once('.') {
            let inner = owner.to_owned();
            let get = self.add(Box::new(move |scope, _| Ok(scope.cx.value_of_host_name(&inner)?.unwrap_or_default())));
            runtime.add_static_member(outer, (HostMember::Getter, runtime.intern(field)), get);
            owner = outer;
        }
    }

    fn bind(&mut self, name: &str, function: Function<'h>) {
        let number = self.add(function);
        self.bindings.insert(name.to_owned(), number);
    }

    fn add(&mut self, function: Function<'h>) -> u32 {
        self.functions.push(function);
        self.functions.len() as u32 - 1
    }

    /// Goes on with the panic of a host function, if there has been one.
    pub fn resume_panic(&self) {
        if let Some(panic) = self.panic.take() {
            resume_unwind(panic);
        }
    }

    #[cold]
    fn postpone(&self, panic: Box<dyn Any + Send>) -> Box<Failure> {
        self.panic.borrow_mut().get_or_insert(panic);
        Failure::new(RuntimeErrorKind::Interrupted, "a host function has panicked")
    }
}

fn write_line(out: &mut impl Write, [prefix, text]: [&str; 2]) -> io::Result<()> {
    [prefix, text, "\n"].into_iter().try_for_each(|part| out.write_all(part.as_bytes()))
}

impl Host for Surroundings<'_> {
    fn write_line(&self, stream: Stream, parts: [&str; 2]) -> io::Result<()> {
        if stream == Stream::Output {
            self.has_output.set(true);
            write_line(&mut *self.output.borrow_mut(), parts)?;
            return if self.flushes_lines { self.flush() } else { Ok(()) };
        }
        // The two may go to the same place.
        self.flush()?;
        let mut errors = self.error_output.borrow_mut();
        let mut line = BufWriter::with_capacity(1024, &mut *errors);
        match write_line(&mut line, parts).and_then(|()| line.flush()) {
            // That no one reads the complaints any more is no reason to stop the work.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome,
        }
    }

    #[inline]
    fn flush(&self) -> io::Result<()> {
        if self.has_output.get() {
            self.output.borrow_mut().flush()?;
            self.has_output.set(false);
        }
        Ok(())
    }

    fn arguments(&self) -> &[String] {
        &self.args
    }

    fn binding(&self, name: &str) -> Option<u32> {
        self.bindings.get(name).copied()
    }

    fn call(&self, cx: Context, binding: u32, args: &[Val]) -> Outcome<Val> {
        // The host may write to the same place as the program.
        self.flush()?;
        // The function may need what a dead box holds, such as a lock.
        if cx.host_sees_deaths.get() {
            cx.heap.release_stale();
            self.bridge.handles.release_dropped();
        }
        let (scope, function) = (Scope::new(cx, &self.bridge, true), &self.functions[binding as usize]);
        let call = || with_room_to_drop(cx, args, || function(&scope, args));
        let outcome = catch_unwind(AssertUnwindSafe(call)).map_err(|panic| self.postpone(panic))?;
        self.bridge.handles.release_dropped();
        scope.check_not_ended()?;
        outcome
    }
}
