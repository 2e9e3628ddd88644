//! Bytecode as text.

use std::fmt::{self, Display, Write};

use super::bytecode::{Field, Instr, Rare, Reg};
use super::codegen::{Instrumentation, generate};
use crate::base::separated;
use crate::link::{Kind, Program, TypeId};
use crate::runtime::Runtime;

impl Program {
    /// The listing of every function's bytecode, as a VM without limits or host functions would generate it.
    pub fn bytecode(&self) -> impl Display + use<'_> {
        fmt::from_fn(|f| {
            let runtime = Runtime::new(self, 0);
            let mut text = String::new();
            for (nth, function) in self.functions().enumerate() {
                let body = generate(&runtime, &|_| None, function, Instrumentation::None).map_err(|_| fmt::Error)?;
                let gap = if nth == 0 { "" } else { "\n" };
                writeln!(f, "{gap}fn {}/{}, {} registers", function.name(), function.arity(), body.top.0.index())?;
                for (pc, instr) in body.instrs.iter().enumerate() {
                    Line { f: &mut text, runtime: &runtime, pc }.write(instr)?;
                }
                f.write_str(&text)?;
                text.clear();
            }
            Ok(())
        })
    }
}

struct Line<'a> {
    f: &'a mut String,
    runtime: &'a Runtime,
    pc: usize,
}

impl Line<'_> {
    fn write(&mut self, instr: &Instr) -> fmt::Result {
        let mut digits = itoa::Buffer::new();
        let number = digits.format(self.pc);
        [&"     "[number.len().min(5)..], number, "  "].into_iter().try_for_each(|text| self.f.write_str(text))?;
        let result = instr.result();
        if let Some(result) = result {
            self.register(result.0)?;
            self.f.write_str(" = ")?;
        }
        let mut written = self.f.write_str(instr.name());
        let mut separator = " ";
        instr.visit(|field| {
            if !matches!((&field, result), (Field::Top(_), _) | (Field::Write(_), Some(_))) {
                written = written.and_then(|()| self.f.write_str(separator)).and_then(|()| self.field(field));
                separator = ", ";
            }
        });
        written.and_then(|()| self.f.write_str("\n"))
    }

    fn numbered(&mut self, prefix: &str, number: impl itoa::Integer) -> fmt::Result {
        self.f.write_str(prefix)?;
        self.f.write_str(itoa::Buffer::new().format(number))
    }

    fn register(&mut self, reg: Reg) -> fmt::Result {
        self.numbered("r", reg.index())
    }

    fn field(&mut self, field: Field) -> fmt::Result {
        let program = self.runtime.program();
        match field {
            Field::Read(&reg) | Field::Write(&reg) => self.register(reg),
            Field::Top(_) => Ok(()),
            Field::Label(label) => self.numbered("-> ", label.target(self.pc)),
            Field::Over(over) => self.numbered("-> ", self.pc + 1 + over.0 as usize),
            Field::Constant(value) => write!(self.f, "{}", self.runtime.literal(value)),
            Field::Name(name) | Field::Rare(Rare::CallParent(name)) => write!(self.f, ".{}", self.runtime.name(name)),
            Field::Function(id) => write!(self.f, "{}", program.function(id).name()),
            Field::Box(id) => self.f.write_str(program.box_name(id)),
            Field::Type(id) => self.alternatives(id),
            Field::Rare(Rare::Cast(id)) => self.f.write_str("Cast ").and_then(|()| self.alternatives(id)),
            Field::Rare(op) => write!(self.f, "{op:?}"),
            Field::Text(text) => self.f.write_str(text),
            Field::Number(number) => self.numbered("#", number),
        }
    }

    fn alternatives(&mut self, id: TypeId) -> fmt::Result {
        let program = self.runtime.program();
        let (kind, boxes) = program.meanings.parts(id);
        let names = || kind.map(Kind::name).into_iter().chain(boxes.iter().map(|&id| program.box_name(id)));
        write!(self.f, "{}", fmt::from_fn(|f| separated(f, names(), " | ")))
    }
}
