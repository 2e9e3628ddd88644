//! The lexing of numbers and strings.

use super::scan::{Scanned, Scanner};
use crate::base::{Code, Constant, Pos, Problem};
use crate::syntax::kind::Kind;
use crate::syntax::token::Meaning;

/// Each integer suffix with the largest value that it allows.
const SUFFIXES: [(&str, i64); 10] = [
    ("i8", i8::MAX as i64),
    ("i16", i16::MAX as i64),
    ("i32", i32::MAX as i64),
    ("i64", i64::MAX),
    ("isize", i64::MAX),
    ("u8", u8::MAX as i64),
    ("u16", u16::MAX as i64),
    ("u32", u32::MAX as i64),
    ("u64", i64::MAX),
    ("usize", i64::MAX),
];

fn largest_with(suffix: &str) -> Option<i64> {
    SUFFIXES.iter().find(|&&(name, _)| name == suffix).map(|&(_, largest)| largest)
}

/// The smallest integer of a signed type, if the text is that without its sign.
pub(super) fn smallest_integer(text: &str) -> Option<i64> {
    let (digits, suffix) = text.split_at(text.find('i').unwrap_or(text.len()));
    let largest = if suffix.is_empty() { i64::MAX } else { largest_with(suffix)? };
    (digits.parse() == Ok(largest.unsigned_abs() + 1)).then_some(!largest)
}

impl Scanner<'_> {
    /// The byte at an offset, or zero past the end.
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline(never)]
    pub fn number(&mut self, start: usize) -> Scanned {
        let text = self.text;
        let skip = |from: usize, part: fn(&u8) -> bool| from + text[from..].bytes().take_while(part).count();
        let whole_end = skip(start, u8::is_ascii_digit);
        let is_float = self.byte(whole_end) == b'.' && self.byte(whole_end + 1).is_ascii_digit();
        let digits_end = if is_float { skip(whole_end + 1, u8::is_ascii_digit) } else { whole_end };
        let end = skip(digits_end, |&byte| byte == b'_' || byte.is_ascii_alphanumeric());
        let (digits, suffix) = (&text[start..digits_end], &text[digits_end..end]);

        let largest = largest_with(suffix);
        let value = match (is_float, suffix, largest) {
            (true, "", _) => Ok(Constant::float(self.symbols.intern(digits))),
            (false, "", _) | (false, _, Some(_)) => {
                let largest = largest.unwrap_or(i64::MAX);
                let value = digits.parse().ok().filter(|&value| value <= largest);
                let value = value.map(|value| Constant::int(value, self.symbols));
                value.ok_or_else(|| format!("this integer is too large: the limit is {largest}"))
            }
            _ => Err("malformed number: only decimal forms such as `42`, `42u8` and `1.5` exist".to_owned()),
        };
        match value {
            Ok(value) => (Meaning::literal(Kind::Number, value), end),
            Err(message) => self.fail(Problem::new(Code::BadNumber, Pos(start as u32), message), end),
        }
    }

    #[inline(never)]
    pub fn string(&mut self, start: usize) -> Scanned {
        let text = self.text;
        let quote = self.byte(start);
        let mut from = start + 1;
        self.scratch.clear();
        while let Some(len) = memchr::memchr3(quote, b'\\', b'\r', &text.as_bytes()[from..]) {
            let (plain, at) = (&text[from..from + len], from + len);
            if self.byte(at) == quote && from == start + 1 {
                return (Meaning::literal(Kind::String, Constant::string(self.symbols.intern(plain))), at + 1);
            }
            self.scratch.push_str(plain);
            let (decoded, len) = match [self.byte(at), self.byte(at + 1)] {
                [b'\r', b'\n'] | [b'\\', b'n'] => ('\n', 2),
                [b'\\', b't'] => ('\t', 2),
                [b'\\', b'r'] => ('\r', 2),
                [b'\\', b'b'] => ('\x08', 2),
                [b'\\', b'f'] => ('\x0c', 2),
                [b'\\', escaped @ (b'\\' | b'"' | b'\'' | b'/')] => (char::from(escaped), 2),
                // Any other escape keeps its backslash.
                [kept @ (b'\\' | b'\r'), _] => (char::from(kept), 1),
                _ => return self.decoded(at + 1),
            };
            self.scratch.push(decoded);
            from = at + len;
        }
        self.unterminated_string(start)
    }

    /// At the word `r`: reads `r"…"` or `r#"…"#`, if that is what stands here.
    #[cold]
    pub fn raw_string(&mut self, start: usize) -> Option<Scanned> {
        let rest = &self.text[start + 1..];
        let hashes = &rest[..rest.len() - rest.trim_start_matches('#').len()];
        let body = rest[hashes.len()..].strip_prefix('"')?;
        let Some((len, _)) = body.match_indices('"').find(|&(at, _)| body[at + 1..].starts_with(hashes)) else {
            return Some(self.unterminated_string(start));
        };
        self.scratch.clear();
        for line in body[..len].split_inclusive('\n') {
            match line.strip_suffix("\r\n") {
                Some(line) => self.scratch.extend([line, "\n"]),
                None => self.scratch.push_str(line),
            }
        }
        Some(self.decoded(start + 1 + len + 2 * (hashes.len() + 1)))
    }

    /// The string in `scratch`.
    fn decoded(&mut self, end: usize) -> Scanned {
        (Meaning::literal(Kind::String, Constant::string(self.symbols.intern(self.scratch))), end)
    }

    fn unterminated_string(&mut self, start: usize) -> Scanned {
        self.unterminated(start, "this string has no closing quote")
    }
}
