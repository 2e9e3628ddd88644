//! ASCII strings. A character is all in its head: the tag, a length of 0 or 1, and the byte.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};

use super::arithmetic::int_condition;
use super::held::Held;
use super::{Lowering, TRUSTED};
use crate::optimize::ir::{Op, Value};
use crate::runtime::{Types, layout};

const LENGTH_SHIFT: i64 = layout::LENGTH_SHIFT as i64;
const BYTES_SHIFT: i64 = layout::BYTES_SHIFT as i64;

impl Lowering<'_> {
    pub(super) fn on_text(&mut self, op: Op, args: &[Value]) -> Held {
        let head = self.head(args[0]);
        match op {
            Op::TextLength => Held::body(self.text_length(args[0])),
            Op::CharAt => Held { head: Some(self.char_at(args[0], args[1])), body: None },
            Op::CharCode => {
                let length = self.text_length(args[0]);
                let byte = self.builder.ins().ushr_imm_u(head, BYTES_SHIFT);
                Held::body(self.builder.ins().iadd(length, byte))
            }
            Op::CompareChars(op) => {
                let other = self.head(args[1]);
                Held::body(self.builder.ins().icmp(int_condition(op), head, other))
            }
            _ => unreachable!("{op:?} is no operation on text"),
        }
    }

    fn text_length(&mut self, text: Value) -> ir::Value {
        let head = self.head(text);
        let set = self.graph[text].ty.set;
        let [short, long] = [layout::SHORT_LENGTH_MASK, layout::LONG_LENGTH_MASK].map(|mask| self.word(mask));
        let mask = match set {
            Types::LONG => long,
            _ if !set.contains(Types::LONG) => short,
            _ => {
                let is_long = self.is_counted(head);
                self.builder.ins().select(is_long, long, short)
            }
        };
        let above_tag = self.builder.ins().ushr_imm_u(head, LENGTH_SHIFT);
        self.builder.ins().band(above_tag, mask)
    }

    fn char_at(&mut self, text: Value, index: Value) -> ir::Value {
        let done = self.new_block();
        let outside = self.cold_block();
        let char = self.builder.append_block_param(done, I64);
        let index = self.body(index);
        let length = self.text_length(text);
        let set = self.graph[text].ty.set;
        let is_within = self.builder.ins().icmp(IntCC::UnsignedLessThan, index, length);
        self.go_on_if(is_within, outside);
        let head = self.head(text);
        let body = self.body(text);
        let short = (set != Types::LONG).then(|| self.new_block());
        match short {
            Some(short) if !set.contains(Types::LONG) => self.jump(short, &[]),
            _ => {
                if let Some(short) = short {
                    let is_long = self.is_counted(head);
                    self.go_on_if(is_long, short);
                }
                let offset = self.builder.ins().ushr_imm_u(head, i64::from(layout::OFFSET_SHIFT));
                let start = self.builder.ins().iadd(body, offset);
                let address = self.builder.ins().iadd(start, index);
                let byte = self.builder.ins().uload8(I64, TRUSTED, address, layout::BUFFER_BYTES as i32);
                self.give_char(byte, done);
            }
        }
        if let Some(short) = short {
            self.builder.switch_to_block(short);
            let bits = self.builder.ins().ishl_imm_u(index, 3);
            let position = self.builder.ins().iadd_imm_s(bits, BYTES_SHIFT);
            let is_in_head = self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThan, position, 64);
            let word = self.builder.ins().select(is_in_head, head, body);
            // A shift takes its distance modulo 64.
            let shifted = self.builder.ins().ushr(word, position);
            let byte = self.builder.ins().band_imm_u(shifted, 0xff);
            self.give_char(byte, done);
        }
        self.builder.switch_to_block(outside);
        let empty = self.word(layout::SHORT);
        self.jump(done, &[empty]);
        self.builder.switch_to_block(done);
        char
    }

    fn give_char(&mut self, byte: ir::Value, target: ir::Block) {
        let shifted = self.builder.ins().ishl_imm_u(byte, BYTES_SHIFT);
        let head = self.builder.ins().iadd_imm_s(shifted, 1 << LENGTH_SHIFT | i64::from(layout::SHORT));
        self.jump(target, &[head]);
    }
}
