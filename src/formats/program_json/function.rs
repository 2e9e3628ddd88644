//! The tree of one function, and the scopes of its variables.
//!
//! The format has one statement, `Local`, for declaring and for assigning, and a variable lasts to the end of its
//! function. Loop analysis wants it in the narrowest scope. So a `Local` declares its name unless that is in scope,
//! and the few variables that turn out to be read after their block are declared at the top, in a second try.

use std::collections::{BTreeSet, HashSet};

use la_arena::Idx;

use super::node::{Node, Read};
use super::survey::Survey;
use crate::base::limits::MAX_NESTING;
use crate::base::{Code, Constant, Interner, List, Pos, Symbol, known};
use crate::syntax::FunctionKind;
use crate::syntax::ast::{Ast, Expr, ExprId, Exprs, Function, Name, NameId, Role, Stmt};

pub(super) struct Definition<'j> {
    pub name: Symbol,
    pub pos: Pos,
    /// Whether the document lists `me` before `params`.
    pub takes_me: bool,
    pub params: Vec<(Symbol, Pos)>,
    /// The array of statements.
    pub body: Node<'j>,
}

pub(super) struct Builder<'a> {
    pub ast: Ast,
    pub symbols: &'a mut Interner,
    pub survey: &'a Survey<'a>,
    pub context: Context,
    in_scope: HashSet<Symbol>,
    /// The same, in the order of declaration.
    scope_order: Vec<Symbol>,
    /// The variables whose scope has ended.
    ended: HashSet<Symbol>,
    /// Those of them that were read afterwards.
    outliving: BTreeSet<Symbol>,
}

/// What the node at hand stands in.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    nesting: u32,
    scope_depth: u16,
    scope_has_variables: bool,
    pub in_loop: bool,
    pub in_cleanup: bool,
    pub in_expression: bool,
    /// Whether a `catch` or a cleanup may see what is assigned here.
    pub is_protected: bool,
}

pub(super) fn build(
    definition: &Definition,
    kind: FunctionKind,
    survey: &Survey,
    symbols: &mut Interner,
) -> Read<(Ast, Idx<Function>)> {
    let mut builder = Builder::new(survey, symbols);
    let mut root = builder.function(definition, kind, BTreeSet::new())?;
    if !builder.outliving.is_empty() {
        let outliving = builder.outliving;
        builder = Builder::new(survey, symbols);
        root = builder.function(definition, kind, outliving)?;
    }
    Ok((builder.ast, root))
}

impl<'a> Builder<'a> {
    fn new(survey: &'a Survey<'a>, symbols: &'a mut Interner) -> Self {
        Self {
            ast: Default::default(),
            symbols,
            survey,
            context: Default::default(),
            in_scope: Default::default(),
            scope_order: Default::default(),
            ended: Default::default(),
            outliving: Default::default(),
        }
    }

    fn function(
        &mut self,
        definition: &Definition,
        kind: FunctionKind,
        at_top: BTreeSet<Symbol>,
    ) -> Read<Idx<Function>> {
        let Definition { pos, body, .. } = *definition;
        let body = self.scoped(body, |this| {
            this.introduce(known::ME, pos, Role::ReadOnly);
            for &(param, pos) in &definition.params {
                this.introduce(param, pos, Role::Parameter);
            }
            this.block_with(body, |this, stmts| {
                for variable in at_top {
                    let null = this.literal(Constant::NULL, pos);
                    stmts.push(this.set(variable, pos, null));
                }
                this.statements(&body.items()?, stmts)
            })
        })?;
        let params = List::new(0..1 + definition.params.len());
        let names = List::new(0..self.ast.names.len());
        Ok(self.ast.functions.alloc(Function { kind, pos, params, names, body }))
    }

    pub fn add(&mut self, expr: Expr, pos: Pos) -> ExprId {
        self.ast.positions.push(pos);
        self.ast.exprs.alloc(expr)
    }

    pub fn literal(&mut self, value: Constant, pos: Pos) -> ExprId {
        self.add(Expr::Literal(value), pos)
    }

    pub fn list_of(&mut self, exprs: impl IntoIterator<Item = ExprId>) -> Exprs {
        List::collect(&mut self.ast.expr_lists, exprs)
    }

    pub fn symbol(&mut self, name: Node) -> Read<Symbol> {
        Ok(self.symbols.intern(name.name()?))
    }

    pub fn is_variable(&self, name: &str) -> bool {
        self.symbols.get(name).is_some_and(|name| self.in_scope.contains(&name))
    }

    /// Reads a variable or a free name.
    pub fn variable(&mut self, name: &str, pos: Pos) -> ExprId {
        let name = if name == "this" { known::ME } else { self.symbols.intern(name) };
        if !self.in_scope.contains(&name) && self.ended.contains(&name) {
            self.outliving.insert(name);
        }
        let name = self.mention(name, pos, Role::Read);
        self.add(Expr::Name(name), pos)
    }

    /// Assigns a variable, or else declares it.
    pub fn set(&mut self, name: Symbol, pos: Pos, value: ExprId) -> Stmt {
        if !self.in_scope.contains(&name) {
            return Stmt::Local(self.introduce(name, pos, Role::Local), value);
        }
        let role = match self.context {
            Context { is_protected: true, .. } => Role::ProtectedWrite,
            Context { in_expression: true, .. } => Role::WriteInExpr,
            _ => Role::Write,
        };
        Stmt::Assign(self.mention(name, pos, role), value)
    }

    /// Declares a variable of the innermost scope.
    pub fn introduce(&mut self, name: Symbol, pos: Pos, role: Role) -> NameId {
        self.context.scope_has_variables = true;
        if self.in_scope.insert(name) {
            self.scope_order.push(name);
        }
        self.mention(name, pos, role)
    }

    fn mention(&mut self, symbol: Symbol, pos: Pos, role: Role) -> NameId {
        self.ast.names.alloc(Name { symbol, pos, role, depth: self.context.scope_depth })
    }

    /// Builds in a new scope, whose context `build` is free to change.
    pub fn scoped<T>(&mut self, node: Node, build: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        let outer = self.context;
        let outer_variables = self.scope_order.len();
        self.deepen(node)?;
        self.context.scope_depth += 1;
        self.context.scope_has_variables = false;
        let built = build(self)?;
        if self.context.scope_has_variables {
            self.mention(known::EMPTY, Pos(0), Role::EndScope);
        }
        for variable in self.scope_order.drain(outer_variables..) {
            self.in_scope.remove(&variable);
            self.ended.insert(variable);
        }
        self.context = outer;
        Ok(built)
    }

    /// Builds one level deeper.
    pub fn nested<T>(&mut self, node: Node, build: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        self.deepen(node)?;
        let built = build(self)?;
        self.context.nesting -= 1;
        Ok(built)
    }

    /// Counts one level towards the nesting limit, until the scope ends.
    pub fn deepen(&mut self, node: Node) -> Read<()> {
        self.context.nesting += 1;
        if self.context.nesting > MAX_NESTING {
            return Err(node.error(Code::TooDeep, format!("blocks and expressions nest more than {MAX_NESTING} deep")));
        }
        Ok(())
    }
}
