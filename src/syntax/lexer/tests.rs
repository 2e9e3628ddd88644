use super::*;

/// Fragments that are tokens alone, and other tokens or errors side by side.
const FRAGMENTS: &[&str] = &[
    " ",
    " ",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\x0c",
    "\n        ",
    "\0",
    "a",
    "r",
    "i1",
    "if",
    "é",
    "\u{3000}",
    "_",
    "0",
    "12",
    "1.5",
    "u8",
    "a_name_of_thirty_one_characters",
    "a_name_of_thirty_two_characters_",
    "\"",
    "\"a b\"",
    "\"\"",
    "'",
    "\\",
    "#",
    "/",
    "*",
    "=",
    "<",
    ">",
    "!",
    "&",
    "|",
    "?",
    ".",
    ":",
    "%",
    "+",
    "-",
    "{",
    "}",
    "(",
    ")",
    "[",
    "]",
    ",",
    ";",
    "@",
    "~",
    "^",
    "$",
];

fn random_text(random: &mut oorandom::Rand32) -> String {
    let mut below = |limit: usize| random.rand_range(0..limit as u32) as usize;
    // With few kinds of fragments, the same ones meet again in other surroundings.
    let kinds: Vec<_> = (0..2 + below(12)).map(|_| FRAGMENTS[below(FRAGMENTS.len())]).collect();
    (0..below(600)).map(|_| kinds[below(kinds.len())].repeat(if below(100) == 0 { below(300) } else { 1 })).collect()
}

#[test]
fn batches_hold_what_the_scanner_reads() {
    let mut random = oorandom::Rand32::new(1);
    let mut symbols = Interner::default();
    let mut buffers = LexBuffers::default();
    // Once the cache is made, short texts use it too.
    buffers.spellings.table();
    for _ in 0..3000 {
        let text = &random_text(&mut random);
        let mut problems = Vec::new();
        let mut expected_problems = Vec::new();
        let mut lexer = Lexer::new(text, &mut symbols, &mut problems, &mut buffers);
        loop {
            let mut from = lexer.token().range().end;
            match random.rand_range(0..20) {
                0 => {
                    from = text.ceil_char_boundary(lexer.token().pos.offset() + 1);
                    lexer.seek(from);
                }
                1 => {
                    lexer.look_ahead(|lexer| (0..random.rand_range(0..40)).for_each(|_| lexer.advance()));
                    lexer.advance();
                }
                2..10 => {
                    let next = lexer.peek();
                    lexer.advance();
                    assert_eq!(next, lexer.token(), "{text:?}");
                }
                _ => lexer.advance(),
            }
            let Lexer { symbols, scratch, .. } = &mut lexer;
            let expected = Scanner { text, symbols, problems: &mut expected_problems, scratch }.token(from);
            assert_eq!((lexer.token(), lexer.problems.len()), (expected, expected_problems.len()), "{text:?}");
            if expected.kind == Kind::End {
                break;
            }
        }
    }
}
