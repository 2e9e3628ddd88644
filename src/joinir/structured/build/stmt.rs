//! Statements: variables, conditionals and loops.

use super::Builder;
use super::protect::Exit;
use super::surroundings::Enclosing;
use crate::base::{BinaryOp, CompareOp, Constant, ConstantKind, List, Pos, UnaryOp, known};
use crate::joinir::structured::{Condition, Loop, Need, Node, Tick};
use crate::joinir::{Op, Operand, Operands};
use crate::resolve::BindingId;
use crate::syntax::ast::{self, Branch, Expr, ExprId, NameId, Stmt};

impl Builder<'_> {
    /// The statements of one scope.
    #[inline]
    pub(super) fn statements(&mut self, block: ast::Block) {
        self.scope(&self.ast.stmts[block]);
    }

    #[inline]
    pub(super) fn scope(&mut self, stmts: &[Stmt]) {
        let first_local = self.locals.next;
        let first_node = self.open.nodes.len();
        self.unreleased(stmts);
        self.end_scope(first_local, first_node);
    }

    /// The statements of a scope whose end is dealt with elsewhere.
    pub(super) fn unreleased(&mut self, mut stmts: &[Stmt]) {
        while let Some(&stmt) = stmts.split_off_first() {
            match stmt {
                Stmt::Local(name, value) => self.local(name, value),
                Stmt::Assign(name, value) => {
                    self.assign_name(name, value);
                }
                Stmt::If(branches, otherwise) => self.if_chain(branches, otherwise),
                Stmt::Loop(pos, condition, body) => self.plain_loop(pos, condition, body),
                Stmt::Break => self.exit(Exit::Break),
                Stmt::Continue => self.exit(Exit::Continue),
                Stmt::Return(value) => {
                    let value = self.value(value);
                    self.exit(Exit::Return(value));
                }
                Stmt::Expr(expr) => {
                    self.value(expr);
                }
                Stmt::Store(target, value) => self.store_into(target, value),
                Stmt::Update(operation) => self.update(operation),
                Stmt::Range(index, start, end, body) => self.range_loop(index, start, end, body),
                Stmt::GuardLet(pattern, value, otherwise) => {
                    self.guard_let(self.ast.patterns[pattern], value, otherwise)
                }
                Stmt::Yield(value) => self.yield_value(value),
                Stmt::Block(block) => self.statements(block),
                Stmt::Protected(protected) => self.protected(self.ast.protected[protected]),
                Stmt::Defer(pos, handler) => self.deferred(std::mem::take(&mut stmts), handler, pos),
            }
        }
    }

    /// Assigns a variable, and gives it unless it is undeclared. The linker words that error, as it knows the fields.
    #[inline]
    pub(super) fn assign_name(&mut self, name: NameId, value: ExprId) -> Option<BindingId> {
        let ast::Name { symbol, pos, .. } = self.ast.names[name];
        let Some(binding) = self.bindings.of(name) else {
            let variables = self.variable_names();
            self.require(Need::Variable(variables), symbol, pos);
            self.value(value);
            return None;
        };
        let value = self.value(value);
        self.assign(binding, value, pos);
        Some(binding)
    }

    #[inline]
    fn local(&mut self, name: NameId, value: ExprId) {
        // Promotion moves these calls, which is simple when each is a run of its own.
        let stands_alone = matches!(self.ast.exprs[value], Expr::Method(_, known::SUBSTRING | known::INDEX_OF, _));
        if stands_alone {
            self.scans = true;
            self.end_run();
        }
        let value = self.value(value);
        self.declare(self.variable(name), value, self.ast.names[name].pos);
        if stands_alone {
            self.end_run();
        }
    }

    #[inline(never)]
    fn store_into(&mut self, target: ExprId, value: ExprId) {
        let base = self.open.operands.len();
        let (_, write) = self.push_place(target);
        self.push_values(&[value]);
        if let Expr::Field(object, name) = self.ast.exprs[target]
            && self.is_me(object)
        {
            self.require_once(Need::Assignable { is_strong: self.is_strong(value) }, name, self.ast.pos(target));
        }
        self.emit_open(write, base, self.ast.pos(target));
    }

    /// `target += value`, which evaluates the parts of its target once.
    #[inline(never)]
    fn update(&mut self, operation: ExprId) {
        let Expr::Binary(op, target, value) = self.ast.exprs[operation] else { unreachable!("an update is binary") };
        let base = self.open.operands.len();
        let pos = self.ast.pos(target);
        let (read, write) = self.push_place(target);
        let parts = Operands::new(self.open.operands[base..].iter().copied(), &mut self.out.spilled);
        let old = self.emit(read, parts, pos);
        let operands = Operands::two(old, self.value(value));
        let new = self.emit(Op::Binary(op), operands, self.ast.pos(operation));
        self.open.operands.push(new);
        self.emit_open(write, base, pos);
    }

    /// Evaluates the parts of a field or an element, and gives the operations that read and write it.
    fn push_place(&mut self, target: ExprId) -> (Op, Op) {
        match self.ast.exprs[target] {
            Expr::Field(object, name) => {
                self.push_values(&[object]);
                (Op::GetField(name), Op::SetField(name))
            }
            Expr::Index(collection, index) => {
                self.push_values(&[collection, index]);
                (Op::GetIndex, Op::SetIndex)
            }
            _ => unreachable!("the parser allows no other target"),
        }
    }

    fn is_me(&self, expr: ExprId) -> bool {
        matches!(self.ast.exprs[expr], Expr::Name(name) if self.ast.names[name].symbol == known::ME)
    }

    /// Whether an expression can give neither `null` nor a weak reference.
    fn is_strong(&self, expr: ExprId) -> bool {
        match self.ast.exprs[expr] {
            Expr::Literal(value) => value != Constant::NULL,
            Expr::Unary(op, _) => op != UnaryOp::Weak,
            Expr::New(name, _) => !matches!(&self.symbols[name], "NullBox" | "VoidBox"),
            Expr::Binary(..) | Expr::Compare(..) | Expr::All(_) | Expr::Any(_) | Expr::Lambda(_) => true,
            Expr::Array(_) | Expr::Map(_) | Expr::Variant(..) | Expr::Record(..) | Expr::With(..) => true,
            _ => self.is_me(expr),
        }
    }

    fn yield_value(&mut self, expr: ExprId) {
        let value = self.value(expr);
        if let Some(result) = self.result {
            self.assign(result, value, self.ast.pos(expr));
        }
    }

    #[inline(never)]
    fn if_chain(&mut self, branches: List<Branch>, otherwise: ast::Block) {
        self.conditional(|builder| {
            for branch in &builder.ast.branches[branches] {
                let condition = builder.condition(branch.condition);
                builder.arm(condition, |builder| builder.statements(branch.body));
            }
            if otherwise.is_empty() { List::EMPTY } else { builder.block(|builder| builder.statements(otherwise)) }
        });
    }

    #[inline(never)]
    fn plain_loop(&mut self, pos: Pos, condition: ExprId, body: ast::Block) {
        self.repeat(pos, None, |builder| builder.condition(condition), body);
    }

    /// The bounds are read once, and the step comes before each `continue` and at the end of the body.
    #[inline(never)]
    fn range_loop(&mut self, name: NameId, start: ExprId, end: ExprId, body: ast::Block) {
        let index = self.variable(name);
        let pos = self.ast.names[name].pos;
        let first = self.bound(start);
        let limit = self.bound(end);
        let limit = self.temporary(limit, pos);
        self.initialise(index, first, pos);
        self.out.usage[index].initial = None;
        let in_range = |builder: &mut Self| {
            let (setup, value) = builder.block_with(|builder| {
                let operands = Operands::two(builder.read(index, pos), builder.read(limit, pos));
                builder.emit(Op::Compare(CompareOp::Lt), operands, pos)
            });
            Condition::test(setup, value, pos)
        };
        self.repeat(pos, Some(index), in_range, body);
    }

    fn bound(&mut self, expr: ExprId) -> Operand {
        let value = self.value(expr);
        if !matches!(value.as_constant().map(|constant| constant.kind(self.symbols)), Some(ConstantKind::Int(_))) {
            self.emit(Op::CheckBound, Operands::one(value), self.ast.pos(expr));
        }
        value
    }

    #[inline]
    fn repeat(
        &mut self,
        pos: Pos,
        index: Option<BindingId>,
        condition: impl FnOnce(&mut Self) -> Condition,
        body: ast::Block,
    ) {
        let region = self.open_region();
        let first_local = self.locals.next;
        let outer_loop = self.outermost_loop;
        self.outermost_loop.get_or_insert(self.out.insts.len() as u32);
        let outer_scans = std::mem::take(&mut self.scans);
        let condition = condition(self);
        self.open.enclosing.push(Enclosing::Loop { index });
        let body = self.block(|builder| {
            builder.unreleased(&builder.ast.stmts[body]);
            builder.step(index);
        });
        self.open.enclosing.pop();
        let region = self.close_region(region);

        // What one trip reads, the trip before may have assigned, at any place in the loop.
        for &binding in &self.out.assigned[region.assigned] {
            let last_read = &mut self.out.usage[binding].last_read;
            if *last_read >= region.start {
                *last_read = Tick(region.end.0 - 1);
            }
        }
        self.outermost_loop = outer_loop;
        let scans = std::mem::replace(&mut self.scans, outer_scans);
        let id = self.out.loops.alloc(Loop {
            pos,
            entry: List::EMPTY,
            release: List::EMPTY,
            condition,
            body,
            region,
            scans,
        });
        self.node(Node::Loop(id));
        // The same instruction serves after the loop and between its trips.
        self.out.loops[id].release = self.release(first_local);
    }

    /// Advances the index of a range loop.
    #[inline]
    pub(super) fn step(&mut self, index: Option<BindingId>) {
        if let Some(index) = index {
            let pos = self.bindings[index].pos;
            let operands = Operands::two(self.read(index, pos), Constant::small_int(1).into());
            let next = self.emit(Op::Binary(BinaryOp::Add), operands, pos);
            self.assign(index, next, pos);
        }
    }
}
