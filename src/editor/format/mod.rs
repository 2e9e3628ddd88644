//! The formatter. It copies the tokens, and writes the white space between them anew.

mod gap;
mod indentation;
mod role;
mod spacing;

use hakoc::ir::Lexeme;
use hakoc::{Diagnostics, Reader, Syntax};

use self::gap::Gap;
use self::indentation::{Indentation, Levels};
use super::split_mark;

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error(transparent)]
    Syntax(Diagnostics),
    #[error("cannot format `{0}`, as the result would parse differently")]
    Unfaithful(String),
}

/// The text of a file, laid out. Its name appears in errors.
pub fn format(reader: &mut Reader, name: &str, text: &str) -> Result<String, FormatError> {
    let syntax = reader.read(name, text);
    if let Some(errors) = syntax.errors {
        return Err(FormatError::Syntax(errors));
    }
    let formatted = lay_out(text, &syntax);
    if formatted != text {
        let after = reader.read(name, &formatted);
        if after.errors.is_some() || !parser_input(text, &syntax).eq(parser_input(&formatted, &after)) {
            return Err(FormatError::Unfaithful(name.to_owned()));
        }
    }
    Ok(formatted)
}

/// All that the parser goes by: the text of each token, and whether a line break parts it from the one before.
fn parser_input<'a>(text: &'a str, syntax: &'a Syntax) -> impl Iterator<Item = (&'a str, bool)> {
    let (_, text) = split_mark(text);
    let seen = |(index, token): (usize, &Lexeme)| (&text[token.span.range()], index > 0 && token.starts_line);
    syntax.tokens.iter().enumerate().map(seen)
}

fn lay_out(text: &str, syntax: &Syntax) -> String {
    let mut out = String::with_capacity(text.len() + text.len() / 8);
    let (mark, text) = split_mark(text);
    out.push_str(mark);
    let mut indentation = Indentation::default();
    let (mut previous, mut copied) = (None, 0);
    for word in role::words(text, syntax) {
        let range = word.token.span.range();
        let gap = Gap { text: &text[copied..range.start], starts_file: previous.is_none(), ends_file: false };
        let is_spaced = previous.is_some_and(|previous| spacing::is_spaced(previous, word));
        gap.write(&mut out, is_spaced, indentation.advance(previous, word));
        (previous, copied) = (Some(word), range.end);
        out.push_str(&text[range]);
    }
    let last = Gap { text: &text[copied..], starts_file: previous.is_none(), ends_file: true };
    last.write(&mut out, false, Levels::default());
    out
}
