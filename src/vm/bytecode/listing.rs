//! Bytecode as text.

use std::fmt;

use super::{Field, Instr};
use crate::mir::Program;
use crate::vm::codegen::generate;
use crate::vm::value::{Kind, Val};
use crate::vm::world::World;

impl Program {
    /// The listing of every function's bytecode, as a VM without limits or host functions would generate it.
    pub fn bytecode(&self) -> impl fmt::Display + use<'_> {
        fmt::from_fn(|f| {
            let mut world = World::new(self);
            for (nth, function) in self.functions().enumerate() {
                let body = generate(&mut world, function);
                let gap = if nth == 0 { "" } else { "\n" };
                writeln!(f, "{gap}fn {}/{}, {} registers", function.name(), function.arity(), body.top.0.index())?;
                for (pc, instr) in body.instrs.iter().enumerate() {
                    writeln!(f, "{pc:5}  {}", line(&world, pc, instr).trim_end())?;
                }
            }
            Ok(())
        })
    }
}

fn line(world: &World, pc: usize, instr: &Instr) -> String {
    let (mut result, mut operands) = (String::new(), Vec::new());
    instr.visit(|field| {
        operands.push(match field {
            Field::Write(reg) => return result = format!("r{} = ", reg.index()),
            Field::Top(_) => return,
            Field::Read(reg) => format!("r{}", reg.index()),
            Field::Label(label) => format!("-> {}", label.target(pc)),
            Field::Over(over) => format!("-> {}", pc + 1 + over.0 as usize),
            Field::Constant(value) => constant(world, value),
            Field::Name(name) => format!(".{}", &world.names[name]),
            Field::Function(id) => world.program.0.function(id).name().to_string(),
            Field::Box(id) => world.box_name(id).to_owned(),
            Field::Text(text) => text.to_owned(),
            Field::Number(number) => format!("#{number}"),
        });
    });
    format!("{result}{} {}", instr.name(), operands.join(", "))
}

fn constant(world: &World, value: &Val) -> String {
    match value.kind() {
        Kind::Null => "null".to_owned(),
        Kind::Bool => (value.body() != 0).to_string(),
        Kind::Int => (value.body() as i64).to_string(),
        Kind::Float => format!("{:?}", f64::from_bits(value.body())),
        Kind::String => format!("{:?}", value.as_str().unwrap_or_default()),
        _ => format!("@{}", world.type_name(value)),
    }
}
