//! A program as a document: its declarations, then its functions.

mod body;
mod calls;
mod fold;
mod lower;
mod names;
mod setup;
mod slots;
mod text;
mod types;

use std::io::{self, BufWriter, Write};

use super::instruction::ConstType;
use super::schema::{
    BoxDecl, BoxExtension, Document, EnumDecl, FORMAT, FieldDecl, Generator, MemberExtension, Name, ProgramExtension,
    VariantDecl,
};
use crate::base::{Symbol, huge_pages};
use crate::joinir::GraphPools;
use crate::link::{BoxDef, BoxId, Entry, FieldRule, MemberKind, ProgramData, short_name};
use crate::syntax::BoxKind;
use names::Names;
use text::Text;
use types::{Type, Types};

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
        functions: (),
    };
    let mut head = serde_json::to_vec(&document)?;
    // The functions go inside its braces.
    head.pop();
    let mut out = BufWriter::with_capacity(128 << 10, out);
    out.write_all(&head)?;
    out.write_all(br#","functions":["#)?;
    write_functions(&names, &mut out)?;
    out.write_all(b"]}\n")?;
    out.flush()
}

/// A function's types are known only once all have been seen. Until then it is kept as text, which takes less room
/// than its instructions and less time than translating it again.
fn write_functions(names: &Names, out: &mut impl Write) -> io::Result<()> {
    /// More than most functions take.
    const ROOM: usize = 64 << 10;
    let program = names.program;
    let mut types = Types::default();
    let mut text = Text::default();
    let mut translated = Vec::with_capacity(program.functions.len());
    for (id, _) in program.functions.iter() {
        let mut buffer = GraphPools::default();
        let has_host_boxes = !program.host_names.boxes.is_empty();
        let function = body::translate(names, program.function(id).with_lifetimes(has_host_boxes, &mut buffer));
        huge_pages::reserve(&mut text.0, ROOM).map_err(io::Error::other)?;
        let start = text.0.len();
        text.open_function(&function)?;
        translated.push((start..text.0.len(), types.add_function(&function)));
    }
    types.solve();

    let string = serde_json::to_string(&ConstType::string())?;
    let mut separator = "";
    for (range, registers) in translated {
        out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
        out.write_all(&text.0[range])?;
        out.write_all(br#","metadata":{"value_types":{"#)?;
        for (index, (register, found)) in types.of(registers).enumerate() {
            let start = if index == 0 { "\"" } else { ",\"" };
            let spelling = if found == Type::Bool { "\"i1\"" } else { &string };
            for part in [start, itoa::Buffer::new().format(register), "\":", spelling] {
                out.write_all(part.as_bytes())?;
            }
        }
        out.write_all(b"}}}")?;
    }
    for function in setup::functions(names) {
        text.0.clear();
        text.open_function(&function)?;
        for part in [std::mem::replace(&mut separator, ",").as_bytes(), &text.0, b"}"] {
            out.write_all(part)?;
        }
    }
    Ok(())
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
    let program = names.program;
    let mut decls = Vec::new();
    for (id, def) in program.boxes.defs.iter() {
        match (def.kind, decls.last_mut()) {
            (BoxKind::Enum, _) => decls.push(EnumDecl { name: names.of_box(id).into(), variants: Vec::new() }),
            (BoxKind::Variant, Some(EnumDecl { variants, .. })) => variants.push(VariantDecl {
                name: short_name(&program.names[def.name]).into(),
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
