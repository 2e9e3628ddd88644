//! Statements and blocks.

use super::function::Builder;
use super::node::{Node, Read};
use crate::base::{Code, Constant, List, UnaryOp, known};
use crate::syntax::ast::{Block, Branch, Expr, ExprId, Protected, Role, Stmt};

impl Builder<'_> {
    /// A scope of the statements that `fill` gives.
    pub fn block_with(&mut self, node: Node, fill: impl FnOnce(&mut Self, &mut Vec<Stmt>) -> Read<()>) -> Read<Block> {
        self.scoped(node, |this| {
            let mut stmts = Vec::new();
            fill(this, &mut stmts)?;
            Ok(List::collect(&mut this.ast.stmts, stmts))
        })
    }

    /// An array of statements.
    fn block(&mut self, array: Node) -> Read<Block> {
        self.block_with(array, |this, stmts| this.statements(&array.items()?, stmts))
    }

    /// A `BlockExpr` whose value is not wanted.
    fn braces(&mut self, node: Node) -> Read<Block> {
        self.block_with(node, |this, stmts| {
            let value = this.contents(node, stmts)?;
            stmts.extend(value.map(Stmt::Expr));
            Ok(())
        })
    }

    /// A `BlockExpr` as a value, which is `null` if it ends with a statement.
    pub fn value_block(&mut self, node: Node) -> Read<Block> {
        self.block_with(node, |this, stmts| {
            this.context.in_expression = true;
            let value = this.contents(node, stmts)?;
            stmts.push(Stmt::Yield(value.unwrap_or_else(|| this.literal(Constant::NULL, node.pos()))));
            Ok(())
        })
    }

    /// Adds the statements of a `BlockExpr`, and gives the expression that it ends with, if any.
    fn contents(&mut self, node: Node, stmts: &mut Vec<Stmt>) -> Read<Option<ExprId>> {
        let mut nodes = node.list("prelude")?;
        let tail = node.get("tail")?;
        nodes.push(tail);
        let mut rest = &nodes[..];
        while rest.len() > 1 {
            rest = self.first_statement(rest, stmts)?;
        }
        match rest {
            [] => Ok(None),
            _ if tail.is("Expr") => self.expr(tail.get("expr")?).map(Some),
            _ if self.statement(tail, stmts)? => Ok(None),
            _ => self.expr(tail).map(Some),
        }
    }

    pub fn statements(&mut self, mut nodes: &[Node], stmts: &mut Vec<Stmt>) -> Read<()> {
        while !nodes.is_empty() {
            nodes = self.first_statement(nodes, stmts)?;
        }
        Ok(())
    }

    /// Adds the statement that `nodes` start with, and gives the rest.
    fn first_statement<'n, 'j>(&mut self, nodes: &'n [Node<'j>], stmts: &mut Vec<Stmt>) -> Read<&'n [Node<'j>]> {
        if let Some((condition, body, rest)) = split_while(nodes) {
            stmts.push(self.loop_statement(nodes[0], condition, |this| this.braces(body))?);
            return Ok(rest);
        }
        if let Some((condition, body, rest)) = split_if_not(nodes) {
            let condition = self.expr(condition)?;
            let condition = self.add(Expr::Unary(UnaryOp::Not, condition), nodes[0].pos());
            let branch = Branch { condition, body: self.braces(body)? };
            stmts.push(Stmt::If(List::collect(&mut self.ast.branches, [branch]), List::EMPTY));
            return Ok(rest);
        }
        if !self.statement(nodes[0], stmts)? {
            return Err(nodes[0].get("type")?.malformed("this is not a type of statement"));
        }
        Ok(&nodes[1..])
    }

    /// Adds a node, and says whether it is a statement at all.
    fn statement(&mut self, node: Node, stmts: &mut Vec<Stmt>) -> Read<bool> {
        let kind = node.get("type")?;
        let stmt = match kind.text()? {
            "Expr" => match node.get("expr")? {
                block if block.is("BlockExpr") => Stmt::Block(self.braces(block)?),
                expr => Stmt::Expr(self.expr(expr)?),
            },
            "Extern" | "Throw" | "Error" => Stmt::Expr(self.expr(node)?),
            "Local" => {
                let name = node.get("name")?;
                let value = self.expr(node.get("expr")?)?;
                let symbol = self.symbol(name)?;
                self.set(symbol, name.pos(), value)
            }
            "If" => self.if_statement(node)?,
            "Loop" => self.loop_statement(kind, node.get("cond")?, |this| this.block(node.get("body")?))?,
            "LoopRange" => self.range_loop(node)?,
            "Return" if self.context.in_cleanup => return Err(kind.error(Code::MisplacedExit, LEAVES_CLEANUP)),
            "Return" => match node.optional("expr") {
                Some(value) => Stmt::Return(self.expr(value)?),
                None => Stmt::Return(self.literal(Constant::NULL, kind.pos())),
            },
            "Break" | "Continue" if !self.context.in_loop => {
                let fault = if self.context.in_cleanup { LEAVES_CLEANUP } else { "this is outside a loop's body" };
                return Err(kind.error(Code::MisplacedExit, fault));
            }
            "Break" => Stmt::Break,
            "Continue" => Stmt::Continue,
            "Try" => self.try_statement(node)?,
            "FiniReg" => {
                self.statements(&node.list("prelude")?, stmts)?;
                let handler = self.cleanup(node.get("fini")?)?;
                // The rest of the block becomes protected code, one level deeper.
                self.context.is_protected = true;
                self.deepen(kind)?;
                Stmt::Defer(kind.pos(), handler)
            }
            "TaskScope" => return Err(kind.unsupported("`TaskScope`")),
            _ => return Ok(false),
        };
        stmts.push(stmt);
        Ok(true)
    }

    fn if_statement(&mut self, node: Node) -> Read<Stmt> {
        let branch = Branch { condition: self.expr(node.get("cond")?)?, body: self.block(node.get("then")?)? };
        let otherwise = node.optional("else").map_or(Ok(List::EMPTY), |block| self.block(block))?;
        Ok(Stmt::If(List::collect(&mut self.ast.branches, [branch]), otherwise))
    }

    fn loop_statement(&mut self, at: Node, condition: Node, body: impl FnOnce(&mut Self) -> Read<Block>) -> Read<Stmt> {
        self.scoped(at, |this| {
            this.context.in_loop = false;
            let condition = this.expr(condition)?;
            this.context.in_loop = true;
            Ok(Stmt::Loop(at.pos(), condition, body(this)?))
        })
    }

    fn range_loop(&mut self, node: Node) -> Read<Stmt> {
        self.scoped(node, |this| {
            this.context.in_loop = false;
            let start = this.expr(node.get("start")?)?;
            let end = this.expr(node.get("end")?)?;
            let name = node.get("var_name")?;
            let symbol = this.symbol(name)?;
            let index = this.introduce(symbol, name.pos(), Role::ReadOnly);
            this.context.in_loop = true;
            Ok(Stmt::Range(index, start, end, this.block(node.get("body")?)?))
        })
    }

    fn try_statement(&mut self, node: Node) -> Read<Stmt> {
        let catches = node.list("catches")?;
        let has_cleanup = !node.list("finally")?.is_empty();
        if let Some(second) = catches.get(1) {
            return Err(second.unsupported("a second `catch`"));
        }
        if catches.is_empty() && !has_cleanup {
            return self.block(node.get("try")?).map(Stmt::Block);
        }
        let (body, catch) = self.scoped(node, |this| {
            this.context.is_protected = true;
            let body = this.block(node.get("try")?)?;
            let Some(&catch) = catches.first() else { return Ok((body, None)) };
            // The self-hosted compiler takes the only word of `catch (e)` for a type.
            let name = catch.optional("param").or(catch.optional("typeHint"));
            let symbol = name.map_or(Ok(known::EMPTY), |name| this.symbol(name))?;
            let error = this.introduce(symbol, name.unwrap_or(catch).pos(), Role::Local);
            Ok((body, Some((error, this.block(catch.get("body")?)?))))
        })?;
        let first_name = self.ast.names.len();
        let cleanup = if has_cleanup { Some(self.cleanup(node.get("finally")?)?) } else { None };
        let cleanup_names = List::new(first_name..self.ast.names.len());
        Ok(Stmt::Protected(self.ast.protected.alloc(Protected {
            pos: node.pos(),
            body,
            catch,
            cleanup,
            cleanup_names,
        })))
    }

    fn cleanup(&mut self, array: Node) -> Read<Block> {
        self.scoped(array, |this| {
            this.context.in_cleanup = true;
            this.context.in_loop = false;
            this.block(array)
        })
    }
}

const LEAVES_CLEANUP: &str = "this cannot leave a cleanup handler";

/// A condition, a `BlockExpr`, and the statements after them.
type Guarded<'n, 'j> = (Node<'j>, Node<'j>, &'n [Node<'j>]);

/// The self-hosted compiler writes `while c { … }` as three expressions: a variable `while`, `c` and the block.
fn split_while<'n, 'j>(nodes: &'n [Node<'j>]) -> Option<Guarded<'n, 'j>> {
    let (word, rest) = nodes.split_first()?;
    let word = expression_of(*word)?;
    if word.is("Var") && word.text_at("name") == Some("while") { split_guarded(rest) } else { None }
}

/// It writes `if !c { … }` as an empty `if 0`, then three expressions: 0, `c` and the block.
fn split_if_not<'n, 'j>(nodes: &'n [Node<'j>]) -> Option<Guarded<'n, 'j>> {
    let [head, filler, rest @ ..] = nodes else { return None };
    let is_zero = |node: Node| node.is("Int") && matches!(node.get("value").and_then(Node::int), Ok(0));
    let is_empty = |key| head.list(key).is_ok_and(|stmts| stmts.is_empty());
    let is_idle_if = head.is("If") && is_zero(head.optional("cond")?) && is_empty("then") && is_empty("else");
    if is_idle_if && is_zero(expression_of(*filler)?) { split_guarded(rest) } else { None }
}

fn split_guarded<'n, 'j>(nodes: &'n [Node<'j>]) -> Option<Guarded<'n, 'j>> {
    let [condition, body, rest @ ..] = nodes else { return None };
    Some((expression_of(*condition)?, expression_of(*body).filter(|body| body.is("BlockExpr"))?, rest))
}

fn expression_of(stmt: Node) -> Option<Node> {
    stmt.optional("expr").filter(|_| stmt.is("Expr"))
}
