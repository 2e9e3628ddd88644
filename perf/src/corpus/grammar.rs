//! Parses the weighted grammars in `grammars/`. They are part of this crate, so a fault in one is a panic.
//!
//! ```text
//! # A rule with one template. `$1` is its first argument, expanded once.
//! increment = $1 = $1 + 1
//!
//! # A rule with alternatives: a weight, conditions (see `Scopes::allows`), `|` and a template.
//! # Lines that are indented further continue the template.
//! exit:
//!   1 returning | return $int
//!   5 looping | $step
//!       continue
//! ```
//!
//! `$name` and `$name(a, b)` expand a rule or a directive (see `Writer::call`). `{` and `}` open and close a scope.
//! A rule replaces an earlier one of the same name.

use rustc_hash::FxHashMap;

pub(super) struct Grammar {
    pub rules: FxHashMap<&'static str, Vec<Alternative>>,
}

pub(super) struct Alternative {
    pub weight: u32,
    pub conditions: Vec<&'static str>,
    pub template: Template,
}

pub(super) type Template = Vec<Piece>;

pub(super) enum Piece {
    Text(&'static str),
    Newline,
    Open,
    Close,
    Argument(usize),
    Call(&'static str, Vec<Template>),
}

impl Grammar {
    pub fn parse(files: &[&'static str]) -> Self {
        let mut rules = FxHashMap::<_, Vec<Alternative>>::default();
        let mut name = "";
        for line in files.iter().flat_map(|file| file.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            if line.starts_with("    ") {
                let open = rules.get_mut(name).and_then(|rule| rule.last_mut()).expect("a template to continue");
                open.template.push(Piece::Newline);
                open.template.extend(parse_template(line));
            } else if line.starts_with(' ') {
                let (head, text) = line.split_once('|').expect("a `|` before the template");
                let mut words = head.split_whitespace();
                let weight = words.next().and_then(|word| word.parse().ok()).expect("a weight");
                let alternative = Alternative { weight, conditions: words.collect(), template: parse_template(text) };
                rules.entry(name).or_default().push(alternative);
            } else if let Some((head, text)) = line.split_once(" =") {
                name = head;
                rules.insert(name, vec![Alternative { weight: 1, conditions: vec![], template: parse_template(text) }]);
            } else {
                name = line.strip_suffix(':').expect("`name:` or `name = template`");
                rules.insert(name, Vec::new());
            }
        }
        Self { rules }
    }
}

fn parse_template(text: &'static str) -> Template {
    let mut rest = text.trim();
    let mut pieces = Vec::new();
    while let Some(first) = rest.chars().next() {
        let (piece, length) = match first {
            '{' => (Piece::Open, 1),
            '}' => (Piece::Close, 1),
            '$' => parse_hole(rest),
            _ => {
                let length = rest.find(['{', '}', '$']).unwrap_or(rest.len());
                (Piece::Text(&rest[..length]), length)
            }
        };
        pieces.push(piece);
        rest = &rest[length..];
    }
    pieces
}

/// The piece at the `$` that starts `text`, and its length.
fn parse_hole(text: &'static str) -> (Piece, usize) {
    if let digit @ b'1'..=b'9' = text.as_bytes()[1] {
        return (Piece::Argument(usize::from(digit - b'1')), 2);
    }
    let end = text[1..].find(|c: char| !c.is_ascii_lowercase() && c != '_').map_or(text.len(), |at| at + 1);
    let (name, mut arguments) = (&text[1..end], Vec::new());
    if !text[end..].starts_with('(') {
        return (Piece::Call(name, arguments), end);
    }
    let (mut start, mut depth, mut quoted) = (end + 1, 0, false);
    for (at, byte) in text.bytes().enumerate().skip(start) {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b',' | b')' if depth == 0 => {
                arguments.push(parse_template(&text[start..at]));
                start = at + 1;
                if byte == b')' {
                    return (Piece::Call(name, arguments), start);
                }
            }
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    panic!("the arguments in `{text}` do not end")
}
