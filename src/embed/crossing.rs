//! Copies values into a program's heap, and out of it.

use std::collections::BTreeMap;

use super::handles::Handles;
use super::scope::Scope;
use super::value::{Record, Value, are_alike};
use crate::base::limits::MAX_NESTING;
use crate::base::{index_of, nth};
use crate::link::{BoxId, Field, Item, Kind, short_name};
use crate::runtime::{Context, HeapVec, Map, Outcome, Reservation, STACK_RED_ZONE, Val, fail};
use crate::syntax::BoxKind;

impl Value {
    #[inline]
    pub(super) fn import(&self, scope: &Scope) -> Outcome<Val> {
        Ok(match *self {
            Self::Null => Val::NULL,
            Self::Bool(value) => value.into(),
            Self::Int(value) => value.into(),
            Self::Float(value) => value.into(),
            Self::String(ref text) | Self::Opaque(ref text) => scope.cx.heap.string(text)?,
            Self::Handle(ref handle) => scope.bridge.handles.get(handle)?,
            Self::Array(ref elements) => scope.import_array(elements.iter())?,
            Self::Map(ref entries) => scope.import_map(entries.iter())?,
            Self::Record(ref record) => scope.import_record(record)?,
            Self::Variant(ref variant) => scope.import_variant(variant)?,
        })
    }
}

impl Scope<'_> {
    fn import_part(&self, value: &Value) -> Outcome<Val> {
        self.cx.heap.with_stack_room(|| value.import(self))
    }

    fn import_array<'v>(&self, elements: impl ExactSizeIterator<Item = &'v Value>) -> Outcome<Val> {
        let value = self.cx.heap.array_with_room(elements.len())?;
        if let Some(array) = value.as_array() {
            for element in elements {
                array.push(&self.cx.heap, self.import_part(element)?)?;
            }
        }
        Ok(value)
    }

    fn import_map<'v>(&self, entries: impl ExactSizeIterator<Item = (&'v String, &'v Value)>) -> Outcome<Val> {
        let heap = &self.cx.heap;
        let mut map = Map::with_capacity(heap, entries.len())?;
        for (key, value) in entries {
            map.insert(&heap.string(key)?, self.import_part(value)?)?;
        }
        Ok(heap.map(map)?)
    }

    fn import_record(&self, record: &Record) -> Outcome<Val> {
        match self.declared(&record.name, BoxKind::Record) {
            Some(id) => self.instantiate(id, record),
            None => self.import_map(record.entries()),
        }
    }

    /// That of an enum which the program does not declare looks as it would in JSON.
    fn import_variant(&self, variant: &Record) -> Outcome<Val> {
        if let Some(id) = self.declared(&variant.name, BoxKind::Variant) {
            return self.instantiate(id, variant);
        }
        if let Some((of, name)) = variant.name.rsplit_once("::")
            && let Some(of) = self.declared(of, BoxKind::Enum)
        {
            let Some(id) = self.variant_like(of, name) else { fail!("the program has no variant `{}`", variant.name) };
            return self.instantiate(id, variant);
        }
        let name = self.cx.heap.string(variant.short_name())?;
        let payload = match &variant.fields[..] {
            [] => return Ok(name),
            _ if !variant.is_positional() => self.import_map(variant.entries())?,
            [(_, only)] => self.import_part(only)?,
            several => self.import_array(several.iter().map(|(_, value)| value))?,
        };
        self.cx.new_map(&[name, payload])
    }

    fn declared(&self, name: &str, kind: BoxKind) -> Option<BoxId> {
        let Item::Box(id) = self.item(name)? else { return None };
        (self.cx.program().boxes[id].kind == kind).then_some(id)
    }

    fn variant_like(&self, of: BoxId, name: &str) -> Option<BoxId> {
        let program = self.cx.program();
        let following = (index_of(of) + 1..program.boxes.defs.len()).map(nth);
        let mut variants = following.take_while(|&id: &BoxId| program.boxes[id].parent == Some(of));
        variants.find(|&id| are_alike(short_name(program.box_name(id)), name))
    }

    fn instantiate(&self, id: BoxId, record: &Record) -> Outcome<Val> {
        let (cx, program) = (self.cx, self.cx.program());
        let members = program.boxes.members_of(id);
        let is_declared = |name: &str| members.iter().any(|member| &program.names[member.name] == name);
        if let Some((name, _)) = record.entries().find(|(name, _)| !is_declared(name)) {
            fail!("`{}` has no field `{name}`", record.name);
        }
        if members.is_empty() {
            return Ok(cx.singleton(id)?);
        }
        let mut slots = HeapVec::with_capacity(&cx.heap, members.len())?;
        for member in members {
            let name = &program.names[member.name];
            let value = match record.get(name) {
                Some(value) => self.import_part(value)?,
                // Serde leaves no trace of a field that it skips.
                None if cx.has_named_fields(id) => Val::NULL,
                None => fail!("`{}` needs a value for its field `{name}`", record.name),
            };
            if let Some(Field::Stored(_, rule)) = program.boxes.field(id, member.name) {
                cx.admit(rule, member.name, &value)?;
            }
            slots.push(value)?;
        }
        Ok(cx.instantiate(id, |slot| slots.get(slot).cloned())?)
    }
}

/// Runs code that copies these values out and may drop the copies. Dropping a [`Value`] recurses, and a `Drop` of its
/// own would keep hosts from moving its parts out.
#[inline]
pub(super) fn with_room_to_drop<T>(cx: Context, values: &[Val], action: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    const BYTES: usize = if cfg!(debug_assertions) { 4 * STACK_RED_ZONE } else { STACK_RED_ZONE };
    let has_parts = |value: &Val| matches!(value.kind(), Kind::Record | Kind::Variant | Kind::Array | Kind::Map);
    if values.iter().any(has_parts) { cx.heap.with_stack(BYTES, action) } else { action() }
}

/// Copies values out. Shared parts are copied each time they occur, so all the copies count towards the limits,
/// for as long as this lives.
pub(super) struct Export<'a> {
    cx: Context<'a>,
    /// Without them, all but plain values, arrays and maps become text.
    handles: Option<&'a Handles>,
    reservations: Vec<Reservation>,
    reserved: usize,
    bytes: usize,
    depth: u32,
}

impl<'a> Export<'a> {
    /// So little needs no account.
    const FREE_BYTES: usize = 4096;

    #[inline]
    pub fn with_text(cx: Context<'a>) -> Self {
        Self { cx, handles: None, reservations: Vec::new(), reserved: Self::FREE_BYTES, bytes: 0, depth: 0 }
    }

    #[inline]
    pub fn with_handles(scope: &Scope<'a>) -> Self {
        Self { handles: Some(&scope.bridge.handles), ..Self::with_text(scope.cx) }
    }

    #[inline(always)]
    pub fn value(&mut self, value: &Val) -> Outcome<Value> {
        Ok(match value.kind() {
            Kind::Null => Value::Null,
            Kind::Bool => Value::Bool(value.body() != 0),
            Kind::Int => Value::Int(value.body() as i64),
            Kind::Float => Value::Float(f64::from_bits(value.body())),
            _ => self.allocated(value)?,
        })
    }

    fn allocated(&mut self, value: &Val) -> Outcome<Value> {
        Ok(match (value.kind(), self.handles) {
            (Kind::String, _) => Value::String(self.text(value)?),
            (Kind::Array | Kind::Map, _) => self.deeper(|export| export.collection(value))?,
            (_, None) => Value::Opaque(self.text(value)?),
            (Kind::Record, _) => Value::Record(self.deeper(|export| export.record(value))?),
            (Kind::Variant, _) => Value::Variant(self.deeper(|export| export.record(value))?),
            (_, Some(handles)) => {
                self.count(Handles::BYTES_EACH)?;
                Value::Handle(handles.hold(value)?)
            }
        })
    }

    fn deeper<T>(&mut self, copy: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.depth > MAX_NESTING {
            fail!("a value for the host contains itself, or is nested more than {MAX_NESTING} deep");
        }
        self.depth += 1;
        let copy = self.cx.runtime.heap.with_stack_room(|| copy(self))?;
        self.depth -= 1;
        Ok(copy)
    }

    fn record(&mut self, value: &Val) -> Outcome<Box<Record>> {
        let Some(object) = value.as_object() else { return Err(self.cx.expected("a record", value)) };
        let program = self.cx.runtime.program();
        self.count(size_of::<Record>() + object.slots().len() * size_of::<(String, Value)>())?;
        let mut fields = Vec::with_capacity(object.slots().len());
        for (member, slot) in program.boxes.members_of(object.class()).iter().zip(object.slots()) {
            fields.push((self.copy(&program.names[member.name])?, self.value(&slot.get())?));
        }
        Ok(Box::new(Record { name: self.copy(program.box_name(object.class()))?, fields }))
    }

    fn collection(&mut self, value: &Val) -> Outcome<Value> {
        /// A B-tree allocates room for about this many entries at a time, and may leave half of it empty.
        const NODE_ENTRIES: usize = 12;
        if let Some(array) = value.as_array() {
            self.count(array.len() * size_of::<Value>())?;
            let mut elements = Vec::with_capacity(array.len());
            for element in array.iter() {
                elements.push(self.value(&element)?);
            }
            return Ok(Value::Array(elements));
        }
        let mut copy = BTreeMap::new();
        if let Some(entries) = value.as_map().map(|map| map.borrow().sorted()).transpose()? {
            self.count((2 * entries.len() + NODE_ENTRIES) * size_of::<(String, Value)>())?;
            for (key, value) in entries {
                copy.insert(self.text(&key)?, self.value(&value)?);
            }
        }
        Ok(Value::Map(copy))
    }

    fn text(&mut self, value: &Val) -> Outcome<String> {
        self.copy(self.cx.text_of(value)?.as_str().unwrap_or_default())
    }

    fn copy(&mut self, text: &str) -> Outcome<String> {
        /// What the system's allocator takes at least.
        const OVERHEAD: usize = 32;
        self.count(text.len() + OVERHEAD)?;
        Ok(text.to_owned())
    }

    fn count(&mut self, bytes: usize) -> Outcome<()> {
        self.bytes += bytes;
        if self.bytes > self.reserved {
            let more = self.bytes - self.reserved + self.bytes / 16;
            self.cx.meter.spend_on_bytes(more)?;
            self.reservations.push(self.cx.heap.reserve(more)?);
            self.reserved += more;
        }
        Ok(())
    }
}
