//! Scopes: gives every variable a [`BindingId`], so that no later stage looks one up by name.

mod binding;

use std::fmt;
use std::ops::Index;

pub use binding::{Binding, BindingFlags, BindingId};
use la_arena::Arena;

use crate::base::{Code, Interner, Problem, Source, Symbol, index_of, known};
use crate::syntax::ast::{Ast, Name, NameId, Role};

/// The variables of one function and its lambdas. Index it with a [`BindingId`].
#[derive(Debug, Default)]
pub struct Bindings {
    arena: Arena<Binding>,
    of_name: Vec<Option<BindingId>>,
}

/// The state of resolution, which is empty between functions.
#[derive(Default)]
pub(crate) struct Resolver {
    /// The binding that each symbol means now.
    visible: Vec<Option<BindingId>>,
    /// For each visible or shadowed binding, how to undo its declaration.
    undo: Vec<Shadowing>,
    /// The scope depth of each binding.
    depths: Vec<u16>,
    /// The locals that a cleanup is yet to reopen.
    kept: Vec<BindingId>,
}

struct Shadowing {
    symbol: Symbol,
    depth: u16,
    hidden: Option<BindingId>,
}

/// What a read or a write does to the flags of its variable.
#[derive(Clone, Copy)]
struct Effect {
    added: BindingFlags,
    forbidden: BindingFlags,
}

/// By [`Role`]. Reads and writes alternate at random, so a table tells them apart and not a branch.
static EFFECTS: [Effect; 4] = {
    const fn write(flags: BindingFlags) -> Effect {
        Effect { added: flags.union(BindingFlags::REASSIGNED), forbidden: BindingFlags::READ_ONLY }
    }
    let mut effects = [Effect { added: BindingFlags::empty(), forbidden: BindingFlags::empty() }; 4];
    effects[Role::Write as usize] = write(BindingFlags::empty());
    effects[Role::WriteInExpr as usize] = write(BindingFlags::VOLATILE);
    effects[Role::ProtectedWrite as usize] = write(BindingFlags::PINNED);
    effects
};

impl Resolver {
    /// Resolves a function in one pass over its names. A name that is never declared is left for
    /// the linker.
    #[inline(never)]
    pub fn resolve(&mut self, ast: &Ast, symbols: &Interner, out: &mut Bindings, problems: &mut Vec<Problem>) {
        out.arena.clear();
        out.of_name.clear();
        self.depths.clear();
        if self.visible.len() < symbols.len() {
            self.visible.resize(symbols.len(), None);
        }
        let Bindings { arena, of_name } = out;
        of_name.extend(ast.names.values().map(|name| {
            if let Some(&effect) = EFFECTS.get(name.role as usize) {
                return self.refer(name, effect, arena, symbols, problems);
            }
            match name.role {
                Role::EndScope => {
                    self.end_scopes(name.depth);
                    None
                }
                Role::Reopen => self.reopen(name),
                _ => Some(self.declare(name, arena, symbols, problems)),
            }
        }));
        self.end_scopes(0);
    }

    /// A read or a write of a variable.
    #[inline]
    fn refer(
        &self,
        name: &Name,
        Effect { added, forbidden }: Effect,
        arena: &mut Arena<Binding>,
        symbols: &Interner,
        problems: &mut Vec<Problem>,
    ) -> Option<BindingId> {
        let id = self.visible[name.symbol.index()]?;
        let binding = &mut arena[la_arena::Idx::from(id)];
        if binding.flags.intersects(forbidden) {
            problems.push(read_only(name, binding, symbols));
        } else {
            binding.flags |= added;
        }
        Some(id)
    }

    #[inline]
    fn declare(
        &mut self,
        name: &Name,
        arena: &mut Arena<Binding>,
        symbols: &Interner,
        problems: &mut Vec<Problem>,
    ) -> BindingId {
        let flags = match name.role {
            Role::Parameter => BindingFlags::PARAMETER,
            Role::ReadOnly => BindingFlags::READ_ONLY,
            _ => BindingFlags::empty(),
        };
        let id = arena.alloc(Binding { name: name.symbol, pos: name.pos, flags }).into();
        let hidden = self.visible[name.symbol.index()].replace(id);
        if let Some(first) =
            hidden.filter(|first| self.depths[first.index()] == name.depth && name.symbol != known::EMPTY)
        {
            problems.push(redeclared(name, &arena[la_arena::Idx::from(first)], symbols));
        }
        if name.role == Role::KeptLocal {
            self.kept.push(id);
        }
        self.depths.push(name.depth);
        self.undo.push(Shadowing { symbol: name.symbol, depth: name.depth, hidden });
        id
    }

    #[cold]
    fn reopen(&mut self, name: &Name) -> Option<BindingId> {
        let kept = self.kept.pop();
        let hidden = std::mem::replace(&mut self.visible[name.symbol.index()], kept);
        self.undo.push(Shadowing { symbol: name.symbol, depth: name.depth, hidden });
        kept
    }

    fn end_scopes(&mut self, depth: u16) {
        while let Some(shadowing) = self.undo.pop_if(|shadowing| shadowing.depth >= depth) {
            self.visible[shadowing.symbol.index()] = shadowing.hidden;
        }
    }
}

#[cold]
fn read_only(name: &Name, binding: &Binding, symbols: &Interner) -> Problem {
    Problem::new(Code::NotAssignable, name.pos, format!("`{}` cannot be assigned", &symbols[name.symbol]))
        .related(binding.pos, "it is read-only")
}

#[cold]
fn redeclared(name: &Name, first: &Binding, symbols: &Interner) -> Problem {
    Problem::new(Code::Redeclared, name.pos, format!("`{}` is already declared in this scope", &symbols[name.symbol]))
        .related(first.pos, "first declared here")
        .help("to change it, assign without `local`")
}

impl Bindings {
    /// The variable that an occurrence of a name means. It is `None` for a free name.
    pub fn of(&self, name: NameId) -> Option<BindingId> {
        self.of_name[index_of(name)]
    }

    /// Every variable, in the order of declaration, and then those that lowering introduced.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (BindingId, &Binding)> {
        self.arena.iter().map(|(id, binding)| (id.into(), binding))
    }

    pub(crate) fn len(&self) -> usize {
        self.arena.len()
    }

    /// Makes a variable live in a slot.
    pub(crate) fn pin(&mut self, id: BindingId) {
        self.arena[la_arena::Idx::from(id)].flags |= BindingFlags::PINNED | BindingFlags::REASSIGNED;
    }

    pub(crate) fn add(&mut self, binding: Binding) -> BindingId {
        self.arena.alloc(binding).into()
    }

    /// A variable's name for display. Nothing is ever looked up by it.
    pub fn label<'a>(&self, id: BindingId, symbols: &'a Interner) -> impl fmt::Display + use<'a> {
        let Binding { name, flags, .. } = self[id];
        fmt::from_fn(move |f| match &symbols[name] {
            name if flags.contains(BindingFlags::FOUND_CARRIER) => write!(f, "is_{name}"),
            name if flags.contains(BindingFlags::MATCH_CARRIER) => write!(f, "is_{name}_match"),
            name if flags.contains(BindingFlags::POSITION_CARRIER) => write!(f, "{name}_carrier"),
            "" => f.write_str("_"),
            name => f.write_str(name),
        })
    }

    /// One line for each variable.
    pub(crate) fn print(&self, f: &mut fmt::Formatter, symbols: &Interner, source: &Source) -> fmt::Result {
        self.iter().try_for_each(|(id, binding)| {
            let (line, column) = source.line_column(binding.pos);
            write!(f, "  {}#{} at {line}:{column}", self.label(id, symbols), id.index())?;
            binding.flags.iter_names().try_for_each(|(flag, _)| write!(f, " {flag}"))?;
            writeln!(f)
        })
    }
}

impl Index<BindingId> for Bindings {
    type Output = Binding;

    fn index(&self, id: BindingId) -> &Binding {
        &self.arena[la_arena::Idx::from(id)]
    }
}
