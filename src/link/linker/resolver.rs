//! Works out what a free name means in each role.

use crate::base::Symbol;
use crate::link::builtins::Builtin;
use crate::link::declarations::{BoxId, FunctionDef};
use crate::link::kind::Kind;
use crate::link::layout::Method;
use crate::link::meaning::{Meaning, Role, Use};
use crate::link::namespace::{InView, Item};
use crate::link::program::ProgramData;
use crate::syntax::{BoxKind, FunctionKind};

/// The meaning of a symbol of the function's shard, which is entered in the program's table when it is first asked for.
pub(super) fn resolve(
    program: &mut ProgramData,
    function: &FunctionDef,
    role: Role,
    name: Symbol,
    in_view: InView,
    scratch: &mut Vec<BoxId>,
) -> Meaning {
    let key = Use::new(function, role, name);
    if let Some(&meaning) = program.meanings.of_use.get(&key) {
        return meaning;
    }
    let text = &program.shards[function.shard as usize].symbols[name];
    let mut lookup = Lookup { program, function, text, name: program.names.get(text), in_view };
    let meaning = match role {
        Role::Value => lookup.value(),
        Role::Callee => lookup.callee(),
        Role::Extern => lookup.builtin(Builtin::functions()),
        Role::Constructor => lookup.constructor(),
        Role::Type => {
            let kind = program.type_named(function.file, text, lookup.in_view, |id| scratch.push(id));
            Some(Meaning::Type(program.meanings.add_type(kind, scratch.drain(..))))
        }
    };
    *program.meanings.of_use.entry(key).or_insert(meaning.unwrap_or(Meaning::Unbound))
}

struct Lookup<'a> {
    program: &'a ProgramData,
    function: &'a FunctionDef,
    text: &'a str,
    /// The text as a symbol of the program, which it is if anything is declared under it.
    name: Option<Symbol>,
    in_view: InView<'a>,
}

impl Lookup<'_> {
    fn item(&mut self) -> Option<Item> {
        self.program.namespace.item(self.function.file, self.name?, self.in_view)
    }

    fn declaration(&mut self) -> Option<Item> {
        self.program.namespace.declaration(self.function.file, self.name?, self.in_view)
    }

    fn builtin(&self, mut among: impl Iterator<Item = Builtin>) -> Option<Meaning> {
        among.find(|builtin| builtin.is_named(self.text)).map(Meaning::Builtin)
    }

    fn service(&self) -> Option<Meaning> {
        Kind::SERVICES.into_iter().find(|kind| kind.name() == self.text).map(Meaning::Constant)
    }

    fn value(&mut self) -> Option<Meaning> {
        match self.item() {
            Some(Item::Box(id)) => Some(Meaning::Box(id)),
            Some(Item::Function(id)) => Some(Meaning::Function(id)),
            None if self.text == "Void" => Some(Meaning::Constant(Kind::Null)),
            None => self.service(),
        }
    }

    fn callee(&mut self) -> Option<Meaning> {
        let program = self.program;
        let callable = |item| match item? {
            Item::Function(id) => Some(Meaning::Function(id)),
            Item::Box(id) => (program.boxes[id].kind == BoxKind::Brand).then_some(Meaning::Box(id)),
        };
        self.static_method()
            .or_else(|| callable(self.item()))
            .or_else(|| callable(self.declaration()))
            .or_else(|| self.builtin(Builtin::functions()))
    }

    /// A method of the box around the call that needs no instance, whether it is the box's own or not.
    fn static_method(&self) -> Option<Meaning> {
        let owner = self.function.owner?;
        let ProgramData { boxes, functions, .. } = self.program;
        let is_static = match boxes.method(owner, self.name?)? {
            Method::Function(method) => functions[method].kind == FunctionKind::StaticMethod,
            Method::Delegate { .. } => false,
        };
        (is_static || boxes[owner].kind == BoxKind::Static).then_some(Meaning::MethodOf(owner))
    }

    fn constructor(&mut self) -> Option<Meaning> {
        match self.declaration() {
            Some(Item::Box(id)) => Some(Meaning::Box(id)),
            _ => self.builtin(Builtin::constructors()).or_else(|| self.service()),
        }
    }
}
