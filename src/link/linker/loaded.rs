//! Links a program that was read as MIR. It has no list of what it assumes, so its instructions are scanned, and a
//! name that means nothing fails only when it runs.

use super::resolver::resolve;
use crate::base::{FileId, Symbol, nth};
use crate::joinir::{Op, Operand};
use crate::link::kind::Kind;
use crate::link::meaning::{Meaning, Role, Use};
use crate::link::namespace::Item;
use crate::link::program::{Function, ProgramData};

/// How the instructions name their types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TypeNames {
    /// As the source does.
    AsWritten,
    /// By every box and built-in type that they take, with this between them.
    Listed(char),
}

/// The boxes, the functions and the namespace must be filled in.
pub(crate) fn link_loaded(program: &mut ProgramData, type_names: TypeNames) {
    program.boxes.lay_out(&program.functions);
    program.has_merged_files = type_names != TypeNames::AsWritten;
    let mut scratch = Vec::new();
    for id in (0..program.functions.len()).map(nth) {
        let def = program.functions[id];
        for (role, name) in free_names(program.function(id)) {
            let key = Use::new(&def, role, name);
            if let (Role::Type, TypeNames::Listed(separator)) = (role, type_names)
                && !program.meanings.of_use.contains_key(&key)
            {
                let meaning = listed_type(program, def.shard, name, separator);
                program.meanings.of_use.insert(key, meaning);
            }
            resolve(program, &def, role, name, &mut |_| true, &mut scratch);
        }
    }
}

fn listed_type(program: &mut ProgramData, shard: u32, list: Symbol, separator: char) -> Meaning {
    let mut kind = None;
    let mut boxes = Vec::new();
    for name in program.shards[shard as usize].symbols[list].split(separator) {
        match program.names.get(name).and_then(|name| program.namespace.find(FileId::default(), name)) {
            Some(Item::Box(id)) => boxes.push(id),
            _ => kind = kind.or(Kind::named(name)),
        }
    }
    Meaning::Type(program.meanings.add_type(kind, boxes))
}

fn free_names(function: Function) -> Vec<(Role, Symbol)> {
    fn values(operands: &[Operand]) -> impl Iterator<Item = (Role, Symbol)> {
        operands.iter().filter_map(|operand| Some((Role::Value, operand.as_constant()?.as_global()?)))
    }
    let graph = function.graph();
    let mut names = Vec::new();
    for inst in graph.insts {
        names.extend(values(graph.operands(inst)));
        names.extend(match inst.op {
            Op::CallName(name) => Some((Role::Callee, name)),
            Op::CallExtern(name) => Some((Role::Extern, name)),
            Op::New(name) | Op::Allocate(name) | Op::NewRecord(name) => Some((Role::Constructor, name)),
            Op::IsType(name) | Op::Cast(name) => Some((Role::Type, name)),
            _ => None,
        });
    }
    for note in graph.notes() {
        names.extend(values(&[note.operand]));
    }
    for block in graph.blocks() {
        names.extend(values(graph.tail_operands(block.tail)));
    }
    names
}
