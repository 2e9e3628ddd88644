//! The lexing of numbers and strings.

use super::lexer::Lexer;
use super::token::Kind;
use crate::base::{Code, Constant, Problem};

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

impl Lexer<'_> {
    /// Reads up to seven digits at once, without a loop whose length would have to be predicted.
    #[inline]
    pub fn short_number(&mut self, start: usize, window: &[u8; 17]) {
        const EACH: u64 = u64::from_le_bytes([1; 8]);
        let [bytes @ .., _] = *window;
        let digits = u128::from_le_bytes(bytes) as u64 ^ (EACH * u64::from(b'0'));
        let others = (digits.wrapping_add(EACH * (0x80 - 10)) | digits) & (EACH * 0x80);
        let len = others.trailing_zeros() as usize / 8;
        let next = window[len];
        if len == 8 || next == b'.' || next == b'_' || next.is_ascii_alphabetic() {
            return self.number(start);
        }
        let mut value = digits << (64 - 8 * len);
        value = (value * 10 + (value >> 8)) & 0x00ff_00ff_00ff_00ff;
        value = (value * 100 + (value >> 16)) & 0x0000_ffff_0000_ffff;
        value = (value.wrapping_mul(10_000) + (value >> 32)) & 0xffff_ffff;
        self.token.value = Constant::small_int(value as u32);
        self.finish(Kind::Number, start + len);
    }

    #[inline(never)]
    pub fn number(&mut self, start: usize) {
        let text = self.text;
        let skip = |from: usize, part: fn(&u8) -> bool| from + text[from..].bytes().take_while(part).count();
        let whole_end = skip(start, u8::is_ascii_digit);
        let is_float = self.byte(whole_end) == b'.' && self.byte(whole_end + 1).is_ascii_digit();
        let digits_end = if is_float { skip(whole_end + 1, u8::is_ascii_digit) } else { whole_end };
        let end = skip(digits_end, |&byte| byte == b'_' || byte.is_ascii_alphanumeric());
        let (digits, suffix) = (&text[start..digits_end], &text[digits_end..end]);

        let largest = SUFFIXES.iter().find(|&&(name, _)| name == suffix).map(|&(_, largest)| largest);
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
            Ok(value) => {
                self.token.value = value;
                self.finish(Kind::Number, end);
            }
            Err(message) => self.fail(Problem::new(Code::BadNumber, self.token.pos, message), end),
        }
    }

    /// After a prefix `-`: if the current token is too large only because it lacks that sign, as in `-128i8`,
    /// makes it the negative number.
    pub fn reread_as_smallest_integer(&mut self) -> bool {
        if self.token.kind != Kind::Error {
            return false;
        }
        let text = &self.text[self.token.pos.offset()..self.end];
        let (digits, suffix) = text.split_at(text.find('i').unwrap_or(text.len()));
        let suffix = if suffix.is_empty() { "i64" } else { suffix };
        let Some(&(_, largest)) = SUFFIXES.iter().find(|&&(name, _)| name == suffix) else { return false };
        if digits.parse() != Ok(largest.unsigned_abs() + 1) {
            return false;
        }
        self.problems.pop();
        self.token.value = Constant::int(!largest, self.symbols);
        self.token.kind = Kind::Number;
        true
    }

    #[inline(never)]
    pub fn string(&mut self, start: usize) {
        let (text, quote) = (self.text, self.byte(start));
        let mut from = start + 1;
        self.scratch.clear();
        while let Some(len) = memchr::memchr3(quote, b'\\', b'\r', &text.as_bytes()[from..]) {
            let (plain, at) = (&text[from..from + len], from + len);
            if self.byte(at) == quote && from == start + 1 {
                self.token.value = Constant::string(self.symbols.intern(plain));
                return self.finish(Kind::String, at + 1);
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
                _ => return self.finish_decoded(at + 1),
            };
            self.scratch.push(decoded);
            from = at + len;
        }
        self.unterminated_string();
    }

    /// After the word `r`: reads `r"…"` or `r#"…"#`, if that is what stands here.
    #[cold]
    pub fn raw_string(&mut self) {
        let rest = &self.text[self.end..];
        let hashes = &rest[..rest.len() - rest.trim_start_matches('#').len()];
        let Some(body) = rest[hashes.len()..].strip_prefix('"') else { return };
        let Some((len, _)) = body.match_indices('"').find(|&(at, _)| body[at + 1..].starts_with(hashes)) else {
            return self.unterminated_string();
        };
        self.scratch.clear();
        for line in body[..len].split_inclusive('\n') {
            match line.strip_suffix("\r\n") {
                Some(line) => self.scratch.extend([line, "\n"]),
                None => self.scratch.push_str(line),
            }
        }
        self.finish_decoded(self.end + len + 2 * (hashes.len() + 1));
    }

    fn finish_decoded(&mut self, end: usize) {
        self.token.value = Constant::string(self.symbols.intern(self.scratch));
        self.finish(Kind::String, end);
    }

    fn unterminated_string(&mut self) {
        let problem = Problem::new(Code::Unterminated, self.token.pos, "this string has no closing quote");
        self.fail(problem, self.text.len());
    }
}
