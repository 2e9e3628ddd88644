//! A function of the file, as far as it is parsed before the declarations are checked.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::flaw::{Flaw, parse};
use crate::base::limits::MAX_FILE_BYTES;
use crate::formats::mir_json::schema::{self, Name};

/// A function whose instructions are yet to be parsed, so that an error in one can say where it stands.
pub(super) struct Definition<'a> {
    pub text: &'a str,
    pub json: schema::Function<'a, &'a RawValue>,
}

pub(super) fn parse_function(text: &str) -> Result<Definition<'_>, Flaw<'_>> {
    #[derive(Deserialize)]
    struct Named<'a> {
        name: Name<'a>,
    }
    let json = match text.len() {
        ..=MAX_FILE_BYTES => parse(text),
        _ => Err(Flaw::at(text, format!("it is larger than {MAX_FILE_BYTES} bytes"))),
    };
    let name = || parse::<Named<'_>>(text).map_or(schema::MAIN.into(), |function| function.name);
    Ok(Definition { text, json: json.map_err(|flaw| flaw.in_function(&name()))? })
}
