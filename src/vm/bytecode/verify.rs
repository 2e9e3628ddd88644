//! Checks the rules that let the interpreter run without bounds checks.

use super::{Body, Field, Instr, Label};

/// A rule that a body breaks.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Flaw {
    #[error("a register lies outside the frame")]
    Register,
    #[error("a jump leaves the function")]
    Jump,
    #[error("control runs past the end")]
    End,
    #[error("the function is too large")]
    Size,
}

/// The most instructions in one VM. It keeps their places and distances within 32 bits.
const MAX_INSTRS: usize = 1 << 28;

/// Checks a body that is to follow `installed` instructions.
pub(super) fn verify(body: &Body, installed: usize) -> Result<(), Flaw> {
    let len = body.instrs.len();
    if installed + len > MAX_INSTRS || body.places.len() != len {
        return Err(Flaw::Size);
    }
    if body.instrs.last().is_none_or(Instr::falls_through) {
        return Err(Flaw::End);
    }
    let mut flaw = (body.params as usize > body.top.0.index()).then_some(Flaw::Register);
    for (pc, instr) in body.instrs.iter().enumerate() {
        instr.visit(|field| match field {
            Field::Read(&reg) | Field::Write(&reg) if reg >= body.top.0 => flaw = Some(Flaw::Register),
            Field::Top(&top) if top != body.top => flaw = Some(Flaw::Register),
            Field::Label(&label) if label.target(pc) >= len || label != Label::between(pc, label.target(pc)) => {
                flaw = Some(Flaw::Jump);
            }
            Field::Over(over) if over.0 as usize >= len - pc - 1 => flaw = Some(Flaw::Jump),
            _ => {}
        });
    }
    flaw.map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Pos;
    use crate::vm::bytecode::{Dst, Reg, Top};

    fn check(instrs: Vec<Instr>) -> Result<(), Flaw> {
        let places = vec![(Pos::default(), 0); instrs.len()];
        let live = Default::default();
        verify(
            &Body { instrs, places, live, top: Top(Reg::new(2)), params: 1, pinned: Vec::new(), has_feedback: false },
            1,
        )
    }

    #[test]
    fn broken_bodies_are_refused() {
        let copy = |dst| Instr::Move { dst: Dst(Reg::new(dst)), src: Reg::new(0) };
        let leave = || Instr::Return { src: Reg::new(1) };
        assert_eq!(check(vec![copy(1), leave()]), Ok(()));
        assert_eq!(check(vec![copy(2), leave()]), Err(Flaw::Register));
        assert_eq!(
            check(vec![Instr::CallValue { dst: Dst(Reg::new(0)), top: Top(Reg::new(3)), args: Box::new([]) }, leave()]),
            Err(Flaw::Register)
        );
        assert_eq!(check(vec![copy(1)]), Err(Flaw::End));
        assert_eq!(check(Vec::new()), Err(Flaw::End));
        assert_eq!(check(vec![Instr::Jump { to: Label::between(0, 1) }]), Err(Flaw::Jump));
        assert_eq!(check(vec![Instr::Jump { to: Label::between(1, 0) }]), Err(Flaw::Jump));
        assert_eq!(check(vec![Instr::Jump { to: Label::to_block(1) }, leave()]), Err(Flaw::Jump));
    }
}
