//! The VM as a host uses it.

mod api;
mod calls;
mod convert;
mod crossing;
mod error;
mod from_serde;
mod function;
mod handles;
mod host;
mod host_box;
mod interrupter;
mod jit;
mod operations;
mod profiler;
mod profiling;
mod scope;
mod testing;
mod to_serde;
mod value;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::io::{BufWriter, Write};
use std::rc::Rc;

pub use api::{BoxType, HostApi};
pub use convert::{Arguments, FromValue, IntoValue, Serde};
pub use error::{HostError, RuntimeError, StackFrame};
pub use function::{HostFunction, HostMethod};
pub use handles::Handle;
pub use host_box::HostBox;
pub use interrupter::Interrupter;
pub use jit::{Compilation, Jit};
pub use scope::{Access, Scope};
pub use testing::Test;
pub use value::{Record, Value, ValueError};

use self::crossing::Export;
use self::host::Surroundings;
use self::jit::Tiering;
use self::profiler::Profiler;
use self::scope::Enter;
use crate::link::{Effects, Program};
use crate::runtime::{Context, Host, Outcome, Runtime, RuntimeErrorKind, Val};
use crate::vm::Interpreter;

/// What a program may use up. Only the depth of calls is limited by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most steps in one [`Vm::run`] or [`Vm::call`]. A step is a loop trip, a call, or a built-in's work on
    /// 256 bytes or 16 elements. Work that the compiler folds is not counted.
    pub steps: Option<u64>,
    /// The most that [`Vm::memory`] may come to.
    pub memory: Option<usize>,
    /// The most calls under way at one time.
    pub call_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: None, memory: None, call_depth: 250_000 }
    }
}

/// Runs a [`Program`]. Static boxes keep their state from one call to the next, and all is freed when it is dropped.
///
/// A new VM discards output, and gives the program no files and no environment. `'h` is the lifetime of whatever
/// the host lends to it.
///
/// ```
/// let program = hakoc::Compiler::new().compile_str("hello.hako", "print(6 * 7)")?;
/// let mut output = Vec::new();
/// let code = hakoc::Vm::new(&program).output(&mut output).run()?;
/// assert_eq!((code, &output[..]), (0, &b"42\n"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Vm<'h> {
    program: Program,
    host: Surroundings<'h>,
    interpreter: Interpreter,
    tiering: Tiering,
    profiler: Profiler,
    /// After the interpreter, which holds its values. Native code has its address.
    runtime: Rc<Runtime>,
    /// Whether the static boxes have run their initialisers.
    is_started: Cell<bool>,
}

impl<'h> Vm<'h> {
    /// A VM that has not run anything yet.
    pub fn new(program: &Program) -> Self {
        let runtime = Rc::new(Runtime::new(program, Limits::default().call_depth));
        let mut tiering = Tiering::default();
        let (host, interpreter) =
            (Surroundings::new(&runtime.heap), Interpreter::new(&runtime, tiering.restart(&runtime)));
        Self {
            program: program.clone(),
            host,
            interpreter,
            tiering,
            profiler: Profiler::None,
            runtime,
            is_started: Cell::new(false),
        }
    }

    /// Sends what the program prints to `output`. It is buffered, and flushed whenever the host gets control.
    #[must_use]
    pub fn output(mut self, output: impl Write + 'h) -> Self {
        self.host.output = RefCell::new(BufWriter::with_capacity(32 << 10, Box::new(output)));
        self
    }

    /// Whether to flush the output after each line too, as suits a terminal.
    #[must_use]
    pub fn flush_lines(mut self, flush: bool) -> Self {
        self.host.flushes_lines = flush;
        self
    }

    /// Sends what the program writes with `error` and the like to `output`.
    #[must_use]
    pub fn error_output(mut self, output: impl Write + 'h) -> Self {
        self.host.error_output = RefCell::new(Box::new(output));
        self
    }

    /// Sets the arguments that `main` receives.
    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.host.args = args.into_iter().map(Into::into).collect();
        self
    }

    /// Lets the program read and write any file that the process can.
    #[must_use]
    pub fn grant_files(self) -> Self {
        self.runtime.denied.update(|denied| denied - Effects::FILES);
        self
    }

    /// Lets the program read the process's environment variables and standard input. What it sets, only it sees.
    #[must_use]
    pub fn grant_environment(self) -> Self {
        self.runtime.denied.update(|denied| denied - Effects::ENVIRONMENT);
        self
    }

    /// Sets the limits.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        self.runtime.meter.limit.set(limits.steps);
        self.runtime.heap.set_limit(limits.memory);
        self.runtime.call_depth.set(limits.call_depth);
        self.without_code()
    }

    /// Sets when code is compiled for the machine.
    #[must_use]
    pub fn jit(mut self, jit: Jit) -> Self {
        self.tiering.jit = jit;
        self.without_code()
    }

    /// Keeps the text of what is compiled for [`Vm::take_compilations`]. It is then compiled on the calling thread.
    #[must_use]
    pub fn keep_compilations(mut self) -> Self {
        self.tiering.keeps_compilations = true;
        self.without_code()
    }

    /// Makes native code go back to the interpreter at random points, which a seed decides. This is for tests.
    #[must_use]
    pub fn fail_guards(mut self, seed: u64) -> Self {
        self.tiering.failing_guards = Some(seed);
        self.without_code()
    }

    /// Drops the bytecode and the native code, which depend on the limits, the host's functions and the tier.
    fn without_code(mut self) -> Self {
        let tier = self.tiering.restart(&self.runtime).filter(|_| !self.profiler.needs_interpreter());
        self.interpreter.forget_code(&self.runtime, tier);
        self
    }

    /// Takes each value's memory from the system's allocator, and looks for cycles before every allocation. This is
    /// very slow, and is for running under a memory checker such as valgrind.
    #[must_use]
    pub fn check_heap(self) -> Self {
        self.runtime.heap.set_checked(true);
        self
    }

    /// Makes `function` the meaning of an `externcall` name, a dotted name such as `hostbridge.invoke`, or `new` of a
    /// box that the program does not declare. It takes the place of a built-in of that name. An `Err` becomes a
    /// runtime error with that message. Unlike a function of a [`HostApi`], it takes any number of arguments, and gets
    /// a box, a function, a record or a variant as its text.
    #[must_use]
    pub fn bind(mut self, name: &str, function: impl FnMut(&[Value]) -> Result<Value, String> + 'h) -> Self {
        self.host.bind_untyped(&self.runtime, name, function);
        self.without_code()
    }

    /// Gives the program typed functions and boxes. A later one takes the place of an earlier one of its name.
    #[must_use]
    pub fn host_api(mut self, api: HostApi<'h>) -> Self {
        self.host.add_api(&self.runtime, api);
        self.without_code()
    }

    /// A handle with which another thread can stop this VM.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.runtime.meter.signals.clone())
    }

    /// The bytes that the VM holds from the system for the program's values, frames and native code.
    pub fn memory(&self) -> usize {
        self.runtime.heap.held_bytes()
    }

    /// What has been compiled since the last call, after [`Vm::keep_compilations`].
    pub fn take_compilations(&mut self) -> Vec<Compilation> {
        self.tiering.take_compilations()
    }

    /// Frees unreachable cycles now, and gives unused memory back. A running program does the first by itself.
    pub fn collect(&mut self) {
        self.runtime.heap.collect_all();
        // A host box that is freed may drop handles.
        while self.host.bridge.handles.release_dropped() {
            self.runtime.heap.collect_all();
        }
    }

    /// Runs the program's entry, if it has one, and gives the exit code.
    pub fn run(&mut self) -> Result<u8, RuntimeError> {
        let outcome = self.perform(|cx| {
            let result = run_entry(cx)?;
            Ok(result.as_int().or(result.as_bool().map(i64::from)).unwrap_or(0) as u8)
        });
        outcome.or_else(|error| if let RuntimeErrorKind::Exit(code) = error.kind { Ok(code) } else { Err(error) })
    }

    /// Runs the program's entry, and gives its result, which is `null` if it has no entry. `exit` is an error here.
    pub fn evaluate<R: FromValue>(&mut self) -> Result<R, RuntimeError> {
        self.enter(|scope| scope.result(&run_entry(scope.cx)?))
    }

    /// Calls a method of a static box, named as in `Main.main`, or a top-level function. The name means what it
    /// would in the entry file.
    pub fn invoke<R: FromValue>(&mut self, name: &str, args: impl Arguments) -> Result<R, RuntimeError> {
        self.enter(|scope| scope.result(&scope.call_named(name, args)?))
    }

    /// As [`Vm::invoke`], but a box, a function, a record or a variant in the result arrives as its text.
    pub fn call(&mut self, name: &str, args: &[Value]) -> Result<Value, RuntimeError> {
        self.enter(|scope| Export::with_text(scope.cx).value(&scope.call_named(name, args)?))
    }

    /// Does something for the host, after the static boxes' initialisers and before the output is flushed.
    fn perform<T>(&self, action: impl FnOnce(Context) -> Outcome<T>) -> Result<T, RuntimeError> {
        self.host.bridge.handles.release_dropped();
        let outcome = self.interpreter.perform(&self.runtime, &self.host, |cx| {
            cx.meter.poll()?;
            if !self.is_started.get() {
                cx.start_static_boxes()?;
                self.is_started.set(true);
            }
            action(cx)
        });
        self.host.bridge.handles.release_dropped();
        self.host.resume_panic();
        let outcome = match (outcome, self.host.flush()) {
            (Err(failure), Err(_)) if !matches!(failure.kind, RuntimeErrorKind::Exit(_)) => Err(failure),
            (_, Err(error)) => Err(error.into()),
            (outcome, Ok(())) => outcome,
        };
        outcome.map_err(|failure| {
            if failure.kind == RuntimeErrorKind::Interrupted {
                self.runtime.meter.signals.clear_interrupt();
            }
            RuntimeError::new(*failure, self.runtime.program())
        })
    }
}

fn run_entry(cx: Context) -> Outcome<Val> {
    cx.program().entry.map_or(Ok(Val::NULL), |entry| cx.run_entry(entry))
}

impl Access for &mut Vm<'_> {}

impl Enter for &mut Vm<'_> {
    fn enter<T>(self, action: impl FnOnce(&Scope) -> Outcome<T>) -> Result<T, RuntimeError> {
        self.perform(|cx| action(&Scope::new(cx, &self.host.bridge, false)))
    }
}

impl fmt::Debug for Vm<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vm").field("program", &self.program).finish_non_exhaustive()
    }
}
