//! Finds the registers that always hold a string or always a boolean.
//!
//! Hakorune's LLVM back ends have no types at run time. Unless they are told, they add two strings as numbers and
//! give a phi of booleans the wrong width. The types flow through the whole program, from arguments to parameters and
//! from results to calls.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::formats::mir_json::instruction::{Call, Callee, Const, ConstType, Instruction, NewboxHint, TypeOperation};
use crate::formats::mir_json::schema::{Function, Param, Register};
use crate::link::{Builtin, Kind, Kinds};

/// A register or a function's result.
type NodeId = u32;

/// The nodes of a function's registers, in the order of their numbers.
pub(super) struct Registers(Range<NodeId>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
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

/// The nodes of a direct call's arguments in `Types::arguments`, and where its result goes.
type DirectCall = (Range<usize>, Option<NodeId>);

#[derive(Default)]
struct Signature {
    result: Option<NodeId>,
    params: Vec<NodeId>,
    calls: Vec<DirectCall>,
    /// The name that a method call would use, unless any call may reach it.
    method: Option<String>,
}

#[derive(Default)]
pub(super) struct Types {
    /// By node. `None` until some value reaches it.
    found: Vec<Option<Type>>,
    /// Each rule with the node that it reads.
    rules: Vec<(NodeId, Rule)>,
    /// The nodes whose readers have not seen their type.
    changed: Vec<NodeId>,
    /// The node of register 0 of the function at hand.
    first: NodeId,
    arguments: Vec<NodeId>,
    functions: FxHashMap<String, Signature>,
    /// The methods that are called on some receiver, and the functions that are used as values, each with its result
    /// as a method of a string.
    indirect: FxHashMap<String, Type>,
}

impl Types {
    /// Works the types out, once every function has been added.
    pub fn solve(&mut self) {
        self.connect_calls();
        self.propagate();
    }

    /// The registers of a function that have a known type.
    pub fn of(&self, Registers(nodes): Registers) -> impl Iterator<Item = (Register, Type)> {
        let found = (0..).zip(&self.found[nodes.start as usize..nodes.end as usize]);
        found.filter_map(|(register, found)| Some((register, found.filter(|&found| found != Type::Unknown)?)))
    }

    pub fn add_function(&mut self, function: &Function<Instruction>) -> Registers {
        let result = self.found.len() as NodeId;
        self.found.push(None);
        self.first = result + 1;
        let mut params = Vec::new();
        for &(Param::Register(register) | Param::Object { id: register }) in function.params.iter().flatten() {
            params.push(self.node(register));
        }
        for instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
            self.add_instruction(instruction, result);
        }
        let direct = function.hakoc.as_ref().filter(|extension| !extension.me);
        let signature = self.signature(&function.name);
        signature.method = direct.map(|extension| extension.name.to_string());
        signature.result = Some(result);
        signature.params = params;
        Registers(self.first..self.found.len() as NodeId)
    }

    fn add_instruction(&mut self, instruction: &Instruction, result: NodeId) {
        use Instruction as I;
        let (dst, found) = match *instruction {
            I::Copy { dst, src, hakoc: None } => return self.merge(dst, [src]),
            I::Select { dst, then_val, else_val, .. } => return self.merge(dst, [then_val, else_val]),
            I::Phi { dst, ref incoming } => return self.merge(dst, incoming.iter().map(|&(input, _)| input)),
            I::Binop { dst, ref operation, lhs, rhs, .. } if operation == "+" => {
                let [to, left, right] = [dst, lhs, rhs].map(|register| self.node(register));
                for operand in [left, right] {
                    self.rules.push((operand, Rule::Sum { to, left, right }));
                }
                return;
            }
            I::Ret { value: Some(value) } => {
                let value = self.node(value);
                return self.rules.push((value, Rule::Copy { to: result }));
            }
            I::MirCall { dst, mir_call: Some(ref call), .. } => return self.add_call(call, dst),
            I::Newbox { dst, ref name, hakoc: Some(NewboxHint::Global), .. } => {
                self.add_indirect(name);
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
        let dst = self.node(dst);
        self.widen(dst, found);
    }

    fn add_call(&mut self, call: &Call, dst: Option<Register>) {
        let to = dst.map(|dst| self.node(dst));
        match &call.callee {
            Some(Callee::Global { name }) => {
                let start = self.arguments.len();
                for &argument in &call.args {
                    let argument = self.node(argument);
                    self.arguments.push(argument);
                }
                self.signature(name).calls.push((start..start + call.args.len(), to));
            }
            Some(Callee::Method { name, receiver: Some(receiver), .. }) => {
                let on_string = self.add_indirect(name);
                let receiver = self.node(*receiver);
                self.rules.extend(to.map(|to| (receiver, Rule::Method { to, on_string })));
            }
            _ => {
                if let Some(to) = to {
                    self.widen(to, Type::Unknown);
                }
            }
        }
    }

    fn signature(&mut self, function: &str) -> &mut Signature {
        self.functions.entry(function.to_owned()).or_default()
    }

    /// Gives the result of the string's method of this name.
    fn add_indirect(&mut self, name: &str) -> Type {
        match self.indirect.get(name) {
            Some(&on_string) => on_string,
            None => *self.indirect.entry(name.to_owned()).or_insert(result_on_string(name)),
        }
    }

    fn connect_calls(&mut self) {
        let functions = std::mem::take(&mut self.functions);
        for (name, Signature { result, params, calls, method }) in &functions {
            let is_only_direct = method.as_ref().is_some_and(|method| !self.indirect.contains_key(method));
            if calls.is_empty() || !is_only_direct || self.indirect.contains_key(name) {
                params.iter().for_each(|&param| self.widen(param, Type::Unknown));
            }
            for (arguments, to) in calls {
                for (&argument, &to) in self.arguments[arguments.clone()].iter().zip(params) {
                    self.rules.push((argument, Rule::Copy { to }));
                }
                match (*result, *to) {
                    (Some(result), Some(to)) => self.rules.push((result, Rule::Copy { to })),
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
        // The rules that read a node form a list, in the order in which they were added.
        const END: u32 = u32::MAX;
        let rules = std::mem::take(&mut self.rules);
        let mut first_reader = vec![END; self.found.len()];
        let mut next_reader = vec![END; rules.len()];
        for (index, &(node, _)) in rules.iter().enumerate().rev() {
            next_reader[index] = std::mem::replace(&mut first_reader[node as usize], index as u32);
        }
        while let Some(node) = self.changed.pop() {
            let Some(found) = self.found[node as usize] else { continue };
            let mut reader = first_reader[node as usize];
            while reader != END {
                self.apply(rules[reader as usize].1, found);
                reader = next_reader[reader as usize];
            }
        }
    }

    fn apply(&mut self, rule: Rule, found: Type) {
        match rule {
            Rule::Copy { to } => self.widen(to, found),
            Rule::Method { to, on_string } if found == Type::String => self.widen(to, on_string),
            Rule::Method { to, .. } => self.widen(to, Type::Unknown),
            Rule::Sum { to, left, right } => match [left, right].map(|operand| self.found[operand as usize]) {
                [Some(Type::String), _] | [_, Some(Type::String)] => self.widen(to, Type::String),
                [Some(_), Some(_)] => self.widen(to, Type::Unknown),
                _ => {}
            },
        }
    }

    fn merge(&mut self, dst: Register, sources: impl IntoIterator<Item = Register>) {
        let to = self.node(dst);
        for source in sources {
            let source = self.node(source);
            self.rules.push((source, Rule::Copy { to }));
        }
    }

    /// Notes that a node may hold a value of this type.
    fn widen(&mut self, node: NodeId, with: Type) {
        let found = &mut self.found[node as usize];
        let wider = Some(if found.is_none_or(|found| found == with) { with } else { Type::Unknown });
        if std::mem::replace(found, wider) != wider {
            self.changed.push(node);
        }
    }

    fn node(&mut self, register: Register) -> NodeId {
        let node = self.first + register;
        while self.found.len() <= node as usize {
            self.found.push(None);
        }
        node
    }
}

fn result_on_string(method: &str) -> Type {
    match Builtin::method(Kind::String, method).map(|builtin| builtin.signature().result) {
        Some(kinds) if kinds == Kinds::of(&[Kind::String]) => Type::String,
        Some(kinds) if kinds == Kinds::of(&[Kind::Bool]) => Type::Bool,
        _ => Type::Unknown,
    }
}
