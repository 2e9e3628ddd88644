//! Turns text into tokens, one at a time as the parser asks for them.

use wide::u8x16;

use super::token::{Kind, Token};
use crate::base::{Code, Constant, Interner, Location, Pos, Problem, ShortWord, Source, Span, known};

pub(super) struct Lexer<'a> {
    pub text: &'a str,
    pub symbols: &'a mut Interner,
    pub problems: &'a mut Vec<Problem>,
    /// Where strings with escapes and composed names are put together.
    pub scratch: &'a mut String,
    pub token: Token,
    /// The end of `token`.
    pub end: usize,
    /// The end of the token before it.
    pub previous_end: usize,
}

#[derive(Clone, Copy)]
enum Class {
    Word,
    Digit,
    Punctuation,
    Quote,
    Newline,
    Other,
}

/// What a byte starts, and what it does in a two-byte operator.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct ByteInfo {
    class: Class,
    kind: Kind,
    /// The token that it makes with `=`.
    with_equals: Kind,
    /// A bit for each byte that makes a longer token or a comment after this one.
    followers: u8,
    /// This byte's bit among `followers`.
    bit: u8,
}

const SINGLES: &[(u8, Kind)] = {
    use Kind::*;
    &[
        (b'(', OpenParen),
        (b')', CloseParen),
        (b'[', OpenBracket),
        (b']', CloseBracket),
        (b'{', OpenBrace),
        (b'}', CloseBrace),
        (b',', Comma),
        (b';', Semicolon),
        (b':', Colon),
        (b'@', At),
        (b'.', Dot),
        (b'=', Assign),
        (b'!', Bang),
        (b'~', Tilde),
        (b'+', Plus),
        (b'-', Minus),
        (b'*', Star),
        (b'/', Slash),
        (b'%', Percent),
        (b'&', Amp),
        (b'^', Caret),
        (b'|', Bar),
        (b'<', Lt),
        (b'>', Gt),
        (b'?', Question),
    ]
};

const PAIRS: &[(&[u8; 2], Kind)] = {
    use Kind::*;
    &[
        (b"==", Eq),
        (b"!=", Ne),
        (b"<=", Le),
        (b">=", Ge),
        (b"&&", AmpAmp),
        (b"||", BarBar),
        (b"+=", PlusAssign),
        (b"-=", MinusAssign),
        (b"*=", StarAssign),
        (b"/=", SlashAssign),
        (b"<<", Shl),
        (b">>", Shr),
        (b"=>", Arrow),
        (b"|>", Pipe),
        (b"??", Coalesce),
        (b"?.", SafeDot),
        (b"..", DotDot),
        (b"::", Path),
        (b"%{", OpenMap),
    ]
};

static BYTES: [ByteInfo; 256] = {
    let mut table =
        [ByteInfo { class: Class::Other, kind: Kind::Error, with_equals: Kind::Error, followers: 0, bit: 0 }; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte].class = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => Class::Word,
            b'0'..=b'9' => Class::Digit,
            b'"' | b'\'' => Class::Quote,
            b'\n' | b'\r' => Class::Newline,
            _ => Class::Other,
        };
        // The bits are a filter, so several bytes may share one.
        table[byte].bit = match byte as u8 {
            b'=' => 1,
            b'&' | b'|' => 2,
            b'<' | b'>' => 4,
            b'?' | b'.' | b':' => 8,
            b'{' => 16,
            b'/' | b'*' => 32,
            _ => 0,
        };
        byte += 1;
    }
    let mut index = 0;
    while index < SINGLES.len() {
        let info = &mut table[SINGLES[index].0 as usize];
        (info.class, info.kind) = (Class::Punctuation, SINGLES[index].1);
        index += 1;
    }
    index = 0;
    while index < PAIRS.len() {
        let [first, second] = *PAIRS[index].0;
        table[first as usize].followers |= table[second as usize].bit;
        if second == b'=' {
            table[first as usize].with_equals = PAIRS[index].1;
        }
        index += 1;
    }
    table[b'/' as usize].followers |= table[b'/' as usize].bit;
    table
};

impl<'a> Lexer<'a> {
    /// A lexer before its first token; call [`Self::seek`].
    pub fn new(
        text: &'a str,
        symbols: &'a mut Interner,
        problems: &'a mut Vec<Problem>,
        scratch: &'a mut String,
    ) -> Self {
        let token =
            Token { kind: Kind::End, starts_line: true, pos: Pos(0), word: known::EMPTY, value: Constant::NULL };
        Self { text, symbols, problems, scratch, token, end: 0, previous_end: 0 }
    }

    /// Makes the first token at or after `offset` the current one.
    pub fn seek(&mut self, offset: usize) {
        self.end = offset;
        self.advance();
    }

    /// The token after the current one.
    pub fn peek(&mut self) -> Token {
        self.look_ahead(|lexer| {
            lexer.advance();
            lexer.token
        })
    }

    /// From a `(`, moves over what may be a list of parameters and gives the token after its `)`.
    pub fn after_parameters(&mut self) -> Option<Token> {
        use Kind::*;
        loop {
            self.advance();
            match self.token.kind {
                CloseParen => return Some(self.peek()),
                Name | Null | Comma | Colon | Dot | Lt | Gt | Shr | OpenBracket | CloseBracket => {}
                _ => return None,
            }
        }
    }

    /// Runs `scan`, and then returns to the current token.
    pub fn look_ahead<T>(&mut self, scan: impl FnOnce(&mut Self) -> T) -> T {
        let (saved, problems) = ((self.token, self.end, self.previous_end), self.problems.len());
        let result = scan(self);
        (self.token, self.end, self.previous_end) = saved;
        self.problems.truncate(problems);
        result
    }

    /// Reads the next token. The common ones are read here, from a window that needs no further bounds checks,
    /// and without calls that would make this function save registers. All else is left to [`Self::scan`].
    #[inline(never)]
    pub fn advance(&mut self) {
        let mut at = self.end;
        self.previous_end = at;
        self.token.starts_line = false;
        while let Some(window) = self.text.as_bytes().get(at..at + 18) {
            // One space is so common, and so hard to predict, that it is skipped without a branch.
            let space = usize::from(window[0] == b' ');
            let Some(window) = window[space..].first_chunk::<17>() else { break };
            let [first, rest @ ..] = *window;
            let info = &BYTES[usize::from(first)];
            at += space;
            self.token.pos = Pos(at as u32);
            match info.class {
                Class::Word => return self.short_word(at, window),
                Class::Punctuation if info.followers & BYTES[usize::from(rest[0])].bit == 0 => {
                    return self.finish(info.kind, at + 1);
                }
                Class::Punctuation if rest[0] == b'=' => return self.finish(info.with_equals, at + 2),
                Class::Digit => return self.short_number(at, window),
                Class::Quote => return self.string(at),
                Class::Newline => {
                    self.token.starts_line = true;
                    at += 1 + leading_spaces(rest);
                }
                Class::Punctuation | Class::Other => break,
            }
        }
        self.scan(at);
    }

    /// The byte at an offset, or zero past the end.
    #[inline]
    pub fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub fn finish(&mut self, kind: Kind, end: usize) {
        self.token.kind = kind;
        self.end = end;
    }

    #[cold]
    pub fn fail(&mut self, problem: Problem, end: usize) {
        self.problems.push(problem);
        self.finish(Kind::Error, end);
    }

    #[inline]
    fn short_word(&mut self, start: usize, window: &[u8; 17]) {
        let [bytes @ .., _] = *window;
        let len = word_bytes(bytes).min(bytes.len());
        if len == bytes.len() || !window[len].is_ascii() {
            return self.word(start);
        }
        let key = ShortWord::new(bytes, len);
        match self.symbols.recall(key) {
            Some(word) => {
                self.token.word = word;
                self.finish(Kind::of_word(word), start + len);
            }
            None => self.new_word(start, key),
        }
    }

    #[inline(never)]
    fn new_word(&mut self, start: usize, key: ShortWord) {
        self.word(start);
        if self.token.word != known::RAW {
            self.symbols.remember(key, self.token.word);
        }
    }

    /// Any word, or the raw string that it starts.
    #[inline(never)]
    fn word(&mut self, start: usize) {
        let mut end = start;
        loop {
            end += self.text.as_bytes()[end..].first_chunk().map_or(0, |&bytes| word_bytes(bytes));
            match self.text[end..].chars().next() {
                Some(next) if unicode_ident::is_xid_continue(next) => end += next.len_utf8(),
                _ => break,
            }
        }
        self.token.word = self.symbols.intern(&self.text[start..end]);
        self.finish(Kind::of_word(self.token.word), end);
        if self.token.word == known::RAW {
            self.raw_string();
        }
    }

    /// Reads any token, after any blanks and comments.
    #[inline(never)]
    fn scan(&mut self, mut at: usize) {
        loop {
            self.token.pos = Pos(at as u32);
            let rest = &self.text.as_bytes()[at..];
            at += match rest {
                [] => return self.finish(Kind::End, at),
                [blank @ (b' ' | b'\t' | b'\x0c' | b'\n' | b'\r'), after @ ..] => {
                    self.token.starts_line |= matches!(blank, b'\n' | b'\r');
                    1 + after.first_chunk().map_or(0, |&bytes| leading_spaces(bytes))
                }
                [b'#', ..] | [b'/', b'/', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', body @ ..] => {
                    let Some(len) = memchr::memmem::find(body, b"*/") else {
                        let problem =
                            Problem::new(Code::Unterminated, self.token.pos, "this comment has no closing `*/`");
                        return self.fail(problem, self.text.len());
                    };
                    self.token.starts_line |= body[..len].contains(&b'\n');
                    len + 4
                }
                &[first, ..] => {
                    let info = BYTES[usize::from(first)];
                    return match info.class {
                        Class::Word => self.word(at),
                        Class::Digit => self.number(at),
                        Class::Quote => self.string(at),
                        Class::Punctuation => match PAIRS.iter().find(|(pair, _)| rest.starts_with(*pair)) {
                            Some(&(_, kind)) => self.finish(kind, at + 2),
                            None => self.finish(info.kind, at + 1),
                        },
                        Class::Newline | Class::Other => self.other_character(at),
                    };
                }
            };
        }
    }

    #[cold]
    fn other_character(&mut self, at: usize) {
        let character = self.text[at..].chars().next().unwrap_or_default();
        if unicode_ident::is_xid_start(character) {
            return self.word(at);
        }
        self.fail(stray_character(character, self.token.pos), at + character.len_utf8());
    }

    /// Reads the unquoted target of a `using`, which may hold `-` and `/`, as the current token.
    pub fn module_name(&mut self) {
        let rest = &self.text[self.token.pos.offset()..];
        let len = rest.find(|c: char| !(unicode_ident::is_xid_continue(c) || "./-".contains(c))).unwrap_or(rest.len());
        let name = rest[..len].split("//").next().unwrap_or_default();
        if !name.is_empty() {
            self.token.word = self.symbols.intern(name);
            self.finish(Kind::Name, self.token.pos.offset() + name.len());
        }
    }
}

#[inline]
fn leading_spaces(window: [u8; 16]) -> usize {
    u8x16::from_array(window).simd_eq(u8x16::splat(b' ')).to_bitmask().trailing_ones() as usize
}

/// How many of the leading bytes are ASCII letters, digits or `_`.
#[inline]
fn word_bytes(window: [u8; 16]) -> usize {
    let bytes = u8x16::from_array(window);
    let within = |bytes: u8x16, first: u8, last: u8| (bytes - u8x16::splat(first)).simd_le(u8x16::splat(last - first));
    let in_word =
        within(bytes | u8x16::splat(0x20), b'a', b'z') | within(bytes, b'0', b'9') | bytes.simd_eq(u8x16::splat(b'_'));
    in_word.to_bitmask().trailing_ones() as usize
}

/// Names the characters that editors and input methods slip into code.
fn stray_character(character: char, pos: Pos) -> Problem {
    let (name, meant) = match character {
        '“' | '”' | '„' => ("smart quote", Some('"')),
        '‘' | '’' => ("smart quote", Some('\'')),
        '\u{3000}' => ("full-width space", Some(' ')),
        '\u{a0}' | '\u{202f}' => ("no-break space", Some(' ')),
        '\u{200b}'..='\u{200f}' | '\u{2060}' => ("zero-width character", None),
        '\u{feff}' => ("byte-order mark", None),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => ("typographic dash", Some('-')),
        '\u{ff01}'..='\u{ff5e}' => ("full-width character", char::from_u32(u32::from(character) - 0xfee0)),
        '\0' => ("NUL character (is the file UTF-16?)", None),
        _ if character.is_whitespace() => ("Unicode space", Some(' ')),
        _ => ("character", None),
    };
    let message = format!("unexpected {name} `{}` (U+{:04X})", character.escape_debug(), u32::from(character));
    Problem::new(Code::StrayCharacter, pos, message).maybe_help(meant.map(|meant| match meant {
        ' ' => "replace it with an ordinary space".to_owned(),
        _ => format!("replace it with `{meant}`"),
    }))
}

/// Finds where the token at a position ends, by reading it again.
#[derive(Default)]
pub(crate) struct Locator {
    symbols: Interner,
}

impl Locator {
    pub fn locate(&mut self, source: &Source, pos: Pos) -> Location {
        // No excerpt shows more, and a token may be huge.
        const LONGEST: usize = 4096;
        let start = source.text().floor_char_boundary(pos.offset());
        let text = &source.text()[..source.text().floor_char_boundary(start + LONGEST)];
        let (mut problems, mut scratch) = Default::default();
        let mut lexer = Lexer::new(text, &mut self.symbols, &mut problems, &mut scratch);
        lexer.seek(start);
        source.locate(Span::new(start..if lexer.token.pos.offset() == start { lexer.end } else { start }))
    }
}
