//! Gives each box the parent that it names.

use super::files::{Files, Findings};
use super::tables::Subclass;
use super::view::View;
use crate::base::limits::MAX_NESTING;
use crate::base::{Code, Problem};
use crate::link::namespace::Item;
use crate::link::program::ProgramData;
use crate::syntax::BoxKind;

pub(super) fn adopt_parents(
    subclasses: &[Subclass],
    files: &impl Files,
    view: &mut View,
    program: &mut ProgramData,
    findings: &mut Findings,
) {
    let mut refuse = |subclass: &Subclass, message: String| {
        findings.add(subclass.file, Problem::new(Code::BadParent, subclass.pos, message))
    };
    for subclass in subclasses {
        let found = program
            .namespace
            .item(subclass.file, subclass.parent, &mut |other| view.reaches(subclass.file, other, files));
        let is_box = |id| matches!(program.boxes[id].kind, BoxKind::Instance | BoxKind::Static | BoxKind::Interface);
        match found {
            Some(Item::Box(parent)) if is_box(parent) => program.boxes.defs[subclass.id].parent = Some(parent),
            _ if view.sees_damage(subclass.file) => {}
            _ => {
                let name = &program.names[subclass.parent];
                refuse(subclass, format!("`{name}` is not a box of this program, so nothing can derive from it"));
            }
        }
    }
    // Cutting a link at each fault leaves no cycle and no chain past the limit.
    for subclass in subclasses.iter().rev() {
        let ancestors = || program.boxes.lineage(subclass.id).skip(1);
        if ancestors().take(MAX_NESTING as usize).any(|ancestor| ancestor == subclass.id) {
            refuse(subclass, format!("`{}` would derive from itself", program.box_name(subclass.id)));
            program.boxes.defs[subclass.id].parent = None;
        }
    }
    for subclass in subclasses {
        if program.boxes.lineage(subclass.id).nth(MAX_NESTING as usize + 1).is_some() {
            refuse(subclass, format!("boxes derive from each other more than {MAX_NESTING} deep"));
            program.boxes.defs[subclass.id].parent = None;
        }
    }
}
