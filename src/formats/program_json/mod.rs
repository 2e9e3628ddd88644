//! Program JSON v0, the output of Hakorune's self-hosted compiler, as syntax trees. `docs/program-json.md` describes it.

mod declare;
mod expr;
mod function;
mod node;
mod stmt;
mod survey;

use jsonc_parser::ast::Value;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use self::declare::Declarer;
use self::node::{Node, Read};
use crate::base::{Code, Interner, Pos, Problem};
use crate::syntax::{Declaration, Outcome, ParsedFunction};

/// Does for Program JSON what the parser does for source: notes the declarations, and hands over each sound function.
pub(crate) fn read(
    text: &str,
    symbols: &mut Interner,
    declarations: &mut Vec<Declaration>,
    problems: &mut Vec<Problem>,
    take_function: &mut dyn FnMut(ParsedFunction),
) -> Outcome {
    let mut declarer = Declarer { symbols, declarations, problems, take_function };
    match parse(text).and_then(|root| declarer.program(Node::new(&root))) {
        Ok(()) => Outcome::default(),
        Err(problem) => {
            problems.push(*problem);
            Outcome { damaged: true, ..Outcome::default() }
        }
    }
}

/// `serde_json` would not say where each value stands. This parser also bounds the nesting, and so the stack.
fn parse(text: &str) -> Read<Value<'_>> {
    let plain_json = ParseOptions {
        allow_comments: false,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let parsed = parse_to_ast(text, &CollectOptions::default(), &plain_json).map_err(|error| not_json(text, &error))?;
    parsed.value.ok_or_else(|| Problem::new(Code::BadProgramJson, Pos(0), "the input is empty").into())
}

fn not_json(text: &str, error: &ParseError) -> Problem {
    let pos = Pos(error.range().start as u32);
    if matches!(error.kind(), ParseErrorKind::NestingDepthExceeded) {
        return Problem::new(Code::TooDeep, pos, "objects and arrays nest more than 512 deep");
    }
    let problem = Problem::new(Code::BadProgramJson, pos, format!("this is not JSON: {}", error.kind()));
    let is_program = |line: &str| line.starts_with("{\"") && line.ends_with('}');
    if text.trim().lines().count() > 1 && text.lines().any(is_program) {
        return problem.help("if a compiler's log is mixed in, keep only the line that starts with `{`");
    }
    problem
}
