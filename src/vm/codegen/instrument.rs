//! Adds the instructions by which a tier learns what is hot, and what values it works on.

use std::cell::Cell;

use super::{Draft, Line};
use crate::runtime::Val;
use crate::vm::bytecode::{Field, Header, Instr, LiveRegisters, Reg, RegOrConst, Site, Top};

/// How many operands of an instruction are watched. Only calls have more, and their callees watch those.
const WATCHED_OPERANDS: usize = 3;

/// Starts the function and each of its loops with a `Tick`.
pub(super) fn add_ticks(draft: &mut Draft, patience: u32) {
    for (index, block) in draft.blocks.iter_mut().enumerate() {
        if let Some(first) = block.lines.first().filter(|_| index == 0 || block.is_header) {
            let instr = Instr::Tick { header: Header(index as u32), left: Cell::new(patience) };
            block.lines.insert(0, Line { instr, pos: first.pos, point: point_before(first) });
        }
    }
}

/// Leaves the plain instructions that the shortcuts and probes stand for, so that those get feedback. A
/// profile's polls go too, so that it changes nothing of what is compiled.
pub(super) fn drop_shortcuts(draft: &mut Draft) {
    for block in &mut draft.blocks {
        block.lines.retain_mut(|line| match line.instr {
            Instr::Char { .. } | Instr::Element { .. } | Instr::IfProbe { .. } | Instr::IfChar { .. } => false,
            Instr::Poll {} => false,
            Instr::Probe { dst, .. } | Instr::FindChar { dst, .. } => {
                line.instr = Instr::Load { dst, value: Val::NULL };
                true
            }
            _ => true,
        });
    }
}

/// Puts an `Observe` before every instruction but a `Tick`.
pub(super) fn add_observers(draft: &mut Draft, top: Top, live: &LiveRegisters) {
    for block in &mut draft.blocks {
        let mut watched = Vec::new();
        for line in std::mem::take(&mut block.lines) {
            let point = point_before(&line);
            if matches!(line.instr, Instr::Tick { .. }) {
                watched.extend((0..top.0.index()).filter(|&index| live.outlasts(index, line.point)).map(Reg::new));
            } else {
                let site = Box::new(site(&line.instr, std::mem::take(&mut watched)));
                block.lines.push(Line { instr: Instr::Observe { site }, pos: line.pos, point });
                watched.extend(line.instr.result().filter(|_| !is_copy(&line.instr)).map(|dst| dst.0));
            }
            block.lines.push(line);
        }
    }
}

fn site(instr: &Instr, mut watched: Vec<Reg>) -> Site {
    let mut operands = 0;
    instr.visit(|field| {
        if let Field::Read(&register) = field
            && operands < WATCHED_OPERANDS
            && !is_copy(instr)
        {
            operands += 1;
            if !watched.contains(&register) {
                watched.push(register);
            }
        }
    });
    let watched = watched.into_iter().map(|register| (register, Cell::default())).collect();
    Site { watched, receiver: receiver(instr), ..Site::default() }
}

fn is_copy(instr: &Instr) -> bool {
    matches!(instr, Instr::Move { .. } | Instr::Load { .. })
}

fn receiver(instr: &Instr) -> Option<Reg> {
    match *instr {
        Instr::CallMethod { ref args, .. } | Instr::CallValue { ref args, .. } => match args.first()? {
            RegOrConst::Reg(register) => Some(*register),
            RegOrConst::Constant(_) => None,
        },
        Instr::GetField { object, .. } | Instr::SetField { object, .. } => Some(object),
        Instr::With { record, .. } => Some(record),
        Instr::Payload { src, .. } => Some(src),
        _ => instr.likely_builtin().map(|(_, receiver)| receiver),
    }
}

/// The point that all operands of a line outlast. At the start of a function, that of its parameters.
fn point_before(line: &Line) -> u32 {
    line.point.max(2) - 1
}
