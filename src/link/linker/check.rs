//! Resolves the free names of one file, and reports those that do not mean what their functions assumed.

use rustc_hash::FxHashSet;

use super::files::Findings;
use super::patterns::PatternBuffers;
use super::records::Shape;
use super::resolver::resolve;
use super::tables::Tables;
use crate::base::{Code, FileId, List, Pos, Problem, Symbol, did_you_mean};
use crate::joinir::structured::{Need, Requirement};
use crate::link::builtins::Builtin;
use crate::link::declarations::{BoxId, FieldRule, FunctionDef};
use crate::link::layout::Field;
use crate::link::meaning::{Meaning, Role};
use crate::link::namespace::InView;
use crate::link::program::ProgramData;
use crate::syntax::BoxKind;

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
    reported: FxHashSet<Symbol>,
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
    pub fn check_all(&mut self, mut rest: &[Requirement]) {
        self.buffers.reported.clear();
        while let Some(&requirement) = rest.split_off_first() {
            self.check(requirement, &mut rest);
        }
    }

    /// Checks a requirement, and takes from `rest` those that belong to it.
    fn check(&mut self, requirement: Requirement, rest: &mut &[Requirement]) {
        let Requirement { need, name, pos } = requirement;
        match need {
            Need::Value(variables) => self.value(name, pos, variables),
            Need::Variable(variables) => self.unknown_once(name, |checker| checker.undeclared(name, pos, variables)),
            Need::Callable => self.callable(name, pos),
            Need::Extern => {
                self.resolve(Role::Extern, name);
            }
            Need::Type => {
                self.resolve(Role::Type, name);
                self.unambiguous(name, pos);
            }
            Need::Assignable { is_strong: true } => self.takes_strong(name, pos),
            Need::Instantiable => self.instantiable(name, pos),
            Need::Variant(payload) => self.constructor(name, pos, payload, None),
            Need::Record(count) => self.constructor(name, pos, count, rest.split_off(..count as usize)),
            Need::Pattern { .. } => self.lone_pattern(requirement, rest),
            Need::Match { has_default } => self.arms(pos, has_default, rest),
            Need::Assignable { is_strong: false } | Need::Field | Need::EndMatch => {}
        }
    }

    fn resolve(&mut self, role: Role, name: Symbol) -> Meaning {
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

    fn value(&mut self, name: Symbol, pos: Pos, variables: List<Symbol>) {
        self.unambiguous(name, pos);
        let def = match self.resolve(Role::Value, name) {
            Meaning::Unbound if self.program.host_names.has_box(self.text(name)) => return,
            Meaning::Unbound => {
                return self.unknown_once(name, |checker| checker.unknown_variable(name, pos, variables));
            }
            Meaning::Box(id) => self.program.boxes[id],
            _ => return,
        };
        let (what, verb, rest) = match def.kind {
            BoxKind::Enum => ("enum", "name a variant", "::Variant"),
            BoxKind::Record if !def.members.is_empty() => ("record", "make one", " { field: value }"),
            _ => return,
        };
        self.fail(|checker| {
            let name = checker.text(name);
            Problem::new(Code::WrongShape, pos, format!("the {what} `{name}` is not a value"))
                .help(format!("{verb} with `{name}{rest}`"))
        });
    }

    fn unambiguous(&mut self, name: Symbol, pos: Pos) {
        let ambiguous = &self.tables.ambiguous_aliases;
        if !ambiguous.is_empty()
            && let Some(&[first, second]) =
                self.declared(name).and_then(|name| ambiguous.get(&(self.function.file, name)))
        {
            self.fail(|checker| {
                let message = format!("`{}` is the alias of two modules", checker.text(name));
                let problem =
                    Problem::new(Code::Redeclared, pos, message).help("give one of them another name with `as`");
                problem.related(first, "this one").related(second, "and this one")
            });
        }
    }

    fn unknown_variable(&self, name: Symbol, pos: Pos, variables: List<Symbol>) -> Problem {
        let name = self.text(name);
        let mut variables = self.variable_names[variables.range()].iter().map(|&variable| self.text(variable));
        let what = if variables.len() == 0 { "name" } else { "variable" };
        let problem = self.unknown(what, name, pos, variables.clone());
        if name == "me" {
            problem.help("`me` exists only in the members of a box")
        } else if self.member_names().any(|member| member == name) {
            problem.help(format!("write `me.{name}`"))
        } else if Builtin::functions().any(|builtin| builtin.is_named(name))
            || self.program.host_names.has_function(name)
        {
            problem.help(format!("write `{name}(…)`"))
        } else if variables.any(|variable| variable == name) {
            problem.help("a variable of that name is declared later, or in a block that has ended")
        } else {
            problem
        }
    }

    fn undeclared(&self, name: Symbol, pos: Pos, variables: List<Symbol>) -> Problem {
        let mut problem = self.unknown_variable(name, pos, variables);
        let declare = format!("declare it in this function, with `local {} = …`", self.text(name));
        problem.help = Some(problem.help.map_or(declare.clone(), |other| format!("{other}\nor {declare}")));
        problem
    }

    fn member_names(&self) -> impl Iterator<Item = &str> {
        let members = self.function.owner.into_iter().flat_map(|owner| self.program.boxes.all_members(owner));
        members.map(|member| &self.program.names[member.name])
    }

    fn callable(&mut self, name: Symbol, pos: Pos) {
        if self.resolve(Role::Callee, name) != Meaning::Unbound || self.program.host_names.has_function(self.text(name))
        {
            return;
        }
        let is_box = matches!(self.resolve(Role::Constructor, name), Meaning::Box(_) | Meaning::Builtin(_))
            || self.program.host_names.has_box(self.text(name));
        self.unknown_once(name, |checker| {
            let (name, builtins) = (checker.text(name), Builtin::names(Builtin::functions()));
            let problem = checker.unknown("function", name, pos, checker.member_names().chain(builtins));
            if checker.member_names().any(|member| member == name) {
                problem.help(format!("write `me.{name}(…)`"))
            } else if is_box {
                problem.help(format!("to create a box, write `new {name}(…)`"))
            } else {
                problem
            }
        });
    }

    fn takes_strong(&mut self, name: Symbol, pos: Pos) {
        let field = self
            .function
            .owner
            .zip(self.declared(name))
            .and_then(|(owner, name)| self.program.boxes.field(owner, name));
        if let Some(Field::Stored(_, FieldRule::Weak)) = field {
            self.fail(|checker| {
                let message = format!("the weak field `{}` takes a weak reference or null", checker.text(name));
                Problem::new(Code::NotAssignable, pos, message).help("write `weak` before a box")
            });
        }
    }

    /// A name that the program does not declare may be a box of the host's.
    fn instantiable(&mut self, name: Symbol, pos: Pos) {
        let Meaning::Box(id) = self.resolve(Role::Constructor, name) else { return };
        match self.program.boxes[id].kind {
            BoxKind::Instance | BoxKind::Record => {}
            BoxKind::Static => {
                self.buffers.constructed.insert(id);
            }
            kind => self.fail(|checker| {
                let name = checker.text(name);
                Problem::new(Code::WrongShape, pos, format!("`new` cannot create `{name}`, which is no box"))
                    .maybe_help((kind == BoxKind::Enum).then(|| format!("write `{name}::Variant`")))
            }),
        }
    }

    /// A variant with `count` values, or a record or a variant with these named `fields`.
    fn constructor(&mut self, name: Symbol, pos: Pos, count: u32, fields: Option<&[Requirement]>) {
        if let Meaning::Box(id) = self.resolve(Role::Constructor, name)
            && let (BoxKind::Variant, _) | (BoxKind::Record, Some(_)) = (self.program.boxes[id].kind, fields)
        {
            return self.require_shape(id, Shape { pos, count, fields: fields.unwrap_or_default() });
        }
        self.unknown_once(name, |checker| {
            let name = checker.text(name);
            checker.unknown(if name.contains("::") { "variant" } else { "record" }, name, pos, std::iter::empty())
        });
    }
}
