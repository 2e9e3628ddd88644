//! Skips, before a loop starts, the trips that would only advance its index.
//!
//! Such a trip passes a header `p < limit`, declares a character at `p` and its positions, passes tests on
//! those, and ends with `p = p + 1`. The first trip that might do anything else is run by the loop itself.

use super::shape::{CharSet, ZERO};
use crate::base::{CompareOp, Constant, List, index_of, known};
use crate::joinir::loops::VariableScope;
use crate::joinir::loops::analysis::LoopWalk;
use crate::joinir::structured::{Block, Condition, ConditionKind, Node};
use crate::joinir::{Inst, Op, Operand, Skip};
use crate::resolve::BindingId;

/// The character of `text` at the index plus `offset`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Cursor {
    text: Operand,
    offset: Operand,
}

/// The idle way through a body, as far as it has been followed.
#[derive(Default)]
struct Trip {
    index: Option<BindingId>,
    /// The character that it declares. That must be the one of `idle`, which shows its call to be harmless.
    cursor: Option<Cursor>,
    /// A position that no test has yet shown to be harmless.
    untested: Option<BindingId>,
    /// The set that a character must be in for a trip to be idle.
    idle: Option<(Cursor, CharSet)>,
}

impl LoopWalk<'_, '_> {
    /// Puts a skip before the loop, if it has idle trips.
    pub(in crate::joinir::loops) fn skip_ahead(&mut self) -> bool {
        let Some(skip) = self.emit_skip() else { return false };
        self.cx.function.loops[self.id].entry = skip;
        true
    }

    fn emit_skip(&mut self) -> Option<List<Inst>> {
        let repeated = self.cx.function.loops[self.id];
        let trip = self.idle_trip(repeated.body)?;
        let index = trip.index?;
        let (scanned, set) = trip.idle?;
        if trip.untested.is_some() || trip.cursor.is_some_and(|cursor| cursor != scanned) {
            return None;
        }
        let limit = self.limit(repeated.condition, index, scanned)?;
        let operands = [index.into(), limit, scanned.text, scanned.offset, self.set_operand(set)];
        Some(self.emit(Op::Skip(Skip::InSet), &operands, Some(index), repeated.pos))
    }

    fn idle_trip(&mut self, body: Block) -> Option<Trip> {
        let mut trip = Trip::default();
        let mut nodes = body.ids();
        while let Some(node) = nodes.next() {
            let is_last = nodes.len() == 0;
            match self.cx.function.nodes[node] {
                Node::Run(_) => match self.note_definition(node) {
                    Some(binding) => self.declare(binding, &mut trip)?,
                    None if self.ends_trip(Block::new(index_of(node)..body.range().end), true, &trip) => {
                        return Some(trip);
                    }
                    None => return None,
                },
                Node::If(id) => {
                    let conditional = self.cx.function.ifs[id];
                    let &[arm] = &self.cx.function.arms[conditional.arms] else { return None };
                    let by_arm = self.ends_trip(arm.body, is_last, &trip);
                    self.narrow(arm.condition.negated_if(!by_arm), &mut trip)?;
                    if by_arm || self.ends_trip(conditional.otherwise, is_last, &trip) {
                        return Some(trip);
                    }
                    if !conditional.otherwise.is_empty() {
                        return None;
                    }
                }
                _ => return None,
            }
        }
        None
    }

    /// Whether a block is `index = index + 1` and then the next trip.
    fn ends_trip(&self, block: Block, is_last: bool, trip: &Trip) -> bool {
        let function = &*self.cx.function;
        let run = match function.nodes[block] {
            [Node::Run(run), Node::Continue] => run,
            [Node::Run(run)] if is_last => run,
            _ => return false,
        };
        let (Some(step), Some(index)) = (run.ids().next(), trip.index) else { return false };
        run.len() == 1
            && function.target(step) == Some(index)
            && function.addends(step) == Some([index.into(), Constant::small_int(1).into()])
    }

    /// Adds a character or a position to the trip, unless that would not leave it idle.
    fn declare(&self, binding: BindingId, trip: &mut Trip) -> Option<()> {
        if let Some(call) = self.position_call(binding) {
            if !call.code.kept.is_empty() || trip.untested.is_some() {
                return None;
            }
            trip.untested = Some(binding);
            return Some(());
        }
        let (index, cursor) = self.cursor(binding)?;
        if *trip.index.get_or_insert(index) != index || *trip.cursor.get_or_insert(cursor) != cursor {
            return None;
        }
        Some(())
    }

    /// The loop index and the place of a character that is `text.substring(index + offset, …)` and no more.
    fn cursor(&self, character: BindingId) -> Option<(BindingId, Cursor)> {
        let found = self.char_at(character).filter(|found| self.is_invariant(found.text))?;
        let sum = self.cx.function.definition(found.index);
        let [left, right] = sum.map_or(Some([found.index, ZERO.into()]), |sum| self.cx.function.addends(sum))?;
        if found.code.kept.len() != usize::from(sum.is_some()) {
            return None;
        }
        [(left, right), (right, left)].into_iter().find_map(|(index, offset)| {
            let index = index.as_binding().filter(|&index| self.scope_of(index) == VariableScope::LoopParam)?;
            self.is_invariant(offset).then_some((index, Cursor { text: found.text, offset }))
        })
    }

    /// Adds that an idle trip needs a condition to hold.
    fn narrow(&self, condition: Condition, trip: &mut Trip) -> Option<()> {
        let cursor = |operand: Operand| Some(self.cursor(operand.as_binding()?)?.1);
        let (scanned, needed) = if let Ok(class) = self.char_class(condition) {
            (cursor(class.character.into())?, class.set)
        } else {
            let (left, comparison) =
                self.comparison_of(condition, |binding| self.definition(binding).is_some()).ok()?;
            let call = self.position_call(left).filter(|_| comparison.stands_alone)?;
            if trip.untested == Some(left) {
                trip.untested = None;
            }
            (cursor(call.needle)?, self.found_set(call, comparison)?.inverted_if(condition.negated))
        };
        trip.idle = match trip.idle {
            None => Some((scanned, needed)),
            Some((before, set)) if before == scanned => Some((scanned, CharSet(set.0 & needed.0))),
            Some(_) => return None,
        };
        Some(())
    }

    /// The bound that a header puts on the index, or the largest integer if the scanned text's end is the only one.
    fn limit(&mut self, header: Condition, index: BindingId, scanned: Cursor) -> Option<Operand> {
        let unbounded = Constant::int(i64::MAX, self.cx.symbols).into();
        let function = &*self.cx.function;
        let ConditionKind::Test(setup, value, _) = header.kind else { return None };
        if header.negated {
            return None;
        }
        if value == Constant::TRUE.into() && setup.is_empty() {
            return Some(unbounded);
        }
        let (_, comparison) = self
            .comparison_of(header, |binding| binding == index)
            .ok()
            .filter(|(_, found)| found.op == CompareOp::Lt)?;
        if comparison.stands_alone {
            return self.is_invariant(comparison.right).then_some(comparison.right);
        }
        let length = function.definition(comparison.right)?;
        let (Op::CallMethod(known::LENGTH), &[text]) = (function.insts[length].op, function.operands(length)) else {
            return None;
        };
        let is_plain = matches!(function.nodes[setup], [Node::Run(run)] if run.len() == 2);
        (is_plain && scanned == Cursor { text, offset: ZERO.into() }).then_some(unbounded)
    }

    fn is_invariant(&self, operand: Operand) -> bool {
        let is_outer = operand.as_binding().is_some_and(|binding| self.scope_of(binding) == VariableScope::OuterLocal);
        is_outer || operand.as_constant().is_some()
    }
}
