//! Reads one token at a time. This is the definition of the tokens, which batches only remember.

use crate::base::{Code, Interner, Pos, Problem};
use crate::syntax::kind::Kind;
use crate::syntax::token::{Meaning, Token};

pub(super) struct Scanner<'a> {
    pub text: &'a str,
    pub symbols: &'a mut Interner,
    /// Gets one problem for each token of [`Kind::Error`].
    pub problems: &'a mut Vec<Problem>,
    /// Where strings with escapes are put together.
    pub scratch: &'a mut String,
}

/// What a token means, and where it ends.
pub(super) type Scanned = (Meaning, usize);

impl Scanner<'_> {
    /// The first token at or after an offset.
    #[inline(never)]
    pub fn token(&mut self, mut at: usize) -> Token {
        let mut starts_line = false;
        let (meaning, end) = loop {
            let rest = &self.text.as_bytes()[at..];
            at += match rest {
                [] => break (Kind::End.into(), at),
                [b' ' | b'\t' | b'\x0c', ..] => 1,
                [b'\n' | b'\r', after @ ..] => {
                    starts_line = true;
                    1 + after.iter().take_while(|&&byte| byte == b' ').count()
                }
                [b'#', ..] | [b'/', b'/', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', body @ ..] => {
                    let Some(len) = memchr::memmem::find(body, b"*/") else {
                        break self.unterminated(at, "this comment has no closing `*/`");
                    };
                    starts_line |= body[..len].contains(&b'\n');
                    len + 4
                }
                [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => break self.word(at),
                [b'0'..=b'9', ..] => break self.number(at),
                [b'"' | b'\'', ..] => break self.string(at),
                _ => match punctuation(rest) {
                    Some((kind, len)) => break (kind.into(), at + len),
                    None => break self.other_character(at),
                },
            };
        };
        Token::new(meaning, at..end, starts_line)
    }

    /// Any word, or the raw string that it starts.
    fn word(&mut self, start: usize) -> Scanned {
        let rest = &self.text[start..];
        let len = rest.find(|next| !unicode_ident::is_xid_continue(next)).unwrap_or(rest.len());
        let word = self.symbols.intern(&rest[..len]);
        if &rest[..len] == "r"
            && let Some(string) = self.raw_string(start)
        {
            return string;
        }
        (Meaning::word(word), start + len)
    }

    #[cold]
    fn other_character(&mut self, at: usize) -> Scanned {
        let character = self.text[at..].chars().next().unwrap_or_default();
        if unicode_ident::is_xid_start(character) {
            return self.word(at);
        }
        self.fail(stray_character(character, Pos(at as u32)), at + character.len_utf8())
    }

    /// A token that takes the rest of the text.
    #[cold]
    pub fn unterminated(&mut self, start: usize, message: &str) -> Scanned {
        self.fail(Problem::new(Code::Unterminated, Pos(start as u32), message), self.text.len())
    }

    #[cold]
    pub fn fail(&mut self, problem: Problem, end: usize) -> Scanned {
        self.problems.push(problem);
        (Kind::Error.into(), end)
    }
}

/// The longest operator or delimiter that a text starts with, and its length.
fn punctuation(text: &[u8]) -> Option<(Kind, usize)> {
    use Kind::*;
    Some(match text {
        [b'=', b'=', ..] => (Eq, 2),
        [b'!', b'=', ..] => (Ne, 2),
        [b'<', b'=', ..] => (Le, 2),
        [b'>', b'=', ..] => (Ge, 2),
        [b'&', b'&', ..] => (AmpAmp, 2),
        [b'|', b'|', ..] => (BarBar, 2),
        [b'+', b'=', ..] => (PlusAssign, 2),
        [b'-', b'=', ..] => (MinusAssign, 2),
        [b'*', b'=', ..] => (StarAssign, 2),
        [b'/', b'=', ..] => (SlashAssign, 2),
        [b'<', b'<', ..] => (Shl, 2),
        [b'>', b'>', ..] => (Shr, 2),
        [b'=', b'>', ..] => (Arrow, 2),
        [b'|', b'>', ..] => (Pipe, 2),
        [b'?', b'?', ..] => (Coalesce, 2),
        [b'?', b'.', ..] => (SafeDot, 2),
        [b'.', b'.', ..] => (DotDot, 2),
        [b':', b':', ..] => (Path, 2),
        [b'%', b'{', ..] => (OpenMap, 2),
        [b'(', ..] => (OpenParen, 1),
        [b')', ..] => (CloseParen, 1),
        [b'[', ..] => (OpenBracket, 1),
        [b']', ..] => (CloseBracket, 1),
        [b'{', ..] => (OpenBrace, 1),
        [b'}', ..] => (CloseBrace, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semicolon, 1),
        [b':', ..] => (Colon, 1),
        [b'@', ..] => (At, 1),
        [b'.', ..] => (Dot, 1),
        [b'=', ..] => (Assign, 1),
        [b'!', ..] => (Bang, 1),
        [b'~', ..] => (Tilde, 1),
        [b'+', ..] => (Plus, 1),
        [b'-', ..] => (Minus, 1),
        [b'*', ..] => (Star, 1),
        [b'/', ..] => (Slash, 1),
        [b'%', ..] => (Percent, 1),
        [b'&', ..] => (Amp, 1),
        [b'^', ..] => (Caret, 1),
        [b'|', ..] => (Bar, 1),
        [b'<', ..] => (Lt, 1),
        [b'>', ..] => (Gt, 1),
        [b'?', ..] => (Question, 1),
        _ => return None,
    })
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
