//! The list of files that were read, in the syntax that Make and Ninja share.

use std::io;
use std::path::Path;

use super::args::STANDARD_INPUT;
use super::failure::Failure;
use super::output;

/// Writes `target: inputs…`, and an empty rule for each input so that deleting one does not stop Make.
pub fn write<'a>(path: &Path, target: &Path, inputs: impl Iterator<Item = &'a Path>) -> Result<(), Failure> {
    let text = rules(target, inputs).map_err(|error| Failure::Write(path.to_owned(), error))?;
    output::write(path, |out| out.write_all(text.as_bytes()))
}

fn rules<'a>(target: &Path, inputs: impl Iterator<Item = &'a Path>) -> io::Result<String> {
    let mut rule = escape(target, " #:*?[%")? + ":";
    let mut empty_rules = String::new();
    for input in inputs.filter(|&input| input != STANDARD_INPUT) {
        let input = escape(input, " #:*?[")?;
        rule.extend([" ", &input]);
        // Ninja refuses `\%` here. A bare `%` makes a pattern rule, which matches the file, but needs a recipe.
        empty_rules.extend(["\n", &input, if input.contains('%') { ": ;\n" } else { ":\n" }]);
    }
    Ok(rule + "\n" + &empty_rules)
}

/// A path with a backslash before each of the `special` characters.
fn escape(path: &Path, special: &str) -> io::Result<String> {
    // No spelling keeps Make from taking a leading `~` for a home folder.
    if path.as_os_str().as_encoded_bytes().starts_with(b"~") {
        return escape(&std::path::absolute(path)?, special);
    }
    let has_spelling =
        |text: &&str| !text.contains(['\n', '\r', '\t', ';', '|', '=']) && !text.ends_with([')', '&', '\\']);
    let Some(text) = path.to_str().filter(has_spelling) else {
        return Err(io::Error::other(format!("a depfile cannot name {path:?}")));
    };
    let mut escaped = String::new();
    for character in text.chars() {
        if special.contains(character) {
            // Backslashes count only before these, where they have to be doubled.
            let backslashes = escaped.len() - escaped.trim_end_matches('\\').len();
            escaped.extend(std::iter::repeat_n('\\', backslashes + 1));
        } else if character == '$' {
            escaped.push('$');
        }
        escaped.push(character);
    }
    Ok(escaped)
}
