//! A linked program: the MIR of every function, and the boxes and names that tie them together.

use std::fmt;
use std::sync::Arc;

use la_arena::{Arena, Idx};
use rustc_hash::FxHashMap;

use crate::base::{FileId, Interner, List, Location, Pos, Source, Symbol, index_of, nth};
use crate::joinir::{Graph, GraphMark, GraphPools, LambdaOffset, Terminator};
use crate::syntax::{BoxKind, FunctionKind, Locator};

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
    pub boxes: Arena<BoxDef>,
    pub members: Arena<Member>,
    /// The symbols of the tables here. Instructions use those of their shard.
    pub names: Interner,
    /// The names that are declared.
    pub globals: FxHashMap<Symbol, Global>,
    /// The aliases of one file, which come before `globals` there, and those that serve any file after them.
    pub aliases: FxHashMap<(Option<FileId>, Symbol), Global>,
    pub entry: Option<FunctionId>,
    /// Whether the program has weak references, which can observe when a value is dropped. Then every
    /// variable is in a slot that is cleared at the end of its scope, and a value dies with its last use.
    pub exact_lifetimes: bool,
}

/// The MIR that one thread produced, with the symbols that it uses. Aligned so that two share no cache line.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Shard {
    pub symbols: Interner,
    pub pools: GraphPools<Terminator>,
}

/// A function of a [`Program`].
pub(crate) type FunctionId = Idx<FunctionDef>;
/// A box, record, enum, variant, table or brand of a [`Program`].
pub(crate) type BoxId = Idx<BoxDef>;

/// A function's entry block takes `me` first, which is meaningless outside a box and is the function value
/// itself in a lambda; then its arguments; then, in a lambda, its captures.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FunctionDef {
    pub name: Symbol,
    pub kind: FunctionKind,
    /// The box that it stands in, at any depth of lambdas.
    pub owner: Option<BoxId>,
    /// The number of arguments, without `me` and captures.
    pub arity: u32,
    pub file: FileId,
    pub pos: Pos,
    pub shard: u32,
    pub start: GraphMark,
    pub end: GraphMark,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BoxDef {
    /// A variant's name is qualified, as in `Option::Some`.
    pub name: Symbol,
    pub kind: BoxKind,
    /// The box that it derives from, or a variant's enum. Parents form no cycle.
    pub parent: Option<BoxId>,
    /// Its own members in source order. Of two methods with one name, the later counts.
    pub members: List<Member>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub name: Symbol,
    pub kind: MemberKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemberKind {
    /// A stored field. Those of a variant are its payload, in order.
    Field,
    /// A field that may hold only a weak reference or `null`.
    WeakField,
    /// A method, a property or a field's initialiser; its [`FunctionKind`] says which.
    Function(FunctionId),
    /// Forwards calls to `method` of the value in `field`.
    Delegate { field: Symbol, method: Symbol },
    /// The next element of a `static const` table. It has no name.
    Entry(u16),
}

/// What a free name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Global {
    Box(BoxId),
    Function(FunctionId),
}

impl ProgramData {
    /// Empties the program and keeps its buffers.
    pub fn clear(&mut self) {
        self.source_count = 0;
        for shard in &mut self.shards {
            shard.symbols.reset();
            shard.pools.clear();
        }
        self.functions.clear();
        self.boxes.clear();
        self.members.clear();
        self.names.reset();
        self.globals.clear();
        self.aliases.clear();
        self.entry = None;
    }

    /// The buffer for the next file.
    pub fn add_source(&mut self) -> &mut Source {
        self.source_count += 1;
        self.sources.resize_with(self.sources.len().max(self.source_count), Source::default);
        &mut self.sources[self.source_count - 1]
    }

    /// What a free name means in a file.
    pub fn global(&self, file: FileId, name: &str) -> Option<Global> {
        let name = self.names.get(name)?;
        let alias = |file| self.aliases.get(&(file, name));
        alias(Some(file)).or_else(|| self.globals.get(&name)).or_else(|| alias(None)).copied()
    }

    /// What a name is declared as. Constructors and patterns take no aliases.
    pub fn declared(&self, name: &str) -> Option<Global> {
        self.globals.get(&self.names.get(name)?).copied()
    }

    pub fn function(&self, id: FunctionId) -> Function<'_> {
        Function { program: self, id, def: &self.functions[id], body: None }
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
    pub(crate) body: Option<&'a GraphPools<Terminator>>,
}

impl<'a> Function<'a> {
    /// The name with its box, such as `Main.main`.
    pub fn name(&self) -> impl fmt::Display + use<'a> {
        let (names, def) = (&self.program.names, self.def);
        let owner = def.owner.map(|owner| &names[self.program.boxes[owner].name]);
        def.kind.qualify(owner, &names[def.name])
    }

    /// The number of arguments. The entry block takes `me` before them, and a lambda's captures after them.
    pub fn arity(&self) -> usize {
        self.def.arity as usize
    }

    /// The blocks.
    pub fn graph(&self) -> Graph<'a, Terminator> {
        self.body.map_or_else(|| self.shard().pools.slice(self.def.start, self.def.end), GraphPools::graph)
    }

    /// The text of the symbols in the function's instructions and constants.
    pub fn symbols(&self) -> &'a Interner {
        &self.shard().symbols
    }

    /// Describes a position in this function, unless the program came without source.
    pub fn locate(&self, pos: Pos) -> Option<Location> {
        let source = self.program.sources[..self.program.source_count].get(self.def.file.index())?;
        Some(Locator::default().locate(source, pos))
    }

    /// The lambda that a `NewClosure` in this function creates.
    pub fn lambda(&self, offset: LambdaOffset) -> Function<'a> {
        self.program.function(nth(index_of(self.id) + offset.0 as usize))
    }

    fn shard(&self) -> &'a Shard {
        &self.program.shards[self.def.shard as usize]
    }
}
