//! MIR as JSON, in the dialect of Hakorune's tools. `docs/mir-json.md` describes it.

mod instruction;
mod read;
mod schema;
mod write;

use std::io;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::base::Diagnostics;
use crate::link::Program;

impl Program {
    /// Writes the program as MIR JSON, which is made in memory first. `out` needs no buffer of its own.
    ///
    /// ```
    /// use hakoc::{Compiler, Program, Vm};
    ///
    /// let mut json = Vec::new();
    /// Compiler::new().compile_str("answer.hako", "return 6 * 7")?.write_mir_json(&mut json)?;
    /// let program = Program::from_mir_json("answer.json", str::from_utf8(&json)?)?;
    /// assert_eq!(Vm::new(&program).run()?, 42);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_mir_json(&self, out: impl io::Write) -> io::Result<()> {
        write::write(&self.0, out)
    }

    /// Whether a text is meant as MIR JSON, and not as Program JSON: it is an object with `functions` and no `body`.
    pub fn is_mir_json(text: &str) -> bool {
        #[derive(Deserialize)]
        struct Keys {
            #[serde(rename = "functions")]
            _functions: IgnoredAny,
            body: Option<IgnoredAny>,
        }
        serde_json::from_str(text.trim_start_matches('\u{feff}')).is_ok_and(|keys: Keys| keys.body.is_none())
    }

    /// Loads and verifies MIR JSON from hakoc or from Hakorune (v1 or v0). `name` stands for the file in errors.
    ///
    /// # Errors
    /// The first fault of a malformed file, with the function, block and instruction that it is in.
    pub fn from_mir_json(name: &str, text: &str) -> Result<Self, Diagnostics> {
        match read::read(text) {
            Ok(program) => Ok(Self(program.into())),
            Err(flaw) => Err(flaw.diagnostic(name, text).into()),
        }
    }
}
