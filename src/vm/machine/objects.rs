//! What fields, properties and methods mean, and the life of a box from its initialisers to `fini`.

use super::Machine;
use super::cache::{Access, Answer};
use crate::base::{Symbol, did_you_mean, known, nth};
use crate::mir::FunctionId;
use crate::syntax::BoxKind;
use crate::vm::error::{Failure, Outcome, fail};
use crate::vm::library;
use crate::vm::value::{Kind, Object, Val};
use crate::vm::world::{FieldDef, Method, Setup, State};

/// What an operation comes to: its result, or the function that gives it.
pub(in crate::vm) enum Resolved {
    Value(Val),
    Function(FunctionId),
}

impl Machine<'_> {
    /// Calls a method of `args[0]` from outside the interpreter.
    pub fn call_method(&mut self, name: Symbol, mut args: Vec<Val>) -> Outcome<Val> {
        let resolved = self.resolve_call(name, &mut args)?;
        self.finish(resolved, &args)
    }

    fn finish(&mut self, resolved: Resolved, args: &[Val]) -> Outcome<Val> {
        match resolved {
            Resolved::Value(value) => Ok(value),
            Resolved::Function(function) => self.call(function, args),
        }
    }

    /// Finds a method of `args[0]`, and replaces that if the call goes to another value.
    pub(super) fn resolve_call(&mut self, mut name: Symbol, args: &mut [Val]) -> Outcome<Resolved> {
        for _ in 0..=self.limits.call_depth {
            if args[0].as_object().is_none() {
                return self.call_builtin_method(name, args).map(Resolved::Value);
            }
            let receiver = args[0].clone();
            let Some(object) = receiver.as_object() else { break };
            if name == known::FINI && args.len() == 1 && receiver.kind() == Kind::Instance {
                return self.finalise(&receiver).map(Resolved::Value);
            }
            if object.state() == State::Dead && matches!(&self.world.names[name], "toString" | "to_string") {
                return self.text_of(&receiver).map(Resolved::Value);
            }
            self.wake(&receiver, object)?;
            let class = self.world.built(object.class());
            let (method, is_field) = (class.methods.get(&name).copied(), class.fields.contains_key(&name));
            let method = method.or_else(|| match &self.world.names[name] {
                "[]" => class.methods.get(&known::GET).copied(),
                "[]=" => class.methods.get(&self.world.names.get("set")?).copied(),
                _ => None,
            });
            match method {
                Some(Method::Function(function)) => {
                    // `fini` with the wrong arguments fails, and must not make the right call skip finalisation.
                    if name != known::FINI {
                        self.remember(object, name, Access::Call, Answer::Function(function));
                    }
                    return Ok(Resolved::Function(function));
                }
                Some(Method::Delegate { field, method }) => {
                    if let Some(&FieldDef::Stored(slot)) = class.fields.get(&field)
                        && let Ok(slot) = slot.try_into()
                        && name != known::FINI
                    {
                        self.remember(object, name, Access::Call, Answer::Delegate(slot, method));
                    }
                    (args[0], name) = (self.field(&receiver, field)?, method);
                }
                None if is_field => {
                    let value = self.field(&receiver, name)?;
                    let Some(function) = value.as_function().map(|function| function.shape.get()) else {
                        let (name, holder) = (&self.world.names[name], self.world.type_name(&receiver));
                        fail!("the field `{name}` of `{holder}` holds {}, not a function", self.describe(&value))
                    };
                    args[0] = value;
                    return Ok(Resolved::Function(nth(function as usize)));
                }
                None => return self.call_builtin_method(name, args).map(Resolved::Value),
            }
        }
        Err(super::too_deep(self.limits.call_depth))
    }

    #[inline]
    fn call_builtin_method(&mut self, name: Symbol, args: &[Val]) -> Outcome<Val> {
        let key = (args[0].kind(), name);
        let builtin = match self.builtins.get(&key) {
            Some(&builtin) => builtin,
            None => {
                let text = &self.world.names[name];
                let found = library::methods(key.0).find(|builtin| builtin.names.contains(&text));
                let builtin = found.ok_or_else(|| self.no_method(&args[0], text))?;
                self.builtins.insert(key, builtin);
                builtin
            }
        };
        if !builtin.takes(args.len() - 1) {
            builtin.check_arity(&self.world.names[name], args.len() - 1)?;
        }
        (builtin.run)(self, args)
    }

    #[cold]
    fn no_method(&self, receiver: &Val, name: &str) -> Box<Failure> {
        let own = receiver.as_object().into_iter().flat_map(|object| self.world.built(object.class()).methods.keys());
        let builtin = library::methods(receiver.kind()).flat_map(|builtin| builtin.names).map(|&name| name as &str);
        match name {
            "[]" => Failure::script(format!("cannot index {}", self.describe(receiver))),
            "[]=" => Failure::script(format!("cannot assign to an element of {}", self.describe(receiver))),
            _ => Failure::script(format!("{} has no method `{name}`", self.describe(receiver)))
                .help(did_you_mean(name, own.map(|&name| &self.world.names[name]).chain(builtin))),
        }
    }

    fn field(&mut self, receiver: &Val, name: Symbol) -> Outcome<Val> {
        let resolved = self.resolve_field(receiver, name)?;
        self.finish(resolved, std::slice::from_ref(receiver))
    }

    pub(super) fn resolve_field(&mut self, receiver: &Val, name: Symbol) -> Outcome<Resolved> {
        let Some(object) = receiver.as_object() else {
            let name = &self.world.names[name];
            let Some(map) = receiver.as_map() else { fail!("{} has no field `{name}`", self.describe(receiver)) };
            return Ok(Resolved::Value(map.borrow().get(&name.into()).cloned().unwrap_or_default()));
        };
        self.wake(receiver, object)?;
        let (answer, resolved) = match self.world.built(object.class()).fields.get(&name).copied() {
            Some(FieldDef::Stored(slot) | FieldDef::Weak(slot)) => {
                (Answer::Slot(slot), Resolved::Value(object.get(slot as usize)))
            }
            Some(FieldDef::Getter(function)) => (Answer::Function(function), Resolved::Function(function)),
            Some(FieldDef::Once(slot, function)) => {
                (Answer::Once(slot), Resolved::Value(self.once(receiver, object, slot as usize, function)?))
            }
            None if receiver.kind() == Kind::Instance => return Ok(Resolved::Value(Val::NULL)),
            None => return Err(self.no_field(receiver, &self.world.names[name])),
        };
        self.remember(object, name, Access::Read, answer);
        Ok(resolved)
    }

    pub(super) fn with(&mut self, receiver: &Val, names: &[Symbol], values: &[Val]) -> Outcome<Val> {
        let Some(record) = receiver.as_object().filter(|_| receiver.kind() == Kind::Record) else {
            fail!("`with` needs a record, not {}", self.describe(receiver))
        };
        // A cached property may depend on the fields that change, so it is not carried over.
        let class = self.world.built(record.class());
        let is_stored = |slot: usize| matches!(class.fields[&class.slot_names[slot]], FieldDef::Stored(_));
        let mut fields: Vec<_> =
            (0..class.template.len()).map(|slot| if is_stored(slot) { record.get(slot) } else { Val::NULL }).collect();
        let is_plain = (0..fields.len()).all(is_stored);
        for (&name, value) in names.iter().zip(values) {
            let Some(&FieldDef::Stored(slot)) = self.world.built(record.class()).fields.get(&name) else {
                return Err(self.no_field(receiver, &self.world.names[name]));
            };
            fields[slot as usize] = value.clone();
            self.remember(record, name, Access::With, if is_plain { Answer::Slot(slot) } else { Answer::Unknown });
        }
        Ok(self.world.heap.object(Kind::Record, record.shape.get(), fields.len(), |slot| fields[slot].clone()))
    }

    #[cold]
    fn no_field(&self, receiver: &Val, name: &str) -> Box<Failure> {
        let own = receiver.as_object().into_iter().flat_map(|object| self.world.built(object.class()).fields.keys());
        Failure::script(format!("{} has no field `{name}`", self.describe(receiver)))
            .help(did_you_mean(name, own.map(|&name| &self.world.names[name])))
    }

    fn once(&mut self, receiver: &Val, object: &Object, slot: usize, function: FunctionId) -> Outcome<Val> {
        let state = object.get(slot + 1);
        match (state.as_bool(), state.as_failure()) {
            (Some(true), _) => return Ok(object.get(slot)),
            (Some(false), _) => fail!("`{}` depends on itself", self.world.program.0.function(function).name()),
            (_, Some(failure)) => return Err(Box::new(failure.clone())),
            _ => object.set(slot + 1, false.into()),
        }
        let outcome = self.call(function, std::slice::from_ref(receiver));
        object.set(slot, outcome.as_ref().ok().cloned().unwrap_or_default());
        object.set(
            slot + 1,
            match &outcome {
                Ok(_) => true.into(),
                Err(failure) if failure.runs_handlers() => Val::failure(Failure::clone(failure)),
                Err(_) => Val::NULL,
            },
        );
        outcome
    }

    pub(super) fn set_field(&mut self, receiver: &Val, name: Symbol, value: &Val) -> Outcome<()> {
        if receiver.as_map().is_some() {
            return library::map_set(self, &[receiver.clone(), self.world.names[name].into(), value.clone()]).map(drop);
        }
        let Some(object) = receiver.as_object().filter(|_| receiver.kind() == Kind::Instance) else {
            let failure =
                format!("cannot assign to the field `{}` of {}", &self.world.names[name], self.describe(receiver));
            let help =
                (receiver.kind() == Kind::Record).then(|| "records are immutable; `with` makes a changed copy".into());
            return Err(Failure::script(failure).help(help));
        };
        self.wake(receiver, object)?;
        let class = self.world.class(object.class());
        let slot = match class.fields.get(&name).copied() {
            Some(FieldDef::Weak(slot)) if matches!(value.kind(), Kind::Weak | Kind::Null) => slot,
            Some(FieldDef::Weak(_)) => {
                let failure =
                    format!("the weak field `{}` cannot hold {}", &self.world.names[name], self.describe(value));
                return Err(Failure::script(failure).help(Some("write `weak` before the value".to_owned())));
            }
            Some(FieldDef::Getter(_) | FieldDef::Once(..)) => {
                fail!("the property `{}` is read-only", &self.world.names[name])
            }
            Some(FieldDef::Stored(_)) | None => {
                let slot = class.stored_slot(name);
                self.remember(object, name, Access::Write, Answer::Slot(slot));
                slot
            }
        };
        self.reserve((slot as usize + 1).saturating_sub(object.slots().len()) * size_of::<Val>())?;
        object.set(slot as usize, value.clone());
        Ok(())
    }

    fn remember(&mut self, object: &Object, name: Symbol, access: Access, answer: Answer) {
        if object.state() == State::Alive {
            self.members.put(object.shape.get(), name, access, answer);
        }
    }

    /// Makes sure that an object can be used: a singleton runs its initialisers first.
    pub fn wake(&mut self, receiver: &Val, object: &Object) -> Outcome<()> {
        match object.state() {
            State::Alive | State::Finalising => Ok(()),
            State::Dead => Err(self.use_after_fini(receiver)),
            State::Pending => {
                object.set_state(State::Alive);
                self.set_up(receiver, object)
            }
        }
    }

    pub fn set_up(&mut self, receiver: &Val, object: &Object) -> Outcome<()> {
        for step in self.world.built(object.class()).setup.clone() {
            match step {
                Setup::Initialise(slot, function) => {
                    object.set(slot as usize, self.call(function, std::slice::from_ref(receiver))?);
                }
                Setup::Force(name) => drop(self.field(receiver, name)?),
            }
        }
        Ok(())
    }

    #[cold]
    pub(super) fn use_after_fini(&self, receiver: &Val) -> Box<Failure> {
        Failure::script(format!("this `{}` is used after its `fini()`", self.world.type_name(receiver)))
    }

    /// Runs a box's own `fini`, finalises the boxes in its fields from last to first, and clears it.
    /// A failure stops none of this, and is fatal afterwards.
    fn finalise(&mut self, root: &Val) -> Outcome<Val> {
        let mut first_outcome = None;
        let mut waiting = vec![(root.clone(), false)];
        while let Some((value, is_done)) = waiting.pop() {
            value.as_file().inspect(|file| drop(file.take()));
            let Some(object) = value.as_object().filter(|_| value.kind() == Kind::Instance) else { continue };
            let class = object.class();
            if is_done {
                (0..self.world.built(class).template.len()).for_each(|slot| object.set(slot, Val::NULL));
                object.set_state(State::Dead);
                continue;
            }
            // A static box belongs to the program, not to a field that holds it.
            let is_shared = self.world.program.0.boxes[class].kind == BoxKind::Static && !value.is_identical(root);
            if is_shared || matches!(object.state(), State::Finalising | State::Dead) {
                continue;
            }
            let outcome = self.wake(&value, object).and_then(|()| {
                object.set_state(State::Finalising);
                let fini = self.world.built(class).function(known::FINI);
                fini.map_or(Ok(Val::NULL), |fini| self.call(fini, std::slice::from_ref(&value)))
            });
            match outcome {
                Err(failure) if !failure.runs_handlers() => return Err(failure),
                Err(failure) if !matches!(first_outcome, Some(Err(_))) => first_outcome = Some(Err(failure)),
                outcome => drop(first_outcome.get_or_insert(outcome)),
            }
            waiting.push((value.clone(), true));
            waiting.extend((0..self.world.built(class).template.len()).map(|slot| (object.get(slot), false)));
        }
        first_outcome.unwrap_or(Ok(Val::NULL)).map_err(|failure| Box::new(Failure { is_fatal: true, ..*failure }))
    }
}
