//! From a path to decoded text.

use std::path::Path;
use std::{io, mem};

use super::Sources;
use crate::base::limits::MAX_FILE_BYTES;
use crate::base::{Code, Diagnostic, Source, Span};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Replaces `into` with the file at `path`, reusing its buffer.
pub(crate) fn load(sources: &dyn Sources, path: &Path, into: &mut Source) -> Result<(), Diagnostic> {
    into.reset(path);
    let mut bytes = mem::take(&mut into.text).into_bytes();
    sources.read(path, &mut bytes).map_err(|error| unreadable(path, &error))?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(too_large(path));
    }
    if bytes.starts_with(BYTE_ORDER_MARK) {
        bytes.drain(..BYTE_ORDER_MARK.len());
    }
    into.text = decode(path, bytes)?;
    Ok(())
}

#[allow(
    unsafe_code,
    reason = "`String::from_utf8` would validate again, in 3.3 times the instructions on real modules"
)]
fn decode(path: &Path, bytes: Vec<u8>) -> Result<String, Diagnostic> {
    if let Err(error) = simdutf8::compat::from_utf8(&bytes) {
        return Err(not_utf8(path, &bytes, error.valid_up_to()));
    }
    // SAFETY: The bytes have just been found to be UTF-8.
    Ok(unsafe { String::from_utf8_unchecked(bytes) })
}

/// Replaces `into` with text that is at hand.
pub(crate) fn load_text(name: &Path, text: &str, into: &mut Source) -> Result<(), Diagnostic> {
    into.reset(name);
    if text.len() > MAX_FILE_BYTES {
        return Err(too_large(name));
    }
    into.text.push_str(text.strip_prefix('\u{feff}').unwrap_or(text));
    Ok(())
}

#[cold]
fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    if error.kind() == io::ErrorKind::FileTooLarge {
        return too_large(path);
    }
    Diagnostic::new(Code::Unreadable, format!("cannot read `{}`: {error}", path.display()), None)
}

#[cold]
fn too_large(path: &Path) -> Diagnostic {
    let message = format!("`{}` is larger than the limit of {} MiB", path.display(), MAX_FILE_BYTES >> 20);
    Diagnostic::new(Code::TooLarge, message, None)
}

#[cold]
fn not_utf8(path: &Path, bytes: &[u8], at: usize) -> Diagnostic {
    const SHOWN_BYTES: usize = 80;
    let mut shown = Source::default();
    shown.reset(path);
    shown.text = String::from_utf8_lossy(&bytes[..bytes.len().min(at + SHOWN_BYTES)]).into_owned();
    let location = shown.locate(Span::new(at..at + char::REPLACEMENT_CHARACTER.len_utf8()));
    let message = format!("byte 0x{:02X} is not valid UTF-8; save the file as UTF-8", bytes[at]);
    Diagnostic::new(Code::Encoding, message, Some(location))
}
