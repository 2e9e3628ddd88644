//! Prints MIR as text, and its control flow in Graphviz's DOT.

use std::fmt::{self, Display, Formatter, Write};

use super::program::{Function, Program};
use crate::base::separated;
use crate::joinir::{Block, Terminator, print_block_body, ssa_operand, ssa_operands};

impl<'a> Function<'a> {
    fn block(self, block: &Block<'a, Terminator>) -> impl Display {
        let graph = self.graph();
        let symbols = self.symbols();
        fmt::from_fn(move |f| {
            write!(f, "  b{}(", block.id.0)?;
            separated(f, block.params().map(|value| ssa_operand(value.into(), symbols)), ", ")?;
            f.write_str("):\n")?;
            print_block_body(f, &graph, block, symbols)?;
            match block.tail {
                Terminator::Jump(target, arguments) => {
                    writeln!(f, "    jump b{}({})", target.0, ssa_operands(graph.arguments(arguments), symbols))
                }
                &Terminator::Branch { condition, then, otherwise, .. } => {
                    writeln!(f, "    branch {}, b{}, b{}", ssa_operand(condition, symbols), then.0, otherwise.0)
                }
                Terminator::Try { body, handler } => writeln!(f, "    try b{}, b{}", body.0, handler.0),
                &Terminator::Return(value) => writeln!(f, "    return {}", ssa_operand(value, symbols)),
            }
        })
    }

    fn write_dot(self, f: &mut Formatter, index: usize) -> fmt::Result {
        writeln!(f, "  subgraph cluster_{index} {{\n    label=\"{}\";", dot_text(self.name()))?;
        for block in self.graph().blocks() {
            writeln!(f, "    f{index}b{} [label=\"{}\"];", block.id.0, dot_text(self.block(&block)))?;
            let labels = match block.tail {
                Terminator::Branch { .. } => ["true", "false"],
                Terminator::Try { .. } => ["", "failure"],
                _ => ["", ""],
            };
            for (target, label) in block.tail.successors().zip(labels) {
                writeln!(f, "    f{index}b{} -> f{index}b{} [label=\"{label}\"];", block.id.0, target.0)?;
            }
        }
        f.write_str("  }\n")
    }
}

impl Display for Function<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "fn {}", self.name())?;
        self.graph().blocks().try_for_each(|block| self.block(&block).fmt(f))
    }
}

impl Program {
    /// The MIR of every function, as text.
    pub fn mir(&self) -> impl Display {
        fmt::from_fn(|f| separated(f, self.functions(), "\n"))
    }

    /// The control flow of every function, for Graphviz.
    pub fn dot(&self) -> impl Display {
        fmt::from_fn(|f| {
            f.write_str("digraph program {\n  node [shape=box, fontname=monospace];\n")?;
            self.functions().enumerate().try_for_each(|(index, function)| function.write_dot(f, index))?;
            f.write_str("}\n")
        })
    }
}

/// Graphviz refuses a quoted string of more than 16,384 bytes, and a wide node is of no use to a reader.
const MAX_LINE_CHARS: usize = 160;
const LINES_PER_STRING: usize = 16;

/// Text as the inside of a quoted DOT label, with its lines flush left and long ones cut short.
fn dot_text(text: impl Display) -> impl Display {
    fmt::from_fn(move |f| write!(Label { out: f, lines: 0, column: 0 }, "{text}"))
}

struct Label<'a, 'f> {
    out: &'a mut Formatter<'f>,
    lines: usize,
    column: usize,
}

impl Write for Label<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let is_plain = !text.bytes().any(|byte| matches!(byte, b'"' | b'\\' | b'&' | b'\n' | 0x80..));
        if is_plain && self.column + text.len() <= MAX_LINE_CHARS {
            self.column += text.len();
            return self.out.write_str(text);
        }
        text.chars().try_for_each(|character| self.write_char(character))
    }

    fn write_char(&mut self, character: char) -> fmt::Result {
        if character == '\n' {
            self.lines += 1;
            self.column = 0;
            // DOT joins strings with `+`.
            return self.out.write_str(if self.lines.is_multiple_of(LINES_PER_STRING) { "\\l\" + \"" } else { "\\l" });
        }
        self.column += 1;
        match character {
            _ if self.column == MAX_LINE_CHARS + 1 => self.out.write_char('…'),
            _ if self.column > MAX_LINE_CHARS => Ok(()),
            '"' => self.out.write_str("\\\""),
            '\\' => self.out.write_str("\\\\"),
            '&' => self.out.write_str("&amp;"),
            _ => self.out.write_char(character),
        }
    }
}
