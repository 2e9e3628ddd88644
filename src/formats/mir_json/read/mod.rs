//! A document as a program: its declarations are checked, and then each function is decoded and put in SSA form.

mod build;
mod calls;
mod code;
mod declare;
mod decode;
mod definition;
mod flaw;
mod flow;
mod infer;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::schema::{ALTERNATIVES, Document, FORMAT};
use crate::base::limits::MAX_PROGRAM_BYTES;
use crate::base::nth;
use crate::joinir::{GraphPools, verify_graph};
use crate::link::{ProgramData, TypeNames, link_loaded};
use crate::mir::{Shard, append};
use declare::Module;
use definition::parse_function;
use flaw::{Flaw, parse};

pub(super) fn read(text: &str) -> Result<ProgramData, Flaw<'_>> {
    let mut document = parse_document(text)?;
    let mut definitions: Vec<_> =
        document.functions.iter().map(|raw| parse_function(raw.get())).collect::<Result<_, _>>()?;
    let is_foreign = document.hakoc.is_none();
    let extension = match document.hakoc.take() {
        Some(extension) => {
            // The others are there for readers without the extensions.
            definitions.retain(|definition| definition.json.hakoc.is_some());
            extension
        }
        None => infer::extension(&document, &mut definitions)?,
    };
    let mut module = Module::declare(&extension, &definitions, is_foreign)?;

    let mut shard = Shard::default();
    let mut scratch = GraphPools::default();
    for (index, definition) in definitions.iter().enumerate() {
        let mut compile = || {
            let mut code = decode::decode(&module, nth(index), definition, &mut shard.symbols)?;
            flow::arrange(&mut code)?;
            build::build(&module, &code, &mut shard.symbols, &mut scratch)?;
            verify_graph(&scratch.graph()).map_err(|error| Flaw::at(definition.text, error.to_string()))?;
            Ok(code.makes_weak)
        };
        let makes_weak = compile().map_err(|flaw: Flaw<'_>| flaw.in_function(&definition.json.name))?;
        module.program.makes_weak |= makes_weak;
        let def = &mut module.program.functions[nth(index)];
        def.start = shard.pools.mark();
        append(scratch.graph(), &mut shard.pools);
        def.end = shard.pools.mark();
    }
    module.program.shards.push(shard);
    let type_names =
        if is_foreign || extension.format < 2 { TypeNames::AsWritten } else { TypeNames::Listed(ALTERNATIVES) };
    link_loaded(&mut module.program, type_names);
    module.program.environment.clone_from(&extension.environment);
    Ok(module.program)
}

fn parse_document(text: &str) -> Result<Document<'_, Vec<&RawValue>>, Flaw<'_>> {
    if text.len() > MAX_PROGRAM_BYTES {
        return Err(Flaw::general(format!("the file is larger than {MAX_PROGRAM_BYTES} bytes")));
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let document: Document<'_, _> = parse(text).map_err(|flaw| {
        // A later format may well not parse, and its number is then the better message.
        parse::<Versioned>(text).ok().and_then(|file| check_format(file.hakoc.format).err()).unwrap_or(flaw)
    })?;
    document.hakoc.as_ref().map_or(Ok(()), |extension| check_format(extension.format))?;
    match &document.schema_version {
        Some(version) if !matches!(version.split('.').next(), Some("0" | "1")) => {
            Err(Flaw::general(format!("the schema version is {version:?}, but only 0 and 1 are known")))
        }
        _ => Ok(document),
    }
}

#[derive(Deserialize)]
struct Versioned {
    hakoc: Format,
}

#[derive(Deserialize)]
struct Format {
    format: u32,
}

fn check_format<'a>(format: u32) -> Result<(), Flaw<'a>> {
    match format {
        1..=FORMAT => Ok(()),
        _ => Err(Flaw::general(format!("the file has format {format}, and this hakoc reads up to format {FORMAT}"))),
    }
}
