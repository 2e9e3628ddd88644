//! Takes the arguments of built-ins as the types that they need.

use crate::runtime::failure::{Failure, Outcome};
use crate::runtime::heap::{Array, Text, Val};
use crate::runtime::state::Runtime;

impl Runtime {
    #[inline]
    pub(super) fn int(&self, argument: &Val) -> Outcome<i64> {
        argument.as_int().ok_or_else(|| self.expected("an integer", argument))
    }

    /// A size, a count or an offset.
    pub(super) fn count(&self, argument: &Val) -> Outcome<usize> {
        let count = self.int(argument)?;
        usize::try_from(count).map_err(|_| Failure::script(format!("expected an integer of at least 0, found {count}")))
    }

    pub(super) fn array<'v>(&self, argument: &'v Val) -> Outcome<&'v Array> {
        argument.as_array().ok_or_else(|| self.expected("an array", argument))
    }

    #[inline]
    pub(super) fn text<'v>(&self, argument: &'v Val) -> Outcome<Text<'v>> {
        argument.as_text().ok_or_else(|| self.expected("a string", argument))
    }

    #[inline]
    pub(super) fn str<'v>(&self, argument: &'v Val) -> Outcome<&'v str> {
        self.text(argument).map(Text::as_str)
    }

    /// A string all of which the built-in may look at.
    #[inline]
    pub(super) fn scanned<'v>(&self, argument: &'v Val) -> Outcome<&'v str> {
        let text = self.str(argument)?;
        self.meter.spend_on_bytes(text.len())?;
        Ok(text)
    }

    /// A path or a name. Its length is bounded, as the system and messages take copies outside the heap.
    pub(super) fn name_text<'v>(&self, argument: &'v Val) -> Outcome<&'v str> {
        const MAX_BYTES: usize = 64 << 10;
        match self.scanned(argument)? {
            name if name.len() <= MAX_BYTES => Ok(name),
            _ => Err(Failure::script(format!("a path or a name may have at most {MAX_BYTES} bytes"))),
        }
    }
}
