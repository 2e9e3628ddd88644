//! Splits and joins the flow of control.

use super::{Builder, Path};
use crate::optimize::ir::{BlockId, End, Type, Value};

impl Builder<'_> {
    /// Sets the current block aside. There is no path from code that cannot be reached.
    pub(super) fn suspend(&mut self, values: Vec<Value>) -> Option<Path> {
        let path = self.is_reachable.then_some(Path { block: self.block, checkpoint: self.checkpoint, values });
        self.abandon();
        path
    }

    /// Ends the current block.
    pub(super) fn close(&mut self, end: End) {
        if self.is_reachable {
            self.graph[self.block].end = end;
        }
        self.abandon();
    }

    /// Whatever is emitted next goes to a block that nothing leads to.
    fn abandon(&mut self) {
        if self.is_reachable {
            (self.block, self.is_reachable) = (self.graph.add_block(true), false);
        }
    }

    /// Ends the current block with a choice among this many new ones. They are paths if it could be reached.
    pub(super) fn fork(&mut self, ways: usize, end: impl FnOnce(Vec<BlockId>) -> End) -> Vec<Option<Path>> {
        let is_cold = self.graph[self.block].is_cold;
        let is_reachable = self.is_reachable;
        let checkpoint = self.checkpoint;
        let blocks: Vec<_> = (0..ways).map(|_| self.graph.add_block(is_cold)).collect();
        self.close(end(blocks.clone()));
        blocks.into_iter().map(|block| is_reachable.then_some(Path { block, checkpoint, values: Vec::new() })).collect()
    }

    /// Goes on where a condition holds, and gives the path on which it does not.
    pub(super) fn branch(&mut self, condition: Value) -> Option<Path> {
        match self.graph.as_bool(condition) {
            Some(true) => None,
            Some(false) => self.suspend(Vec::new()),
            None => {
                let mut ways = self.fork(2, |blocks| End::Branch(condition, [blocks[0], blocks[1]]));
                self.join(ways[0].take());
                ways[1].take()
            }
        }
    }

    /// Goes on where these paths meet, and gives their values, merged. There are none if there is no path.
    pub(super) fn join(&mut self, paths: impl IntoIterator<Item = Path>) -> Vec<Value> {
        let mut paths: Vec<_> = paths.into_iter().collect();
        let Some(first) = paths.first() else { return Vec::new() };
        self.checkpoint = first.checkpoint.filter(|_| paths.iter().all(|path| path.checkpoint == first.checkpoint));
        self.is_reachable = true;
        if paths.len() == 1 {
            self.block = first.block;
            return paths.swap_remove(0).values;
        }
        self.block = self.graph.add_block(paths.iter().all(|path| self.graph[path.block].is_cold));
        let mut merged = first.values.clone();
        let differs = |&index: &usize| paths.iter().any(|path| path.values[index] != first.values[index]);
        let differing: Vec<_> = (0..merged.len()).filter(differs).collect();
        for &index in &differing {
            let ty = paths.iter().map(|path| self.ty(path.values[index])).fold(Type::NONE, Type::join);
            merged[index] = self.graph.add_param(self.block, ty);
        }
        for path in &paths {
            self.graph[path.block].end =
                End::Jump(self.block, differing.iter().map(|&index| path.values[index]).collect());
        }
        merged
    }

    /// [`Self::join`] for paths with one value.
    pub(super) fn join_results(&mut self, paths: impl IntoIterator<Item = Path>) -> Value {
        self.join(paths).pop().unwrap_or_else(|| self.null())
    }

    /// Computes a value by the first case whose guards pass. If none does, it takes `otherwise` where `is_open`
    /// or the instruction has been diverted, and else fails as a guard would. A case has no guard after its first effect.
    pub(super) fn cases<Case: Copy>(
        &mut self,
        cases: &[Case],
        is_open: bool,
        emit: impl Fn(&mut Self, Case) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let is_open = is_open || cases.is_empty() || self.site().was_diverted.get() || !self.facts.trusts_feedback;
        let mut results = Vec::new();
        for (nth, &case) in cases.iter().enumerate() {
            let is_last = nth + 1 == cases.len();
            let outer = if is_last && !is_open { None } else { Some(self.misses.replace(Vec::new())) };
            let result = emit(self, case);
            results.extend(self.suspend(vec![result]));
            if let Some(outer) = outer {
                let misses = std::mem::replace(&mut self.misses, outer).unwrap_or_default();
                self.join(misses);
                self.graph[self.block].is_cold |= is_last && self.graph[self.block].insts.is_empty();
            }
            if !self.is_reachable {
                return self.join_results(results);
            }
        }
        let result = otherwise(self);
        results.extend(self.suspend(vec![result]));
        self.join_results(results)
    }
}
