//! Finds the bracket or quote to blame when a file does not balance. It runs only after a syntax error.

use super::kind::Kind;
use super::lexer::Lexer;
use super::token::Token;
use crate::base::{Code, Pos, Problem};

struct Open {
    token: Token,
    indentation: usize,
}

/// The one error that explains why the brackets of the lexer's text do not match, if they do not.
pub(super) fn find_unbalanced(lexer: &mut Lexer) -> Option<Problem> {
    let mut open: Vec<Open> = Vec::new();
    // A `}` that starts a line indented unlike its `{`. The first shows where the pairing went wrong.
    let mut suspect: Option<(Token, Pos)> = None;
    // A missing quote turns code into strings and strings into code, starting with one that spans lines.
    let mut multiline_string = None;
    let mut indentation = 0;
    lexer.seek(0);
    loop {
        let token = lexer.token();
        if token.starts_line {
            let before = &lexer.text.as_bytes()[..token.pos.offset()];
            indentation = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        }
        let text = &lexer.text[token.range()];
        match token.kind {
            Kind::String if text.contains('\n') => multiline_string = multiline_string.or(Some(token.pos)),
            Kind::Error if lexer.problems.last().is_some_and(|problem| problem.code == Code::Unterminated) => {
                let problem = lexer.problems.pop()?;
                return Some(match multiline_string.filter(|_| text.starts_with(['"', '\''])) {
                    Some(pos) => Problem::new(Code::Unterminated, pos, "this string does not end on its line")
                        .related(problem.pos, "so this quote has no partner"),
                    None => problem,
                });
            }
            Kind::End => return open.pop().map(|last| unclosed(last.token, suspect, token.pos)),
            kind if kind.closer().is_some() => open.push(Open { token, indentation }),
            kind if kind.is_closer() => match open.pop() {
                Some(last) if last.token.kind.closer() != Some(kind) => {
                    let is_stray = kind != Kind::CloseBrace && last.token.kind == Kind::OpenBrace;
                    return Some(if is_stray { unopened(token, None) } else { unclosed(last.token, None, token.pos) });
                }
                Some(last) if kind == Kind::CloseBrace && token.starts_line && last.indentation != indentation => {
                    suspect = suspect.or(Some((last.token, token.pos)));
                }
                Some(_) => {}
                None => return Some(unopened(token, suspect)),
            },
            _ => {}
        }
        lexer.advance();
    }
}

fn unclosed(opener: Token, suspect: Option<(Token, Pos)>, noticed: Pos) -> Problem {
    let (opener, related) = match suspect.filter(|(inner, _)| inner.pos >= opener.pos) {
        Some((inner, closer)) => (inner, (closer, "by its indentation, this closes an outer block")),
        None => (opener, (noticed, "it is still open here")),
    };
    let message = format!("this {} is never closed", opener.kind.describe());
    Problem::new(Code::Unbalanced, opener.pos, message).related(related.0, related.1)
}

fn unopened(closer: Token, suspect: Option<(Token, Pos)>) -> Problem {
    let problem = Problem::new(Code::Unbalanced, closer.pos, format!("this {} closes nothing", closer.kind.describe()));
    match suspect {
        Some((_, pos)) => problem.related(pos, "by its indentation, this may be the one too many"),
        None => problem,
    }
}
