//! Decodes calls, and the making of boxes and closures.

use super::code::{Action, MethodCall};
use super::declare::{Module, function_key};
use super::decode::Decoder;
use crate::base::{Constant, Interner, index_of};
use crate::formats::arity::split_arity;
use crate::formats::mir_json::instruction::{ANY_BOX, Call, CallHint, Callee, NewboxHint};
use crate::formats::mir_json::schema::Register;
use crate::joinir::{LambdaOffset, Op};
use crate::syntax::FunctionKind;

impl Decoder<'_, '_> {
    pub fn call(&mut self, dst: Option<Register>, call: Call<'_>, hint: Option<CallHint>) -> Result<(), String> {
        let args = &call.args[..];
        match call.callee {
            Some(Callee::Global { name }) => self.call_global(dst, &name, args)?,
            Some(Callee::Extern { name }) => self.call_extern(dst, &name, args),
            Some(Callee::Method { name, box_name, receiver }) => match (receiver, box_name) {
                (Some(receiver), box_name) => self.method(dst, box_name.as_deref(), &name, receiver, args, hint),
                (None, Some(owner)) => self.call_global(dst, &format!("{owner}.{name}"), args)?,
                (None, None) => return Err("missing field `receiver`".to_owned()),
            },
            Some(Callee::Value { value }) => self.op(dst, Op::CallValue, &[&[value], args].concat()),
            Some(Callee::Constructor { name }) => self.newbox(dst, &name, args, None),
            Some(Callee::Closure {}) => self.named(dst, Op::CallName, "<closure whose body is not in the file>", &[]),
            Some(Callee::Parent { .. }) if args.is_empty() => return Err("the call lacks `me`".to_owned()),
            Some(Callee::Parent { box_name, name }) => {
                let op = Op::CallParent(self.symbols.intern(&name));
                self.on_global(dst, op, &box_name, args);
            }
            None => {
                let inputs = self.inputs(&[&[call.func.ok_or("missing field `callee`")?], args].concat());
                self.step(dst, Action::CallRegister, inputs);
            }
        }
        Ok(())
    }

    fn call_global(&mut self, dst: Option<Register>, name: &str, args: &[Register]) -> Result<(), String> {
        let (op, receiver) = self.module.global_call(name, args.len(), self.symbols)?;
        let inputs = receiver.map(Into::into).into_iter().chain(self.inputs(args)).collect();
        self.step(dst, Action::Op(op), inputs);
        Ok(())
    }

    pub fn call_extern(&mut self, dst: Option<Register>, name: &str, args: &[Register]) {
        if !self.module.is_foreign {
            return self.named(dst, Op::CallExtern, name, args);
        }
        match split_arity(name).0 {
            // What Hakorune's optimiser makes of `text.substring(from, to).length()`.
            "nyash.string.substring_len_hii" if !args.is_empty() => {
                let [substring, length] = ["substring", "length"].map(|name| Op::CallMethod(self.symbols.intern(name)));
                let inputs = self.inputs(args);
                let part = self.temporary(Action::Op(substring), inputs);
                self.step(dst, Action::Op(length), vec![part]);
            }
            name => self.named(dst, Op::CallExtern, &library_name(name), args),
        }
    }

    pub fn method(
        &mut self,
        dst: Option<Register>,
        box_name: Option<&str>,
        name: &str,
        receiver: Register,
        args: &[Register],
        hint: Option<CallHint>,
    ) {
        let is_builtin = match box_name {
            Some(box_name) => box_name != ANY_BOX && !self.module.boxes.contains_key(box_name),
            None => self.module.is_foreign && !self.module.methods.contains(&(name, args.len())),
        };
        let name = self.symbols.intern(name);
        let inputs = self.inputs(&[&[receiver], args].concat());
        self.step(dst, Action::Method(MethodCall { name, hint, is_builtin }), inputs);
    }

    pub fn newbox(&mut self, dst: Option<Register>, name: &str, args: &[Register], hint: Option<NewboxHint>) {
        match (hint, self.module.boxes.contains_key(name)) {
            (Some(NewboxHint::Global), false) if self.module.functions.contains_key(name) => {
                self.on_global(dst, Op::Copy, &function_key(name), &[]);
            }
            (Some(NewboxHint::Global), _) => self.on_global(dst, Op::Copy, name, &[]),
            // The arguments are there again in the call of `birth`.
            (None, true) => self.named(dst, Op::Allocate, name, &[]),
            (Some(NewboxHint::New), _) | (None, false) => self.named(dst, Op::New, name, args),
        }
    }

    pub fn closure(&mut self, dst: Register, name: &str, captures: &[Register]) -> Result<(), String> {
        let (lambda, signature) = self.module.function(name)?;
        let offset = index_of(lambda).saturating_sub(index_of(self.function));
        if signature.kind != FunctionKind::Lambda || offset == 0 {
            return Err(format!("`{name}` is no lambda that comes after this function"));
        }
        if captures.len() != signature.captures as usize {
            return Err(format!("`{name}` takes {} captures, not {}", signature.captures, captures.len()));
        }
        self.op(dst, Op::NewClosure(LambdaOffset(offset as u32)), captures);
        Ok(())
    }
}

impl Module<'_> {
    /// The operation for a call by name, and the global that it takes before the arguments.
    /// A name that means nothing fails when the call runs, as it does in source.
    pub fn global_call(
        &self,
        name: &str,
        arguments: usize,
        symbols: &mut Interner,
    ) -> Result<(Op, Option<Constant>), String> {
        let found = self.functions.get_key_value(name).or_else(|| {
            // Hakorune may leave out the arity, and within `Main.main` it takes `me` for a box `main`.
            let path = split_arity(name).0;
            let path = path.strip_prefix("main.").map_or(path.to_owned(), |method| format!("Main.{method}"));
            let names = [format!("{path}/{arguments}"), path];
            names.iter().filter(|_| self.is_foreign).find_map(|name| self.functions.get_key_value(&**name))
        });
        let Some((&name, &(_, signature))) = found else {
            let name = library_name(split_arity(name).0);
            let op = if name.contains('.') { Op::CallExtern } else { Op::CallName };
            return Ok((op(symbols.intern(&name)), None));
        };
        self.callable(name)?;
        let Some(owner) = &signature.owner else {
            return Ok((Op::CallName(symbols.intern(&function_key(name))), None));
        };
        let op = match signature.me {
            true if arguments == 0 => return Err(format!("the call of `{name}` lacks `me`")),
            true => Op::CallParent,
            false => Op::CallMethod,
        };
        Ok((op(symbols.intern(&signature.name)), Some(Constant::global(symbols.intern(owner)))))
    }
}

/// The name of a built-in function, for those that Hakorune's MIR calls by another.
fn library_name(name: &str) -> String {
    match name.strip_prefix("nyash.console.") {
        Some(method) => format!("env.console.{method}"),
        None => name.strip_prefix("nyash.builtin.").unwrap_or(name).to_owned(),
    }
}
