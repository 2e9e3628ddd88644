//! Makes the reference of `docs/library.md` from the table. `TRYCMD=overwrite cargo test` brings it up to date.

use std::fmt::Write;
use std::{env, fs};

use super::{Builtin, Effects, Form, LibraryEntry, Signature};

const PAGE: &str = "docs/library.md";
const START: &str = "## Reference\n";

fn heading(entry: &LibraryEntry) -> String {
    match entry.form {
        Form::Function => "Functions".to_owned(),
        Form::Constructor => "Constructors".to_owned(),
        Form::Method if entry.receivers.is_empty() => "Every value".to_owned(),
        Form::Method => entry.receivers.join(", "),
    }
}

fn row(signature: &Signature, entry: &LibraryEntry) -> String {
    let LibraryEntry { parameters, meaning, .. } = entry;
    if !parameters.ends_with("…)") {
        let listed = Vec::from_iter(parameters.trim_matches(['(', ')']).split_terminator(", "));
        let required = listed.iter().filter(|parameter| !parameter.ends_with('?')).count();
        assert_eq!(required..=listed.len(), signature.arity, "{}", signature.doc);
    }
    let new = if signature.form == Form::Constructor { "new " } else { "" };
    let others = String::from_iter(signature.names[1..].iter().map(|name| format!(", `{name}`")));
    let own = if entry.is_extension { " †" } else { "" };
    let grants = [
        (Effects::FILES, " Needs the grant of files."),
        (Effects::ENVIRONMENT, " Needs the grant of the environment."),
    ];
    let grant = grants.iter().find(|(effect, _)| signature.effects.contains(*effect)).map_or("", |(_, text)| text);
    format!("| `{new}{}{parameters}`{others}{own} | {meaning}{grant} |\n", signature.names[0])
}

#[test]
fn the_reference_is_that_of_the_table() {
    let page = fs::read_to_string(PAGE).unwrap();
    let mut current = page[..page.find(START).unwrap()].to_owned() + START;
    let mut section = String::new();
    for builtin in Builtin::all() {
        let entry = LibraryEntry::of(builtin);
        if section != heading(&entry) {
            section = heading(&entry);
            write!(current, "\n### {section}\n\n| Call | Meaning |\n|---|---|\n").unwrap();
        }
        current += &row(builtin.signature(), &entry);
    }
    if env::var("TRYCMD").is_ok_and(|mode| mode == "overwrite") {
        fs::write(PAGE, current).unwrap();
    } else {
        assert!(page == current, "{PAGE} is out of date; run the tests with TRYCMD=overwrite");
    }
}
