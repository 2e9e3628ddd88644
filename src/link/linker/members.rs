//! Checks the members of a box against each other.

use rustc_hash::FxHashSet;

use super::files::Findings;
use super::tables::Tables;
use crate::base::{Code, FileId, Pos, Problem, Symbol, did_you_mean, known};
use crate::link::builtins::Builtin;
use crate::link::declarations::{BoxId, Member, MemberKind, short_name};
use crate::link::kind::Kind;
use crate::link::layout::Method;
use crate::link::namespace::InView;
use crate::link::program::ProgramData;
use crate::syntax::{BoxKind, FunctionKind};

pub(super) struct MemberChecker<'a> {
    pub program: &'a ProgramData,
    pub tables: &'a Tables,
    pub file: FileId,
    pub id: BoxId,
    pub in_view: InView<'a>,
    pub seen: &'a mut FxHashSet<Symbol>,
    pub findings: &'a mut Findings,
}

impl MemberChecker<'_> {
    pub fn check(&mut self) {
        let members = self.program.boxes.members_of(self.id);
        let def = self.program.boxes[self.id];
        self.seen.clear();
        for (index, member) in members.iter().enumerate() {
            let is_data = matches!(def.kind, BoxKind::Record | BoxKind::Variant);
            if (is_data || self.is_method(member)) && !self.seen.insert(member.name) {
                self.repeated(member, &members[..index]);
            }
            if let MemberKind::Delegate { field, method } = member.kind {
                self.delegate(member, field, method);
            }
        }
        if let (BoxKind::Variant, Some(parent)) = (def.kind, def.parent) {
            self.variant(parent);
        }
    }

    fn is_method(&self, member: &Member) -> bool {
        match member.kind {
            MemberKind::Function(function) => {
                matches!(self.program.functions[function].kind, FunctionKind::Method | FunctionKind::StaticMethod)
            }
            MemberKind::Delegate { .. } => true,
            _ => false,
        }
    }

    #[cold]
    fn repeated(&mut self, member: &Member, earlier: &[Member]) {
        if !self.findings.wants_error(self.file) {
            return;
        }
        let is_namesake =
            |other: &&Member| other.name == member.name && self.is_method(other) == self.is_method(member);
        let Some(first) = earlier.iter().rfind(is_namesake) else { return };
        let name = &self.program.names[member.name];
        let owner = self.program.box_name(self.id);
        let problem = |code, fault: &str| Problem::new(code, member.pos, format!("`{name}` {fault} `{owner}`"));
        let rename = "expose it under another name with `as`";
        let problem = match (first.kind, member.kind) {
            (MemberKind::Function(_), MemberKind::Function(_)) => problem(Code::ReplacedMethod, "is declared twice in")
                .help("there is no overloading: only the last counts"),
            (MemberKind::Delegate { .. }, MemberKind::Delegate { .. }) => {
                problem(Code::Redeclared, "is exposed twice in").help(rename)
            }
            (MemberKind::Field(_), _) => problem(Code::Redeclared, "is declared twice in"),
            _ => problem(Code::Redeclared, "is both exposed and a method of").help(rename),
        };
        self.findings.add(self.file, problem.related(first.pos, "first here"));
    }

    fn variant(&mut self, parent: BoxId) {
        let name = self.program.box_name(self.id);
        let short = self.program.names.get(short_name(name));
        if let Some(last) = short.and_then(|short| self.tables.variant(parent, short)).filter(|&last| last != self.id) {
            let problem =
                Problem::new(Code::Redeclared, self.program.boxes[last].pos, format!("`{name}` is declared twice"));
            self.findings.add(self.file, problem.related(self.program.boxes[self.id].pos, "first here"));
        }
    }

    fn delegate(&mut self, member: &Member, field: Symbol, method: Symbol) {
        let ProgramData { boxes, names, .. } = self.program;
        let owner = self.program.box_name(self.id);
        if [member.name, method].contains(&known::BIRTH) || member.name == known::FINI {
            let message = "`birth` and `fini` cannot be exposed".to_owned();
            let help = "`new` runs a box's own `birth`, and `fini()` reaches the boxes in its fields by itself";
            return self.fail(Code::Unsupported, member.pos, message, || Some(help.to_owned()));
        }
        // A box that derives from this one may have the field.
        if boxes.field(self.id, field).is_none() && boxes[self.id].children == 0 {
            let fields = boxes.all_members(self.id).map(|member| &names[member.name]);
            let message = format!("`{owner}` has no field `{}` to delegate to", &names[field]);
            return self.fail(Code::UnknownName, member.pos, message, || did_you_mean(&names[field], fields));
        }
        let Some(&annotation) = self.tables.field_types.get(&(self.id, field)) else { return };
        let (kind, target) = match self.program.nominal_type(self.file, &names[annotation], self.in_view) {
            (_, Some(target)) if boxes[target].kind == BoxKind::Interface || boxes[target].children > 0 => return,
            (_, Some(target)) => (Kind::Instance, Some(target)),
            (Some(kind), None) => (kind, None),
            (None, None) => return,
        };
        let has_own = |target| boxes.method(target, method).is_some() || boxes.field(target, method).is_some();
        let is_builtin = method == known::FINI || Builtin::method(kind, &names[method]).is_some();
        if !is_builtin && !target.is_some_and(has_own) {
            let own = target.into_iter().flat_map(|target| boxes.all_members(target)).map(|member| &names[member.name]);
            let near = own.chain(Builtin::names(Builtin::methods(kind)));
            let message = format!("`{}` has no method `{}` to expose", &names[annotation], &names[method]);
            self.fail(Code::UnknownName, member.pos, message, || did_you_mean(&names[method], near));
        }
    }

    fn fail(&mut self, code: Code, pos: Pos, message: String, help: impl FnOnce() -> Option<String>) {
        if self.findings.wants_error(self.file) {
            self.findings.add(self.file, Problem::new(code, pos, message).maybe_help(help()));
        }
    }
}

/// A static box exists from the start, so its `birth` runs only if `new` names it or a box that derives from it.
pub(super) fn warn_of_unused_births(program: &ProgramData, constructed: &FxHashSet<BoxId>, findings: &mut Findings) {
    for (id, def) in program.boxes.defs.iter() {
        if def.kind == BoxKind::Static
            && def.children == 0
            && !constructed.contains(&id)
            && let Some(Method::Function(birth)) = program.boxes.own_method(id, known::BIRTH)
        {
            let birth = &program.functions[birth];
            let message = format!("the `birth` of the static box `{}` never runs", program.box_name(id));
            let problem = Problem::new(Code::UnusedBirth, birth.pos, message);
            findings.add(birth.file, problem.help("give its fields initialisers: `name = value`"));
        }
    }
}
