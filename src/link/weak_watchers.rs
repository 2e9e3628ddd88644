//! Finds the functions during which a weak reference may be looked at.
//!
//! Only those have to keep their variables' values to the end of their scopes. In all others a value may go with
//! its last use, since nothing can tell before the function has returned.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builtins::{Builtin, Effects};
use super::declarations::{FunctionId, MemberKind};
use super::layout::DISPLAY_METHODS;
use super::meaning::{Meaning, Role};
use super::program::{Function, ProgramData};
use crate::base::index_of;
use crate::joinir::{GraphPools, Op, Operand, Terminator};
use crate::syntax::FunctionKind;

/// The methods that run without being named at the place that causes it, as do those for display.
const IMPLICIT_METHODS: [&str; 4] = ["birth", "fini", "get", "set"];

/// Calls are followed by name alone, which takes in every receiver.
#[derive(Default)]
struct CallGraph<'a> {
    callers: FxHashMap<&'a str, Vec<FunctionId>>,
    /// For each method, the names that it is exposed under.
    exposed_as: FxHashMap<&'a str, Vec<&'a str>>,
    /// The functions that are used as values.
    escaped: FxHashSet<FunctionId>,
}

impl<'a> Function<'a> {
    /// The function as a back end has to run it: with its notes as instructions, if the host can tell when a value
    /// dies, or a weak reference may be looked at while it runs. Those go into `buffer`.
    pub(crate) fn with_lifetimes(self, host_sees_deaths: bool, buffer: &'a mut GraphPools<Terminator>) -> Self {
        let program = self.program;
        let watchers = || program.weak_watchers.get_or_init(|| find(program));
        let is_watched = host_sees_deaths || (program.makes_weak && watchers()[index_of(self.id)]);
        if !is_watched {
            return self;
        }
        *buffer = self.graph().with_notes();
        Self { body: Some(buffer), ..self }
    }
}

/// By function. If one that may be called from anywhere is among them, all are.
fn find(program: &ProgramData) -> Vec<bool> {
    let graph = CallGraph::of(program);
    let mut watches = vec![false; program.functions.len()];
    // A host function can call any function back.
    let calls_host = !program.host_names.is_empty() || program.meanings.has_unbound();
    let observers = Builtin::all().filter(|builtin| builtin.signature().effects.contains(Effects::SEES_DEATHS));
    let mut waiting = Vec::from_iter(Builtin::names(observers));
    let mut seen = FxHashSet::default();
    while let Some(name) = waiting.pop() {
        if IMPLICIT_METHODS.contains(&name) || DISPLAY_METHODS.contains(&name) {
            return vec![true; watches.len()];
        }
        if !seen.insert(name) {
            continue;
        }
        waiting.extend(graph.exposed_as.get(name).into_iter().flatten());
        for &caller in graph.callers.get(name).into_iter().flatten() {
            let def = &program.functions[caller];
            let is_unnamed =
                matches!(def.kind, FunctionKind::Lambda | FunctionKind::Initializer | FunctionKind::BirthOnce);
            if is_unnamed || graph.escaped.contains(&caller) || calls_host {
                return vec![true; watches.len()];
            }
            watches[index_of(caller)] = true;
            waiting.push(&program.names[def.name]);
        }
    }
    watches
}

impl<'a> CallGraph<'a> {
    fn of(program: &'a ProgramData) -> Self {
        let mut graph = Self::default();
        for (id, _) in program.functions.iter() {
            graph.add(program.function(id));
        }
        for member in program.boxes.members.values() {
            if let MemberKind::Delegate { field, method } = member.kind {
                // The field may be a property.
                for called in [field, method] {
                    graph.exposed_as.entry(&program.names[called]).or_default().push(&program.names[member.name]);
                }
            }
        }
        graph
    }

    fn add(&mut self, function: Function<'a>) {
        let graph = function.graph();
        let program = function.program;
        for inst in graph.insts {
            let callee = match inst.op {
                Op::CallName(name) => match function.meaning(Role::Callee, name) {
                    Meaning::Function(callee) => Some(&program.names[program.functions[callee].name]),
                    _ => Some(&function.symbols()[name]),
                },
                Op::CallMethod(name) | Op::CallParent(name) | Op::GetField(name) => Some(&function.symbols()[name]),
                _ => None,
            };
            if let Some(callee) = callee {
                self.callers.entry(callee).or_default().push(function.id);
            }
            self.note_escapes(function, graph.operands(inst));
        }
        for block in graph.blocks() {
            self.note_escapes(function, graph.tail_operands(block.tail));
        }
    }

    fn note_escapes(&mut self, function: Function<'a>, operands: &[Operand]) {
        for &operand in operands {
            if let Some(Meaning::Function(escaped)) = function.global(operand) {
                self.escaped.insert(escaped);
            }
        }
    }
}
