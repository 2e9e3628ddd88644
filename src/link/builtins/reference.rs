//! The table of built-ins as people read it, in the manual and in an editor.

use super::{Builtin, Form, Kind, Kinds};

/// The description of a built-in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LibraryEntry {
    /// How it is reached.
    pub form: Form,
    /// The types that a method belongs to. There are none if every value has it, or if it is no method.
    pub receivers: Vec<&'static str>,
    /// Its name, and other spellings of it.
    pub names: &'static [&'static str],
    /// Its parameters in their parentheses, as in `(from, to?)`.
    pub parameters: &'static str,
    /// Whether Hakorune has no such built-in.
    pub is_extension: bool,
    /// What it does, in Markdown.
    pub meaning: &'static str,
}

impl LibraryEntry {
    /// Every built-in function, constructor and method.
    pub fn all() -> impl Iterator<Item = Self> {
        Builtin::all().map(Self::of)
    }

    pub(super) fn of(builtin: Builtin) -> Self {
        let signature = builtin.signature();
        let doc = signature.doc.trim_start();
        let (parameters, rest) = doc.split_at(1 + doc.find(')').expect("a comment starts with the parameters"));
        let receives = |&kind: &Kind| signature.receivers != Kinds::ANY && signature.receivers.contains(kind);
        Self {
            form: signature.form,
            receivers: Kind::with_names().filter(receives).map(Kind::name).collect(),
            names: signature.names,
            parameters,
            is_extension: rest.starts_with('*'),
            meaning: rest.trim_start_matches(['*', ' ']),
        }
    }
}
