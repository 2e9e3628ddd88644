//! Entering and leaving a function, and calls of other code and of the runtime.

use std::mem::offset_of;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_codegen::isa::CallConv;

use super::held::{Held, fixed_head};
use super::{Lowering, detour};
use crate::native::helpers::{self, Attempt};
use crate::native::machine::Entry;
use crate::native::record::{BYTES_PER_CALL, CompiledCall, Record};
use crate::optimize::ir::{Helper, Inst, Op, SiteId, Type, Value};
use crate::runtime::layout::VALUE_BYTES;

pub(super) const ARGS: usize = offset_of!(Record, args);

/// Whether a call is expected to be made. One that is not takes the detour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Often {
    Yes,
    No,
}

impl Lowering<'_> {
    pub(super) fn begin(&mut self, makes_calls: bool) {
        let entry = self.block(self.graph.entry());
        self.builder.append_block_params_for_function_params(entry);
        self.builder.switch_to_block(entry);
        let caller = self.builder.block_params(entry)[0];
        self.caller = Some(caller).filter(|_| !makes_calls);
        if makes_calls {
            let record = self.record();
            let unknown = self.word(0);
            self.store(caller, record, offset_of!(Record, parent));
            self.store(unknown, record, offset_of!(Record, depth));
        }
    }

    pub(super) fn record(&mut self) -> ir::Value {
        self.builder.ins().stack_addr(I64, self.record, 0)
    }

    pub(super) fn caller(&mut self) -> ir::Value {
        self.caller.unwrap_or_else(|| {
            let record = self.record();
            self.load(record, offset_of!(Record, parent))
        })
    }

    pub(super) fn give_back(&mut self, result: Value) {
        self.sample_before_return();
        let caller = self.caller();
        let head = self.head(result);
        let body = self.storable_body(result);
        self.store(body, caller, offset_of!(Record, result));
        self.builder.ins().return_(&[head]);
    }

    pub(super) fn on_record(&mut self, value: Value) -> Held {
        let Inst { op, ref args, ty, .. } = self.graph[value];
        let head = match op {
            Op::Argument(index) => {
                let caller = self.builder.block_params(self.block(self.graph.entry()))[0];
                return self.read(ty, caller, ARGS + index as usize * VALUE_BYTES);
            }
            Op::Arity => return Held::body(self.entry_field(args[0], offset_of!(Entry, params))),
            Op::Helper(Helper::Builtin(builtin)) if self.has_dense_path(builtin, args) => {
                return self.on_dense(builtin, value, |lowering| lowering.help(Helper::Builtin(builtin), value));
            }
            Op::Helper(helper) => return self.help(helper, value),
            Op::Call(site) => {
                let code = self.entry_field(args[0], offset_of!(Entry, code));
                let function = self.body(args[0]);
                self.call_at(site, code, function, &args[1..], value)
            }
            Op::Perform(site) => {
                let code = self.address(helpers::perform as *const ());
                self.call_at(site, code, code, args, value)
            }
            _ => unreachable!("{op:?} has nothing to do with records"),
        };
        self.result(ty, Some(head))
    }

    fn help(&mut self, helper: Helper, inst: Value) -> Held {
        let Inst { ref args, ty, .. } = self.graph[inst];
        let (code, number) = helpers::attempt_for(helper, args.len());
        self.pass(args);
        let head = self.attempt(code, number, inst, Often::Yes);
        self.result(ty, Some(head))
    }

    fn entry_field(&mut self, function: Value, field: usize) -> ir::Value {
        if let Some(function) = self.graph.as_int(function) {
            let entry = self.word(self.addresses.entries + function as usize * size_of::<Entry>());
            return self.load(entry, field);
        }
        let entries = self.word(self.addresses.entries);
        let function = self.body(function);
        let offset = self.builder.ins().ishl_imm_u(function, i64::from(size_of::<Entry>().ilog2()));
        let entry = self.builder.ins().iadd(entries, offset);
        self.load(entry, field)
    }

    /// Makes a call that shows in the call stack, and gives the head of its result.
    fn call_at(&mut self, site: SiteId, code: ir::Value, number: ir::Value, args: &[Value], inst: Value) -> ir::Value {
        let site = &self.graph.sites[site];
        self.record_bytes = self.record_bytes.max(site.calls.len() * BYTES_PER_CALL);
        let calls = site.calls.clone();
        let operation = site.operation.clone();
        let site = Box::new(CompiledCall { machine: self.addresses.machine, calls, operation, args: args.len() });
        let address = self.word(std::ptr::from_ref(&*site).expose_provenance());
        let record = self.record();
        self.attachments.sites.push(site);
        self.store(address, record, offset_of!(Record, site));
        self.pass(args);
        let head = self.call(code, &[record, number]);
        self.guard(head, inst);
        head
    }

    /// Puts operands into the record.
    pub(super) fn pass(&mut self, args: &[Value]) {
        self.record_bytes = self.record_bytes.max(ARGS + args.len() * VALUE_BYTES);
        let record = self.record();
        for (index, &arg) in args.iter().enumerate() {
            self.write(arg, record, ARGS + index * VALUE_BYTES);
        }
    }

    /// Calls a helper on what has been passed, and exits as `inst` does if that declines.
    pub(super) fn attempt(&mut self, helper: Attempt, number: u64, inst: Value, often: Often) -> ir::Value {
        let number = self.word(number);
        let head = self.call_helper(helper, number, often);
        self.guard(head, inst);
        head
    }

    pub(super) fn call_helper(&mut self, helper: Attempt, number: ir::Value, often: Often) -> ir::Value {
        let args = [self.word(self.addresses.machine), self.record(), number, self.address(helper as *const ())];
        if often == Often::Yes {
            return self.call(args[3], &args[..3]);
        }
        let detour = self.word(self.addresses.detour);
        let detour = self.load(detour, 0);
        let signature = self.signature(CallConv::PreserveAll, args.len());
        self.builder.ins().call_indirect(signature, detour, &args);
        let record = self.record();
        self.load(record, offset_of!(Record, returned))
    }

    /// The result of the last call. Its head is needed unless the type fixes that.
    pub(super) fn result(&mut self, ty: Type, head: Option<ir::Value>) -> Held {
        let record = self.record();
        Held {
            head: head.filter(|_| fixed_head(ty).is_none()),
            body: self.read_body(ty, record, offset_of!(Record, result)),
        }
    }

    pub(super) fn address(&mut self, code: *const ()) -> ir::Value {
        self.word(code.expose_provenance())
    }

    pub(super) fn call(&mut self, code: ir::Value, args: &[ir::Value]) -> ir::Value {
        let signature = self.signature(self.builder.func.signature.call_conv, args.len());
        let call = self.builder.ins().call_indirect(signature, code, args);
        self.builder.inst_results(call)[0]
    }

    fn signature(&mut self, convention: CallConv, params: usize) -> ir::SigRef {
        let known = self.signatures.entry((convention, params));
        *known.or_insert_with(|| self.builder.import_signature(detour::signature(convention, params)))
    }
}
