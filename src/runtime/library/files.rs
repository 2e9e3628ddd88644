//! `FileBox`, and reading a file by its path.

use std::cell::{RefCell, RefMut};
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::buffers;
use crate::link::Effects;
use crate::runtime::context::Context;
use crate::runtime::failure::{Failure, Outcome, fail};
use crate::runtime::heap::{FileState, HeapVec, NamedFile, OpenFile, Val};

const BUFFER_BYTES: usize = 4 << 10;

/// Does I/O again when a signal has cut it short, unless the host wants the program to stop.
fn patiently<T>(cx: Context, verb: &str, mut action: impl FnMut() -> io::Result<T>) -> Outcome<T> {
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

/// The same for lines of a file, after so many others.
fn decode_lines(bytes: &[u8], lines_before: usize) -> Outcome<&str> {
    str::from_utf8(bytes).map_err(|error| {
        let line = lines_before + memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count() + 1;
        Failure::script(format!("cannot read as text: line {line} is not UTF-8"))
    })
}

/// The next line without its ending, or `null` at the end. One that is not text is an error, and is skipped.
pub(super) fn next_line(cx: Context, input: &mut impl BufRead, lines_read: &mut usize) -> Outcome<Val> {
    let mut line = HeapVec::new(&cx.heap);
    while line.last() != Some(&b'\n') {
        if patiently(cx, "read", || input.fill_buf().map(<[u8]>::is_empty))? {
            break;
        }
        // The buffer is not empty, so this reads nothing.
        let available = input.fill_buf().unwrap_or_default();
        let len = memchr::memchr(b'\n', available).map_or(available.len(), |at| at + 1);
        cx.meter.spend_on_bytes(len)?;
        line.extend_from_slice(&available[..len])?;
        input.consume(len);
    }
    if line.is_empty() {
        return Ok(Val::NULL);
    }
    *lines_read += 1;
    Ok(cx.heap.string(decode_lines(&line, *lines_read - 1)?.lines().next().unwrap_or_default())?)
}

fn receiver(args: &[Val]) -> &RefCell<FileState> {
    args[0].as_file().expect("the receiver's kind chose this method")
}

fn state<'v>(cx: Context, args: &'v [Val]) -> Outcome<RefMut<'v, FileState>> {
    if args[0].is_dead() { Err(cx.use_after_fini(&args[0])) } else { Ok(receiver(args).borrow_mut()) }
}

/// Opens a file that is no folder. Files that nothing refers to any more may hold all the descriptors, so a failure
/// for that reason is tried again without them.
fn open_file(cx: Context, path: &str, options: &OpenOptions) -> Outcome<Option<OpenFile>> {
    /// `ENFILE` and `EMFILE`, which are the same on every Unix.
    const TOO_MANY_FILES: [i32; 2] = [23, 24];
    // A box may be given its path without the grant.
    cx.check_grants(Effects::FILES)?;
    let buffer = cx.heap.reserve(BUFFER_BYTES)?;
    // The file may be a pipe that waits for a reader of the output, or be the output itself.
    cx.host.flush()?;
    let opened = options.open(path).or_else(|error| {
        if !error.raw_os_error().is_some_and(|code| TOO_MANY_FILES.contains(&code)) {
            return Err(error);
        }
        cx.heap.collect_all();
        options.open(path)
    });
    let file = opened.ok().filter(|file| file.metadata().is_ok_and(|metadata| !metadata.is_dir()));
    Ok(file.map(|file| OpenFile {
        reader: BufReader::with_capacity(BUFFER_BYTES, file),
        lines_read: 0,
        _buffer: buffer,
    }))
}

fn open_to_read(cx: Context, path: &str) -> Outcome<Option<OpenFile>> {
    open_file(cx, path, OpenOptions::new().read(true))
}

type Reader = BufReader<File>;

/// Reads from the open file, or from the start of the named one. Without either it gives `null`.
fn read_with(cx: Context, args: &[Val], read: impl FnOnce(&mut OpenFile) -> Outcome<Val>) -> Outcome<Val> {
    match &mut *state(cx, args)? {
        FileState::Open(file) => read(file),
        FileState::Named(named) => open_to_read(cx, &named.path)?.map_or(Ok(Val::NULL), |mut file| read(&mut file)),
        _ => Ok(Val::NULL),
    }
}

fn read_rest(cx: Context, file: &mut Reader) -> Outcome<HeapVec<u8>> {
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

fn read_text(cx: Context, file: &mut OpenFile) -> Outcome<Val> {
    let bytes = read_rest(cx, &mut file.reader)?;
    match decode_lines(&bytes, file.lines_read) {
        Ok(text) => Ok(cx.heap.string(text)?),
        Err(failure) => {
            // What is not text can still be read as bytes, if the file can go back.
            let _ = file.reader.seek_relative(-(bytes.len() as i64));
            Err(failure)
        }
    }
}

/// Gives the number of bytes written.
fn write_all(cx: Context, args: &[Val], bytes: &[u8]) -> Outcome<Val> {
    cx.meter.spend_on_bytes(bytes.len())?;
    let write_to = |reader: &mut Reader| {
        // Reading by lines has run ahead of the place to write at.
        if !reader.buffer().is_empty() {
            let place = patiently(cx, "write", || reader.stream_position())?;
            patiently(cx, "write", || reader.seek(SeekFrom::Start(place)))?;
        }
        patiently(cx, "write", || reader.get_mut().write_all(bytes))
    };
    match &mut *state(cx, args)? {
        FileState::Open(file) => write_to(&mut file.reader)?,
        FileState::Named(named) => {
            named.lines = None;
            let opened = open_file(cx, &named.path, OpenOptions::new().write(true).create(true).truncate(true))?;
            let Some(mut file) = opened else { fail!("cannot write: `{}` cannot be opened", named.path) };
            write_to(&mut file.reader)?;
        }
        _ => fail!("cannot write: the file is not open"),
    }
    Ok(bytes.len().into())
}

pub(super) fn new(cx: Context, args: &[Val]) -> Outcome<Val> {
    let Some(path) = args.first() else { return Ok(cx.heap.file(FileState::Closed)?) };
    let path = cx.name_text(path)?;
    let reservation = cx.heap.reserve(path.len())?;
    Ok(cx.heap.file(FileState::Named(NamedFile { path: path.to_owned(), lines: None, _path: reservation }))?)
}

pub(super) fn read_path(cx: Context, args: &[Val]) -> Outcome<Val> {
    open_to_read(cx, cx.name_text(&args[0])?)?.map_or(Ok(Val::NULL), |mut file| read_text(cx, &mut file))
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
    *state = open_file(cx, cx.name_text(&args[1])?, &options)?.map_or(FileState::Closed, FileState::Open);
    Ok(i64::from(matches!(*state, FileState::Open(_))).into())
}

pub(super) fn exists(cx: Context, args: &[Val]) -> Outcome<Val> {
    let state = state(cx, args)?;
    Ok(Val::from(match (args.get(1), &*state) {
        (Some(path), _) => Path::new(cx.name_text(path)?).exists(),
        (None, FileState::Named(named)) => Path::new(&named.path).exists(),
        (None, state) => matches!(state, FileState::Open(_)),
    }))
}

pub(super) fn read(cx: Context, args: &[Val]) -> Outcome<Val> {
    read_with(cx, args, |file| read_text(cx, file))
}

pub(super) fn read_line(cx: Context, args: &[Val]) -> Outcome<Val> {
    match &mut *state(cx, args)? {
        FileState::Open(file) => next_line(cx, &mut file.reader, &mut file.lines_read),
        FileState::Named(named) => {
            if named.lines.is_none() {
                named.lines = open_to_read(cx, &named.path)?;
            }
            named.lines.as_mut().map_or(Ok(Val::NULL), |file| next_line(cx, &mut file.reader, &mut file.lines_read))
        }
        _ => Ok(Val::NULL),
    }
}

pub(super) fn read_bytes(cx: Context, args: &[Val]) -> Outcome<Val> {
    read_with(cx, args, |file| buffers::array_of(cx, &read_rest(cx, &mut file.reader)?))
}

pub(super) fn write(cx: Context, args: &[Val]) -> Outcome<Val> {
    if args[1].as_buffer().is_some() {
        return write_bytes(cx, args);
    }
    write_all(cx, args, cx.str(&cx.text_of(&args[1])?)?.as_bytes())
}

pub(super) fn write_bytes(cx: Context, args: &[Val]) -> Outcome<Val> {
    write_all(cx, args, &buffers::bytes_of(cx, &args[1])?)
}

pub(super) fn close(cx: Context, args: &[Val]) -> Outcome<Val> {
    match &mut *state(cx, args)? {
        FileState::Named(named) => named.lines = None,
        state => *state = FileState::Closed,
    }
    Ok(Val::NULL)
}

pub(super) fn fini(_: Context, args: &[Val]) -> Outcome<Val> {
    receiver(args).replace(FileState::Dead);
    Ok(Val::NULL)
}
