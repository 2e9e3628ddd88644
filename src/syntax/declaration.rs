//! What a file declares outside its function bodies, as a flat list in source order.

use std::fmt;

use crate::base::{Pos, Span, Symbol};

/// One entry in a file's list of declarations. Members follow the `Box` or `Variant` that they belong to.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    /// What is declared.
    pub kind: DeclarationKind,
    /// Its name.
    pub name: Symbol,
    /// The position of the name.
    pub pos: Pos,
}

/// What a [`Declaration`] declares.
#[derive(Clone, Copy, Debug)]
pub enum DeclarationKind {
    /// `using NAME as ALIAS`, with the alias. The name is a module or a path.
    Using(Symbol),
    /// Opens a box or the like.
    Box(BoxKind),
    /// `from NAME` on the open box.
    Parent,
    /// A stored field.
    Field,
    /// A field declared `weak`.
    WeakField,
    /// A method that forwards to a field (first) and a method of its value (second).
    Delegate(Symbol, Symbol),
    /// An element of a table.
    Entry(u16),
    /// A function of any kind but a lambda. Its body is parsed on its own.
    Function(FunctionKind),
    /// Metadata of the declaration before it; a rune is that of the declaration after it.
    Metadata(Metadata),
}

/// The kinds of named types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoxKind {
    /// `box`.
    Instance,
    /// `static box` or `flow`: one instance, shared by the program.
    Static,
    /// `interface`: a name without behaviour.
    Interface,
    /// `record`.
    Record,
    /// `enum`. Its variants follow.
    Enum,
    /// A variant of the last enum.
    Variant,
    /// `static const` table.
    Table,
    /// `brand`: `Name(x)` and `Name.unwrap(x)` both give `x`.
    Brand,
    /// `type` alias.
    Alias,
}

/// The role of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// A method, `birth` and `fini` included.
    Method,
    /// A method spelled `static`, which needs no instance.
    StaticMethod,
    /// A property that is computed on every read.
    Getter,
    /// A property that is computed on the first read.
    Once,
    /// A property that is computed during construction.
    BirthOnce,
    /// Gives the first value of the field of the same name.
    Initializer,
    /// A top-level function.
    Free,
    /// A file's top-level statements.
    Script,
    /// `fn(…) { … }`. It has the name of the function around it.
    Lambda,
}

impl FunctionKind {
    /// The name of a function of this kind, as listings and call stacks show it.
    pub(crate) fn qualify<'a>(self, owner: Option<&'a str>, name: &'a str) -> impl fmt::Display + use<'a> {
        fmt::from_fn(move |f| {
            if let Some(owner) = owner {
                write!(f, "{owner}.")?;
            }
            f.write_str(if name.is_empty() { "<script>" } else { name })?;
            f.write_str(match self {
                Self::Initializer => ".<initializer>",
                Self::Lambda => ".<lambda>",
                _ => "",
            })
        })
    }
}

/// Source text that is kept for tools and has no effect on a run.
#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    /// What it says.
    pub kind: MetadataKind,
    /// Its text, without the leading keyword.
    pub span: Span,
}

/// The kinds of [`Metadata`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetadataKind {
    /// A type annotation.
    Type,
    /// `<T, U>` on a declaration.
    TypeParameters,
    /// `@rune …`, or one of its older spellings.
    Rune,
    /// `requires …`.
    Requires,
    /// `ensures …`.
    Ensures,
    /// `invariant …`.
    Invariant,
    /// `uses …`.
    Uses,
    /// `transition …`.
    Transition,
    /// `interface …` on a box.
    Implements,
}

/// The name by which a `using` without `as` goes: the last segment of its module name or path.
pub(crate) fn default_alias(target: &str) -> &str {
    let stem = target.trim_end_matches(".hako").trim_end_matches(".nyash");
    stem.rsplit(['.', '/']).next().unwrap_or(stem)
}
