//! Replaces an object that is only read, and goes nowhere, by its parts. An exit makes it if the interpreter needs it.

use crate::base::index_of;
use crate::link::Builtin;
use crate::optimize::ir::{Cfg, Graph, Helper, Made, Op, Value};
use crate::runtime::{Types, Val};

/// Says whether it has changed anything.
pub(super) fn run(graph: &mut Graph) -> bool {
    let cfg = Cfg::of(graph);
    let insts: Vec<_> = cfg.order.iter().flat_map(|&block| graph[block].insts.clone()).collect();
    let mut escapes = vec![false; graph.insts.len()];
    let mut reads = Vec::new();
    for &arg in cfg.order.iter().flat_map(|&block| graph[block].end.args()) {
        escapes[index_of(arg)] = true;
    }
    for &value in &insts {
        let part = read_part(graph, value);
        reads.extend(part.map(|part| (value, graph[value].args[0], part)));
        if !graph[value].op.is_state() {
            for &arg in &graph[value].args[usize::from(part.is_some())..] {
                escapes[index_of(arg)] = true;
            }
        }
    }
    // An object within another is reached by the other's reads, which may take it anywhere.
    for &(_, _, part) in &reads {
        if let Some(escapes) = escapes.get_mut(index_of(part)) {
            *escapes = true;
        }
    }

    let mut has_changed = false;
    for &value in &insts {
        if let Op::New(made) = graph[value].op
            && !escapes[index_of(value)]
            && can_be_virtual(graph, value)
        {
            (graph[value].op, graph[value].exit, has_changed) = (Op::Virtual(made), None, true);
        }
    }
    for (read, object, part) in reads {
        if graph[object].op.is_state() {
            graph.replace(read, part);
        }
    }
    graph.commit(&cfg.order);
    has_changed
}

/// A map must have keys that can neither fail nor stand for each other under two spellings.
fn can_be_virtual(graph: &Graph, object: Value) -> bool {
    graph[object].op != Op::New(Made::Map) || graph[object].args.iter().step_by(2).all(|&key| is_plain_key(graph, key))
}

/// A short literal, which takes no steps to look up.
pub(super) fn is_plain_key(graph: &Graph, key: Value) -> bool {
    graph.words(key).is_some() && graph[key].ty.is_within(Types::CHAR | Types::SHORT)
}

/// What an instruction reads of the `New` that is its first operand, if that has not changed since it was made.
pub(super) fn read_part(graph: &mut Graph, read: Value) -> Option<Value> {
    let op = graph[read].op;
    let args = &graph[read].args;
    let object = *args.first()?;
    let (Op::New(made), parts) = (graph[object].op, &graph[object].args) else { return None };
    match (op, made) {
        (Op::Load(field), Made::Object(..)) => parts.get(field.slot as usize).copied(),
        (Op::Length, Made::Array) => Some(graph.plain(parts.len())),
        (Op::Element, Made::Array) => parts.get(graph.as_int(graph.root(args[2]))? as usize).copied(),
        (Op::Helper(Helper::Builtin(Builtin::MapGet)), Made::Map)
            if is_plain_key(graph, args[1]) && can_be_virtual(graph, object) =>
        {
            let entry = parts.as_chunks().0.iter().rev().find(|[key, _]| *key == args[1]);
            Some(entry.map(|&[_, value]| value).unwrap_or_else(|| graph.plain(Val::NULL)))
        }
        _ => None,
    }
}
