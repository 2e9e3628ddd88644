//! Where each virtual register holds a value that is still needed.
//!
//! Points number the function in block order: an instruction reads at an even point and writes at the next.
//! Each register is traced backwards from its reads, which takes time in proportion to the blocks that it crosses.
//! When a budget for that runs out, the remaining registers that cross blocks count as live everywhere.

use std::ops::Range;

use super::Draft;
use crate::vm::bytecode::{Field, Instr, LiveRange, Reg};

/// The point at which the caller writes the parameters.
const ENTRY: u32 = 1;

pub(super) struct Liveness {
    pub spans: Vec<LiveRange>,
    /// Each register's part of `spans`, in order and without overlaps.
    pub of: Vec<Range<usize>>,
    /// The registers that may be read before they are written.
    pub undefined: Vec<Reg>,
}

/// The work that an analysis may do: plenty for a written function, and linear for a generated one.
pub(super) fn budget(draft: &Draft) -> usize {
    100_000 + 16 * draft.blocks.iter().map(|block| block.lines.len()).sum::<usize>()
}

/// A read or a write of a register.
#[derive(Clone, Copy)]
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
    live_out: Option<Reg>,
}

struct Tracer {
    nodes: Vec<Node>,
    /// Target, source, and whether the target is the source's handler.
    edges: Vec<(u32, u32, bool)>,
    budget: usize,
    waiting: Vec<usize>,
    /// Of the register being traced.
    spans: Vec<LiveRange>,
}

impl Liveness {
    /// Also gives each line its point.
    pub fn new(draft: &mut Draft) -> Self {
        let (mut tracer, mentions) = Tracer::new(draft);
        let everywhere = LiveRange(0, tracer.nodes.last().map_or(0, |node| node.last));
        let mut liveness =
            Self { spans: Vec::with_capacity(mentions.len()), of: vec![0..0; draft.registers], undefined: Vec::new() };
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

/// A counting sort. It keeps each register's mentions in the order of their points.
fn by_register(mentions: &[Mention], registers: usize) -> Vec<Mention> {
    let mut ends = vec![0; registers];
    mentions.iter().for_each(|mention| ends[mention.reg.index()] += 1);
    for reg in 1..registers {
        ends[reg] += ends[reg - 1];
    }
    let mut sorted = mentions.to_vec();
    for &mention in mentions.iter().rev() {
        ends[mention.reg.index()] -= 1;
        sorted[ends[mention.reg.index()]] = mention;
    }
    sorted
}

impl Tracer {
    fn new(draft: &mut Draft) -> (Self, Vec<Mention>) {
        let mut mentions = Vec::with_capacity(4 * draft.registers);
        mentions.extend((0..draft.params).map(|reg| Mention { reg: Reg::new(reg), point: ENTRY, block: 0 }));
        let (mut nodes, mut edges) =
            (Vec::with_capacity(draft.blocks.len()), Vec::with_capacity(2 * draft.blocks.len()));
        let mut point = 0;
        for (block, contents) in (0..).zip(&mut draft.blocks) {
            let first = point;
            for line in &mut contents.lines {
                point += 2;
                line.point = point;
                let first_mention = mentions.len();
                line.instr.visit(|field| match field {
                    Field::Read(&reg) => mentions.push(Mention { reg, point, block }),
                    Field::Write(&reg) => mentions.push(Mention { reg, point: point + 1, block }),
                    Field::Label(to) => edges.push((to.block() as u32, block, matches!(line.instr, Instr::Try { .. }))),
                    _ => {}
                });
                // The result is named first, but written last.
                mentions[first_mention..].sort_by_key(|mention| mention.point);
            }
            point += 2;
            nodes.push(Node { first, last: point - 1, ..Node::default() });
        }
        let mentions = by_register(&mentions, draft.registers);
        edges.sort_unstable();
        let mut start = 0;
        for group in edges.chunk_by(|a, b| a.0 == b.0) {
            nodes[group[0].0 as usize].predecessors = start..start + group.len();
            start += group.len();
        }
        (Self { nodes, edges, budget: budget(draft), waiting: Vec::new(), spans: Vec::new() }, mentions)
    }

    /// Finds the spans of a register, unless the budget runs out.
    fn trace(&mut self, reg: Reg, mentions: &[Mention]) -> bool {
        self.spans.clear();
        self.waiting.clear();
        let by_block = || mentions.chunk_by(|a, b| a.block == b.block);
        for first in by_block().map(|mentions| mentions[0]) {
            let node = &mut self.nodes[first.block as usize];
            node.mentions = Some(reg);
            if !first.is_write() {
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
                    self.spans.push(LiveRange(node.last.min(first), first));
                }
                if node.live_out.replace(reg) != Some(reg) && node.mentions != Some(reg) {
                    self.spans.push(LiveRange(node.first, node.last));
                    self.waiting.push(source as usize);
                }
            }
        }
        for mentions in by_block() {
            let node = &self.nodes[mentions[0].block as usize];
            for run in mentions.chunk_by(|_, next| !next.is_write()) {
                let start = if run[0].is_write() { run[0].point } else { node.first };
                self.spans.push(LiveRange(start, run[run.len() - 1].point));
            }
            if node.live_out == Some(reg) {
                self.spans.push(LiveRange(mentions[mentions.len() - 1].point, node.last));
            }
        }
        true
    }
}
