//! A program as a document: its declarations, then its functions.

mod body;
mod fold;
mod lower;
mod names;
mod setup;
mod slots;
mod types;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::instruction::{ConstType, Instruction};
use super::schema::{
    BoxDecl, BoxExtension, Document, EnumDecl, FORMAT, FieldDecl, Function, FunctionMetadata, Generator,
    MemberExtension, Name, ProgramExtension, Register, VariantDecl,
};
use crate::base::Symbol;
use crate::joinir::GraphPools;
use crate::link::{BoxDef, BoxId, Entry, FieldRule, MemberKind, ProgramData};
use crate::syntax::BoxKind;
use names::Names;
use types::Types;

pub(super) fn write(program: &ProgramData, out: impl Write) -> io::Result<()> {
    let names = Names::new(program);
    let document = Document {
        schema_version: Some("1.0".into()),
        capabilities: &["unified_call", "phi", "callee_typing"],
        metadata: Generator { generator: "hakoc" },
        user_box_decls: box_decls(&names, &[BoxKind::Instance, BoxKind::Static]),
        record_decls: box_decls(&names, &[BoxKind::Record]),
        enum_decls: enum_decls(&names),
        static_data_plans: Vec::new(),
        hakoc: Some(ProgramExtension {
            format: FORMAT,
            entry: names.entry.map(|entry| names.function(entry).into()),
            entry_box: match program.entry {
                Some(Entry::Main(id)) => Some(names.of_box(id).into()),
                _ => None,
            },
            environment: program.environment.clone(),
            exact_lifetimes: false,
            boxes: program.boxes.defs.iter().map(|(id, def)| box_extension(&names, id, def)).collect(),
        }),
        functions: Functions(&names),
    };
    let mut out = BufWriter::with_capacity(64 << 10, out);
    serde_json::to_writer(&mut out, &document)?;
    out.write_all(b"\n")?;
    out.flush()
}

/// Translates each function only when its turn comes: once to find the types, and once to write it.
struct Functions<'a>(&'a Names<'a>);

impl Serialize for Functions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (program, mut list) = (self.0.program, serializer.serialize_seq(None)?);
        let mut types = Types::default();
        for (id, _) in program.functions.iter() {
            types.add_function(&body::translate(
                self.0,
                program.function(id).with_lifetimes(&mut GraphPools::default()),
            ));
        }
        types.solve();
        for (id, _) in program.functions.iter() {
            let mut buffer = GraphPools::default();
            let function = body::translate(self.0, program.function(id).with_lifetimes(&mut buffer));
            let metadata = FunctionMetadata { value_types: Some(types.of(&function.name)) };
            list.serialize_element(&TypedFunction { function, metadata })?;
        }
        for function in setup::functions(self.0) {
            list.serialize_element(&function)?;
        }
        list.end()
    }
}

#[derive(Serialize)]
struct TypedFunction<'a> {
    #[serde(flatten)]
    function: Function<'a, Instruction<'a>>,
    metadata: FunctionMetadata<BTreeMap<Register, ConstType<'a>>>,
}

fn box_decls<'a>(names: &'a Names<'_>, kinds: &[BoxKind]) -> Vec<BoxDecl<'a>> {
    let program = names.program;
    let declare = |(id, def): (BoxId, &BoxDef)| {
        let field_decls: Vec<_> = program.boxes.members[def.members]
            .iter()
            .filter(|member| matches!(member.kind, MemberKind::Field(_)))
            .map(|field| FieldDecl {
                name: program.names[field.name].into(),
                is_weak: field.kind == MemberKind::Field(FieldRule::Weak),
            })
            .collect();
        let fields = field_decls.iter().map(|field| field.name.clone()).collect();
        BoxDecl { name: names.of_box(id).into(), fields, field_decls }
    };
    program.boxes.defs.iter().filter(|(_, def)| kinds.contains(&def.kind)).map(declare).collect()
}

fn enum_decls<'a>(names: &'a Names<'_>) -> Vec<EnumDecl<'a>> {
    let (program, mut decls) = (names.program, Vec::new());
    for (id, def) in program.boxes.defs.iter() {
        match (def.kind, decls.last_mut()) {
            (BoxKind::Enum, _) => decls.push(EnumDecl { name: names.of_box(id).into(), variants: Vec::new() }),
            (BoxKind::Variant, Some(EnumDecl { variants, .. })) => variants.push(VariantDecl {
                name: program.names[def.name].rsplit("::").next().unwrap_or_default().into(),
                payload_type: (!def.members.is_empty()).then(|| "Unknown".into()),
            }),
            _ => {}
        }
    }
    decls
}

fn box_extension<'a>(names: &'a Names<'_>, id: BoxId, def: &BoxDef) -> BoxExtension<'a> {
    let text = |symbol: Symbol| Name::from(&names.program.names[symbol]);
    let members = names.program.boxes.members_of(id).iter().map(|member| match member.kind {
        MemberKind::Field(FieldRule::Any | FieldRule::NotNull) => MemberExtension::Field(text(member.name)),
        MemberKind::Field(FieldRule::Weak) => MemberExtension::WeakField(text(member.name)),
        MemberKind::Field(FieldRule::Exact(exact)) => {
            MemberExtension::ExactField { name: text(member.name), kind: exact.name().into() }
        }
        MemberKind::Assigned => MemberExtension::AssignedField(text(member.name)),
        MemberKind::Function(function) => MemberExtension::Function(names.function(function).into()),
        MemberKind::Delegate { field, method } => {
            MemberExtension::Delegate { name: text(member.name), field: text(field), method: text(method) }
        }
        MemberKind::Entry(entry) => MemberExtension::Entry(entry),
    });
    BoxExtension {
        name: names.of_box(id).into(),
        kind: def.kind,
        parent: def.parent.map(|parent| names.of_box(parent).into()),
        members: members.collect(),
    }
}
