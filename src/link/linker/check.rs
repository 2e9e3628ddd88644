//! Resolves the free names of one file, and reports those that do not mean what their functions assumed.

use super::checker::Checker;
use super::records::Shape;
use crate::base::{Code, List, Pos, Problem, Symbol};
use crate::joinir::structured::{Need, Requirement};
use crate::link::builtins::Builtin;
use crate::link::declarations::FieldRule;
use crate::link::layout::Field;
use crate::link::meaning::{Meaning, Role};
use crate::syntax::BoxKind;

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

    fn value(&mut self, name: Symbol, pos: Pos, variables: List<Symbol>) {
        self.unambiguous(name, pos);
        let def = match self.resolve(Role::Value, name) {
            Meaning::Unbound if self.program.host_names.has_value(self.text(name)) => return,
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
            let name = checker.text(name);
            let builtins = Builtin::names(Builtin::functions());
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
