//! The names that a host has promised to give a meaning when the program runs.

use serde::{Deserialize, Serialize};

/// The names of a host's functions and boxes, which programs may use without declaring them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostNames {
    /// Those for calls, which may have dots.
    pub functions: Vec<String>,
    /// Those for `new` and for calls of static methods.
    pub boxes: Vec<String>,
}

impl HostNames {
    pub(crate) fn is_empty(&self) -> bool {
        self.functions.is_empty() && self.boxes.is_empty()
    }

    pub(crate) fn has_function(&self, name: &str) -> bool {
        self.functions.iter().any(|function| function == name)
    }

    pub(crate) fn has_box(&self, name: &str) -> bool {
        self.boxes.iter().any(|own| own == name)
    }

    /// Whether the name is a value: that of a box, or the start of a function's dotted name.
    pub(crate) fn has_value(&self, name: &str) -> bool {
        self.has_box(name) || self.functions.iter().any(|own| own.split_once('.').is_some_and(|(root, _)| root == name))
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().chain(&self.boxes).map(String::as_str)
    }
}
