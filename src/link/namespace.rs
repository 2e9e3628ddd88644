//! Which declaration a name refers to, seen from a file.
//!
//! A bare name means the file's own declaration, else that of a direct import, else the last one loaded. A file's
//! own aliases come before those, and other files' aliases after them. A declaration hides a built-in only in the
//! files that import it, however indirectly.

use std::collections::hash_map::Entry;

use la_arena::{Arena, Idx};
use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{BoxId, FunctionId};
use crate::base::{FileId, List, Symbol};

/// Something that is declared at the top level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    Box(BoxId),
    Function(FunctionId),
}

/// Says whether a file is among those that were loaded for the program at hand. One compilation may check many.
pub(crate) type InView<'a> = &'a mut dyn FnMut(FileId) -> bool;

#[derive(Default)]
pub(crate) struct Namespace {
    declared: Chains<Item>,
    /// Variants under their short names.
    short_names: Chains<BoxId>,
    /// Aliases that lead to a declaration, and those that do not and so stand for a box without members.
    aliases: Chains<Item>,
    empty_aliases: Chains<Item>,
    /// What each `type` and `brand` is declared as, and where.
    synonyms: FxHashMap<BoxId, (FileId, Symbol)>,
    /// By file.
    imports: Vec<List<FileId>>,
    imported: Arena<FileId>,
    is_direct: FxHashSet<(FileId, FileId)>,
    /// The built-in names that some file declares, and what hides each of them in which file.
    contested: FxHashSet<Symbol>,
    hiding: FxHashMap<(FileId, Symbol), Item>,
    /// Each import as the imported file and its importer, sorted, and the files that a search has come to.
    importers: Vec<(FileId, FileId)>,
    reached: Vec<(FileId, Item)>,
}

impl Namespace {
    pub(super) fn clear(&mut self) {
        self.declared.clear();
        self.short_names.clear();
        self.aliases.clear();
        self.empty_aliases.clear();
        self.synonyms.clear();
        self.imports.clear();
        self.imported.clear();
        self.is_direct.clear();
        self.contested.clear();
        self.hiding.clear();
        self.importers.clear();
    }

    /// Adds a declaration, in the order of loading. One without a file is built in.
    pub fn declare(&mut self, file: Option<FileId>, name: Symbol, item: Item) {
        self.declared.add(file, name, item);
    }

    pub fn add_short_name(&mut self, file: Option<FileId>, name: Symbol, id: BoxId) {
        self.short_names.add(file, name, id);
    }

    pub(super) fn add_alias(&mut self, file: FileId, name: Symbol, item: Item) {
        self.aliases.add(Some(file), name, item);
    }

    pub(super) fn add_empty_alias(&mut self, file: FileId, name: Symbol, item: Item) {
        self.empty_aliases.add(Some(file), name, item);
    }

    pub(super) fn add_synonym(&mut self, id: BoxId, file: FileId, meaning: Symbol) {
        self.synonyms.insert(id, (file, meaning));
    }

    /// Notes the imports of the next file by id.
    pub(super) fn add_imports(&mut self, imports: impl Iterator<Item = FileId> + Clone) {
        let file = FileId(self.imports.len() as u32);
        self.is_direct.extend(imports.clone().map(|import| (file, import)));
        self.imports.push(List::collect(&mut self.imported, imports));
    }

    /// Passes each declaration of a built-in name on to the files that import it. In each, the nearest counts.
    pub(super) fn confine(&mut self, builtin: Symbol) {
        self.reached.clear();
        let links = self.declared.chain(builtin).map(|link| &self.declared.links[link]);
        self.reached.extend(links.filter_map(|link| Some((link.file?, link.value))));
        if self.reached.is_empty() || !self.contested.insert(builtin) {
            return;
        }
        if self.importers.is_empty() {
            self.importers.extend(self.is_direct.iter().map(|&(importer, imported)| (imported, importer)));
            self.importers.sort_unstable();
        }
        let mut next = 0;
        while let Some(&(file, item)) = self.reached.get(next) {
            next += 1;
            if let Entry::Vacant(entry) = self.hiding.entry((file, builtin)) {
                entry.insert(item);
                let rest = &self.importers[self.importers.partition_point(|&(imported, _)| imported < file)..];
                let own = rest.iter().take_while(|&&(imported, _)| imported == file);
                self.reached.extend(own.map(|&(_, importer)| (importer, item)));
            }
        }
    }

    /// What a file itself declares under a name.
    pub(super) fn own(&self, file: FileId, name: Symbol) -> Option<Item> {
        self.declared.own(file, name)
    }

    /// The declaration that a name means in a file. Constructors take no aliases.
    pub(super) fn declaration(&self, file: FileId, name: Symbol, in_view: InView) -> Option<Item> {
        self.own(file, name)
            .or_else(|| self.directly_imported(file, name))
            .or_else(|| self.hiding.get(&(file, name)).copied())
            .or_else(|| {
                let is_contested = self.contested.contains(&name);
                self.declared.last(name, &mut |other| !is_contested && in_view(other))
            })
    }

    /// The same, with aliases.
    pub fn item(&self, file: FileId, name: Symbol, in_view: InView) -> Option<Item> {
        (self.aliases.own(file, name))
            .or_else(|| self.declaration(file, name, in_view))
            .or_else(|| self.aliases.last(name, in_view))
            .or_else(|| self.empty_aliases.last(name, in_view))
    }

    /// What a name means in a file of a whole program.
    pub fn find(&self, file: FileId, name: Symbol) -> Option<Item> {
        self.item(file, name, &mut |_| true)
    }

    /// Goes through the imports or through the namesakes, whichever are fewer.
    fn directly_imported(&self, file: FileId, name: Symbol) -> Option<Item> {
        let imports = &self.imported[*self.imports.get(file.index())?];
        let found = if imports.len() < self.declared.count(name) {
            imports.iter().filter_map(|&import| self.declared.in_file.get(&(import, name)).copied()).max()
        } else {
            let is_direct = |from: FileId| self.is_direct.contains(&(file, from));
            self.declared.chain(name).find(|&link| self.declared.links[link].file.is_some_and(is_direct))
        };
        Some(self.declared.links[found?].value)
    }

    /// The variants in view with this short name, the last loaded first.
    pub(super) fn with_short_name<'a>(&'a self, name: Symbol, in_view: InView<'a>) -> impl Iterator<Item = BoxId> {
        self.short_names.visible(name, in_view)
    }

    pub(super) fn count_with_short_name(&self, name: Symbol) -> usize {
        self.short_names.count(name)
    }

    pub(super) fn synonym(&self, id: BoxId) -> Option<(FileId, Symbol)> {
        self.synonyms.get(&id).copied()
    }

    /// What may have misled a program about a box of this name.
    pub(super) fn pitfall(&self, name: Symbol) -> Option<&'static str> {
        match (self.declared.count(name), self.empty_aliases.count(name)) {
            (2.., _) => Some("that name is declared more than once, and each declaration is a type of its own"),
            (0, 1..) => {
                Some("this alias stands for no box, as its file has neither one of that name nor just one static box")
            }
            _ => None,
        }
    }

    /// Every name of a declaration or an alias, to suggest one.
    pub fn names(&self) -> impl Iterator<Item = Symbol> {
        [&self.declared, &self.aliases, &self.empty_aliases].into_iter().flat_map(|chains| chains.last.keys()).copied()
    }

    pub(super) fn all_short_names(&self) -> impl Iterator<Item = Symbol> {
        self.short_names.last.keys().copied()
    }
}

/// For each name, all that it was given to.
struct Chains<T> {
    links: Arena<Link<T>>,
    /// The newest link of each name, and the length of its chain.
    last: FxHashMap<Symbol, (Idx<Link<T>>, usize)>,
    in_file: FxHashMap<(FileId, Symbol), Idx<Link<T>>>,
}

struct Link<T> {
    value: T,
    file: Option<FileId>,
    earlier: Option<Idx<Link<T>>>,
}

impl<T> Default for Chains<T> {
    fn default() -> Self {
        Self { links: Arena::default(), last: FxHashMap::default(), in_file: FxHashMap::default() }
    }
}

impl<T: Copy> Chains<T> {
    fn clear(&mut self) {
        self.links.clear();
        self.last.clear();
        self.in_file.clear();
    }

    fn add(&mut self, file: Option<FileId>, name: Symbol, value: T) {
        let (earlier, count) = self.last.get(&name).copied().unzip();
        let link = self.links.alloc(Link { value, file, earlier });
        self.last.insert(name, (link, count.unwrap_or(0) + 1));
        if let Some(file) = file {
            self.in_file.insert((file, name), link);
        }
    }

    fn count(&self, name: Symbol) -> usize {
        self.last.get(&name).map_or(0, |&(_, count)| count)
    }

    fn own(&self, file: FileId, name: Symbol) -> Option<T> {
        self.in_file.get(&(file, name)).map(|&link| self.links[link].value)
    }

    fn chain(&self, name: Symbol) -> impl Iterator<Item = Idx<Link<T>>> {
        std::iter::successors(self.last.get(&name).map(|&(link, _)| link), |&link| self.links[link].earlier)
    }

    fn visible<'a>(&'a self, name: Symbol, in_view: InView<'a>) -> impl Iterator<Item = T> {
        let links = self.chain(name).map(|link| &self.links[link]);
        links.filter(move |link| link.file.is_none_or(&mut *in_view)).map(|link| link.value)
    }

    fn last(&self, name: Symbol, in_view: InView) -> Option<T> {
        self.visible(name, in_view).next()
    }
}
