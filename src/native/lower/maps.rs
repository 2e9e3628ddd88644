//! Maps with integer keys. A key within the dense part needs no call.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};

use super::Lowering;
use super::held::Held;
use super::values::BODY;
use crate::link::{Builtin, Kind};
use crate::optimize::ir::Value;
use crate::runtime::{Types, layout};

impl Lowering<'_> {
    pub(super) fn has_dense_path(&self, builtin: Builtin, args: &[Value]) -> bool {
        matches!(builtin, Builtin::MapGet | Builtin::MapHas | Builtin::MapSet | Builtin::MapDelete)
            && self.graph[args[1]].ty.set == Types::INT
    }

    /// Does an instruction in the dense part, or else by `otherwise`.
    pub(super) fn on_dense(
        &mut self,
        builtin: Builtin,
        inst: Value,
        otherwise: impl FnOnce(&mut Self) -> Held,
    ) -> Held {
        let args = &self.graph[inst].args;
        let offsets = self.addresses.map;
        let (sparse, done) = (self.new_block(), self.new_block());
        let result = self.add_params(done, self.graph[inst].ty);
        let (map, key) = (self.body(args[0]), self.body(args[1]));
        let places = self.load(map, offsets.dense_len);
        let is_dense = self.builder.ins().icmp(IntCC::UnsignedLessThan, key, places);
        self.go_on_if(is_dense, sparse);
        if builtin == Builtin::MapDelete {
            let keeps_room =
                self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, places, layout::MOST_KEPT_PLACES as i64);
            self.go_on_if(keeps_room, sparse);
        }
        let first = self.load(map, offsets.dense_first);
        let place = self.element(first, key);
        let (head, body) = (self.load(place, 0), self.load(place, BODY));
        let is_present = self.builder.ins().icmp_imm_u(IntCC::NotEqual, head, 0);
        let words = match builtin {
            Builtin::MapHas => vec![is_present],
            Builtin::MapGet => {
                self.retain_words(head, body);
                let (null, zero) = (self.word(layout::head_of(Kind::Null)), self.word(0));
                vec![
                    self.builder.ins().select(is_present, head, null),
                    self.builder.ins().select(is_present, body, zero),
                ]
            }
            _ => {
                self.replace_entry(map, place, is_present, args.get(2).copied());
                self.release_words(head, body);
                Vec::new()
            }
        };
        self.jump(done, &words);

        self.builder.switch_to_block(sparse);
        let words: Vec<_> = otherwise(self).words().collect();
        self.jump(done, &words);
        self.builder.switch_to_block(done);
        result
    }

    fn replace_entry(&mut self, map: ir::Value, place: ir::Value, was_present: ir::Value, value: Option<Value>) {
        if let Some(value) = value {
            self.retain(value);
            self.write(value, place, 0);
        } else {
            let absent = self.word(0);
            self.store(absent, place, 0);
        }
        let len = self.load(map, self.addresses.map.len);
        let removed = self.builder.ins().uextend(I64, was_present);
        let len = self.builder.ins().isub(len, removed);
        let len = self.builder.ins().iadd_imm_s(len, i64::from(value.is_some()));
        self.store(len, map, self.addresses.map.len);
    }
}
