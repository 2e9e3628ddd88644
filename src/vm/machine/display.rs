//! Values as text.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::{Machine, too_deep, with_stack_room};
use crate::base::limits::MAX_NESTING;
use crate::base::nth;
use crate::vm::error::Outcome;
use crate::vm::value::{Kind, Object, Val};
use crate::vm::world::State;

/// The methods by which a box gives its own text, in order of preference.
const DISPLAY_METHODS: [&str; 4] = ["toString", "to_string", "str", "stringify"];

/// Text under construction.
#[derive(Default)]
struct Page {
    text: String,
    /// How long the text may get before more memory is asked for.
    reserved: usize,
    /// The containers that are being written, which a cycle would lead back to.
    open: FxHashSet<u64>,
    /// How many of those are being written as what their `toString` gave.
    redirections: u32,
}

impl Machine<'_> {
    /// A value as a string, as `toString()` gives it.
    pub fn text_of(&mut self, value: &Val) -> Outcome<Val> {
        match value.kind() {
            Kind::Int => Ok(Val::digits(value.body() as i64)),
            Kind::String => Ok(value.clone()),
            Kind::Bool => Ok(bool_text(value).into()),
            _ => self.join(std::slice::from_ref(value), ""),
        }
    }

    /// The texts of some values, with a separator between them.
    pub fn join(&mut self, values: &[Val], separator: &str) -> Outcome<Val> {
        let mut page = Page::default();
        self.write_all(&mut page, values, separator)?;
        self.reserve_string(page.text.len())?;
        Ok(page.text.as_str().into())
    }

    /// The texts of two values, joined.
    pub fn concat(&mut self, left: &Val, right: &Val) -> Outcome<Val> {
        let (left, right) = (self.text_of(left)?, self.text_of(right)?);
        let (left, right) = left.as_text().zip(right.as_text()).expect("`text_of` gives strings");
        if let Some(joined) = left.join_in_place(right) {
            return Ok(joined);
        }
        let len = left.as_str().len() + right.as_str().len();
        self.world.heap.charge(left.joined_capacity(right) - len);
        self.reserve_string(len)?;
        Ok(left.join(right))
    }

    /// A value's type with its article, for messages.
    pub fn describe(&self, value: &Val) -> String {
        match self.world.type_name(value) {
            _ if value.is_null() => "null".to_owned(),
            name if name.starts_with(['A', 'E', 'I', 'O']) => format!("an `{name}`"),
            name => format!("a `{name}`"),
        }
    }

    fn write_all(&mut self, page: &mut Page, values: &[Val], separator: &str) -> Outcome<()> {
        for (index, value) in values.iter().enumerate() {
            page.text.push_str(if index == 0 { "" } else { separator });
            self.write(page, value)?;
        }
        Ok(())
    }

    fn write(&mut self, page: &mut Page, value: &Val) -> Outcome<()> {
        if page.text.len() > page.reserved {
            self.reserve_string(page.text.len())?;
            page.reserved = page.text.len() + page.text.len() / 4 + 1024;
        }
        let text = &mut page.text;
        let written = match value.kind() {
            Kind::Null => text.write_str("void"),
            Kind::Bool => text.write_str(bool_text(value)),
            Kind::Int => text.write_str(itoa::Buffer::new().format(value.body() as i64)),
            Kind::Float => write!(text, "{}", f64::from_bits(value.body())),
            Kind::String => text.write_str(value.as_str().unwrap_or_default()),
            Kind::Map => write!(text, "MapBox(size={})", value.as_map().map_or(0, |map| map.borrow().len())),
            Kind::Function => {
                let function = value.as_function().map_or(0, |function| function.shape.get());
                write!(text, "<fn {}>", self.world.program.0.function(nth(function as usize)).name())
            }
            Kind::Array | Kind::Instance | Kind::Record | Kind::Variant => return self.write_container(page, value),
            _ => write!(text, "<{}>", self.world.type_name(value)),
        };
        written.expect("a string takes any text");
        Ok(())
    }

    fn write_container(&mut self, page: &mut Page, value: &Val) -> Outcome<()> {
        if !page.open.insert(value.body()) {
            page.text.push_str(if value.kind() == Kind::Array { "[...]" } else { "..." });
            return Ok(());
        }
        with_stack_room(|| match value.as_object() {
            Some(object) => self.write_object(page, value, object),
            None => {
                // A copy, as an element's `toString` may change the array.
                let elements = value.as_array().map(|array| array.borrow().clone()).unwrap_or_default();
                page.text.push('[');
                self.write_all(page, &elements, ", ").map(|()| page.text.push(']'))
            }
        })?;
        page.open.remove(&value.body());
        Ok(())
    }

    fn write_object(&mut self, page: &mut Page, value: &Val, object: &Object) -> Outcome<()> {
        let (world, class) = (&self.world, self.world.built(object.class()));
        let mut own = DISPLAY_METHODS.iter().filter_map(|name| class.function(world.names.get(name)?));
        if let Some(method) = own.find(|&method| world.program.0.functions[method].arity == 0)
            && object.state() != State::Dead
        {
            let text = self.call(method, std::slice::from_ref(value))?;
            // The result may be another box with a `toString`, whose call starts after this one has ended.
            page.redirections += 1;
            if page.redirections > MAX_NESTING {
                return Err(too_deep(MAX_NESTING as usize));
            }
            return self.write(page, &text).map(|()| page.redirections -= 1);
        }
        let name = world.box_name(object.class());
        let fields: Vec<_> = object.slots().iter().map(|slot| slot.get()).collect();
        match value.kind() {
            Kind::Instance => page.text.extend(["<", name, " instance>"]),
            _ if fields.is_empty() => page.text.push_str(name),
            Kind::Variant => {
                page.text.extend([name, "("]);
                self.write_all(page, &fields, ", ")?;
                page.text.push(')');
            }
            _ => {
                page.text.push_str(name);
                for (slot, field) in fields.iter().enumerate() {
                    let name = &self.world.names[self.world.built(object.class()).slot_names[slot]];
                    page.text.extend([if slot == 0 { " { " } else { ", " }, name, ": "]);
                    self.write(page, field)?;
                }
                page.text.push_str(" }");
            }
        }
        Ok(())
    }
}

fn bool_text(value: &Val) -> &'static str {
    if value.body() == 0 { "false" } else { "true" }
}
