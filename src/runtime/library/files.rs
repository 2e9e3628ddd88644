//! `FileBox`, and reading a file by its path.

use std::cell::{RefCell, RefMut};
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use crate::runtime::context::Context;
use crate::runtime::failure::{Failure, Outcome, fail};
use crate::runtime::heap::{FileState, HeapVec, Val};

/// Does I/O again when a signal has cut it short, unless the host wants the program to stop.
pub(super) fn patiently<T>(cx: Context, verb: &str, mut action: impl FnMut() -> io::Result<T>) -> Outcome<T> {
    loop {
        cx.meter.poll()?;
        match action() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome.map_err(|error| Failure::script(format!("cannot {verb}: {error}"))),
        }
    }
}

pub(super) fn decode(bytes: &[u8]) -> Outcome<&str> {
    str::from_utf8(bytes).map_err(|error| Failure::script(format!("cannot read as text: {error}")))
}

fn receiver(args: &[Val]) -> &RefCell<FileState> {
    args[0].as_file().expect("the receiver's kind chose this method")
}

fn state<'v>(cx: Context, args: &'v [Val]) -> Outcome<RefMut<'v, FileState>> {
    if args[0].is_dead() { Err(cx.use_after_fini(&args[0])) } else { Ok(receiver(args).borrow_mut()) }
}

/// Opens a file that is no folder. Files that nothing refers to any more may hold all the descriptors, so a failure
/// for that reason is tried again without them.
fn open_file(cx: Context, path: &Val, options: &OpenOptions) -> Outcome<Option<File>> {
    /// `ENFILE` and `EMFILE`, which are the same on every Unix.
    const TOO_MANY_FILES: [i32; 2] = [23, 24];
    let path = cx.name_text(path)?;
    // The file may be a pipe that waits for a reader of the output, or be the output itself.
    cx.host.flush()?;
    let opened = options.open(path).or_else(|error| {
        if !error.raw_os_error().is_some_and(|code| TOO_MANY_FILES.contains(&code)) {
            return Err(error);
        }
        cx.heap.collect_all();
        options.open(path)
    });
    Ok(opened.ok().filter(|file| file.metadata().is_ok_and(|metadata| !metadata.is_dir())))
}

fn read_rest(cx: Context, file: &mut File) -> Outcome<HeapVec<u8>> {
    let (mut bytes, mut piece) = (HeapVec::new(&cx.heap), [0; 32 << 10]);
    loop {
        let len = patiently(cx, "read", || file.read(&mut piece))?;
        if len == 0 {
            return Ok(bytes);
        }
        cx.meter.spend_on_bytes(len)?;
        bytes.extend_from_slice(&piece[..len])?;
    }
}

fn read_text(cx: Context, file: &mut File) -> Outcome<Val> {
    let bytes = read_rest(cx, file)?;
    match decode(&bytes) {
        Ok(text) => Ok(cx.heap.string(text)?),
        Err(failure) => {
            // What is not text can still be read as bytes, if the file can go back.
            let _ = file.seek_relative(-(bytes.len() as i64));
            Err(failure)
        }
    }
}

/// Gives the number of bytes written.
fn write_all(cx: Context, args: &[Val], bytes: &[u8]) -> Outcome<Val> {
    cx.meter.spend_on_bytes(bytes.len())?;
    let FileState::Open(file) = &mut *state(cx, args)? else { fail!("cannot write: the file is not open") };
    patiently(cx, "write", || file.write_all(bytes))?;
    Ok(bytes.len().into())
}

pub(super) fn new(cx: Context, _: &[Val]) -> Outcome<Val> {
    Ok(cx.heap.file()?)
}

pub(super) fn read_path(cx: Context, args: &[Val]) -> Outcome<Val> {
    open_file(cx, &args[0], OpenOptions::new().read(true))?.map_or(Ok(Val::NULL), |mut file| read_text(cx, &mut file))
}

/// Gives 1 if the file could be opened, and else 0. `rw` creates a file that is missing; the rest are as in `fopen`.
pub(super) fn open(cx: Context, args: &[Val]) -> Outcome<Val> {
    let mut options = OpenOptions::new();
    match args.get(2).map_or(Ok("r"), |mode| cx.name_text(mode))? {
        "r" | "rb" => options.read(true),
        "w" | "wb" => options.write(true).create(true).truncate(true),
        "a" | "ab" => options.append(true).create(true),
        "r+" => options.read(true).write(true),
        "rw" => options.read(true).write(true).create(true),
        mode => fail!("unknown file mode `{mode}`; the modes are `r`, `w`, `a`, `r+` and `rw`"),
    };
    let mut state = state(cx, args)?;
    *state = open_file(cx, &args[1], &options)?.map_or(FileState::Closed, FileState::Open);
    Ok(i64::from(matches!(*state, FileState::Open(_))).into())
}

pub(super) fn exists(cx: Context, args: &[Val]) -> Outcome<Val> {
    state(cx, args)?;
    Ok(Path::new(cx.name_text(&args[1])?).exists().into())
}

pub(super) fn read(cx: Context, args: &[Val]) -> Outcome<Val> {
    let FileState::Open(file) = &mut *state(cx, args)? else { return Ok(Val::NULL) };
    read_text(cx, file)
}

pub(super) fn read_bytes(cx: Context, args: &[Val]) -> Outcome<Val> {
    let FileState::Open(file) = &mut *state(cx, args)? else { return Ok(Val::NULL) };
    Ok(cx.heap.array(read_rest(cx, file)?.iter().map(|&byte| i64::from(byte).into()))?)
}

pub(super) fn write(cx: Context, args: &[Val]) -> Outcome<Val> {
    write_all(cx, args, cx.str(&cx.text_of(&args[1])?)?.as_bytes())
}

pub(super) fn write_bytes(cx: Context, args: &[Val]) -> Outcome<Val> {
    let refusal = || Failure::script("expected an array of integers from 0 to 255");
    let elements = args[1].as_array().ok_or_else(refusal)?;
    cx.meter.spend_on_elements(elements.len())?;
    let mut bytes = HeapVec::with_capacity(&cx.heap, elements.len())?;
    for element in elements.iter() {
        bytes.push(element.as_int().and_then(|byte| u8::try_from(byte).ok()).ok_or_else(refusal)?)?;
    }
    write_all(cx, args, &bytes)
}

pub(super) fn close(cx: Context, args: &[Val]) -> Outcome<Val> {
    *state(cx, args)? = FileState::Closed;
    Ok(Val::NULL)
}

pub(super) fn fini(_: Context, args: &[Val]) -> Outcome<Val> {
    receiver(args).replace(FileState::Dead);
    Ok(Val::NULL)
}
