//! Writing a value that may be nested deeply, or contain itself.

use super::context::Context;
use super::failure::Outcome;
use super::heap::{HeapMap, Val};

/// The containers that are being written, which a cycle would lead back to.
pub(super) type OpenContainers = HeapMap<u64, ()>;

pub(super) trait Descend: Sized {
    fn open_containers(&mut self) -> &mut OpenContainers;

    /// Runs `write` with room on the stack, unless the container is open already, and says whether it did.
    fn descend(&mut self, cx: Context, container: &Val, write: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<bool> {
        if !self.open_containers().insert(container.body(), ())? {
            return Ok(false);
        }
        cx.heap.with_stack_room(|| write(self))?;
        self.open_containers().remove(&container.body());
        Ok(true)
    }
}
