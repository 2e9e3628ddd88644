//! A JSON value with its position, and the errors for one that is not what it should be.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use crate::base::{Code, Pos, Problem, Span};

pub(super) type Read<T> = Result<T, Box<Problem>>;

#[derive(Clone, Copy)]
pub(super) struct Node<'j>(&'j Value<'j>);

impl<'j> Node<'j> {
    pub fn new(value: &'j Value<'j>) -> Self {
        Self(value)
    }

    pub fn pos(self) -> Pos {
        Pos(self.0.start() as u32)
    }

    /// The text between a string's quotes.
    pub fn inner_span(self) -> Span {
        Span::new(self.0.start() + 1..self.0.end() - 1)
    }

    /// The value of a key, unless it is absent or `null`.
    pub fn optional(self, key: &str) -> Option<Self> {
        let value = &self.0.as_object()?.get(key)?.value;
        value.as_null_keyword().is_none().then_some(Self(value))
    }

    pub fn get(self, key: &str) -> Read<Self> {
        if self.0.as_object().is_none() {
            return Err(self.expected(&format!("an object with `{key}`")));
        }
        self.optional(key).ok_or_else(|| self.malformed(format!("this object has no `{key}`")))
    }

    /// Whether this is a statement or an expression of that `type`.
    pub fn is(self, kind: &str) -> bool {
        self.text_at("type") == Some(kind)
    }

    pub fn text_at(self, key: &str) -> Option<&'j str> {
        self.optional(key)?.as_text()
    }

    pub fn as_text(self) -> Option<&'j str> {
        self.0.as_string_lit().map(|string| &*string.value)
    }

    pub fn text(self) -> Read<&'j str> {
        self.as_text().ok_or_else(|| self.expected("a string"))
    }

    /// A string that source could have as a name. Later stages give meanings of their own to some of the others.
    pub fn name(self) -> Read<&'j str> {
        let text = self.text()?;
        if is_name(text) { Ok(text) } else { Err(self.malformed("this is not a name")) }
    }

    pub fn bool(self) -> Read<bool> {
        self.0.as_boolean_lit().map(|literal| literal.value).ok_or_else(|| self.expected("`true` or `false`"))
    }

    /// The digits of a number, which may stand in quotes.
    pub fn digits(self) -> Read<&'j str> {
        let number = self.0.as_number_lit().map(|number| number.value);
        number.or(self.as_text()).ok_or_else(|| self.expected("a number"))
    }

    pub fn int(self) -> Read<i64> {
        self.digits()?.parse().map_err(|_| self.error(Code::BadNumber, "this is not an integer of 64 bits"))
    }

    pub fn items(self) -> Read<Vec<Self>> {
        let array = self.0.as_array().ok_or_else(|| self.expected("an array"))?;
        Ok(array.elements.iter().map(Self).collect())
    }

    /// The items of the array under a key that may be left out.
    pub fn list(self, key: &str) -> Read<Vec<Self>> {
        self.optional(key).map_or(Ok(Vec::new()), Self::items)
    }

    pub fn entries(self) -> Read<impl Iterator<Item = (&'j str, Self)>> {
        let object = self.0.as_object().ok_or_else(|| self.expected("an object"))?;
        Ok(object.properties.iter().map(|property| (property.name.as_str(), Self(&property.value))))
    }

    /// Visits this value and all that it holds.
    pub fn walk(self, visit: &mut impl FnMut(Self)) {
        visit(self);
        match self.0 {
            Value::Object(object) => object.properties.iter().for_each(|property| Self(&property.value).walk(visit)),
            Value::Array(array) => array.elements.iter().for_each(|element| Self(element).walk(visit)),
            _ => {}
        }
    }

    pub fn error(self, code: Code, message: impl Into<String>) -> Box<Problem> {
        Problem::new(code, self.pos(), message).into()
    }

    pub fn malformed(self, message: impl Into<String>) -> Box<Problem> {
        self.error(Code::BadProgramJson, message)
    }

    pub fn unsupported(self, what: &str) -> Box<Problem> {
        self.error(Code::Unsupported, format!("{what} is not supported"))
    }

    fn expected(self, what: &str) -> Box<Problem> {
        let found = match self.0 {
            Value::StringLit(_) => "a string",
            Value::NumberLit(_) => "a number",
            Value::BooleanLit(_) => "a boolean",
            Value::Object(_) => "an object",
            Value::Array(_) => "an array",
            Value::NullKeyword(_) => "`null`",
        };
        self.malformed(format!("expected {what}, found {found}"))
    }
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first))
        && text.chars().all(unicode_ident::is_xid_continue)
}
