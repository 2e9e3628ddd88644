//! Cuts a large file into chunks that threads can parse on their own.
//!
//! A cut is a guess from the look of one line, which might stand in a string or a comment. The parser of each
//! chunk says where it really stopped; if that is not the next chunk's start, the file is parsed again whole.

/// A place between two declarations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Boundary {
    pub offset: usize,
    /// Whether it is between the members of a box, and not at the top level.
    pub in_box: bool,
}

/// The declarations of a file that start at `start` and before `end`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chunk {
    pub start: Boundary,
    pub end: usize,
}

impl Chunk {
    pub const WHOLE: Self = Self { start: Boundary { offset: 0, in_box: false }, end: usize::MAX };
}

/// Chunks of about `size` bytes that cover `text`.
pub(crate) fn split(text: &str, size: usize) -> impl Iterator<Item = Chunk> {
    let mut next = Some(Chunk::WHOLE.start);
    std::iter::from_fn(move || {
        let start = next?;
        next = guess_boundary(text, start.offset.saturating_add(size));
        Some(Chunk { start, end: next.map_or(usize::MAX, |next| next.offset) })
    })
}

fn guess_boundary(text: &str, from: usize) -> Option<Boundary> {
    let line_ends = memchr::memchr_iter(b'\n', text.as_bytes().get(from..)?).map(|at| from + at);
    let mut line_ends = line_ends.chain([text.len()]);
    let mut next_start = line_ends.next()? + 1;
    line_ends.find_map(|end| {
        let start = std::mem::replace(&mut next_start, end + 1);
        let line = &text[start..end];
        let code = line.trim_start_matches([' ', '\t']);
        let offset = start + line.len() - code.len();
        if ["static box ", "box ", "function "].iter().any(|keyword| line.starts_with(keyword)) {
            Some(Boundary { offset, in_box: false })
        } else {
            (offset > start && is_method_header(code)).then_some(Boundary { offset, in_box: true })
        }
    })
}

/// Whether a line starts like `name(a, b) {`.
fn is_method_header(code: &str) -> bool {
    let code = code.strip_prefix("method ").unwrap_or(code);
    let name_len = code.bytes().take_while(|&byte| byte == b'_' || byte.is_ascii_alphanumeric()).count();
    let (name, rest) = code.split_at(name_len);
    !name.is_empty()
        && rest.starts_with('(')
        && !["if", "loop", "while", "match", "fn", "catch", "guard", "return"].contains(&name)
        && rest.split_once(')').is_some_and(|(_, after)| after.trim_start().starts_with(['{', ':']))
}
