//! Looks through the instructions of the functions of one shard for suspects.

use rustc_hash::FxHashMap;

use super::suspect::{Fault, Name, Receiver, Suspect};
use crate::base::{ConstantKind, Symbol, known};
use crate::joinir::{Graph, Inst, LambdaOffset, Op, Operand, Terminator, ValueId};
use crate::link::builtins::Builtin;
use crate::link::declarations::{BoxId, FunctionId};
use crate::link::kind::Kind;
use crate::link::layout::Method;
use crate::link::meaning::{Meaning, Role, Use};
use crate::link::program::{Function, ME};
use crate::syntax::{BoxKind, FunctionKind};

pub(super) struct Scan<'a> {
    pub function: Function<'a>,
    /// The function's pool of operands.
    pub spilled: &'a [Operand],
    /// The program's symbols for those of the shard that the linker has needed.
    pub translations: &'a [Option<Symbol>],
    pub names: &'a mut [Name],
    pub builtin_methods: &'a mut FxHashMap<(u32, Symbol, Kind), Option<Builtin>>,
    pub created: &'a mut Vec<(ValueId, Receiver)>,
    pub captured: &'a mut FxHashMap<FunctionId, (ValueId, Receiver)>,
    pub suspects: &'a mut Vec<Suspect>,
}

/// Finds the values of instructions, which are asked for in order. Few are, so the blocks are walked only on demand.
#[derive(Default)]
struct Numbering {
    blocks: usize,
    insts: usize,
    params: usize,
}

impl Numbering {
    fn result_of(&mut self, index: usize, graph: &Graph<Terminator>) -> ValueId {
        while self.insts <= index {
            self.insts += graph.blocks[self.blocks].insts as usize;
            self.params += graph.blocks[self.blocks].params as usize;
            self.blocks += 1;
        }
        ValueId((self.params + index) as u32)
    }
}

impl<'a> Scan<'a> {
    #[inline(always)]
    pub fn run(&mut self, insts: &'a [Inst]) {
        self.created.clear();
        if self.function.def.kind == FunctionKind::Lambda {
            self.created.extend(self.captured.remove(&self.function.id));
        }
        let mut numbering = Numbering::default();
        for inst in insts {
            let index = || insts.element_offset(inst).expect("it is one of them");
            let (name, fault) = match inst.op {
                Op::CallMethod(name) => (name, self.method_call(name, inst)),
                Op::CallParent(name) => (name, self.parent_call(name, inst)),
                Op::CallName(name) => (name, self.named_call(Role::Callee, name, inst)),
                Op::CallExtern(name) => (name, self.named_call(Role::Extern, name, inst)),
                Op::New(name) => {
                    (name, self.creation(name, inst, numbering.result_of(index(), &self.function.graph())))
                }
                Op::NewArray | Op::NewMap | Op::NewClosure(_) => {
                    self.literal(inst, numbering.result_of(index(), &self.function.graph()));
                    continue;
                }
                Op::CallValue => (known::EMPTY, self.value_call(inst)),
                Op::GetField(name) => (name, self.field_read(name, inst)),
                Op::SetField(name) => {
                    self.field_write(name, inst, index());
                    continue;
                }
                _ => continue,
            };
            if let Some(fault) = fault {
                self.suspect(index(), name, fault);
            }
        }
    }

    #[cold]
    fn suspect(&mut self, index: usize, name: Symbol, fault: Fault) {
        let pos = self.function.graph().positions[index];
        self.suspects.push(Suspect { function: self.function.id, index, pos, name, fault });
    }

    /// A symbol of the function as one of the program, if any declaration has that name.
    #[inline(always)]
    fn declared(&self, name: Symbol) -> Option<Symbol> {
        self.translations[name.index()].or_else(|| self.function.program.names.get(&self.function.symbols()[name]))
    }

    #[inline(always)]
    fn meaning(&mut self, role: Role, name: Symbol) -> Meaning {
        let (this_use, last) = (Use::new(self.function.def, role, name), &mut self.names[name.index()].last_use);
        match *last {
            Some((last_use, meaning)) if last_use == this_use => meaning,
            _ => last.insert((this_use, self.function.meaning(role, name))).1,
        }
    }

    #[inline(always)]
    fn global(&mut self, operand: Operand) -> Option<Meaning> {
        Some(self.meaning(Role::Value, operand.as_constant()?.as_global()?))
    }

    #[inline(always)]
    fn receiver(&mut self, operand: Operand) -> Option<Receiver> {
        match operand.as_value() {
            Some(ME) if self.function.def.kind != FunctionKind::Lambda => self.function.def.owner.map(Receiver::Me),
            Some(_) if self.created.is_empty() => None,
            Some(value) => {
                let index = self.created.binary_search_by_key(&value, |&(created, _)| created).ok()?;
                Some(self.created[index].1)
            }
            None if operand.as_constant()?.as_string().is_some() => Some(Receiver::Builtin(Kind::String)),
            None => self.constant_receiver(operand),
        }
    }

    #[inline(always)]
    fn constant_receiver(&mut self, operand: Operand) -> Option<Receiver> {
        let kind = match self.global(operand) {
            Some(Meaning::Box(id)) => match self.function.program.boxes[id].kind {
                BoxKind::Instance | BoxKind::Static => return Some(Receiver::Box(id)),
                BoxKind::Table => Kind::Table,
                BoxKind::Brand => Kind::Brand,
                _ => return None,
            },
            Some(Meaning::Constant(kind)) if kind != Kind::Null && !self.is_host_box(kind.name()) => kind,
            Some(_) => return None,
            None => match operand.as_constant()?.kind(self.function.symbols()) {
                ConstantKind::Bool(_) => Kind::Bool,
                ConstantKind::Int(_) => Kind::Int,
                ConstantKind::Float(_) => Kind::Float,
                // A call on a variable that is `null` mostly stands behind a test for that.
                _ => return None,
            },
        };
        Some(Receiver::Builtin(kind))
    }

    #[inline(always)]
    fn method_call(&mut self, name: Symbol, inst: &'a Inst) -> Option<Fault> {
        let operands = inst.operands.get(self.spilled);
        let receiver = self.receiver(operands[0])?;
        self.call_on(receiver, name, operands.len() - 1)
    }

    #[inline(always)]
    fn call_on(&mut self, receiver: Receiver, name: Symbol, given: usize) -> Option<Fault> {
        let call = Some((receiver, given as u32));
        if self.names[name.index()].sound_call == call {
            return None;
        }
        let fault = self.look_up_call(receiver, name, given);
        if fault.is_none() {
            self.names[name.index()].sound_call = call;
        }
        fault
    }

    #[inline(never)]
    fn look_up_call(&mut self, receiver: Receiver, name: Symbol, given: usize) -> Option<Fault> {
        let boxes = &self.function.program.boxes;
        let kind = match receiver {
            Receiver::Builtin(kind) => kind,
            Receiver::Lambda(_) => Kind::Function,
            Receiver::Box(id) | Receiver::Me(id) => {
                if let Some(declared) = self.declared(name) {
                    match boxes.method(id, declared) {
                        Some(Method::Function(method)) => {
                            return self.function_call(method, given).filter(|_| !self.may_be_derived(receiver));
                        }
                        Some(Method::Delegate { .. }) => return None,
                        // Every box can be ended, and a field may hold a function.
                        None if name == known::FINI || boxes.field(id, declared).is_some() => return None,
                        None => {}
                    }
                }
                Kind::Instance
            }
        };
        match self.builtin_method(kind, name) {
            Some(builtin) => builtin_call(builtin, given).filter(|_| !self.may_be_derived(receiver)),
            None => Some(Fault::NoMethod(receiver)),
        }
    }

    /// An override may take other arguments.
    fn may_be_derived(&self, receiver: Receiver) -> bool {
        matches!(receiver, Receiver::Me(id) if self.function.program.boxes[id].children > 0)
    }

    fn builtin_method(&mut self, kind: Kind, name: Symbol) -> Option<Builtin> {
        let text = &self.function.symbols()[name];
        let entry = self.builtin_methods.entry((self.function.def.shard, name, kind));
        *entry.or_insert_with(|| Builtin::method(kind, text))
    }

    fn function_call(&self, callee: FunctionId, given: usize) -> Option<Fault> {
        let wanted = self.function.program.functions[callee].arity as usize;
        (wanted != given && self.has_compiled(callee)).then_some(Fault::FunctionArity(callee, given))
    }

    /// A function with a syntax error has no code, and its parameters are not known.
    #[cold]
    fn has_compiled(&self, function: FunctionId) -> bool {
        !self.function.program.function(function).graph().blocks.is_empty()
    }

    #[inline(never)]
    fn parent_call(&mut self, name: Symbol, inst: &'a Inst) -> Option<Fault> {
        let operands = inst.operands.get(self.spilled);
        let Meaning::Box(parent) = self.global(operands[0])? else { return None };
        let method = self.declared(name).and_then(|name| self.function.program.boxes.function(parent, name))?;
        self.function_call(method, operands.len() - 2)
    }

    #[inline(never)]
    fn named_call(&mut self, role: Role, name: Symbol, inst: &'a Inst) -> Option<Fault> {
        let given = inst.operands.get(self.spilled).len();
        let fault = match self.meaning(role, name) {
            Meaning::Function(callee) => return self.function_call(callee, given),
            Meaning::MethodOf(owner) => return self.call_on(Receiver::Box(owner), name, given),
            Meaning::Builtin(builtin) => builtin_call(builtin, given)?,
            Meaning::Unbound if role == Role::Extern => Fault::NoFunction,
            _ => return None,
        };
        if self.function.program.host_names.has_function(&self.function.symbols()[name]) { None } else { Some(fault) }
    }

    #[inline(never)]
    fn value_call(&mut self, inst: &'a Inst) -> Option<Fault> {
        let operands = inst.operands.get(self.spilled);
        let Receiver::Lambda(callee) = self.receiver(operands[0])? else { return None };
        self.function_call(callee, operands.len() - 1)
    }

    fn is_host_box(&self, name: &str) -> bool {
        self.function.program.host_names.has_box(name)
    }

    #[inline(never)]
    fn literal(&mut self, inst: &'a Inst, result: ValueId) {
        let receiver = match inst.op {
            Op::NewClosure(offset) => self.closure(offset, inst),
            Op::NewArray => Receiver::Builtin(Kind::Array),
            _ => Receiver::Builtin(Kind::Map),
        };
        self.created.push((result, receiver));
    }

    /// Tells a lambda which of its captures is `me`. Of another, a test around the lambda may know better.
    fn closure(&mut self, offset: LambdaOffset, inst: &'a Inst) -> Receiver {
        let lambda = self.function.lambda(offset);
        for (param, &capture) in (1 + lambda.def.arity..).zip(inst.operands.get(self.spilled)) {
            if let Some(me @ Receiver::Me(_)) = self.receiver(capture) {
                self.captured.insert(lambda.id, (ValueId(param), me));
            }
        }
        Receiver::Lambda(lambda.id)
    }

    #[inline(never)]
    fn creation(&mut self, name: Symbol, inst: &'a Inst, result: ValueId) -> Option<Fault> {
        let given = inst.operands.get(self.spilled).len();
        let wanted = match self.meaning(Role::Constructor, name) {
            Meaning::Box(id) => self.creation_of_box(id, result)?,
            _ if self.is_host_box(&self.function.symbols()[name]) => return None,
            Meaning::Builtin(builtin) => {
                let kind = builtin.signature().result.only().filter(|&kind| kind != Kind::Null);
                self.created.extend(kind.map(|kind| (result, Receiver::Builtin(kind))));
                return builtin_call(builtin, given);
            }
            Meaning::Constant(kind) => {
                self.created.push((result, Receiver::Builtin(kind)));
                0
            }
            // An unknown variant is an error already.
            _ => return (!self.function.symbols()[name].contains("::")).then_some(Fault::NoBox),
        };
        (wanted != given).then_some(Fault::ConstructorArity { wanted, given })
    }

    /// Gives the number of arguments that it takes, unless that is unknown or has been checked.
    fn creation_of_box(&mut self, id: BoxId, result: ValueId) -> Option<usize> {
        let program = self.function.program;
        match program.boxes[id].kind {
            BoxKind::Record => Some(program.boxes[id].members.len()),
            BoxKind::Instance | BoxKind::Static => {
                self.created.push((result, Receiver::Box(id)));
                let Some(birth) = program.boxes.function(id, known::BIRTH) else { return Some(0) };
                self.has_compiled(birth).then(|| program.functions[birth].arity as usize)
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn field_write(&mut self, name: Symbol, inst: &'a Inst, index: usize) {
        if let Some(Receiver::Box(id) | Receiver::Me(id)) = self.receiver(inst.operands.get(self.spilled)[0])
            && self.has_field(id, name)
        {
            return;
        }
        // `me.count += 1` needs a value to start from.
        let function = self.function;
        let is_its_read =
            |read: &Suspect| read.function == function.id && read.pos == function.graph().positions[index];
        if !self.suspects.last().is_some_and(is_its_read) {
            self.names[name.index()].is_written_from_outside = true;
        }
    }

    #[inline(always)]
    fn has_field(&mut self, id: BoxId, name: Symbol) -> bool {
        if self.names[name.index()].field_of == Some(id) {
            return true;
        }
        let has_it = self.declared(name).is_some_and(|name| self.function.program.boxes.field(id, name).is_some());
        self.names[name.index()].field_of = has_it.then_some(id);
        has_it
    }

    fn field_read(&mut self, name: Symbol, inst: &'a Inst) -> Option<Fault> {
        let receiver = self.receiver(inst.operands.first())?;
        let (Receiver::Box(id) | Receiver::Me(id)) = receiver else { return None };
        (!self.has_field(id, name)).then_some(Fault::NoField(receiver))
    }
}

fn builtin_call(builtin: Builtin, given: usize) -> Option<Fault> {
    (!builtin.signature().arity.contains(&given)).then_some(Fault::BuiltinArity(builtin, given))
}
