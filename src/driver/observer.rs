//! Read-only access to each stage, for tools.

use std::fmt::{self, Display};

use la_arena::Idx;
use serde::Serialize;

use crate::base::{Interner, Source};
use crate::joinir::loops::{LoopAnalysis, LoopReport, Subject};
use crate::joinir::normalized::Normalized;
use crate::joinir::structured::Structured;
use crate::resolve::Bindings;
use crate::syntax::ast::{Ast, Function};
use crate::syntax::{Declaration, Locator, print_declaration, print_function};

/// Watches a compilation. The stages reuse their buffers for each function, so this is the way to see them.
pub trait Observer {
    /// A stage has just done one piece of its work, which made this many nodes.
    fn stage_finished(&mut self, _stage: Stage, _nodes: usize) {}

    /// A file declares something. That of a function comes before [`Self::function`] for its body.
    fn declaration(&mut self, _declared: &Declared) {}

    /// A function has been through every stage. Its lambdas follow it.
    fn function(&mut self, _stages: &Stages) {}

    /// Whether to call [`Self::function`]. Describing loops for it takes time, so an observer that measures says no.
    fn inspects_functions(&self) -> bool {
        true
    }
}

/// A step of compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Finding, reading and decoding files. Its nodes are bytes.
    Load,
    /// Lexing and parsing. Its nodes are expressions and statements.
    Parse,
    /// Scopes. Its nodes are bindings.
    Resolve,
    /// Structured JoinIR. Its nodes are instructions and control nodes.
    Structured,
    /// Loop analysis and promotion. Its nodes are loops.
    Loops,
    /// Normalized JoinIR. Its nodes are instructions and continuations.
    Normalized,
    /// MIR. Its nodes are instructions and blocks.
    Mir,
    /// The IR verifiers. Its nodes are functions.
    Verify,
    /// Linking. Its nodes are functions.
    Link,
}

impl Stage {
    /// Every stage, in order.
    pub const ALL: [Self; 9] = {
        use Stage::*;
        [Load, Parse, Resolve, Structured, Loops, Normalized, Mir, Verify, Link]
    };
}

impl Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A declaration in its file. It displays as one line.
#[non_exhaustive]
pub struct Declared<'a> {
    /// The file.
    pub source: &'a Source,
    /// Whether the file is one of the inputs, and not only imported.
    pub is_input: bool,
    /// The text of its symbols.
    pub symbols: &'a Interner,
    /// The declaration.
    pub declaration: &'a Declaration,
}

impl Display for Declared<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        print_declaration(f, self.declaration, self.symbols, self.source.text())
    }
}

/// One function at every stage before MIR, which is in the [`Program`](crate::Program).
#[non_exhaustive]
pub struct Stages<'a> {
    /// The file.
    pub source: &'a Source,
    /// Whether the file is one of the inputs, and not only imported.
    pub is_input: bool,
    /// The text of its symbols.
    pub symbols: &'a Interner,
    /// The name with its box, such as `Main.main`.
    pub name: &'a dyn Display,
    /// The syntax tree, which a function shares with its lambdas.
    pub ast: &'a Ast,
    /// This function in the tree.
    pub function: Idx<Function>,
    /// The variables, which a function shares with its lambdas.
    pub bindings: &'a Bindings,
    /// Structured JoinIR, after promotion.
    pub structured: &'a Structured,
    /// The analysis of its loops.
    pub loops: &'a LoopAnalysis,
    /// Normalized JoinIR, unless the function took the reference route.
    pub normalized: Option<&'a Normalized<'a>>,
}

impl Stages<'_> {
    /// The syntax tree as text.
    pub fn ast_text(&self) -> impl Display {
        fmt::from_fn(|f| print_function(f, self.ast, self.function, self.symbols, self.source.text()))
    }

    /// The variables as text.
    pub fn bindings_text(&self) -> impl Display {
        self.titled("\n", |f| self.bindings.print(f, self.symbols, self.source))
    }

    /// Structured JoinIR as text.
    pub fn structured_text(&self) -> impl Display {
        self.titled("", |f| self.structured.print(f, self.bindings, self.symbols))
    }

    /// Normalized JoinIR as text.
    pub fn normalized_text(&self) -> impl Display {
        self.titled("\n", |f| match self.normalized {
            Some(normalized) => normalized.print(f, self.loops, self.bindings, self.symbols),
            None => f.write_str("  (took the reference route)\n"),
        })
    }

    /// A report on each loop, in the order of the source.
    pub fn loop_reports(&self) -> Vec<LoopReport> {
        if self.structured.loops.is_empty() {
            return Vec::new();
        }
        let Self { structured: function, bindings, symbols, source, .. } = *self;
        self.loops.reports(
            Subject { name: self.name.to_string(), function, bindings, symbols, source },
            &mut Locator::default(),
        )
    }

    fn titled(&self, separator: &'static str, body: impl Fn(&mut fmt::Formatter) -> fmt::Result) -> impl Display {
        fmt::from_fn(move |f| {
            write!(f, "fn {}{separator}", self.name)?;
            body(f)
        })
    }
}

/// An observer, if there is one.
pub(super) struct Watch<'a, 'o>(pub Option<&'a mut (dyn Observer + 'o)>);

impl Watch<'_, '_> {
    pub fn inspects_functions(&self) -> bool {
        self.0.as_ref().is_some_and(|observer| observer.inspects_functions())
    }

    #[inline]
    pub fn finished(&mut self, stage: Stage, nodes: usize) {
        if let Some(observer) = &mut self.0 {
            observer.stage_finished(stage, nodes);
        }
    }
}
