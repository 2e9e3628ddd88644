//! What the linker has made of the names of each file, for tools.

use std::cell::OnceCell;
use std::path::Path;

use super::Compiler;
use crate::base::{FileId, Pos, Source};
use crate::link::{BoxId, Files, Item, Member, MemberKind, short_name};
use crate::modules::{Places, Projects};
use crate::syntax::{BoxKind, DeclarationKind, FunctionKind};

/// The names outside functions, as one file of the last compilation sees them.
pub struct FileScope<'a> {
    compiler: &'a Compiler,
    file: FileId,
    /// By file: whether this one imports it, however indirectly.
    in_view: OnceCell<Vec<bool>>,
}

/// A box, a function or a member.
#[derive(Clone, Copy, Debug)]
pub struct Definition<'a> {
    /// The name that it is declared with. That of a variant is without its enum.
    pub name: &'a str,
    /// What it is.
    pub kind: DeclarationKind,
    /// Its file and the position of its name, unless it is built in.
    pub place: Option<(&'a Source, Pos)>,
    as_box: Option<BoxId>,
}

impl Compiler {
    /// The scope of each file of the last compilation, even if that failed.
    ///
    /// ```
    /// let mut compiler = hakoc::Compiler::new();
    /// compiler.check(&[hakoc::Input::Text { name: "point.hako", text: "box Point { x }" }], None)?;
    /// let scope = compiler.scopes().next().unwrap();
    /// assert_eq!(scope.members(scope.definition("Point").unwrap())[0].name, "x");
    /// # Ok::<(), hakoc::Diagnostics>(())
    /// ```
    pub fn scopes(&self) -> impl Iterator<Item = FileScope<'_>> {
        (0..self.loader.count() as u32).map(|file| FileScope {
            compiler: self,
            file: FileId(file),
            in_view: OnceCell::new(),
        })
    }

    /// The modules that the manifest of an entry file names, in no order.
    pub fn module_names(&self, entry: &Path) -> Vec<String> {
        let mut projects = Projects::default();
        let (project, _) = projects.find(&mut Places::new(&*self.sources), entry);
        projects.imports(project).map_or_else(Vec::new, |imports| imports.names().map(str::to_owned).collect())
    }
}

impl<'a> FileScope<'a> {
    /// The file.
    pub fn source(&self) -> &'a Source {
        self.source_of(self.file)
    }

    /// Each `using` that leads to a file: the position of its target, its alias, and that file.
    pub fn imports(&self) -> impl Iterator<Item = (Pos, &'a str, &'a Source)> {
        let imports = self.compiler.loader.imports(self.file).iter();
        imports.map(|import| (import.pos, &self.compiler.program.0.names[import.alias], self.source_of(import.file)))
    }

    /// What a name means here, unless a variable hides it.
    pub fn definition(&self, name: &str) -> Option<Definition<'a>> {
        let program = &self.compiler.program.0;
        let in_view = &mut |file: FileId| self.in_view.get_or_init(|| self.files_in_view())[file.index()];
        Some(match program.namespace.item(self.file, program.names.get(name)?, in_view)? {
            Item::Box(id) => self.of_box(id),
            Item::Function(id) => {
                let function = &program.functions[id];
                let place = Some((self.source_of(function.file), function.pos));
                let kind = DeclarationKind::Function(function.kind);
                Definition { name: &program.names[function.name], kind, place, as_box: None }
            }
        })
    }

    /// Every name that has a definition here, some more than once, and each variant as `Enum::Variant`.
    pub fn definitions(&self) -> impl Iterator<Item = (&'a str, Definition<'a>)> {
        self.compiler.program.0.declared_names().filter_map(|name| Some((name, self.definition(name)?)))
    }

    /// The types and the variants that the pattern at a position takes.
    pub fn pattern(&self, pos: Pos) -> impl Iterator<Item = Definition<'a>> {
        let meanings = &self.compiler.program.0.meanings;
        meanings.pattern(self.file, pos).into_iter().flat_map(|id| meanings.parts(id).1).map(|&id| self.of_box(id))
    }

    /// The variants of an enum, or the members of a box with the inherited ones. Of several with one name, the first
    /// counts. The fields that are only assigned come last.
    pub fn members(&self, owner: Definition) -> Vec<Definition<'a>> {
        let boxes = &self.compiler.program.0.boxes;
        if matches!(owner.kind, DeclarationKind::Box(BoxKind::Enum)) {
            let variants = boxes.defs.iter().filter(|(_, variant)| variant.parent == owner.as_box);
            return variants.map(|(id, _)| self.of_box(id)).collect();
        }
        let mut declared = Vec::new();
        let mut assigned = Vec::new();
        for id in std::iter::successors(owner.as_box, |&id| boxes[id].parent) {
            let source = self.of_box(id).place.map(|(source, _)| source);
            for member in boxes.members[boxes[id].members].iter().rev() {
                let list = if member.kind == MemberKind::Assigned { &mut assigned } else { &mut declared };
                list.extend(self.of_member(member, source));
            }
        }
        declared.extend(assigned.into_iter().rev());
        declared
    }

    fn of_box(&self, id: BoxId) -> Definition<'a> {
        let program = &self.compiler.program.0;
        let def = &program.boxes[id];
        let file = self.compiler.linker.file_of(id);
        Definition {
            name: short_name(&program.names[def.name]),
            kind: DeclarationKind::Box(def.kind),
            place: file.map(|file| (self.source_of(file), def.pos)),
            as_box: Some(id),
        }
    }

    fn of_member(&self, member: &Member, source: Option<&'a Source>) -> Option<Definition<'a>> {
        let program = &self.compiler.program.0;
        let kind = match member.kind {
            MemberKind::Entry(_) => return None,
            MemberKind::Function(id) if program.functions[id].kind == FunctionKind::Initializer => return None,
            MemberKind::Function(id) => DeclarationKind::Function(program.functions[id].kind),
            MemberKind::Delegate { .. } => DeclarationKind::Function(FunctionKind::Method),
            MemberKind::Field(_) | MemberKind::Assigned => DeclarationKind::Field,
        };
        let place = source.map(|source| (source, member.pos));
        Some(Definition { name: &program.names[member.name], kind, place, as_box: None })
    }

    fn source_of(&self, file: FileId) -> &'a Source {
        &self.compiler.program.sources()[file.index()]
    }

    fn files_in_view(&self) -> Vec<bool> {
        let loader = &self.compiler.loader;
        let mut in_view = vec![false; loader.count()];
        let mut waiting = vec![self.file];
        while let Some(file) = waiting.pop() {
            if !std::mem::replace(&mut in_view[file.index()], true) {
                waiting.extend(loader.imports(file).iter().map(|import| import.file));
            }
        }
        in_view
    }
}
