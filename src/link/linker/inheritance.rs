//! Gives each box the parent that it names.

use super::files::{Files, Findings};
use super::tables::Heir;
use super::view::View;
use crate::base::limits::MAX_NESTING;
use crate::base::{Code, Problem};
use crate::link::namespace::Item;
use crate::link::program::ProgramData;
use crate::syntax::BoxKind;

pub(super) fn adopt_parents(
    heirs: &[Heir],
    files: &impl Files,
    view: &mut View,
    program: &mut ProgramData,
    findings: &mut Findings,
) {
    let mut refuse =
        |heir: &Heir, message: String| findings.add(heir.file, Problem::new(Code::BadParent, heir.pos, message));
    for heir in heirs {
        let found = program.namespace.item(heir.file, heir.parent, &mut |other| view.reaches(heir.file, other, files));
        let is_box = |id| matches!(program.boxes[id].kind, BoxKind::Instance | BoxKind::Static | BoxKind::Interface);
        match found {
            Some(Item::Box(parent)) if is_box(parent) => program.boxes.defs[heir.id].parent = Some(parent),
            _ if view.sees_damage(heir.file) => {}
            _ => {
                let name = &program.names[heir.parent];
                refuse(heir, format!("`{name}` is not a box of this program, so nothing can derive from it"));
            }
        }
    }
    // Cutting a link at each fault leaves no cycle and no chain past the limit.
    for heir in heirs.iter().rev() {
        let ancestors = || program.boxes.lineage(heir.id).skip(1);
        if ancestors().take(MAX_NESTING as usize).any(|ancestor| ancestor == heir.id) {
            refuse(heir, format!("`{}` would derive from itself", program.box_name(heir.id)));
            program.boxes.defs[heir.id].parent = None;
        }
    }
    for heir in heirs {
        if program.boxes.lineage(heir.id).nth(MAX_NESTING as usize + 1).is_some() {
            refuse(heir, format!("boxes derive from each other more than {MAX_NESTING} deep"));
            program.boxes.defs[heir.id].parent = None;
        }
    }
}
