//! Prints Normalized JoinIR, one continuation after another.

use std::fmt::{self, Formatter};

use super::{Continuation, JpInst, Normalized};
use crate::base::{Interner, index_of, numbered, separated};
use crate::joinir::loops::LoopAnalysis;
use crate::joinir::{BlockId, print_block_body, ssa_operand, ssa_operands};
use crate::resolve::Bindings;

impl Normalized<'_> {
    pub(crate) fn print(
        &self,
        f: &mut Formatter,
        loops: &LoopAnalysis,
        bindings: &Bindings,
        symbols: &Interner,
    ) -> fmt::Result {
        let graph = self.graph();
        let name = |id: BlockId| {
            fmt::from_fn(move |f| match self.role(id) {
                Continuation::LoopStep(id, _) => numbered(f, "loop_step", index_of(id)),
                Continuation::Exit(id) => numbered(f, "k_exit", index_of(id)),
                Continuation::Plain => numbered(f, "k", id.index()),
            })
        };
        for block in graph.blocks() {
            let params = block.params().map(|value| ssa_operand(value.into(), symbols));
            write!(f, "  {}(", name(block.id))?;
            if let Continuation::LoopStep(id, env) = self.role(block.id) {
                let fields = env.variables(loops).iter().zip(params).map(|(&field, value)| {
                    fmt::from_fn(move |f| write!(f, "{}: {value}", bindings.label(field, symbols)))
                });
                f.write_str("env {")?;
                separated(f, fields, ", ")?;
                write!(f, "}}, k_exit{}", index_of(id))?;
            } else {
                separated(f, params, ", ")?;
            }
            f.write_str("):\n")?;
            print_block_body(f, &graph, &block, symbols)?;
            match block.tail {
                JpInst::TailCallFn(step, env) => {
                    writeln!(f, "    TailCallFn {}({})", name(*step), ssa_operands(graph.arguments(env), symbols))
                }
                JpInst::TailCallKont(target, values) => {
                    writeln!(
                        f,
                        "    TailCallKont {}({})",
                        name(*target),
                        ssa_operands(graph.arguments(values), symbols)
                    )
                }
                &JpInst::If(condition, _, [then, otherwise]) => {
                    writeln!(
                        f,
                        "    If {} then {} else {}",
                        ssa_operand(condition, symbols),
                        name(then),
                        name(otherwise)
                    )
                }
                &JpInst::Try([body, handler]) => writeln!(f, "    Try {} on failure {}", name(body), name(handler)),
                &JpInst::Return(value) => writeln!(f, "    Return {}", ssa_operand(value, symbols)),
            }?;
        }
        Ok(())
    }
}
