//! Works out, for a file of Hakorune's, what hakoc's own files state in their extensions.

use std::iter;

use foldhash::{HashMap, HashSet};
use serde_json::value::RawValue;

use super::definition::Definition;
use super::flaw::Flaw;
use crate::formats::arity::split_arity;
use crate::formats::mir_json::schema::{
    BoxDecl, BoxExtension, Document, ENTRY_NAMES, EnumDecl, FORMAT, FunctionExtension, MemberExtension, Name, Param,
    ProgramExtension,
};
use crate::syntax::{BoxKind, FunctionKind};

/// The most parameters that a name such as `f/2` can give a function that lists none.
const MAX_UNLISTED_PARAMS: u32 = 255;

/// Gives each function its extension too.
pub(super) fn extension<'a>(
    document: &Document<'a, Vec<&RawValue>>,
    definitions: &mut [Definition<'a>],
) -> Result<ProgramExtension<'a>, Flaw<'a>> {
    // A record may be listed as a box too.
    let mut listed = HashSet::default();
    let decls = document.user_box_decls.iter().chain(&document.record_decls).filter(|decl| listed.insert(&decl.name));
    let mut boxes: Vec<_> = decls.map(declared_box).collect();
    boxes.extend(document.enum_decls.iter().flat_map(declared_enum));
    boxes.extend(document.static_data_plans.iter().map(|table| {
        let entries = table.values.iter().copied().map(MemberExtension::Entry);
        plain_box(table.source_name.clone(), BoxKind::Table, entries.collect())
    }));

    let mut places: HashMap<_, _> = boxes.iter().map(|declared| declared.name.clone()).zip(0..).collect();
    let mut taken = HashSet::default();
    for Definition { text, json } in definitions.iter_mut() {
        let (path, arity) = split_arity(&json.name);
        if json.params.is_none() && arity > Some(MAX_UNLISTED_PARAMS) {
            return Err(Flaw::at(text, "missing field `params`").in_function(&json.name));
        }
        let params = json.params.get_or_insert_with(|| (0..arity.unwrap_or(0)).map(Param::Register).collect());
        let (owner, name) = path.rsplit_once('.').map_or((None, path), |(owner, name)| (Some(owner.to_owned()), name));
        let me = owner.is_some() && arity.is_some_and(|arity| params.len() == arity as usize + 1);
        // A box has one method of a name. Others stay within reach of calls that give the arity.
        let name = if taken.insert(path.to_owned()) { name } else { &json.name };
        let kind = match (owner.is_some(), me) {
            (true, true) => FunctionKind::Method,
            (true, false) => FunctionKind::StaticMethod,
            (false, _) => FunctionKind::Free,
        };
        let owner = owner.map(Name::from);
        if let Some(owner) = &owner {
            let place = *places.entry(owner.clone()).or_insert_with(|| {
                boxes.push(plain_box(owner.clone(), BoxKind::Instance, Vec::new()));
                boxes.len() - 1
            });
            boxes[place].members.push(MemberExtension::Function(json.name.clone()));
        }
        json.hakoc = Some(FunctionExtension { name: name.to_owned().into(), kind, owner, me, captures: 0 });
    }

    let entry = ENTRY_NAMES.into_iter().find(|&name| definitions.iter().any(|function| function.json.name == name));
    let entry = entry.ok_or_else(|| Flaw::general("there is no function `main` or `Main.main`"))?;
    Ok(ProgramExtension {
        format: FORMAT,
        entry: Some(entry.into()),
        entry_box: None,
        environment: Vec::new(),
        exact_lifetimes: false,
        boxes,
    })
}

fn plain_box<'a>(name: Name<'a>, kind: BoxKind, members: Vec<MemberExtension<'a>>) -> BoxExtension<'a> {
    BoxExtension { name, kind, parent: None, members }
}

/// The file does not say which boxes are static, and need not: a method without `me` works in any box.
fn declared_box<'a>(decl: &BoxDecl<'a>) -> BoxExtension<'a> {
    let fields = decl.fields.iter().cloned().map(MemberExtension::Field);
    let weak = decl.field_decls.iter().filter(|field| field.is_weak);
    let weak = weak.map(|field| MemberExtension::WeakField(field.name.clone()));
    plain_box(decl.name.clone(), BoxKind::Instance, fields.chain(weak).collect())
}

fn declared_enum<'a>(decl: &EnumDecl<'a>) -> impl Iterator<Item = BoxExtension<'a>> {
    let variants = decl.variants.iter().map(|variant| {
        let payload = variant.payload_type.iter().map(|_| MemberExtension::Field("0".into())).collect();
        let name = format!("{}::{}", decl.name, variant.name).into();
        BoxExtension { parent: Some(decl.name.clone()), ..plain_box(name, BoxKind::Variant, payload) }
    });
    iter::once(plain_box(decl.name.clone(), BoxKind::Enum, Vec::new())).chain(variants)
}
