//! Decides which suspects are mistakes, and words their warnings.

use rustc_hash::FxHashSet;

use super::suspect::{Fault, Name, Receiver, Suspect};
use crate::base::{Code, Problem, Symbol, did_you_mean, wrong_arity};
use crate::link::builtins::Builtin;
use crate::link::declarations::{BoxDef, BoxId};
use crate::link::kind::Kind;
use crate::link::program::ProgramData;
use crate::syntax::BoxKind;

pub(super) struct Judge<'a> {
    pub program: &'a ProgramData,
    pub names: &'a [Vec<Name>],
    pub derived_members: &'a FxHashSet<Symbol>,
}

impl Judge<'_> {
    fn text(&self, suspect: &Suspect) -> &str {
        &self.program.function(suspect.function).symbols()[suspect.name]
    }

    /// Whether other code may give the box the member that it lacks, or a host the function.
    pub fn excuses(&self, suspect: &Suspect) -> bool {
        if let Fault::NoFunction = suspect.fault {
            return !is_slip(self.text(suspect));
        }
        let (Fault::NoMethod(receiver) | Fault::NoField(receiver)) = suspect.fault else { return false };
        let name = self.text(suspect);
        match receiver {
            Receiver::Builtin(_) | Receiver::Lambda(_) => false,
            Receiver::Me(id) if self.program.boxes[id].children > 0 && self.is_derived_member(name) => true,
            Receiver::Box(_) | Receiver::Me(_) => self.is_written_from_outside(name),
        }
    }

    fn is_derived_member(&self, name: &str) -> bool {
        self.program.names.get(name).is_some_and(|name| self.derived_members.contains(&name))
    }

    fn is_written_from_outside(&self, name: &str) -> bool {
        let mut shards = self.program.shards.iter().zip(self.names);
        shards.any(|(shard, names)| {
            shard.symbols.get(name).is_some_and(|name| names[name.index()].is_written_from_outside)
        })
    }

    #[cold]
    pub fn warning(&self, suspect: &Suspect) -> Problem {
        let (program, name) = (self.program, self.text(suspect));
        let warning = |code, message: String| Problem::new(code, suspect.pos, message);
        match suspect.fault {
            Fault::NoMethod(receiver) => {
                let message = format!("`{}` has no method `{name}`", self.type_name(receiver));
                warning(Code::UnknownMethod, message).maybe_help(self.nearest_method(receiver, name))
            }
            Fault::NoField(receiver) => {
                let message =
                    format!("nothing writes the field `{name}` of `{}`, so it is null", self.type_name(receiver));
                warning(Code::UnwrittenField, message).maybe_help(self.nearest_field(receiver, name))
            }
            Fault::NoBox => {
                warning(Code::UnknownBox, format!("cannot find the box `{name}`")).help(self.nearest_box(name))
            }
            Fault::NoFunction => warning(Code::UnknownMethod, format!("the library has no function `{name}`"))
                .maybe_help(did_you_mean(name, Builtin::names(Builtin::functions()))),
            Fault::FunctionArity(callee, given) => {
                let callee = program.function(callee);
                let problem = warning(Code::WrongArgumentCount, wrong_arity(callee.name(), callee.arity(), given));
                let is_in_same_file = callee.def.file == program.functions[suspect.function].file;
                if is_in_same_file { problem.related(callee.def.pos, "declared here") } else { problem }
            }
            Fault::BuiltinArity(builtin, given) => {
                warning(Code::WrongArgumentCount, builtin.arity_fault(name, given).unwrap_or_default())
            }
            Fault::ConstructorArity { wanted, given } => {
                warning(Code::WrongArgumentCount, wrong_arity(format_args!("new {name}"), wanted, given))
            }
        }
    }

    fn type_name(&self, receiver: Receiver) -> &str {
        match receiver {
            Receiver::Box(id) | Receiver::Me(id) => self.program.box_name(id),
            Receiver::Builtin(kind) => kind.name(),
            Receiver::Lambda(_) => Kind::Function.name(),
        }
    }

    fn member_names(&self, id: BoxId) -> impl Iterator<Item = &str> {
        self.program.boxes.all_members(id).map(|member| &self.program.names[member.name])
    }

    fn nearest_method(&self, receiver: Receiver, name: &str) -> Option<String> {
        match receiver {
            Receiver::Builtin(kind) => did_you_mean(name, Builtin::names(Builtin::methods(kind))),
            Receiver::Lambda(_) => None,
            Receiver::Box(id) | Receiver::Me(id) => {
                let near = self.member_names(id).chain(Builtin::names(Builtin::methods(Kind::Instance)));
                did_you_mean(name, near).or_else(|| self.program.pitfall(id))
            }
        }
    }

    fn nearest_field(&self, receiver: Receiver, name: &str) -> Option<String> {
        let (Receiver::Box(id) | Receiver::Me(id)) = receiver else { return None };
        if self.member_names(id).any(|member| member == name) {
            return Some(format!("to call the method, write `{name}(…)`"));
        }
        did_you_mean(name, self.member_names(id)).or_else(|| self.program.pitfall(id))
    }

    fn nearest_box(&self, name: &str) -> String {
        let can_be_made = |def: &&BoxDef| matches!(def.kind, BoxKind::Instance | BoxKind::Static | BoxKind::Record);
        let declared = || self.program.boxes.defs.values().filter(can_be_made).map(|def| def.name);
        if self.program.names.get(name).is_some_and(|name| declared().any(|other| other == name)) {
            return "import the file that declares it; `new` takes a box's own name, and no alias".to_owned();
        }
        let builtins = Builtin::names(Builtin::constructors()).chain(Kind::SERVICES.map(Kind::name));
        did_you_mean(name, builtins.chain(declared().map(|name| &self.program.names[name])))
            .unwrap_or_else(|| "declare or import it, unless the host binds it".to_owned())
    }
}

/// Whether a name is one edit from that of a function in `env`. Hakorune has many more there, which a host may bind.
fn is_slip(name: &str) -> bool {
    let is_near = |known: &str| known.len().abs_diff(name.len()) <= 1 && strsim::osa_distance(known, name) == 1;
    name.starts_with("env.") && Builtin::names(Builtin::functions()).any(is_near)
}
