//! Finds the registers that always hold a string or always a boolean.
//!
//! Hakorune's LLVM back ends have no types at run time. Unless they are told, they add two strings as numbers and
//! give a phi of booleans the wrong width. The types flow through the whole program, from arguments to parameters and
//! from results to calls.

use std::collections::BTreeMap;

use la_arena::{Arena, Idx};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::formats::mir_json::instruction::{Call, Callee, Const, ConstType, Instruction, NewboxHint, TypeOperation};
use crate::formats::mir_json::schema::{Function, Param, Register};
use crate::link::{Builtin, Kind, Kinds};

/// A register or a function's result.
type NodeId = Idx<Node>;

#[derive(Default)]
struct Node {
    /// `None` until some value reaches it.
    found: Option<Type>,
    /// The rules that read it.
    readers: Vec<Rule>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    String,
    Bool,
    Unknown,
}

/// How a value reaches `to`.
#[derive(Clone, Copy)]
enum Rule {
    Copy {
        to: NodeId,
    },
    Sum {
        to: NodeId,
        left: NodeId,
        right: NodeId,
    },
    /// A call of a method that has this result on a string.
    Method {
        to: NodeId,
        on_string: Type,
    },
}

#[derive(Default)]
struct Signature {
    result: Option<NodeId>,
    params: Vec<NodeId>,
    /// The arguments of each direct call, and where its result goes.
    calls: Vec<(Vec<NodeId>, Option<NodeId>)>,
    /// The name that a method call would use, unless any call may reach it.
    method: Option<String>,
    registers: FxHashMap<Register, NodeId>,
}

#[derive(Default)]
pub(super) struct Types {
    nodes: Arena<Node>,
    /// The nodes whose readers have not seen their type.
    changed: Vec<NodeId>,
    functions: FxHashMap<String, Signature>,
    /// The methods that are called on some receiver, and the functions that are used as values.
    indirect: FxHashSet<String>,
}

impl Types {
    /// Works the types out, once every function has been added.
    pub fn solve(&mut self) {
        self.connect_calls();
        self.propagate();
    }

    /// The `value_types` of a function.
    pub fn of(&self, function: &str) -> BTreeMap<Register, ConstType<'static>> {
        let spelling = |(&register, &node): (_, &NodeId)| match self.nodes[node].found? {
            Type::String => Some((register, ConstType::string())),
            Type::Bool => Some((register, ConstType::Named("i1".into()))),
            Type::Unknown => None,
        };
        self.functions[function].registers.iter().filter_map(spelling).collect()
    }

    pub fn add_function(&mut self, function: &Function<Instruction>) {
        let (result, mut registers) = (self.nodes.alloc(Node::default()), FxHashMap::default());
        let mut params = Vec::new();
        for &(Param::Register(register) | Param::Object { id: register }) in function.params.iter().flatten() {
            params.push(self.node(&mut registers, register));
        }
        for instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
            self.add_instruction(instruction, result, &mut registers);
        }
        let direct = function.hakoc.as_ref().filter(|extension| !extension.me);
        let signature = self.functions.entry(function.name.to_string()).or_default();
        signature.method = direct.map(|extension| extension.name.to_string());
        (signature.result, signature.params, signature.registers) = (Some(result), params, registers);
    }

    fn add_instruction(&mut self, instruction: &Instruction, result: NodeId, own: &mut FxHashMap<Register, NodeId>) {
        use Instruction as I;
        let (dst, found) = match *instruction {
            I::Copy { dst, src, hakoc: None } => return self.merge(own, dst, [src]),
            I::Select { dst, then_val, else_val, .. } => return self.merge(own, dst, [then_val, else_val]),
            I::Phi { dst, ref incoming } => return self.merge(own, dst, incoming.iter().map(|&(input, _)| input)),
            I::Binop { dst, ref operation, lhs, rhs, .. } if operation == "+" => {
                let [to, left, right] = [dst, lhs, rhs].map(|register| self.node(own, register));
                for operand in [left, right] {
                    self.nodes[operand].readers.push(Rule::Sum { to, left, right });
                }
                return;
            }
            I::Ret { value: Some(value) } => {
                let value = self.node(own, value);
                return self.nodes[value].readers.push(Rule::Copy { to: result });
            }
            I::MirCall { dst, mir_call: Some(ref call), .. } => return self.add_call(call, dst, own),
            I::Newbox { dst, ref name, hakoc: Some(NewboxHint::Global), .. } => {
                self.indirect.insert(name.to_string());
                (dst, Type::Unknown)
            }
            I::Const { dst, value: Const::Typed { kind: ConstType::Handle { .. }, .. }, .. } => (dst, Type::String),
            I::Compare { dst, .. } | I::Typeop { dst, operation: TypeOperation::Check, .. } => (dst, Type::Bool),
            I::Const { dst, .. }
            | I::Copy { dst, .. }
            | I::Binop { dst, .. }
            | I::Typeop { dst, .. }
            | I::Newbox { dst, .. }
            | I::WeakNew { dst, .. }
            | I::ClosureNew { dst, .. }
            | I::RecordNew { dst, .. }
            | I::RecordWith { dst, .. }
            | I::Payload { dst, .. }
            | I::VariantTag { dst, .. } => (dst, Type::Unknown),
            // Nothing else that hakoc writes has a result.
            _ => return,
        };
        let dst = self.node(own, dst);
        self.widen(dst, found);
    }

    fn add_call(&mut self, call: &Call, dst: Option<Register>, own: &mut FxHashMap<Register, NodeId>) {
        let to = dst.map(|dst| self.node(own, dst));
        match &call.callee {
            Some(Callee::Global { name }) => {
                let arguments = call.args.iter().map(|&argument| self.node(own, argument)).collect();
                self.functions.entry(name.to_string()).or_default().calls.push((arguments, to));
            }
            Some(Callee::Method { name, receiver: Some(receiver), .. }) => {
                self.indirect.insert(name.to_string());
                let receiver = self.node(own, *receiver);
                self.nodes[receiver]
                    .readers
                    .extend(to.map(|to| Rule::Method { to, on_string: result_on_string(name) }));
            }
            _ => to.into_iter().for_each(|to| self.widen(to, Type::Unknown)),
        }
    }

    fn connect_calls(&mut self) {
        let functions = std::mem::take(&mut self.functions);
        for (name, Signature { result, params, calls, method, .. }) in &functions {
            let is_only_direct = method.as_ref().is_some_and(|method| !self.indirect.contains(method));
            if calls.is_empty() || !is_only_direct || self.indirect.contains(name) {
                params.iter().for_each(|&param| self.widen(param, Type::Unknown));
            }
            for (arguments, to) in calls {
                for (&argument, &to) in arguments.iter().zip(params) {
                    self.nodes[argument].readers.push(Rule::Copy { to });
                }
                match (*result, *to) {
                    (Some(result), Some(to)) => self.nodes[result].readers.push(Rule::Copy { to }),
                    // A built-in.
                    (None, Some(to)) => self.widen(to, Type::Unknown),
                    (_, None) => {}
                }
            }
        }
        self.functions = functions;
    }

    /// A node changes twice at most, so this is linear.
    fn propagate(&mut self) {
        while let Some(node) = self.changed.pop() {
            let Some(found) = self.nodes[node].found else { continue };
            for rule in self.nodes[node].readers.clone() {
                match rule {
                    Rule::Copy { to } => self.widen(to, found),
                    Rule::Method { to, on_string } if found == Type::String => self.widen(to, on_string),
                    Rule::Method { to, .. } => self.widen(to, Type::Unknown),
                    Rule::Sum { to, left, right } => match [self.nodes[left].found, self.nodes[right].found] {
                        [Some(Type::String), _] | [_, Some(Type::String)] => self.widen(to, Type::String),
                        [Some(_), Some(_)] => self.widen(to, Type::Unknown),
                        _ => {}
                    },
                }
            }
        }
    }

    fn merge(
        &mut self,
        own: &mut FxHashMap<Register, NodeId>,
        dst: Register,
        sources: impl IntoIterator<Item = Register>,
    ) {
        let to = self.node(own, dst);
        for source in sources {
            let source = self.node(own, source);
            self.nodes[source].readers.push(Rule::Copy { to });
        }
    }

    /// Notes that a node may hold a value of this type.
    fn widen(&mut self, node: NodeId, with: Type) {
        let found = &mut self.nodes[node].found;
        let wider = Some(if found.is_none_or(|found| found == with) { with } else { Type::Unknown });
        if std::mem::replace(found, wider) != wider {
            self.changed.push(node);
        }
    }

    fn node(&mut self, own: &mut FxHashMap<Register, NodeId>, register: Register) -> NodeId {
        *own.entry(register).or_insert_with(|| self.nodes.alloc(Node::default()))
    }
}

fn result_on_string(method: &str) -> Type {
    let builtin = Builtin::methods(Kind::String).find(|builtin| builtin.is_named(method));
    match builtin.map(|builtin| builtin.signature().result) {
        Some(kinds) if kinds == Kinds::of(&[Kind::String]) => Type::String,
        Some(kinds) if kinds == Kinds::of(&[Kind::Bool]) => Type::Bool,
        _ => Type::Unknown,
    }
}
