//! `PathBox`. It works on the text of paths, as POSIX defines them on every system, and touches no file.

use crate::runtime::context::Context;
use crate::runtime::failure::Outcome;
use crate::runtime::heap::{HeapVec, TextBuilder, Val};

/// The results of the utilities `dirname` and `basename`.
fn split(path: &str) -> (&str, &str) {
    match path.trim_end_matches('/') {
        "" if path.is_empty() => (".", ""),
        "" => ("/", "/"),
        trimmed => match trimmed.rsplit_once('/').map(|(folder, name)| (folder.trim_end_matches('/'), name)) {
            None => (".", trimmed),
            Some(("", name)) => ("/", name),
            Some(parts) => parts,
        },
    }
}

/// An absolute second part stands for itself.
pub(super) fn join(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (folder, rest) = (cx.str(&args[1])?, cx.str(&args[2])?);
    if folder.is_empty() || rest.starts_with('/') {
        return Ok(args[2].clone());
    }
    let mut path = TextBuilder::new(&cx.heap);
    path.push_display(format_args!("{folder}{}{rest}", if folder.ends_with('/') { "" } else { "/" }))?;
    Ok(path.finish()?)
}

pub(super) fn dirname(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.heap.string(split(cx.scanned(&args[1])?).0)?)
}

pub(super) fn basename(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.heap.string(split(cx.scanned(&args[1])?).1)?)
}

/// From the last dot of the base name on, unless only dots come before that.
pub(super) fn extname(cx: Context, args: &[Val]) -> Outcome<Val> {
    let name = split(cx.scanned(&args[1])?).1.trim_start_matches('.');
    Ok(cx.heap.string(name.rfind('.').map_or("", |dot| &name[dot..]))?)
}

pub(super) fn is_absolute(cx: Context, args: &[Val]) -> Outcome<Val> {
    Ok(cx.str(&args[1])?.starts_with('/').into())
}

pub(super) fn normalize(cx: Context, args: &[Val]) -> Outcome<Val> {
    let (path, mut names) = (cx.scanned(&args[1])?, HeapVec::new(&cx.heap));
    let is_absolute = path.starts_with('/');
    for name in path.split('/') {
        match (name, names.last()) {
            ("" | ".", _) => {}
            ("..", None) if is_absolute => {}
            ("..", Some(&last)) if last != ".." => names.truncate(names.len() - 1),
            _ => names.push(name)?,
        }
    }
    let mut normal = TextBuilder::new(&cx.heap);
    if names.is_empty() {
        normal.push(if is_absolute { "/" } else { "." })?;
    }
    for (index, name) in names.iter().enumerate() {
        normal.push(if index > 0 || is_absolute { "/" } else { "" })?;
        normal.push(name)?;
    }
    Ok(normal.finish()?)
}
