//! A linked program: the MIR of every function, and the tables that tie them together.

use std::fmt;
use std::sync::{Arc, OnceLock};

use la_arena::Arena;

use super::declarations::{BoxId, FunctionDef, FunctionId, Member, MemberKind};
use super::host_names::HostNames;
use super::kind::Kind;
use super::layout::Boxes;
use super::meaning::{Meaning, Meanings, Role, TypeId, Use};
use super::namespace::{InView, Item, Namespace};
use crate::base::limits::MAX_NESTING;
use crate::base::{FileId, Interner, Location, Pos, Source, Symbol, index_of, known, nth};
use crate::joinir::{Graph, GraphPools, Inst, LambdaOffset, Op, Operand, Terminator, ValueId};
use crate::mir::Shard;
use crate::syntax::{BoxKind, FunctionKind, Locator};

/// The value that is `me` in every function.
pub(crate) const ME: ValueId = ValueId(0);

/// A compiled program. It is immutable and cheap to clone, and any number of VMs on any threads may run it.
#[derive(Clone, Default)]
pub struct Program(pub(crate) Arc<ProgramData>);

#[derive(Default)]
pub(crate) struct ProgramData {
    /// The files, in `..source_count`; the rest are buffers kept for reuse. MIR JSON has none.
    pub sources: Vec<Source>,
    pub source_count: usize,
    pub shards: Vec<Shard>,
    /// In the order of loading and of the source, whichever thread compiled them.
    pub functions: Arena<FunctionDef>,
    pub boxes: Boxes,
    /// The symbols of the tables here. Instructions use those of their shard.
    pub names: Interner,
    pub namespace: Namespace,
    pub meanings: Meanings,
    /// The capacities that the arenas of functions and of members were made with, which they do not tell.
    pub(super) function_room: usize,
    pub(super) member_room: usize,
    pub entry: Option<Entry>,
    /// The defaults for the program's environment variables.
    pub environment: Vec<(String, String)>,
    pub host_names: HostNames,
    pub makes_weak: bool,
    /// Whether it was stored by a compiler that kept namesakes apart, without the files that tell them apart.
    pub has_merged_files: bool,
    /// By function, once it is asked for.
    pub(super) weak_watchers: OnceLock<Vec<bool>>,
}

/// Where a program starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    Function(FunctionId),
    /// The method `main` that this box has, inherits or delegates.
    Main(BoxId),
}

impl ProgramData {
    /// Empties the program and keeps its buffers.
    pub fn clear(&mut self) {
        self.source_count = 0;
        self.shards.iter_mut().for_each(Shard::clear);
        self.functions.clear();
        self.boxes.clear();
        self.names.reset();
        self.namespace.clear();
        self.meanings.clear();
        self.environment.clear();
        self.weak_watchers.take();
        self.entry = None;
        self.makes_weak = false;
    }

    /// Makes room in the empty tables for about this many members and functions.
    pub(super) fn reserve(&mut self, members: usize, functions: usize) {
        self.names.reserve(members.min(self.shards.iter().map(|shard| shard.symbols.len()).sum()));
        if self.member_room < members {
            self.boxes.members = Arena::with_capacity(members);
            self.member_room = members;
        }
        if self.function_room < functions {
            self.functions = Arena::with_capacity(functions);
            self.function_room = functions;
        }
    }

    /// The buffer for the next file.
    pub fn add_source(&mut self) -> &mut Source {
        self.source_count += 1;
        self.sources.resize_with(self.sources.len().max(self.source_count), Source::default);
        &mut self.sources[self.source_count - 1]
    }

    pub fn function(&self, id: FunctionId) -> Function<'_> {
        Function { program: self, id, def: &self.functions[id], body: None }
    }

    pub fn box_name(&self, id: BoxId) -> &str {
        &self.names[self.boxes[id].name]
    }

    /// What may have misled a program about a box, as a line of help.
    pub fn pitfall(&self, id: BoxId) -> Option<String> {
        self.namespace.pitfall(self.boxes[id].name).map(str::to_owned)
    }

    /// Whether the program can end a box's life.
    pub fn calls_fini(&self) -> bool {
        let delegates = |member: &Member| matches!(member.kind, MemberKind::Delegate { method: known::FINI, .. });
        let calls = |inst: &Inst| {
            matches!(inst.op, Op::CallMethod(known::FINI) | Op::CallName(known::FINI) | Op::CallParent(known::FINI))
        };
        self.boxes.members.values().any(delegates)
            || self.functions.iter().any(|(id, _)| self.function(id).graph().insts.iter().any(calls))
    }

    /// The names of declarations, of aliases and of what the host has, to suggest one.
    pub fn declared_names(&self) -> impl Iterator<Item = &str> {
        self.namespace.names().map(|name| &self.names[name]).chain(self.host_names.all())
    }

    /// The box or else the built-in type that a name stands for in a file, through any `type` and `brand`.
    pub(super) fn nominal_type(&self, file: FileId, name: &str, in_view: InView) -> (Option<Kind>, Option<BoxId>) {
        match self.underlying_type(file, name, in_view) {
            (name, None) => (Kind::named(name), None),
            (_, id) => (None, id),
        }
    }

    /// The name that a chain of `type` and `brand` ends in, and the box that it declares.
    pub(super) fn underlying_type<'a>(
        &'a self,
        mut file: FileId,
        mut name: &'a str,
        in_view: InView,
    ) -> (&'a str, Option<BoxId>) {
        for _ in 0..MAX_NESTING {
            let Some(Item::Box(id)) = self.names.get(name).and_then(|name| self.namespace.item(file, name, in_view))
            else {
                return (name, None);
            };
            match self.namespace.synonym(id) {
                Some((home, meaning)) => (file, name) = (home, &self.names[meaning]),
                None => return (name, Some(id)),
            }
        }
        ("", None)
    }

    /// What `is` takes for a name in a file: a type, and the variants of that short name. The boxes go to `visit`.
    pub(super) fn type_named(
        &self,
        file: FileId,
        name: &str,
        in_view: InView,
        mut visit: impl FnMut(BoxId),
    ) -> Option<Kind> {
        let (kind, nominal) = self.nominal_type(file, name, in_view);
        if let Some(id) = nominal {
            visit(id);
        }
        if let Some(name) = self.names.get(name) {
            self.namespace.with_short_name(name, in_view).for_each(visit);
        }
        kind
    }

    /// The same for a name that is known only when the program runs.
    pub fn computed_type(&self, file: FileId, name: &str) -> (Option<Kind>, Vec<BoxId>) {
        let mut boxes = Vec::new();
        let kind = self.type_named(file, name, &mut |_| true, |id| boxes.push(id));
        boxes.sort_unstable();
        (kind, boxes)
    }
}

impl Program {
    /// The program's files, the entry first.
    pub fn sources(&self) -> &[Source] {
        &self.0.sources[..self.0.source_count]
    }

    /// Whether there is anything to run: a `Main.main`, top-level statements or a top-level `main`.
    pub fn has_entry(&self) -> bool {
        self.0.entry.is_some()
    }

    /// Every function, called or not: imported files first, then in source order.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = Function<'_>> {
        self.0.functions.iter().map(|(id, _)| self.0.function(id))
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths: Vec<_> = self.sources().iter().map(Source::path).collect();
        f.debug_struct("Program").field("sources", &paths).field("functions", &self.0.functions.len()).finish()
    }
}

/// The MIR of one function. It displays as its listing.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub(crate) program: &'a ProgramData,
    pub(crate) id: FunctionId,
    pub(crate) def: &'a FunctionDef,
    /// Takes the place of the function's blocks in its shard.
    pub(super) body: Option<&'a GraphPools<Terminator>>,
}

impl<'a> Function<'a> {
    /// The name with its box, such as `Main.main`.
    pub fn name(&self) -> impl fmt::Display + use<'a> {
        let names = &self.program.names;
        let def = self.def;
        let owner = def.owner.map(|owner| self.program.box_name(owner));
        def.kind.qualify(owner, &names[def.name])
    }

    /// The number of arguments. The entry block takes `me` before them, and a lambda's captures after them.
    pub fn arity(&self) -> usize {
        self.def.arity as usize
    }

    /// The function's code: its blocks and their instructions, in SSA form.
    pub fn graph(&self) -> Graph<'a, Terminator> {
        self.body.map_or_else(|| self.shard().pools.slice(self.def.start, self.def.end), GraphPools::graph)
    }

    /// The text of the symbols in the function's instructions and constants.
    pub fn symbols(&self) -> &'a Interner {
        &self.shard().symbols
    }

    /// Describes a position in this function, unless the program came without source.
    pub fn locate(&self, pos: Pos) -> Option<Location> {
        Some(Locator::default().locate(self.source()?, pos))
    }

    pub(crate) fn source(&self) -> Option<&'a Source> {
        self.program.sources[..self.program.source_count].get(self.def.file.index())
    }

    /// The lambda that a `NewClosure` in this function creates.
    pub fn lambda(&self, offset: LambdaOffset) -> Function<'a> {
        self.program.function(nth(index_of(self.id) + offset.0 as usize))
    }

    /// What a name in one of the function's instructions stands for.
    pub(crate) fn meaning(&self, role: Role, name: Symbol) -> Meaning {
        self.program.meanings.of_use.get(&Use::new(self.def, role, name)).copied().unwrap_or(Meaning::Unbound)
    }

    /// What an operand stands for, if it is a free name.
    pub(crate) fn global(&self, operand: Operand) -> Option<Meaning> {
        Some(self.meaning(Role::Value, operand.as_constant()?.as_global()?))
    }

    /// The values that the `IsType`, `Cast` or `IsCase` at a position takes.
    pub(crate) fn tested_type(&self, op: Op, pos: Pos) -> TypeId {
        let meaning = match op {
            Op::IsType(name) | Op::Cast(name) => self.meaning(Role::Type, name),
            _ => self.program.meanings.pattern(self.def.file, pos).map_or(Meaning::Unbound, Meaning::Type),
        };
        let Meaning::Type(id) = meaning else { unreachable!("linking gives every test a type") };
        id
    }

    /// Whether the `Payload` at a position is that of a pattern which names a whole enum, and so binds the value itself.
    pub(crate) fn binds_whole_value(&self, pos: Pos) -> bool {
        let ProgramData { meanings, boxes, .. } = self.program;
        let pattern = meanings.pattern(self.def.file, pos);
        pattern.is_some_and(|id| matches!(meanings.parts(id), (_, &[only]) if boxes[only].kind == BoxKind::Enum))
    }

    /// The static box that is the only `me` that the function can have.
    pub(crate) fn sole_receiver(&self) -> Option<BoxId> {
        let owner = self.def.owner.filter(|_| self.def.kind != FunctionKind::Lambda)?;
        let def = &self.program.boxes[owner];
        (def.kind == BoxKind::Static && def.children == 0).then_some(owner)
    }

    /// The box whose singleton an operand is known to be.
    pub(crate) fn named_box(&self, operand: Operand) -> Option<BoxId> {
        if operand == ME.into() {
            return self.sole_receiver();
        }
        if let Meaning::Box(id) = self.global(operand)? { Some(id) } else { None }
    }

    /// Whether the function uses `me`.
    pub(crate) fn reads_me(&self) -> bool {
        let graph = self.graph();
        let me = Operand::from(ME);
        graph.insts.iter().any(|inst| graph.operands(inst).contains(&me))
            || graph.blocks().any(|block| graph.tail_operands(block.tail).contains(&me))
    }

    fn shard(&self) -> &'a Shard {
        &self.program.shards[self.def.shard as usize]
    }
}
