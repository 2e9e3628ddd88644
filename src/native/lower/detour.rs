//! The *detour*: a function that calls a helper and keeps every register, so that a call which is seldom made costs
//! the code around it nothing.

use std::mem::offset_of;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, Signature};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use crate::native::record::Record;

/// Of a function whose arguments are words. One that keeps every register has no result, and any other has a word.
pub(super) fn signature(convention: CallConv, params: usize) -> Signature {
    let mut signature = Signature::new(convention);
    signature.params.resize(params, AbiParam::new(I64));
    signature.returns.extend((convention != CallConv::PreserveAll).then(|| AbiParam::new(I64)));
    signature
}

/// It takes a helper's three arguments and then the helper, and leaves what that returns in the record.
pub(in crate::native) fn lower_detour(
    isa: &dyn TargetIsa,
    function: &mut ir::Function,
    context: &mut FunctionBuilderContext,
) {
    function.signature = signature(CallConv::PreserveAll, 4);
    let mut builder = FunctionBuilder::new(function, context);
    let entry = builder.create_block();
    let helper = builder.import_signature(signature(isa.default_call_conv(), 3));
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let params = builder.block_params(entry).to_vec();
    let call = builder.ins().call_indirect(helper, params[3], &params[..3]);
    let returned = builder.inst_results(call)[0];
    builder.ins().store(MemFlagsData::trusted(), returned, params[1], offset_of!(Record, returned) as i32);
    builder.ins().return_(&[]);
    builder.seal_all_blocks();
    builder.finalize(isa.frontend_config());
}
