//! The life of a box, from its initialisers to `fini`.
//!
//! Each step that runs the program's code may be cut short by a failure, a limit or a panic of the host's. A guard
//! then leaves the box in a state that is not half done.

use std::slice;

use super::class::Setup;
use super::context::Context;
use super::failure::{Failure, Outcome, fail};
use super::heap::{FileState, HeapVec, Val};
use super::members::Resolved;
use super::objects::State;
use crate::base::{Symbol, known};
use crate::link::{BoxId, Entry, FunctionId, Kind, MemberKind};
use crate::syntax::{BoxKind, FunctionKind};

/// Runs an action when it is dropped, unless the work that it guards has been done.
struct Undo<F: FnMut()>(Option<F>);

impl<F: FnMut()> Undo<F> {
    fn cancel(mut self) {
        self.0 = None;
    }
}

impl<F: FnMut()> Drop for Undo<F> {
    fn drop(&mut self) {
        if let Some(undo) = &mut self.0 {
            undo();
        }
    }
}

impl Context<'_> {
    /// Runs the initialisers of the static boxes that have yet to do so, in the order of their declaration.
    pub fn start_static_boxes(self) -> Outcome<()> {
        let program = self.program();
        let runs_first = |kind| match kind {
            MemberKind::Function(function) => {
                matches!(program.functions[function].kind, FunctionKind::Initializer | FunctionKind::BirthOnce)
            }
            _ => false,
        };
        for (id, def) in program.boxes.defs.iter().filter(|(_, def)| def.kind == BoxKind::Static) {
            if def.parent.is_some() || program.boxes.members_of(id).iter().any(|member| runs_first(member.kind)) {
                let singleton = self.singleton(id)?;
                if singleton.as_object().is_some_and(|object| object.state() == State::Pending) {
                    self.wake(&singleton)?;
                }
            }
        }
        Ok(())
    }

    /// Runs a program from its entry, which gets the arguments if it has a parameter.
    pub fn run_entry(self, entry: Entry) -> Outcome<Val> {
        let program = self.program();
        let owner = match entry {
            Entry::Function(function) => program.functions[function].owner,
            Entry::Main(id) => Some(id),
        };
        let mut receiver = [owner.map_or(Ok(Val::NULL), |owner| self.entry_receiver(owner))?];
        let resolved = match entry {
            Entry::Function(function) => Resolved::Function(function),
            Entry::Main(_) => self.resolve_call(known::MAIN, &mut receiver)?,
        };
        let mut args = Vec::from(receiver);
        if matches!(resolved, Resolved::Function(main) if program.functions[main].arity > 0) {
            args.push(self.program_arguments()?);
        }
        self.finish(resolved, &args)
    }

    /// The `me` of a method that a run starts from. A plain box is created for the run, as `new` would.
    pub fn entry_receiver(self, owner: BoxId) -> Outcome<Val> {
        let boxes = &self.program().boxes;
        let receiver = self.singleton(owner)?;
        if let Some(birth) = boxes.function(owner, known::BIRTH).filter(|_| boxes[owner].kind == BoxKind::Instance) {
            self.wake(&receiver)?;
            self.engine.call(birth, slice::from_ref(&receiver))?;
        }
        Ok(receiver)
    }

    /// Makes sure that an object can be used: a singleton runs its initialisers first. If those fail, it is as it
    /// was before, and its next use starts them afresh.
    pub fn wake(self, receiver: &Val) -> Outcome<()> {
        let Some(object) = receiver.as_object() else { return Ok(()) };
        match object.state() {
            State::Alive | State::Finalising => return Ok(()),
            State::Dead => return Err(self.use_after_fini(receiver)),
            State::Pending => object.set_state(State::Alive),
        }
        let class = self.class(object.class())?;
        let undo = Undo(Some(|| {
            self.heap.clear_slots(receiver);
            for (index, slot) in object.slots().iter().enumerate() {
                slot.set(class.first_value(index));
            }
            object.set_state(State::Pending);
            self.engine.recheck_static_box(object.class());
        }));
        self.set_up(receiver)?;
        undo.cancel();
        Ok(())
    }

    /// Runs what comes before `birth`.
    pub fn set_up(self, receiver: &Val) -> Outcome<()> {
        let Some(object) = receiver.as_object() else { return Ok(()) };
        for &step in self.class(object.class())?.setup.iter() {
            match step {
                Setup::Initialise { name, slot, rule, function } => {
                    let value = self.engine.call(function, slice::from_ref(receiver))?;
                    self.admit(rule, name, &value)?;
                    self.heap.set_slot(receiver, slot, value)?;
                }
                Setup::Force(name) => self.force(receiver, name)?,
            }
        }
        Ok(())
    }

    fn force(self, receiver: &Val, name: Symbol) -> Outcome<()> {
        self.get_field(receiver, name).map(drop)
    }

    /// The value of a `once` property. One that has failed fails again, unless a limit was the cause.
    pub(super) fn once(self, receiver: &Val, slot: u32, function: FunctionId) -> Outcome<Val> {
        let slots = receiver.as_object().and_then(|object| object.slots().get(slot as usize..)?.first_chunk());
        let Some([value, state]) = slots else { fail!("{} has no such property", self.describe(receiver)) };
        match (state.get().as_bool(), state.get().as_failure()) {
            (Some(true), _) => return Ok(value.get()),
            (Some(false), _) => fail!("`{}` depends on itself", self.program().function(function).name()),
            (_, Some(failure)) => return Err(Box::new(failure.clone())),
            _ => state.set(false.into()),
        }
        let undo = Undo(Some(|| state.set(Val::NULL)));
        let outcome = self.engine.call(function, slice::from_ref(receiver));
        match &outcome {
            Ok(result) => {
                value.set(result.clone());
                state.set(true.into());
            }
            Err(failure) if failure.runs_handlers() => state.set(self.heap.failure(Failure::clone(failure))?),
            Err(_) => return outcome,
        }
        undo.cancel();
        outcome
    }

    #[cold]
    pub fn use_after_fini(self, receiver: &Val) -> Box<Failure> {
        Failure::script(format!("this `{}` is used after its `fini()`", self.type_name(receiver)))
    }

    /// Runs a box's own `fini`, finalises the boxes in its fields from last to first, and clears it.
    /// A failure stops none of this, and is fatal afterwards.
    pub(super) fn finalise(self, root: &Val) -> Outcome<Val> {
        let mut work = Finalisation { cx: self, waiting: HeapVec::new(&self.heap) };
        let mut result = None;
        let mut first_failure = Val::NULL;
        let mut count = 0;
        work.waiting.push(Task::Begin(root.clone()))?;
        while let Some(task) = work.waiting.pop() {
            if let Err(stop) = self.meter.tally(&mut count) {
                work.abandon(&task);
                return Err(stop.into());
            }
            let value = match task {
                Task::Begin(value) => value,
                Task::End(value) => {
                    self.end(&value);
                    continue;
                }
            };
            if let Some(file) = value.as_file() {
                file.replace(FileState::Dead);
            }
            let class = self.due_for_fini(&value, root);
            let outcome = match (class, value.as_host()) {
                (Some(class), _) => work.begin(&value, class),
                (None, Some(cell)) => self.end_host_box(&value, cell),
                (None, None) => continue,
            };
            match outcome {
                Ok(given) => result = result.or(Some(given)),
                Err(failure) if !failure.runs_handlers() => return Err(failure),
                Err(failure) if first_failure.is_null() => first_failure = self.heap.failure(*failure)?,
                Err(_) => {}
            }
            let Some(class) = class else { continue };
            for slot in 0..self.slot_count(class)? {
                work.waiting.push(Task::Begin(self.heap.slot(&value, slot)))?;
            }
        }
        match first_failure.as_failure() {
            Some(failure) => Err(Box::new(Failure { is_fatal: true, ..failure.clone() })),
            None => Ok(result.unwrap_or_default()),
        }
    }

    fn due_for_fini(self, value: &Val, root: &Val) -> Option<BoxId> {
        let object = value.as_object().filter(|_| value.is(Kind::Instance))?;
        // A static box belongs to the program, not to a field that holds it.
        let is_shared = self.program().boxes[object.class()].kind == BoxKind::Static && !value.is_identical(root);
        (!is_shared && matches!(object.state(), State::Alive | State::Pending)).then(|| object.class())
    }

    fn end(self, value: &Val) {
        let Some(object) = value.as_object() else { return };
        self.heap.clear_slots(value);
        object.set_state(State::Dead);
        if self.program().boxes[object.class()].kind == BoxKind::Static {
            self.engine.recheck_static_box(object.class());
        }
    }
}

enum Task {
    Begin(Val),
    /// Its `fini` has started, so it ends even if the rest of the work is abandoned.
    End(Val),
}

struct Finalisation<'a> {
    cx: Context<'a>,
    waiting: HeapVec<Task>,
}

impl Finalisation<'_> {
    fn begin(&mut self, value: &Val, class: BoxId) -> Outcome<Val> {
        self.waiting.push(Task::End(value.clone()))?;
        self.cx.wake(value)?;
        if let Some(object) = value.as_object() {
            object.set_state(State::Finalising);
        }
        let fini = self.cx.program().boxes.function(class, known::FINI);
        fini.map_or(Ok(Val::NULL), |fini| self.cx.engine.call(fini, slice::from_ref(value)))
    }

    fn abandon(&self, task: &Task) {
        if let Task::End(value) = task {
            self.cx.end(value);
        }
    }
}

impl Drop for Finalisation<'_> {
    fn drop(&mut self) {
        self.waiting.iter().for_each(|task| self.abandon(task));
    }
}
