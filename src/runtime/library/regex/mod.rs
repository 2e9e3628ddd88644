//! `RegexBox`.

mod ascii;
mod automaton;
mod matcher;

use std::cell::{Ref, RefCell};

use regex_automata::PatternID;
use regex_automata::util::interpolate;

use self::matcher::{Detail, Matcher};
use crate::runtime::context::Context;
use crate::runtime::failure::Outcome;
use crate::runtime::heap::{Pattern, Text, TextBuilder, Val};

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
    fn new(cx: Context<'a>, args: &'a [Val]) -> Outcome<Self> {
        Ok(Self { cx, pattern: receiver(args).borrow(), text: cx.text(&args[1])? })
    }

    fn matcher(&self, detail: Detail) -> Outcome<Matcher<'_>> {
        Ok(Matcher::new(self.cx, &self.pattern.automaton, self.text.as_str(), detail)?)
    }

    /// A part of the text, or `null`.
    fn part(&self, place: Option<std::ops::Range<usize>>) -> Outcome<Val> {
        let Some(place) = place else { return Ok(Val::NULL) };
        Ok(self.text.part(&self.cx.heap, place)?)
    }
}

pub(super) fn new(cx: Context, args: &[Val]) -> Outcome<Val> {
    /// Until it is given a pattern, a box matches nothing.
    const NOTHING: &str = r"\b\B";
    let pattern = args.first().map_or(Ok(NOTHING), |pattern| cx.str(pattern))?;
    Ok(cx.heap.regex(automaton::compile(cx, pattern)?)?)
}

pub(super) fn compile(cx: Context, args: &[Val]) -> Outcome<Val> {
    receiver(args).replace(automaton::compile(cx, cx.str(&args[1])?)?);
    Ok(Val::NULL)
}

pub(super) fn pattern(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.heap.string(&receiver(args).borrow().source)?)
}

pub(super) fn test(cx: Context, args: &[Val]) -> Outcome<Val> {
    let search = Search::new(cx, args)?;
    Ok(search.matcher(Detail::Existence)?.next_match()?.is_some().into())
}

pub(super) fn find(cx: Context, args: &[Val]) -> Outcome<Val> {
    let search = Search::new(cx, args)?;
    search.part(search.matcher(Detail::Place)?.next_match()?)
}

pub(super) fn find_all(cx: Context, args: &[Val]) -> Outcome<Val> {
    let search = Search::new(cx, args)?;
    let mut matcher = search.matcher(Detail::Place)?;
    let matches = cx.heap.array_with_room(0)?;
    while let Some(found) = matcher.next_match()? {
        cx.array(&matches)?.push(&cx.heap, search.part(Some(found))?)?;
    }
    Ok(matches)
}

/// A group that has no part in the match is `null`.
pub(super) fn captures(cx: Context, args: &[Val]) -> Outcome<Val> {
    let search = Search::new(cx, args)?;
    let mut matcher = search.matcher(Detail::Groups)?;
    if matcher.next_match()?.is_none() {
        return Ok(Val::NULL);
    }
    let count = search.pattern.automaton.group_info().all_group_len();
    let groups = cx.heap.array_with_room(count)?;
    for index in 0..count {
        cx.array(&groups)?.push(&cx.heap, search.part(matcher.group(index))?)?;
    }
    Ok(groups)
}

pub(super) fn replace(cx: Context, args: &[Val]) -> Outcome<Val> {
    let search = Search::new(cx, args)?;
    let text = search.text.as_str();
    let replacement = cx.scanned(&args[2])?;
    let references = replacement.matches('$').count();
    let mut matcher = search.matcher(if references == 0 { Detail::Place } else { Detail::Groups })?;
    let mut result = TextBuilder::new(&cx.heap);
    let mut copied = 0;
    while let Some(whole) = matcher.next_match()? {
        let most = references.saturating_mul(whole.len()).saturating_add(replacement.len());
        // Each `${` may look for its `}` to the end.
        cx.meter.spend_on_bytes(most.saturating_add(references.saturating_mul(replacement.len())))?;
        let _expansion = cx.heap.reserve(most)?;
        let mut expansion = String::with_capacity(most);
        interpolate::string(
            replacement,
            |index, expansion| expansion.push_str(&text[matcher.group(index).unwrap_or_default()]),
            |name| search.pattern.automaton.group_info().to_index(PatternID::ZERO, name),
            &mut expansion,
        );
        result.push(&text[copied..whole.start])?;
        result.push(&expansion)?;
        copied = whole.end;
    }
    result.push(&text[copied..])?;
    Ok(result.finish()?)
}

pub(super) fn split(cx: Context, args: &[Val]) -> Outcome<Val> {
    let search = Search::new(cx, args)?;
    let most = args.get(2).map_or(Ok(0), |most| cx.int(most))?;
    let separators = if most > 0 { most - 1 } else { i64::MAX };
    let mut matcher = search.matcher(Detail::Place)?;
    let parts = cx.heap.array_with_room(0)?;
    let mut start = 0;
    for _ in 0..separators {
        let Some(separator) = matcher.next_match()? else { break };
        cx.array(&parts)?.push(&cx.heap, search.part(Some(start..separator.start))?)?;
        start = separator.end;
    }
    cx.array(&parts)?.push(&cx.heap, search.part(Some(start..search.text.as_str().len()))?)?;
    Ok(parts)
}
