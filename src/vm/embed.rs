//! The VM as a host uses it.

use std::fmt;
use std::io::{BufWriter, Write};

use super::error::{Failure, Outcome, RuntimeError, RuntimeErrorKind};
use super::host_value::Value;
use super::machine::Machine;
use super::value::Val;
use crate::base::{FileId, did_you_mean, known};
use crate::mir::{Global, MemberKind, Program};
use crate::syntax::{BoxKind, FunctionKind};

/// What a program may use up. Only the depth of calls is limited by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most loop trips and calls in one [`Vm::run`] or [`Vm::call`]. Work that the compiler folds is not counted.
    pub steps: Option<u64>,
    /// The most bytes in the program's values and frames at one time. It may be passed by about a sixteenth before
    /// that is noticed.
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
    machine: Box<Machine<'h>>,
    /// Whether the static boxes have run their initialisers.
    is_started: bool,
}

impl<'h> Vm<'h> {
    /// A VM that has not run anything yet.
    pub fn new(program: &Program) -> Self {
        Self { machine: Box::new(Machine::new(program)), is_started: false }
    }

    /// Sends what the program prints to `output`. It is buffered, and flushed whenever the host gets control.
    #[must_use]
    pub fn output(mut self, output: impl Write + 'h) -> Self {
        self.machine.host.output = BufWriter::with_capacity(32 << 10, Box::new(output));
        self
    }

    /// Whether to flush the output after each line too, as suits a terminal.
    #[must_use]
    pub fn flush_lines(mut self, flush: bool) -> Self {
        self.machine.host.flushes_lines = flush;
        self
    }

    /// Sends what the program writes with `error` and the like to `output`.
    #[must_use]
    pub fn error_output(mut self, output: impl Write + 'h) -> Self {
        self.machine.host.error_output = Box::new(output);
        self
    }

    /// Sets the arguments that `main` receives.
    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.machine.host.args = args.into_iter().map(Into::into).collect();
        self
    }

    /// Lets the program read and write any file that the process can.
    #[must_use]
    pub fn grant_files(mut self) -> Self {
        self.machine.host.grants_files = true;
        self
    }

    /// Lets the program read the process's environment variables and standard input. What it sets, only it sees.
    #[must_use]
    pub fn grant_environment(mut self) -> Self {
        self.machine.host.grants_environment = true;
        self
    }

    /// Sets the limits.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.machine.set_limits(limits);
        self
    }

    /// Makes `function` the meaning of an `externcall` name, a dotted name such as `hostbridge.invoke`, or `new` of a
    /// box that the program does not declare. It takes the place of a built-in of that name. An `Err` becomes a
    /// runtime error with that message.
    #[must_use]
    pub fn bind(mut self, name: &str, function: impl FnMut(&[Value]) -> Result<Value, String> + 'h) -> Self {
        self.machine.world.bindings.insert(name.to_owned(), self.machine.host.functions.len());
        self.machine.host.functions.push(Box::new(function));
        self.machine.forget_code();
        self
    }

    /// Runs the program's entry, if it has one, and gives the exit code.
    pub fn run(&mut self) -> Result<u8, RuntimeError> {
        let outcome = self.perform(|machine| {
            let Some(entry) = machine.world.program.0.entry else { return Ok(0) };
            let def = machine.world.program.0.functions[entry];
            let mut args = vec![def.owner.map(|owner| machine.world.singleton(owner)).unwrap_or_default()];
            // A plain `box Main` is created for the run, as `new` would.
            if let Some(owner) =
                def.owner.filter(|&owner| machine.world.program.0.boxes[owner].kind == BoxKind::Instance)
                && let Some(birth) = machine.world.class(owner).function(known::BIRTH)
            {
                machine.call(birth, &args)?;
            }
            args.extend((def.arity > 0).then(|| machine.arguments()));
            let result = machine.call(entry, &args)?;
            Ok(result.as_int().or(result.as_bool().map(i64::from)).unwrap_or(0) as u8)
        });
        outcome.or_else(|error| if let RuntimeErrorKind::Exit(code) = error.kind { Ok(code) } else { Err(error) })
    }

    /// Calls a method of a static box, named as in `Main.main`, or a top-level function.
    pub fn call(&mut self, name: &str, args: &[Value]) -> Result<Value, RuntimeError> {
        self.perform(|machine| {
            let (global, method) = name.rsplit_once('.').map_or((name, None), |(owner, method)| (owner, Some(method)));
            let mut values = vec![Val::NULL];
            for arg in args {
                values.push(arg.import(machine)?);
            }
            let program = machine.world.program.clone();
            let result = match (program.0.global(FileId::default(), global), method) {
                (Some(Global::Function(function)), None) => machine.call(function, &values)?,
                (Some(Global::Box(owner)), Some(method)) => {
                    values[0] = machine.world.singleton(owner);
                    let method = machine.world.names.intern(method);
                    machine.call_method(method, values)?
                }
                _ => {
                    let help = did_you_mean(global, program.0.globals.keys().map(|&name| &program.0.names[name]));
                    return Err(Failure::script(format!("the program has no function `{name}`")).help(help));
                }
            };
            Value::export(machine, &result)
        })
    }

    /// Does something for the host, after the static boxes' initialisers and before the output is flushed.
    fn perform<T>(&mut self, action: impl FnOnce(&mut Machine<'h>) -> Outcome<T>) -> Result<T, RuntimeError> {
        self.machine.rewind();
        let outcome = self.start().and_then(|()| action(&mut self.machine));
        let outcome = match (outcome, self.machine.host.output.flush()) {
            (Err(failure), Err(_)) if !matches!(failure.kind, RuntimeErrorKind::Exit(_)) => Err(failure),
            (_, Err(error)) => Err(error.into()),
            (outcome, Ok(())) => outcome,
        };
        outcome.map_err(|failure| RuntimeError::new(*failure, &self.machine.world.program.0))
    }

    fn start(&mut self) -> Outcome<()> {
        if std::mem::replace(&mut self.is_started, true) {
            return Ok(());
        }
        let program = self.machine.world.program.clone();
        let program = &*program.0;
        for (id, def) in program.boxes.iter().filter(|(_, def)| def.kind == BoxKind::Static) {
            let runs_first = |kind| matches!(kind, FunctionKind::Initializer | FunctionKind::BirthOnce);
            let mut functions = program.members[def.members].iter().filter_map(|member| match member.kind {
                MemberKind::Function(function) => Some(program.functions[function].kind),
                _ => None,
            });
            if def.parent.is_some() || functions.any(runs_first) {
                let singleton = self.machine.world.singleton(id);
                singleton.as_object().map_or(Ok(()), |object| self.machine.wake(&singleton, object))?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Vm<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vm").field("program", &self.machine.world.program).finish_non_exhaustive()
    }
}
