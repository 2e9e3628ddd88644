//! Tests of types, and equality.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32};
use cranelift_codegen::ir::{self, InstBuilder};

use super::calls::Often;
use super::{Lowering, TRUSTED};
use crate::link::Kind;
use crate::native::helpers;
use crate::optimize::ir::{Type, Value};
use crate::runtime::{Types, layout};

const TAG_MASK: u64 = u8::MAX as u64;
/// Stands in for the cell of a value that has none, with a shape that no object has.
static NO_CELL: [u32; 4] = [u32::MAX; 4];

impl Lowering<'_> {
    /// Exits as `guard` does unless a value is of a type.
    pub(super) fn check(&mut self, value: Value, ty: Type, guard: Value) {
        if !self.graph[value].ty.is_within(ty.set) {
            let holds = self.is_in(value, ty.set);
            self.guard(holds, guard);
        }
        if let Some(shape) = ty.shape {
            let cell = self.body(value);
            let holds = self.has_shape(cell, shape);
            self.guard(holds, guard);
        }
    }

    pub(super) fn is(&mut self, value: Value, ty: Type) -> ir::Value {
        let Some(shape) = ty.shape else { return self.is_in(value, ty.set) };
        let mut cell = self.body(value);
        let known = self.graph[value].ty;
        // The shape of an object says what kind it is of.
        let decisive = if ty.set == Types::FUNCTION { ty.set } else { Types::OBJECT };
        if !known.is_within(decisive) {
            let has_cell = self.is_in(value, ty.set);
            let none = self.word(NO_CELL.as_ptr().expose_provenance());
            cell = self.builder.ins().select(has_cell, cell, none);
        }
        self.has_shape(cell, shape)
    }

    fn has_shape(&mut self, cell: ir::Value, shape: u32) -> ir::Value {
        let own = self.builder.ins().load(I32, TRUSTED, cell, layout::WORD as i32);
        self.builder.ins().icmp_imm_u(IntCC::Equal, own, i64::from(shape))
    }

    fn is_in(&mut self, value: Value, set: Types) -> ir::Value {
        let head = self.head(value);
        let string = u64::from(layout::SHORT);
        let (mask, expected): (u64, u64) = match set {
            Types::OBJECT => {
                let kind = self.builder.ins().band_imm_u(head, i64::from(layout::KIND_MASK));
                let index = self.builder.ins().iadd_imm_s(kind, -(Kind::Instance as i64));
                let last = Kind::Variant as i64 - Kind::Instance as i64;
                return self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, index, last);
            }
            Types::STRING => (layout::KIND_MASK.into(), string),
            Types::ASCII => ((layout::KIND_MASK | layout::UNICODE).into(), string),
            Types::LONG => (TAG_MASK, layout::LONG.into()),
            // All of the length but its lowest bit is zero.
            Types::CHAR => ((layout::SHORT_LENGTH_MASK - 1) << layout::LENGTH_SHIFT | TAG_MASK, string),
            _ if set == Types::CHAR | Types::SHORT => (TAG_MASK, string),
            _ => {
                let kind = set.kind().expect("the verifier allows only sets that can be tested for");
                return self.builder.ins().icmp_imm_u(IntCC::Equal, head, layout::head_of(kind).cast_signed());
            }
        };
        let bits = self.builder.ins().band_imm_u(head, mask.cast_signed());
        self.builder.ins().icmp_imm_u(IntCC::Equal, bits, expected.cast_signed())
    }

    pub(super) fn identical(&mut self, left: Value, right: Value) -> ir::Value {
        let types = [left, right].map(|value| self.graph[value].ty.set);
        let mut holds = None;
        if self.known_head(left).is_none() || self.known_head(left) != self.known_head(right) {
            let heads = [self.head(left), self.head(right)];
            holds = Some(self.builder.ins().icmp(IntCC::Equal, heads[0], heads[1]));
        }
        // With the head of `null` or of a character, a body can only be zero.
        if !types.iter().any(|&set| (Types::NULL | Types::CHAR).contains(set)) {
            let bodies = [self.body(left), self.body(right)];
            let same = self.builder.ins().icmp(IntCC::Equal, bodies[0], bodies[1]);
            holds = Some(holds.map_or(same, |holds| self.builder.ins().band(holds, same)));
        }
        holds.unwrap_or_else(|| self.flag(true))
    }

    /// Only values that may be equal with other bits go to the runtime, and of strings only those of one length.
    pub(super) fn equal(&mut self, inst: Value) -> ir::Value {
        let args = &self.graph[inst].args;
        let by_bits = self.new_block();
        let by_content = self.new_block();
        let done = self.new_block();
        let result = self.builder.append_block_param(done, I8);
        let [left, right] = [self.head(args[0]), self.head(args[1])];
        let either = self.builder.ins().bor(left, right);
        let needs_content = self.builder.ins().band_imm_u(either, i64::from(layout::BY_CONTENT));
        self.branch(needs_content, by_content, by_bits);

        self.builder.switch_to_block(by_content);
        if args.iter().any(|&arg| self.graph[arg].ty.is_within(Types::STRING)) {
            let differing = self.builder.ins().bxor(left, right);
            let mask =
                layout::LONG_LENGTH_MASK << layout::LENGTH_SHIFT | u64::from(layout::COUNTED | layout::KIND_MASK);
            let differing = self.builder.ins().band_imm_u(differing, mask.cast_signed());
            let may_be_equal = self.builder.ins().icmp_imm_u(IntCC::Equal, differing, 0);
            self.go_on_if(may_be_equal, by_bits);
        }
        self.pass(args);
        self.attempt(helpers::equal_by_content, 0, inst, Often::No);
        let equal = self.result(Types::BOOL.into(), None);
        self.jump(done, equal.body.as_slice());

        self.builder.switch_to_block(by_bits);
        let identical = self.identical(args[0], args[1]);
        self.jump(done, &[identical]);
        self.builder.switch_to_block(done);
        result
    }
}
