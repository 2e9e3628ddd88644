//! A function for each box that runs its field initialisers, for readers to which `newbox` only allocates.
//! It also makes the box known to Hakorune, which goes by the names of functions. hakoc itself reads neither it
//! nor its calls.

use super::calls::{call, method, mir_call};
use super::names::Names;
use crate::formats::mir_json::instruction::{CallHint, Callee, Const, Instruction};
use crate::formats::mir_json::schema::{Block, Function, Name, Param, Register};
use crate::link::{BoxId, MemberKind};
use crate::syntax::{BoxKind, FunctionKind};

pub(super) fn functions<'a>(names: &'a Names<'_>) -> impl Iterator<Item = Function<'a, Instruction<'a>>> {
    names.program.boxes.defs.iter().filter(|(_, def)| def.kind == BoxKind::Instance).map(|(id, _)| function(names, id))
}

/// The call that sets up `object`, unless there is plainly nothing to do.
pub(super) fn call_of<'a>(names: &Names<'_>, id: BoxId, object: Register) -> Option<Instruction<'a>> {
    let callee = || Callee::Global { name: name(names, id) };
    names.needs_setup(id).then(|| mir_call(None, callee(), vec![object], Some(CallHint::Setup)))
}

fn function<'a>(names: &'a Names<'_>, id: BoxId) -> Function<'a, Instruction<'a>> {
    const ME: Register = 0;
    let program = names.program;
    let def = &names.program.boxes[id];
    let mut instructions: Vec<_> = def.parent.and_then(|parent| call_of(names, parent, ME)).into_iter().collect();
    for member in program.boxes.members_of(id) {
        if let MemberKind::Function(initialiser) = member.kind
            && program.functions[initialiser].kind == FunctionKind::Initializer
        {
            let [field, value] = [1, 2].map(|offset| instructions.len() as Register + offset);
            instructions.extend([
                Instruction::Const { dst: field, value: Const::string(&program.names[member.name]), hakoc: None },
                call(value, Callee::Global { name: names.function(initialiser).into() }, vec![ME]),
                method(None, "setField", vec![ME, field, value], None),
            ]);
        }
    }
    instructions.push(Instruction::Ret { value: None });
    let params = Some(vec![Param::Register(ME)]);
    let blocks = vec![Block { id: 0, instructions }];
    Function { name: name(names, id), params, metadata: None, hakoc: None, blocks }
}

fn name<'a>(names: &Names<'_>, id: BoxId) -> Name<'a> {
    format!("{}.<setup>/0", names.of_box(id)).into()
}
