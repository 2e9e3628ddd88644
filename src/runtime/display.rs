//! Values as text.

use super::context::Context;
use super::descent::{Descend, OpenContainers};
use super::failure::{Failure, Outcome, Stop};
use super::heap::{Array, Heap, HeapMap, Object, TextBuilder, Val};
use super::library::text_of_document;
use super::members::Target;
use super::objects::State;
use crate::base::limits::MAX_NESTING;
use crate::link::{Builtin, DISPLAY_METHODS, Kind, Method};

/// The text of a string, an integer or a boolean.
#[inline(always)]
pub(super) fn simple_text(heap: &Heap, value: &Val) -> Option<Result<Val, Stop>> {
    match value.kind() {
        Kind::String => Some(Ok(value.clone())),
        Kind::Int => Some(heap.digits(value.body() as i64)),
        Kind::Bool => Some(heap.string(truth_text(value))),
        _ => None,
    }
}

fn truth_text(boolean: &Val) -> &'static str {
    if boolean.body() == 0 { "false" } else { "true" }
}

impl Context<'_> {
    /// A value as a string, as `toString()` gives it.
    #[inline]
    pub fn text_of(self, value: &Val) -> Outcome<Val> {
        simple_text(&self.heap, value).map_or_else(|| Page::new(self, false).of(value), |text| Ok(text?))
    }

    /// The text of a value that is a map's key, which has to tell it from other values.
    pub(super) fn key_text(self, value: &Val) -> Outcome<Val> {
        Page::new(self, true).of(value)
    }

    /// The texts of an array's elements, with a separator between them.
    pub(super) fn join(self, elements: &Array, separator: &str) -> Outcome<Val> {
        let mut page = Page::new(self, false);
        page.elements(elements, separator)?;
        Ok(page.text.finish()?)
    }

    /// The texts of two values, joined.
    pub(super) fn concat(self, left: &Val, right: &Val) -> Outcome<Val> {
        let (left, right) = (self.text_of(left)?, self.text_of(right)?);
        let (left, right) = left.as_text().zip(right.as_text()).expect("`text_of` gives strings");
        Ok(left.join(&self.heap, right)?)
    }
}

/// Text under construction.
struct Page<'a> {
    cx: Context<'a>,
    text: TextBuilder,
    is_key: bool,
    open: OpenContainers,
    /// How many of those are being written as what their `toString` gave.
    redirections: u32,
    written: usize,
}

impl Descend for Page<'_> {
    fn open_containers(&mut self) -> &mut OpenContainers {
        &mut self.open
    }
}

impl<'a> Page<'a> {
    fn new(cx: Context<'a>, is_key: bool) -> Self {
        Self { cx, text: TextBuilder::new(&cx.heap), is_key, open: HeapMap::new(&cx.heap), redirections: 0, written: 0 }
    }

    fn of(mut self, value: &Val) -> Outcome<Val> {
        self.value(value)?;
        Ok(self.text.finish()?)
    }

    fn value(&mut self, value: &Val) -> Outcome<()> {
        self.cx.meter.tally(&mut self.written)?;
        let runtime = self.cx.runtime;
        if let Some(function) = value.function() {
            return self.vague(value, format_args!("<fn {}>", runtime.program().function(function).name()));
        }
        if let Some(map) = value.as_map() {
            let size = map.borrow().len();
            return self.vague(value, format_args!("MapBox(size={size})"));
        }
        let written = match value.kind() {
            Kind::Null => self.text.push("void"),
            Kind::Bool => self.text.push(truth_text(value)),
            Kind::Int => self.text.push(itoa::Buffer::new().format(value.body() as i64)),
            Kind::Float => self.text.push_display(f64::from_bits(value.body())),
            Kind::String => self.text.push(value.as_str().unwrap_or_default()),
            Kind::Array | Kind::Instance | Kind::Record | Kind::Variant => return self.container(value),
            Kind::Host if let Some(text) = self.cx.text_of_host_box(value)? => return self.redirect(&text),
            Kind::Json => self.text.push(text_of_document(self.cx, value)?.as_str().unwrap_or_default()),
            _ if value.is_counted() => return self.vague(value, format_args!("<{}>", runtime.type_name(value))),
            _ => self.text.push_display(format_args!("<{}>", runtime.type_name(value))),
        };
        Ok(written?)
    }

    /// Writes text that other values have too.
    fn vague(&mut self, value: &Val, text: std::fmt::Arguments) -> Outcome<()> {
        if self.is_key {
            let found = self.cx.describe(value);
            let failure =
                Failure::script(format!("{found} cannot be a map's key: its text does not tell it from others"));
            return Err(failure.help("use a string or a number that names it, or give the box a `toString`"));
        }
        Ok(self.text.push_display(text)?)
    }

    fn container(&mut self, value: &Val) -> Outcome<()> {
        if self.descend(self.cx, value, |page| page.contents(value))? {
            return Ok(());
        }
        self.vague(value, format_args!("{}", if value.is(Kind::Array) { "[...]" } else { "..." }))
    }

    fn contents(&mut self, value: &Val) -> Outcome<()> {
        match (value.as_object(), value.as_array()) {
            (Some(object), _) if value.is(Kind::Instance) => self.instance(value, object),
            (Some(object), _) => self.data(value, object),
            (None, elements) => {
                self.text.push("[")?;
                elements.map_or(Ok(()), |elements| self.elements(elements, ", "))?;
                Ok(self.text.push("]")?)
            }
        }
    }

    /// An element's `toString` may change the array, so the rest is copied before the first that may have one.
    fn elements(&mut self, elements: &Array, separator: &str) -> Outcome<()> {
        let is_plain = |element: &Val| element.as_object().is_none() && element.as_array().is_none();
        let mut rest = 0..elements.len();
        let mut copy = Val::NULL;
        while let Some(index) = rest.next() {
            let element = copy.as_array().unwrap_or(elements).get(index).unwrap_or_default();
            if copy.is_null() && !is_plain(&element) && !rest.is_empty() {
                copy = self.cx.heap.array(elements.iter())?;
            }
            self.text.push(if index == 0 { "" } else { separator })?;
            self.value(&element)?;
        }
        Ok(())
    }

    fn instance(&mut self, value: &Val, object: &Object) -> Outcome<()> {
        let Some(text) = self.own_text(value, object)? else {
            return self.vague(value, format_args!("<{} instance>", self.cx.runtime.type_name(value)));
        };
        self.redirect(&text)
    }

    /// Writes the result of a `toString`. That may be another box with one, whose call starts after this one has ended.
    fn redirect(&mut self, text: &Val) -> Outcome<()> {
        self.redirections += 1;
        if self.redirections > MAX_NESTING {
            return Err(Failure::too_deep(MAX_NESTING as usize));
        }
        self.cx.runtime.heap.with_stack_room(|| self.value(text))?;
        self.redirections -= 1;
        Ok(())
    }

    /// What the box's own method for its text gives, be that inherited or delegated.
    fn own_text(&self, value: &Val, object: &Object) -> Outcome<Option<Val>> {
        let program = self.cx.program();
        let serves = |&name: &_| match program.boxes.method(object.class(), name) {
            Some(Method::Function(method)) => program.functions[method].arity == 0,
            Some(Method::Delegate { .. }) => true,
            None => false,
        };
        let name = DISPLAY_METHODS.iter().filter_map(|name| program.names.get(name)).find(serves);
        let Some(name) = name.filter(|_| object.state() != State::Dead) else { return Ok(None) };
        let mut receiver = [value.clone()];
        match self.cx.resolve_method(name, &mut receiver)? {
            Target::Found(resolved) => self.cx.finish(resolved, &receiver).map(Some),
            // It is the text of the value that it delegates to, which is written on this page so that a cycle shows.
            Target::Library(name) if self.cx.builtin_method(receiver[0].kind(), name) == Some(Builtin::ToString) => {
                Ok(receiver.into_iter().next())
            }
            Target::Library(name) => {
                if receiver[0].is(Kind::Host) {
                    self.cx.engine.refuse_attempt()?;
                }
                self.cx.call_method(name, &mut receiver).map(Some)
            }
        }
    }

    /// A record or a variant.
    fn data(&mut self, value: &Val, object: &Object) -> Outcome<()> {
        let program = self.cx.runtime.program();
        let is_record = value.is(Kind::Record);
        let (open, close) = if is_record { (" { ", " }") } else { ("(", ")") };
        self.text.push(program.box_name(object.class()))?;
        for (index, (field, member)) in object.slots().iter().zip(program.boxes.members_of(object.class())).enumerate()
        {
            self.text.push(if index == 0 { open } else { ", " })?;
            if is_record {
                self.text.push_display(format_args!("{}: ", &program.names[member.name]))?;
            }
            self.value(&field.get())?;
        }
        Ok(self.text.push(if object.slots().is_empty() { "" } else { close })?)
    }
}
