//! Compiles a pattern, within the limits.

use std::fmt::Display;

use regex_automata::nfa::thompson::{Compiler, Config, NFA};
use regex_syntax::ast::parse::ParserBuilder;
use regex_syntax::hir::Hir;
use regex_syntax::hir::translate::TranslatorBuilder;

use super::ascii;
use crate::runtime::context::Context;
use crate::runtime::failure::{Failure, Outcome, fail};
use crate::runtime::heap::Pattern;

const MAX_PATTERN_BYTES: usize = 32 << 10;
const MAX_DEPTH: u32 = 100;
/// Enough to compile at that depth.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 2 << 20 } else { 512 << 10 };
/// What the syntax trees may take for each byte of a pattern.
const SYNTAX_BYTES: usize = 512;
/// The sizes that an automaton is tried in, as the crate tells only whether it fits.
const AUTOMATON_BYTES: [usize; 6] = [4 << 10, 32 << 10, 256 << 10, 1 << 20, 4 << 20, 16 << 20];

pub(super) fn compile(cx: Context, source: &str) -> Outcome<Pattern> {
    if source.len() > MAX_PATTERN_BYTES {
        fail!("a regular expression may have at most {MAX_PATTERN_BYTES} bytes");
    }
    cx.meter.spend_on_bytes(SYNTAX_BYTES * source.len())?;
    let _trees = cx.heap.reserve(SYNTAX_BYTES * source.len())?;
    let automaton = stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || build(cx, &parse(source)?))?;
    let memory = cx.heap.reserve(automaton.memory_usage() + source.len())?;
    Ok(Pattern { source: source.to_owned(), automaton, _memory: memory })
}

fn malformed(problem: impl Display) -> Box<Failure> {
    Failure::script(format!("cannot compile the regular expression: {problem}"))
}

fn parse(source: &str) -> Outcome<Hir> {
    let mut parser = ParserBuilder::new().nest_limit(MAX_DEPTH).build();
    let mut ast = parser.parse(source).map_err(|error| malformed(error.kind()))?;
    ascii::confine(&mut ast, &mut false).map_err(|failure| malformed(failure.message))?;
    TranslatorBuilder::new().build().translate(source, &ast).map_err(|error| malformed(error.kind()))
}

fn build(cx: Context, hir: &Hir) -> Outcome<NFA> {
    for size in AUTOMATON_BYTES {
        // The states are in a growing list, and are then copied.
        cx.meter.spend_on_bytes(size)?;
        let _working_space = cx.heap.reserve(3 * size)?;
        match Compiler::new().configure(Config::new().nfa_size_limit(Some(size))).build_from_hir(hir) {
            Ok(automaton) => return Ok(automaton),
            Err(error) if error.size_limit().is_some() => {}
            Err(error) => return Err(malformed(error)),
        }
    }
    Err(malformed("it is too large"))
}
