//! `catch`, `cleanup` and `fini`, and the exits that cross them.
//!
//! A cleanup is lowered once, however many ways lead through it. An exit from the protected code notes what it
//! meant to do and goes to the cleanup, after which that exit is taken again from there.

use super::Builder;
use super::surroundings::{Actions, Enclosing};
use crate::base::{CompareOp, Constant, List, Pos};
use crate::joinir::structured::{Node, Try};
use crate::joinir::{Op, Operand, Operands};
use crate::resolve::BindingId;
use crate::syntax::ast::{self, NameId, Protected, Role, Stmt};

#[derive(Clone, Copy)]
pub(super) enum Exit {
    Break,
    Continue,
    Return(Operand),
}

impl Builder<'_> {
    pub(super) fn exit(&mut self, exit: Exit) {
        for depth in (0..self.open.enclosing.len()).rev() {
            match (self.open.enclosing[depth], exit) {
                (Enclosing::Loop { .. }, Exit::Return(_)) => {}
                (Enclosing::Loop { .. }, Exit::Break) => return self.node(Node::Break),
                (Enclosing::Loop { index }, Exit::Continue) => {
                    self.step(index);
                    return self.node(Node::Continue);
                }
                (Enclosing::Catch, _) => self.end_try(),
                (Enclosing::Cleanup { .. }, _) => return self.exit_through_cleanup(depth, exit),
            }
        }
        if let Exit::Return(value) = exit {
            self.node(Node::Return(value));
        }
    }

    #[inline(never)]
    fn exit_through_cleanup(&mut self, depth: usize, exit: Exit) {
        let Enclosing::Cleanup { action, pending, ref mut taken } = self.open.enclosing[depth] else { return };
        let (chosen, value) = match exit {
            Exit::Break => (Actions::BREAK, Operand::NULL),
            Exit::Continue => (Actions::CONTINUE, Operand::NULL),
            Exit::Return(value) => (Actions::RETURN, value),
        };
        *taken |= chosen;
        let pos = self.bindings[action].pos;
        self.assign(pending, value, pos);
        self.assign(action, Constant::small_int(chosen.bits()), pos);
        self.end_try();
        self.node(Node::Leave);
    }

    #[inline(never)]
    pub(super) fn protected(&mut self, Protected { pos, body, catch, cleanup, cleanup_names }: Protected) {
        let first_local = self.locals.next;
        self.declare_shared_locals(cleanup_names);
        let with_catch = |builder: &mut Self| match catch {
            None => builder.statements(body),
            Some((error, handler)) => {
                builder.protect(
                    Enclosing::Catch,
                    pos,
                    &mut |builder| builder.statements(body),
                    &mut |builder, failure| {
                        let message = builder.emit(Op::FailureMessage, Operands::one(failure), pos);
                        builder.declare(builder.variable(error), message, pos);
                        builder.statements(handler);
                    },
                );
            }
        };
        match cleanup {
            None => with_catch(self),
            Some(cleanup) => self.with_cleanup(&mut { with_catch }, cleanup, pos),
        }
        self.release(first_local);
    }

    /// Declares those locals of a protected block that its cleanup names. They are `null` until the block gets there.
    fn declare_shared_locals(&mut self, cleanup_names: List<ast::Name>) {
        let reopens = |name: &NameId| self.ast.names[*name].role == Role::Reopen;
        let mut locals = cleanup_names.ids().take_while(reopens).map(|name| self.variable(name));
        let Some(last) = locals.next() else { return };
        let own = locals.last().unwrap_or(last)..=last;
        for name in cleanup_names.ids() {
            let Some(binding) = self.bindings.of(name).filter(|binding| own.contains(binding)) else { continue };
            if self.ast.names[name].role != Role::Reopen && self.out.usage[binding].local.is_none() {
                self.pin(binding);
                self.declare(binding, Operand::NULL, self.bindings[binding].pos);
            }
        }
    }

    #[inline(never)]
    pub(super) fn deferred(&mut self, rest: &[Stmt], cleanup: ast::Block, pos: Pos) {
        self.with_cleanup(&mut |builder| builder.scope(rest), cleanup, pos);
    }

    fn with_cleanup(&mut self, body: &mut dyn FnMut(&mut Self), cleanup: ast::Block, pos: Pos) {
        let action = self.temporary(Constant::small_int(0), pos);
        // The failure to raise again, or the value to return.
        let pending = self.temporary(Constant::NULL, pos);
        let enclosing = Enclosing::Cleanup { action, pending, taken: Actions::empty() };
        let enclosing =
            self.protect(enclosing, pos, body, &mut |builder, failure| builder.assign(pending, failure, pos));
        self.protect(Enclosing::Catch, pos, &mut |builder| builder.statements(cleanup), &mut |builder, failure| {
            builder.emit(Op::RethrowFatal, Operands::one(failure), pos);
        });
        if let Enclosing::Cleanup { taken, .. } = enclosing {
            self.resume(action, pending, taken, pos);
        }
    }

    /// After a cleanup, goes on with what it interrupted.
    #[inline(never)]
    fn resume(&mut self, action: BindingId, pending: BindingId, taken: Actions, pos: Pos) {
        let failure = self.read(pending, pos);
        self.emit(Op::Rethrow, Operands::one(failure), pos);
        if taken.is_empty() {
            return;
        }
        self.conditional(|builder| {
            for chosen in taken {
                let operands = Operands::two(builder.read(action, pos), Constant::small_int(chosen.bits()).into());
                let condition = builder.holds(Op::Compare(CompareOp::Eq), operands, pos);
                let exit = match chosen {
                    Actions::BREAK => Exit::Break,
                    Actions::CONTINUE => Exit::Continue,
                    _ => Exit::Return(builder.read(pending, pos)),
                };
                builder.arm(condition, |builder| builder.exit(exit));
            }
            List::EMPTY
        });
    }

    /// Emits a `Try`, and gives back `enclosing` as the exits from `body` left it.
    fn protect(
        &mut self,
        mut enclosing: Enclosing,
        pos: Pos,
        body: &mut dyn FnMut(&mut Self),
        handler: &mut dyn FnMut(&mut Self, Operand),
    ) -> Enclosing {
        let region = self.open_region();
        let first_local = self.locals.next;
        self.open.enclosing.push(enclosing);
        let body = self.block(|builder| {
            body(builder);
            builder.end_try();
        });
        enclosing = self.open.enclosing.pop().unwrap_or(enclosing);
        let handler = self.block(|builder| {
            let failure = builder.emit(Op::Caught, Operands::NONE, pos);
            builder.release(first_local);
            handler(builder, failure);
        });
        let has_cleanup = matches!(enclosing, Enclosing::Cleanup { .. });
        let region = self.close_region(region);
        let id = self.out.tries.alloc(Try { body, handler, has_cleanup, region });
        self.node(Node::Try(id));
        if has_cleanup {
            self.release(first_local);
        }
        enclosing
    }

    fn end_try(&mut self) {
        self.emit(Op::EndTry, Operands::NONE, Pos::default());
    }
}
