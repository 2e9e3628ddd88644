//! Where each virtual register holds a value that is still needed.
//!
//! Points number the function in block order: an instruction reads at an even point and writes at the next.
//! Each register is traced backwards from its reads, which takes time in proportion to the blocks that it crosses.
//! When a budget for that runs out, the remaining registers that cross blocks count as live everywhere.

use std::ops::Range;

use super::{Draft, Line};
use crate::vm::bytecode::{Dst, Field, Instr, Reg};
use crate::vm::value::Val;

/// The first and last point of a stretch in which a register is live.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span(pub u32, pub u32);

/// The point at which the caller writes the parameters.
const ENTRY: u32 = 1;

pub(super) struct Liveness {
    pub spans: Vec<Span>,
    /// Each register's part of `spans`, in order and without overlaps.
    pub of: Vec<Range<usize>>,
    /// The registers that may be read before they are written.
    pub undefined: Vec<Reg>,
    /// Where values stop being needed: before this line of this block.
    deaths: Vec<(usize, usize, Reg)>,
}

/// The work that an analysis may do: plenty for a written function, and linear for a generated one.
pub(super) fn budget(draft: &Draft) -> usize {
    100_000 + 16 * draft.blocks.iter().map(|block| block.lines.len()).sum::<usize>()
}

/// Makes each value go as soon as it is not needed, so that weak references see it go.
pub(super) fn clear_dead_values(draft: &mut Draft) {
    let mut deaths = Liveness::new(draft, true).deaths;
    deaths.sort_unstable();
    deaths.dedup();
    for deaths in deaths.chunk_by(|a, b| a.0 == b.0) {
        let lines = &mut draft.blocks[deaths[0].0].lines;
        let mut deaths = deaths.iter().peekable();
        for (index, line) in std::mem::take(lines).into_iter().enumerate() {
            while let Some(&(_, _, reg)) = deaths.next_if(|death| death.1 == index) {
                lines.push(Line { instr: Instr::Load { dst: Dst(reg), value: Val::NULL }, pos: line.pos });
            }
            lines.push(line);
        }
    }
}

/// A read or a write of a register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    reg: Reg,
    point: u32,
    block: u32,
}

impl Mention {
    fn is_write(self) -> bool {
        self.point % 2 == 1
    }
}

/// A block, with marks that hold the register being traced if they apply to it.
#[derive(Clone, Default)]
struct Node {
    first: u32,
    last: u32,
    predecessors: Range<usize>,
    mentions: Option<Reg>,
    live_in: Option<Reg>,
    live_out: Option<Reg>,
}

struct Tracer<'a> {
    draft: &'a Draft,
    nodes: Vec<Node>,
    /// Target, source, and whether the target is the source's handler.
    edges: Vec<(u32, u32, bool)>,
    budget: usize,
    waiting: Vec<usize>,
    /// Of the register being traced: its spans, and the blocks at whose end it is live.
    spans: Vec<Span>,
    exits: Vec<usize>,
    is_needed_by_handler: bool,
}

impl Liveness {
    pub fn new(draft: &Draft, find_deaths: bool) -> Self {
        let (mut tracer, mentions) = Tracer::new(draft);
        let everywhere = Span(0, tracer.nodes.last().map_or(0, |node| node.last));
        let mut liveness =
            Self { spans: Vec::new(), of: vec![0..0; draft.registers], undefined: Vec::new(), deaths: Vec::new() };
        for mentions in mentions.chunk_by(|a, b| a.reg == b.reg) {
            let (reg, start) = (mentions[0].reg, liveness.spans.len());
            let is_traced = !draft.pinned.contains(&reg.index()) && tracer.trace(reg, mentions);
            if is_traced {
                tracer.spans.sort_unstable();
                for &span in &tracer.spans {
                    match liveness.spans[start..].last_mut() {
                        Some(last) if span.0 <= last.1 + 1 => last.1 = last.1.max(span.1),
                        _ => liveness.spans.push(span),
                    }
                }
                if find_deaths && !tracer.is_needed_by_handler {
                    tracer.find_deaths(reg, mentions, &mut liveness.deaths);
                }
            } else {
                liveness.spans.push(everywhere);
            }
            if liveness.spans[start].0 == 0 && reg.index() >= draft.params && !draft.pinned.contains(&reg.index()) {
                liveness.undefined.push(reg);
            }
            liveness.of[reg.index()] = start..liveness.spans.len();
        }
        liveness
    }
}

impl<'a> Tracer<'a> {
    fn new(draft: &'a Draft) -> (Self, Vec<Mention>) {
        let mut mentions: Vec<_> =
            (0..draft.params).map(|reg| Mention { reg: Reg::new(reg), point: ENTRY, block: 0 }).collect();
        let (mut nodes, mut edges) = (Vec::with_capacity(draft.blocks.len()), Vec::new());
        let mut point = 0;
        for (block, contents) in (0..).zip(&draft.blocks) {
            let first = point;
            for line in &contents.lines {
                point += 2;
                line.instr.visit(|field| match field {
                    Field::Read(&reg) => mentions.push(Mention { reg, point, block }),
                    Field::Write(&reg) => mentions.push(Mention { reg, point: point + 1, block }),
                    Field::Label(to) => edges.push((to.block() as u32, block, matches!(line.instr, Instr::Try { .. }))),
                    _ => {}
                });
            }
            point += 2;
            nodes.push(Node { first, last: point - 1, ..Node::default() });
        }
        mentions.sort_unstable_by_key(|mention| (mention.reg.bytes() as u64) << 32 | u64::from(mention.point));
        edges.sort_unstable();
        let mut start = 0;
        for group in edges.chunk_by(|a, b| a.0 == b.0) {
            nodes[group[0].0 as usize].predecessors = start..start + group.len();
            start += group.len();
        }
        let (waiting, spans, exits) = Default::default();
        (
            Self { draft, nodes, edges, budget: budget(draft), waiting, spans, exits, is_needed_by_handler: false },
            mentions,
        )
    }

    /// Finds the spans of a register, unless the budget runs out.
    fn trace(&mut self, reg: Reg, mentions: &[Mention]) -> bool {
        self.spans.clear();
        self.exits.clear();
        self.waiting.clear();
        self.is_needed_by_handler = false;
        let by_block = || mentions.chunk_by(|a, b| a.block == b.block);
        for first in by_block().map(|mentions| mentions[0]) {
            let node = &mut self.nodes[first.block as usize];
            node.mentions = Some(reg);
            if !first.is_write() {
                node.live_in = Some(reg);
                self.waiting.push(first.block as usize);
            }
        }
        while let Some(block) = self.waiting.pop() {
            let Node { first, predecessors, .. } = self.nodes[block].clone();
            let Some(budget) = self.budget.checked_sub(predecessors.len()) else { return false };
            self.budget = budget;
            for &(_, source, is_handler) in &self.edges[predecessors] {
                let node = &mut self.nodes[source as usize];
                if is_handler {
                    // Any instruction of the body may go to the handler, and the body lies between the two.
                    self.spans.push(Span(node.last.min(first), first));
                    self.is_needed_by_handler = true;
                }
                if node.live_out.replace(reg) != Some(reg) {
                    self.exits.push(source as usize);
                    if node.mentions != Some(reg) {
                        node.live_in = Some(reg);
                        self.spans.push(Span(node.first, node.last));
                        self.waiting.push(source as usize);
                    }
                }
            }
        }
        for mentions in by_block() {
            let node = &self.nodes[mentions[0].block as usize];
            for run in mentions.chunk_by(|_, next| !next.is_write()) {
                let start = if run[0].is_write() { run[0].point } else { node.first };
                self.spans.push(Span(start, run[run.len() - 1].point));
            }
            if node.live_out == Some(reg) {
                self.spans.push(Span(mentions[mentions.len() - 1].point, node.last));
            }
        }
        true
    }

    /// Finds where the register that was just traced is last mentioned, and the edges on which it stops being live.
    fn find_deaths(&mut self, reg: Reg, mentions: &[Mention], deaths: &mut Vec<(usize, usize, Reg)>) {
        for last in mentions.chunk_by(|a, b| a.block == b.block).map(|mentions| mentions[mentions.len() - 1]) {
            let block = last.block as usize;
            if self.nodes[block].live_out == Some(reg) {
                continue;
            }
            let (lines, after) = (&self.draft.blocks[block].lines, (last.point - self.nodes[block].first) as usize / 2);
            let mut has_left = after == lines.len();
            lines[..after].last().inspect(|line| line.instr.for_each_label(|_| has_left = true));
            if has_left { self.exits.push(block) } else { deaths.push((block, after, reg)) }
        }
        for &block in &self.exits {
            self.draft.blocks[block].for_each_successor(|next| {
                if self.nodes[next].live_in != Some(reg) {
                    deaths.push((next, 0, reg));
                }
            });
        }
    }
}
