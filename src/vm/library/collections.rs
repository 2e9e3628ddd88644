//! The methods of arrays, maps and constant tables.

use std::cell::RefCell;
use std::cmp::Ordering;

use super::{Builtin, builtin};
use crate::base::nth;
use crate::mir::{Member, MemberKind};
use crate::vm::error::{Outcome, fail};
use crate::vm::machine::Machine;
use crate::vm::operators::{equal, numeric_order};
use crate::vm::value::{Kind, Map, Val};

/// As in Hakorune, `get` ignores arguments after the first.
const GET_ARITY: std::ops::RangeInclusive<usize> = 1..=usize::MAX;

pub(super) static ARRAY: &[Builtin] = &[
    builtin(&["length", "len", "size"], 0..=0, |_, args| Ok(array(args).borrow().len().into())),
    builtin(&["isEmpty"], 0..=0, |_, args| Ok(array(args).borrow().is_empty().into())),
    builtin(&["get", "[]"], GET_ARITY, |vm, args| {
        Ok(element(vm, args)?.map(|at| array(args).borrow()[at].clone()).unwrap_or_default())
    }),
    builtin(&["set", "[]="], 2..=2, array_set),
    builtin(&["push"], 1..=1, |vm, args| insert(vm, args, usize::MAX, &args[1])),
    builtin(&["insert"], 2..=2, |vm, args| insert(vm, args, boundary(vm, args)?, &args[2])),
    builtin(&["pop"], 0..=0, |_, args| Ok(array(args).borrow_mut().pop().unwrap_or_default())),
    builtin(&["remove"], 1..=1, |vm, args| {
        Ok(element(vm, args)?.map(|at| array(args).borrow_mut().remove(at)).unwrap_or_default())
    }),
    builtin(&["clear"], 0..=0, |_, args| change(args, Vec::clear)),
    builtin(&["reverse"], 0..=0, |_, args| change(args, |elements| elements.reverse())),
    builtin(&["sort"], 0..=0, |_, args| change(args, |elements| sort(elements))),
    builtin(&["slice"], 1..=2, slice),
    builtin(&["contains"], 1..=1, |_, args| Ok(search(args).is_some().into())),
    builtin(&["indexOf"], 1..=1, |_, args| Ok(search(args).map_or(-1, |at| at as i64).into())),
    builtin(&["join"], 1..=1, |vm, args| {
        // A copy, as an element's `toString` may change the array.
        let elements = array(args).borrow().clone();
        vm.join(&elements, vm.str(&args[1])?)
    }),
];

pub(super) static MAP: &[Builtin] = &[
    builtin(&["size", "len", "length"], 0..=0, |_, args| Ok(map(args).borrow().len().into())),
    builtin(&["isEmpty"], 0..=0, |_, args| Ok((map(args).borrow().len() == 0).into())),
    builtin(&["get", "[]", "getField"], GET_ARITY, |vm, args| Ok(look_up(vm, args)?.unwrap_or_default())),
    builtin(&["has"], 1..=1, |vm, args| Ok(look_up(vm, args)?.is_some().into())),
    builtin(&["set", "[]=", "setField"], 2..=2, map_set),
    builtin(&["delete", "remove"], 1..=1, |vm, args| {
        let key = key(vm, &args[1])?;
        map(args).borrow_mut().remove(&key);
        Ok(Val::NULL)
    }),
    builtin(&["clear"], 0..=0, |_, args| {
        drop(map(args).take());
        Ok(Val::NULL)
    }),
    builtin(&["keys"], 0..=0, |vm, args| column(vm, args, |(key, _)| key)),
    builtin(&["values"], 0..=0, |vm, args| column(vm, args, |(_, value)| value)),
];

pub(super) static TABLE: &[Builtin] = &[
    builtin(&["length", "len", "size"], 0..=0, |vm, args| Ok(table(vm, args).len().into())),
    builtin(&["get", "[]"], 1..=1, |vm, args| {
        let (index, entries) = (vm.int(&args[1])?, table(vm, args));
        match usize::try_from(index).ok().and_then(|index| entries.get(index)) {
            Some(&Member { kind: MemberKind::Entry(entry), .. }) => Ok(i64::from(entry).into()),
            _ => fail!(
                "index {index} is out of range for `{}`, of length {}",
                vm.world.type_name(&args[0]),
                entries.len()
            ),
        }
    }),
];

fn array(args: &[Val]) -> &RefCell<Vec<Val>> {
    args[0].as_array().expect("the receiver's kind chose this method")
}

fn map(args: &[Val]) -> &RefCell<Map> {
    args[0].as_map().expect("the receiver's kind chose this method")
}

fn table<'m>(vm: &'m Machine<'_>, args: &[Val]) -> &'m [Member] {
    let program = &vm.world.program.0;
    &program.members[program.boxes[nth(args[0].body() as usize)].members]
}

/// The first argument as the index of an element, if there is such an element.
fn element(vm: &Machine<'_>, args: &[Val]) -> Outcome<Option<usize>> {
    Ok(usize::try_from(vm.int(&args[1])?).ok().filter(|&index| index < array(args).borrow().len()))
}

/// The first argument as the index of an element or of the end.
fn boundary(vm: &Machine<'_>, args: &[Val]) -> Outcome<usize> {
    let (index, len) = (vm.int(&args[1])?, array(args).borrow().len());
    match usize::try_from(index) {
        Ok(index) if index <= len => Ok(index),
        _ => fail!("index {index} is out of range for an array of length {len}"),
    }
}

fn array_set(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    match element(vm, args)? {
        Some(index) => change(args, |elements| elements[index] = args[2].clone()),
        None => insert(vm, args, boundary(vm, args)?, &args[2]),
    }
}

/// Inserts before `index`, or at the end.
fn insert(vm: &mut Machine<'_>, args: &[Val], index: usize, value: &Val) -> Outcome<Val> {
    let (len, capacity) = (array(args).borrow().len(), array(args).borrow().capacity());
    if len == capacity {
        vm.reserve(len.max(4) * size_of::<Val>())?;
    }
    if array(args).borrow_mut().try_reserve(1).is_err() {
        fail!("there is no memory for an array of more than {len} elements");
    }
    change(args, |elements| elements.insert(index.min(len), value.clone()))
}

fn change(args: &[Val], action: impl FnOnce(&mut Vec<Val>)) -> Outcome<Val> {
    action(&mut array(args).borrow_mut());
    Ok(Val::NULL)
}

fn search(args: &[Val]) -> Option<usize> {
    array(args).borrow().iter().position(|element| equal(element, &args[1]))
}

fn slice(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    let len = array(args).borrow().len();
    let clamp = |bound: &Val| vm.int(bound).map(|bound| bound.clamp(0, len as i64) as usize);
    let end = args.get(2).map_or(Ok(len), clamp)?;
    let range = clamp(&args[1])?.min(end)..end;
    vm.reserve(range.len() * size_of::<Val>())?;
    Ok(vm.world.heap.array(array(args).borrow()[range].to_vec()))
}

/// Numbers come first, then strings, then all else in the order that it had.
fn sort(elements: &mut [Val]) {
    if elements.iter().all(|element| element.kind() == Kind::Int) {
        return elements.sort_unstable_by_key(|element| element.body() as i64);
    }
    let rank = |value: &Val| match value.kind() {
        Kind::Float if value.as_float().is_some_and(f64::is_nan) => 1,
        Kind::Int | Kind::Float => 0,
        Kind::String => 2,
        _ => 3,
    };
    elements.sort_by(|a, b| match (a.as_str(), b.as_str()) {
        (Some(a), Some(b)) => a.cmp(b),
        _ => rank(a).cmp(&rank(b)).then(numeric_order(a, b).unwrap_or(Ordering::Equal)),
    });
}

fn key(vm: &mut Machine<'_>, value: &Val) -> Outcome<Val> {
    if Map::is_key(value) { Ok(value.clone()) } else { vm.text_of(value) }
}

fn look_up(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Option<Val>> {
    let key = key(vm, &args[1])?;
    Ok(map(args).borrow().get(&key).cloned())
}

/// A map of the arguments, each key before its value.
pub(in crate::vm) fn new_map(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    let mut map = Map::with_capacity(args.len() / 2);
    for pair in args.chunks_exact(2) {
        map.insert(&key(vm, &pair[0])?, pair[1].clone());
    }
    Ok(vm.world.heap.map(map))
}

pub(in crate::vm) fn map_set(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    let key = key(vm, &args[1])?;
    let growth = map(args).borrow().growth(&key);
    vm.reserve(growth)?;
    map(args).borrow_mut().insert(&key, args[2].clone());
    Ok(Val::NULL)
}

fn column(vm: &mut Machine<'_>, args: &[Val], pick: fn((Val, Val)) -> Val) -> Outcome<Val> {
    let len = map(args).borrow().len();
    vm.reserve(len * size_of::<Val>())?;
    let mut column: Vec<_> = map(args).borrow().sorted().into_iter().map(pick).collect();
    column.shrink_to_fit();
    Ok(vm.world.heap.array(column))
}
