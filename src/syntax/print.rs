//! Prints declarations, and function bodies as indented statements with parenthesised expressions.

use std::fmt::{self, Display, Formatter};

use la_arena::Idx;

use super::ast::{Ast, Block, Expr, ExprId, Exprs, Function, Name, Pattern, PatternKind, Protected, Stmt};
use super::{Declaration, DeclarationKind, Metadata};
use crate::base::{Interner, List, indent, separated};

/// One line for a declaration of the file with this `text`.
pub(crate) fn print_declaration(
    f: &mut Formatter,
    declaration: &Declaration,
    symbols: &Interner,
    text: &str,
) -> fmt::Result {
    let name = &symbols[declaration.name];
    match declaration.kind {
        DeclarationKind::Using(alias) => writeln!(f, "using {name:?} as {}", &symbols[alias]),
        DeclarationKind::Box(kind) => writeln!(f, "{} {name}", format!("{kind:?}").to_lowercase()),
        DeclarationKind::Parent => writeln!(f, "  from {name}"),
        DeclarationKind::Field => writeln!(f, "  field {name}"),
        DeclarationKind::WeakField => writeln!(f, "  weak field {name}"),
        DeclarationKind::Delegate(field, method) => {
            writeln!(f, "  delegate {name} to {}.{}", &symbols[field], &symbols[method])
        }
        DeclarationKind::Entry(value) => writeln!(f, "  entry {value}"),
        DeclarationKind::Function(kind) => writeln!(f, "  {} {name}", format!("{kind:?}").to_lowercase()),
        DeclarationKind::Metadata(metadata) => print_metadata(f, metadata, text),
    }
}

fn print_metadata(f: &mut Formatter, metadata: Metadata, text: &str) -> fmt::Result {
    writeln!(f, "    # {} {:?}", format!("{:?}", metadata.kind).to_lowercase(), &text[metadata.span.range()])
}

/// The metadata, parameters and body of a function, to follow the line of its declaration.
pub(crate) fn print_function(
    f: &mut Formatter,
    ast: &Ast,
    root: Idx<Function>,
    symbols: &Interner,
    text: &str,
) -> fmt::Result {
    ast.metadata.iter().try_for_each(|&metadata| print_metadata(f, metadata, text))?;
    let printer = Printer { ast, symbols, depth: 2 };
    writeln!(f, "    {}", printer.function(root))
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    ast: &'a Ast,
    symbols: &'a Interner,
    depth: usize,
}

impl<'a> Printer<'a> {
    fn function(self, function: Idx<Function>) -> impl Display {
        let Function { params, body, .. } = self.ast.functions[function];
        fmt::from_fn(move |f| {
            write!(
                f,
                "fn({}) {}",
                self.names(List::new(params.range().start + 1..params.range().end)),
                self.block(body)
            )
        })
    }

    fn name(self, name: Idx<Name>) -> &'a str {
        &self.symbols[self.ast.names[name].symbol]
    }

    fn names(self, names: List<Name>) -> impl Display {
        fmt::from_fn(move |f| separated(f, names.ids().map(|name| self.name(name)), ", "))
    }

    fn block(self, block: Block) -> impl Display {
        fmt::from_fn(move |f| {
            let inner = Self { depth: self.depth + 1, ..self };
            f.write_str("{\n")?;
            for &stmt in &self.ast.stmts[block] {
                indent(f, inner.depth)?;
                inner.stmt(f, stmt)?;
                f.write_str("\n")?;
            }
            indent(f, self.depth)?;
            f.write_str("}")
        })
    }

    fn stmt(self, f: &mut Formatter, stmt: Stmt) -> fmt::Result {
        let expr = |expr| self.expr(expr);
        match stmt {
            Stmt::Expr(value) => expr(value).fmt(f),
            Stmt::Local(name, value) => write!(f, "local {} = {}", self.name(name), expr(value)),
            Stmt::Assign(name, value) => write!(f, "{} = {}", self.name(name), expr(value)),
            Stmt::Store(target, value) => write!(f, "{} = {}", expr(target), expr(value)),
            Stmt::Update(operation) => write!(f, "update {}", expr(operation)),
            Stmt::If(branches, otherwise) => {
                let branches = self.ast.branches[branches].iter().map(|branch| {
                    fmt::from_fn(move |f| write!(f, "if {} {}", expr(branch.condition), self.block(branch.body)))
                });
                separated(f, branches, " else ")?;
                if otherwise.is_empty() { Ok(()) } else { write!(f, " else {}", self.block(otherwise)) }
            }
            Stmt::Loop(_, condition, body) => write!(f, "loop {} {}", expr(condition), self.block(body)),
            Stmt::Range(index, start, end, body) => {
                write!(f, "loop {} in {}..{} {}", self.name(index), expr(start), expr(end), self.block(body))
            }
            Stmt::GuardLet(pattern, value, otherwise) => {
                let pattern = self.pattern(self.ast.patterns[pattern]);
                write!(f, "guard let {pattern} = {} else {}", expr(value), self.block(otherwise))
            }
            Stmt::Break => f.write_str("break"),
            Stmt::Continue => f.write_str("continue"),
            Stmt::Return(value) => write!(f, "return {}", expr(value)),
            Stmt::Yield(value) => write!(f, "yield {}", expr(value)),
            Stmt::Block(block) => self.block(block).fmt(f),
            Stmt::Protected(protected) => self.protected(f, self.ast.protected[protected]),
            Stmt::Defer(_, handler) => write!(f, "cleanup {}", self.block(handler)),
        }
    }

    fn protected(self, f: &mut Formatter, protected: Protected) -> fmt::Result {
        write!(f, "try {}", self.block(protected.body))?;
        if let Some((error, handler)) = protected.catch {
            write!(f, " catch ({}) {}", self.name(error), self.block(handler))?;
        }
        protected.cleanup.map_or(Ok(()), |handler| write!(f, " cleanup {}", self.block(handler)))
    }

    fn pattern(self, pattern: Pattern) -> impl Display {
        fmt::from_fn(move |f| match pattern.kind {
            PatternKind::Wildcard => f.write_str("_"),
            PatternKind::Literal(value) => value.kind(self.symbols).fmt(f),
            PatternKind::Array { has_rest } => {
                write!(f, "[{}{}]", self.names(pattern.bindings), if has_rest { ".." } else { "" })
            }
            PatternKind::Map { keys, has_rest } => {
                write!(
                    f,
                    "{{{}: {}{}}}",
                    self.list(keys, ", "),
                    self.names(pattern.bindings),
                    if has_rest { ", .." } else { "" }
                )
            }
            PatternKind::Tuple(name) => write!(f, "{}({})", &self.symbols[name], self.names(pattern.bindings)),
            PatternKind::Record(name) => write!(f, "{} {{{}}}", &self.symbols[name], self.names(pattern.bindings)),
        })
    }

    fn list(self, exprs: Exprs, separator: &'static str) -> impl Display {
        fmt::from_fn(move |f| separated(f, self.ast.expr_lists[exprs].iter().map(|&expr| self.expr(expr)), separator))
    }

    fn expr(self, expr: ExprId) -> impl Display {
        fmt::from_fn(move |f| self.chain(f, expr))
    }

    fn chain(self, f: &mut Formatter, mut expr: ExprId) -> fmt::Result {
        let mut links = Vec::new();
        while let Some(left) = self.ast.exprs[expr].chained() {
            if let Expr::Binary(..) | Expr::Compare(..) | Expr::Coalesce(..) | Expr::Pipe(..) = self.ast.exprs[expr] {
                f.write_str("(")?;
            }
            links.push(expr);
            expr = left;
        }
        self.link(f, self.ast.exprs[expr])?;
        links.into_iter().rev().try_for_each(|link| self.link(f, self.ast.exprs[link]))
    }

    /// An expression without its [chained](Expr::chained) operand.
    fn link(self, f: &mut Formatter, link: Expr) -> fmt::Result {
        let symbols = self.symbols;
        let expr = |expr| self.expr(expr);
        let list = |exprs| self.list(exprs, ", ");
        match link {
            Expr::Literal(value) => value.kind(symbols).fmt(f),
            Expr::Name(name) => f.write_str(self.name(name)),
            Expr::Unary(op, operand) => write!(f, "({} {})", op.text(), expr(operand)),
            Expr::Binary(op, _, right) => write!(f, " {} {})", op.text(), expr(right)),
            Expr::Compare(op, _, right) => write!(f, " {} {})", op.text(), expr(right)),
            Expr::All(terms) => write!(f, "({})", self.list(terms, " && ")),
            Expr::Any(terms) => write!(f, "({})", self.list(terms, " || ")),
            Expr::Conditional(parts) => write!(f, "?:({})", list(parts)),
            Expr::Coalesce(_, right) => write!(f, " ?? {})", expr(right)),
            Expr::Pipe(_, call) => write!(f, " |> {})", expr(call)),
            Expr::Field(_, name) => write!(f, ".{}", &symbols[name]),
            Expr::SafeField(_, name) => write!(f, "?.{}", &symbols[name]),
            Expr::Index(_, index) => write!(f, "[{}]", expr(index)),
            Expr::Method(_, name, arguments) => write!(f, ".{}({})", &symbols[name], list(arguments)),
            Expr::SafeMethod(_, name, arguments) => write!(f, "?.{}({})", &symbols[name], list(arguments)),
            Expr::Call(_, arguments) => write!(f, "({})", list(arguments)),
            Expr::ParentCall(name, operands) => write!(f, "from {}({})", &symbols[name], list(operands)),
            Expr::Extern(name, arguments) => write!(f, "externcall {:?}({})", &symbols[name], list(arguments)),
            Expr::New(name, arguments) => write!(f, "new {}({})", &symbols[name], list(arguments)),
            Expr::Variant(name, payload) => write!(f, "{}({})", &symbols[name], list(payload)),
            Expr::Record(name, fields) => write!(f, "{} {{{}}}", &symbols[name], list(fields)),
            Expr::With(_, fields) => write!(f, " with {{{}}}", list(fields)),
            Expr::Array(elements) => write!(f, "[{}]", list(elements)),
            Expr::Map(entries) => write!(f, "%{{{}}}", list(entries)),
            Expr::Assign(name, value) => write!(f, "({} = {})", self.name(name), expr(value)),
            Expr::Block(block) => self.block(block).fmt(f),
            Expr::Check(facts) => write!(f, "check {{{}}}", list(facts)),
            Expr::Lambda(function) => self.function(function).fmt(f),
            Expr::Match(subject, arms) => {
                write!(f, "match {} {{", expr(subject))?;
                for arm in &self.ast.arms[arms] {
                    f.write_str(" ")?;
                    separated(f, self.ast.patterns[arm.patterns].iter().map(|&pattern| self.pattern(pattern)), " | ")?;
                    arm.guard.map_or(Ok(()), |guard| write!(f, " if {}", expr(guard)))?;
                    write!(f, " => {},", expr(arm.value))?;
                }
                f.write_str(" }")
            }
        }
    }
}
