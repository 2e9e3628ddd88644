//! Makes the reference of `docs/library.md` from the table. `TRYCMD=overwrite cargo test` brings it up to date.

use std::fmt::Write;
use std::{env, fs};

use super::{Builtin, Effects, Form, Kind, Kinds, Signature};

const PAGE: &str = "docs/library.md";
const START: &str = "## Reference\n";

fn heading(signature: &Signature) -> String {
    match signature.form {
        Form::Function => "Functions".to_owned(),
        Form::Constructor => "Constructors".to_owned(),
        Form::Method if signature.receivers == Kinds::ANY => "Every value".to_owned(),
        Form::Method => {
            let kinds = Kind::all().filter(|&kind| signature.receivers.contains(kind));
            Vec::from_iter(kinds.map(Kind::name)).join(", ")
        }
    }
}

fn row(signature: &Signature) -> String {
    let (parameters, rest) = signature.doc.trim_start().split_once(')').expect("a comment starts with the parameters");
    let listed = Vec::from_iter(parameters[1..].split_terminator(", "));
    if !parameters.ends_with('…') {
        let required = listed.iter().filter(|parameter| !parameter.ends_with('?')).count();
        assert_eq!(required..=listed.len(), signature.arity, "{}", signature.doc);
    }
    let new = if signature.form == Form::Constructor { "new " } else { "" };
    let others = String::from_iter(signature.names[1..].iter().map(|name| format!(", `{name}`")));
    let own = if rest.starts_with('*') { " †" } else { "" };
    let meaning = rest.trim_start_matches(['*', ' ']);
    let grants = [
        (Effects::FILES, " Needs the grant of files."),
        (Effects::ENVIRONMENT, " Needs the grant of the environment."),
    ];
    let grant = grants.iter().find(|(effect, _)| signature.effects.contains(*effect)).map_or("", |(_, text)| text);
    format!("| `{new}{}{parameters})`{others}{own} | {meaning}{grant} |\n", signature.names[0])
}

#[test]
fn the_reference_is_that_of_the_table() {
    let page = fs::read_to_string(PAGE).unwrap();
    let mut current = page[..page.find(START).unwrap()].to_owned() + START;
    let mut section = String::new();
    for signature in Builtin::all().map(Builtin::signature) {
        if section != heading(signature) {
            section = heading(signature);
            write!(current, "\n### {section}\n\n| Call | Meaning |\n|---|---|\n").unwrap();
        }
        current += &row(signature);
    }
    if env::var("TRYCMD").is_ok_and(|mode| mode == "overwrite") {
        fs::write(PAGE, current).unwrap();
    } else {
        assert!(page == current, "{PAGE} is out of date; run the tests with TRYCMD=overwrite");
    }
}
