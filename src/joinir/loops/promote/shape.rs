//! Recognises the pieces of a scanner: characters, positions, and comparisons of them.

use std::cmp::Ordering;

use la_arena::Idx;

use crate::base::{BinaryOp, CompareOp, Constant, ConstantKind, List, Symbol, index_of, known};
use crate::joinir::loops::Reason;
use crate::joinir::loops::analysis::LoopWalk;
use crate::joinir::structured::{Condition, ConditionKind, Node, Structured};
use crate::joinir::{Inst, Op, Operand};
use crate::resolve::{BindingFlags, BindingId};

/// A set of ASCII characters, a bit for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CharSet(pub u128);

impl CharSet {
    /// The characters `c` for which `c op literal` holds.
    fn compared(op: CompareOp, literal: &str) -> Self {
        let first = literal.bytes().next().map(u32::from);
        let below = first.map_or(0, |first| !u128::MAX.unbounded_shl(first));
        let same_start = first.map_or(0, |first| 1_u128.unbounded_shl(first));
        let as_prefix = if literal.len() == 1 { Ordering::Equal } else { Ordering::Less };
        let parts = [(below, Ordering::Less), (same_start, as_prefix), (!(below | same_start), Ordering::Greater)];
        Self(parts.into_iter().filter(|&(_, order)| op.holds(order)).fold(0, |set, (part, _)| set | part))
    }

    /// The characters `c` for which `haystack.indexOf(c) op bound` holds.
    fn found(haystack: &str, op: CompareOp, bound: i64) -> Self {
        let (mut present, mut set) = (0, 0);
        for (index, character) in haystack.chars().enumerate() {
            let bit = 1_u128.unbounded_shl(character.into()) & !present;
            present |= bit;
            set |= if op.holds((index as i64).cmp(&bound)) { bit } else { 0 };
        }
        Self(if op.holds((-1).cmp(&bound)) { set | !present } else { set })
    }

    pub fn inverted_if(self, invert: bool) -> Self {
        Self(if invert { !self.0 } else { self.0 })
    }

    /// The members as text, in a buffer.
    pub fn spell(self, buffer: &mut [u8; 128]) -> &str {
        let mut members = self.0;
        let len = self.0.count_ones() as usize;
        for character in &mut buffer[..len] {
            *character = members.trailing_zeros() as u8;
            members &= members - 1;
        }
        str::from_utf8(&buffer[..len]).expect("the members are ASCII")
    }
}

/// A test that is `variable op right`, before the condition's own negation.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    pub op: CompareOp,
    pub right: Operand,
    /// Whether the comparison is the test's only instruction.
    pub stands_alone: bool,
}

/// The ASCII values of one character for which a condition holds.
pub(super) struct CharClass {
    pub character: BindingId,
    pub set: CharSet,
    pub uses_order: bool,
    pub reads: u32,
}

/// An initialiser that ends in a call, split where the part that a probe replaces begins.
#[derive(Clone, Copy)]
pub(super) struct Initializer {
    pub node: Idx<Node>,
    /// What computes the probe's operands, and so has to stay.
    pub kept: List<Inst>,
    pub replaced: List<Inst>,
}

/// `text.substring(index, index + 1)`.
#[derive(Clone, Copy)]
pub(super) struct CharAt {
    pub text: Operand,
    pub index: Operand,
    pub code: Initializer,
}

/// `haystack.indexOf(needle, from)`.
#[derive(Clone, Copy)]
pub(super) struct PositionCall {
    pub haystack: Operand,
    pub needle: Operand,
    pub from: Operand,
    pub code: Initializer,
}

pub(super) const ZERO: Constant = Constant::small_int(0);
const ONE: Constant = Constant::small_int(1);
/// A longer haystack is searched at run time, which keeps compile time linear however often it is used.
const MAX_TABULATED_BYTES: usize = 256;

impl LoopWalk<'_, '_> {
    /// The call of `method` that initialises a body-local, with its run.
    #[inline]
    fn initializing_call(&self, binding: BindingId, method: Symbol) -> Option<(Idx<Node>, List<Inst>, Idx<Inst>)> {
        let node = self.definition(binding)?;
        let Node::Run(run) = self.cx.function.nodes[node] else { return None };
        let call = run.ids().next_back()?;
        matches!(self.cx.function.insts[call].op, Op::CallMethod(name) if name == method).then_some((node, run, call))
    }

    pub(super) fn is_character(&self, binding: BindingId) -> bool {
        self.initializing_call(binding, known::SUBSTRING).is_some()
    }

    /// Whether a variable comes from `indexOf`, or from the probe that has replaced that.
    pub(super) fn is_position(&self, binding: BindingId) -> bool {
        let is_promoted =
            self.definition(binding).is_some_and(|node| matches!(self.cx.function.nodes[node], Node::Sequence(_)));
        is_promoted || self.position_call(binding).is_some()
    }

    pub(super) fn char_at(&self, binding: BindingId) -> Option<CharAt> {
        let function = &*self.cx.function;
        let (node, run, call) = self.initializing_call(binding, known::SUBSTRING)?;
        let &[text, index, end] = function.operands(call) else { return None };
        let start = function.incremented(end)?;
        // `substring(p + k, p + k + 1)` computes its index twice.
        let recomputes = match (function.definition(index), function.definition(start)) {
            _ if index == start => false,
            (Some(first), Some(again)) => {
                let is_sum = matches!(function.insts[first].op, Op::Binary(BinaryOp::Add | BinaryOp::Sub));
                if !is_sum || function.insts[first] != function.insts[again] {
                    return None;
                }
                true
            }
            _ => return None,
        };
        let code = split(node, run, 2 + usize::from(recomputes))?;
        let first_replaced = function.definition(if recomputes { start } else { end })?;
        (index_of(first_replaced) == code.replaced.range().start).then_some(CharAt { text, index, code })
    }

    pub(super) fn position_call(&self, binding: BindingId) -> Option<PositionCall> {
        let (node, run, call) = self.initializing_call(binding, known::INDEX_OF)?;
        let (haystack, needle, from) = match *self.cx.function.operands(call) {
            [haystack, needle] => (haystack, needle, ZERO.into()),
            [haystack, needle, from] => (haystack, needle, from),
            _ => return None,
        };
        Some(PositionCall { haystack, needle, from, code: split(node, run, 1)? })
    }

    /// The characters for which a comparison of a position holds, if constants decide that.
    pub(super) fn found_set(&self, call: PositionCall, comparison: Comparison) -> Option<CharSet> {
        match [call.haystack, call.from, comparison.right].map(|operand| self.constant(operand)) {
            [Some(ConstantKind::String(haystack)), Some(ConstantKind::Int(0)), Some(ConstantKind::Int(bound))]
                if haystack.len() <= MAX_TABULATED_BYTES =>
            {
                Some(CharSet::found(haystack, comparison.op, bound))
            }
            _ => None,
        }
    }

    /// The value of a literal, or of a variable that never has another.
    fn constant(&self, operand: Operand) -> Option<ConstantKind<'_>> {
        let fixed = operand.as_binding().filter(|&binding| !self.is_reassigned(binding));
        let constant = operand.as_constant().or_else(|| self.cx.function.usage[fixed?].initial)?;
        Some(constant.kind(self.cx.symbols))
    }

    pub(super) fn is_reassigned(&self, binding: BindingId) -> bool {
        self.cx.bindings[binding].flags.contains(BindingFlags::REASSIGNED)
    }

    /// A test that compares a variable for which `wanted` holds, turned so that the variable is on the left.
    pub(super) fn comparison_of(
        &self,
        condition: Condition,
        wanted: impl Fn(BindingId) -> bool,
    ) -> Result<(BindingId, Comparison), Reason> {
        let function = &*self.cx.function;
        let ConditionKind::Test(setup, value, _) = condition.kind else { return Err(Reason::NotAComparison) };
        let inst = function.definition(value).ok_or(Reason::NotAComparison)?;
        let (Op::Compare(op), &[left, right]) = (function.insts[inst].op, function.operands(inst)) else {
            return Err(Reason::NotAComparison);
        };
        let stands_alone = matches!(function.nodes[setup], [Node::Run(run)] if run.len() == 1);
        let mut reason = Reason::NotAComparison;
        for (left, op, right) in [(left, op, right), (right, op.mirrored(), left)] {
            match left.as_binding() {
                Some(binding) if wanted(binding) => return Ok((binding, Comparison { op, right, stands_alone })),
                Some(_) => reason = Reason::NotFromScan,
                None => {}
            }
        }
        Err(reason)
    }

    pub(super) fn char_class(&self, condition: Condition) -> Result<CharClass, Reason> {
        let class = match condition.kind {
            ConditionKind::Test(..) => {
                let (character, Comparison { op, right, stands_alone }) =
                    self.comparison_of(condition, |binding| self.is_character(binding))?;
                let Some(ConstantKind::String(literal)) = self.constant(right).filter(|_| stands_alone) else {
                    return Err(Reason::NotALiteral);
                };
                let uses_order = !matches!(op, CompareOp::Eq | CompareOp::Ne);
                CharClass { character, set: CharSet::compared(op, literal), uses_order, reads: 1 }
            }
            ConditionKind::All(terms) => self.combined_class(terms, |left, right| left & right)?,
            ConditionKind::Any(terms) => self.combined_class(terms, |left, right| left | right)?,
        };
        Ok(CharClass { set: class.set.inverted_if(condition.negated), ..class })
    }

    fn combined_class(&self, terms: List<Condition>, combine: fn(u128, u128) -> u128) -> Result<CharClass, Reason> {
        let mut terms = self.cx.function.conditions[terms].iter().map(|&term| self.char_class(term));
        let first = terms.next().ok_or(Reason::NotAComparison)??;
        terms.try_fold(first, |all, term| match term? {
            term if term.character != all.character => Err(Reason::NotAComparison),
            term => Ok(CharClass {
                set: CharSet(combine(all.set.0, term.set.0)),
                uses_order: all.uses_order || term.uses_order,
                reads: all.reads + term.reads,
                ..all
            }),
        })
    }
}

impl Structured {
    /// `x`, if the operand is the result of `x + 1`.
    pub(super) fn incremented(&self, operand: Operand) -> Option<Operand> {
        self.addends(self.definition(operand)?).filter(|&[_, step]| step == ONE.into()).map(|[start, _]| start)
    }

    pub(super) fn addends(&self, inst: Idx<Inst>) -> Option<[Operand; 2]> {
        self.operands(inst).try_into().ok().filter(|_| matches!(self.insts[inst].op, Op::Binary(BinaryOp::Add)))
    }
}

/// Splits the last `count` instructions off a run.
fn split(node: Idx<Node>, run: List<Inst>, count: usize) -> Option<Initializer> {
    let (start, end) = (run.range().start, run.range().end);
    let cut = end.checked_sub(count).filter(|&cut| cut >= start)?;
    Some(Initializer { node, kept: List::new(start..cut), replaced: List::new(cut..end) })
}
