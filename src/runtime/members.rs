//! What calling a method, and reading or writing a field, mean.

use super::context::Context;
use super::failure::{Failure, Outcome, fail};
use super::heap::HostMember;
use super::heap::{HeapVec, Val};
use super::library;
use super::objects::{State, admits};
use super::state::Runtime;
use crate::base::{Symbol, did_you_mean, known};
use crate::link::{BoxId, Builtin, Field, FieldRule, FunctionId, Kind, Method};
use crate::syntax::BoxKind;

/// What an operation comes to: its result, or the function that gives it. An engine starts that without recursing.
pub(crate) enum Resolved {
    Value(Val),
    Function(FunctionId),
}

/// Where a method call leads, once delegation has been followed.
pub(super) enum Target {
    Found(Resolved),
    /// No box has the method, but the receiver may have a built-in of this name.
    Library(Symbol),
}

/// Indexing goes to `get` and `set`.
fn method_name(name: Symbol) -> Symbol {
    match name {
        known::GET_INDEX => known::GET,
        known::SET_INDEX => known::SET,
        _ => name,
    }
}

impl Runtime {
    /// The method that a call of this name reaches in a box.
    pub fn method(&self, id: BoxId, name: Symbol) -> Option<Method> {
        self.program().boxes.method(id, method_name(name))
    }

    /// The built-in that a call of this name reaches in every value of a kind. A host's box may have its own.
    pub fn builtin_method(&self, kind: Kind, name: Symbol) -> Option<Builtin> {
        self.library_method(kind, name).filter(|_| kind != Kind::Host)
    }

    fn library_method(&self, kind: Kind, name: Symbol) -> Option<Builtin> {
        Builtin::method(kind, &self.name(name))
    }

    /// Checks a value that is about to be written to a field.
    #[inline]
    pub fn admit(&self, rule: FieldRule, name: Symbol, value: &Val) -> Outcome<()> {
        if admits(rule, value) { Ok(()) } else { Err(self.not_admitted(rule, name, value)) }
    }

    #[cold]
    fn not_admitted(&self, rule: FieldRule, name: Symbol, value: &Val) -> Box<Failure> {
        let name = self.name(name);
        let found = self.describe(value);
        match rule {
            FieldRule::Exact(exact) => {
                let found = value.as_int().map_or(found, |value| value.to_string());
                Failure::script(format!("{found} does not fit the `{}` field `{name}`", exact.name()))
            }
            FieldRule::NotNull => Failure::script("`Option::Some` cannot hold null"),
            _ => Failure::script(format!("the weak field `{name}` cannot hold {found}"))
                .help("write `weak` before the value"),
        }
    }

    #[cold]
    fn no_member(&self, receiver: &Val, what: &str, name: Symbol) -> Box<Failure> {
        let program = self.program();
        let found = self.describe(receiver);
        let own = receiver.as_object().into_iter().flat_map(|object| program.boxes.all_members(object.class()));
        let hosted = receiver.as_host().into_iter().flat_map(|cell| cell.of.members.keys());
        let mut hosted: Vec<_> = hosted.map(|&(_, name)| self.name(name).to_owned()).collect();
        hosted.sort();
        let near = own
            .map(|member| &program.names[member.name])
            .chain(hosted.iter().map(String::as_str))
            .chain(Builtin::names(Builtin::methods(receiver.kind())));
        match (name, &*self.name(name)) {
            (known::GET_INDEX, _) => Failure::script(format!("cannot index {found}")),
            (known::SET_INDEX, _) => Failure::script(format!("cannot assign to an element of {found}")),
            (_, name) => {
                let help = did_you_mean(name, near).or_else(|| self.pitfall(receiver));
                Failure::script(format!("{found} has no {what} `{name}`")).maybe_help(help)
            }
        }
    }
}

impl Context<'_> {
    /// Calls a method of `args[0]`, and runs it to its end.
    pub fn call_method(self, name: Symbol, args: &mut [Val]) -> Outcome<Val> {
        let resolved = self.resolve_call(name, args)?;
        self.finish(resolved, args)
    }

    pub fn finish(self, resolved: Resolved, args: &[Val]) -> Outcome<Val> {
        match resolved {
            Resolved::Value(value) => Ok(value),
            Resolved::Function(function) => self.engine.call(function, args),
        }
    }

    /// Finds a method of `args[0]`, and replaces that if the call goes to another value.
    pub fn resolve_call(self, name: Symbol, args: &mut [Val]) -> Outcome<Resolved> {
        match self.resolve_method(name, args)? {
            Target::Found(resolved) => Ok(resolved),
            Target::Library(name) if args[0].is(Kind::Host) => self.call_host_method(name, args).map(Resolved::Value),
            Target::Library(name) => self.call_builtin_method(name, args).map(Resolved::Value),
        }
    }

    pub(super) fn resolve_method(self, mut name: Symbol, args: &mut [Val]) -> Outcome<Target> {
        for hops in 0..=self.call_depth.get() {
            let receiver = args[0].clone();
            let Some(object) = receiver.as_object() else { return Ok(Target::Library(name)) };
            if name == known::FINI && args.len() == 1 && receiver.is(Kind::Instance) {
                return self.finalise(&receiver).map(|result| Target::Found(Resolved::Value(result)));
            }
            if object.state() == State::Dead && self.builtin_method(receiver.kind(), name) == Some(Builtin::ToString) {
                return Ok(Target::Library(name));
            }
            // A plain box that is called by its name sets its fields up only once one of them is used.
            if object.state() != State::Pending || self.program().boxes[object.class()].kind == BoxKind::Static {
                self.wake(&receiver)?;
            }
            match self.method(object.class(), name) {
                Some(Method::Function(function)) => return Ok(Target::Found(Resolved::Function(function))),
                Some(Method::Delegate { field, method }) => {
                    // The first is part of the call, as it is for an engine that follows it by itself.
                    self.meter.spend(u64::from(hops > 0))?;
                    (args[0], name) = (self.get_field(&receiver, field)?, method);
                }
                None if self.field(object.class(), name).is_none() => return Ok(Target::Library(name)),
                None => {
                    let value = self.get_field(&receiver, name)?;
                    let Some(function) = value.function() else {
                        let name = self.name(name);
                        let holder = self.type_name(&receiver);
                        fail!("the field `{name}` of `{holder}` holds {}, not a function", self.describe(&value))
                    };
                    args[0] = value;
                    return Ok(Target::Found(Resolved::Function(function)));
                }
            }
        }
        Err(Failure::too_deep(self.call_depth.get()))
    }

    /// `from Parent.name(…)`, where the parent has no function of that name: it may delegate it.
    pub fn resolve_parent_call(self, parent: BoxId, name: Symbol, args: &mut [Val]) -> Outcome<Resolved> {
        match self.method(parent, name) {
            Some(Method::Delegate { field, method }) => {
                args[0] = self.get_field(&args[0], field)?;
                self.resolve_call(method, args)
            }
            _ if matches!((name, args.len()), (known::BIRTH | known::FINI, 1)) => Ok(Resolved::Value(Val::NULL)),
            _ => fail!("`{}` has no method `{}`", self.program().box_name(parent), self.name(name)),
        }
    }

    #[inline]
    pub fn call_host_method(self, name: Symbol, args: &[Val]) -> Outcome<Val> {
        if name == known::FINI && args.len() == 1 {
            return self.finalise(&args[0]);
        }
        match self.host_member(HostMember::Method, method_name(name), args) {
            Some(outcome) => outcome,
            None => self.call_builtin_method(name, args),
        }
    }

    fn call_builtin_method(self, name: Symbol, args: &[Val]) -> Outcome<Val> {
        let Some(builtin) = self.library_method(args[0].kind(), name) else {
            return Err(self.no_member(&args[0], "method", name));
        };
        builtin.check_arity(&self.name(name), args.len() - 1)?;
        self.call_builtin(builtin, args)
    }

    pub fn get_field(self, receiver: &Val, name: Symbol) -> Outcome<Val> {
        let resolved = self.resolve_field(receiver, name)?;
        self.finish(resolved, std::slice::from_ref(receiver))
    }

    pub fn resolve_field(self, receiver: &Val, name: Symbol) -> Outcome<Resolved> {
        if let Some(map) = receiver.as_map() {
            let key = self.heap.string(&self.name(name))?;
            return Ok(Resolved::Value(map.borrow().get(&key).cloned().unwrap_or_default()));
        }
        let Some(object) = receiver.as_object() else {
            let hosted = self.host_member(HostMember::Getter, name, std::slice::from_ref(receiver));
            return hosted.unwrap_or_else(|| Err(self.no_member(receiver, "field", name))).map(Resolved::Value);
        };
        self.wake(receiver)?;
        Ok(match self.field(object.class(), name) {
            Some(Field::Stored(slot, _)) => Resolved::Value(self.heap.slot(receiver, slot)),
            Some(Field::Getter(function)) => Resolved::Function(function),
            Some(Field::Once(slot, function)) => Resolved::Value(self.once(receiver, slot, function)?),
            None if receiver.is(Kind::Instance) => Resolved::Value(Val::NULL),
            None => return Err(self.no_member(receiver, "field", name)),
        })
    }

    pub fn set_field(self, receiver: &Val, name: Symbol, value: &Val) -> Outcome<()> {
        if let Some(map) = receiver.as_map() {
            let key = self.heap.string(&self.name(name))?;
            return Ok(map.borrow_mut().insert(&key, value.clone())?);
        }
        if receiver.is(Kind::Host)
            && let Some(outcome) = self.host_member(HostMember::Setter, name, &[receiver.clone(), value.clone()])
        {
            return outcome.map(drop);
        }
        let Some(object) = receiver.as_object().filter(|_| receiver.is(Kind::Instance)) else {
            let message = format!("cannot assign to the field `{}` of {}", self.name(name), self.describe(receiver));
            let help = receiver.is(Kind::Record).then(|| "records are immutable; `with` makes a changed copy".into());
            return Err(Failure::script(message).maybe_help(help));
        };
        self.wake(receiver)?;
        let slot = match self.field(object.class(), name) {
            Some(Field::Stored(slot, rule)) => self.admit(rule, name, value).map(|()| slot)?,
            Some(Field::Getter(_) | Field::Once(..)) => fail!("the property `{}` is read-only", self.name(name)),
            None => self.add_field(object.class(), name)?,
        };
        Ok(self.heap.set_slot(receiver, slot, value.clone())?)
    }

    /// A copy of a record with the named fields replaced.
    pub fn with(self, receiver: &Val, changes: impl Iterator<Item = (Symbol, Val)>) -> Outcome<Val> {
        let Some(record) = receiver.as_object().filter(|_| receiver.is(Kind::Record)) else {
            fail!("`with` needs a record, not {}", self.describe(receiver))
        };
        let mut fields = HeapVec::with_capacity(&self.heap, record.slots().len())?;
        record.slots().iter().try_for_each(|slot| fields.push(slot.get()))?;
        for (name, value) in changes {
            let Some(Field::Stored(slot, rule)) = self.field(record.class(), name) else {
                return Err(self.no_member(receiver, "field", name));
            };
            self.admit(rule, name, &value)?;
            fields[slot as usize] = value;
        }
        Ok(self.instantiate(record.class(), |slot| fields.get(slot).cloned())?)
    }

    /// A map of the arguments, each key before its value.
    pub fn new_map(self, entries: &[Val]) -> Outcome<Val> {
        library::map_of(self, entries)
    }
}
