//! The boxes and function signatures of a file, checked for all that the linker guarantees of compiled code.

use foldhash::{HashMap, HashSet};

use super::definition::Definition;
use super::flaw::Flaw;
use crate::base::{FileId, List, Pos, index_of, known, nth};
use crate::formats::mir_json::schema::{BoxExtension, FunctionExtension, MemberExtension, ProgramExtension, RENAMED};
use crate::joinir::GraphMark;
use crate::link::{
    BoxDef, BoxId, Entry, FieldRule, FunctionDef, FunctionId, IntType, Item, Member, MemberKind, ProgramData,
};
use crate::syntax::{BoxKind, FunctionKind};

pub(super) struct Module<'d> {
    pub program: ProgramData,
    /// Whether another tool wrote the file, so that it may have the idioms of Hakorune's writer.
    pub is_foreign: bool,
    /// Whether a register that is assigned more than once stands for a variable, which keeps its value alive.
    pub slots_hold: bool,
    pub boxes: HashMap<&'d str, BoxId>,
    pub functions: HashMap<&'d str, (FunctionId, &'d FunctionExtension<'d>)>,
    /// The name and arity of every method.
    pub methods: HashSet<(&'d str, usize)>,
    /// The boxes that have a `birth` of their own.
    pub with_birth: HashSet<&'d str>,
}

/// The global name of a function outside the boxes. No method, box or built-in can hide it.
pub(super) fn function_key(name: &str) -> String {
    format!("{name}()")
}

impl<'d> Module<'d> {
    pub fn declare<'a>(
        extension: &'d ProgramExtension<'_>,
        definitions: &'d [Definition<'a>],
        is_foreign: bool,
    ) -> Result<Self, Flaw<'a>> {
        let mut module = Self {
            program: ProgramData::default(),
            is_foreign,
            slots_hold: is_foreign || extension.exact_lifetimes,
            boxes: HashMap::default(),
            functions: HashMap::default(),
            methods: HashSet::default(),
            with_birth: HashSet::default(),
        };
        for (index, declared) in extension.boxes.iter().enumerate() {
            if module.boxes.insert(&declared.name, nth(index)).is_some() {
                return Err(Flaw::general(format!("the box `{}` is declared twice", declared.name)));
            }
        }
        for definition in definitions {
            let flaw = |message| Flaw::at(definition.text, message).in_function(&definition.json.name);
            module.add_function(definition).map_err(flaw)?;
        }
        for declared in &extension.boxes {
            module.add_box(declared).map_err(|message| Flaw::general(format!("box `{}`: {message}", declared.name)))?;
        }
        if let Some(looped) = module.box_in_cycle() {
            return Err(Flaw::general(format!("the box `{}` derives from itself", extension.boxes[looped].name)));
        }
        module.program.entry =
            module.entry(extension).map_err(|message| Flaw::general(format!("the entry: {message}")))?;
        Ok(module)
    }

    fn entry(&self, extension: &ProgramExtension<'_>) -> Result<Option<Entry>, String> {
        Ok(match (&extension.entry_box, &extension.entry) {
            (Some(name), _) => Some(Entry::Main(self.box_named(name)?)),
            (None, Some(name)) => Some(Entry::Function(self.callable(name)?)),
            (None, None) => None,
        })
    }

    pub fn function(&self, name: &str) -> Result<(FunctionId, &'d FunctionExtension<'d>), String> {
        self.functions.get(name).copied().ok_or_else(|| format!("there is no function `{name}`"))
    }

    /// A function that may be called by its name.
    pub fn callable(&self, name: &str) -> Result<FunctionId, String> {
        use FunctionKind::{Free, Method, Script, StaticMethod};
        let (id, signature) = self.function(name)?;
        match signature.kind {
            Method | StaticMethod | Free | Script => Ok(id),
            _ => Err(format!("`{name}` cannot be called by its name")),
        }
    }

    fn box_named(&self, name: &str) -> Result<BoxId, String> {
        self.boxes.get(name).copied().ok_or_else(|| format!("there is no box `{name}`"))
    }

    fn add_function(&mut self, Definition { json, .. }: &'d Definition<'_>) -> Result<(), String> {
        let signature = json.hakoc.as_ref().expect("stated or inferred");
        let params = json.params.as_ref().ok_or("missing field `params`")?.len() as u32;
        let arity = params.checked_sub(signature.me.into()).and_then(|rest| rest.checked_sub(signature.captures));
        let arity = arity.ok_or("it has too few parameters for `me` and its captures")?;
        check_signature(signature, arity)?;
        let name = self.program.names.intern(&signature.name);
        let id = self.program.functions.alloc(FunctionDef {
            name,
            kind: signature.kind,
            owner: signature.owner.as_deref().map(|owner| self.box_named(owner)).transpose()?,
            arity,
            file: FileId::default(),
            pos: Pos::default(),
            shard: 0,
            start: GraphMark::default(),
            end: GraphMark::default(),
        });
        if self.functions.insert(&json.name, (id, signature)).is_some() {
            return Err("it is defined twice".to_owned());
        }
        match signature.kind {
            FunctionKind::Method => {
                self.methods.insert((&signature.name, arity as usize));
                self.with_birth.extend(signature.owner.as_deref().filter(|_| name == known::BIRTH));
            }
            FunctionKind::Free | FunctionKind::Script => {
                let key = self.program.names.intern(&function_key(&json.name));
                for name in [key, name] {
                    self.program.namespace.declare(None, name, Item::Function(id));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_box(&mut self, declared: &BoxExtension<'_>) -> Result<(), String> {
        let id = nth(self.program.boxes.defs.len());
        let first = self.program.boxes.members.len();
        for member in &declared.members {
            if matches!(member, MemberExtension::Entry(_)) != (declared.kind == BoxKind::Table) {
                return Err("a table has only entries, and only a table has them".to_owned());
            }
            let member = self.member(id, member)?;
            self.program.boxes.members.alloc(member);
        }
        let parent = declared.parent.as_deref().map(|parent| self.box_named(parent)).transpose()?;
        let ProgramData { names, boxes, namespace, .. } = &mut self.program;
        let written = declared.name.split(RENAMED).next().unwrap_or_default();
        let name = names.intern(written);
        let members = List::new(first..boxes.members.len());
        boxes.defs.alloc(BoxDef { parent, members, ..BoxDef::new(name, declared.kind, Pos::default()) });
        namespace.declare(None, names.intern(&declared.name), Item::Box(id));
        // A type that is named as in the source takes every box that was declared under that name.
        if written != declared.name {
            namespace.add_short_name(None, name, id);
        }
        if let Some((_, short)) = written.rsplit_once("::") {
            namespace.add_short_name(None, names.intern(short), id);
        }
        Ok(())
    }

    fn member(&mut self, owner: BoxId, member: &MemberExtension<'_>) -> Result<Member, String> {
        let names = &mut self.program.names;
        let (name, kind): (&str, _) = match member {
            MemberExtension::Field(name) => (name, MemberKind::Field(FieldRule::Any)),
            MemberExtension::WeakField(name) => (name, MemberKind::Field(FieldRule::Weak)),
            MemberExtension::ExactField { name, kind } => {
                let exact = IntType::named(kind).ok_or_else(|| format!("`{kind}` is no integer type"))?;
                (name, MemberKind::Field(FieldRule::Exact(exact)))
            }
            MemberExtension::AssignedField(name) => (name, MemberKind::Assigned),
            MemberExtension::Delegate { name, field, method } => {
                (name, MemberKind::Delegate { field: names.intern(field), method: names.intern(method) })
            }
            &MemberExtension::Entry(entry) => ("", MemberKind::Entry(entry)),
            MemberExtension::Function(name) => {
                let (id, signature) = self.function(name)?;
                if self.program.functions[id].owner != Some(owner) || signature.kind == FunctionKind::Lambda {
                    return Err(format!("`{name}` cannot be its member"));
                }
                (&signature.name, MemberKind::Function(id))
            }
        };
        Ok(Member { name: self.program.names.intern(name), kind, pos: Pos::default() })
    }

    fn box_in_cycle(&self) -> Option<usize> {
        // The first walk that passed each box. A walk ends where one has been, and in a cycle if that is itself.
        let mut passed_by = vec![None; self.program.boxes.defs.len()];
        (0..passed_by.len()).find_map(|start| {
            let mut at = start;
            while passed_by[at].is_none() {
                passed_by[at] = Some(start);
                at = index_of(self.program.boxes[nth(at)].parent?);
            }
            (passed_by[at] == Some(start)).then_some(at)
        })
    }
}

fn check_signature(signature: &FunctionExtension<'_>, arity: u32) -> Result<(), &'static str> {
    use FunctionKind::{Free, Lambda, Method, Script, StaticMethod};
    match (signature.kind, signature.owner.is_some()) {
        (Lambda, _) => Ok(()),
        _ if signature.captures > 0 => Err("only a lambda has captures"),
        (Free | Script, has_box) if has_box || signature.me => Err("a top-level function has no box and no `me`"),
        (Free | Script, _) | (Method | StaticMethod, true) => Ok(()),
        (_, false) => Err("a member needs a box"),
        _ if arity > 0 => Err("a property or an initialiser takes no arguments"),
        _ => Ok(()),
    }
}
