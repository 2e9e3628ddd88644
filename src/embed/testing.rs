//! Finds and runs a program's `test_*` functions.

use super::{RuntimeError, Vm};
use crate::base::FileId;
use crate::link::{Function, FunctionId, Program};
use crate::runtime::{Failure, Val};
use crate::syntax::FunctionKind;

/// A function or a method of the entry file whose name starts with `test_`.
///
/// ```
/// let source = "function test_sum() { assert_eq(1 + 1, 2) }  function test_list() { assert_eq([1], [2]) }";
/// let program = hakoc::Compiler::new().compile_str("sums.hako", source)?;
/// let failed = program.tests().filter(|test| hakoc::Vm::new(&program).run_test(test).is_err());
/// assert_eq!(failed.map(|test| test.name()).collect::<Vec<_>>(), ["test_list"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Test {
    program: Program,
    function: FunctionId,
}

impl Test {
    /// The name with its box, such as `Parser.test_numbers`.
    pub fn name(&self) -> String {
        self.function().name().to_string()
    }

    /// Whether it has parameters. Nothing gives them values, so it cannot run.
    pub fn needs_arguments(&self) -> bool {
        self.function().arity() > 0
    }

    fn function(&self) -> Function<'_> {
        self.program.0.function(self.function)
    }
}

impl Program {
    /// The tests of the entry file, in the order of the source.
    pub fn tests(&self) -> impl Iterator<Item = Test> {
        let is_test = |Function { program, id, def, .. }: &Function| {
            let is_callable = match (def.kind, def.owner) {
                (FunctionKind::Free, _) => true,
                // A later method of the same name may have replaced it.
                (FunctionKind::Method | FunctionKind::StaticMethod, Some(owner)) => {
                    program.boxes.function(owner, def.name) == Some(*id)
                }
                _ => false,
            };
            is_callable && def.file == FileId::default() && program.names[def.name].starts_with("test_")
        };
        self.functions().filter(is_test).map(|function| Test { program: self.clone(), function: function.id })
    }
}

impl Vm<'_> {
    /// Runs a test, on a new instance if it is a method that needs one. Give each test a new VM, or it sees what the
    /// others left in the static boxes.
    ///
    /// # Errors
    /// The test has failed: it ended with an error, called `exit` or returned `false`, or is not of this VM's program.
    pub fn run_test(&mut self, test: &Test) -> Result<(), RuntimeError> {
        let is_own = std::sync::Arc::ptr_eq(&self.program.0, &test.program.0);
        let def = test.function().def;
        self.perform(|cx| {
            if !is_own || test.needs_arguments() {
                let fault = if is_own { "has parameters" } else { "belongs to another program" };
                return Err(Failure::script(format!("the test `{}` {fault}", test.name())));
            }
            let result = match def.owner {
                None => cx.engine.call(test.function, &[Val::NULL])?,
                Some(owner) if def.kind == FunctionKind::StaticMethod => {
                    cx.call_method(def.name, &mut [cx.singleton(owner)?])?
                }
                Some(owner) => cx.call_method(def.name, &mut [cx.entry_receiver(owner)?])?,
            };
            match result.as_bool() {
                Some(false) => Err(Failure::script(format!("`{}` returned `false`", test.name()))),
                _ => Ok(()),
            }
        })
    }
}
