//! The VM as a host uses it.

mod error;
mod host;
mod interrupter;
mod jit;
mod profiling;
mod testing;
mod value;

use std::cell::RefCell;
use std::fmt;
use std::io::{BufWriter, Write};
use std::rc::Rc;

pub use error::{RuntimeError, StackFrame};
pub use interrupter::Interrupter;
pub use jit::{Compilation, Jit};
pub use testing::Test;
pub use value::Value;

use self::host::Surroundings;
use self::jit::Tiering;
use self::profiling::Profiler;
use self::value::Export;
use crate::base::{FileId, did_you_mean};
use crate::link::{Effects, Item, Program};
use crate::runtime::{Context, Failure, Host, Outcome, Runtime, RuntimeErrorKind, Val};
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
    is_started: bool,
}

impl<'h> Vm<'h> {
    /// A VM that has not run anything yet.
    pub fn new(program: &Program) -> Self {
        let runtime = Rc::new(Runtime::new(program, Limits::default().call_depth));
        let mut tiering = Tiering::default();
        let (host, interpreter) = (Surroundings::default(), Interpreter::new(&runtime, tiering.restart(&runtime)));
        Self {
            program: program.clone(),
            host,
            interpreter,
            tiering,
            profiler: Profiler::None,
            runtime,
            is_started: false,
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
    /// runtime error with that message.
    #[must_use]
    pub fn bind(mut self, name: &str, function: impl FnMut(&[Value]) -> Result<Value, String> + 'h) -> Self {
        self.host.bind(name, Box::new(function));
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
    }

    /// Runs the program's entry, if it has one, and gives the exit code.
    pub fn run(&mut self) -> Result<u8, RuntimeError> {
        let outcome = self.perform(|cx| {
            let Some(entry) = cx.program().entry else { return Ok(0) };
            let result = cx.run_entry(entry)?;
            Ok(result.as_int().or(result.as_bool().map(i64::from)).unwrap_or(0) as u8)
        });
        outcome.or_else(|error| if let RuntimeErrorKind::Exit(code) = error.kind { Ok(code) } else { Err(error) })
    }

    /// Calls a method of a static box, named as in `Main.main`, or a top-level function. The name means what it
    /// would in the entry file.
    pub fn call(&mut self, name: &str, args: &[Value]) -> Result<Value, RuntimeError> {
        self.perform(|cx| {
            let (global, method) = name.rsplit_once('.').map_or((name, None), |(owner, method)| (owner, Some(method)));
            let mut values = vec![Val::NULL];
            for arg in args {
                values.push(arg.import(cx)?);
            }
            let program = cx.runtime.program();
            let item = program.names.get(global).and_then(|global| program.namespace.find(FileId::default(), global));
            let result = match (item, method) {
                (Some(Item::Function(function)), None) => cx.engine.call(function, &values)?,
                (Some(Item::Box(owner)), Some(method)) => {
                    values[0] = cx.singleton(owner)?;
                    cx.call_method(cx.intern(method), &mut values)?
                }
                _ => {
                    let help = did_you_mean(global, program.declared_names());
                    return Err(Failure::script(format!("the program has no function `{name}`")).maybe_help(help));
                }
            };
            Export::new(cx).value(&result)
        })
    }

    /// Does something for the host, after the static boxes' initialisers and before the output is flushed.
    fn perform<T>(&mut self, action: impl FnOnce(Context) -> Outcome<T>) -> Result<T, RuntimeError> {
        let outcome = self.interpreter.perform(&self.runtime, &self.host, |cx| {
            cx.meter.poll()?;
            if !self.is_started {
                cx.start_static_boxes()?;
                self.is_started = true;
            }
            action(cx)
        });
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

impl fmt::Debug for Vm<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vm").field("program", &self.program).finish_non_exhaustive()
    }
}
