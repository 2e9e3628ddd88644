//! Objects and arrays.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};

use super::calls::Often;
use super::held::Held;
use super::values::BODY;
use super::{Lowering, TRUSTED};
use crate::base::index_of;
use crate::link::Kind;
use crate::native::helpers;
use crate::optimize::ir::{Cfg, Graph, Inst, Made, Op, Value};
use crate::runtime::layout::{self, VALUE_BYTES};

/// By value: whether it is an element that is read only because a value without a count replaces it.
pub(super) fn only_replaced(graph: &Graph, cfg: &Cfg) -> Vec<bool> {
    let uses = graph.use_counts(&cfg.order);
    let mut is_only_replaced = vec![false; graph.insts.len()];
    for &block in &cfg.order {
        for pair in graph[block].insts.windows(2) {
            let (old, store) = (pair[0], &graph[pair[1]]);
            is_only_replaced[index_of(old)] = store.op == Op::SetElement
                && store.args[4] == old
                && graph[old].op == Op::Element
                && uses[index_of(old)] == 1
                && !graph.may_be_counted(store.args[3]);
        }
    }
    is_only_replaced
}

impl Lowering<'_> {
    pub(super) fn on_heap(&mut self, value: Value) -> Held {
        let Inst { op, ref args, ty, .. } = self.graph[value];
        match op {
            Op::New(made) => return Held::body(self.make(made, value)),
            Op::Push => self.push(value),
            _ => {
                let cell = self.body(args[0]);
                match op {
                    Op::Shape | Op::Capacity => return Held::body(self.load32(cell, layout::WORD)),
                    Op::SlotCount | Op::Length => return Held::body(self.load32(cell, layout::LEN)),
                    Op::Elements => return Held::body(self.load(cell, layout::ARRAY_FIRST)),
                    Op::Load(field) => return self.read(ty, cell, slot_offset(field.slot)),
                    Op::Store(field) => self.overwrite(cell, slot_offset(field.slot), args[1], args[2]),
                    Op::Element if self.is_only_replaced[index_of(value)] => {}
                    Op::SetElement if self.is_only_replaced[index_of(args[4])] => {
                        self.replace_unseen(cell, args[1], args[3])
                    }
                    Op::Element => {
                        let place = self.body(args[1]);
                        return self.read(ty, place, 0);
                    }
                    Op::SetElement => {
                        let place = self.body(args[1]);
                        self.admit(cell, &args[3..4]);
                        self.overwrite(place, 0, args[3], args[4]);
                    }
                    Op::Pop => {
                        let first = self.load(cell, layout::ARRAY_FIRST);
                        let last = self.add_in_place(I32, cell, layout::LEN, -1);
                        let last = self.builder.ins().uextend(I64, last);
                        let place = self.element(first, last);
                        return self.read(ty, place, 0);
                    }
                    _ => unreachable!("{op:?} is no operation on the heap"),
                }
            }
        }
        Held::default()
    }

    pub(super) fn element(&mut self, first: ir::Value, index: ir::Value) -> ir::Value {
        let offset = self.builder.ins().ishl_imm_u(index, i64::from(VALUE_BYTES.ilog2()));
        self.builder.ins().iadd(first, offset)
    }

    fn overwrite(&mut self, address: ir::Value, offset: usize, new: Value, old: Value) {
        if self.known_head(new).is_some() && self.known_head(new) == self.known_head(old) {
            self.write_body(new, address, offset);
        } else {
            self.write(new, address, offset);
        }
        self.release(old);
    }

    /// Reads the old element only if it may have a count, as waiting for it is most of a store to a large array.
    fn replace_unseen(&mut self, array: ir::Value, place: Value, new: Value) {
        let place = self.body(place);
        let [plain, counted, done] = [(); 3].map(|()| self.new_block());
        let flags = self.builder.ins().load(I8, TRUSTED, array, layout::FLAGS as i32);
        let holds_counts = self.builder.ins().band_imm_u(flags, i64::from(layout::HOLDS_COUNTS));
        self.branch(holds_counts, counted, plain);

        self.builder.switch_to_block(counted);
        let (head, body) = (self.load(place, 0), self.load(place, BODY));
        self.write(new, place, 0);
        self.release_words(head, body);
        self.jump(done, &[]);

        self.builder.switch_to_block(plain);
        self.write(new, place, 0);
        self.jump(done, &[]);
        self.builder.switch_to_block(done);
    }

    /// Notes that an array is getting these elements.
    fn admit(&mut self, array: ir::Value, elements: &[Value]) {
        if elements.iter().any(|&element| self.graph.may_be_counted(element)) {
            let flags = self.builder.ins().load(I8, TRUSTED, array, layout::FLAGS as i32);
            let flags = self.builder.ins().bor_imm_u(flags, i64::from(layout::HOLDS_COUNTS));
            self.store(flags, array, layout::FLAGS);
        }
    }

    fn push(&mut self, inst: Value) {
        let args = &self.graph[inst].args;
        let cell = self.body(args[0]);
        let full = self.cold_block();
        let has_room = self.new_block();
        let (length, capacity) = (self.load32(cell, layout::LEN), self.load32(cell, layout::WORD));
        let is_full = self.builder.ins().icmp(IntCC::Equal, length, capacity);
        self.branch(is_full, full, has_room);
        self.builder.switch_to_block(full);
        self.pass(&args[..1]);
        self.attempt(helpers::grow_array, 0, inst, Often::No);
        self.jump(has_room, &[]);

        self.builder.switch_to_block(has_room);
        let first = self.load(cell, layout::ARRAY_FIRST);
        let place = self.element(first, length);
        self.admit(cell, &args[1..]);
        self.write(args[1], place, 0);
        let longer = self.builder.ins().iadd_imm_s(length, 1);
        self.builder.ins().istore32(TRUSTED, longer, cell, layout::LEN as i32);
    }

    /// Gives the new cell.
    fn make(&mut self, made: Made, inst: Value) -> ir::Value {
        let parts = &self.graph[inst].args;
        let (count, bytes) = (parts.len() as u32, parts.len() * VALUE_BYTES);
        let (cell, first, offset) = match made {
            Made::Object(kind, shape) => {
                let cell = self.allocate(kind, (shape, count), layout::SLOTS + bytes, inst);
                (cell, cell, layout::SLOTS)
            }
            Made::Array if parts.len() <= layout::MAX_INLINE_ELEMENTS => {
                let cell = self.allocate(Kind::Array, (count, count), layout::INLINE_ELEMENTS + bytes, inst);
                let first = self.builder.ins().iadd_imm_s(cell, layout::INLINE_ELEMENTS as i64);
                self.store(first, cell, layout::ARRAY_FIRST);
                self.store(first, cell, layout::ARRAY_STORAGE);
                (cell, cell, layout::INLINE_ELEMENTS)
            }
            Made::Array => {
                let cell = self.make_by(helpers::make_array, inst);
                let length = self.builder.ins().iconst(I32, i64::from(count));
                self.store(length, cell, layout::LEN);
                (cell, self.load(cell, layout::ARRAY_FIRST), 0)
            }
            Made::Map => {
                self.pass(parts);
                return self.make_by(helpers::make_map, inst);
            }
        };
        if made == Made::Array {
            self.admit(cell, parts);
        }
        for (index, &part) in parts.iter().enumerate() {
            self.write(part, first, offset + index * VALUE_BYTES);
        }
        cell
    }

    fn make_by(&mut self, helper: helpers::Attempt, inst: Value) -> ir::Value {
        self.attempt(helper, self.graph[inst].args.len() as u64, inst, Often::Yes);
        self.result(self.graph[inst].ty, None).body.expect("a container has a cell")
    }

    /// Takes a block from its page's free list, or else from the heap, and gives it the head of a container.
    fn allocate(&mut self, kind: Kind, (word, len): (u32, u32), bytes: usize, inst: Value) -> ir::Value {
        let slow = self.cold_block();
        let done = self.new_block();
        let free_list = self.addresses.free_list;
        let cell = self.builder.append_block_param(done, I64);
        if let Some(current) = free_list.current_page(bytes) {
            let current = self.word(current);
            let page = self.load(current, 0);
            self.go_on_if(page, slow);
            let block = self.load(page, layout::PAGE_FREE);
            self.go_on_if(block, slow);
            let next = self.load(block, layout::NEXT_FREE);
            let used = self.word(free_list.used);
            let one = self.builder.ins().iconst(I32, 1);
            self.store(next, page, layout::PAGE_FREE);
            self.add_in_place(I32, page, layout::PAGE_USES, 1);
            self.add_in_place(I64, used, 0, bytes as i64);
            self.store(one, block, layout::COUNT);
            self.jump(done, &[block]);
        } else {
            self.jump(slow, &[]);
        }
        self.builder.switch_to_block(slow);
        let block = self.attempt(helpers::allocate, bytes as u64, inst, Often::No);
        self.jump(done, &[block]);

        self.builder.switch_to_block(done);
        let (kind, both) = (self.word(kind as u8), self.word(u64::from(len) << 32 | u64::from(word)));
        self.builder.ins().istore8(TRUSTED, kind, cell, layout::KIND as i32);
        self.store(both, cell, layout::WORD);
        cell
    }
}

const _: () = assert!(layout::LEN == layout::WORD + 4, "the two are written at once");

fn slot_offset(slot: u32) -> usize {
    layout::SLOTS + slot as usize * VALUE_BYTES
}
