//! Prints the stages before MIR, and the loop report, as the compiler goes through the inputs.

use std::io::{self, Write};

use hakoc::ir::FunctionKind;
use hakoc::{Compiler, Declared, Input, Observer, Stages};

use super::args::{Emit, Format};
use super::failure::Failure;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Stage(Emit),
    Loops(Format),
}

pub struct Listing<W> {
    subject: Subject,
    styled: bool,
    /// The output, until a write to it fails.
    out: io::Result<W>,
}

impl<W: Write> Listing<W> {
    pub fn new(subject: Subject, styled: bool, out: W) -> Self {
        Self { subject, styled, out: Ok(out) }
    }

    pub fn run(mut self, compiler: &mut Compiler, inputs: &[Input]) -> Result<(), Failure> {
        let verdict = compiler.check(inputs, Some(&mut self));
        let written = self.out.and_then(|mut out| out.flush());
        verdict?;
        written.map_err(Failure::Output)
    }

    fn write(&mut self, write: impl FnOnce(&mut W) -> io::Result<()>) {
        if let Ok(Err(error)) = self.out.as_mut().map(write) {
            self.out = Err(error);
        }
    }
}

impl<W: Write> Observer for Listing<W> {
    fn declaration(&mut self, declared: &Declared) {
        if declared.is_input && self.subject == Subject::Stage(Emit::Ast) {
            self.write(|out| write!(out, "{declared}"));
        }
    }

    fn function(&mut self, stages: &Stages) {
        let subject = self.subject;
        let styled = self.styled;
        // A lambda's tree and variables are listed with those of the function around it.
        let is_lambda = stages.ast.functions[stages.function].kind == FunctionKind::Lambda;
        self.write(|out| match subject {
            _ if !stages.is_input => Ok(()),
            Subject::Stage(Emit::Ast | Emit::Bindings) if is_lambda => Ok(()),
            Subject::Stage(Emit::Ast) => write!(out, "{}", stages.ast_text()),
            Subject::Stage(Emit::Bindings) => write!(out, "{}", stages.bindings_text()),
            Subject::Stage(Emit::Structured) => write!(out, "{}", stages.structured_text()),
            Subject::Stage(_) => write!(out, "{}", stages.normalized_text()),
            Subject::Loops(format) => stages.loop_reports().iter().try_for_each(|report| {
                match format {
                    Format::Text => out.write_all(report.render(styled).as_bytes())?,
                    Format::Json => serde_json::to_writer(&mut *out, report)?,
                }
                writeln!(out)
            }),
        });
    }
}
