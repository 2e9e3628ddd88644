//! Operations of the language that are too rare for an instruction of their own.

use super::{Builtin, builtin};
use crate::base::index_of;
use crate::vm::error::{Failure, Outcome, fail};
use crate::vm::host_value::Value;
use crate::vm::machine::Machine;
use crate::vm::value::{Kind, Val};

const ANY: std::ops::RangeInclusive<usize> = 0..=usize::MAX;

/// `value, type`
pub(in crate::vm) static IS: Builtin = builtin(&["is"], ANY, is);
/// `value, type`
pub(in crate::vm) static CAST: Builtin = builtin(&["as"], ANY, cast);
/// `arguments…, index`: calls a host function.
pub(in crate::vm) static HOST: Builtin = builtin(&["host"], ANY, host);

/// `object`: runs its initialisers.
pub(in crate::vm) static SET_UP: Builtin = builtin(&["set_up"], ANY, |vm, args| {
    args[0].as_object().map_or(Ok(()), |object| vm.set_up(&args[0], object)).map(|()| Val::NULL)
});

/// `variant`. An enum's variants follow it among the boxes.
pub(in crate::vm) static TAG: Builtin = builtin(&["tag"], ANY, |vm, args| {
    let class = args[0].as_object().filter(|_| args[0].kind() == Kind::Variant).map(|variant| variant.class());
    let tag = class.and_then(|id| index_of(id).checked_sub(index_of(vm.world.program.0.boxes[id].parent?) + 1));
    tag.map(Val::from).ok_or_else(|| vm.expected("an enum variant", &args[0]))
});

/// `message` or `message, help`
pub(in crate::vm) static FAIL: Builtin = builtin(&["fail"], ANY, |vm, args| {
    Err(Failure::script(vm.str(&args[0])?).help(args.get(1).and_then(Val::as_str).map(str::to_owned)))
});

pub(in crate::vm) static NO_MATCH: Builtin = builtin(&["no_match"], ANY, |vm, args| match args[0].kind() {
    Kind::Bool | Kind::Int | Kind::Float | Kind::String => {
        let text = vm.text_of(&args[0])?;
        fail!("no arm of this `match` takes `{}`", vm.str(&text)?)
    }
    _ => fail!("no arm of this `match` takes {}", vm.describe(&args[0])),
});

pub(in crate::vm) static CAUGHT: Builtin =
    builtin(&["caught"], ANY, |vm, _| Ok(vm.caught.take().map(|failure| Val::failure(*failure)).unwrap_or_default()));

pub(in crate::vm) static MESSAGE: Builtin = builtin(&["message"], ANY, |vm, args| match args[0].as_failure() {
    Some(failure) if failure.is_fatal => Err(Box::new(failure.clone())),
    Some(failure) => vm.string(&failure.message),
    None => Ok(Val::NULL),
});

pub(super) fn is(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    Ok(vm.world.is_type(&args[0], vm.str(&args[1])?).into())
}

pub(super) fn cast(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    match vm.str(&args[1])? {
        name if vm.world.is_type(&args[0], name) => Ok(args[0].clone()),
        name => Err(vm.expected(&format!("`{name}`"), &args[0])),
    }
}

fn host(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    let (index, args) = args.split_last().expect("code generation adds the index");
    let args = args.iter().map(|arg| Value::export(vm, arg)).collect::<Outcome<Vec<_>>>()?;
    // The host may write to the same place as the program.
    std::io::Write::flush(&mut vm.host.output)?;
    vm.host.functions[index.body() as usize](&args).map_err(Failure::script)?.import(vm)
}
