//! The syntax tree of one function, with the lambdas in it.

use la_arena::{Arena, Idx};

use super::{FunctionKind, Metadata};
use crate::base::{BinaryOp, CompareOp, Constant, List, Pos, Symbol, UnaryOp, index_of};

/// An expression.
pub type ExprId = Idx<Expr>;
/// An occurrence of a name.
pub type NameId = Idx<Name>;
/// A sequence of statements.
pub type Block = List<Stmt>;
/// A sequence of expressions.
pub type Exprs = List<ExprId>;

/// The arenas of one function. Index an arena with an id or a [`List`].
#[derive(Debug, Default)]
pub struct Ast {
    /// The function and its lambdas.
    pub functions: Arena<Function>,
    /// The items of every [`Block`].
    pub stmts: Arena<Stmt>,
    /// Every expression, each after its operands.
    pub exprs: Arena<Expr>,
    /// The items of [`Exprs`].
    pub expr_lists: Arena<ExprId>,
    /// The branches of `if` chains.
    pub branches: Arena<Branch>,
    /// The arms of `match`.
    pub arms: Arena<Arm>,
    /// The patterns of arms.
    pub patterns: Arena<Pattern>,
    /// Blocks with handlers.
    pub protected: Arena<Protected>,
    /// Every occurrence of a variable's name, and every end of a scope, in the order that they take effect.
    /// Resolution reads this list and never walks the tree.
    pub names: Arena<Name>,
    /// Type annotations and contracts.
    pub metadata: Vec<Metadata>,
    pub(crate) positions: Vec<Pos>,
    /// The statements that directly follow a `return`, a `break` or a `continue`.
    pub(crate) unreachable: Vec<Pos>,
}

const _: () = assert!(size_of::<Expr>() == 20 && size_of::<Stmt>() == 24 && size_of::<Name>() == 12);

impl Ast {
    /// The position of an expression: that of its operator, its method's name, or its only token.
    pub fn pos(&self, expr: ExprId) -> Pos {
        self.positions[index_of(expr)]
    }

    pub(super) fn clear(&mut self) {
        let Self {
            functions,
            stmts,
            exprs,
            expr_lists,
            branches,
            arms,
            patterns,
            protected,
            names,
            metadata,
            positions,
            unreachable,
        } = self;
        functions.clear();
        stmts.clear();
        exprs.clear();
        expr_lists.clear();
        branches.clear();
        arms.clear();
        patterns.clear();
        protected.clear();
        names.clear();
        metadata.clear();
        positions.clear();
        unreachable.clear();
    }
}

/// A method, a function, a lambda, or the code of a property or an initialiser.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// Its role.
    pub kind: FunctionKind,
    /// The position of its name.
    pub pos: Pos,
    /// `me`, which is nameless outside a box and in a lambda, then the parameters.
    pub params: List<Name>,
    /// All the names that occur in it.
    pub names: List<Name>,
    /// Its statements.
    pub body: Block,
}

/// An occurrence of a name.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    /// The name.
    pub symbol: Symbol,
    /// Where it stands.
    pub pos: Pos,
    /// What happens to it here.
    pub role: Role,
    /// How many scopes are open around it.
    pub(crate) depth: u16,
}

/// What an occurrence does with its [`Name`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Reads it.
    Read,
    /// Assigns it, in a statement.
    Write,
    /// Assigns it, inside an expression.
    WriteInExpr,
    /// Assigns it, in code that a `catch` or a `cleanup` protects.
    ProtectedWrite,
    /// Declares it as a local.
    Local,
    /// Declares it as a local of a block that has a `cleanup`.
    KeptLocal,
    /// Shows the last kept local again, to that `cleanup`.
    Reopen,
    /// Declares it as a parameter.
    Parameter,
    /// Declares it as a variable that cannot be assigned.
    ReadOnly,
    /// Not a name: the scopes at this depth and deeper end here.
    EndScope,
}

/// A statement.
#[derive(Clone, Copy, Debug)]
pub enum Stmt {
    /// An expression whose value is dropped.
    Expr(ExprId),
    /// `local name = value`. A missing value is `null`.
    Local(NameId, ExprId),
    /// `name = value`.
    Assign(NameId, ExprId),
    /// `target = value`, where the target is an [`Expr::Field`] or an [`Expr::Index`].
    Store(ExprId, ExprId),
    /// `target += value` and its kin on such a target, as an [`Expr::Binary`] of the two.
    Update(ExprId),
    /// An `if`, its `else if`s, and the `else` block. `guard` is one too.
    If(List<Branch>, Block),
    /// `loop(condition) { … }`, with the position of `loop`. A missing condition is `true`.
    Loop(Pos, ExprId, Block),
    /// `loop index in start..end { … }`.
    Range(NameId, ExprId, ExprId, Block),
    /// `guard let pattern = value else { … }`.
    GuardLet(Idx<Pattern>, ExprId, Block),
    /// `break`.
    Break,
    /// `continue`.
    Continue,
    /// `return value`. A missing value is `null`.
    Return(ExprId),
    /// The last expression of an [`Expr::Block`], which gives it its value.
    Yield(ExprId),
    /// `{ … }`.
    Block(Block),
    /// Code with `catch` or `cleanup` after it.
    Protected(Idx<Protected>),
    /// `fini { … }` or `cleanup { … }`: a handler for the rest of the block that it stands in.
    Defer(Pos, Block),
}

/// One condition of an `if` chain, with its block.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    /// The condition.
    pub condition: ExprId,
    /// What runs if it is the first to hold.
    pub body: Block,
}

/// `{ body } catch (error) { … } cleanup { … }`.
#[derive(Clone, Copy, Debug)]
pub struct Protected {
    /// The position of the first handler.
    pub pos: Pos,
    /// The protected code.
    pub body: Block,
    /// The variable that receives the error, and what runs on one.
    pub catch: Option<(NameId, Block)>,
    /// What runs on every way out.
    pub cleanup: Option<Block>,
    /// The names in the cleanup. The first ones [reopen](Role::Reopen) the locals of the body.
    pub cleanup_names: List<Name>,
}

/// An expression.
#[derive(Clone, Copy, Debug)]
pub enum Expr {
    /// A number, a string, `true`, `false` or `null`.
    Literal(Constant),
    /// A variable, `me`, or a free name.
    Name(NameId),
    /// `op operand`.
    Unary(UnaryOp, ExprId),
    /// `left op right`.
    Binary(BinaryOp, ExprId, ExprId),
    /// `left < right` and the like.
    Compare(CompareOp, ExprId, ExprId),
    /// `a && b && …`.
    All(Exprs),
    /// `a || b || …`.
    Any(Exprs),
    /// `a ? b : c ? d : e`, as conditions and values in turn, then the last value.
    Conditional(Exprs),
    /// `left ?? right`.
    Coalesce(ExprId, ExprId),
    /// `argument |> call`, where the call is one of a method, a function or a constructor.
    Pipe(ExprId, ExprId),
    /// `object.name`.
    Field(ExprId, Symbol),
    /// `object?.name`.
    SafeField(ExprId, Symbol),
    /// `collection[index]`.
    Index(ExprId, ExprId),
    /// `receiver.name(arguments)`.
    Method(ExprId, Symbol, Exprs),
    /// `receiver?.name(arguments)`.
    SafeMethod(ExprId, Symbol, Exprs),
    /// `callee(arguments)`.
    Call(ExprId, Exprs),
    /// `from Parent.name(arguments)`, as the name and `Parent, me, arguments…`.
    ParentCall(Symbol, Exprs),
    /// `externcall "name"(arguments)`.
    Extern(Symbol, Exprs),
    /// `new Name(arguments)`.
    New(Symbol, Exprs),
    /// `Enum::Variant(payload)`, under its qualified name.
    Variant(Symbol, Exprs),
    /// `Name { field: value }` or `Enum::Variant { field: value }`, as names and values in turn.
    Record(Symbol, Exprs),
    /// `record with { field: value }`, as names and values in turn.
    With(ExprId, Exprs),
    /// `[elements]`.
    Array(Exprs),
    /// `%{ key => value }`, as keys and values in turn.
    Map(Exprs),
    /// `(name = value)`.
    Assign(NameId, ExprId),
    /// `{ statements value }`.
    Block(Block),
    /// `match value { arms }`.
    Match(ExprId, List<Arm>),
    /// `check { facts }`.
    Check(Exprs),
    /// `fn(parameters) { … }`.
    Lambda(Idx<Function>),
}

impl Expr {
    /// The operand that is evaluated first, if it can be the end of a chain of any length, as in `a + b + c` and
    /// `x.f().g()`. Whatever walks the tree follows these with a loop, not by recursion.
    #[inline]
    pub fn chained(self) -> Option<ExprId> {
        match self {
            Self::Binary(_, left, _)
            | Self::Compare(_, left, _)
            | Self::Coalesce(left, _)
            | Self::Pipe(left, _)
            | Self::Field(left, _)
            | Self::SafeField(left, _)
            | Self::Index(left, _)
            | Self::Method(left, ..)
            | Self::SafeMethod(left, ..)
            | Self::Call(left, _)
            | Self::With(left, _) => Some(left),
            _ => None,
        }
    }
}

/// `pattern | pattern if guard => value`.
#[derive(Clone, Copy, Debug)]
pub struct Arm {
    /// The alternatives.
    pub patterns: List<Pattern>,
    /// The condition after `if`.
    pub guard: Option<ExprId>,
    /// The value.
    pub value: ExprId,
}

/// What an arm of `match` accepts.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    /// The test.
    pub kind: PatternKind,
    /// Its variables. The first alternative of an arm declares them, and the others assign them.
    pub bindings: List<Name>,
    /// Where it starts.
    pub pos: Pos,
}

/// The test of a [`Pattern`].
#[derive(Clone, Copy, Debug)]
pub enum PatternKind {
    /// `_`.
    Wildcard,
    /// A value equal to this one.
    Literal(Constant),
    /// `Name` or `Name(x)`: a type or a variant, binding its payload by position.
    Tuple(Symbol),
    /// `Name { x }`: a record or a variant, binding its fields by name.
    Record(Symbol),
    /// `[a, b]`, or `[a, ..rest]`, whose last variable takes the remaining elements.
    Array {
        /// Whether there is a `..rest`.
        has_rest: bool,
    },
    /// `{ "key": a }`, or `{ "key": a, .. }`, which allows other keys.
    Map {
        /// The key of each variable, as a literal.
        keys: Exprs,
        /// Whether there is a `..`.
        has_rest: bool,
    },
}
