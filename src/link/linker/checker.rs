//! The state with which one function's names, records and patterns are checked, and how those checks report.

use rustc_hash::FxHashSet;

use super::cases::PatternBuffers;
use super::files::Findings;
use super::resolver::resolve;
use super::tables::Tables;
use crate::base::{Code, FileId, Pos, Problem, Symbol, did_you_mean};
use crate::link::declarations::{BoxId, FunctionDef};
use crate::link::meaning::{Meaning, Role};
use crate::link::namespace::InView;
use crate::link::program::ProgramData;

/// Names from other languages, with what to write instead.
const HABITS: [(&str, &str); 12] = [
    ("self", "me"),
    ("super", "from Parent.method(…)"),
    ("nil", "null"),
    ("undefined", "null"),
    ("NULL", "null"),
    ("True", "true"),
    ("False", "false"),
    ("console", "print(…)"),
    ("None", "Option::None"),
    ("Some", "Option::Some"),
    ("Ok", "Result::Ok"),
    ("Err", "Result::Err"),
];

#[derive(Default)]
pub(super) struct CheckBuffers {
    /// The static boxes that `new` is used on.
    pub constructed: FxHashSet<BoxId>,
    pub patterns: PatternBuffers,
    pub boxes: Vec<BoxId>,
    pub names: FxHashSet<Symbol>,
    /// The unknown names of the function at hand. Each further use of one is the same mistake.
    pub reported: FxHashSet<Symbol>,
}

impl CheckBuffers {
    pub fn clear(&mut self) {
        self.constructed.clear();
        self.patterns.clear();
    }
}

/// Checks what one function requires.
pub(super) struct Checker<'a> {
    pub program: &'a mut ProgramData,
    pub tables: &'a Tables,
    pub function: FunctionDef,
    /// The names of variables that requirements refer to.
    pub variable_names: &'a [Symbol],
    /// The input whose view the function has.
    pub view_root: FileId,
    pub in_view: InView<'a>,
    pub buffers: &'a mut CheckBuffers,
    pub findings: &'a mut Findings,
}

impl Checker<'_> {
    pub fn resolve(&mut self, role: Role, name: Symbol) -> Meaning {
        resolve(self.program, &self.function, role, name, self.in_view, &mut self.buffers.boxes)
    }

    /// The text of a symbol of the function.
    pub fn text(&self, symbol: Symbol) -> &str {
        &self.program.shards[self.function.shard as usize].symbols[symbol]
    }

    /// A symbol of the function as one of the program, if any declaration has that name.
    pub fn declared(&self, symbol: Symbol) -> Option<Symbol> {
        self.program.names.get(self.text(symbol))
    }

    pub fn fail(&mut self, problem: impl FnOnce(&Self) -> Problem) {
        if self.findings.wants_error(self.function.file) {
            self.findings.add(self.function.file, problem(self));
        }
    }

    pub fn unknown_once(&mut self, name: Symbol, problem: impl FnOnce(&Self) -> Problem) {
        if self.buffers.reported.insert(name) {
            self.fail(problem);
        }
    }

    /// An error for a name that is not declared, with the likeliest of `near` and the program's names.
    pub fn unknown<'n>(&'n self, what: &str, name: &str, pos: Pos, near: impl Iterator<Item = &'n str>) -> Problem {
        let habit = HABITS.iter().find(|&&(habit, _)| habit == name).map(|(_, spelling)| format!("write `{spelling}`"));
        let help = habit.or_else(|| did_you_mean(name, near.chain(self.program.declared_names())));
        Problem::new(Code::UnknownName, pos, format!("cannot find the {what} `{name}`")).maybe_help(help)
    }
}
