//! Values as source would spell them, which unlike `print` tells `1` from `"1"` and shows what a map holds.

use super::{buffers, console, document};
use crate::link::{BoxId, Kind};
use crate::runtime::context::Context;
use crate::runtime::descent::{Descend, OpenContainers};
use crate::runtime::failure::Outcome;
use crate::runtime::heap::{HeapMap, HeapVec, TextBuilder, Val};

/// About how much of a value a message shows.
pub(super) const SHOWN_BYTES: usize = 100;

pub(super) fn inspect(cx: Context, args: &[Val]) -> Outcome<Val> {
    Inspection::of(cx, &args[0], false)
}

/// The start of a value, for a message. A box is shown by its `toString`.
pub(super) fn show(cx: Context, value: &Val) -> Outcome<String> {
    Ok(cx.str(&Inspection::of(cx, value, true)?)?.to_owned())
}

pub(super) fn shortened(text: &str) -> String {
    crate::base::shortened(text, SHOWN_BYTES).into_owned()
}

/// The elements of an array, the keys and values of a map in turn, or the fields of a record or a variant.
pub(super) fn parts_of(cx: Context, container: &Val) -> Outcome<HeapVec<Val>> {
    let mut parts = HeapVec::new(&cx.heap);
    if let Some(array) = container.as_array() {
        array.iter().try_for_each(|element| parts.push(element))?;
    } else if let Some(map) = container.as_map() {
        cx.meter.spend_on_bytes(map.borrow().key_bytes())?;
        for (key, value) in map.borrow().sorted()? {
            parts.push(key)?;
            parts.push(value)?;
        }
    } else if let Some(object) = container.as_object() {
        object.slots().iter().try_for_each(|field| parts.push(field.get()))?;
    }
    cx.meter.spend_on_elements(parts.len())?;
    Ok(parts)
}

struct Inspection<'a> {
    cx: Context<'a>,
    text: TextBuilder,
    is_brief: bool,
    open: OpenContainers,
    written: usize,
}

impl Descend for Inspection<'_> {
    fn open_containers(&mut self) -> &mut OpenContainers {
        &mut self.open
    }
}

impl<'a> Inspection<'a> {
    fn of(cx: Context<'a>, value: &Val, is_brief: bool) -> Outcome<Val> {
        let (text, open) = (TextBuilder::new(&cx.heap), HeapMap::new(&cx.heap));
        let mut inspection = Self { cx, text, is_brief, open, written: 0 };
        inspection.value(value)?;
        Ok(inspection.text.finish()?)
    }

    fn value(&mut self, value: &Val) -> Outcome<()> {
        let cx = self.cx;
        cx.meter.tally(&mut self.written)?;
        let written = match value.kind() {
            Kind::Float => self.text.push_display(format_args!("{:?}", f64::from_bits(value.body()))),
            Kind::String if self.is_brief => self.text.push_display(format_args!("{:?}", shortened(cx.str(value)?))),
            Kind::String => self.text.push_display(format_args!("{:?}", cx.scanned(value)?)),
            Kind::Array | Kind::Map | Kind::Record | Kind::Variant => return self.container(value),
            _ if self.is_brief => self.text.push(&shortened(cx.str(&console::shown(cx, value)?)?)),
            Kind::Instance | Kind::Json | Kind::JsonNode | Kind::Toml => return self.container(value),
            Kind::Regex => {
                let pattern = super::regex::pattern(cx, std::slice::from_ref(value))?;
                self.text.push_display(format_args!("RegexBox({:?})", cx.scanned(&pattern)?))
            }
            Kind::Buffer => self.text.push_display(format_args!("BufferBox({:?})", &*buffers::bytes_of(cx, value)?)),
            _ => self.text.push(cx.str(&console::shown(cx, value)?)?),
        };
        Ok(written?)
    }

    fn container(&mut self, value: &Val) -> Outcome<()> {
        if !self.descend(self.cx, value, |inspection| inspection.contents(value))? {
            self.text.push("<cycle>")?;
        }
        Ok(())
    }

    fn contents(&mut self, value: &Val) -> Outcome<()> {
        let cx = self.cx;
        match (value.kind(), value.declaration()) {
            (Kind::Array, _) => self.parts(["[", "]"], &parts_of(cx, value)?, false),
            (Kind::Map, _) => self.parts(["%{", "}"], &parts_of(cx, value)?, true),
            (kind, id) => {
                self.text.push(cx.type_name(value))?;
                match id {
                    None => self.parts(["(", ")"], &[document::contents(value)], false),
                    Some(id) if kind != Kind::Variant || cx.has_named_fields(id) => self.fields(value, id),
                    Some(_) if value.as_object().is_some_and(|variant| variant.slots().is_empty()) => Ok(()),
                    Some(_) => self.parts(["(", ")"], &parts_of(cx, value)?, false),
                }
            }
        }
    }

    fn parts(&mut self, [open, close]: [&str; 2], parts: &[Val], are_entries: bool) -> Outcome<()> {
        self.text.push(open)?;
        for (index, part) in parts.iter().enumerate() {
            if index > 0 {
                self.text.push(if are_entries && index % 2 == 1 { " => " } else { ", " })?;
            }
            if self.breaks_off()? {
                break;
            }
            self.value(part)?;
        }
        Ok(self.text.push(close)?)
    }

    fn fields(&mut self, value: &Val, id: BoxId) -> Outcome<()> {
        self.text.push(" {")?;
        let mut separator = " ";
        for &(name, slot) in self.cx.stored_fields(id)?.iter() {
            let field = self.cx.heap.slot(value, slot);
            // A field that is added to one instance gets a slot in all of them.
            if field.is_null() && self.cx.program().boxes.field(id, name).is_none() {
                continue;
            }
            self.text.push(separator)?;
            separator = ", ";
            if self.breaks_off()? {
                break;
            }
            self.text.push_display(format_args!("{}: ", self.cx.name(name)))?;
            self.value(&field)?;
        }
        Ok(self.text.push(" }")?)
    }

    /// Marks the place at which a brief text has become long enough.
    fn breaks_off(&mut self) -> Outcome<bool> {
        let is_enough = self.is_brief && self.text.byte_len() > SHOWN_BYTES;
        if is_enough {
            self.text.push("…")?;
        }
        Ok(is_enough)
    }
}
