//! Specialises the making of objects, and their fields.

use super::{Arg, Builder, values};
use crate::base::{CompareOp, Symbol, index_of, nth};
use crate::link::{BoxId, Builtin, FieldRule, Kind};
use crate::optimize::ir::{Field, Helper, Made, Op, Regions, TableId, Type, Value};
use crate::runtime::{BOX_MASK, Types};
use crate::vm::bytecode::Shapes;
use crate::vm::{Answer, Query};

/// A site with more shapes than this looks its answer up in a table.
const MAX_CASES: usize = 4;
/// A program with more boxes than this gets no such tables.
const MAX_TABLE: usize = 1 << 12;
const MAX_KEY_BYTES: usize = 200;

/// The objects that a fast path takes.
#[derive(Clone, Copy)]
enum Receiver {
    Box(BoxId, Answer),
    /// Those of all boxes that have a plain field of the name in this slot.
    AnyWithSlot(u32),
    /// Maps, whose fields are their keys.
    Map,
}

impl Builder<'_> {
    /// The living boxes that a receiver has been of, with their shares of the visits, and whether it has been of others.
    pub(super) fn boxes_seen(&self, receiver: Arg, shapes: &Shapes) -> (Vec<(BoxId, f32)>, bool) {
        let known = self.ty(receiver.value).shape.filter(|_| self.ty(receiver.value).is_within(Types::OBJECT));
        let literal = self.literals.get(&receiver.value).and_then(|literal| literal.as_object());
        if let Some(shape) = known.or(literal.map(|object| object.shape().get())) {
            return (Vec::from_iter((shape <= BOX_MASK).then(|| (nth(shape as usize), 1.0))), shape > BOX_MASK);
        }
        let seen = shapes.shares();
        let living = seen.iter().filter(|&&(shape, _)| (shape as usize) < self.box_count());
        let living: Vec<_> = living.map(|&(shape, share)| (nth(shape as usize), share)).collect();
        let has_others = living.len() < seen.len();
        (living, has_others)
    }

    fn box_count(&self) -> usize {
        self.facts.runtime.program().boxes.defs.len()
    }

    /// Goes on only if a value is a living object of a box.
    pub(super) fn check_box(&mut self, value: Value, id: BoxId) -> Value {
        let kind = self.facts.runtime.program().boxes[id].kind.value_kind();
        let shape = index_of(id) as u32;
        let object = self.check(value, Type::shaped(kind, shape));
        if !self.graph.states_change || kind != Kind::Instance || self.parts_if_untouched(object).is_some() {
            return object;
        }
        let null = self.null();
        let state = self.emit(Op::Shape, &[object], Types::INT);
        self.require_ints(null, state, CompareOp::Eq, shape.into());
        object
    }

    /// For each box, a number made of its answer to a query.
    pub(super) fn table(&mut self, query: Query, entry: impl Fn(Option<Answer>) -> i32) -> Option<TableId> {
        let runtime = self.facts.runtime;
        let boxes = Some(self.box_count()).filter(|&boxes| boxes <= MAX_TABLE)?;
        Some(self.add_table((0..boxes).map(|index| entry(query.of_box(runtime, nth(index)))).collect()))
    }

    pub(super) fn add_table(&mut self, table: Box<[i32]>) -> TableId {
        let same = self.graph.tables.iter().find(|(_, other)| **other == table).map(|(id, _)| id);
        same.unwrap_or_else(|| self.graph.tables.alloc(table))
    }

    pub(super) fn has_tables(&self) -> bool {
        self.box_count() <= MAX_TABLE
    }

    /// A living object, and the entry for its box.
    pub(super) fn look_up(&mut self, value: Value, table: TableId) -> (Value, Value) {
        let object = self.check(value, Types::OBJECT);
        let shape = self.emit(Op::Shape, &[object], Types::INT);
        let boxes = self.int(self.box_count() as i64);
        let class = self.require_below(shape, shape, boxes);
        (object, self.emit(Op::Lookup(table), &[class], Types::INT))
    }

    /// The fast paths for what a query has been asked of, and whether it has been asked of more.
    fn receivers(&self, receiver: Arg, query: Query) -> (Vec<Receiver>, bool) {
        let shapes = &self.site().shapes;
        let runtime = self.facts.runtime;
        let (boxes, has_others) = self.boxes_seen(receiver, shapes);
        let mut is_open = has_others || !(Types::OBJECT | Types::MAP).contains(receiver.seen) || shapes.has_more.get();
        let mut cases = Vec::from_iter(receiver.seen.contains(Types::MAP).then_some(Receiver::Map));
        for &(id, _) in &boxes {
            match query.of_box(runtime, id) {
                Some(Answer::Slot(slot, FieldRule::Any)) if boxes.len() > MAX_CASES && self.has_tables() => {
                    // A field that was added from outside is missing in older objects.
                    is_open |= slot >= runtime.program().boxes[id].slots;
                    if !cases.iter().any(|case| matches!(*case, Receiver::AnyWithSlot(other) if other == slot)) {
                        cases.push(Receiver::AnyWithSlot(slot));
                    }
                }
                Some(answer) => {
                    is_open |= matches!(answer, Answer::Slot(slot, _) if slot >= runtime.program().boxes[id].slots);
                    cases.push(Receiver::Box(id, answer));
                }
                None => is_open = true,
            }
        }
        (cases, is_open)
    }

    /// Checks a receiver, and gives it with the answer for it. The object has any slot that the answer names.
    fn check_receiver(&mut self, value: Value, query: Query, receiver: Receiver) -> (Value, Answer) {
        match receiver {
            Receiver::Box(id, answer) => {
                let object = self.check_box(value, id);
                match answer {
                    Answer::Slot(slot, _) => (self.check_slot_of(id, object, slot), answer),
                    _ => (object, answer),
                }
            }
            Receiver::Map => (self.check(value, Types::MAP), Answer::Builtin(Builtin::MapGet)),
            Receiver::AnyWithSlot(slot) => {
                let entry =
                    |answer| if let Some(Answer::Slot(slot, FieldRule::Any)) = answer { slot as i32 } else { -1 };
                let table = self.table(query, entry).expect("the case was chosen for a program with tables");
                let (object, found) = self.look_up(value, table);
                let object = self.require_ints(object, found, CompareOp::Eq, slot.into());
                (self.check_slot(object, slot), Answer::Slot(slot, FieldRule::Any))
            }
        }
    }

    pub(super) fn check_slot_of(&mut self, id: BoxId, object: Value, slot: u32) -> Value {
        if slot < self.facts.runtime.program().boxes[id].slots { object } else { self.check_slot(object, slot) }
    }

    fn check_slot(&mut self, object: Value, slot: u32) -> Value {
        let made = &self.graph[self.graph.root(object)];
        if matches!(made.op, Op::New(Made::Object(..))) && (slot as usize) < made.args.len() {
            return object;
        }
        let slot = self.int(slot.into());
        let count = self.emit(Op::SlotCount, &[object], Types::INT);
        self.require_below(object, slot, count)
    }

    pub(super) fn get_field(&mut self, name: Symbol, args: &[Arg]) -> Value {
        let query = Query::Read(name);
        let (cases, is_open) = self.receivers(args[0], query);
        self.specialise(args, &cases, is_open, |builder, receiver| {
            match builder.check_receiver(args[0].value, query, receiver) {
                (object, Answer::Slot(slot, _)) => builder.load(object, slot, Some(name)),
                (object, Answer::Function(getter)) => builder.call(getter, &[object], 1.0),
                (object, Answer::Once(slot)) => {
                    let operands = [builder.load(object, slot + 1, Some(name)), builder.graph.plain(true)];
                    let null = builder.null();
                    let is_computed = builder.emit(Op::Identical, &operands, Types::BOOL);
                    builder.require(null, is_computed);
                    builder.load(object, slot, Some(name))
                }
                (map, Answer::Builtin(builtin)) => builder.on_key(builtin, name, map, args),
                _ => builder.perform(args),
            }
        })
    }

    pub(super) fn set_field(&mut self, name: Symbol, args: &[Arg]) -> Value {
        let query = Query::Write(name);
        let (cases, is_open) = self.receivers(args[0], query);
        self.specialise(args, &cases, is_open, |builder, receiver| {
            match builder.check_receiver(args[0].value, query, receiver) {
                (object, Answer::Slot(slot, rule)) => {
                    let value = builder.admit(rule, args[1].value);
                    builder.store(object, slot, name, value)
                }
                (map, Answer::Builtin(_)) => builder.on_key(Builtin::MapSet, name, map, args),
                _ => builder.perform(args),
            }
        })
    }

    /// Reads or writes a field of a map. Only the runtime leaves a very long name free of charge.
    fn on_key(&mut self, builtin: Builtin, name: Symbol, map: Value, args: &[Arg]) -> Value {
        let text = self.facts.runtime.name(name).to_owned();
        let key =
            Some(text).filter(|text| text.len() <= MAX_KEY_BYTES).map(|text| self.facts.runtime.heap.string(&text));
        let Some(Ok(key)) = key else { return self.perform(args) };
        let operands = [&[map, self.constant(&key)], &values(&args[1..])[..]].concat();
        self.attempt(Op::Helper(Helper::Builtin(builtin)), &operands, Types::of_kinds(builtin.signature().result))
    }

    pub(super) fn initialise(&mut self, args: &[Arg], name: Symbol, slot: u32) -> Value {
        let object = self.check(args[0].value, Types::INSTANCE);
        let object = self.check_slot(object, slot);
        self.store(object, slot, name, args[1].value)
    }

    /// Goes on only if a field with this rule may hold the value.
    pub(super) fn admit(&mut self, rule: FieldRule, value: Value) -> Value {
        let holds = match rule {
            FieldRule::Any => return value,
            FieldRule::Exact(exact) => {
                let value = self.check(value, Types::INT);
                let range = exact.range();
                let value = self.require_ints(value, value, CompareOp::Ge, *range.start());
                return self.require_ints(value, value, CompareOp::Le, *range.end());
            }
            FieldRule::NotNull => {
                let is_null = self.is(value, Types::NULL);
                self.emit(Op::Not, &[is_null], Types::BOOL)
            }
            FieldRule::Weak => {
                let operands = [self.is(value, Types::NULL), self.graph.plain(true), self.is(value, Types::WEAK)];
                self.emit(Op::Select, &operands, Types::BOOL)
            }
        };
        let null = self.null();
        self.require(null, holds);
        value
    }

    /// A field without a name, or one of a record, a variant or a function value, never changes.
    pub(super) fn load(&mut self, object: Value, slot: u32, name: Option<Symbol>) -> Value {
        let may_change = self.ty(object).set.contains(Types::INSTANCE);
        let region = name.filter(|_| may_change).map_or(Regions::empty(), Regions::field);
        let made = &self.graph[self.graph.root(object)];
        let parts = match made.op {
            Op::New(Made::Object(..)) if !may_change => Some(&made.args[..]),
            _ => self.parts_if_untouched(object),
        };
        match parts.and_then(|parts| parts.get(slot as usize)) {
            Some(&part) => part,
            None => self.emit(Op::Load(Field { slot, region }), &[object], Type::ANY),
        }
    }

    /// A store to an object that nothing has seen yet becomes part of its making, which moves here.
    fn store(&mut self, object: Value, slot: u32, name: Symbol, value: Value) -> Value {
        if value != object && self.parts_if_untouched(object).is_some_and(|parts| (slot as usize) < parts.len()) {
            self.graph[object].args[slot as usize] = value;
            let insts = &mut self.graph[self.block].insts;
            insts.retain(|&other| other != object);
            insts.push(object);
        } else {
            let field = Field { slot, region: Regions::field(name) };
            let old = self.emit(Op::Load(field), &[object], Type::ANY);
            self.emit(Op::Store(field), &[object, value, old], Type::NONE);
        }
        self.null()
    }

    /// The parts of an object that has been made in this block, with no use of it and no effect since.
    fn parts_if_untouched(&self, object: Value) -> Option<&[Value]> {
        let made = &self.graph[object];
        if !matches!(made.op, Op::New(Made::Object(..))) || made.snapshot() != self.checkpoint {
            return None;
        }
        let mut later = self.graph[self.block].insts.iter().rev();
        let last_mention = later.find(|&&other| other == object || self.graph[other].args.contains(&object));
        (last_mention == Some(&object)).then_some(&made.args)
    }

    pub(super) fn capture(&mut self, closure: Value, index: u32) -> Value {
        let closure = self.check(closure, Types::FUNCTION);
        let closure = self.check_slot(closure, index);
        self.load(closure, index, None)
    }

    pub(super) fn payload(&mut self, index: u32, args: &[Arg]) -> Value {
        let cases: &[()] = if args[0].seen.contains(Types::VARIANT) { &[()] } else { &[] };
        self.specialise(args, cases, args[0].seen != Types::VARIANT, |builder, ()| {
            let variant = builder.check(args[0].value, Types::VARIANT);
            let variant = builder.check_slot(variant, index);
            builder.load(variant, index, None)
        })
    }

    pub(super) fn with(&mut self, names: &[Symbol], args: &[Arg]) -> Value {
        let runtime = self.facts.runtime;
        let change = |id, name| match Query::With(name).of_box(runtime, id)? {
            Answer::Slot(slot, rule) => Some((slot, rule)),
            _ => None,
        };
        let (boxes, _) = self.boxes_seen(args[0], &self.site().shapes);
        let cases: Vec<_> = boxes
            .iter()
            .map(|&(id, _)| id)
            .filter(|&id| names.iter().all(|&name| change(id, name).is_some()))
            .collect();
        self.specialise(args, &cases, self.site().shapes.has_more.get(), |builder, id| {
            let record = builder.check_box(args[0].value, id);
            let mut parts: Vec<_> =
                (0..runtime.program().boxes[id].slots).map(|slot| builder.load(record, slot, None)).collect();
            for ((slot, rule), arg) in names.iter().filter_map(|&name| change(id, name)).zip(&args[1..]) {
                parts[slot as usize] = builder.admit(rule, arg.value);
            }
            builder.make(Made::Object(Kind::Record, index_of(id) as u32), &parts)
        })
    }

    pub(super) fn instantiate(&mut self, id: BoxId, args: &[Arg]) -> Value {
        let runtime = self.facts.runtime;
        let (Ok(class), Ok(slots)) = (runtime.class(id), runtime.slot_count(id)) else { return self.perform(args) };
        let mut parts = values(args);
        parts.extend((args.len()..slots as usize).map(|slot| self.constant(&class.first_value(slot))));
        self.make(Made::Object(class.kind, index_of(id) as u32), &parts)
    }

    pub(super) fn make(&mut self, made: Made, parts: &[Value]) -> Value {
        let ty = match made {
            Made::Object(kind, shape) => Type::shaped(kind, shape),
            Made::Array => Types::ARRAY.into(),
            Made::Map => Types::MAP.into(),
        };
        self.attempt(Op::New(made), parts, ty)
    }
}
