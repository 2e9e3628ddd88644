//! Scopes.

mod binding;

pub use binding::{Binding, BindingFlags, BindingId};
