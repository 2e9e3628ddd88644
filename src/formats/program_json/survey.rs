//! What only a document as a whole tells about its names.

use std::collections::{HashMap, HashSet};

use super::node::{Node, Read};

/// Hakorune wraps a variant's several values in a box whose name starts so.
const PAYLOAD_PREFIX: &str = "__NyVariantPayload_";

#[derive(Default)]
pub(super) struct Survey<'j> {
    /// The boxes that some `New` names. The format does not say which boxes are static; the others are.
    pub instantiated: HashSet<&'j str>,
    /// The names that some expression starts from.
    pub used: HashSet<&'j str>,
    /// The fields of each box that wraps a payload. `New` fills them in order, as it is a record in all but name.
    pub payloads: HashMap<&'j str, Vec<Node<'j>>>,
}

impl<'j> Survey<'j> {
    pub fn of(program: Node<'j>) -> Read<Self> {
        let mut survey = Self::default();
        program.walk(&mut |node| match node.text_at("type") {
            Some("New") => survey.instantiated.extend(node.text_at("class")),
            Some("Var" | "Call") => survey.used.extend(node.text_at("name").and_then(|name| name.split('.').next())),
            Some("EnumCtor" | "EnumMatch") => survey.used.extend(node.text_at("enum")),
            _ => {}
        });
        survey.used.extend(&survey.instantiated);
        for declaration in program.list("user_box_decls")? {
            let name = declaration.get("name")?.name()?;
            if name.starts_with(PAYLOAD_PREFIX) {
                survey.payloads.insert(name, declaration.list("fields")?);
            }
        }
        Ok(survey)
    }
}
