//! Checks the parts that a record or a variant is built or matched with.

use super::checker::Checker;
use crate::base::{Code, Pos, Problem, Symbol, did_you_mean};
use crate::joinir::structured::Requirement;
use crate::link::declarations::BoxId;

/// The parts that a constructor gives or a pattern binds.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    pub pos: Pos,
    pub count: u32,
    /// Their names, unless they go by position.
    pub fields: &'a [Requirement],
}

enum Mismatch {
    Count,
    /// A field that is not declared, or is named twice.
    Extra(Requirement),
    Missing(Symbol),
}

impl Checker<'_> {
    pub fn has_shape(&mut self, id: BoxId, shape: Shape) -> bool {
        self.mismatch(id, shape).is_none()
    }

    pub fn require_shape(&mut self, id: BoxId, shape: Shape) {
        let Some(mismatch) = self.mismatch(id, shape) else { return };
        self.fail(|checker| {
            let program = &*checker.program;
            let name = checker.program.box_name(id);
            let mut declared = program.boxes.members_of(id).iter().map(|member| &program.names[member.name]);
            match mismatch {
                Mismatch::Count => {
                    let message = format!("`{name}` has {} value(s), not {}", declared.len(), shape.count);
                    Problem::new(Code::WrongShape, shape.pos, message)
                }
                Mismatch::Extra(field) => {
                    let text = checker.text(field.name);
                    let help = did_you_mean(checker.text(field.name), declared.clone());
                    let fault = if declared.any(|known| known == text) { "has only one" } else { "has no" };
                    Problem::new(Code::WrongShape, field.pos, format!("`{name}` {fault} field `{text}`"))
                        .maybe_help(help)
                }
                Mismatch::Missing(field) => {
                    let message = format!("the field `{}` of `{name}` is missing", &program.names[field]);
                    Problem::new(Code::WrongShape, shape.pos, message)
                }
            }
        });
    }

    /// Each declared field must be named once, and no other.
    fn mismatch(&mut self, id: BoxId, Shape { count, fields, .. }: Shape) -> Option<Mismatch> {
        let declared = self.program.boxes.members_of(id).iter().map(|member| member.name);
        if fields.is_empty() {
            return (declared.len() != count as usize).then_some(Mismatch::Count);
        }
        if declared.clone().map(|name| &self.program.names[name]).eq(fields.iter().map(|field| self.text(field.name))) {
            return None;
        }
        self.buffers.names.clear();
        self.buffers.names.extend(declared.clone());
        for &field in fields {
            if !self.declared(field.name).is_some_and(|name| self.buffers.names.remove(&name)) {
                return Some(Mismatch::Extra(field));
            }
        }
        declared.into_iter().find(|name| self.buffers.names.contains(name)).map(Mismatch::Missing)
    }
}
