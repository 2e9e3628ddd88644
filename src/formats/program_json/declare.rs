//! The top level of a document: its imports, types and functions.

use std::collections::BTreeMap;

use super::function::{self, Definition};
use super::node::{Node, Read};
use super::survey::Survey;
use crate::base::{Code, Interner, Pos, Problem, Symbol, known};
use crate::syntax::{BoxKind, Declaration, DeclarationKind, FunctionKind, Metadata, MetadataKind, ParsedFunction};

pub(super) struct Declarer<'a> {
    pub symbols: &'a mut Interner,
    pub declarations: &'a mut Vec<Declaration>,
    pub problems: &'a mut Vec<Problem>,
    pub take_function: &'a mut dyn FnMut(ParsedFunction),
}

/// A box, gathered from `user_box_decls` and from the `defs` that name it.
#[derive(Default)]
struct Members<'j> {
    pos: Pos,
    declaration: Option<Node<'j>>,
    methods: Vec<Definition<'j>>,
}

impl Declarer<'_> {
    pub fn program(&mut self, program: Node) -> Read<()> {
        check_header(program)?;
        let survey = Survey::of(program)?;
        let boxes = self.gather_boxes(program)?;
        if let Some(imports) = program.optional("imports") {
            for (alias, module) in imports.entries()? {
                // The table lists every `using` of the source, also those whose code has been copied into `defs`.
                if survey.used.contains(alias) && !boxes.contains_key(alias) {
                    let alias = self.symbols.intern(alias);
                    let target = self.symbols.intern(module.text()?);
                    self.declare(DeclarationKind::Using(alias), target, module.pos());
                }
            }
        }
        for record in program.list("record_decls")? {
            self.open_named(BoxKind::Record, record.get("name")?)?;
            self.fields(record)?;
        }
        for enumeration in program.list("enum_decls")? {
            self.enumeration(enumeration)?;
        }
        for table in program.list("static_data_plans")? {
            self.table(table)?;
        }
        for (name, members) in boxes {
            self.user_box(name, members, &survey)?;
        }
        Ok(())
    }

    fn gather_boxes<'j>(&mut self, program: Node<'j>) -> Read<BTreeMap<&'j str, Members<'j>>> {
        let body = program.get("body")?;
        let params = vec![(self.symbols.intern("args"), body.pos())];
        let main = Definition { name: known::MAIN, pos: body.pos(), takes_me: true, params, body };
        let mut boxes = BTreeMap::from([("Main", Members { pos: body.pos(), declaration: None, methods: vec![main] })]);
        for declaration in program.list("user_box_decls")? {
            let name = declaration.get("name")?;
            let members = boxes.entry(name.name()?).or_default();
            members.pos = name.pos();
            if members.declaration.replace(declaration).is_some() {
                return Err(name.error(Code::Redeclared, format!("`{}` is declared twice", name.name()?)));
            }
        }
        for def in program.list("defs")? {
            let owner = def.get("box")?;
            let method = self.definition(def)?;
            // The document's own `body` is that function.
            if owner.name()? == "Main" && method.name == known::MAIN {
                continue;
            }
            let first_mention = || Members { pos: owner.pos(), ..Members::default() };
            boxes.entry(owner.name()?).or_insert_with(first_mention).methods.push(method);
        }
        Ok(boxes)
    }

    fn definition<'j>(&mut self, def: Node<'j>) -> Read<Definition<'j>> {
        let mut params = Vec::new();
        for param in def.list("params")? {
            params.push((self.symbols.intern(param.name()?), param.pos()));
        }
        let takes_me = params.first().is_some_and(|&(name, _)| name == known::ME);
        if takes_me {
            params.remove(0);
        }
        let name = def.get("name")?;
        let body = def.get("body")?.get("body")?;
        Ok(Definition { name: self.symbols.intern(name.name()?), pos: name.pos(), takes_me, params, body })
    }

    fn user_box(&mut self, name: &str, members: Members, survey: &Survey) -> Read<()> {
        let kind = if survey.payloads.contains_key(name) && members.methods.is_empty() {
            BoxKind::Record
        } else if survey.instantiated.contains(name) {
            BoxKind::Instance
        } else {
            BoxKind::Static
        };
        let owner = self.open(kind, name, members.pos)?;
        if let Some(declaration) = members.declaration {
            self.fields(declaration)?;
        }
        for method in members.methods {
            let needs_no_instance = kind == BoxKind::Instance && !method.takes_me && method.name != known::BIRTH;
            let kind = if needs_no_instance { FunctionKind::StaticMethod } else { FunctionKind::Method };
            self.declare(DeclarationKind::Function(kind), method.name, method.pos);
            match function::build(&method, kind, survey, self.symbols) {
                Ok((ast, root)) => (self.take_function)(ParsedFunction {
                    ast: &ast,
                    root,
                    owner: Some(owner),
                    declarations: self.declarations,
                    symbols: self.symbols,
                    problems: self.problems,
                }),
                Err(problem) => self.problems.push(*problem),
            }
        }
        Ok(())
    }

    fn fields(&mut self, declaration: Node) -> Read<()> {
        let typed_fields = declaration.list("field_decls")?;
        if typed_fields.is_empty() {
            return declaration.list("fields")?.into_iter().try_for_each(|name| self.field(name));
        }
        for field in typed_fields {
            self.field(field.get("name")?)?;
            if let Some(annotation) = field.optional("declared_type") {
                self.annotate(annotation)?;
            }
        }
        Ok(())
    }

    fn field(&mut self, name: Node) -> Read<()> {
        let symbol = self.symbols.intern(name.name()?);
        self.declare(DeclarationKind::Field, symbol, name.pos());
        Ok(())
    }

    /// Gives the last declaration its type.
    fn annotate(&mut self, annotation: Node) -> Read<()> {
        annotation.text()?;
        let metadata = Metadata { kind: MetadataKind::Type, span: annotation.inner_span() };
        self.declare(DeclarationKind::Metadata(metadata), known::EMPTY, annotation.pos());
        Ok(())
    }

    fn enumeration(&mut self, enumeration: Node) -> Read<()> {
        let owner = enumeration.get("name")?;
        self.open_named(BoxKind::Enum, owner)?;
        for variant in enumeration.list("variants")? {
            let name = variant.get("name")?;
            self.open(BoxKind::Variant, &format!("{}::{}", owner.name()?, name.name()?), name.pos())?;
            if let Some(payload) = variant.optional("payload_type") {
                let field = self.symbols.intern("0");
                self.declare(DeclarationKind::Field, field, payload.pos());
                self.annotate(payload)?;
            }
        }
        Ok(())
    }

    fn table(&mut self, table: Node) -> Read<()> {
        self.open_named(BoxKind::Table, table.get("source_name")?)?;
        for entry in table.list("values")? {
            let Ok(value) = u16::try_from(entry.int()?) else {
                return Err(entry.error(Code::BadConstant, "a table entry must be from 0 to 65535"));
            };
            self.declare(DeclarationKind::Entry(value), known::EMPTY, entry.pos());
        }
        Ok(())
    }

    fn open_named(&mut self, kind: BoxKind, name: Node) -> Read<Symbol> {
        self.open(kind, name.name()?, name.pos())
    }

    /// Declares the type that the next members belong to.
    fn open(&mut self, kind: BoxKind, name: &str, pos: Pos) -> Read<Symbol> {
        let symbol = self.symbols.intern(name);
        if matches!(symbol, known::ENV | known::HOSTBRIDGE | known::MIR) {
            return Err(Problem::new(Code::Redeclared, pos, format!("`{name}` is a built-in namespace")).into());
        }
        self.declare(DeclarationKind::Box(kind), symbol, pos);
        Ok(symbol)
    }

    fn declare(&mut self, kind: DeclarationKind, name: Symbol, pos: Pos) {
        self.declarations.push(Declaration { kind, name, pos });
    }
}

fn check_header(program: Node) -> Read<()> {
    let kind = program.get("kind")?;
    if kind.text()? != "Program" {
        return Err(kind.malformed("expected `Program`, or MIR JSON with `functions`"));
    }
    let version = program.get("version")?;
    match version.int()? {
        0 => Ok(()),
        other => Err(version.malformed(format!("this is version {other} of Program JSON, and hakoc reads version 0"))),
    }
}
