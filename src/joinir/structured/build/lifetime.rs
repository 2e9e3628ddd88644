//! Which variables may keep a box alive, and where their scopes end.

use super::Builder;
use crate::base::{Constant, List, Pos};
use crate::joinir::structured::Node;
use crate::joinir::{Inst, LocalId, Op, Operand, OperandKind, Operands, SlotId};
use crate::resolve::BindingId;

impl Builder<'_> {
    /// Numbers a variable, unless it was declared ahead.
    #[inline]
    pub(super) fn number(&mut self, binding: BindingId) {
        self.out.usage[binding].local.get_or_insert(self.locals.next);
        self.locals.next.0 += 1;
    }

    /// Notes that a variable may get a container from the last instruction or the next. Until then there is nothing
    /// for it to hold or let go, except in a loop, where what comes before an assignment may also follow it.
    #[inline]
    pub(super) fn mark_holder(&mut self, binding: BindingId) {
        let usage = &mut self.out.usage[binding];
        if let Some(local) = usage.local {
            let here = self.out.insts.len().saturating_sub(1) as u32;
            usage.holds_from = usage.holds_from.min(self.outermost_loop.unwrap_or(here).min(here));
            self.locals.end_of_holders = self.locals.end_of_holders.max(LocalId(local.0 + 1));
        }
    }

    /// Only a container can be the target of a weak reference, or keep one alive.
    #[inline]
    pub(super) fn may_be_container(&self, value: Operand) -> bool {
        match value.kind() {
            OperandKind::Constant(_) => false,
            OperandKind::Binding(_) => true,
            OperandKind::Value(_) => self.out.definition(value).is_some_and(|inst| {
                !matches!(self.out.insts[inst].op, Op::Binary(_) | Op::Compare(_) | Op::Unary(_) | Op::IsType(_))
            }),
        }
    }

    /// A store to a slot has no target to imply the hold.
    #[cold]
    pub(super) fn store_pinned(&mut self, binding: BindingId, value: Operand, pos: Pos) {
        if let Some(local) = self.out.usage[binding].local {
            self.mark_holder(binding);
            self.emit(Op::Hold(local), Operands::one(value), pos);
        }
        self.emit(Op::StoreSlot(SlotId::of(binding)), Operands::one(value), pos);
    }

    /// Ends the scopes of the variables from `first` on, and gives the instruction for that if one is needed.
    #[inline]
    pub(super) fn release(&mut self, first: LocalId) -> List<Inst> {
        let start = self.out.insts.len();
        if self.locals.end_of_holders > first {
            let count = Constant::small_int(self.locals.end_of_holders.0 - first.0);
            self.emit(Op::Release(first), Operands::one(count.into()), Pos::default());
        }
        List::new(start..self.out.insts.len())
    }

    /// The same at the end of a block. An exit leaves it to the loop or the handler that it leads to.
    #[inline]
    pub(super) fn end_scope(&mut self, first: LocalId, first_node: usize) {
        let has_left = || {
            let last = self.open.nodes[first_node..].last().filter(|_| self.run_start == self.out.insts.len());
            matches!(last, Some(Node::Break | Node::Continue | Node::Leave | Node::Return(_)))
        };
        if self.locals.end_of_holders > first && !has_left() {
            self.release(first);
        }
    }
}
