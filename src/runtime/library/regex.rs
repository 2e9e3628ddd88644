//! `RegexBox`.
//!
//! A search takes time in proportion to the pattern's size times the text's, and cannot be stopped. So each is paid
//! for ahead, as if it ran to the end of the text.

use std::cell::{Ref, RefCell};

use regex_lite::{Match, Regex, RegexBuilder};

use crate::runtime::context::Context;
use crate::runtime::failure::{Outcome, fail};
use crate::runtime::heap::{Pattern, Text, TextBuilder, Val};

const MAX_PATTERN_BYTES: usize = 32 << 10;
/// The sizes that an automaton is tried in, as the crate tells only whether it fits.
const AUTOMATON_BYTES: [usize; 6] = [1 << 10, 4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20];
const STATE_BYTES: usize = 32;
/// What parsing may take for each byte of a pattern.
const SYNTAX_BYTES: usize = 256;
/// The most states times bytes of one search, which bounds how long an interrupt waits.
const MAX_WORK: usize = u32::MAX as usize;

fn build(cx: Context, pattern: &str) -> Outcome<Pattern> {
    if pattern.len() > MAX_PATTERN_BYTES {
        fail!("a regular expression may have at most {MAX_PATTERN_BYTES} bytes");
    }
    let mut problem = String::new();
    for size in AUTOMATON_BYTES {
        let working_space = 2 * size + SYNTAX_BYTES * pattern.len();
        cx.meter.spend_on_bytes(working_space)?;
        let _working_space = cx.heap.reserve(working_space)?;
        match cx.heap.with_stack_room(|| Ok(RegexBuilder::new(pattern).size_limit(size).build()))? {
            Ok(regex) => return account_for(cx, regex, size),
            Err(error) => problem = error.to_string(),
        }
    }
    fail!("cannot compile the regular expression: {problem}")
}

fn account_for(cx: Context, regex: Regex, size: usize) -> Outcome<Pattern> {
    let states = size / STATE_BYTES;
    // A search keeps two sets of states, each state with both ends of every group.
    let search_bytes = 2 * states * (2 * regex.captures_len() + 2) * size_of::<usize>();
    let memory = cx.heap.reserve(2 * size + search_bytes + 2 * regex.as_str().len())?;
    cx.meter.spend_on_bytes(search_bytes)?;
    Ok(Pattern { regex, states, _memory: memory })
}

fn receiver(args: &[Val]) -> &RefCell<Pattern> {
    args[0].as_regex().expect("the receiver's kind chose this method")
}

/// The receiver, on the first argument.
struct Search<'a> {
    cx: Context<'a>,
    pattern: Ref<'a, Pattern>,
    text: Text<'a>,
}

impl<'a> Search<'a> {
    /// The first search is paid for.
    fn new(cx: Context<'a>, args: &'a [Val]) -> Outcome<Self> {
        let search = Self { cx, pattern: receiver(args).borrow(), text: cx.text(&args[1])? };
        search.pay_from(0)?;
        Ok(search)
    }

    fn pay_from(&self, start: usize) -> Outcome<()> {
        // A state copies the places of the groups when it moves on, which counts once they are many.
        let weight = self.pattern.states * self.pattern.regex.captures_len().div_ceil(16);
        let work = (self.text.as_str().len() - start + 1).saturating_mul(weight);
        if work > MAX_WORK {
            fail!("the text is too long for a regular expression of this size");
        }
        self.cx.meter.poll()?;
        Ok(self.cx.meter.spend_on_bytes(work)?)
    }

    fn string(&self, found: Option<Match>) -> Outcome<Val> {
        found.map_or(Ok(Val::NULL), |found| Ok(self.text.part(&self.cx.heap, found.range())?))
    }
}

pub(super) fn new(cx: Context, args: &[Val]) -> Outcome<Val> {
    /// Until it is given a pattern, a box matches nothing.
    const NOTHING: &str = r"\b\B";
    let pattern = args.first().map_or(Ok(NOTHING), |pattern| cx.str(pattern))?;
    Ok(cx.heap.regex(build(cx, pattern)?)?)
}

pub(super) fn compile(cx: Context, args: &[Val]) -> Outcome<Val> {
    receiver(args).replace(build(cx, cx.str(&args[1])?)?);
    Ok(Val::NULL)
}

pub(super) fn pattern(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.heap.string(receiver(args).borrow().regex.as_str())?)
}

pub(super) fn test(cx: Context, args: &[Val]) -> Outcome<Val> {
    let search = Search::new(cx, args)?;
    Ok(search.pattern.regex.is_match(search.text.as_str()).into())
}

pub(super) fn find(cx: Context, args: &[Val]) -> Outcome<Val> {
    let search = Search::new(cx, args)?;
    search.string(search.pattern.regex.find(search.text.as_str()))
}

pub(super) fn find_all(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (search, matches) = (Search::new(cx, args)?, cx.heap.array_with_room(0)?);
    for found in search.pattern.regex.find_iter(search.text.as_str()) {
        cx.array(&matches)?.push(&cx.heap, search.string(Some(found))?)?;
        search.pay_from(found.end())?;
    }
    Ok(matches)
}

/// A group that has no part in the match is `null`.
pub(super) fn captures(cx: Context, args: &[Val]) -> Outcome<Val> {
    let search = Search::new(cx, args)?;
    let Some(captures) = search.pattern.regex.captures(search.text.as_str()) else { return Ok(Val::NULL) };
    let groups = cx.heap.array_with_room(captures.len())?;
    for group in captures.iter() {
        cx.array(&groups)?.push(&cx.heap, search.string(group)?)?;
    }
    Ok(groups)
}

pub(super) fn replace(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (search, replacement) = (Search::new(cx, args)?, cx.scanned(&args[2])?);
    let (text, references) = (search.text.as_str(), replacement.matches('$').count());
    let (mut result, mut copied) = (TextBuilder::new(&cx.heap), 0);
    for captures in search.pattern.regex.captures_iter(text) {
        let whole = captures.get(0).expect("group 0 is the match");
        let most = references.saturating_mul(whole.len()).saturating_add(replacement.len());
        // Each `${` may look for its `}` to the end.
        cx.meter.spend_on_bytes(most.saturating_add(references.saturating_mul(replacement.len())))?;
        let _expansion = cx.heap.reserve(most)?;
        let mut expansion = String::with_capacity(most);
        captures.expand(replacement, &mut expansion);
        result.push(&text[copied..whole.start()])?;
        result.push(&expansion)?;
        copied = whole.end();
        search.pay_from(copied)?;
    }
    result.push(&text[copied..])?;
    Ok(result.finish()?)
}

pub(super) fn split(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (search, parts) = (Search::new(cx, args)?, cx.heap.array_with_room(0)?);
    let most = args.get(2).map_or(Ok(0), |most| cx.int(most))?;
    let separators = if most > 0 { usize::try_from(most - 1).unwrap_or(usize::MAX) } else { usize::MAX };
    let (text, mut start) = (search.text.as_str(), 0);
    for separator in search.pattern.regex.find_iter(text).take(separators) {
        cx.array(&parts)?.push(&cx.heap, search.text.part(&cx.heap, start..separator.start())?)?;
        start = separator.end();
        search.pay_from(start)?;
    }
    cx.array(&parts)?.push(&cx.heap, search.text.part(&cx.heap, start..text.len())?)?;
    Ok(parts)
}
