//! Puts a jump table before each chain of tests of one register against integers, such as a `match` makes.

use super::{Draft, Line};
use crate::vm::bytecode::{Instr, Label, Reg};

const MIN_CASES: usize = 4;
/// The most entries that a table may have for each of its cases.
const MAX_SPREAD: usize = 4;

struct Test {
    src: Reg,
    value: i32,
    yes: Label,
    no: Label,
}

pub(super) fn add_switches(draft: &mut Draft) {
    let mut is_in_chain = vec![false; draft.blocks.len()];
    let mut cases = Vec::new();
    for head in 0..draft.blocks.len() {
        let Some(Test { src, value, yes, mut no }) = final_test(&draft.blocks[head].lines) else { continue };
        if std::mem::replace(&mut is_in_chain[head], true) {
            continue;
        }
        cases.clear();
        cases.push((value, yes));
        while let lines @ [_, _] = &draft.blocks[no.block()].lines[..]
            && let Some(test) = final_test(lines).filter(|test| test.src == src && !is_in_chain[no.block()])
        {
            is_in_chain[no.block()] = true;
            cases.push((test.value, test.yes));
            no = test.no;
        }
        if let Some((first, to)) = table(&cases, no) {
            let lines = &mut draft.blocks[head].lines;
            let at = lines.len() - 2;
            lines.insert(at, Line { instr: Instr::Switch { src, first, to }, ..lines[at] });
        }
    }
}

fn final_test(lines: &[Line]) -> Option<Test> {
    let [.., Line { instr: Instr::IfEqK { when: true, left, right, to: yes }, .. }, last] = lines else { return None };
    let Instr::Jump { to: no } = last.instr else { return None };
    Some(Test { src: *left, value: right.as_int()?.try_into().ok()?, yes: *yes, no })
}

/// The lowest value and the target of each from there on. Of two cases with one value, the first counts.
fn table(cases: &[(i32, Label)], otherwise: Label) -> Option<(i32, Box<[Label]>)> {
    let values = cases.iter().map(|&(value, _)| value);
    let first = values.clone().min()?;
    let len = values.max()?.abs_diff(first) as usize + 1;
    if cases.len() < MIN_CASES || len > cases.len() * MAX_SPREAD {
        return None;
    }
    let mut targets = vec![otherwise; len];
    cases.iter().rev().for_each(|&(value, target)| targets[value.abs_diff(first) as usize] = target);
    Some((first, targets.into()))
}
