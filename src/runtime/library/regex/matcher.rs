//! Runs an automaton over a text, in all its states at once (a Pike VM).
//!
//! The crate's own searches cannot be stopped, and do not tell how far past a match they had to look. This one pays
//! for each state that it visits, as it goes.

use std::mem;
use std::ops::Range;

use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::primitives::StateID;

use crate::runtime::context::Context;
use crate::runtime::failure::Stop;
use crate::runtime::heap::{Heap, HeapVec};

/// A *slot* holds where a group starts or ends, or this if the group has no part in the match.
const UNSET: usize = usize::MAX;
/// Visits are paid for in batches of this many. Each costs as much as a byte does in other built-ins.
const BATCH: usize = 1024;
/// Copying this many slots counts as a visit.
const SLOTS_PER_VISIT: usize = 16;

/// How much a caller needs to know of a match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Existence,
    Place,
    Groups,
}

/// The ways in which a match may go on from one position, the preferred one first.
struct Threads {
    states: HeapVec<StateID>,
    /// A row for each state.
    slots: HeapVec<usize>,
}

impl Threads {
    fn new(heap: &Heap) -> Self {
        Self { states: HeapVec::new(heap), slots: HeapVec::new(heap) }
    }

    fn clear(&mut self) {
        self.states.truncate(0);
        self.slots.truncate(0);
    }
}

enum Task {
    Visit(StateID),
    Restore { slot: usize, position: usize },
}

pub(super) struct Matcher<'a> {
    cx: Context<'a>,
    automaton: &'a NFA,
    text: &'a str,
    detail: Detail,
    current: Threads,
    next: Threads,
    /// Counts the times that `next` was begun. A state joins it once in each round.
    round: u64,
    last_rounds: HeapVec<u64>,
    tasks: HeapVec<Task>,
    /// Those of the thread that is being followed.
    slots: HeapVec<usize>,
    /// The slots of the last match.
    found: HeapVec<usize>,
    last_end: Option<usize>,
    unpaid: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(cx: Context<'a>, automaton: &'a NFA, text: &'a str, detail: Detail) -> Result<Self, Stop> {
        let heap = &cx.runtime.heap;
        let mut matcher = Self {
            cx,
            automaton,
            text,
            detail,
            current: Threads::new(heap),
            next: Threads::new(heap),
            round: 0,
            last_rounds: HeapVec::new(heap),
            tasks: HeapVec::new(heap),
            slots: HeapVec::new(heap),
            found: HeapVec::new(heap),
            last_end: None,
            unpaid: automaton.states().len(),
        };
        let width = if detail == Detail::Groups { automaton.group_info().slot_len() } else { 2 };
        matcher.last_rounds.resize(automaton.states().len(), 0)?;
        matcher.slots.resize(width, UNSET)?;
        matcher.found.resize(width, UNSET)?;
        Ok(matcher)
    }

    /// The match after the last one. An empty one does not count where that has ended.
    pub fn next_match(&mut self) -> Result<Option<Range<usize>>, Stop> {
        let start = self.last_end.unwrap_or(0);
        let mut found = self.search(start)?;
        if self.last_end.is_some() && found == Some(start..start) {
            found = self.search(start + 1)?;
        }
        self.last_end = found.as_ref().map(|found| found.end);
        Ok(found)
    }

    /// Where a group of the last match is. Group 0 is the match.
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        let &[start, end] = self.found.as_chunks().0.get(index)?;
        if start == UNSET || end == UNSET { None } else { Some(start..end) }
    }

    fn search(&mut self, start: usize) -> Result<Option<Range<usize>>, Stop> {
        let is_anchored = self.automaton.is_always_start_anchored();
        let mut has_matched = false;
        self.begin_round();
        for at in start..=self.text.len() {
            let may_start = !has_matched && (at == 0 || !is_anchored);
            if may_start && self.text.is_char_boundary(at) {
                self.slots.fill(UNSET);
                self.follow(self.automaton.start_anchored(), at)?;
            }
            if !may_start && self.next.states.is_empty() {
                break;
            }
            has_matched |= self.advance(at)?;
            if self.unpaid >= BATCH {
                self.cx.meter.spend_on_bytes(mem::take(&mut self.unpaid))?;
            }
            if has_matched && self.detail == Detail::Existence {
                break;
            }
        }
        Ok(if has_matched { self.group(0) } else { None })
    }

    fn begin_round(&mut self) {
        mem::swap(&mut self.current, &mut self.next);
        self.next.clear();
        self.round += 1;
    }

    /// Moves the threads over the byte at `at`, and says whether one has matched. Those after that one end.
    fn advance(&mut self, at: usize) -> Result<bool, Stop> {
        self.begin_round();
        let text = self.text.as_bytes();
        let width = self.slots.len();
        for index in 0..self.current.states.len() {
            let slots = &self.current.slots[index * width..][..width];
            let target = match self.automaton.state(self.current.states[index]) {
                State::ByteRange { trans } if trans.matches(text, at) => Some(trans.next),
                State::Sparse(transitions) => transitions.matches(text, at),
                State::Dense(transitions) => transitions.matches(text, at),
                State::Match { .. } => {
                    self.found.copy_from_slice(slots);
                    return Ok(true);
                }
                _ => None,
            };
            if let Some(target) = target {
                self.slots.copy_from_slice(slots);
                self.follow(target, at + 1)?;
            }
        }
        Ok(false)
    }

    /// Adds a thread for each state that `first` leads to without taking a byte.
    fn follow(&mut self, first: StateID, at: usize) -> Result<(), Stop> {
        self.visit(first, at)?;
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Visit(state) => self.visit(state, at)?,
                Task::Restore { slot, position } => self.slots[slot] = position,
            }
        }
        Ok(())
    }

    /// Goes the preferred way from a state, and leaves the others as tasks.
    fn visit(&mut self, mut state: StateID, at: usize) -> Result<(), Stop> {
        loop {
            self.unpaid += 1;
            if mem::replace(&mut self.last_rounds[state.as_usize()], self.round) == self.round {
                return Ok(());
            }
            state = match self.automaton.state(state) {
                State::Fail => return Ok(()),
                &State::Look { look, next } => {
                    if !self.automaton.look_matcher().matches(look, self.text.as_bytes(), at) {
                        return Ok(());
                    }
                    next
                }
                &State::BinaryUnion { alt1, alt2 } => {
                    self.tasks.push(Task::Visit(alt2))?;
                    alt1
                }
                State::Union { alternates } => {
                    let Some((&first, others)) = alternates.split_first() else { return Ok(()) };
                    others.iter().rev().try_for_each(|&other| self.tasks.push(Task::Visit(other)))?;
                    first
                }
                &State::Capture { slot, next, .. } => {
                    let slot = slot.as_usize();
                    if let Some(position) = self.slots.get_mut(slot) {
                        self.tasks.push(Task::Restore { slot, position: mem::replace(position, at) })?;
                    }
                    next
                }
                State::ByteRange { .. } | State::Sparse(_) | State::Dense(_) | State::Match { .. } => {
                    self.unpaid += self.slots.len() / SLOTS_PER_VISIT;
                    self.next.states.push(state)?;
                    return self.next.slots.extend_from_slice(&self.slots);
                }
            };
        }
    }
}
