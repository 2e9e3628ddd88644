//! Gets the words of values into registers, and from and to memory.

use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};

use super::held::{Held, body_type, fixed_head};
use super::{Lowering, TRUSTED};
use crate::base::index_of;
use crate::optimize::ir::{Type, Value};
use crate::runtime::Types;

/// Where the body of a value is, after its head.
pub(super) const BODY: usize = size_of::<u64>();

impl Lowering<'_> {
    pub(super) fn add_params(&mut self, block: ir::Block, ty: Type) -> Held {
        let head = fixed_head(ty).is_none().then(|| self.builder.append_block_param(block, I64));
        Held { head, body: body_type(ty).map(|body| self.builder.append_block_param(block, body)) }
    }

    /// The head, if it is known before the code runs.
    pub(super) fn known_head(&self, value: Value) -> Option<u64> {
        self.graph.words(value).map(|words| words.head).or_else(|| fixed_head(self.graph[value].ty))
    }

    pub(super) fn known_body(&self, value: Value) -> Option<u64> {
        self.graph
            .words(value)
            .map(|words| words.body)
            .or_else(|| body_type(self.graph[value].ty).is_none().then_some(0))
    }

    pub(super) fn head(&mut self, value: Value) -> ir::Value {
        self.held[index_of(value)].head.unwrap_or_else(|| self.word(self.known_head(value).unwrap_or(0)))
    }

    /// The body as a word.
    pub(super) fn body(&mut self, value: Value) -> ir::Value {
        self.body_as(value, I64)
    }

    pub(super) fn float(&mut self, value: Value) -> ir::Value {
        self.body_as(value, F64)
    }

    pub(super) fn boolean(&mut self, value: Value) -> ir::Value {
        self.body_as(value, I8)
    }

    /// The body in a register from which it can be stored as it is.
    pub(super) fn storable_body(&mut self, value: Value) -> ir::Value {
        let is_float = self.graph[value].ty.set == Types::FLOAT && self.graph.words(value).is_none();
        self.body_as(value, if is_float { F64 } else { I64 })
    }

    fn body_as(&mut self, value: Value, wanted: ir::Type) -> ir::Value {
        let Some(body) = self.held[index_of(value)].body else {
            let bits = self.known_body(value).unwrap_or(0);
            return match wanted {
                F64 => self.builder.ins().f64const(f64::from_bits(bits)),
                I8 => self.flag(bits != 0),
                _ => self.word(bits),
            };
        };
        match (self.builder.func.dfg.value_type(body), wanted) {
            (held, wanted) if held == wanted => body,
            (I8, I64) => self.builder.ins().uextend(I64, body),
            (I64, I8) => self.builder.ins().ireduce(I8, body),
            (I64, F64) | (F64, I64) => self.builder.ins().bitcast(wanted, MemFlagsData::new(), body),
            _ => {
                let word = self.body(value);
                self.narrow(word, wanted)
            }
        }
    }

    fn narrow(&mut self, word: ir::Value, wanted: ir::Type) -> ir::Value {
        match wanted {
            F64 => self.builder.ins().bitcast(F64, MemFlagsData::new(), word),
            _ => self.builder.ins().ireduce(wanted, word),
        }
    }

    /// A value as one of another type holds it. It must be of that type when the code runs.
    pub(super) fn convert(&mut self, value: Value, ty: Type) -> Held {
        let head = fixed_head(ty).is_none().then(|| self.head(value));
        Held { head, body: body_type(ty).map(|wanted| self.body_as(value, wanted)) }
    }

    /// Reads what a type does not fix of a value in memory.
    pub(super) fn read(&mut self, ty: Type, address: ir::Value, offset: usize) -> Held {
        let head = fixed_head(ty).is_none().then(|| self.load(address, offset));
        Held { head, body: self.read_body(ty, address, offset + BODY) }
    }

    pub(super) fn read_body(&mut self, ty: Type, address: ir::Value, offset: usize) -> Option<ir::Value> {
        body_type(ty).map(|body| self.builder.ins().load(body, TRUSTED, address, offset as i32))
    }

    pub(super) fn write(&mut self, value: Value, address: ir::Value, offset: usize) {
        let head = self.head(value);
        self.store(head, address, offset);
        self.write_body(value, address, offset);
    }

    pub(super) fn write_body(&mut self, value: Value, address: ir::Value, offset: usize) {
        let body = self.storable_body(value);
        self.store(body, address, offset + BODY);
    }
}
