//! Both JSON formats may write a function's arity after its name.

/// `Box.method/2` as `Box.method` and 2.
pub(super) fn split_arity(name: &str) -> (&str, Option<u32>) {
    match name.rsplit_once('/') {
        Some((path, arity)) if let Ok(arity) = arity.parse() => (path, Some(arity)),
        _ => (name, None),
    }
}
