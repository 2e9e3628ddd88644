//! Reads the client's messages. One whose text is not Unicode is mended, as without it the server would go on with an
//! old text, and its edits would undo the user's.

use std::io::{self, BufRead, Read};

use lsp_server::Message;

/// The next message, or why it is none. There is nothing at the end of the input.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<serde_json::Result<Message>>> {
    let Some(length) = content_length(input)? else { return Ok(None) };
    let mut json = Vec::new();
    if (input.take(length).read_to_end(&mut json)? as u64) < length {
        return Ok(None);
    }
    replace_lone_surrogates(&mut json);
    Ok(Some(serde_json::from_str(&String::from_utf8_lossy(&json))))
}

/// Reads up to the end of a header that gives one.
fn content_length(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let mut length = None;
    for line in input.split(b'\n') {
        let line = String::from_utf8_lossy(&line?).to_ascii_lowercase();
        if let Some((_, value)) = line.split_once("content-length:") {
            length = value.trim().parse().ok();
        } else if line.trim().is_empty() && length.is_some() {
            return Ok(length);
        }
    }
    Ok(None)
}

/// An editor that counts in UTF-16 may send half an emoji.
fn replace_lone_surrogates(json: &mut [u8]) {
    const REPLACEMENT: &[u8] = br"\ufffd";
    const ESCAPE: usize = REPLACEMENT.len();
    let mut at = 0;
    while let Some(distance) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += distance;
        at += match escaped_unit(json, at) {
            Some(0xd800..=0xdbff) if matches!(escaped_unit(json, at + ESCAPE), Some(0xdc00..=0xdfff)) => 2 * ESCAPE,
            Some(0xd800..=0xdfff) => {
                json[at..at + ESCAPE].copy_from_slice(REPLACEMENT);
                ESCAPE
            }
            _ => br"\n".len(),
        };
    }
}

fn escaped_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..)?.strip_prefix(br"\u")?.get(..4)?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
