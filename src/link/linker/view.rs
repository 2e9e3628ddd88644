//! The order in which files count as loaded, and which of them each can see.
//!
//! A program sees all its files. When many inputs are checked at once, each sees only what it imports, however
//! indirectly, and a file that is no input sees what the first input that reaches it does.

use std::collections::VecDeque;

use super::files::Files;
use crate::base::FileId;

#[derive(Default)]
pub(super) struct View {
    /// Imports before their importers.
    order: Vec<FileId>,
    nodes: Vec<Node>,
    has_many_inputs: bool,
    /// The files being ordered, each with the number of its imports that have been followed.
    path: Vec<(FileId, usize)>,
    /// A search from `searching` that goes only as far as the questions so far have needed.
    frontier: VecDeque<FileId>,
    searching: Option<FileId>,
    searches: u32,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// The input whose view it has.
    root: Option<FileId>,
    leads_to_damage: bool,
    /// The last search that found it.
    found_by: u32,
    /// The last input known to reach it. A search that finds that one need go no further.
    reached_from: Option<FileId>,
}

impl View {
    pub fn order_files(&mut self, files: &impl Files) {
        self.order.clear();
        self.nodes.clear();
        self.nodes.resize(files.count(), Node::default());
        self.searching = None;
        self.searches = 0;
        let inputs = (0..files.count() as u32).map(FileId).take_while(|&file| files.is_input(file));
        self.has_many_inputs = inputs.clone().nth(1).is_some();
        for input in inputs {
            self.visit(input, input, files);
            while let Some((file, followed)) = self.path.last_mut() {
                if let Some(import) = files.imports(*file).get(*followed) {
                    *followed += 1;
                    self.visit(import.file, input, files);
                } else {
                    self.order.push(*file);
                    self.path.pop();
                }
            }
        }
        self.spread_damage(files);
    }

    fn visit(&mut self, file: FileId, input: FileId, files: &impl Files) {
        let root = &mut self.nodes[file.index()].root;
        if root.is_none() {
            *root = Some(if files.is_input(file) { file } else { input });
            self.path.push((file, 0));
        }
    }

    fn spread_damage(&mut self, files: &impl Files) {
        let mut waiting: Vec<_> = self.order.iter().copied().filter(|&file| files.is_damaged(file)).collect();
        if waiting.is_empty() {
            return;
        }
        let mut importers = vec![Vec::new(); files.count()];
        for &file in &self.order {
            for import in files.imports(file) {
                importers[import.file.index()].push(file);
            }
        }
        while let Some(file) = waiting.pop() {
            self.nodes[file.index()].leads_to_damage = true;
            waiting.append(&mut importers[file.index()]);
        }
    }

    pub fn order(&self) -> &[FileId] {
        &self.order
    }

    pub fn root(&self, file: FileId) -> FileId {
        self.nodes[file.index()].root.unwrap_or(file)
    }

    pub fn sees_damage(&self, file: FileId) -> bool {
        self.nodes[self.root(file).index()].leads_to_damage
    }

    /// Whether `target` is in the view of `file`.
    pub fn reaches(&mut self, file: FileId, target: FileId, files: &impl Files) -> bool {
        if !self.has_many_inputs {
            return true;
        }
        let root = self.root(file);
        if self.searching.replace(root) != Some(root) {
            self.searches += 1;
            self.frontier.clear();
            self.find(root);
        }
        let shortcut = self.nodes[target.index()].reached_from.unwrap_or(target);
        while [target, shortcut].iter().all(|goal| self.nodes[goal.index()].found_by != self.searches) {
            let Some(next) = self.frontier.pop_front() else { return false };
            for import in files.imports(next) {
                self.find(import.file);
            }
        }
        self.nodes[target.index()].reached_from = Some(root);
        true
    }

    fn find(&mut self, file: FileId) {
        if std::mem::replace(&mut self.nodes[file.index()].found_by, self.searches) != self.searches {
            self.frontier.push_back(file);
        }
    }
}
