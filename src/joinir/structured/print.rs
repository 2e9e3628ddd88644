//! Prints Structured JoinIR as nested blocks.

use std::fmt::{self, Display, Formatter};

use super::{Block, Condition, ConditionKind, Node, Region, Structured};
use crate::base::{Interner, List, indent, index_of, numbered, separated};
use crate::joinir::{Inst, Op, Operand, OperandKind, print_inst};
use crate::resolve::{BindingId, Bindings};

impl Structured {
    /// The parameters and the body, to follow the function's name.
    pub(crate) fn print(&self, f: &mut Formatter, bindings: &Bindings, symbols: &Interner) -> fmt::Result {
        let printer = Printer { function: self, bindings, symbols, depth: 0 };
        writeln!(f, "({}) {}", printer.variables(&self.params), printer.block(self.body))
    }
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    function: &'a Structured,
    bindings: &'a Bindings,
    symbols: &'a Interner,
    depth: usize,
}

impl<'a> Printer<'a> {
    fn operand(self, operand: Operand) -> impl Display {
        fmt::from_fn(move |f| match operand.kind() {
            OperandKind::Value(value) => numbered(f, "t", value.index()),
            OperandKind::Binding(id) => {
                self.bindings.label(id, self.symbols).fmt(f)?;
                numbered(f, "#", id.index())
            }
            OperandKind::Constant(constant) => constant.kind(self.symbols).fmt(f),
        })
    }

    fn variables(self, variables: &'a [BindingId]) -> impl Display {
        fmt::from_fn(move |f| separated(f, variables.iter().map(|&id| self.operand(id.into())), ", "))
    }

    fn assigns(self, region: Region) -> impl Display {
        fmt::from_fn(move |f| match &self.function.assigned[region.assigned] {
            [] => Ok(()),
            assigned => write!(f, " [{}]", self.variables(assigned)),
        })
    }

    fn block(self, block: Block) -> impl Display {
        fmt::from_fn(move |f| {
            f.write_str("{\n")?;
            Self { depth: self.depth + 1, ..self }.nodes(f, block)?;
            indent(f, self.depth)?;
            f.write_str("}")
        })
    }

    fn nodes(self, f: &mut Formatter, block: Block) -> fmt::Result {
        self.function.nodes[block].iter().try_for_each(|&node| match node {
            Node::Run(insts) => self.run(f, insts),
            Node::Sequence(block) => self.nodes(f, block),
            _ => {
                if let Node::Loop(id) = node {
                    self.run(f, self.function.loops[id].entry)?;
                }
                indent(f, self.depth)?;
                self.control(f, node)?;
                f.write_str("\n")
            }
        })
    }

    fn run(self, f: &mut Formatter, insts: List<Inst>) -> fmt::Result {
        insts.ids().try_for_each(|id| {
            indent(f, self.depth)?;
            if let Some(target) = self.function.target(id) {
                self.operand(target.into()).fmt(f)?;
                f.write_str(" = ")?;
            }
            let op = self.function.insts[id].op;
            if !matches!(op, Op::Copy) || self.function.target(id).is_none() {
                numbered(f, "t", index_of(id))?;
                f.write_str(" = ")?;
            }
            print_inst(f, op, self.function.operands(id), self.symbols, |operand| self.operand(operand))?;
            f.write_str("\n")
        })
    }

    fn control(self, f: &mut Formatter, node: Node) -> fmt::Result {
        match node {
            Node::If(id) => {
                let conditional = self.function.ifs[id];
                write!(f, "If{} ", self.assigns(conditional.region))?;
                let arms = self.function.arms[conditional.arms].iter().map(|arm| {
                    fmt::from_fn(move |f| write!(f, "{} then {}", self.condition(arm.condition), self.block(arm.body)))
                });
                separated(f, arms, " else ")?;
                if conditional.otherwise.is_empty() {
                    Ok(())
                } else {
                    write!(f, " else {}", self.block(conditional.otherwise))
                }
            }
            Node::Loop(id) => {
                let repeated = self.function.loops[id];
                let condition = self.condition(repeated.condition);
                let body = self.block(repeated.body);
                write!(f, "Loop{} {condition} do {body}", self.assigns(repeated.region))
            }
            Node::Try(id) => {
                let protected = self.function.tries[id];
                let body = self.block(protected.body);
                let handler = self.block(protected.handler);
                write!(f, "Try{} {body} on failure {handler}", self.assigns(protected.region))
            }
            Node::Return(value) => write!(f, "Return {}", self.operand(value)),
            _ => write!(f, "{node:?}"),
        }
    }

    fn condition(self, condition: Condition) -> impl Display {
        fmt::from_fn(move |f| self.write_condition(f, condition))
    }

    fn write_condition(self, f: &mut Formatter, condition: Condition) -> fmt::Result {
        f.write_str(if condition.negated { "not " } else { "" })?;
        let (terms, separator) = match condition.kind {
            ConditionKind::Test(setup, value, _) if setup.is_empty() => return self.operand(value).fmt(f),
            ConditionKind::Test(setup, value, _) => {
                let promoted = if condition.promoted_as.is_some() { "promoted " } else { "" };
                return write!(f, "{} {promoted}{}", self.block(setup), self.operand(value));
            }
            ConditionKind::All(terms) => (terms, " and "),
            ConditionKind::Any(terms) => (terms, " or "),
        };
        f.write_str("(")?;
        separated(f, self.function.conditions[terms].iter().map(|&term| self.condition(term)), separator)?;
        f.write_str(")")
    }
}
