//! Checks the free names of one file against the namespace in view.

use super::Linker;
use crate::base::limits::{MAX_ERRORS_PER_FILE, MAX_NESTING};
use crate::base::{Code, FileId, Interner, List, Pos, Problem, Symbol, did_you_mean, nth};
use crate::driver::loader::Loader;
use crate::joinir::structured::{Need, Requirement};
use crate::mir::{BoxId, Global, MemberKind, ProgramData};
use crate::syntax::{BoxKind, FunctionKind};
use crate::vm::{builtin_boxes, builtin_functions};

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

pub(super) struct Checker<'a> {
    pub linker: &'a mut Linker,
    pub program: &'a ProgramData,
    file: FileId,
    /// Of the function at hand: its symbols, the names of its worker's variables, and its box.
    pub symbols: &'a Interner,
    variable_names: &'a [Symbol],
    owner: Option<BoxId>,
    /// Where errors go, unless it only matters whether there is one.
    problems: Option<Vec<Problem>>,
    /// Where those of the function at hand start.
    first_problem: usize,
    failures: usize,
}

impl<'a> Checker<'a> {
    pub fn passes(linker: &mut Linker, loader: &Loader, program: &ProgramData, file: FileId) -> bool {
        linker.units[file.index()].heirs.is_empty() && Checker::run(linker, loader, program, file, None).failures == 0
    }

    pub fn problems(linker: &mut Linker, loader: &Loader, program: &mut ProgramData, file: FileId) -> Vec<Problem> {
        let heirs = linker.heirs[linker.units[file.index()].heirs.clone()].iter();
        let problems = heirs.filter_map(|&(heir, parent, pos)| adopt(program, file, heir, parent, pos).err()).collect();
        Checker::run(linker, loader, program, file, Some(problems)).problems.unwrap_or_default()
    }

    fn run(
        linker: &'a mut Linker,
        loader: &'a Loader,
        program: &'a ProgramData,
        file: FileId,
        problems: Option<Vec<Problem>>,
    ) -> Self {
        let functions = linker.units[file.index()].functions.clone();
        let mut checker = Self {
            linker,
            program,
            file,
            symbols: &program.names,
            variable_names: &[],
            owner: None,
            problems,
            first_problem: 0,
            failures: 0,
        };
        for index in functions {
            let def = &program.functions[nth(index)];
            let requirements = &loader.pool.workers[def.shard as usize].pipeline.requirements;
            checker.symbols = &program.shards[def.shard as usize].symbols;
            (checker.variable_names, checker.owner) = (&requirements.variable_names, def.owner);
            checker.first_problem = checker.problems.as_ref().map_or(0, Vec::len);
            let mut rest = &requirements.list[checker.linker.requirements[index].clone()];
            while let Some(&requirement) = rest.split_off_first() {
                checker.check(requirement, &mut rest);
            }
        }
        checker
    }

    /// Checks a requirement, and takes from `rest` those that belong to it.
    fn check(&mut self, requirement: Requirement, rest: &mut &[Requirement]) {
        let Requirement { need, name, pos } = requirement;
        let name = &self.symbols[name];
        match need {
            Need::Value(variables) => self.value(name, pos, variables),
            Need::Variable(variables) => self.fail(|checker| checker.undeclared(name, pos, variables)),
            Need::Callable => self.callable(name, pos),
            Need::Instantiable => self.instantiable(name, pos),
            Need::Variant(payload) => self.constructor(name, pos, payload, None),
            Need::Record(count) => self.constructor(name, pos, count, rest.split_off(..count as usize)),
            Need::Pattern { .. } => self.lone_pattern(requirement, rest),
            Need::Match { has_default } => self.exhaustive(pos, has_default, rest),
            Need::Extern | Need::Type | Need::Assignable { .. } | Need::Field | Need::EndMatch => {}
        }
    }

    /// Notes an error. Making one is slow, as it looks for a name to suggest.
    pub fn fail(&mut self, problem: impl FnOnce(&Self) -> Problem) {
        self.failures += 1;
        if self.problems.is_some() && self.failures <= 4 * MAX_ERRORS_PER_FILE {
            let problem = problem(self);
            let problems = self.problems.get_or_insert_default();
            // Within a function, each further use of an unknown name is the same mistake.
            if !problems[self.first_problem..]
                .iter()
                .any(|earlier| earlier.code == Code::UnknownName && earlier.message == problem.message)
            {
                problems.push(problem);
            }
        }
    }

    pub fn find_box(&self, name: &str) -> Option<(BoxId, BoxKind)> {
        match self.program.declared(name)? {
            Global::Box(id) => Some((id, self.program.boxes[id].kind)),
            Global::Function(_) => None,
        }
    }

    /// An error for a name that is not declared, with the likeliest of `near` and the names in view.
    pub fn unknown<'n>(&'n self, what: &str, name: &str, pos: Pos, near: impl Iterator<Item = &'n str>) -> Problem {
        let habit = HABITS.iter().find(|&&(habit, _)| habit == name).map(|(_, spelling)| format!("write `{spelling}`"));
        let aliases = self.program.aliases.keys().map(|(_, alias)| alias);
        let in_view = self.program.globals.keys().chain(aliases).map(|&name| &self.program.names[name]);
        let help = habit.or_else(|| did_you_mean(name, near.chain(in_view)));
        Problem::new(Code::UnknownName, pos, format!("cannot find the {what} `{name}`")).maybe_help(help)
    }

    fn value(&mut self, name: &str, pos: Pos, variables: List<Symbol>) {
        match self.program.global(self.file, name) {
            Some(Global::Box(id)) if self.program.boxes[id].kind == BoxKind::Enum => self.fail(|_| {
                let problem = Problem::new(Code::WrongShape, pos, format!("the enum `{name}` is not a value"));
                problem.help(format!("name a variant with `{name}::Variant`"))
            }),
            Some(_) => {}
            None if builtin_boxes().any(|builtin| builtin == name) => {}
            None => self.fail(|checker| checker.unknown_variable(name, pos, variables)),
        }
    }

    fn unknown_variable(&self, name: &str, pos: Pos, variables: List<Symbol>) -> Problem {
        let variables = self.variable_names[variables.range()].iter().map(|&variable| &self.symbols[variable]);
        let problem =
            self.unknown(if variables.len() == 0 { "name" } else { "variable" }, name, pos, variables.clone());
        match name {
            "me" => problem.help("`me` exists only in the members of a box"),
            _ if self.member_names().any(|member| member == name) => problem.help(format!("write `me.{name}`")),
            _ if builtin_functions().any(|builtin| builtin == name) => problem.help(format!("write `{name}(…)`")),
            _ if variables.into_iter().any(|variable| variable == name) => {
                problem.help("a variable of that name is declared later, or in a block that has ended")
            }
            _ => problem,
        }
    }

    fn undeclared(&self, name: &str, pos: Pos, variables: List<Symbol>) -> Problem {
        let mut problem = self.unknown_variable(name, pos, variables);
        let declare = format!("declare it in this function, with `local {name} = …`");
        problem.help = Some(problem.help.map_or(declare.clone(), |other| format!("{other}\nor {declare}")));
        problem
    }

    fn member_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let program = self.program;
        let members = self.owner.map_or(List::EMPTY, |owner| program.boxes[owner].members);
        program.members[members].iter().map(|member| &program.names[member.name])
    }

    fn callable(&mut self, name: &str, pos: Pos) {
        let is_global = match self.program.global(self.file, name) {
            Some(Global::Box(id)) => self.program.boxes[id].kind == BoxKind::Brand,
            function => function.is_some(),
        };
        if is_global || builtin_functions().any(|builtin| builtin == name) || self.is_static_method(name) {
            return;
        }
        self.fail(|checker| {
            let builtins = builtin_functions().map(|builtin| -> &str { builtin });
            let problem = checker.unknown("function", name, pos, checker.member_names().chain(builtins));
            if checker.member_names().any(|member| member == name) {
                problem.help(format!("write `me.{name}(…)`"))
            } else if checker.find_box(name).is_some() {
                problem.help(format!("to create a box, write `new {name}(…)`"))
            } else {
                problem
            }
        });
    }

    fn is_static_method(&mut self, name: &str) -> bool {
        let program = self.program;
        if self.linker.static_methods.is_empty() {
            self.linker.static_methods.extend(program.functions.values().filter_map(|def| {
                let in_static_box = program.boxes[def.owner?].kind == BoxKind::Static;
                let is_static =
                    def.kind == FunctionKind::StaticMethod || (in_static_box && def.kind == FunctionKind::Method);
                is_static.then_some((def.owner?, def.name))
            }));
        }
        self.owner.zip(program.names.get(name)).is_some_and(|method| self.linker.static_methods.contains(&method))
    }

    /// A name that the program does not declare may be a box of the host's.
    fn instantiable(&mut self, name: &str, pos: Pos) {
        let help = match self.find_box(name) {
            None | Some((_, BoxKind::Instance | BoxKind::Static | BoxKind::Record)) => return,

            Some((_, BoxKind::Enum)) => Some(format!("write `{name}::Variant`")),
            Some(_) => None,
        };
        self.fail(|_| {
            Problem::new(Code::WrongShape, pos, format!("`new` cannot create `{name}`, which is no box"))
                .maybe_help(help)
        });
    }

    /// A variant with `count` values, or a record or a variant with these named `fields`.
    fn constructor(&mut self, name: &str, pos: Pos, count: u32, fields: Option<&[Requirement]>) {
        match (self.find_box(name), fields) {
            (Some((id, BoxKind::Variant)), None) => self.payload(id, pos, count),
            (Some((id, BoxKind::Variant | BoxKind::Record)), Some(fields)) => self.fields(id, pos, fields),
            _ => self.fail(|checker| {
                checker.unknown(if name.contains("::") { "variant" } else { "record" }, name, pos, std::iter::empty())
            }),
        }
    }

    pub fn payload(&mut self, variant: BoxId, pos: Pos, given: u32) {
        let def = self.program.boxes[variant];
        if def.members.len() != given as usize {
            let (name, expected) = (&self.program.names[def.name], def.members.len());
            self.fail(|_| {
                Problem::new(Code::WrongShape, pos, format!("`{name}` has {expected} value(s), not {given}"))
            });
        }
    }

    /// Each declared field must be named once, and no other.
    pub fn fields(&mut self, record: BoxId, pos: Pos, given: &[Requirement]) {
        let (program, symbols) = (self.program, self.symbols);
        let name = &program.names[program.boxes[record].name];
        let members = program.members[program.boxes[record].members].iter();
        let declared =
            members.filter(|member| member.kind == MemberKind::Field).map(|member| &program.names[member.name]);
        if declared.clone().eq(given.iter().map(|field| &symbols[field.name])) {
            return;
        }
        self.linker.unnamed_fields.clear();
        self.linker
            .unnamed_fields
            .extend(program.members[program.boxes[record].members].iter().map(|member| member.name));
        for field in given {
            let text = &symbols[field.name];
            if !program.names.get(text).is_some_and(|field| self.linker.unnamed_fields.remove(&field)) {
                return self.fail(|_| {
                    let fault = if declared.clone().any(|known| known == text) { "has only one" } else { "has no" };
                    Problem::new(Code::WrongShape, field.pos, format!("`{name}` {fault} field `{text}`"))
                        .maybe_help(did_you_mean(text, declared))
                });
            }
        }
        if let Some(missing) = self.linker.unnamed_fields.iter().map(|&field| &program.names[field]).min() {
            self.fail(|_| Problem::new(Code::WrongShape, pos, format!("the field `{missing}` of `{name}` is missing")));
        }
    }
}

/// Gives a box its parent.
fn adopt(program: &mut ProgramData, file: FileId, heir: BoxId, parent: Symbol, pos: Pos) -> Result<(), Problem> {
    let name = &program.names[parent];
    let fail = |message: String| Err(Problem::new(Code::BadParent, pos, message));
    let is_box = |id: BoxId| matches!(program.boxes[id].kind, BoxKind::Instance | BoxKind::Static | BoxKind::Interface);
    let parent = match program.global(file, name) {
        Some(Global::Box(parent)) if is_box(parent) => parent,
        _ => return fail(format!("`{name}` is not a box of this program, so nothing can derive from it")),
    };
    let mut ancestors = std::iter::successors(Some(parent), |&id| program.boxes[id].parent);
    if ancestors.by_ref().take(MAX_NESTING as usize).any(|ancestor| ancestor == heir) {
        return fail(format!("`{}` would derive from itself", &program.names[program.boxes[heir].name]));
    }
    if ancestors.next().is_some() {
        return fail(format!("boxes derive from each other more than {MAX_NESTING} deep"));
    }
    program.boxes[heir].parent = Some(parent);
    Ok(())
}
